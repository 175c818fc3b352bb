(** f-Rmax on two bits, and on a flat model with random rewards. Both can end. *)
From Coq Require Import Lra Lia.
From Pacmdp Require Import Proofs.Coins Proofs.FactoredModel Proofs.FactoredAgents Proofs.FactoredRmax.
From Pacmdp Require Import Proofs.FactoredNumbers Examples.Factored.
From Pacmdp Require Import Statements.Basics Statements.Mistakes Statements.Factored Statements.FactoredRmax.

(** A sample size is given in binary, and never computed in unary. *)
Lemma with_samples (size : positive) (P : nat -> Prop) :
  (forall m, (0 < m)%nat -> INR m = IZR (Zpos size) -> P m) -> P (Pos.to_nat size).
Proof. intros H. apply H; [lia | now rewrite INR_IZR_INZ, positive_nat_Z]. Qed.

Example rmax_model_accurate_example : let m _ := Pos.to_nat 2808 in
  samples_stay two_bits bit_pairs faces m (1 / 10) (policy_values_within two_bits bit_pairs faces (1 / 2) m (1 / 8)).
Proof.
  pattern (Pos.to_nat 2808). apply with_samples. intros m some size.
  apply rmax_model_accurate; try lra; [apply two_bits_formed|]. intros i _. split; [easy|]. rewrite size. check_numbers 60%Z.
Qed.

Example factored_rmax_is_pac_example : let m _ := Pos.to_nat 7119637 in
  has_pac_agent two_bits bit_pairs bit_pairs (plain_world two_bits) (fun w => w) [0; 0]%nat (9 / 10) m
    (rmax_rule two_bits (9 / 10) m) (1 / 2) (1 / 20) (paper_mistakes (9 / 10) (1 / 2) (1 / 20) (sample_total two_bits m)).
Proof.
  pattern (Pos.to_nat 7119637). apply with_samples. intros m some size. pose proof two_bits_formed as formed.
  apply pac_agent_exists; [now left | exact (plain_world_realises _ _ _ formed) | |].
  - apply (factored_agents_exist _ _ _ _ _ _ _ (fun _ _ => 0)); easy || lra.
  - apply factored_rmax_is_pac; [check_numbers 60%Z.. | easy |]. intros i _. split; [easy|]. rewrite size. check_numbers 60%Z.
Qed.

Example tight_rmax_is_pac_example : let m _ := Pos.to_nat 1263 in
  has_pac_agent gamble [tt] (list_prod faces faces) gamble_world gamble_shown tt (1 / 2) m
    (rmax_rule gamble (1 / 2) m) (1 / 4) (1 / 10) (tight_mistakes (1 / 2) (1 / 4) (1 / 10) (sample_total gamble m)).
Proof.
  pattern (Pos.to_nat 1263). apply with_samples. intros m some size. pose proof gamble_formed as formed.
  apply pac_agent_exists; [now left | exact gamble_realised | |].
  - apply (factored_agents_exist _ _ _ _ _ _ _ (fun _ _ => 0)); easy || lra.
  - apply tight_rmax_is_pac; [lra.. | easy |]. intros i _. split; [easy|]. rewrite size. check_numbers 60%Z.
Qed.
