(** There is only so much information. Unless Wald's tests fail, every wrong value that survives is at a total
    distance below 1.5 G from the truth, so a weighted count of the survivors is a budget that information uses up. *)
From Coq Require Import Classical.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.
From Pacmdp Require Import Statements.Elimination Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.Ville Proofs.Runs Proofs.Progress Proofs.Families Proofs.Plausible.

Lemma sum_drop {A} (xs : list A) f g y c : (forall x, In x xs -> f x <= g x) -> In y xs -> f y + c <= g y ->
  sum xs f + c <= sum xs g.
Proof.
  induction xs as [|x rest IH]; simpl; [tauto|]. intros below [->|Hy] drop.
  - assert (sum rest f <= sum rest g) by (apply sum_le; auto). lra.
  - assert (sum rest f + c <= sum rest g) by auto. specialize (below x (or_introl eq_refl)). lra.
Qed.

Lemma ln_nonpositive x : x <= 1 -> ln x <= 0.
Proof.
  intros H. destruct (Rlt_dec 0 x); [rewrite <- ln_1; apply ln_mono; assumption|].
  unfold ln. destruct Rlt_dec; [tauto|lra].
Qed.

Section Trial.
Context {St Ac Out : Type} (T : trial St Ac Out) (proper : proper_trial T).
Local Notation history := (list (step St Ac Out)).
Local Notation actual i := (value_of i (truth_of T)).
Local Notation k := (wrong_count (sizes T)).
Local Notation L := (enough_information T).
Local Notation run_hit := (hit (step_list T) (true_law T)).
Let lawful := trial_kernel T proper.
Let family_ok := trial_sound T proper.

(** * The wrong values *)

Definition wrong_in (i : nat) : list nat := seq 0 (actual i) ++ seq (S (actual i)) (value_of i (sizes T) - S (actual i)).
Definition wrong : list (nat * nat) := flat_map (fun i => map (pair i) (wrong_in i)) (components T).

Lemma in_wrong_in i t : (i < length (sizes T))%nat -> In t (wrong_in i) <-> (t < value_of i (sizes T))%nat /\ t <> actual i.
Proof. intros Hi%(truth_valid T proper). unfold wrong_in. rewrite in_app_iff, !in_seq. lia. Qed.

Lemma in_wrong i t : In (i, t) wrong <-> (t < value_of i (sizes T))%nat /\ t <> actual i.
Proof.
  unfold wrong. rewrite in_flat_map. split.
  - intros (j & Hj%in_components & (u & [= -> ->] & H)%in_map_iff). apply in_wrong_in; assumption.
  - intros H. pose proof (value_has_component _ _ _ (proj1 H)). exists i.
    split; [apply in_components|apply in_map, in_wrong_in]; assumption.
Qed.

Lemma wrong_length : length wrong = k.
Proof.
  unfold wrong, wrong_count. rewrite <- (map_positions (sizes T) O) at 1. fold (components T).
  generalize (fun i H => truth_valid T proper i (proj1 (in_components T i) H)).
  induction (components T) as [|i rest IH]; intros valid; simpl; [reflexivity|].
  rewrite app_length, map_length, IH by (intros; apply valid, in_cons; assumption).
  specialize (valid i (in_eq _ _)). unfold wrong_in, value_of in *. rewrite app_length, !seq_length. lia.
Qed.

Lemma truth_kept i t h : truth_plausible T h -> kept T i t h -> kept T i (actual i) h.
Proof. intros [_ each]%in_candidates Ht%kept_valid%value_has_component. auto. Qed.

Lemma truth_likely i h : (i < length (sizes T))%nat -> possible T h -> 0 < likelihood T i (actual i) h.
Proof.
  intros Hi. unfold likelihood. induction h as [|x h IH]; simpl; [lra|]. intros can%(possible_step T proper).
  apply Rmult_lt_0_compat; [apply (own_evidence _ family_ok); auto using truth_listed|]; tauto.
Qed.

Hypothesis something_wrong : (0 < k)%nat.

Lemma threshold_large : 3 < threshold T.
Proof.
  pose proof (trial_risk T proper). pose proof (le_INR 1 _ something_wrong) as one. simpl in one.
  apply (Rmult_lt_reg_r (risk T)); [lra|]. unfold threshold. field_simplify; lra.
Qed.

Lemma enough_positive : 0 < L.
Proof. pose proof threshold_large. pose proof (ln_above_one (threshold T)). unfold enough_information. lra. Qed.

