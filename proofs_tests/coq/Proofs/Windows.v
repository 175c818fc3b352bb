(** A mistake makes information likely: the window lemma, and Proposition 10. Each compares the agent's return
    with an optimistic member's value, by induction on the steps that are left. *)
From Coq Require Import Classical ClassicalEpsilon.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.
From Pacmdp Require Import Statements.Elimination Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Runs Proofs.Progress Proofs.Closeness.
From Pacmdp Require Import Proofs.Families Proofs.Plausible.

Lemma mean_above_on_support {A} (xs : list A) p f c : dist xs p ->
  (forall x, In x xs -> 0 < p x -> c <= f x) -> c <= sum xs (fun x => p x * f x).
Proof.
  intros Hp H. rewrite <- (mean_const xs p c Hp) at 1. apply sum_le. intros x Hx.
  destruct (proj1 Hp x) as [positive|<-]; [specialize (H x Hx positive); nra|lra].
Qed.

Lemma mean_affine {A} (xs : list A) p f u c : dist xs p ->
  sum xs (fun x => p x * (u * f x + c)) = u * sum xs (fun x => p x * f x) + c.
Proof.
  intros Hp. rewrite <- (mean_const xs p c Hp) at 1. rewrite <- sum_scale, <- sum_add. apply sum_ext. intros. ring.
Qed.

(** * Marginals *)

Section Marginals.
Context {Out Y : Type} (outcomes : list Out) (f : Out -> Y).
Let images := nodup (fun y z => excluded_middle_informative (y = z)) (map f outcomes).
Let marginal (p : Out -> R) y := sum outcomes (fun o => p o * indicator (holds (f o = y))).

Lemma marginal_mean p g : sum images (fun y => marginal p y * g y) = sum outcomes (fun o => p o * g (f o)).
Proof.
  unfold marginal. erewrite sum_ext by (intros; symmetry; apply sum_scale_r). rewrite sum_swap.
  apply sum_ext_in. intros o Ho.
  rewrite <- (sum_point (fun y z => excluded_middle_informative (y = z)) images (fun y => p o * g y) (f o));
    [|apply NoDup_nodup|apply nodup_In, in_map, Ho].
  apply sum_ext. intros y. destruct (holds_spec (f o = y)), excluded_middle_informative; try congruence; simpl; ring.
Qed.

Lemma marginal_total p : sum images (marginal p) = sum outcomes p.
Proof.
  rewrite (sum_ext _ _ (fun y => marginal p y * 1)), (marginal_mean p (fun _ => 1)) by (intros; ring).
  apply sum_ext. intros. ring.
Qed.

Lemma marginal_dist p : dist outcomes p -> dist images (marginal p).
Proof.
  intros [nonneg total]. split; [|rewrite marginal_total; exact total].
  intros y. apply sum_nonneg. intros o. apply Rmult_le_pos; [apply nonneg|apply indicator_range].
Qed.

Lemma marginal_gap q p g top : dist outcomes q -> dist outcomes p ->
  (forall o, In o outcomes -> 0 <= g (f o) <= top) ->
  sum outcomes (fun o => q o * g (f o))
  <= sum outcomes (fun o => p o * g (f o)) + marginal_distance outcomes f q p * top / 2.
Proof.
  intros Hq%marginal_dist Hp%marginal_dist range. rewrite <- !marginal_mean.
  assert (gap := mean_gap images _ _ g top Hq Hp). rewrite abs_le_iff in gap.
  change (marginal_distance outcomes f q p) with (l1 images (marginal q) (marginal p)).
  destruct gap; [|lra]. intros y (o & <- & Ho)%nodup_In%in_map_iff. auto.
Qed.

Lemma marginal_distance_le q p : marginal_distance outcomes f q p <= l1 outcomes q p.
Proof.
  unfold l1. rewrite <- marginal_total. apply sum_le. intros y _. rewrite <- sum_sub.
  eapply Rle_trans; [apply sum_abs|apply sum_le]. intros o _.
  destruct holds; simpl; rewrite ?Rmult_1_r, ?Rmult_0_r, ?Rminus_0_r, ?Rabs_R0; lra.
Qed.
End Marginals.

Section Trial.
Context {St Ac Out : Type} (T : trial St Ac Out) (proper : proper_trial T).
Local Notation gamma := (discount_of T).
Local Notation W := (vmax gamma).
Local Notation real := (member_law T (truth_of T)).
Local Notation run_hit := (hit (step_list T) (true_law T)).
Local Notation partial := (agent_return (state_list T) (action_list T) (outcome_list T) gamma
                             (member T (truth_of T)) (first_state T) (agent_of T) (restart_of T)).

(** The worth of an outcome, to the plans of [theta] and to the agent. *)
Let hoped theta s a o := reward_of T s a o + gamma * onward (plans T theta) (next_of T s a o).
Let earned k h x := reward_of T (present T h) (taken x) (seen x)
  + gamma * onward (fun _ => partial k (x :: h)) (next_of T (present T h) (taken x) (seen x)).

Lemma scale_facts : 0 <= gamma < 1 /\ 0 < W /\ (1 - gamma) * W = 1.
Proof.
  pose proof (trial_discount T proper) as Hg. split; [exact Hg|]. split; [apply vmax_pos, Hg|].
  unfold vmax. field. lra.
Qed.

Lemma partial_nonneg k h : 0 <= partial k h.
Proof. apply agent_return_range; auto using trial_discount, trial_world, trial_run. Qed.

Lemma outcome_facts s a o : In o (outcome_list T) ->
  0 <= reward_of T s a o <= 1 /\ forall s', next_of T s a o = Some s' -> In s' (state_list T).
Proof. apply (trial_world T proper s a). Qed.

Lemma onward_range theta s a o : In theta (parameters (sizes T)) -> In o (outcome_list T) ->
  0 <= onward (plans T theta) (next_of T s a o) <= W.
Proof.
  intros listed Ho. destruct (outcome_facts s a o Ho) as [_ inside]. pose proof scale_facts.
  destruct next_of; simpl; [apply plans_range; auto|lra].
Qed.

Lemma hoped_range theta s a o : In theta (parameters (sizes T)) -> In o (outcome_list T) -> 0 <= hoped theta s a o <= W.
Proof.
  intros listed Ho. pose proof (onward_range theta s a o listed Ho). destruct (outcome_facts s a o Ho) as [paid _].
  pose proof scale_facts. unfold hoped. nra.
Qed.

Lemma earned_nonneg k h x : In (seen x) (outcome_list T) -> 0 <= earned k h x.
Proof.
  intros Ho. destruct (outcome_facts (present T h) (taken x) _ Ho) as [paid _]. pose proof scale_facts.
  pose proof (partial_nonneg k (x :: h)). unfold earned. destruct next_of; simpl onward; nra.
Qed.

Lemma unfold_step u w c stop k h : stop h = false ->
  u * partial (S k) h + w * run_hit stop (S k) h + c =
  sum (action_list T) (fun a => agent_of T h a * sum (outcome_list T) (fun o => real (present T h) a o *
    sum (state_list T) (fun s => restart_of T h a o s *
      (u * earned k h (Step a o s) + w * run_hit stop k (Step a o s :: h) + c)))).
Proof.
  intros going. etransitivity;
    [|exact (step_mean_nested _ _ _ (member T (truth_of T)) (first_state T) _ _ h
               (fun x => u * earned k h x + w * run_hit stop k (x :: h) + c))].
  rewrite <- (mean_const _ _ c (trial_kernel T proper h)) at 1. cbn [hit]. rewrite going.
  change (partial (S k) h) with (sum (step_list T) (fun x => true_law T h x * earned k h x)).
  rewrite <- !sum_scale, <- !sum_add. apply sum_ext. intros. unfold true_law. ring.
Qed.

Lemma longer_listed h a o s : incl h (step_list T) ->
  In a (action_list T) -> In o (outcome_list T) -> In s (state_list T) -> incl (Step a o s :: h) (step_list T).
Proof. intros. apply incl_cons; [apply in_all_steps|]; auto. Qed.

Lemma present_step h a o s : present T (Step a o s :: h) =
  match next_of T (present T h) a o with Some next => next | None => s end.
Proof. reflexivity. Qed.

Lemma shortfall h : exists gap, falls_short T h gap /\ forall k, gap <= plans T (truth_of T) (present T h) - partial k h.
Proof.
  eexists. split; [apply own_shortfall, proper|]. intros k.
  pose proof (agent_value_tail _ _ _ _ _ _ _ _ (trial_discount T proper) (trial_world T proper) (trial_run T proper) k h).
  unfold own_value. lra.
Qed.

Lemma mistake_short eps k h : informed_mistake T eps h -> partial k h + eps < plans T (truth_of T) (present T h).
Proof.
  intros (_ & gap & limit & large). destruct (shortfall h) as (gap' & limit' & below).
  pose proof (UL_sequence _ _ _ limit limit'). specialize (below k). lra.
Qed.

(** * The window lemma *)

Section Window.
Variables (kappa : R) (origin : list (step St Ac Out)).
Let stop g := holds (informative_window T kappa origin g).
Let level := exp (- kappa).

Lemma window_induction k : forall h theta, earlier origin h -> incl h (step_list T) ->
  In theta (candidates T origin) ->
  within level (overlap_since T (length origin) h)
    ((1 - gamma) * plans T theta (present T h) - gamma ^ k) ((1 - gamma) * partial k h + run_hit stop k h).
Proof.
  pose proof scale_facts as (Hg & HW & unit). assert (Hl : 0 < level) by apply exp_pos.
  assert (easy : forall k h theta, incl h (step_list T) -> In theta (candidates T origin) -> stop h = true \/ k = O ->
    within level (overlap_since T (length origin) h)
      ((1 - gamma) * plans T theta (present T h) - gamma ^ k) ((1 - gamma) * partial k h + run_hit stop k h)).
  { intros j h theta listed candidate%candidate_listed why.
    pose proof (plans_range T proper theta _ candidate (present_listed T proper h listed)).
    pose proof (partial_nonneg j h). pose proof (pow_le gamma j (proj1 Hg)).
    destruct (stop h) eqn:stopped; [rewrite hit_now by exact stopped; apply within_ordered; intros; nra|].
    destruct why as [[=]| ->]. simpl. rewrite stopped. apply within_ordered; try nra.
    intros low. rewrite (holds_intro _ (or_intror low) : stop h = true) in stopped. discriminate. }
  induction k as [|k IH]; intros h theta after listed candidate; [auto|].
  destruct (stop h) eqn:going; [auto|clear easy].
  assert (calm : forall g, stop g = false -> plausible T g = plausible T origin /\ level <= overlap_since T (length origin) g).
  { intros g. unfold stop. destruct (holds_spec (informative_window T kappa origin g)) as [|[same ?]%not_or_and];
      [discriminate|]. apply NNPP in same. unfold level. split; [exact same|lra]. }
  destruct (calm h going) as [same room]. unfold candidates in *. rewrite <- same in candidate.
  replace (_ + run_hit stop (S k) h) with ((1 - gamma) * partial (S k) h + 1 * run_hit stop (S k) h + 0) by ring.
  rewrite unfold_step by exact going. apply within_shared; [apply (trial_run T proper)|exact Hl|lra|].
  intros a Ha played.
  destruct (favourite_optimistic T proper theta h a listed candidate Ha played) as (chosen & best & optimal).
  specialize (best theta candidate). pose proof (candidate_listed _ _ _ chosen) as member_listed.
  eapply within_mono with (x := sum (outcome_list T) (fun o => member_law T (favourite T h a) (present T h) a o *
    ((1 - gamma) * hoped (favourite T h a) (present T h) a o + - gamma ^ S k))); [| |apply Rle_refl].
  2: { rewrite mean_affine by (apply (member_dist _ (trial_sound T proper)), member_listed).
       change (sum _ _) with (lookahead (outcome_list T) gamma (member T (favourite T h a))
                                (plans T (favourite T h a)) (present T h) a). rewrite optimal. nra. }
  apply (step_mix _ (trial_sound T proper)); [exact member_listed|apply truth_listed, proper|exact Hl|lra|].
  intros o Ho. change (product _ _) with (step_overlap T h (Step a o (first_state T))).
  pose proof (step_overlap_range T proper h (Step a o (first_state T)) member_listed) as coefficient.
  apply within_shared; [apply (trial_run T proper)|exact Hl|nra|]. intros s Hs _.
  change (step_overlap T h _) with (step_overlap T h (Step a o s)). rewrite <- overlap_since_step by exact after.
  pose proof (hoped_range _ (present T h) a o member_listed Ho) as hope.
  pose proof (earned_nonneg k h (Step a o s) Ho) as gain. pose proof (pow_le gamma (S k) (proj1 Hg)) as tail.
  pose proof (hit_range _ _ stop k (Step a o s :: h) (trial_kernel T proper)) as chance.
  destruct (stop (Step a o s :: h)) eqn:next; [rewrite hit_now by exact next; apply within_ordered; intros; nra|].
  destruct (calm _ next) as [_ room']. split; [nra|]. split; [nra|]. split; intros; [lra|].
  pose proof (share_le_one _ _ Hl room') as share.
  destruct (IH (Step a o s :: h) (favourite T h a)) as (_ & _ & _ & close);
    [apply earlier_cons, after|apply longer_listed; assumption|rewrite <- same; exact chosen|].
  specialize (close room'). destruct (outcome_facts (present T h) a o Ho) as [paid _].
  rewrite present_step in close. unfold hoped, earned in *. cbn [taken seen] in *.
  destruct (next_of T (present T h) a o); cbn [onward] in *; [|apply near_ordered; nra].
  apply (near_shift _ _ _ ((1 - gamma) * reward_of T (present T h) a o) gamma) in close; [|nra..].
  apply (near_mono _ _ _ _ _ close); simpl pow; nra.
Qed.

Lemma window_bound H : 0 <= kappa -> incl origin (step_list T) -> truth_plausible T origin ->
  plans T (truth_of T) (present T origin) - partial H origin
  <= W * (gamma ^ H + sqrt (2 * kappa) + chance_within T H (informative_window T kappa origin) origin).
Proof.
  intros Hk listed truth. pose proof scale_facts as (Hg & HW & unit).
  destruct (window_induction H origin _ (earlier_refl _) listed truth) as (_ & _ & _ & close).
  rewrite overlap_since_start in close. replace (level / 1) with level in close by field.
  apply near_gap in close; [|exact Hk|rewrite <- exp_0; apply exp_le; lra].
  apply (Rmult_le_reg_l (1 - gamma)); [lra|]. rewrite <- Rmult_assoc, unit. unfold chance_within. fold stop. lra.
Qed.

Lemma mistake_informs eps H : 0 <= kappa -> incl origin (step_list T) -> informed_mistake T eps origin ->
  eps * (1 - gamma) - gamma ^ H - sqrt (2 * kappa) < chance_within T H (informative_window T kappa origin) origin.
Proof.
  intros Hk listed mistake. pose proof scale_facts as (Hg & HW & unit).
  pose proof (window_bound H Hk listed (proj1 mistake)). pose proof (mistake_short eps H origin mistake).
  apply (Rmult_lt_reg_l W); [exact HW|]. assert (eps * ((1 - gamma) * W) = eps) by (rewrite unit; ring). lra.
Qed.
End Window.

(** * Step by step

    Unless it is a [surprise], a step loses at most [slack] of what the optimistic member hopes for. *)

Section Surprises.
Variables (surprise : list (step St Ac Out) -> Ac -> Out -> Prop) (slack : R).
Variables (stop : list (step St Ac Out) -> bool) (origin : list (step St Ac Out)).
Hypothesis slack_nonneg : 0 <= slack.
Hypothesis small_loss : forall h a, let theta := favourite T h a in In theta (parameters (sizes T)) ->
  sum (outcome_list T) (fun o => member_law T theta (present T h) a o * hoped theta (present T h) a o)
  <= sum (outcome_list T) (fun o => real (present T h) a o *
       if holds (surprise h a o) then W else hoped theta (present T h) a o) + slack.
Hypothesis stops : forall h x, earlier origin h -> surprise h (taken x) (seen x) \/ eliminates T h x ->
  stop (x :: h) = true.

Lemma surprise_induction k : forall h theta, earlier origin h -> incl h (step_list T) -> In theta (candidates T h) ->
  plans T theta (present T h) <= 1 * partial k h + W * run_hit stop k h + W * (gamma ^ k + slack).
Proof.
  pose proof scale_facts as (Hg & HW & unit).
  induction k as [|k IH]; intros h theta after listed candidate;
    pose proof (plans_range T proper theta _ (candidate_listed _ _ _ candidate) (present_listed T proper h listed)) as range.
  { pose proof (hit_range _ _ stop 0 h (trial_kernel T proper)). simpl pow. simpl agent_return. nra. }
  pose proof (pow_le gamma (S k) (proj1 Hg)) as tail.
  destruct (stop h) eqn:going; [rewrite hit_now by exact going; pose proof (partial_nonneg (S k) h); nra|].
  rewrite unfold_step by exact going. apply mean_above_on_support; [apply (trial_run T proper)|]. intros a Ha played.
  destruct (favourite_optimistic T proper theta h a listed candidate Ha played) as (chosen & best & optimal).
  pose proof (candidate_listed _ _ _ chosen) as member_listed.
  eapply Rle_trans; [apply best, candidate|]. rewrite <- optimal.
  eapply Rle_trans; [apply (small_loss h a member_listed)|].
  pose proof (member_dist _ (trial_sound T proper) _ (present T h) a (truth_listed T proper)) as lawful.
  rewrite <- (Rmult_1_l (sum _ _)) at 1. rewrite <- mean_affine by exact lawful. apply mean_le; [exact lawful|].
  intros o Ho. apply mean_ge_const; [apply (trial_run T proper)|]. intros s Hs.
  pose proof (hoped_range _ (present T h) a o member_listed Ho) as hope.
  pose proof (earned_nonneg k h (Step a o s) Ho) as gain.
  assert (0 <= gamma * W * slack) by (apply Rmult_le_pos; nra).
  assert (W * slack = slack + gamma * W * slack) by nra. assert (0 <= W * gamma ^ S k) by nra.
  destruct (classic (surprise h a o \/ eliminates T h (Step a o s))) as [event|[usual same%NNPP]%not_or_and].
  { rewrite hit_now by (apply stops; assumption). destruct holds; lra. }
  destruct (holds_spec (surprise h a o)); [tauto|].
  pose proof (hit_range _ _ stop k (Step a o s :: h) (trial_kernel T proper)) as [chance _].
  specialize (IH (Step a o s :: h) (favourite T h a) (earlier_cons _ _ _ after) (longer_listed h a o s listed Ha Ho Hs)).
  unfold candidates in IH. rewrite same, present_step in IH. specialize (IH chosen).
  apply (Rmult_le_compat_l gamma) in IH; [|lra]. apply (Rmult_le_pos W) in chance; [|lra].
  unfold hoped, earned. cbn [taken seen pow] in *. clear - IH chance Hg H H0 H1.
  destruct (next_of T (present T h) a o); cbn [onward]; nra.
Qed.

Lemma mistake_surprises eps H : incl origin (step_list T) -> informed_mistake T eps origin ->
  eps * (1 - gamma) - gamma ^ H - slack < run_hit stop H origin.
Proof.
  intros listed mistake. pose proof scale_facts as (Hg & HW & unit).
  pose proof (surprise_induction H origin _ (earlier_refl _) listed (proj1 mistake)).
  pose proof (mistake_short eps H origin mistake).
  apply (Rmult_lt_reg_l W); [exact HW|]. assert (eps * ((1 - gamma) * W) = eps) by (rewrite unit; ring). lra.
Qed.
End Surprises.

(** Proposition 10, with a step informative by its distances at the draws that occurred. *)
Lemma mistake_brings_information eps H h : 0 < eps -> gamma ^ H <= eps * (1 - gamma) / 4 ->
  incl h (step_list T) -> informed_mistake T eps h ->
  eps * (1 - gamma) / 2 < chance_within T H (fun g => exists x past, g = x :: past /\ earlier h past /\
    (step_overlap T past x < exp (- least_information T eps) \/ eliminates T past x)) h.
Proof.
  intros Heps long listed mistake. pose proof scale_facts as (Hg & HW & unit). set (B0 := least_information T eps).
  assert (HB : 0 <= B0) by (apply Rmult_le_pos; [apply pow2_ge_0|lra]).
  assert (root : sqrt (2 * B0) = eps * (1 - gamma) ^ 2 / 8)
    by (apply sqrt_lem_1; [lra|pose proof (pow2_ge_0 (1 - gamma)); nra|unfold B0, least_information; field]).
  eapply Rle_lt_trans; [|apply (mistake_surprises (fun g a o => step_overlap T g (Step a o (first_state T)) < exp (- B0))
                                  (eps * (1 - gamma) / 8)) with (eps := eps); try assumption]; [nra..| |].
  - intros g a theta member_listed. set (worth := hoped theta (present T g) a).
    destruct (step_mix _ (trial_sound T proper) theta (truth_of T) (present T g) a (exp (- B0)) 1
      (fun o => (1 - gamma) * worth o + 0)
      (fun o => (1 - gamma) * (if holds (step_overlap T g (Step a o (first_state T)) < exp (- B0)) then W else worth o) + 0)
      member_listed (truth_listed T proper) (exp_pos _) Rle_0_1) as (_ & _ & _ & close).
    + intros o Ho. rewrite Rmult_1_r. change (product _ _) with (step_overlap T g (Step a o (first_state T))).
      pose proof (hoped_range theta (present T g) a o member_listed Ho) as hope. fold worth in hope.
      destruct (holds_spec (step_overlap T g (Step a o (first_state T)) < exp (- B0)));
        (apply within_ordered; [apply exp_pos|intros; nra..]).
    + replace (exp (- B0) / 1) with (exp (- B0)) in close by field.
      apply near_gap in close; [|exact HB|rewrite <- exp_0; apply exp_le; lra].
      rewrite !mean_affine, root in close by (apply (member_dist _ (trial_sound T proper)); auto using truth_listed).
      apply (Rmult_le_reg_l (1 - gamma)); lra.
  - intros g x after event. apply holds_intro. exists x, g. auto.
Qed.
End Trial.

Theorem window_lemma : window_lemma_statement.
Proof.
  intros St Ac Out T kappa H h proper Hk listed truth. destruct (shortfall T proper h) as (gap & limit & below).
  exists gap. split; [exact limit|]. eapply Rle_trans; [apply (below H)|apply window_bound; assumption].
Qed.

Theorem explore_or_exploit : explore_or_exploit_statement.
Proof.
  intros St Ac Out T eps H h v proper Heps long listed mistake. pose proof (scale_facts T proper) as (Hg & HW & unit).
  assert (Hv : 0 < v) by (unfold v; nra).
  eapply Rle_lt_trans; [|apply (mistake_surprises T proper (fun g a _ => informative_pair T eps g a) (v / 8))
                           with (eps := eps); try assumption]; [fold v; lra..| |].
  - intros g a theta member_listed.
    pose proof (member_dist _ (trial_sound T proper) _ (present T g) a member_listed) as Hq.
    pose proof (member_dist _ (trial_sound T proper) _ (present T g) a (truth_listed T proper)) as Hp.
    destruct (holds_spec (informative_pair T eps g a)) as [_|[rewards%Rnot_lt_le moves%Rnot_lt_le]%not_or_and].
    + rewrite mean_const by exact Hp. eapply Rle_trans; [apply mean_le_const; [exact Hq|]|].
      * intros o Ho. apply (hoped_range T proper); assumption.
      * lra.
    + pose proof (marginal_gap _ (reward_of T (present T g) a) _ _ (fun r => r) 1 Hq Hp
                    (fun o Ho => proj1 (outcome_facts T proper _ _ o Ho))) as first.
      pose proof (marginal_gap _ (next_of T (present T g) a) _ _ (onward (plans T theta)) _ Hq Hp
                    (fun o => onward_range T proper theta _ _ o member_listed)) as second.
      assert (apart : forall (p f k : Out -> R) c, sum (outcome_list T) (fun o => p o * (f o + c * k o))
                = sum (outcome_list T) (fun o => p o * f o) + c * sum (outcome_list T) (fun o => p o * k o)).
      { intros. rewrite <- sum_scale, <- sum_add. apply sum_ext. intros. ring. }
      rewrite !apart. fold theta in rewards, moves.
      apply (Rmult_le_compat_r (vmax (discount_of T))) in moves; [|lra].
      apply (Rmult_le_compat_l (discount_of T)) in second, moves; try lra.
      replace (v / 8) with (eps * (1 - discount_of T) ^ 2 / 8 * (1 + discount_of T * vmax (discount_of T)))
        by (unfold v, vmax; field; lra).
      lra.
  - intros g x after%(tally_earlier (news T eps)) event. apply holds_intro. simpl.
    rewrite (holds_intro (news T eps g x) event). lia.
Qed.
