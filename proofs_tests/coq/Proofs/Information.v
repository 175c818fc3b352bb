(** Lemmas 11, 18 and 22, and the count of informative windows. *)
From Coq Require Import Classical.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.
From Pacmdp Require Import Statements.Elimination Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.Bhattacharyya Proofs.Progress Proofs.Families Proofs.Plausible.
From Pacmdp Require Import Proofs.Windows Proofs.Evidence Proofs.PrintedBound.

Lemma tries_below M L p : 0 <= M -> 0 <= L -> 0 < p ->
  floor ((M + L + sqrt (L ^ 2 + 2 * M * L)) / p) <= (3 / 2 * M + 3 * L) / p.
Proof.
  intros HM HL Hp%Rinv_0_lt_compat. eapply Rle_trans; [apply floor_range|]. apply Rmult_le_compat_r; [lra|].
  enough (sqrt (L ^ 2 + 2 * M * L) <= M / 2 + 2 * L) by lra.
  rewrite <- (sqrt_square (M / 2 + 2 * L)) by lra. apply sqrt_le_1_alt. nra.
Qed.

Lemma odds_above_one x delta : 1 <= x -> 0 < delta < 1 -> 1 < x / delta.
Proof. intros. apply (Rmult_lt_reg_r delta); [|field_simplify]; lra. Qed.

(** Chernoff's count fits in the paper's N_1, with a step to spare. *)
Lemma tries_within_paper H M L v : 1 <= H -> 1 <= M -> 0 <= L -> 0 < v < 1 ->
  H * floor ((M + L + sqrt (L ^ 2 + 2 * M * L)) / (v / 2)) + 1 <= 4 * H / v * (M + 8 * L / v).
Proof.
  intros HH HM HL Hv. pose proof (tries_below M L (v / 2) ltac:(lra) HL ltac:(lra)) as tries.
  apply (Rmult_le_compat_l H) in tries; [|lra]. pose proof (odds_above_one H v HH Hv) as large.
  replace (H * (_ / (v / 2))) with (H / v * (3 * M + 6 * L)) in tries by (field; lra).
  assert (L <= L / v) by (pose proof (odds_above_one 1 v (Rle_refl 1) Hv); unfold Rdiv in *; nra).
  unfold Rdiv in *. nra.
Qed.

Theorem few_mistakes_before_news : few_mistakes_before_news_statement.
Proof.
  intros St Ac Out T eps delta H N2 v proper Hv Hd long HN counted N1 n.
  pose proof (trial_kernel T proper) as lawful. pose proof (trial_discount T proper) as Hg.
  pose proof (le_INR 1 H (horizon_positive _ (v / 4) H ltac:(lra) long)) as HH. pose proof (le_INR 1 _ HN) as HM.
  simpl in HH, HM. pose proof (odds_above_one _ _ HH Hd) as odds. pose proof (ln_above_one _ odds) as HL.
  set (heard := tally (news T eps)) in *. set (flagged h := informed_mistake T eps h /\ (heard h < N2)%nat).
  eapply Rle_trans; [|eapply Rle_trans;
    [apply (few_flagged _ _ lawful flagged (fun h => INR (N2 - heard h)) H (v / 2) (INR N2) (ln (INR H / delta)) n)|]];
    try lra.
  - apply hit_le; [exact lawful|]. intros h many%holds_elim. apply holds_intro.
    assert (last : (tally counted h <= tally (fun g _ => flagged g) h + if heard (tl h) <? N2 then 0 else 1)%nat).
    { clear many. induction h as [|x h IH]; [simpl; lia|]. cbn [tally tl].
      assert (heard (tl h) <= heard h)%nat by (destruct h; unfold heard; simpl; lia).
      destruct (holds_spec (counted h x)) as [[mistake early]|], (holds_spec (flagged h)) as [|late],
        (Nat.ltb_spec (heard (tl h)) N2), (Nat.ltb_spec (heard h) N2); try lia. destruct late. split; assumption. }
    assert (spare : (tally counted h <= S (tally (fun g _ => flagged g) h))%nat) by (destruct (_ <? _); lia).
    apply le_INR in spare. rewrite S_INR in spare.
    pose proof (tries_within_paper _ _ _ v HH HM (Rlt_le _ _ HL) Hv). unfold N1 in many. lra.
  - intros. apply pos_INR.
  - intros x h _. apply le_INR. unfold heard. simpl. lia.
  - apply le_INR. lia.
  - intros h [listed _] [mistake early].
    eapply Rle_trans; [left; apply (explore_or_exploit _ _ _ T eps H h); auto; unfold v in Hv; nra|].
    apply hit_le; [exact lawful|]. intros g more%holds_elim. apply holds_intro. fold heard in more.
    pose proof (le_INR (S (N2 - heard g)) (N2 - heard h) ltac:(lia)) as less. rewrite S_INR in less. lra.
  - rewrite exp_Ropp, exp_ln by lra. apply (Rmult_le_reg_r (INR H)); [lra|]. field_simplify; nra.
