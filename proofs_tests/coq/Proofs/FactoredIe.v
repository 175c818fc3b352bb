(** f-IE and f-IE0. At every count, the bonus covers what the estimates' error can lose, which gives
    optimism. On known pairs the bonus and the error are small, which gives accuracy. *)
From Coq Require Import Lra Lia.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Strays Proofs.Mistakes Proofs.FactoredModel.
From Pacmdp Require Import Proofs.FactoredSamples Proofs.KnownPairs Proofs.FactoredAgents Proofs.FactoredRmax.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence Statements.Runs.
From Pacmdp Require Import Statements.Mistakes Statements.Factored Statements.FactoredRmax Statements.FactoredIe.

Section Ie.
Context {St Ac : Type} (F : factored_mdp St Ac) (states : list St) (actions : list Ac).
Hypothesis formed : well_formed F states actions.
Local Notation n := (factor_count F).
Local Notation N := (component_total F).
Local Notation row_error K s a := (l1 (value_tuples F) (true_rows F s a) (estimated_rows F K s a)).

Definition divergences_within (x : nat -> R) (K : samples) : Prop :=
  forall i j, (i < n)%nat -> (j < component_count F i)%nat -> (0 < length (K i j))%nat ->
  kl_within (factor_values F i) (estimate K i j) (component_law F i j) (x i / INR (length (K i j))).

Lemma largest_ge K term s a i : (i < n)%nat -> term i (count_at F K s a i) <= largest F K term s a.
Proof. intros Hi%in_factors. now apply (max_over_ge _ (fun i => term i (count_at F K s a i))). Qed.

Lemma largest_scale K c width bonus s a : all_sampled F K s a = true -> bonus_at_least F (fun i => c * width i) bonus ->
  c * largest F K (over_root width) s a <= largest F K bonus s a.
Proof.
  intros sampled large. unfold largest at 1. edestruct (largest_factor F states actions formed) as (i & Hi & -> & _).
  eapply Rle_trans; [|apply (largest_ge K bonus s a i Hi)].
  eapply Rle_trans; [|apply large; [easy | now apply all_sampled_true]]. unfold over_root. lra.
Qed.

Lemma row_error_by_l1 width K s a : estimates_within F width K -> In s states -> In a actions ->
  all_sampled F K s a = true -> row_error K s a <= INR n * largest F K (over_root width) s a.
Proof.
  intros [proper close] Hs Ha sampled. apply (estimated_row_l1 F states actions); try easy. intros i Hi.
  eapply Rle_trans; [|apply (largest_ge K _ s a i Hi)].
  apply close; [easy | now apply formed | now apply (all_sampled_true F K s a)].
Qed.

