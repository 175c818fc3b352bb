(** Robbins' interval for a chance, which holds at all times however the draws are gathered. *)
From Coq Require Import Arith.
From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Trees.

(** After [k] hits in [n] draws, the chance [p] stays in the interval while this exceeds alpha.
    [C] is the binomial coefficient. *)
Definition robbins_level (n k : nat) (p : R) : R := (INR n + 1) * C n k * p ^ k * (1 - p) ^ (n - k).

Section Box.
Context (size : nat -> nat) (law : nat -> nat -> R) (alpha : R).

(** The true chance of outcome [x] of component [c] is outside the interval that [drawn] gives it. *)
Definition leaves_interval (drawn : list (nat * nat)) (c x : nat) : bool :=
  let w := outcomes_of c drawn in
  if Rlt_dec alpha (robbins_level (length w) (count_occ Nat.eq_dec w x) (law c x)) then false else true.

(** That is so of some listed outcome, seen or unseen, of one of the [N] components. *)
Definition leaves_box (N : nat) (drawn : list (nat * nat)) : bool :=
  existsb (fun c => existsb (leaves_interval drawn c) (seq 0 (size c))) (seq 0 N).

(** None for a component with one outcome, one for two, and d for d >= 3. *)
Definition tests_for (d : nat) : R := match d with 1%nat => 0 | 2%nat => 1 | _ => INR d end.

Definition test_count (N : nat) : R := sum (seq 0 N) (fun c => tests_for (size c)).
End Box.

(** * Gathering data

    A sampler picks one of [choices], at random and from the whole past. The world walks that
    choice's tree, and the visit is recorded with its path. With pairs of a state and an action as
    the choices, this is any policy with any resets. *)
Section Gathering.
Context {St Choice : Type} (size : nat -> nat) (law : nat -> nat -> R) (trees : Choice -> tree St).

Definition all_visits (choices : list Choice) : list (Choice * list nat) :=
  flat_map (fun j => map (pair j) (paths size (trees j))) choices.

Definition visit_law (sampler : list (Choice * list nat) -> Choice -> R) h (visit : Choice * list nat) : R :=
  sampler h (fst visit) * path_chance law (trees (fst visit)) (snd visit).

(** Every draw so far, oldest first. None is left out. *)
Fixpoint gathered (h : list (Choice * list nat)) : list (nat * nat) :=
  match h with
  | [] => []
  | (j, y) :: past => gathered past ++ draws (trees j) y
  end.
End Gathering.

(** @claim certify/robbins
    However the data are gathered, a true chance ever leaves its interval with probability at most
    alpha, and some chance ever leaves the box with probability at most alpha times the number of
    tests. Chances of 0 and 1 are covered. The data are looked at after whole steps, and they are all
    the draws since the start. Components and their outcomes are finitely many and listed beforehand. *)
Definition robbins_interval_statement : Prop :=
  forall (St Choice : Type) size law N (trees : Choice -> tree St) choices sampler alpha,
  0 < alpha < 1 -> proper_laws size N law -> (forall j, proper_tree size N (trees j)) ->
  (forall h, dist choices (sampler h)) ->
  let chance_of event horizon :=
    hit (all_visits size trees choices) (visit_law law trees sampler) (fun h => event (gathered trees h)) horizon [] in
  (forall c x horizon, (c < N)%nat -> (x < size c)%nat ->
     chance_of (fun drawn => leaves_interval law alpha drawn c x) horizon <= alpha) /\
  (forall horizon, chance_of (leaves_box size law alpha N) horizon <= alpha * test_count size N).

(** @support
    The same box holds along the run of any agent, with any restarts. Rewards may have any size. *)
Definition robbins_on_runs_statement : Prop :=
  forall (St Ac : Type) size law N (trees : St -> Ac -> tree St) states actions outcomes start agent restart alpha,
  0 < alpha < 1 -> proper_model size law trees N outcomes -> proper_run states actions start agent restart ->
  forall horizon,
  hit (all_steps states actions outcomes) (step_law (tree_world size law trees) start agent restart)
      (fun h => leaves_box size law alpha N (run_draws size law trees start h)) horizon []
  <= alpha * test_count size N.

(** @support
    The set is an interval round k/n: the level is at least 1 there, and falls on each side. So a
    point where the level is at most alpha is a safe end. *)
Definition robbins_set_is_interval_statement : Prop :=
  forall n k, (k <= n)%nat -> (0 < n)%nat ->
  let centre := INR k / INR n in
  1 <= robbins_level n k centre /\
  forall p q, 0 <= p <= q /\ q <= centre \/ centre <= q /\ q <= p <= 1 ->
    robbins_level n k p <= robbins_level n k q.
