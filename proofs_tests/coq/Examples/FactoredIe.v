(** f-IE and f-IE0 on two bits. *)
From Coq Require Import Lra Lia.
From Pacmdp Require Import Proofs.Coins Proofs.FactoredModel Proofs.FactoredAgents Proofs.FactoredIe.
From Pacmdp Require Import Proofs.FactoredNumbers Examples.Factored Examples.FactoredRmax.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Mistakes Statements.Factored Statements.FactoredIe.

Example estimates_stay_within_example : samples_stay two_bits bit_pairs faces (fun _ => 100%nat) (1 / 10)
  (estimates_within two_bits (fun _ => a2_width (1 / 10) (component_total two_bits) (INR 2) (INR 100))).
Proof. apply (estimates_stay_within _ _ two_bits _ _ _ (fun _ => 100%nat)); [lra | apply two_bits_formed | lia]. Qed.

(** The components of the action [true] gave 1 three times in four. The others have no samples. *)
Definition four_samples : samples := fun _ j => if j =? 2 then [1; 0; 1; 1]%nat else [].

Lemma four_samples_within : estimates_within two_bits (fun _ => 1) four_samples.
Proof.
  split; intros i j _; unfold estimate, four_samples; destruct (Nat.eqb_spec j 2) as [->|]; try easy.
  - intros v. simpl. tauto.
  - intros _ _. cbv -[Rplus Rminus Rmult Rdiv Rinv Ropp Rle IZR sqrt Rabs]. Intervals.by_intervals 30%Z.
Qed.

Example ie_model_error_example :
  l1 bit_pairs (true_rows two_bits [0; 0]%nat true) (estimated_rows two_bits four_samples [0; 0]%nat true)
    <= INR 2 * largest two_bits four_samples (over_root (fun _ => 1)) [0; 0]%nat true.
Proof. apply (ie_model_error _ _ two_bits _ _ _ _ two_bits_formed four_samples_within); simpl; auto. Qed.

Example ie_optimism_example :
  ie_optimistic two_bits bit_pairs faces (9 / 10) (over_root (fun _ => INR 2 * vmax (9 / 10) * 1)) four_samples.
Proof.
  apply (ie_optimism _ _ two_bits _ _ _ (fun _ => 1)); [lra | apply two_bits_formed | apply four_samples_within|].
  intros i c _ _. apply Rle_refl.
Qed.

Definition tight_bonus (m : nat -> nat) : nat -> nat -> R :=
  over_root (fun i => tight_beta (9 / 10) (INR 2) (ie_level two_bits (1 / 20) m i)).

Example tight_optimism_example : let m _ := 100%nat in
  samples_stay two_bits bit_pairs faces m (1 / 20 / 2) (ie_optimistic two_bits bit_pairs faces (9 / 10) (tight_bonus m)).
Proof. apply tight_optimism; [lra | lra | apply two_bits_formed | lia | intros i c _ _; apply Rle_refl]. Qed.

(** The definitions compute. In the gamble, with m = 2, [true] stays, ends and ends again, and [false] stays.
    The third sample is not kept. *)
Lemma gamble_replayed :
  let past := [(tt, false, [0]); (tt, true, [1]); (tt, true, [1]); (tt, true, [0])]%nat in
  solves_backup [tt] faces (ie_rule gamble (1 / 2) true (fun _ c => 1 / 6 / INR c) (kept gamble (fun _ => 2%nat) past))
    (fun _ a => if a then 5 / 6 else 1).
Proof.
  intros past [] [] _ _; cbv -[Rplus Rmult Rinv Rminus Rdiv Rmax Rmin IZR]; rewrite Rmax_left, Rmin_right; lra.
Qed.

Local Notation learns m G count :=
  (has_pac_agent two_bits bit_pairs bit_pairs (plain_world two_bits) (fun w => w) [0; 0]%nat (9 / 10) m G
     (1 / 2) (1 / 20) (count (9 / 10) (1 / 2) (1 / 20) (sample_total two_bits m))) (only parsing).

Example factored_ie_is_pac_example : let m _ := Pos.to_nat 552911712 in
  let beta i := paper_beta (9 / 10) (1 / 20) (INR 2) (component_total two_bits) (INR 2) (INR (m i)) in
  learns m (ie_rule two_bits (9 / 10) true (over_root beta)) paper_mistakes.
Proof.
  pattern (Pos.to_nat 552911712). apply with_samples. intros m some size. pose proof two_bits_formed as formed.
  apply pac_agent_exists; [now left | exact (plain_world_realises _ _ _ formed) | apply factored_agents_exist; easy || lra |].
  destruct (factored_ie_is_pac _ _ two_bits bit_pairs faces (9 / 10) (1 / 2) (1 / 20) (fun _ => m))
    as [guarantee allowed]; [check_numbers 60%Z.. | easy | easy |].
  apply guarantee; [intros i c _ _; apply Rle_refl|]. intros i Hi. apply (allowed i Hi). rewrite size. check_numbers 60%Z.
Qed.

Example tight_ie_is_pac_example : let m _ := Pos.to_nat 2720310 in
  learns m (ie_rule two_bits (9 / 10) true (tight_bonus m)) tight_mistakes.
Proof.
  pattern (Pos.to_nat 2720310). apply with_samples. intros m some size. pose proof two_bits_formed as formed.
  apply pac_agent_exists; [now left | exact (plain_world_realises _ _ _ formed) | apply factored_agents_exist; easy || lra |].
  destruct (tight_ie_is_pac _ _ two_bits bit_pairs faces (9 / 10) (1 / 2) (1 / 20) (fun _ => m))
    as [guarantee allowed]; [lra.. | easy | easy |].
  apply guarantee; [intros i c _ _; apply Rle_refl|]. intros i Hi. apply (allowed i Hi).
  unfold ie_level. rewrite size. check_numbers 60%Z.
Qed.

Example tight_ie0_is_pac_example : let m _ := Pos.to_nat 632829 in
  learns m (ie0_rule two_bits (9 / 10) m (tight_bonus m)) tight_mistakes.
Proof.
  pattern (Pos.to_nat 632829). apply with_samples. intros m some size. pose proof two_bits_formed as formed.
  apply pac_agent_exists; [now left | exact (plain_world_realises _ _ _ formed) | apply factored_agents_exist; easy || lra |].
  apply tight_ie0_is_pac; [lra.. | easy | | intros i c _ _; apply Rle_refl].
  intros i _. split; [easy|]. unfold ie_level. rewrite size. check_numbers 60%Z.
Qed.