(** Divergences add over the factors, and Pinsker's inequality turns the total into an L1 error. *)
Lemma row_error_by_kl x K s a : proper_samples F K -> divergences_within x K -> In s states -> In a actions ->
  all_sampled F K s a = true -> row_error K s a <= 2 * largest F K (over_root (fun i => sqrt (INR n * x i / 2))) s a.
Proof.
  intros proper close Hs Ha sampled. set (u := largest _ _ _ s a).
  pose proof (factor_count_pos F states actions formed) as Hn. pose proof (proj1 (all_sampled_true F K s a) sampled) as some.
  assert (above : forall i, (i < n)%nat -> sqrt (INR n * x i / 2) / sqrt (INR (count_at F K s a i)) <= u)
    by apply (largest_ge K (over_root _)).
  assert (Hu : 0 <= u) by (eapply Rle_trans; [apply root_ratio_nonneg, lt_0_INR, (some O) | apply above]; apply formed).
  apply l1_from_kl; [now apply (true_row_dist F states actions) | now apply (estimated_row_dist F states actions) | easy|].
  replace (2 * (u * u)) with (INR n * (2 * (u * u) / INR n)) by (field; lra).
  apply (estimated_row_kl F states actions); try easy. intros i Hi.
  eapply kl_within_weaken; [|apply close; [easy | now apply formed | now apply some]]. fold (count_at F K s a i).
  specialize (above i Hi). pose proof (lt_0_INR _ (some i Hi)) as Hc.
  rewrite <- (Rmult_1_l (sqrt _ / _)) in above. apply root_ratio_le in above; try lra.
  apply (Rmult_le_reg_r (INR n * INR (count_at F K s a i) / 2)); [nra|].
  eapply Rle_trans; [|eapply Rle_trans; [exact above|]]; right; field; lra.
Qed.

(** * The two events *)

Section Events.
Variables (m : nat -> nat) (delta : R).
Hypothesis Hdelta : 0 < delta < 1.
Hypothesis some_samples : forall i, (i < n)%nat -> (0 < m i)%nat.

Lemma all_counts i : (i < n)%nat -> seq 1 (m i) <> [] /\ forall c, In c (seq 1 (m i)) -> (0 < c)%nat.
Proof. intros some%some_samples. split; [now destruct (m i) | intros c Hc%in_seq; lia]. Qed.

Lemma event_a2 : samples_stay F states actions m delta
  (estimates_within F (fun i => a2_width delta N (INR (value_count F i)) (INR (m i)))).
Proof.
  eapply samples_stay_weaken; [|apply (l1_errors_stay_small F states actions m formed _ delta Hdelta all_counts)].
  intros K proper capped close. split; [easy|]. intros i j Hi Hj some. specialize (close i j Hi Hj).
  unfold odds in close. rewrite seq_length in close. apply close, in_seq. specialize (capped i j). lia.
Qed.

Lemma event_in_divergence : samples_stay F states actions m (delta / 2) (divergences_within (ie_level F delta m)).
Proof.
  eapply samples_stay_weaken; [|apply (divergences_stay_small F states actions m formed _ (delta / 2) ltac:(lra) all_counts)].
  intros K proper capped close i j Hi Hj some. specialize (close i j Hi Hj). cbv beta in close.
  replace (odds _ _ _ i) with (2 * N * INR (m i) / delta) in close by (unfold odds; rewrite seq_length; field; lra).
  apply close, in_seq. specialize (capped i j). lia.
Qed.
End Events.

(** * Optimism *)

Variables (gamma : R) (bonus : nat -> nat -> R) (K : samples).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis proper : proper_samples F K.
Local Notation W := (vmax gamma).
Local Notation back := (backup_with F gamma).

Definition bonus_covers : Prop := forall s a, In s states -> In a actions -> all_sampled F K s a = true ->
  gamma * row_error K s a * W / 2 <= largest F K bonus s a.

Lemma paper_bonus_covers width : estimates_within F width K -> bonus_at_least F (fun i => INR n * W * width i) bonus ->
  bonus_covers.
Proof.
  intros close large s a Hs Ha sampled. eapply Rle_trans; [|apply (largest_scale K _ _ _ s a sampled large)].
  pose proof (row_error_by_l1 width K s a close Hs Ha sampled) as small.
  set (e := l1 _ _ _) in *. assert (0 <= e) by apply l1_nonneg. pose proof (vmax_pos gamma discount).
  apply (Rmult_le_compat_r W) in small; [|lra].
  assert (0 <= (2 - gamma) * (e * W)) by (apply Rmult_le_pos; [|apply Rmult_le_pos]; lra). lra.
Qed.

Lemma tight_bonus_covers x : divergences_within x K -> bonus_at_least F (fun i => tight_beta gamma (INR n) (x i)) bonus ->
  bonus_covers.
Proof.
  intros close large s a Hs Ha sampled. eapply Rle_trans; [|apply (largest_scale K _ _ _ s a sampled large)].
  pose proof (row_error_by_kl x K s a proper close Hs Ha sampled) as small. pose proof (vmax_pos gamma discount).
  apply (Rmult_le_compat_l (gamma * W)) in small; [lra | apply Rmult_le_pos; lra].
Qed.

Hypothesis covered : bonus_covers.

Lemma ie_covers clip : covers F states actions gamma (ie_rule F gamma clip bonus K) (true_rows F).
Proof.
  intros V s a range Hs Ha. pose proof (true_row_dist F states actions formed s a) as law.
  pose proof (back_range F states actions gamma discount formed _ V s a law range).
  unfold ie_rule. destruct all_sampled eqn:sampled; [|lra]. pose proof (covered s a Hs Ha sampled).
  pose proof (back_gap F states actions gamma discount formed _ _ V s a _ law
                (estimated_row_dist F states actions formed K proper s a sampled) range (Rle_refl _)) as lost.
  apply abs_le_iff in lost. cbv zeta. destruct clip; [apply Rmin_glb|]; lra.
Qed.

Lemma optimistic_if_covered : ie_optimistic F states actions gamma bonus K.
Proof.
  intros clip solves. pose proof (ie_contracts F states actions gamma discount formed K proper clip bonus) as contracts.
  split; [apply (backup_solution_exists _ _ gamma); [easy | apply formed | easy]|].
  intros Q V solved optimal%(realised_optimal F states actions _ _ _ _ _ (plain_world_realises F states actions formed)) s a Hs Ha.
  destruct (rule_optimistic F states actions gamma discount formed _ Q contracts solved _ _ V
              (truth_faithful F states actions gamma discount formed) (ie_covers clip) optimal) as [range above].
  rewrite (solved s a Hs Ha). eapply Rle_trans; [now apply (ie_covers clip)|].
  apply (backup_monotone states actions gamma); try easy. intros y Hy. specialize (above y Hy). lra.
Qed.

(** * Accuracy *)

Variable m : nat -> nat.
Hypothesis some_samples : forall i, (i < n)%nat -> (0 < m i)%nat.
Local Notation accurate := (faithful F states actions gamma (mixed_rows F m K)).

Lemma ie_sound error cap total : accurate error -> 0 <= cap -> (forall i, (i < n)%nat -> bonus i (m i) <= cap) ->
  error + cap * W <= total -> sound F states actions gamma m (ie_rule F gamma true bonus) total K.
Proof.
  intros close Hcap small enough.
  apply (sound_intro F states actions gamma m discount formed _ K (true_rows F) 0 (mixed_rows F m K) error cap);
    try (easy || lra); [now apply ie_contracts | now apply truth_faithful | apply ie_covers | |]; unfold ie_rule.
  - intros s a. destruct all_sampled; [apply Rmin_l | lra].
  - intros V s a known. rewrite mixed_backup, known, (known_is_sampled F K m) by easy.
    eapply Rle_trans; [apply Rmin_r|]. apply Rplus_le_compat_l. unfold largest.
    edestruct (largest_factor F states actions formed) as (i & Hi & -> & _).
    rewrite (proj1 (known_pair_true F K m s a) known i Hi). auto.
Qed.

Lemma ie0_sound error total : accurate error -> 2 * error <= total ->
  sound F states actions gamma m (ie0_rule F gamma m bonus) total K.
Proof.
  intros close enough.
  apply (sound_intro F states actions gamma m discount formed _ K (mixed_rows F m K) error (mixed_rows F m K) error 0);
    try (easy || lra); [now apply ie0_contracts | | |]; unfold ie0_rule.
  - intros V s a range Hs Ha.
    pose proof (back_range F states actions gamma discount formed _ V s a (proj1 close s a) range) as within.
    rewrite mixed_backup in *. destruct known_pair eqn:known; [|now apply (ie_covers true)].
    destruct all_sampled; [apply Rmin_glb|]; lra.
  - intros s a. destruct all_sampled; [apply Rmin_l | lra].
  - intros V s a known. rewrite mixed_backup, known, (known_is_sampled F K m) by easy. apply Rmin_r.
Qed.

Lemma accurate_by_divergence x error : divergences_within x K -> 0 <= error ->
  (forall i, (i < n)%nat -> INR n * gamma * W ^ 3 * x i / 2 <= error ^ 2 * INR (m i)) -> accurate error.
Proof.
  intros close Herror small. apply mixed_faithful_by_kl with x; try easy.
  intros i j Hi Hj full. rewrite <- full. apply close; try easy. rewrite full. auto.
Qed.
End Ie.

Theorem estimates_stay_within : estimates_stay_within_statement.
Proof. intros St Ac F states actions delta m width Hdelta formed some. now apply event_a2. Qed.

Theorem ie_model_error : ie_model_error_statement.
Proof. intros St Ac F states actions width K formed close s a. now apply row_error_by_l1. Qed.

Theorem ie_optimism : ie_optimism_statement.
Proof.
  intros St Ac F states actions gamma width bonus K Hg formed close large.
  apply optimistic_if_covered; try easy; [apply close | now apply paper_bonus_covers with width].
Qed.

Theorem factored_ie_is_pac : factored_ie_is_pac_statement.
Proof.
  intros St Ac F states actions gamma eps delta m n beta cap Hg Heps Hdelta formed some.
  pose proof (vmax_pos gamma Hg) as HW. assert (Hcap : 0 < cap) by (apply Rdiv_lt_0_compat; lra). split.
  - intros bonus large small. apply paper_rule_is_pac; try easy.
    eapply samples_stay_weaken; [|apply (event_a2 F states actions formed m (delta / 2)); [lra | easy]].
    set (width i := a2_width _ _ _ _). intros K proper _ close.
    apply ie_sound with (error := eps / 8) (cap := cap); try (easy || lra).
    + now apply paper_bonus_covers with width.
    + apply mixed_faithful_by_l1 with (r := fun i => over_root width i (m i)); try easy.
      * intros i j Hi Hj full. rewrite <- full. apply close; try easy. rewrite full. auto.
      * intros i Hi. split; [now apply root_ratio_nonneg, lt_0_INR, some|].
        pose proof (Rle_trans _ _ _ (large i (m i) Hi (some i Hi)) (small i Hi)) as low.
        apply (Rmult_le_compat_l (gamma * vmax gamma / 2)) in low; [|nra].
        apply Rle_trans with (gamma * eps / 16); [|nra]. eapply Rle_trans; [|eapply Rle_trans; [exact low|]]; right.
        -- unfold over_root, beta, paper_beta, width, n, Rdiv. ring.
        -- unfold cap, paper_cap. field. lra.
    + replace (cap * vmax gamma) with (eps / 8) by (unfold cap, paper_cap; field; lra). lra.
  - intros i Hi enough. pose proof (sqrt_lt_R0 _ (lt_0_INR _ (some i Hi))) as root.
    rewrite <- (sqrt_sqrt _ (pos_INR (m i))) in enough. unfold over_root.
    assert (low : beta i / cap <= sqrt (INR (m i))) by (clear - enough root; nra).
    apply (Rmult_le_reg_r (sqrt (INR (m i)) / cap)); [now apply Rdiv_lt_0_compat|].
    eapply Rle_trans; [|eapply Rle_trans; [exact low|]]; right; field; lra.
Qed.

Theorem tight_optimism : tight_optimism_statement.
Proof.
  intros St Ac F states actions gamma delta m bonus Hg Hdelta formed some large.
  eapply samples_stay_weaken; [|now apply event_in_divergence]. intros K proper _ close.
  apply optimistic_if_covered; try easy. now apply tight_bonus_covers with (ie_level F delta m).
Qed.

(** * The tight route's split of 2 eps/3 between the bonus and the model *)

Section Split.
Variables gamma eps : R.
Hypothesis discount : 0 <= gamma < 1.
Hypothesis Heps : 0 < eps.
Local Notation W := (vmax gamma).
Let g := sqrt gamma.
Let w := sqrt W.
Let part := 2 * eps / (3 * (g * W + w)).

Lemma split_facts : 0 <= g /\ 0 < w /\ g * g = gamma /\ w * w = W /\ 0 < g * W + w /\ 0 < part /\
  tight_cap gamma eps = g * part.
Proof.
  pose proof (vmax_pos gamma discount) as HW. assert (Hg : 0 <= g) by apply sqrt_pos.
  assert (Hw : 0 < w) by now apply sqrt_lt_R0. assert (0 < g * W + w) by nra.
  repeat split; try easy; try (apply sqrt_sqrt; lra); [apply Rdiv_lt_0_compat; lra|].
  unfold tight_cap, part. fold g w. field. lra.
Qed.

Lemma tight_split : exists error, 0 <= error /\ 0 <= tight_cap gamma eps /\
  error + tight_cap gamma eps * W <= 2 * eps / 3 /\
  forall n x m, 0 < m -> tight_beta gamma n x / sqrt m <= tight_cap gamma eps ->
    n * gamma * W ^ 3 * x / 2 <= error ^ 2 * m.
Proof.
  destruct split_facts as (Hg & Hw & square & square' & total & Hpart & ->). pose proof (vmax_pos gamma discount) as HW.
  exists (w * part). split; [apply Rmult_le_pos; lra|]. split; [apply Rmult_le_pos; lra|].
  split; [right; unfold part; field; lra|]. intros n x m Hm small.
  replace (n * gamma * W ^ 3 * x / 2) with ((g * W * w) ^ 2 * (n * x / 2))
    by (replace ((g * W * w) ^ 2) with (g * g * W ^ 2 * (w * w)) by ring; rewrite square, square'; field).
  apply root_ratio_le; [easy | apply Rmult_le_pos; [apply Rmult_le_pos|]; lra | apply Rmult_le_pos; lra |].
  destruct Hg as [positive | <-]; [|pose proof (Rmult_lt_0_compat _ _ Hw Hpart); lra].
  apply (Rmult_le_reg_l g _ _ positive). apply (Rmult_le_compat_l w) in small; [|lra].
  unfold tight_beta in small. rewrite <- square in small at 1. lra.
Qed.

Lemma tight_samples_allow n x m : 0 < m ->
  9 * n * (gamma * W ^ 2 + sqrt (gamma * W ^ 3)) ^ 2 * x / (8 * eps ^ 2) <= m ->
  tight_beta gamma n x / sqrt m <= tight_cap gamma eps.
Proof.
  destruct split_facts as (Hg & Hw & square & square' & total & Hpart & ->). pose proof (vmax_pos gamma discount) as HW.
  intros Hm enough. replace (gamma * W ^ 3) with ((g * W * w) ^ 2) in enough
    by (replace ((g * W * w) ^ 2) with (g * g * W ^ 2 * (w * w)) by ring; rewrite square, square'; field).
  rewrite sqrt_pow2 in enough by (apply Rmult_le_pos; [apply Rmult_le_pos|]; lra).
  unfold tight_beta, Rdiv at 1. rewrite Rmult_assoc. apply root_ratio_le; [easy | apply Rmult_le_pos; lra..|].
  apply (Rmult_le_compat_l _ _ _ (pow2_ge_0 (g * part))) in enough. eapply Rle_trans; [|exact enough].
  right. unfold part. set (V := W) in *. rewrite <- square. field. lra.
Qed.
End Split.

Theorem tight_ie_is_pac : tight_ie_is_pac_statement.
Proof.
  intros St Ac F states actions gamma eps delta m n W x beta cap Hg Heps Hdelta formed some. split.
  - intros bonus large small. apply tight_rule_is_pac; try easy.
    eapply samples_stay_weaken; [|now apply event_in_divergence]. intros K proper _ close.
    destruct (tight_split gamma eps Hg Heps) as (error & Herror & Hcap & total & follows).
    apply ie_sound with (error := error) (cap := cap); try easy; [now apply tight_bonus_covers with x|].
    apply accurate_by_divergence with x; try easy. intros i Hi. apply follows; [now apply lt_0_INR, some|].
    exact (Rle_trans _ _ _ (large i (m i) Hi (some i Hi)) (small i Hi)).
  - intros i Hi. apply tight_samples_allow; try easy. now apply lt_0_INR, some.
Qed.

Theorem tight_ie0_is_pac : tight_ie0_is_pac_statement.
Proof.
  intros St Ac F states actions gamma eps delta m bonus n x Hg Heps Hdelta formed enough large.
  pose proof (fun i Hi => proj1 (enough i Hi)) as some. apply tight_rule_is_pac; try easy.
  eapply samples_stay_weaken; [|now apply event_in_divergence]. intros K proper _ close.
  apply ie0_sound with (error := eps / 3); try (easy || lra); [now apply tight_bonus_covers with x|].
  apply accurate_by_divergence with x; try (easy || lra). intros i Hi. now apply tight_samples_enough, enough.
Qed.
