(** The numbers of [pacmdp bound --factors 2:3x2 --gamma 0.9 --epsilon 0.5 --delta 0.05], on each route. *)
From Coq Require Import Lra Lia.
From Pacmdp Require Import Proofs.Coins Proofs.FactoredNumbers Examples.Factored.
From Pacmdp Require Import Statements.Basics Statements.Factored Statements.FactoredNumbers.

Example paper_rmax_numbers_example :
  rmax_guarantee [Kind 2 2 3 7119637 0 0] (9 / 10) (1 / 2) (1 / 20) 300733492840.
Proof. apply (paper_rmax_numbers 44%Z 6834852110%Z); check_numbers 128%Z. Qed.

Example tight_rmax_numbers_example :
  rmax_guarantee [Kind 2 2 3 200031 0 0] (9 / 10) (1 / 2) (1 / 20) 721899222.
Proof. apply tight_rmax_numbers; check_numbers 128%Z. Qed.

Example paper_ie_numbers_example :
  ie_guarantee [Kind 2 2 3 552911712 (587851869 / 4000000) (/ 2 ^ 64)] (9 / 10) (1 / 2) (1 / 20) 23354990740840.
Proof. apply (paper_ie_numbers 44%Z 530795244110%Z); check_numbers 128%Z. Qed.

Example tight_ie_numbers_example :
  ie_guarantee [Kind 2 2 3 2720310 (82466804061 / 2000000000) (/ 2 ^ 64)] (9 / 10) (1 / 2) (1 / 20) 9799702341.
Proof. apply tight_ie_numbers; check_numbers 128%Z. Qed.

Example tight_ie0_numbers_example :
  ie0_guarantee [Kind 2 2 3 632829 (99438142573 / 2500000000) (/ 2 ^ 64)] (9 / 10) (1 / 2) (1 / 20) 2281362260.
Proof. apply tight_ie0_numbers; check_numbers 128%Z. Qed.

(** The hypotheses that remain can be met: the two bits have this shape, and a bonus fits. *)
Lemma two_bits_learned : let k := Kind 2 2 3 2720310 (82466804061 / 2000000000) (/ 2 ^ 64) in
  rule_is_pac two_bits bit_pairs faces (9 / 10) (samples_of (fun _ => k))
    (ie_rule two_bits (9 / 10) true (fun _ c => kind_beta k / sqrt (INR c))) (1 / 2) (1 / 20) 9799702341.
Proof.
  apply tight_ie_numbers_example; [apply two_bits_formed | now split|]. intros i c _ _. cbn [kind_grid]. lra.
Qed.