Qed.

Section Trial.
Context {St Ac Out : Type} (T : trial St Ac Out) (proper : proper_trial T).

Lemma one_step_window kappa h x : step_overlap T h x < exp (- kappa) \/ eliminates T h x ->
  informative_window T kappa h (x :: h).
Proof.
  intros [small|changed]; [right|left; exact changed].
  rewrite overlap_since_step, overlap_since_start by apply earlier_refl. lra.
Qed.

Lemma least_information_positive eps : 0 < eps -> 0 < least_information T eps.
Proof.
  intros Heps. pose proof (trial_discount T proper). unfold least_information.
  apply Rdiv_lt_0_compat; [apply pow_lt, Rdiv_lt_0_compat; [apply Rmult_lt_0_compat, pow_lt|]|]; lra.
Qed.

Hypothesis something_wrong : (0 < wrong_count (sizes T))%nat.

Lemma linear_start extra kappa : weigh T (linear T extra kappa) []
  = INR (wrong_count (sizes T)) * enough_information T / kappa + INR (wrong_count (sizes T)) * extra.
Proof. rewrite weigh_nil by exact proper. unfold linear, Rdiv. ring. Qed.

Lemma pac_from_windows kappa eps M p H : 0 < kappa -> 0 < p -> (0 < H)%nat ->
  INR (wrong_count (sizes T)) * enough_information T / kappa + INR (wrong_count (sizes T)) <= M ->
  (forall h, possible T h -> informed_mistake T eps h ->
     p < chance_within T H (fun g => exists from, earlier h from /\ earlier from g /\ informative_window T kappa from g) h
     \/ p < chance_within T H (informative_window T kappa h) h) ->
  trial_is_pac T eps (INR H * floor (window_tries (INR H) M p (risk T))).
Proof.
  intros Hk Hp HH large likely. pose proof (linear_weight T 1 kappa Rle_0_1 Hk) as ok.
  apply (pac_from_budget T proper something_wrong (linear T 1 kappa)
           (fun h g => exists from, earlier h from /\ earlier from g /\ informative_window T kappa from g)); auto.
  - intros d Hd. left. apply linear_above; assumption.
  - unfold linear, Rdiv in *. lra.
  - intros h g _ can fine (from & first & second & informative).
    pose proof (linear_window T proper kappa from g Hk second can fine informative).
    pose proof (weigh_earlier T proper _ ok h from first (good_earlier T _ _ second fine)). lra.
  - intros h can mistake. destruct (likely h can mistake) as [|whole]; [lra|].
    eapply Rle_trans; [left; exact whole|]. apply (hit_le_from _ _ (trial_kernel T proper)); [exact can|].
    intros g after _ informative%holds_elim. apply holds_intro. exists h. auto using earlier_refl.
Qed.

Lemma few_windows kappa n h : 0 < kappa -> has_windows T kappa n h -> possible T h -> good T h ->
  n = O \/ INR n + weigh T (linear T 1 kappa) h < weigh T (linear T 1 kappa) [].
