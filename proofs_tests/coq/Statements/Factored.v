(** Factored MDPs, the samples that an agent keeps of them, and the agents f-Rmax, f-IE and f-IE0. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Frequencies.
From Pacmdp Require Import Statements.Runs Statements.Mistakes.

(** * Factored MDPs

    Factors, their values and their components are numbered from 0. A component is a pair (i, j), so
    factors share no samples. A step draws one value for each factor, independently, and the tuple of
    values lists the last factor first. A known function of the state, the action and that tuple gives
    the next state, or [None] to end the episode.

    In Strehl's model the next state is the tuple. A factored model that can end gives [None] for some
    (s, a, s'). A flat model has one factor, whose values are the states and one more for the end. *)
Record factored_mdp (St Ac : Type) := FactoredMdp {
  factor_count : nat;                           (* n *)
  value_count : nat -> nat;                     (* d_i *)
  component_count : nat -> nat;                 (* N_i *)
  dependency : St -> Ac -> nat -> nat;          (* D(s, a, X_i) *)
  component_law : nat -> nat -> nat -> R;       (* the chance that component (i, j) gives a value *)
  known_reward : St -> Ac -> R;                 (* R(s, a), the mean reward *)
  next_state : St -> Ac -> list nat -> option St
}.
Arguments FactoredMdp {St Ac}.
Arguments factor_count {St Ac}.
Arguments value_count {St Ac}.
Arguments component_count {St Ac}.
Arguments dependency {St Ac}.
Arguments component_law {St Ac}.
Arguments known_reward {St Ac}.
Arguments next_state {St Ac}.

Definition factor_of (i : nat) (w : list nat) : nat := nth i (rev w) O.

(** For each component (i, j), a list of the values that it gave. *)
Definition samples : Type := nat -> nat -> list nat.

Section Factored.
Context {St Ac : Type} (F : factored_mdp St Ac) (states : list St) (actions : list Ac) (gamma : R).

Definition factors : list nat := seq 0 (factor_count F).
Definition factor_values (i : nat) : list nat := seq 0 (value_count F i).
Definition value_tuples : list (list nat) := tuples factor_values (factor_count F).

(** N, the number of components. *)
Definition component_total : R := sum factors (fun i => INR (component_count F i)).

(** Laws, rewards and next states are asked to be proper at indices that are out of range too. That
    loses nothing, since no run uses them and they may be filled in at will. *)
Definition well_formed : Prop :=
  (0 < factor_count F)%nat /\ states <> [] /\ actions <> [] /\
  (forall i j, dist (factor_values i) (component_law F i j)) /\
  (forall s a, 0 <= known_reward F s a <= 1) /\
  (forall s a w s', In w value_tuples -> next_state F s a w = Some s' -> In s' states) /\
  (forall s a i, In s states -> In a actions -> (i < factor_count F)%nat ->
     (dependency F s a i < component_count F i)%nat).

(** The law of the tuple at each pair. *)
Definition true_rows (s : St) (a : Ac) : list nat -> R :=
  joint (fun i => component_law F i (dependency F s a i)).

(** The worth of playing [a] at [s] and then receiving [V], if tuples follow [rows]. The end is worth 0. *)
Definition backup_with (rows : St -> Ac -> list nat -> R) (V : St -> R) (s : St) (a : Ac) : R :=
  known_reward F s a + gamma * sum value_tuples (fun w => rows s a w * onward V (next_state F s a w)).

(** The world in which an outcome is the tuple, and each step pays its mean reward. *)
Definition plain_world : world St Ac (list nat) := World true_rows (fun s a _ => known_reward F s a) (next_state F).

(** The guarantees hold in any world whose outcomes show a tuple, [shown o], that has the model's law and
    gives the next state, and whose rewards have the model's means. So rewards may be random, may depend
    on the tuple, and may be seen by the tie rule. A reward that can leave [0, 1] is covered too: put it
    in the outcome and let [pay] be its mean, which changes no expected return. *)
Definition realises {Out} (outcomes : list Out) (E : world St Ac Out) (shown : Out -> list nat) : Prop :=
  proper_world states outcomes E /\ forall s a,
  (forall o, In o outcomes -> In (shown o) value_tuples /\ successor E s a o = next_state F s a (shown o)) /\
  (forall f, sum outcomes (fun o => chance E s a o * f (shown o)) = sum value_tuples (fun w => true_rows s a w * f w)) /\
  sum outcomes (fun o => chance E s a o * pay E s a o) = known_reward F s a.

(** * Samples

    An agent keeps the first [m i] samples of each component of factor [i]. *)
Context (m : nat -> nat).

(** zeta, the sum of m_i over all components. *)
Definition sample_total : R := sum factors (fun i => INR (component_count F i) * INR (m i)).

(** What is kept of the steps (state, action, tuple). Steps and samples are listed newest first. A step
    that ends the episode gives samples like any other. *)
Fixpoint kept (past : list (St * Ac * list nat)) (i j : nat) : list nat :=
  match past with
  | [] => []
  | (s, a, w) :: earlier =>
      let old := kept earlier i j in
      if ((i <? factor_count F) && (dependency F s a i =? j) && (length old <? m i))%bool
      then factor_of i w :: old else old
  end.

Section Moment.
Context (K : samples).

Definition proper_samples : Prop := forall i j, (i < factor_count F)%nat -> incl (K i j) (factor_values i).

Definition estimate (i j : nat) : nat -> R := empirical Nat.eq_dec (K i j).

Definition estimated_rows (s : St) (a : Ac) : list nat -> R := joint (fun i => estimate i (dependency F s a i)).

(** c_i, the number of samples of the component that factor [i] follows at a pair. *)
Definition count_at (s : St) (a : Ac) (i : nat) : nat := length (K i (dependency F s a i)).

Definition known_pair (s : St) (a : Ac) : bool := forallb (fun i => count_at s a i =? m i) factors.

Definition all_sampled (s : St) (a : Ac) : bool := forallb (fun i => 0 <? count_at s a i) factors.

(** The largest [term i c_i]. With beta_i / sqrt c for [term i c], it is the bonus of Equation 14. *)
Definition largest (term : nat -> nat -> R) (s : St) (a : Ac) : R :=
  max_over factors (fun i => term i (count_at s a i)).
End Moment.

(** * Agents

    An agent is a rule [G]. With the samples [K], its Q values solve Q s a = G K (max Q) s a. *)
Definition rule : Type := samples -> (St -> R) -> St -> Ac -> R.

Definition rmax_rule : rule := fun K V s a =>
  if known_pair K s a then backup_with (estimated_rows K) V s a else vmax gamma.

(** f-IE is clipped at W if [clip] is set. The paper's is not. *)
Definition ie_rule (clip : bool) (bonus : nat -> nat -> R) : rule := fun K V s a =>
  if all_sampled K s a then
    let hoped := backup_with (estimated_rows K) V s a + largest K bonus s a in
    if clip then Rmin (vmax gamma) hoped else hoped
  else vmax gamma.

(** f-IE0 is clipped f-IE with no bonus at a known pair. *)
Definition ie0_rule (bonus : nat -> nat -> R) : rule := fun K V s a =>
  if all_sampled K s a then
    Rmin (vmax gamma) (backup_with (estimated_rows K) V s a + if known_pair K s a then 0 else largest K bonus s a)
  else vmax gamma.

Section Run.
Context {Out : Type} (outcomes : list Out) (E : world St Ac Out) (shown : Out -> list nat) (start : St).

Fixpoint experience (h : list (step St Ac Out)) : list (St * Ac * list nat) :=
  match h with
  | [] => []
  | x :: past => (state_after E start past, taken x, shown (seen x)) :: experience past
  end.

(** After each history that can occur, the agent solves its equations exactly, and plays only greedy
    actions. Ties may be broken by chance and by the whole history, afresh at each step. *)
Definition follows (G : rule) agent restart : Prop :=
  forall h, can_occur (all_steps states actions outcomes) (step_law E start agent restart) h ->
  let s := state_after E start h in
  exists Q, solves_backup states actions (G (kept (experience h))) Q /\
    forall a, In a actions -> 0 < agent h a -> Q s a = greedy_value actions Q s.
End Run.

(** * The forms of the results

    Each is about every world that realises the model, every start, and every law of restarts. *)

(** Whatever the agent does, with chance at least 1 - delta the kept samples are [good] at all times. *)
Definition samples_stay (delta : R) (good : samples -> Prop) : Prop :=
  forall Out (outcomes : list Out) E shown start agent restart,
  realises outcomes E shown -> proper_run states actions start agent restart ->
  always_except (all_steps states actions outcomes) (step_law E start agent restart) delta
    (fun h => good (kept (experience E shown start h))).

(** Every agent that follows [G] makes at most [count] mistakes, with chance at least 1 - delta. *)
Definition rule_is_pac (G : rule) (eps delta count : R) : Prop :=
  forall Out (outcomes : list Out) E shown start agent restart,
  realises outcomes E shown -> proper_run states actions start agent restart ->
  follows outcomes E shown start G agent restart ->
  pac states actions outcomes gamma E start agent restart eps delta count.

Definition can_be_followed (G : rule) : Prop :=
  forall Out (outcomes : list Out) E shown start, realises outcomes E shown ->
  exists agent, (forall h, dist actions (agent h)) /\ forall restart, follows outcomes E shown start G agent restart.
End Factored.

(** @support
    The results are not empty. Some world realises each model, and some agent follows each of the three
    rules. The proof's agent breaks ties by a fair lot. *)
Definition factored_agents_exist_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions gamma m bonus,
  0 <= gamma < 1 -> well_formed F states actions -> (forall i, (i < factor_count F)%nat -> (0 < m i)%nat) ->
  realises F states (value_tuples F) (plain_world F) (fun w => w) /\
  can_be_followed F states actions m (rmax_rule F gamma m) /\
  can_be_followed F states actions m (ie_rule F gamma true bonus) /\
  can_be_followed F states actions m (ie0_rule F gamma m bonus).