(** * Wald's tests rarely fail *)

Definition path_overlap (i t : nat) : history -> R := lik (overlap_with_truth T i t).
Definition timely (h : history) : Prop :=
  truth_plausible T h /\ forall i t, t <> actual i -> kept T i t h -> exp (- L) < path_overlap i t h.
Definition good (h : history) : Prop := forall g, earlier g h -> timely g.

Lemma good_cons x h : good (x :: h) <-> timely (x :: h) /\ good h.
Proof.
  split; [intros H; split; [apply H, earlier_refl|intros g Hg; apply H, earlier_cons, Hg]|].
  intros [now before] g [[|y w] [= same]]; [simpl in same; subst g; exact now|]. apply before. exists w. assumption.
Qed.

Lemma good_earlier g h : earlier g h -> good h -> good g.
Proof. intros before H f Hf. apply H, (earlier_trans _ g); assumption. Qed.

Lemma good_nil : good [].
Proof.
  intros g [w [_ ->]%eq_sym%app_eq_nil]. split; [apply truth_listed, proper|]. intros i t _ _. change (exp (- L) < 1).
  rewrite <- exp_0. apply exp_increasing. pose proof enough_positive. lra.
Qed.

Lemma truth_lost x h : possible T (x :: h) -> truth_plausible T h -> ~ truth_plausible T (x :: h) ->
  exists i t, t <> actual i /\ kept T i t h /\
    threshold T * likelihood T i (actual i) (x :: h) < likelihood T i t (x :: h).
Proof.
  intros can [size each]%in_candidates lost. apply NNPP. intros none. apply lost, in_candidates.
  split; [exact size|]. intros i Hi. apply kept_step. split; [auto|]. intros _.
  pose proof (truth_likely i _ Hi can) as positive. split; [exact positive|]. intros t Ht.
  destruct (Nat.eq_dec t (actual i)) as [->|differ]; [pose proof threshold_large; nra|].
  apply Rnot_lt_le. intros beats. apply none. exists i, t. auto.
Qed.

Lemma path_overlap_positive i t h : (t < value_of i (sizes T))%nat -> possible T h ->
  0 < likelihood T i t h -> 0 < path_overlap i t h.
Proof.
  intros Ht. pose proof (value_has_component _ _ _ Ht) as Hi. unfold likelihood, path_overlap.
  induction h as [|x h IH]; simpl; [auto|]. intros can%(possible_step T proper) [now before]%positive_factors.
  - apply Rmult_lt_0_compat; [|tauto]. apply (overlap_positive _ family_ok); auto using truth_valid; [tauto|].
    apply (own_evidence _ family_ok); auto using truth_listed. tauto.
  - apply (evidence_nonneg _ family_ok), Ht.
  - apply lik_factors_nonneg. intros. apply (evidence_nonneg _ family_ok), Ht.
Qed.

Lemma product_rarely_large (f : St -> Ac -> Out -> R) n : (forall s a o, 0 <= f s a o) ->
  (forall s a, sum (outcome_list T) (fun o => member_law T (truth_of T) s a o * f s a o) <= 1) ->
  run_hit (fun h => holds (threshold T <= lik (fun past x => f (present T past) (taken x) (seen x)) h)) n []
  <= / threshold T.
Proof.
  intros nonneg fair. pose proof threshold_large. set (M := lik _).
  assert (HM : forall h, 0 <= M h) by (intros; apply lik_factors_nonneg; auto).
  apply (Rmult_le_reg_l (threshold T)); [lra|]. rewrite Rinv_r by lra.
  apply (ville _ _ M _ _ lawful HM); [|intros h; apply holds_elim].
  intros h. cbn [M lik]. fold M. erewrite sum_ext by (intros; symmetry; apply Rmult_assoc). rewrite sum_scale_r.
  rewrite <- (Rmult_1_l (M h)) at 2. apply Rmult_le_compat_r; [apply HM|]. unfold true_law, step_list.
  rewrite (step_mean _ _ _ _ _ _ _ (trial_run T proper) h (f (present T h))).
  apply mean_le_const; [apply (trial_run T proper)|]. intros a _. apply fair.
Qed.

Let ratio i t h := likelihood T i t h / likelihood T i (actual i) h.
Let fails (value : nat * nat) h := let (i, t) := value in
  holds (threshold T <= ratio i t h \/ threshold T <= sqrt (ratio i t h) / path_overlap i t h).

Lemma test_rarely_fails value n : In value wrong -> run_hit (fails value) n [] <= / threshold T + / threshold T.
Proof.
  destruct value as [i t]. intros [Ht _]%in_wrong.
  set (f s a o := evidence T i t s a o / evidence T i (actual i) s a o).
  assert (nonneg : forall s a o, 0 <= f s a o).
  { intros. apply ratio_nonneg; apply (evidence_nonneg _ family_ok); eauto using truth_valid, value_has_component. }
  eapply Rle_trans; [apply hit_or; [exact lawful|]|apply Rplus_le_compat;
    [apply (product_rarely_large f n nonneg)|
     apply (product_rarely_large (fun s a o => sqrt (f s a o) / overlap T i t (actual i) s a o) n)]].
  - intros h. unfold fails, ratio, likelihood, path_overlap. rewrite !holds_true, lik_div, lik_sqrt, lik_div; [auto|].
    intros. apply nonneg.
  - intros. apply (ratio_mean _ family_ok); auto using truth_listed.
  - intros. apply ratio_nonneg; [apply sqrt_pos|].
    apply (overlap_range _ family_ok); eauto using truth_valid, value_has_component.
  - intros. apply (root_mean _ family_ok); auto using truth_listed.
Qed.

Lemma timely_step x h : possible T (x :: h) -> truth_plausible T h ->
  (forall value, In value wrong -> fails value (x :: h) = false) -> timely (x :: h).
Proof.
  intros can truth passed. pose proof threshold_large as large.
  assert (small : forall i t, t <> actual i -> kept T i t h ->
            0 < likelihood T i (actual i) (x :: h) /\
            likelihood T i t (x :: h) = ratio i t (x :: h) * likelihood T i (actual i) (x :: h) /\
            ratio i t (x :: h) < threshold T /\ sqrt (ratio i t (x :: h)) / path_overlap i t (x :: h) < threshold T).
  { intros i t differ Ht%kept_valid. specialize (passed (i, t) (proj2 (in_wrong i t) (conj Ht differ))).
    pose proof (truth_likely i _ (value_has_component _ _ _ Ht) can). split; [assumption|].
    split; [unfold ratio; field; lra|]. apply Bool.not_true_iff_false in passed. unfold fails in passed.
    rewrite holds_true in passed. lra. }
  assert (survives : truth_plausible T (x :: h)).
  { apply NNPP. intros (i & t & differ & Ht & beats)%(truth_lost x h can truth).
    destruct (small i t differ Ht) as (? & ? & ? & _). nra. }
  split; [exact survives|]. intros i t differ Ht.
  destruct (small i t differ (proj1 (proj1 (kept_step _ _ _ _ _) Ht))) as (positive & scaled & _ & root).
  destruct (rivals_close T i t (actual i) (x :: h)) as [likely close]; eauto using truth_kept; [lra|].
  apply path_overlap_positive in likely; [|exact (kept_valid _ _ _ _ Ht)|exact can].
  set (r := ratio i t (x :: h)) in *. set (c := path_overlap i t (x :: h)) in *.
  assert (r_large : 1 <= threshold T * r) by (rewrite scaled in close; apply (Rmult_le_reg_r _ _ _ positive); lra).
  apply (Rmult_lt_compat_r c) in root; [|exact likely]. replace (sqrt r / c * c) with (sqrt r) in root by (field; lra).
  assert (Hr : 0 < r) by nra. pose proof (sqrt_lt_R0 r Hr) as Hroot.
  apply ln_increasing in root; [|exact Hroot]. apply ln_mono in r_large; [|lra].
  rewrite <- (sqrt_sqrt r), ln_1, !ln_mult in r_large by nra. rewrite ln_mult in root by lra.
  rewrite <- (exp_ln c likely). apply exp_increasing. unfold enough_information. lra.
Qed.

Lemma rarely_bad n : chance_within T n (fun h => ~ good h) [] <= 2 * risk T / 3.
Proof.
  set (some h := existsb (fun value => fails value h) wrong).
  apply Rle_trans with (run_hit (ever some) n []).
  - apply (hit_le_from _ _ lawful); [apply reachable_nil|]. intros h _ can bad%holds_elim.
    apply Bool.not_false_iff_true. intros never. apply bad. clear bad.
    induction h as [|x h IH]; [apply good_nil|]. apply Bool.orb_false_elim in never as [now before].
    specialize (IH (proj1 (possible_step T proper x h can)) before). apply good_cons. split; [|exact IH].
    apply timely_step; [exact can|apply (IH h), earlier_refl|]. intros value listed.
    apply Bool.not_true_iff_false. intros failed. apply Bool.not_true_iff_false in now. apply now, existsb_exists. eauto.
  - rewrite hit_ever. eapply Rle_trans; [apply (hit_union _ _ wrong fails); [exact lawful|intros h; apply existsb_exists]|].
    eapply Rle_trans; [apply sum_le; intros value; apply test_rarely_fails|]. rewrite sum_const, wrong_length.
    pose proof (trial_risk T proper). pose proof (lt_0_INR _ something_wrong). right. unfold threshold. field. lra.
Qed.

Lemma in_time_good h : truth_plausible T h -> tests_stop_in_time T h -> good h.
Proof.
  intros truth in_time g before. apply (candidate_earlier _ _ _ _ before) in truth. split; [exact truth|].
  intros i t differ Ht. apply Rnot_le_lt. intros late. pose proof (kept_valid _ _ _ _ Ht) as valid.
  destruct (in_time i t g) as (stop & first & decided); auto; [apply in_components, (value_has_component _ _ _ valid)|].
  pose proof (kept_earlier _ _ _ _ _ first (truth_kept i t g truth Ht)) as Hu. apply (kept_earlier _ _ _ _ _ first) in Ht.
  pose proof threshold_large.
  destruct (rivals_close T i t (actual i) stop), (rivals_close T i (actual i) t stop); auto; lra.
Qed.

Lemma good_for_ever h : good h -> (forall i t, t <> actual i -> ~ kept T i t h) ->
  forall g, earlier h g -> possible T g -> good g.
Proof.
  intros fine alone. apply (earlier_induction h (fun g => possible T g -> good g)); [auto|]. intros x g after IH can.
  specialize (IH (proj1 (possible_step T proper x g can))). apply good_cons. split; [split|exact IH].
  - apply NNPP. intros (i & t & differ & Ht & _)%(truth_lost x g can (proj1 (IH g (earlier_refl g)))).
    exact (alone i t differ (kept_earlier _ _ _ _ _ after Ht)).
  - intros i t differ Ht. destruct (alone i t differ (kept_earlier _ _ _ _ _ (earlier_cons _ _ x after) Ht)).
Qed.

(** * The budget *)

Definition distance (i t : nat) (h : history) : R := - ln (path_overlap i t h).

Lemma distance_small i t h : good h -> t <> actual i -> kept T i t h -> distance i t h < L.
Proof.
  intros fine differ Ht. pose proof (proj2 (fine h (earlier_refl h)) i t differ Ht) as large.
  apply ln_increasing in large; [|apply exp_pos]. rewrite ln_exp in large. unfold distance. lra.
Qed.

Lemma distance_step i t x h : good (x :: h) -> t <> actual i -> kept T i t (x :: h) ->
  0 < overlap_with_truth T i t h x <= 1 /\ distance i t (x :: h) = distance i t h - ln (overlap_with_truth T i t h x).
Proof.
  intros fine differ Ht. pose proof (proj2 (fine _ (earlier_refl _)) i t differ Ht) as large.
  pose proof (fun g y => truth_overlap_range T proper i t g y (kept_valid _ _ _ _ Ht)) as range.
  apply (Rlt_trans _ _ _ (exp_pos _)), positive_factors in large as [now before]; [|apply range|apply lik_range, range].
  split; [split; [exact now|apply range]|]. unfold distance, path_overlap. simpl. rewrite ln_mult by assumption. lra.
Qed.

Definition over_survivors (f : nat -> nat -> R) (h : history) : R :=
  sum wrong (fun '(i, t) => if holds (kept T i t h) then f i t else 0).

Definition weigh (w : R -> R) (h : history) : R := over_survivors (fun i t => w (distance i t h)) h.

Definition weight (w : R -> R) : Prop := (forall d, d < L -> 0 < w d) /\ forall d d', d <= d' -> w d' <= w d.

Section Weights.
Variables (w : R -> R).
Hypothesis weight_ok : weight w.
Let term h (value : nat * nat) := let (i, t) := value in if holds (kept T i t h) then w (distance i t h) else 0.

Lemma weigh_nil : weigh w [] = INR k * w 0.
Proof.
  rewrite <- wrong_length, <- sum_const. apply sum_ext_in. intros [i t] [Ht _]%in_wrong.
  rewrite (holds_intro _ (proj2 (in_all_values _ _ _) Ht) : holds (kept T i t []) = true).
  unfold distance, path_overlap. simpl. rewrite ln_1, Ropp_0. reflexivity.
Qed.

Lemma term_nonneg h value : good h -> In value wrong -> 0 <= term h value.
Proof.
  destruct value as [i t]. intros fine [_ differ]%in_wrong. simpl. destruct (holds_spec (kept T i t h)); [|lra].
  left. apply weight_ok, distance_small; assumption.
Qed.

Lemma weigh_nonneg h : good h -> 0 <= weigh w h.
Proof. intros fine. apply sum_nonneg_in. intros value. apply term_nonneg, fine. Qed.

Lemma weigh_survivor i t h : good h -> t <> actual i -> kept T i t h -> w (distance i t h) <= weigh w h.
Proof.
  intros fine differ Ht. rewrite <- (Rplus_0_l (w _)), <- (sum_zero wrong) at 1.
  apply (sum_drop _ _ (term h) (i, t)); [intros value; apply term_nonneg, fine|apply in_wrong; eauto using kept_valid|].
  simpl. rewrite (holds_intro _ Ht). lra.
Qed.

Lemma term_falls x h value : good (x :: h) -> In value wrong -> term (x :: h) value <= term h value.
Proof.
  intros fine listed. pose proof (term_nonneg h value (proj2 (proj1 (good_cons x h) fine)) listed) as nonneg.
  destruct value as [i t]. apply in_wrong in listed as [_ differ]. unfold term in *.
  destruct (holds_spec (kept T i t (x :: h))) as [Ht|]; [|exact nonneg].
  rewrite (holds_intro _ (proj1 (proj1 (kept_step _ _ _ _ _) Ht))).
  destruct (distance_step i t x h fine differ Ht) as [[_ small%ln_nonpositive] ->]. apply weight_ok. lra.
Qed.

Lemma weigh_falls x h : good (x :: h) -> weigh w (x :: h) <= weigh w h.
Proof. intros fine. apply sum_le. intros value. apply term_falls, fine. Qed.

Lemma weigh_earlier h g : earlier h g -> good g -> weigh w g <= weigh w h.
Proof.
  revert g. apply (earlier_induction h (fun g => good g -> weigh w g <= weigh w h)); [lra|].
  intros x g _ IH fine. pose proof (weigh_falls x g fine). apply good_cons, proj2, IH in fine. lra.
Qed.

Lemma weigh_drop i t x h c : good (x :: h) -> t <> actual i -> kept T i t h ->
  term (x :: h) (i, t) + c <= w (distance i t h) -> weigh w (x :: h) + c <= weigh w h.
Proof.
  intros fine differ Ht drop. apply (sum_drop _ (term (x :: h)) (term h) (i, t));
    [intros value; apply term_falls, fine|apply in_wrong; eauto using kept_valid|].
  unfold term at 2. rewrite (holds_intro _ Ht). exact drop.
Qed.

Lemma weigh_elimination x h : good (x :: h) -> eliminates T h x ->
  exists d, d < L /\ weigh w (x :: h) + w d <= weigh w h.
Proof.
  intros fine (i & t & Ht & gone)%something_eliminated. destruct (proj1 (good_cons x h) fine) as [[truth _] before].
  assert (differ : t <> actual i).
  { intros ->. apply gone, in_candidates; [exact truth|]. exact (value_has_component _ _ _ (kept_valid _ _ _ _ Ht)). }
  exists (distance i t h). split; [apply distance_small; assumption|]. apply (weigh_drop i t); try assumption.
  unfold term. destruct (holds_spec (kept T i t (x :: h))); [tauto|lra].
Qed.
End Weights.

Lemma favourite_kept i x h : possible T (x :: h) -> good (x :: h) -> In i (components T) ->
  kept T i (value_of i (favourite T h (taken x))) h.
Proof.
  intros can [_ fine]%good_cons Hi%in_components. apply in_candidates; [|exact Hi].
  apply (favourite_candidate T proper x h can), fine, earlier_refl.
Qed.

Lemma truth_overlap_self i h x : In i (components T) -> overlap_with_truth T i (actual i) h x = 1.
Proof. intros Hi%in_components. apply (overlap_self _ family_ok), truth_valid; assumption. Qed.

(** ** Weights that fall in step with the distance *)

Definition linear (extra kappa d : R) : R := extra + (L - d) / kappa.

Lemma linear_above extra kappa d : 0 < kappa -> d < L -> extra < linear extra kappa d.
Proof. intros Hk Hd. pose proof (Rdiv_lt_0_compat (L - d) kappa). unfold linear. lra. Qed.

Lemma linear_weight extra kappa : 0 <= extra -> 0 < kappa -> weight (linear extra kappa).
Proof.
  intros He Hk. split; [intros d Hd; pose proof (linear_above extra kappa d Hk Hd); lra|].
  intros d d' order. apply Rinv_0_lt_compat in Hk. unfold linear, Rdiv. nra.
Qed.

Lemma linear_step extra kappa x h : 0 < kappa -> possible T (x :: h) -> good (x :: h) ->
  plausible T (x :: h) = plausible T h ->
  exp (kappa * (weigh (linear extra kappa) (x :: h) - weigh (linear extra kappa) h)) <= step_overlap T h x.
Proof.
  intros Hk can fine same. assert (stays : forall i t, kept T i t (x :: h) = kept T i t h) by (unfold kept; rewrite same; auto).
  replace (kappa * _) with (over_survivors (fun i t => ln (overlap_with_truth T i t h x)) h).
  2: { unfold weigh, over_survivors. rewrite <- sum_sub, <- sum_scale. apply sum_ext_in. intros [i t] [_ differ]%in_wrong.
       rewrite <- stays. destruct (holds_spec (kept T i t (x :: h))) as [Ht|]; [|ring].
       rewrite (proj2 (distance_step i t x h fine differ Ht)). unfold linear. field. lra. }
  unfold over_survivors, wrong, step_overlap. rewrite sum_flat_map. generalize (incl_refl (components T)).
  generalize (components T) at 1 3 4. induction l as [|i rest IH]; [simpl; rewrite exp_0; lra|].
  intros [Hi others]%incl_cons_inv. cbn [sum product fold_right]. rewrite exp_plus.
  apply Rmult_le_compat; [left; apply exp_pos..| |exact (IH others)]. rewrite sum_map.
  pose proof (favourite_kept i x h can fine Hi) as Ht. set (t := value_of i _) in *.
  set (f u := if holds (kept T i u h) then ln (overlap_with_truth T i u h x) else 0).
  assert (falls : forall u, In u (wrong_in i) -> f u <= 0).
  { intros u _. unfold f. destruct (holds_spec (kept T i u h)) as [Hu%kept_valid|]; [|lra].
    apply ln_nonpositive, truth_overlap_range; assumption. }
  destruct (Nat.eq_dec t (actual i)) as [->|differ].
  - rewrite truth_overlap_self, <- exp_0 by exact Hi. apply exp_le. rewrite <- (sum_zero (wrong_in i)). apply sum_le, falls.
  - destruct (distance_step i t x h fine differ) as [[positive _] _]; [rewrite stays; exact Ht|].
    rewrite <- (exp_ln _ positive). apply exp_le.
    assert (drop := sum_drop _ f (fun _ => 0) t (- ln (overlap_with_truth T i t h x)) falls). rewrite sum_zero in drop.
    enough (sum (wrong_in i) f + - ln (overlap_with_truth T i t h x) <= 0) by lra. apply drop.
    + apply in_wrong_in; [apply in_components, Hi|eauto using kept_valid].
    + unfold f. rewrite (holds_intro _ Ht). lra.
Qed.

Lemma linear_window kappa h g : 0 < kappa -> earlier h g -> possible T g -> good g ->
  informative_window T kappa h g -> weigh (linear 1 kappa) g + 1 < weigh (linear 1 kappa) h.
Proof.
  intros Hk after can fine informative. pose proof (linear_weight 1 kappa Rle_0_1 Hk) as ok.
  set (left := weigh (linear 1 kappa)).
  enough (left g + 1 < left h \/
          plausible T g = plausible T h /\ exp (kappa * (left g - left h)) <= overlap_since T (length h) g)
    as [|[same large]]; [assumption| |].
  { destruct informative as [|small]; [tauto|]. apply (Rle_lt_trans _ _ _ large), exp_lt_inv in small. nra. }
  clear informative. revert can fine. pattern g. revert g after. apply earlier_induction.
  { right. rewrite overlap_since_start, Rminus_diag_eq, Rmult_0_r, exp_0 by reflexivity. split; [reflexivity|lra]. }
  intros x g after IH can fine. pose proof (weigh_falls _ ok x g fine) as falls. fold left in falls.
  pose proof (proj2 (proj1 (good_cons x g) fine)) as before.
  destruct (IH (proj1 (possible_step T proper x g can)) before) as [|[same large]]; [left; lra|].
  destruct (classic (plausible T (x :: g) = plausible T g)) as [still|changed].
  - right. split; [congruence|]. rewrite overlap_since_step by exact after.
    replace (kappa * _) with (kappa * (left (x :: g) - left g) + kappa * (left g - left h)) by ring. rewrite exp_plus.
    apply Rmult_le_compat; [left; apply exp_pos..|apply linear_step; assumption|exact large].
  - left. destruct (weigh_elimination _ ok x g fine changed) as (d & Hd%(linear_above 1 kappa d Hk) & drop).
    pose proof (weigh_earlier _ ok h g after before). unfold left. lra.
Qed.

(** ** Weights that count the steps of positive distance *)

Definition stepped (b d : R) : R := ceiling ((L - d) / b).

Lemma ceiling_le x y (n : Z) : x + IZR n <= y -> ceiling x + IZR n <= ceiling y.
Proof.
  intros H. pose proof (ceiling_range x). pose proof (ceiling_range y). unfold ceiling, floor in *.
  rewrite <- !opp_IZR, <- plus_IZR in *. apply whole_le. rewrite plus_IZR. lra.
Qed.

Lemma stepped_above b d : 0 < b -> d < L -> 1 <= stepped b d.
Proof.
  intros Hb Hd. pose proof (Rdiv_lt_0_compat (L - d) b). pose proof (ceiling_range ((L - d) / b)).
  unfold stepped, ceiling, floor in *. rewrite <- opp_IZR in *. apply whole_le. lra.
Qed.

Lemma stepped_weight b : 0 < b -> weight (stepped b).
Proof.
  intros Hb. split; [intros d Hd; pose proof (stepped_above b d Hb Hd); lra|]. intros d d' order.
  rewrite <- (Rplus_0_r (stepped b d')). apply ceiling_le. apply Rinv_0_lt_compat in Hb. unfold Rdiv. nra.
Qed.

Definition separated (b : R) : Prop := forall i t s a o, (t < value_of i (sizes T))%nat ->
  In s (state_list T) -> In a (action_list T) -> In o (outcome_list T) -> apart b (overlap T i t (actual i) s a o).

Lemma stepped_step b x h : 0 < b -> separated b -> possible T (x :: h) -> good (x :: h) ->
  weigh (stepped b) (x :: h) + 1 <= weigh (stepped b) h \/ plausible T (x :: h) = plausible T h /\ step_overlap T h x = 1.
Proof.
  intros Hb far can fine. pose proof (stepped_weight b Hb) as ok.
  destruct (classic (plausible T (x :: h) = plausible T h)) as [same|changed].
  2: { left. destruct (weigh_elimination _ ok x h fine changed) as (d & Hd%(stepped_above b d Hb) & drop). lra. }
  apply NNPP. intros [no_drop informative]%not_or_and. apply informative. split; [exact same|]. apply product_ones.
  intros i Hi. pose proof (favourite_kept i x h can fine Hi) as Ht. set (t := value_of i _) in *.
  destruct (Nat.eq_dec t (actual i)) as [->|differ]; [apply truth_overlap_self, Hi|].
  destruct (possible_step T proper x h can) as ([listed%(present_listed T proper) _] & Ha & Ho & _).
  destruct (far i t _ _ _ (kept_valid _ _ _ _ Ht) listed Ha Ho) as [|small]; [assumption|]. exfalso.
  assert (stays : kept T i t (x :: h)) by (unfold kept; rewrite same; exact Ht).
  destruct (distance_step i t x h fine differ stays) as [[positive _] grows].
  apply (ln_mono _ _ positive) in small. rewrite ln_exp in small.
  apply no_drop, (weigh_drop _ ok i t); try assumption. rewrite (holds_intro _ stays), grows.
  apply ceiling_le, (Rmult_le_reg_r b); [exact Hb|]. field_simplify; lra.
Qed.

Lemma stepped_window b h g : 0 < b -> separated b -> earlier h g -> possible T g -> good g ->
  informative_window T 0 h g -> weigh (stepped b) g + 1 <= weigh (stepped b) h.
Proof.
  intros Hb far after can fine informative. pose proof (stepped_weight b Hb) as ok.
  enough (weigh (stepped b) g + 1 <= weigh (stepped b) h \/
          plausible T g = plausible T h /\ overlap_since T (length h) g = 1) as [|[same one]]; [assumption| |].
  { destruct informative as [|small]; [tauto|]. rewrite one, Ropp_0, exp_0 in small. lra. }
  clear informative. revert can fine. pattern g. revert g after. apply earlier_induction.
  { right. rewrite overlap_since_start. auto. }
  intros x g after IH can fine. pose proof (weigh_falls _ ok x g fine).
  pose proof (proj2 (proj1 (good_cons x g) fine)) as before. pose proof (weigh_earlier _ ok h g after before).
  destruct (IH (proj1 (possible_step T proper x g can)) before) as [|[same one]]; [left; lra|].
  destruct (stepped_step b x g Hb far can fine) as [|[still quiet]]; [left; lra|right].
  rewrite overlap_since_step, one, quiet by exact after. split; [congruence|ring].
Qed.

(** * From a budget to a guarantee *)

Lemma pac_from_budget w (event : history -> history -> Prop) eps M p H :
  weight w -> (forall d, d < L -> 1 <= w d) -> INR k * w 0 <= M -> 0 < p -> (0 < H)%nat ->
  (forall h g, earlier h g -> possible T g -> good g -> event h g -> weigh w g + 1 <= weigh w h) ->
  (forall h, possible T h -> informed_mistake T eps h -> p <= chance_within T H (event h) h) ->
  trial_is_pac T eps (INR H * floor (window_tries (INR H) M p (risk T))).
Proof.
  intros ok heavy start Hp HH uses likely. pose proof (trial_risk T proper) as Hd.
  apply (trial_pac_intro T proper). intros n. set (count := INR H * _).
  set (flagged h := good h /\ informed_mistake T eps h). apply (le_INR 1) in HH. simpl in HH.
  assert (odds : 1 < 3 * INR H / risk T) by (apply (Rmult_lt_reg_r (risk T)); [|field_simplify]; lra).
  apply Rle_trans with (2 * risk T / 3 + exp (- ln (3 * INR H / risk T))).
  2: { rewrite exp_Ropp, exp_ln by lra. apply (Rmult_le_reg_r (INR H)); [lra|]. field_simplify; nra. }
  set (many h := holds (count < INR (tally (fun g _ => flagged g) h))).
  eapply Rle_trans; [apply (hit_or _ _ _ (fun h => holds (~ good h)) many); [exact lawful|]|].
  { intros h over%holds_elim. destruct (classic (good h)) as [fine|]; [right|left; apply holds_intro; assumption].
    apply holds_intro, (Rlt_le_trans _ _ _ over), le_INR, tally_le. intros g _ before short.
    pose proof (good_earlier g h before fine). split; [assumption|]. split; [apply (fine g before)|].
    eauto using own_shortfall. }
  apply Rplus_le_compat; [apply rarely_bad|].
  assert (HM : 0 < M) by (pose proof (lt_0_INR _ something_wrong); pose proof (heavy 0 enough_positive); nra).
  apply (few_flagged _ _ lawful flagged (fun h => if holds (good h) then weigh w h else 0)); auto using ln_above_one.
  - intros h _. destruct (holds_spec (good h)); [apply weigh_nonneg; assumption|lra].
  - intros x h _. destruct (holds_spec (good (x :: h))) as [fine|], (holds_spec (good h)) as [|bad];
      [apply weigh_falls; assumption|apply good_cons in fine; tauto|apply weigh_nonneg; assumption|lra].
  - destruct holds; [rewrite weigh_nil|]; lra.
  - intros h can [fine mistake]. eapply Rle_trans; [apply (likely h can mistake)|].
    apply (hit_le_from _ _ lawful); [exact can|]. intros g after reached happened%holds_elim. apply holds_intro.
    rewrite (holds_intro _ fine). destruct (holds_spec (good g)) as [still|bad].
    + specialize (uses h g after reached still happened). lra.
    + apply Rnot_lt_le. intros light. apply bad, (good_for_ever h); try assumption. intros i t differ Ht.
      pose proof (weigh_survivor w ok i t h fine differ Ht). pose proof (heavy _ (distance_small i t h fine differ Ht)). lra.
Qed.
End Trial.