Proof.
  intros Hk. pose proof (weigh_earlier T proper _ (linear_weight T 1 kappa Rle_0_1 Hk)) as falls.
  pose proof (reachable_earlier _ _ (trial_kernel T proper)) as could.
  induction 1 as [|n before h g after _ IH first second third informative]; intros can fine; [auto|right].
  pose proof (falls _ _ third fine). apply (could _ _ third) in can. apply (good_earlier T _ _ third) in fine.
  pose proof (linear_window T proper kappa h g Hk second can fine informative).
  apply (could _ _ second) in can. apply (good_earlier T _ _ second) in fine. pose proof (falls _ _ first fine).
  apply (could _ _ first) in can. apply (good_earlier T _ _ first) in fine.
  pose proof (falls [] before (ex_intro _ before (eq_sym (app_nil_r _))) fine).
  rewrite S_INR. destruct (IH can fine) as [->|]; simpl; lra.
Qed.
End Trial.

Theorem window_count : window_count_statement.
Proof.
  intros St Ac Out T kappa k M proper Hk Hkappa. pose proof (INR_lt 0 _ Hk) as something_wrong.
  pose proof (ceiling_range (k * enough_information T / kappa)) as [rounded _]. split.
  - intros horizon. eapply Rle_trans; [|apply (rarely_bad T proper something_wrong horizon)].
    apply (hit_le_from _ _ (trial_kernel T proper)); [apply reachable_nil|]. intros h _ can event%holds_elim.
    apply holds_intro. intros fine. destruct event as [lost|(n & windows & many)]; [apply lost, fine, earlier_refl|].
    pose proof (weigh_nonneg T proper _ (linear_weight T 1 kappa Rle_0_1 Hkappa) h fine).
    destruct (few_windows T proper kappa n h Hkappa windows can fine) as [->|few].
    + pose proof (Rdiv_lt_0_compat _ _ (Rmult_lt_0_compat _ _ Hk (enough_positive T proper something_wrong)) Hkappa).
      unfold M in many. simpl in many. lra.
    + rewrite linear_start in few by exact proper. unfold M, k in *. lra.
  - intros eps p H Hp HH likely. apply (pac_from_windows T proper something_wrong kappa); auto. unfold M, k in *. lra.
Qed.

Theorem few_informative_steps : few_informative_steps_statement.
Proof.
  intros St Ac Out T eps h k B0 proper Heps Hk can truth in_time.
  pose proof (in_time_good T proper Hk h truth in_time) as fine. clear truth in_time.
  pose proof (least_information_positive T proper eps Heps : 0 < B0) as HB.
  pose proof (linear_weight T 0 B0 (Rle_refl 0) HB) as ok. set (left := weigh T (linear T 0 B0)).
  pose proof (Rdiv_lt_0_compat _ _ (Rmult_lt_0_compat _ _ (lt_0_INR _ Hk) (enough_positive T proper Hk)) HB).
  pose proof (linear_start T proper 0 B0) as start. pose proof (weigh_nonneg T proper _ ok h fine) as nonneg.
  fold left k in start, nonneg. set (count := tally _).
  enough (INR (count h) = 0 /\ left h <= left [] \/ INR (count h) + left h < left []) by lra.
  clear nonneg. induction h as [|x h IH]; [simpl; lra|].
  specialize (IH (proj1 (possible_step T proper x h can)) (proj2 (proj1 (good_cons T x h) fine))).
  pose proof (weigh_falls T proper _ ok x h fine : left (x :: h) <= left h). cbn [count tally]. fold count.
  rewrite plus_INR. destruct (holds_spec (step_overlap T h x < exp (- B0) /\ ~ eliminates T h x)) as [[small same%NNPP]|];
    simpl INR; [|lra].
  apply (Rle_lt_trans _ _ _ (linear_step T proper 0 B0 x h HB can fine same)), exp_lt_inv in small. fold left in small.
  assert (left (x :: h) + 1 < left h) by nra. lra.
Qed.

