(** PEL and D-PEL on the game of Examples/AgentReturns.v, at gamma = delta = 1/2. The coins truly have a chance of 1/7,
    so it is best to stop. The agent tosses for as long as 6/7 is plausible. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Elimination Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.Coins Proofs.Plausible Proofs.EliminationBounds Proofs.EliminationTactics.
From Pacmdp Require Import Examples.AgentReturns.

Definition heads_chance (t : nat) : R := if t =? 0 then 1 / 7 else 6 / 7.

Lemma heads_range t : 0 <= heads_chance t <= 1.
Proof. unfold heads_chance. destruct (t =? 0); lra. Qed.

(** * PEL, with one coin *)

Definition one_coin := joint_test 2 faces (fun t => toss_law (heads_chance t)) toss_pay toss_next.

Definition coin_knowledge : knowledge unit bool bool :=
  Knowledge one_coin [tt] faces (1 / 2) (1 / 2) (fun theta _ => if value_of 0 theta =? 0 then 1 / 2 else 12 / 7) tt.

Lemma one_coin_flat : is_pel one_coin.
Proof. do 5 eexists. split; [|reflexivity]. intros t s a _. apply (toss_proper _ (heads_range t) s a). Qed.

Lemma coin_informed : well_informed coin_knowledge.
Proof.
  split; [simpl; lra|]. split; [simpl; lra|]. split; [|replay_plans]. intros s a. apply (toss_proper _ (heads_range 0) s a).
Qed.

Example elimination_agent_exists_example : exists values agent,
  runs_elimination (Knowledge one_coin [tt] faces (1 / 2) (1 / 2) values tt) [O] agent same_start.
Proof.
  destruct (elimination_agent_exists _ _ _ one_coin [tt] faces (1 / 2) (1 / 2) [O] tt same_start) as (values & agent & runs & _);
    [apply by_pel, one_coin_flat|lra|lra|discriminate|apply in_eq..|apply same_start_dist|apply coin_informed|eauto].
Qed.

(** The threshold is 6. One tail brings the ratio to exactly 6, and a second takes it past. *)
Definition tail : step unit bool bool := Step true false tt.

Lemma coin_lists_0 : plausible coin_knowledge [] = [[0; 1]]%nat.
Proof. reflexivity. Qed.

Lemma coin_lists_1 : plausible coin_knowledge [tail] = [[0; 1]]%nat.
Proof. replay_lists coin_lists_0. Qed.

Lemma coin_lists_2 : plausible coin_knowledge [tail; tail] = [[0]]%nat.
Proof. replay_lists coin_lists_1. Qed.

Lemma coin_lists_3 : plausible coin_knowledge [Step false true tt; tail; tail] = [[0]]%nat.
Proof. replay_lists coin_lists_2. Qed.

Lemma coin_tosses_first :
  (exists theta, optimistic coin_knowledge [] theta true) /\ ~ exists theta, optimistic coin_knowledge [] theta false.
Proof. split; replay_action coin_lists_0. Qed.

Lemma coin_stops_later : exists theta, optimistic coin_knowledge [tail; tail] theta false.
Proof. replay_action coin_lists_2. Qed.

Definition coin_trial := trial_of coin_knowledge [O] (uniform_agent coin_knowledge) same_start.

Lemma coin_proper : proper_trial coin_trial.
Proof.
  apply trial_of_proper; [apply by_pel, one_coin_flat|]. split; [apply coin_informed|]. split; [apply in_eq|]. split.
  - apply tosser_runs, (uniform_agent_dist coin_knowledge). discriminate.
  - apply uniform_agent_optimistic; [discriminate|apply coin_informed|apply in_eq].
Qed.

(** * D-PEL, with two coins

    The second is tossed only after a head, and a toss pays 1 for two heads. *)

Definition two_draws : decomposable unit bool bool :=
  Decomposable [2; 2]%nat 2 (fun _ => faces) (fun _ _ past => match past with [] => 0 | _ => 1 end%nat)
    (fun t _ toss past => coin (if (toss && hd true past)%bool then heads_chance t else 0)).

Definition two_coins := component_tests two_draws (fun s a o => toss_pay s a (hd false o)) (fun s a _ => toss_next s a true).

Definition coins_knowledge : knowledge unit bool (list bool) :=
  Knowledge two_coins [tt] faces (1 / 2) (1 / 2)
    (fun theta _ => match theta with [1; 1]%nat => 72 / 49 | _ => 1 / 2 end) tt.

Lemma two_draws_laws : draw_laws two_draws.
Proof.
  intros s a past. split; [destruct past; simpl; lia|]. intros t _. apply coin_dist.
  destruct (_ && _)%bool; [apply heads_range|lra].
Qed.

Lemma coins_informed : well_informed coins_knowledge.
Proof.
  split; [simpl; lra|]. split; [simpl; lra|]. split; [|replay_plans]. intros s a o _. simpl.
  split; [destruct a, (hd false o); simpl; lra|intros [] _; auto].
Qed.

(** The threshold is 12. Two first tails eliminate a value of the first coin, and say nothing of the second. *)
Definition first_tail : step unit bool (list bool) := Step true [false; false] tt.

Lemma coins_lists_0 : plausible coins_knowledge [] = [[0; 1]; [0; 1]]%nat.
Proof. reflexivity. Qed.

Lemma coins_lists_1 : plausible coins_knowledge [first_tail] = [[0; 1]; [0; 1]]%nat.
Proof. replay_lists coins_lists_0. Qed.

Lemma coins_lists_2 : plausible coins_knowledge [first_tail; first_tail] = [[0]; [0; 1]]%nat.
Proof. replay_lists coins_lists_1. Qed.

Lemma coins_toss_first : exists theta, optimistic coins_knowledge [] theta true.
Proof. replay_action coins_lists_0. Qed.

Lemma coins_stop_later : ~ exists theta, optimistic coins_knowledge [first_tail; first_tail] theta true.
Proof. replay_action coins_lists_2. Qed.

Definition coins_trial := trial_of coins_knowledge [O; O] (uniform_agent coins_knowledge) (fun _ _ _ _ => 1).

Lemma coins_proper : proper_trial coins_trial.
Proof.
  apply trial_of_proper; [apply by_d_pel, two_draws_laws|]. split; [apply coins_informed|]. split; [apply in_eq|]. split.
  - split; [apply in_eq|]. intros h. split; [apply (uniform_agent_dist coins_knowledge); discriminate|].
    intros a _. apply (same_start_dist [] a true).
  - apply uniform_agent_optimistic; [discriminate|apply coins_informed|apply in_eq].
Qed.
