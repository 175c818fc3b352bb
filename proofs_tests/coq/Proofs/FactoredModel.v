(** The rows of a factored MDP, true and estimated: their marginals, and how far apart they are. *)
From Coq Require Import Lra Lia Bool.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Products Proofs.Frequencies Proofs.KlProducts.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Products Statements.Frequencies.
From Pacmdp Require Import Statements.Divergence Statements.Runs Statements.Factored.

Section Marginals.
Context (dom : nat -> list nat).

Lemma factor_of_cons n i x s : In s (tuples dom n) -> (i <= n)%nat ->
  factor_of i (x :: s) = if (i =? n)%nat then x else factor_of i s.
Proof.
  intros Hs%tuples_length Hi; rewrite <- rev_length in Hs; unfold factor_of; simpl.
  destruct (Nat.eqb_spec i n) as [-> | Hne]; [rewrite <- Hs; apply nth_middle | apply app_nth1; lia].
Qed.

Lemma factor_of_in n i s : (i < n)%nat -> In s (tuples dom n) -> In (factor_of i s) (dom i).
Proof.
  revert s; induction n as [|n IH]; intros s Hi Hs; [lia|].
  apply in_flat_map in Hs as (x & Hx & (rest & <- & Hrest)%in_map_iff).
  rewrite (factor_of_cons n) by (assumption || lia).
  destruct (Nat.eqb_spec i n) as [-> | Hne]; [exact Hx | apply IH; [lia | exact Hrest]].
Qed.

Lemma factor_mean q n i f : factor_laws dom q -> (i < n)%nat ->
  sum (tuples dom n) (fun s => joint q s * f (factor_of i s))
  = sum (dom i) (fun v => q i v * f v).
Proof.
  intros Hq; induction n as [|n IH]; intros Hi; [lia|]. simpl; rewrite sum_flat_map.
  transitivity (sum (dom n) (fun x => q n x * sum (tuples dom n) (fun s =>
    joint q s * f (if (i =? n)%nat then x else factor_of i s)))).
  - apply sum_ext; intros x; rewrite sum_map, <- sum_scale; apply sum_ext_in; intros s Hs.
    rewrite (factor_of_cons n) by (assumption || lia).
    simpl; rewrite (tuples_length dom n s Hs); ring.
  - destruct (Nat.eqb_spec i n) as [-> | Hne].
    + apply sum_ext; intros x; rewrite mean_const by apply joint_dist, Hq; reflexivity.
    + rewrite IH by lia; apply mean_const, Hq.
Qed.
End Marginals.

Lemma joint_ext {A} (p q : nat -> A -> R) w : (forall i, (i < length w)%nat -> p i = q i) -> joint p w = joint q w.
Proof. induction w as [|x w IH]; simpl; intros same; [easy|]. rewrite same, IH; auto. Qed.

Lemma empirical_nonneg {A} eq_dec (w : list A) x : 0 <= empirical eq_dec w x.
Proof.
  unfold empirical. destruct w as [|y w]; [unfold occurrences; simpl; lra|].
  apply Rle_mult_inv_pos; [apply occurrences_nonneg | apply lt_0_INR; simpl; lia].
Qed.

Lemma kl_within_weaken {A} (xs : list A) q p kappa kappa' : kappa <= kappa' ->
  kl_within xs q p kappa -> kl_within xs q p kappa'.
Proof. intros larger [finite small]. split; [easy | lra]. Qed.

Section Model.
Context {St Ac : Type} (F : factored_mdp St Ac) (states : list St) (actions : list Ac).
Hypothesis formed : well_formed F states actions.
Local Notation n := (factor_count F).
Local Notation draws := (value_tuples F).

Lemma in_factors i : In i (factors F) <-> (i < n)%nat.
Proof. unfold factors. rewrite in_seq. lia. Qed.

Lemma factor_count_pos : 0 < INR n.
Proof. apply lt_0_INR, formed. Qed.

Lemma largest_factor (f : nat -> R) :
  exists i, (i < n)%nat /\ max_over (factors F) f = f i /\ forall k, (k < n)%nat -> f k <= f i.
Proof.
  destruct (argmax (factors F) f) as (i & Hi%in_factors & top); [apply (in_not_nil _ O), in_factors, formed|].
  exists i. repeat split; try easy. intros k Hk%in_factors. rewrite <- top. now apply max_over_ge.
Qed.

Lemma used_component s a i : In s states -> In a actions -> (i < n)%nat ->
  (dependency F s a i < component_count F i)%nat.
Proof. apply formed. Qed.

Lemma component_total_pos : 1 <= component_total F.
Proof.
  destruct formed as (Hn & some_state & some_action & _).
  destruct states as [|s ?] eqn:listed; [easy|]. destruct actions as [|a ?] eqn:offered; [easy|].
  eapply Rle_trans; [|apply (term_le_sum _ _ O); [intros; apply pos_INR | now apply in_factors]].
  apply (le_INR 1). enough (dependency F s a 0 < component_count F 0)%nat by lia.
  apply formed; auto using in_eq.
Qed.

Lemma true_factor_laws s a : factor_laws (factor_values F) (fun i => component_law F i (dependency F s a i)).
Proof. intros i. apply formed. Qed.

