(** The PEL paper's Lemmas 6 and 8, on MDPs with random rewards, and its Lemma 7 and two counts of mistakes, on runs. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs.

(** * Models *)

(** [law s a (r, s')] is the chance of reward [r] and next state [s']. The paper takes the two to be
    independent, which is a special case. *)
Definition outcome_law (St Ac : Type) : Type := St -> Ac -> R * St -> R.

Section Definitions.
Context {St Ac : Type} (states : list St) (actions : list Ac) (rewards : list R) (gamma : R).

Definition is_outcome_law (law : outcome_law St Ac) : Prop :=
  forall s a, In s states -> In a actions -> dist (list_prod rewards states) (law s a).

Definition reward_law (law : outcome_law St Ac) s a (r : R) : R :=
  sum states (fun s' => law s a (r, s')).

Definition next_state_law (law : outcome_law St Ac) s a (s' : St) : R :=
  sum rewards (fun r => law s a (r, s')).

(** The MDP whose Bellman equations give the values. *)
Definition mean_mdp (law : outcome_law St Ac) : mdp St Ac :=
  Mdp (fun s a => sum rewards (fun r => reward_law law s a r * r)) (next_state_law law).

(** In the family [laws] with optimal values [V], the member [theta] of [J] values [s] most, and the
    action [a] is optimal for it at [s]. *)
Definition optimistic_choice {Th} (J : list Th) (laws : Th -> outcome_law St Ac) (V : Th -> St -> R)
    (s : St) (theta : Th) (a : Ac) : Prop :=
  In theta J /\ In a actions /\ (forall other, In other J -> V other s <= V theta s) /\
  backup states gamma (mean_mdp (laws theta)) (V theta) s a = V theta s.
End Definitions.

(** @claim pel/lemma-6
    Give each state the laws and an optimal action of a member of J that values it most, with ties
    broken in any one way, not mixed. The value of that policy in that model is at least every member's
    optimal value. *)
Definition auxiliary_model_optimistic_statement : Prop :=
  forall (St Ac Th : Type) (states : list St) (actions : list Ac) rewards gamma
         (J : list Th) laws V (theta : St -> Th) (pi : St -> Ac) VJ,
  0 <= gamma < 1 ->
  (forall t, In t J -> is_outcome_law states actions rewards (laws t)) ->
  (forall t, In t J -> is_optimal_value states actions gamma (mean_mdp states rewards (laws t)) (V t)) ->
  (forall s, In s states -> optimistic_choice states actions rewards gamma J laws V s (theta s) (pi s)) ->
  is_policy_value states gamma (mean_mdp states rewards (fun s => laws (theta s) s)) pi VJ ->
  forall t s, In t J -> In s states -> V t s <= VJ s.

(** @claim pel/lemma-8
    If two models' laws of the reward, and of the next state, are within eps (1 - gamma)^2 / Rmax in
    L1 distance, a deterministic stationary policy's values differ by at most eps / 2. The paper has eps. *)
Definition nearby_models_nearby_values_statement : Prop :=
  forall (St Ac : Type) (states : list St) (actions : list Ac) rewards gamma rmax eps law1 law2 pi V1 V2,
  0 <= gamma < 1 -> 0 < rmax -> (forall r, In r rewards -> 0 <= r <= rmax) ->
  is_outcome_law states actions rewards law1 -> is_outcome_law states actions rewards law2 ->
  (forall s a, In s states -> In a actions ->
     l1 rewards (reward_law states law1 s a) (reward_law states law2 s a)
       <= eps * (1 - gamma) ^ 2 / rmax /\
     l1 states (next_state_law rewards law1 s a) (next_state_law rewards law2 s a)
       <= eps * (1 - gamma) ^ 2 / rmax) ->
  is_policy states actions pi ->
  is_policy_value states gamma (mean_mdp states rewards law1) pi V1 ->
  is_policy_value states gamma (mean_mdp states rewards law2) pi V2 ->
  forall s, In s states -> Rabs (V1 s - V2 s) <= eps / 2.

(** * Runs *)

(** The world with its rewards in units of [rmax]. It is proper if they lie in [0, rmax]. *)
Definition in_units {St Ac Out} (rmax : R) (E : world St Ac Out) : world St Ac Out :=
  World (chance E) (fun s a o => pay E s a o / rmax) (successor E).

Section Runs.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out) (gamma : R).
Context (E : world St Ac Out) (start : St) (agent : list (step St Ac Out) -> Ac -> R).
Context (restart : list (step St Ac Out) -> Ac -> Out -> St -> R).

(** The expected return of the step after [h] and of [k] more, given that [a] is played now. *)
Definition return_given (k : nat) (h : list (step St Ac Out)) (a : Ac) : R :=
  let s := state_after E start h in
  sum outcomes (fun o => chance E s a o * sum states (fun again => restart h a o again *
    (pay E s a o + gamma * onward
       (fun _ => agent_return states actions outcomes gamma E start agent restart k (Step a o again :: h))
       (successor E s a o)))).

(** How many steps of a run play an action whose [worth] is more than [eps] below the optimal value [V]. *)
Fixpoint shortfalls (V : St -> R) (eps : R) (worth : list (step St Ac Out) -> Ac -> R)
    (run : list (step St Ac Out)) : R :=
  match run with
  | [] => 0
  | x :: h => (if Rlt_dec (worth h (taken x)) (V (state_after E start h) - eps) then 1 else 0)
              + shortfalls V eps worth h
  end.
End Runs.

(** @support
    The two meanings of value agree. The expected return of an agent that follows a stationary
    policy tends to the solution of the policy's Bellman equation. No agent, even with memory and
    chance, has an expected return above the solution of the optimality equation. *)
Definition returns_match_values_statement : Prop :=
  forall (St Ac Out : Type) (states : list St) (actions : list Ac) (outcomes : list Out) gamma E start agent restart h,
  0 <= gamma < 1 -> proper_world states outcomes E -> proper_run states actions start agent restart ->
  In (state_after E start h) states ->
  let partial k := agent_return states actions outcomes gamma E start agent restart k h in
  (forall pi V, fixed_point states (fun U s => lookahead outcomes gamma E U s (pi s)) V ->
     (forall past a, 0 < agent past a -> a = pi (state_after E start past)) ->
     Un_cv partial (V (state_after E start h))) /\
  (forall V, is_optimal states actions outcomes gamma E V -> forall k, partial k <= V (state_after E start h)).

(** @claim pel/lemma-7
    For any agent, after any history, the expected return converges. Its first H steps miss at most
    gamma^H Rmax W of the limit, which is at most eps if H >= ln (Rmax / (eps (1 - gamma))) / (1 - gamma). *)
Definition finite_horizon_suffices_statement : Prop :=
  forall (St Ac Out : Type) (states : list St) (actions : list Ac) (outcomes : list Out)
         gamma rmax E start agent restart h,
  0 <= gamma < 1 -> 0 < rmax ->
  proper_world states outcomes (in_units rmax E) -> proper_run states actions start agent restart ->
  let partial k := agent_return states actions outcomes gamma E start agent restart k h in
  exists value, Un_cv partial value /\
    (forall H, 0 <= value - partial H <= gamma ^ H * (rmax * vmax gamma)) /\
    (forall H eps, 0 < eps -> ln (rmax / (eps * (1 - gamma))) / (1 - gamma) <= INR H ->
       Rabs (partial H - value) <= eps).

(** @claim pel/amc-pmc
    The agent's value, given the history and its action, exists and is at most the optimal Q value.
    So on every run, of any length, action mistakes are no more than policy mistakes. Its mean over the
    action is the value given the history alone, so the two are one if the history fixes the action.
    Rewards lie in [0, 1]. *)
Definition action_mistakes_are_policy_mistakes_statement : Prop :=
  forall (St Ac Out : Type) (states : list St) (actions : list Ac) (outcomes : list Out) gamma E start agent restart V,
  0 <= gamma < 1 -> proper_world states outcomes E -> proper_run states actions start agent restart ->
  is_optimal states actions outcomes gamma E V ->
  let Q h a := lookahead outcomes gamma E V (state_after E start h) a in
  exists value,
    (forall h a, Un_cv (fun k => return_given states actions outcomes gamma E start agent restart k h a) (value h a)
       /\ value h a <= Q h a) /\
    (forall h, Un_cv (fun k => agent_return states actions outcomes gamma E start agent restart k h)
                     (sum actions (fun a => agent h a * value h a))) /\
    (forall eps run, shortfalls E start V eps Q run <= shortfalls E start V eps value run).
