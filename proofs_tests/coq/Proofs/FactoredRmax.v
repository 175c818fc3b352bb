(** f-Rmax. Every full component is close to its law, in L1 distance or in divergence, so the model that
    uses the estimates on known pairs is faithful. That gives both optimism and accuracy. *)
From Coq Require Import Lra Lia.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Mistakes Proofs.FactoredModel Proofs.FactoredSamples.
From Pacmdp Require Import Proofs.KnownPairs Proofs.FactoredAgents.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence.
From Pacmdp Require Import Statements.Mistakes Statements.Factored Statements.FactoredRmax.

Lemma tight_samples_enough gamma eps n x m : 0 < eps -> tight_samples gamma eps n x <= m ->
  n * gamma * vmax gamma ^ 3 * x / 2 <= (eps / 3) ^ 2 * m.
Proof.
  intros Heps enough. apply (Rmult_le_compat_l _ _ _ (pow2_ge_0 (eps / 3))) in enough.
  eapply Rle_trans; [|exact enough]. right. unfold tight_samples. field. lra.
Qed.

Section Rmax.
Context {St Ac : Type} (F : factored_mdp St Ac) (states : list St) (actions : list Ac) (gamma : R) (m : nat -> nat).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis formed : well_formed F states actions.
Hypothesis some_samples : forall i, (i < factor_count F)%nat -> (0 < m i)%nat.
Local Notation n := (factor_count F).
Local Notation N := (component_total F).
Local Notation W := (vmax gamma).
Local Notation accurate error := (fun K => faithful F states actions gamma (mixed_rows F m K) error).

Lemma rmax_sound K error total : proper_samples F K -> accurate error K -> 2 * error <= total ->
  sound F states actions gamma m (rmax_rule F gamma m) total K.
Proof.
  intros proper close enough. pose proof (vmax_pos gamma discount).
  assert (range : forall V s a, in_range states gamma V -> backup_with F gamma (mixed_rows F m K) V s a <= W).
  { intros V s a HV. apply (back_range F states actions); try easy. apply close. }
  apply (sound_intro F states actions gamma m discount formed _ K (mixed_rows F m K) error (mixed_rows F m K) error 0);
    try (easy || lra); [now apply rmax_contracts | | |]; unfold rmax_rule.
  - intros V s a HV _ _. specialize (range V s a HV). rewrite mixed_backup in *. destruct known_pair; lra.
  - intros s a. specialize (range (fun _ => W) s a). rewrite mixed_backup in range.
    destruct known_pair; [apply range; intros y _|]; lra.
  - intros V s a known. rewrite mixed_backup, known. lra.
Qed.

Lemma values_within_of_faithful K error : accurate error K -> policy_values_within F states actions gamma m error K.
Proof.
  intros [laws close] pi policy value_in. set (known := known_pair F m K).
  assert (plan : is_plan states actions (fun _ => actions) pi) by (intros s Hs; split; [auto | apply incl_refl]).
  assert (same : forall V, value_in (estimated_rows F K) V <->
                           fixed_point states (plan_backup F gamma (mixed_rows F m K) known (fun _ => actions) pi) V).
  { intros V. split; intros HV s Hs; rewrite (HV s Hs); apply sum_ext; intros a; unfold cut, known;
      rewrite mixed_backup; now destruct known_pair. }
  pose proof (fun p Hp => fixed_point_exists _ _ _ discount
                (plan_contracts F states actions gamma discount formed known _ pi plan p Hp)) as solve.
  split.
  - destruct (solve _ (true_row_dist F states actions formed)) as [V HV], (solve _ laws) as [Vhat HVhat%same].
    now exists V, Vhat.
  - intros V Vhat HV HVhat%same. now apply (close known _ pi V Vhat plan).
Qed.

Lemma only_full_counts i : (i < n)%nat -> [m i] <> [] /\ forall c, In c [m i] -> (0 < c)%nat.
Proof. intros Hi. split; [easy|]. intros c [<- | []]. auto. Qed.

Lemma paper_model_accurate eps delta : 0 < eps -> 0 < delta < 1 ->
  (forall i, (i < n)%nat ->
     INR n ^ 2 * gamma ^ 2 * W ^ 4 * (INR (value_count F i) * ln 2 + ln (N / delta)) / (2 * eps ^ 2) <= INR (m i)) ->
  samples_stay F states actions m delta (accurate eps).