Lemma true_row_dist s a : dist draws (true_rows F s a).
Proof. apply joint_dist, true_factor_laws. Qed.

Lemma plain_world_realises : realises F states draws (plain_world F) (fun w => w).
Proof.
  split; intros s a.
  - split; [apply true_row_dist|]. intros w Hw. split; [apply formed|]. intros s'. now apply formed.
  - repeat split; try easy. simpl. apply mean_const, true_row_dist.
Qed.

Lemma realised_lookahead {Out} (outcomes : list Out) E shown gamma V s a : realises F states outcomes E shown ->
  lookahead outcomes gamma E V s a = backup_with F gamma (true_rows F) V s a.
Proof.
  intros [_ real]. destruct (real s a) as (moves & tuple & paid). unfold backup_with.
  rewrite <- paid, <- (tuple (fun w => onward V (next_state F s a w))), <- sum_scale, <- sum_add.
  apply sum_ext_in. intros o Ho. rewrite (proj2 (moves o Ho)). ring.
Qed.

(** The optimality equation of the model itself. *)
Definition is_best (gamma : R) : (St -> R) -> Prop :=
  fixed_point states (fun U s => max_over actions (backup_with F gamma (true_rows F) U s)).

Lemma realised_optimal {Out} (outcomes : list Out) E shown gamma V : realises F states outcomes E shown ->
  is_optimal states actions outcomes gamma E V -> is_best gamma V.
Proof.
  intros real best s Hs. rewrite (best s Hs). apply max_over_ext. intros a _. now apply realised_lookahead with shown.
Qed.

(** * Estimated rows *)

Variable K : samples.

Lemma known_pair_true m s a : known_pair F m K s a = true <-> forall i, (i < n)%nat -> count_at F K s a i = m i.
Proof. unfold known_pair. rewrite forallb_forall. now setoid_rewrite in_factors; setoid_rewrite Nat.eqb_eq. Qed.

Lemma all_sampled_true s a : all_sampled F K s a = true <-> forall i, (i < n)%nat -> (0 < count_at F K s a i)%nat.
Proof. unfold all_sampled. rewrite forallb_forall. now setoid_rewrite in_factors; setoid_rewrite Nat.ltb_lt. Qed.

Lemma known_is_sampled m s a : (forall i, (i < n)%nat -> (0 < m i)%nat) ->
  known_pair F m K s a = true -> all_sampled F K s a = true.
Proof. rewrite known_pair_true, all_sampled_true. intros some full i Hi. rewrite full; auto. Qed.

Hypothesis proper : proper_samples F K.
Variables (s : St) (a : Ac).
Hypothesis sampled : all_sampled F K s a = true.
Let truth i := component_law F i (dependency F s a i).
Let guess i := estimate K i (dependency F s a i).

(** The lemmas on products ask for laws at the factors from [n] on too. The true laws stand in there. *)
Let padded i := if i <? n then guess i else truth i.

Lemma padded_early i : (i < n)%nat -> padded i = guess i.
Proof. intros Hi%Nat.ltb_lt. unfold padded. now rewrite Hi. Qed.

Lemma padded_laws : factor_laws (factor_values F) padded.
Proof.
  intros i. unfold padded. destruct (Nat.ltb_spec i n); [|apply formed].
  apply empirical_dist; [apply seq_NoDup | now apply proper | now apply all_sampled_true].
Qed.

Lemma padded_row w : In w draws -> joint padded w = estimated_rows F K s a w.
Proof. intros size%tuples_length. apply joint_ext. rewrite size. exact padded_early. Qed.

Lemma estimated_row_dist : dist draws (estimated_rows F K s a).
Proof.
  split; [intros w; apply joint_nonneg; intros; apply empirical_nonneg|].
  rewrite <- (sum_ext_in _ _ _ padded_row). apply joint_dist, padded_laws.
Qed.

Lemma estimated_row_l1 r : (forall i, (i < n)%nat -> l1 (factor_values F i) (truth i) (guess i) <= r) ->
  l1 draws (true_rows F s a) (estimated_rows F K s a) <= INR n * r.
Proof.
  intros close. apply Rle_trans with (l1 draws (joint truth) (joint padded)).
  - right. apply sum_ext_in. intros w Hw. now rewrite padded_row.
  - apply factor_errors_add; [apply true_factor_laws | apply padded_laws | apply formed|].
    intros i Hi. rewrite padded_early by easy. pose proof factor_count_pos.
    replace (INR n * r / INR n) with r by (field; lra). now apply close.
Qed.

Lemma estimated_row_kl kappa : (forall i, (i < n)%nat -> kl_within (factor_values F i) (guess i) (truth i) kappa) ->
  kl_within draws (estimated_rows F K s a) (true_rows F s a) (INR n * kappa).
Proof.
  intros close.
  destruct (kl_adds_over_factors _ (factor_values F) padded truth (fun _ => kappa) n padded_laws (true_factor_laws s a))
    as [finite small]; [intros i Hi; rewrite padded_early; auto|].
  rewrite sum_const, seq_length in small. split; [intros w Hw; rewrite <- padded_row; auto|].
  eapply Rle_trans; [|exact small]. right. apply sum_ext_in. intros w Hw. now rewrite padded_row.
Qed.
End Model.
