(** PEL and D-PEL (Algorithms 1 and 2 of Dyagilev, Mannor and Shimkin), and the form of their guarantees.

    The two are one loop. It keeps a list of plausible values for each component of the parameter, and
    PEL has one component. The paper's log-likelihoods are likelihoods here, and each Bhattacharyya
    distance b is the coefficient exp(-b), so that zero probabilities need no convention. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.

(** * Families of worlds *)

(** Component [i] has the values 0 to [nth i sizes - 1], and a parameter lists a value of each. Members
    differ only in the law of the outcome, which fixes the reward and the next state, or the end.

    [evidence i t s a o] is the likelihood that one step gives to the value [t] of component [i].
    [overlap i t u s a o] is that step's Bhattacharyya coefficient between the values [t] and [u].
    Families are built only by [joint_test] and [component_tests], which say what these are. *)
Record world_family (St Ac Out : Type) := Family {
  sizes : list nat;
  outcome_list : list Out;
  member_law : list nat -> St -> Ac -> Out -> R;
  reward_of : St -> Ac -> Out -> R;
  next_of : St -> Ac -> Out -> option St;
  evidence : nat -> nat -> St -> Ac -> Out -> R;
  overlap : nat -> nat -> nat -> St -> Ac -> Out -> R
}.
Arguments Family {St Ac Out}.
Arguments sizes {St Ac Out}.
Arguments outcome_list {St Ac Out}.
Arguments member_law {St Ac Out}.
Arguments reward_of {St Ac Out}.
Arguments next_of {St Ac Out}.
Arguments evidence {St Ac Out}.
Arguments overlap {St Ac Out}.

Definition value_of (i : nat) (theta : list nat) : nat := nth i theta O.

(** PEL's family has [n] members, of which member [t] has the law [law t]. It tests the joint outcome. *)
Definition joint_test {St Ac Out} (n : nat) (outcomes : list Out) (law : nat -> St -> Ac -> Out -> R)
    reward next : world_family St Ac Out :=
  Family [n] outcomes (fun theta => law (value_of 0 theta)) reward next
    (fun _ t => law t)
    (fun _ t u s a _ => bhattacharyya outcomes (law t s a) (law u s a)).

Definition member_laws {St Ac Out} (n : nat) (outcomes : list Out) (law : nat -> St -> Ac -> Out -> R) : Prop :=
  forall t s a, (t < n)%nat -> dist outcomes (law t s a).

(** In D-PEL's family a step is a sequence of draws, and its outcome lists them all, newest first. Draw
    [j] takes a value in [draw_values j]. After the draws [past], the next one reads only the component
    [owner s a past], and has the law [draw_law t s a past] if that component has the value [t].

    Section 5.1 is the case with coupling variables first, then rewards and next states. A draw with a
    known law may have any owner. The reward is any known function of the pair and the draws. *)
Record decomposable (St Ac X : Type) := Decomposable {
  component_sizes : list nat;
  draw_count : nat;
  draw_values : nat -> list X;
  owner : St -> Ac -> list X -> nat;
  draw_law : nat -> St -> Ac -> list X -> X -> R
}.
Arguments Decomposable {St Ac X}.
Arguments component_sizes {St Ac X}.
Arguments draw_count {St Ac X}.
Arguments draw_values {St Ac X}.
Arguments owner {St Ac X}.
Arguments draw_law {St Ac X}.

Section Draws.
Context {St Ac X : Type} (D : decomposable St Ac X).

Definition draw_laws : Prop :=
  forall s a past, (owner D s a past < length (component_sizes D))%nat /\
    forall t, (t < value_of (owner D s a past) (component_sizes D))%nat ->
      dist (draw_values D (length past)) (draw_law D t s a past).

Definition draw_outcomes : list (list X) := tuples (draw_values D) (draw_count D).

Definition outcome_chance (theta : list nat) (s : St) (a : Ac) : list X -> R :=
  lik (fun past => draw_law D (value_of (owner D s a past) theta) s a past).

Definition draw_overlap (t u : nat) (s : St) (a : Ac) (past : list X) : R :=
  bhattacharyya (draw_values D (length past)) (draw_law D t s a past) (draw_law D u s a past).

(** Equation 7: a component's likelihood is the product over the draws that read it. So is its
    coefficient, with each draw's taken after the draws that occurred. *)
Definition component_tests reward next : world_family St Ac (list X) :=
  Family (component_sizes D) draw_outcomes outcome_chance reward next
    (fun i t s a => lik (fun past x => if owner D s a past =? i then draw_law D t s a past x else 1))
    (fun i t u s a => lik (fun past _ => if owner D s a past =? i then draw_overlap t u s a past else 1)).
End Draws.

(** * The agent *)

(** What the agent is given. [risk] is delta, and [plans theta] the optimal value of the member [theta]. *)
Record knowledge (St Ac Out : Type) := Knowledge {
  family_of :> world_family St Ac Out;
  state_list : list St;
  action_list : list Ac;
  discount_of : R;
  risk : R;
  plans : list nat -> St -> R;
  first_state : St
}.
Arguments Knowledge {St Ac Out}.
Arguments family_of {St Ac Out}.
Arguments state_list {St Ac Out}.
Arguments action_list {St Ac Out}.
Arguments discount_of {St Ac Out}.
Arguments risk {St Ac Out}.
Arguments plans {St Ac Out}.
Arguments first_state {St Ac Out}.

(** Every way to take one value from each list. *)
Fixpoint choices (lists : list (list nat)) : list (list nat) :=
  match lists with
  | [] => [[]]
  | first :: rest => flat_map (fun t => map (cons t) (choices rest)) first
  end.

Definition parameters (set_sizes : list nat) : list (list nat) := choices (map (seq 0) set_sizes).

(** k, the sum of |Theta^i| - 1. *)
Definition wrong_count (set_sizes : list nat) : nat := list_sum (map pred set_sizes).

Section Agent.
Context {St Ac Out : Type} (K : knowledge St Ac Out).

Definition member (theta : list nat) : world St Ac Out := World (member_law K theta) (reward_of K) (next_of K).

Definition components : list nat := seq 0 (length (sizes K)).

(** The state after the history [h]. It is the same in every member. *)
Definition present (h : list (step St Ac Out)) : St := state_after (member []) (first_state K) h.

(** Step 4. The state at which an episode restarts is no part of it. *)
Definition likelihood (i t : nat) : list (step St Ac Out) -> R :=
  lik (fun past x => evidence K i t (present past) (taken x) (seen x)).

Definition threshold : R := 3 * INR (wrong_count (sizes K)) / risk K.

(** Step 5, on one list, whose values have the likelihoods [L]. A ratio equal to the threshold eliminates nothing. *)
Definition survivors (L : nat -> R) (values : list nat) : list nat :=
  filter (fun t => less_than 0 (L t) && forallb (fun u => at_most (L u) (threshold * L t)) values)%bool values.

(** The lists J^i after the history [h]. By step 1 they stay as they are once each has one value. *)
Fixpoint plausible (h : list (step St Ac Out)) : list (list nat) :=
  match h with
  | [] => map (seq 0) (sizes K)
  | _ :: past =>
      let lists := plausible past in
      if forallb (fun values => length values =? 1) lists then lists
      else map (fun i => survivors (fun t => likelihood i t h) (nth i lists [])) components
  end.

Definition candidates (h : list (step St Ac Out)) : list (list nat) := choices (plausible h).

(** Steps 2 and 3: no candidate values the present state more than [theta], and [a] is optimal for it. *)
Definition optimistic (h : list (step St Ac Out)) (theta : list nat) (a : Ac) : Prop :=
  In theta (candidates h) /\
  (forall other, In other (candidates h) -> plans K other (present h) <= plans K theta (present h)) /\
  lookahead (outcome_list K) (discount_of K) (member theta) (plans K theta) (present h) a
  = plans K theta (present h).

Definition step_list : list (step St Ac Out) := all_steps (state_list K) (action_list K) (outcome_list K).

(** The agent plays only optimistic actions. It may break ties by chance and by the history, and may do
    anything once a list is empty. *)
Definition acts_optimistically (agent : list (step St Ac Out) -> Ac -> R) : Prop :=
  forall h a, incl h step_list -> candidates h <> [] -> In a (action_list K) -> 0 < agent h a ->
  exists theta, optimistic h theta a.

(** Every reward lies in [0, 1], every next state is a state, and the plans are exact. The first two are
    asked of outcomes that no member allows too, which loses nothing: they may be given any reward. *)
Definition well_informed : Prop :=
  0 <= discount_of K < 1 /\ 0 < risk K < 1 /\
  (forall s a o, In o (outcome_list K) ->
     0 <= reward_of K s a o <= 1 /\ forall s', next_of K s a o = Some s' -> In s' (state_list K)) /\
  forall theta, In theta (parameters (sizes K)) ->
    is_optimal (state_list K) (action_list K) (outcome_list K) (discount_of K) (member theta) (plans K theta).

(** [agent] is the algorithm, and runs in the member [truth]. *)
Definition runs_elimination (truth : list nat) agent restart : Prop :=
  well_informed /\ In truth (parameters (sizes K)) /\
  proper_run (state_list K) (action_list K) (first_state K) agent restart /\ acts_optimistically agent.
End Agent.

(** * Guarantees

    Only the `instance` route has a [b_min]. At [b_min = 0] its hypothesis asks nothing. Otherwise it asks
    that each distance from the truth is 0 or at least [b_min]: PEL's between laws of a whole step, and
    D-PEL's between laws of one draw. Where a value rules out the earlier draws, its law does not matter, and may
    be taken to be another value's. *)

Definition apart (b_min coefficient : R) : Prop := coefficient = 1 \/ coefficient <= exp (- b_min).

Definition pel_is_pac (size : Z) (b_min gamma eps delta count : R) : Prop :=
  forall (St Ac Out : Type) (states : list St) (actions : list Ac) (outcomes : list Out)
         n law reward next values truth start agent restart,
  Z.of_nat n = size -> member_laws n outcomes law ->
  runs_elimination (Knowledge (joint_test n outcomes law reward next) states actions gamma delta values start)
    [truth] agent restart ->
  (0 < b_min -> forall t s a, (t < n)%nat -> In s states -> In a actions ->
     apart b_min (bhattacharyya outcomes (law t s a) (law truth s a))) ->
  pac states actions outcomes gamma (World (law truth) reward next) start agent restart eps delta count.

Definition d_pel_is_pac (set_sizes : list Z) (b_min gamma eps delta count : R) : Prop :=
  forall (St Ac X : Type) (states : list St) (actions : list Ac) (D : decomposable St Ac X)
         reward next values truth start agent restart,
  map Z.of_nat (component_sizes D) = set_sizes -> draw_laws D ->
  runs_elimination (Knowledge (component_tests D reward next) states actions gamma delta values start)
    truth agent restart ->
  (0 < b_min -> forall t s a past, let i := owner D s a past in
     (t < value_of i (component_sizes D))%nat -> In s states -> In a actions ->
     (length past < draw_count D)%nat -> In past (tuples (draw_values D) (length past)) ->
     apart b_min (draw_overlap D t (value_of i truth) s a past)) ->
  pac states actions (draw_outcomes D) gamma (World (outcome_chance D truth) reward next) start agent restart
    eps delta count.

Inductive algorithm := Pel | DPel.

(** The guarantee on every family whose components have these sizes. PEL tests their product. *)
Definition is_pac (which : algorithm) (set_sizes : list Z) : R -> R -> R -> R -> R -> Prop :=
  match which with
  | Pel => pel_is_pac (fold_right Z.mul 1%Z set_sizes)
  | DPel => d_pel_is_pac set_sizes
  end.

(** (S, k): how many values the algorithm tests, and how many of them are wrong. *)
Definition totals (which : algorithm) (set_sizes : list Z) : Z * Z :=
  let tested := match which with Pel => [fold_right Z.mul 1%Z set_sizes] | DPel => set_sizes end in
  let total := fold_right Z.add 0%Z tested in
  (total, (total - Z.of_nat (length tested))%Z).

(** * The hypotheses can be met *)

Definition is_pel {St Ac Out} (F : world_family St Ac Out) : Prop :=
  exists n outcomes law reward next, member_laws n outcomes law /\ F = joint_test n outcomes law reward next.

(** The family is PEL's or D-PEL's. *)
Inductive is_tested {St Ac : Type} : forall {Out : Type}, world_family St Ac Out -> Prop :=
| by_pel Out (F : world_family St Ac Out) : is_pel F -> is_tested F
| by_d_pel X (D : decomposable St Ac X) reward next : draw_laws D -> is_tested (component_tests D reward next).

(** @support
    Every family has exact plans and an agent that runs the algorithm. This one gives every optimistic
    action a positive chance. *)
Definition elimination_agent_exists_statement : Prop :=
  forall (St Ac Out : Type) (F : world_family St Ac Out) states actions gamma delta truth start restart,
  is_tested F -> 0 <= gamma < 1 -> 0 < delta < 1 -> actions <> [] -> In start states ->
  In truth (parameters (sizes F)) -> (forall h a o, dist states (restart h a o)) ->
  (forall s a o, In o (outcome_list F) ->
     0 <= reward_of F s a o <= 1 /\ forall s', next_of F s a o = Some s' -> In s' states) ->
  exists values agent, let K := Knowledge F states actions gamma delta values start in
    runs_elimination K truth agent restart /\
    forall h theta a, In a actions -> optimistic K h theta a -> 0 < agent h a.