Proof.
  intros Heps Hdelta enough.
  eapply samples_stay_weaken; [|apply (l1_errors_stay_small F states actions m formed _ delta Hdelta only_full_counts)].
  intros K proper _ close.
  apply mixed_faithful_by_l1 with (r := fun i => odds_width (value_count F i) (N / delta) / sqrt (INR (m i))); try easy.
  - intros i j Hi Hj full. specialize (close i j Hi Hj (or_introl (eq_sym full))).
    unfold odds in close. cbn [length INR] in close. now rewrite Rmult_1_r, full in close.
  - intros i Hi. pose proof (lt_0_INR _ (some_samples i Hi)) as Hm. split; [now apply root_ratio_nonneg|].
    apply root_ratio_le; try lra.
    + pose proof (Rmult_le_pos _ _ (Rmult_le_pos _ _ (proj1 discount) (pos_INR n)) (pow2_ge_0 W)). lra.
    + eapply Rle_trans; [|apply Rmult_le_compat_l, (enough i Hi); apply pow2_ge_0]. right. field. lra.
Qed.

Lemma tight_model_accurate eps delta : 0 < eps -> 0 < delta < 1 ->
  (forall i, (i < n)%nat -> tight_samples gamma eps (INR n) (kl_level (value_count F i) (ln (2 * N / delta))) <= INR (m i)) ->
  samples_stay F states actions m (delta / 2) (accurate (eps / 3)).
Proof.
  intros Heps Hdelta enough.
  eapply samples_stay_weaken;
    [|apply (divergences_stay_small F states actions m formed _ (delta / 2) ltac:(lra) only_full_counts)].
  intros K proper _ close.
  apply mixed_faithful_by_kl with (x := fun i => kl_level (value_count F i) (ln (2 * N / delta))); try (easy || lra).
  - intros i j Hi Hj full. specialize (close i j Hi Hj (or_introl (eq_sym full))). cbv beta in close.
    replace (odds _ _ _ i) with (2 * N / delta) in close by (unfold odds; simpl; field; lra). now rewrite full in close.
  - intros i Hi. now apply tight_samples_enough, enough.
Qed.
End Rmax.

Theorem rmax_model_accurate : rmax_model_accurate_statement.
Proof.
  intros St Ac F states actions gamma eps delta m n N Hg Heps Hdelta formed enough.
  eapply samples_stay_weaken; [|apply (paper_model_accurate F states actions gamma m) with (eps := eps)];
    try easy; try (intros i Hi; now apply enough).
  intros K _ _. now apply values_within_of_faithful.
Qed.

Theorem factored_rmax_is_pac : factored_rmax_is_pac_statement.
Proof.
  intros St Ac F states actions gamma eps delta m n N Hg Heps Hdelta formed enough.
  pose proof (fun i Hi => proj1 (enough i Hi)) as some. apply paper_rule_is_pac; try easy.
  eapply samples_stay_weaken; [|apply (paper_model_accurate F states actions gamma m Hg formed some (eps / 4)); try lra].
  - intros K proper _ close. apply rmax_sound with (eps / 4); easy || lra.
  - intros i Hi. eapply Rle_trans; [|apply (enough i Hi)]. right. unfold paper_rmax_samples. fold n N.
    replace (N / (delta / 2)) with (2 * N / delta) by (field; lra). field. lra.
Qed.

Theorem tight_rmax_is_pac : tight_rmax_is_pac_statement.
Proof.
  intros St Ac F states actions gamma eps delta m n N Hg Heps Hdelta formed enough.
  pose proof (fun i Hi => proj1 (enough i Hi)) as some.
  pose proof (tight_model_accurate F states actions gamma m Hg formed some eps delta Heps Hdelta
                (fun i Hi => proj2 (enough i Hi))) as accurate.
  split; [apply tight_rule_is_pac; try easy|]; revert accurate; apply samples_stay_weaken; intros K proper _ close.
  - apply rmax_sound with (eps / 3); easy || lra.
  - now apply values_within_of_faithful.
Qed.
