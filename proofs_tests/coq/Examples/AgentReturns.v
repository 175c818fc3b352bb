(** One state, with gamma = 1/2. The action [true] tosses a coin, pays 1 for a head and goes on. The action [false]
    pays 1/2 and ends the episode. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Returns.
From Pacmdp Require Import Proofs.Sums Proofs.Coins Proofs.AgentReturns.

Definition toss_law (heads : R) (_ : unit) (toss : bool) : bool -> R := coin (if toss then heads else 1).
Definition toss_pay (_ : unit) (toss head : bool) : R := if toss then indicator head else 1 / 2.
Definition toss_next (_ : unit) (toss _ : bool) : option unit := if toss then Some tt else None.
Definition toss_world (heads : R) : world unit bool bool := World (toss_law heads) toss_pay toss_next.
Definition same_start (_ : list (step unit bool bool)) (_ _ : bool) (_ : unit) : R := 1.

Lemma toss_proper heads : 0 <= heads <= 1 -> proper_world [tt] faces (toss_world heads).
Proof.
  intros range s a. split; [apply coin_dist; destruct a; lra|]. intros o _.
  split; [destruct a, o; simpl; lra|intros [] _; apply in_eq].
Qed.

Lemma same_start_dist h a o : dist [tt] (same_start h a o).
Proof. split; [intros|]; unfold same_start; simpl; lra. Qed.

Lemma tosser_runs agent : (forall h, dist faces (agent h)) -> proper_run [tt] faces tt agent same_start.
Proof. intros acts. split; [apply in_eq|]. auto using same_start_dist. Qed.

(** An agent with memory and chance, which leans to its last action. *)
Definition habit (h : list (step unit bool bool)) : bool -> R := sticky (3 / 4) (1 / 4) (map taken h).

Lemma habit_runs : proper_run [tt] faces tt habit same_start.
Proof. apply tosser_runs. intros h. apply sticky_kernel; lra. Qed.

Lemma stopping_is_optimal : is_optimal [tt] faces faces (1 / 2) (toss_world (1 / 7)) (fun _ => 1 / 2).
Proof. intros s _. unfold lookahead. simpl. rewrite Rmax_left; lra. Qed.

Example returns_match_values_example :
  Un_cv (fun k => agent_return [tt] faces faces (1 / 2) (toss_world (1 / 7)) tt (fun _ => coin 1) same_start k []) (2 / 7).
Proof.
  destruct (returns_match_values _ _ _ [tt] faces faces (1 / 2) (toss_world (1 / 7)) tt (fun _ => coin 1) same_start [])
    as [stationary _]; [lra|apply toss_proper; lra|apply tosser_runs; intros; apply coin_dist; lra|apply in_eq|].
  apply (stationary (fun _ => true) (fun _ => 2 / 7)).
  - intros s _. unfold lookahead. simpl. lra.
  - intros past [|]; simpl; [reflexivity|lra].
Qed.

Example finite_horizon_suffices_example :
  let partial k := agent_return [tt] faces faces (1 / 2) (toss_world (1 / 7)) tt habit same_start k [] in
  exists value, Un_cv partial value /\ Rabs (partial 6%nat - value) <= 1.
Proof.
  destruct (finite_horizon_suffices _ _ _ [tt] faces faces (1 / 2) 2 (toss_world (1 / 7)) tt habit same_start [])
    as (value & cv & _ & near); [lra|lra| |apply habit_runs|].
  { intros s a. destruct (toss_proper (1 / 7) ltac:(lra) s a) as [law ranges]. split; [exact law|].
    intros o [paid inside]%ranges. split; [simpl in *; lra|exact inside]. }
  exists value. split; [exact cv|]. apply near; [lra|]. replace (2 / (1 * (1 - 1 / 2))) with (1 + 3) by field.
  assert (small : ln (1 + 3) < ln (exp 3)) by (apply ln_increasing; [|apply exp_ineq1]; lra).
  rewrite ln_exp in small. simpl. lra.
Qed.

(** To toss the poor coin is an action mistake at eps = 1/10, and so a policy mistake. *)
Example action_mistakes_are_policy_mistakes_example : exists value,
  Un_cv (fun k => return_given [tt] faces faces (1 / 2) (toss_world (1 / 7)) tt habit same_start k [] true) value
  /\ value < 1 / 2 - 1 / 10.
Proof.
  destruct (action_mistakes_are_policy_mistakes _ _ _ [tt] faces faces (1 / 2) (toss_world (1 / 7)) tt habit same_start
              (fun _ => 1 / 2)) as (value & limit & _); [lra|apply toss_proper; lra|apply habit_runs|apply stopping_is_optimal|].
  destruct (limit [] true) as [cv below]. exists (value [] true). split; [exact cv|]. unfold lookahead in below.
  simpl in below. lra.
Qed.