(** Lemma 15, with the next term of the series. *)
Lemma overlap_below {A} (xs : list A) p q limit : dist xs p -> dist xs q -> 0 < limit < 1 -> limit < l1 xs p q ->
  bhattacharyya xs p q < exp (- (limit ^ 2 / 8 * (1 + limit ^ 2 / 8))).
Proof.
  intros Hp Hq Hl far. pose proof (kraft_inequality xs p q Hp Hq). set (B := limit ^ 2 / 8).
  assert (HB : 0 < B < 1 / 8) by (unfold B; nra).
  apply Rsqr_incrst_0; [|apply bhattacharyya_nonneg|left; apply exp_pos]. unfold Rsqr. rewrite <- exp_plus.
  apply Rlt_le_trans with (1 - 2 * B); [unfold B; nra|]. rewrite <- (exp_ln (1 - 2 * B)) by lra. apply exp_le.
  pose proof (ln_below_pade (1 - 2 * B) ltac:(lra)). apply (Rmult_le_reg_r (1 - B)); nra.
Qed.

Theorem few_informative_visits : few_informative_visits_statement.
Proof.
  intros St Ac Out T eps h k flat proper Hv Hk can truth in_time.
  pose proof (in_time_good T proper Hk h truth in_time) as fine. clear truth in_time.
  pose proof (trial_discount T proper) as Hg. set (B0 := least_information T eps).
  assert (limit : 0 < eps * (1 - discount_of T) ^ 2 / 4 < 1) by nra.
  assert (HB : 0 < B0 < 1 / 8) by (unfold B0, least_information; set (x := _ / 4) in *; nra).
  set (b := B0 * (1 + B0)). assert (Hb : 0 < b) by (unfold b; nra).
  pose proof (linear_weight T 1 b Rle_0_1 Hb) as ok. set (left := weigh T (linear T 1 b)). set (count := tally _).
  assert (used : INR (count h) + left h <= left []).
  { induction h as [|x h IH]; [simpl; lra|]. pose proof (proj2 (proj1 (good_cons T x h) fine)) as before.
    specialize (IH (proj1 (possible_step T proper x h can)) before).
    pose proof (weigh_falls T proper _ ok x h fine : left (x :: h) <= left h). cbn [count tally]. fold count.
    rewrite plus_INR. destruct (holds_spec (informative_pair T eps h (taken x))) as [informative|]; simpl INR; [|lra].
    enough (left (x :: h) + 1 < left h) by lra.
    apply linear_window; auto using earlier_cons, earlier_refl. apply one_step_window. left.
    pose proof (candidate_listed _ _ _ (favourite_candidate T proper x h can (proj1 (before h (earlier_refl h))))) as listed.
    replace (step_overlap T h x) with (bhattacharyya (outcome_list T)
      (member_law T (favourite T h (taken x)) (present T h) (taken x)) (member_law T (truth_of T) (present T h) (taken x))).
    - apply overlap_below; try apply (member_dist _ (trial_sound T proper)); auto using truth_listed.
      destruct informative as [far|far]; apply (Rlt_le_trans _ _ _ far), marginal_distance_le.
    - destruct flat as (n & outcomes & law & reward & next & _ & flat).
      unfold step_overlap, overlap_with_truth, components. rewrite flat. simpl. ring. }
  pose proof (weigh_nonneg T proper _ ok h fine : 0 <= left h). unfold left in used at 2.
  rewrite linear_start in used by exact proper. fold k in used. pose proof (lt_0_INR k Hk).
  assert (large : 3 / 2 <= enough_information T).
  { pose proof (threshold_large T proper Hk). pose proof exp_le_3.
    pose proof (ln_mono (exp 1) (threshold T) (exp_pos 1) ltac:(lra)) as above. rewrite ln_exp in above.
    unfold enough_information. lra. }
  replace (_ / B0) with (INR k * enough_information T / b + INR k * (enough_information T / (1 + B0)))
    by (unfold b; field; lra).
  assert (1 < enough_information T / (1 + B0)) by (apply (Rmult_lt_reg_r (1 + B0)); [|field_simplify]; lra). nra.
Qed.
