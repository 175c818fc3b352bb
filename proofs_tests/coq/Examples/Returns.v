(** A family of two models, with gamma = 1/2 and a fair coin for the next state. In the model [t],
    the action [true] at the state [t] always pays 1. Every other pair pays 1 or 0 by a fair coin. *)
From Coq Require Import Lra.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Returns.
From Pacmdp Require Import Proofs.Sums Proofs.Coins Proofs.Values Proofs.Returns Examples.Mdp.

Definition lucky (t : bool) : outcome_law bool bool := fun s a o =>
  (if a && Bool.eqb s t then Rabs (fst o) else 1 / 2)%bool / 2.

Definition lucky_value (t s : bool) : R := if Bool.eqb s t then 7 / 4 else 5 / 4.

Local Ltac evaluate :=
  cbv -[Rplus Rminus Rmult Rdiv Ropp Rabs Rmax Rle IZR]; rewrite ?Rabs_R0, ?Rabs_R1;
  unfold Rmax, Rabs; repeat destruct Rle_dec; repeat destruct Rcase_abs; lra.

Lemma unit_rewards r : In r [0; 1] -> 0 <= r <= 1.
Proof. intros [<-|[<-|[]]]; lra. Qed.

Lemma lucky_lawful t : is_outcome_law faces faces [0; 1] (lucky t).
Proof.
  intros s a _ _. split; [|destruct t, s, a; evaluate].
  intros o. unfold lucky. pose proof (Rabs_pos (fst o)). destruct (_ && _)%bool; lra.
Qed.

Lemma lucky_optimal t :
  is_optimal_value faces faces (1 / 2) (mean_mdp faces [0; 1] (lucky t)) (lucky_value t).
Proof. intros s _. destruct t, s; evaluate. Qed.

Lemma lucky_choice s a : a = true -> optimistic_choice faces faces [0; 1] (1 / 2) faces lucky lucky_value s s a.
Proof. intros ->. repeat split; try apply face_listed; [intros [|] _|]; destruct s; evaluate. Qed.

Local Hint Resolve unit_rewards lucky_lawful lucky_optimal lucky_choice face_listed : lucky.

(** The auxiliary model always pays 1, so its value 2 is above that of both members. *)
Example auxiliary_model_optimistic_example : forall t s, lucky_value t s <= 2.
Proof.
  intros t s.
  apply (auxiliary_model_optimistic _ _ _ faces faces [0; 1] (1 / 2) faces lucky lucky_value
           (fun s => s) (fun _ => true) (fun _ => 2)); auto with lucky; [lra|].
  intros [|] _; evaluate.
Qed.

(** Each reward is a coin with this chance of 1, and the next state is a coin with the same chance. *)
Definition biased (q : R) : outcome_law bool bool :=
  fun _ _ o => coin q (if Rlt_dec 0 (fst o) then true else false) * coin q (snd o).

Local Ltac evaluate_biased :=
  cbv -[Rplus Rminus Rmult Rdiv Ropp Rabs Rle IZR Rlt_dec pow];
  destruct (Rlt_dec 0 0), (Rlt_dec 0 1); try lra; unfold Rabs; repeat destruct Rcase_abs; lra.

Lemma biased_lawful q : 0 <= q <= 1 -> is_outcome_law faces faces [0; 1] (biased q).
Proof.
  intros Hq s a _ _. split; [|evaluate_biased]. intros o. apply Rmult_le_pos; apply (coin_dist q Hq).
Qed.

Example nearby_models_nearby_values_example : Rabs (1 - 11 / 10) <= 4 / 5 / 2.
Proof.
  apply (nearby_models_nearby_values _ _ faces faces [0; 1] (1 / 2) 1 (4 / 5)
           (biased (1 / 2)) (biased (11 / 20)) (fun s => s) (fun _ => 1) (fun _ => 11 / 10))
    with (s := true); auto with lucky; try apply biased_lawful; try lra.
  - intros s a _ _. split; evaluate_biased.
  - intros s Hs. exact Hs.
  - intros s _. evaluate_biased.
  - intros s _. evaluate_biased.
Qed.
