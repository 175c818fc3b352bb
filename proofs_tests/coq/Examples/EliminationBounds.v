(** Every row that `pacmdp bound queue --epsilon 0.1 --delta 0.1` prints for PEL and D-PEL, on the queue itself. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Elimination Statements.Information.
From Pacmdp Require Import Statements.EliminationBounds.
From Pacmdp Require Import Proofs.Sums Proofs.Intervals Proofs.Progress Proofs.PrintedBound Proofs.EliminationBounds.
From Pacmdp Require Import Proofs.EliminationTactics Examples.Queue.

(** * The certificates *)

Example printed_certificate_example :
  queue_guarantee Pel 43646639158004661 /\ queue_guarantee DPel 1083376168172866.
Proof.
  split; (apply (on_queue _ 0); [auto|]).
  - apply (printed_certificate Pel [9; 9; 9]%Z 729 728 43646639158004661)%Z; certify 128%Z.
  - apply (printed_certificate DPel [9; 9; 9]%Z 27 24 1083376168172866)%Z; certify 128%Z.
Qed.

Example paper_certificate_example :
  queue_guarantee Pel 31841834559711095 /\ queue_guarantee DPel 691232058868295.
Proof.
  split; (apply (on_queue _ 0); [auto|]).
  - apply (paper_certificate Pel [9; 9; 9] 729 728 57 1396571685260 31841834559711095)%Z; certify 128%Z.
  - apply (paper_certificate DPel [9; 9; 9] 27 24 57 30317189609 691232058868295)%Z; certify 128%Z.
Qed.

Example tight_certificate_example : queue_guarantee Pel 13357089707216 /\ queue_guarantee DPel 290255665628.
Proof.
  split; (apply (on_queue _ 0); [auto|]).
  - apply (tight_certificate Pel [9; 9; 9] 729 728 68 490982961 13357089707216)%Z; certify 128%Z.
  - apply (tight_certificate DPel [9; 9; 9] 27 24 68 10658411 290255665628)%Z; certify 128%Z.
Qed.

Example instance_certificate_example : queue_guarantee Pel 16381419411 /\ queue_guarantee DPel 360984306.
Proof.
  split; (apply (on_queue _ queue_b_min); [auto|unfold queue_b_min]).
  - apply (instance_certificate Pel [9; 9; 9] 729 728 57 2149785 16381419411)%Z; certify 128%Z.
  - apply (instance_certificate DPel [9; 9; 9] 27 24 57 46657 360984306)%Z; certify 128%Z.
Qed.

(** Each certificate's last hypothesis is false for a count that is smaller by 1. *)
Lemma smaller_counts_fail :
  let tries H M p count := window_tries (IZR H) (IZR M) p (1 / 10) < IZR (count / H) + 1 in
  let v := 1 / 10 * (1 - 9 / 10) in
  ~ printed_count (9 / 10) (1 / 10) (1 / 10) 729 < 43646639158004660 + 1 /\
  ~ printed_count (9 / 10) (1 / 10) (1 / 10) 27 < 1083376168172865 + 1 /\
  ~ paper_count (9 / 10) (1 / 10) (1 / 10) 57 1396571685260 < 31841834559711094 + 1 /\
  ~ paper_count (9 / 10) (1 / 10) (1 / 10) 57 30317189609 < 691232058868294 + 1 /\
  ~ tries 68%Z 490982961%Z (v / 4) 13357089707215%Z /\ ~ tries 68%Z 10658411%Z (v / 4) 290255665627%Z /\
  ~ tries 57%Z 2149785%Z (3 * v / 4) 16381419410%Z /\ ~ tries 57%Z 46657%Z (3 * v / 4) 360984305%Z.
Proof. cbv beta zeta. repeat apply conj; apply Rle_not_lt; certify 128%Z. Qed.

(** Here gamma^H is exactly v/4. *)
Lemma exact_horizon : is_pac Pel [2%Z] 0 (1 / 2) 1 (1 / 2) 133253.
Proof. apply (paper_certificate Pel [2] 2 1 3 5506 133253)%Z; certify 64%Z. Qed.

(** * The routes *)

Lemma queue_in_range : in_range (9 / 10) (1 / 10) (1 / 10).
Proof. unfold in_range. lra. Qed.

Example pel_mistake_bound_example : queue_guarantee Pel (floor (printed_count (9 / 10) (1 / 10) (1 / 10) 729)).
Proof.
  apply (on_queue _ 0); [auto|]. exact (proj1 (pel_mistake_bound [9; 9; 9]%Z 729%Z 728%Z _ _ _ eq_refl queue_in_range)).
Qed.

Example d_pel_mistake_bound_example : queue_guarantee DPel
  (floor (paper_count (9 / 10) (1 / 10) (1 / 10) (INR 57) (ceiling (paper_visits (9 / 10) (1 / 10) (1 / 10) 24) + 24))).
Proof.
  apply (on_queue _ 0); [auto|].
  apply (proj2 (d_pel_mistake_bound [9; 9; 9]%Z 27%Z 24%Z _ _ _ eq_refl queue_in_range) 57%nat); [reflexivity|lra].
Qed.

Example paper_below_printed_example :
  paper_count (1 / 2) 1 (1 / 2) (INR 3) (ceiling (paper_visits (1 / 2) 1 (1 / 2) 1) + 1)
  <= 942 / 1000 * printed_count (1 / 2) 1 (1 / 2) 2.
Proof. apply paper_below_printed; unfold in_range; try lra. intros [|[|[|n]]] short; lra || lia. Qed.

Example tight_elimination_bound_example : queue_guarantee DPel (INR 68 * floor (window_tries (INR 68)
  (ceiling (tight_windows (9 / 10) (1 / 10) (1 / 10) 24) + 24) (1 / 10 * (1 - 9 / 10) / 4) (1 / 10))).
Proof.
  apply (on_queue _ 0); [auto|].
  apply (tight_elimination_bound DPel [9; 9; 9]%Z 27%Z 24%Z _ _ _ 68%nat eq_refl queue_in_range); [reflexivity|lra].
Qed.

Example instance_elimination_bound_example : queue_guarantee Pel (INR 57 * floor (window_tries (INR 57)
  (728 * Rmax 1 (ceiling (instance_visits (1 / 10) 728 queue_b_min)) + 1) (3 * (1 / 10 * (1 - 9 / 10)) / 4) (1 / 10))).
Proof.
  apply (on_queue _ queue_b_min); [auto|].
  apply (instance_elimination_bound Pel [9; 9; 9]%Z 729%Z 728%Z _ _ _ _ 57%nat eq_refl queue_in_range);
    [reflexivity|unfold queue_b_min; lra..].
Qed.

Example nothing_to_learn_example :
  is_pac DPel [1; 1]%Z 0 (9 / 10) (1 / 10) (1 / 10) 0 /\ is_pac Pel [9; 9; 9]%Z 0 (9 / 10) 10 (1 / 10) 0.
Proof.
  split; [apply (nothing_to_learn DPel [1; 1] 2 0)%Z|apply (nothing_to_learn Pel [9; 9; 9] 729 728)%Z]; auto; lra.
Qed.
