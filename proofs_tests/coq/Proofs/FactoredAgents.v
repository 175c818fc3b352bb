(** What f-Rmax, f-IE and f-IE0 share. A rule that is sound at almost all times is PAC, and a rule is
    sound if it covers one faithful model, and on known pairs hardly exceeds another. *)
From Coq Require Import Lra Lia Bool ClassicalEpsilon.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Returns Proofs.KlSimulation Proofs.Runs Proofs.Escapes.
From Pacmdp Require Import Proofs.Mistakes Proofs.FactoredModel Proofs.FactoredSamples Proofs.KnownPairs.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence.
From Pacmdp Require Import Statements.Runs Statements.Mistakes Statements.Factored.

(** * Square roots *)

Lemma root_ratio_nonneg x m : 0 < m -> 0 <= sqrt x / sqrt m.
Proof. intros Hm. apply Rle_mult_inv_pos; [apply sqrt_pos | now apply sqrt_lt_R0]. Qed.

Lemma root_ratio_le c x m t : 0 < m -> 0 <= c -> 0 <= t -> c * (sqrt x / sqrt m) <= t <-> c ^ 2 * x <= t ^ 2 * m.
Proof.
  intros Hm Hc Ht. destruct (Rle_lt_dec x 0) as [negative | positive].
  - rewrite sqrt_neg_0 by easy. pose proof (pow2_ge_0 c). pose proof (pow2_ge_0 t). split; intros _; nra.
  - pose proof (Rmult_le_pos _ _ Hc (root_ratio_nonneg x m Hm)) as nonneg. pose proof (sqrt_lt_R0 m Hm).
    replace (c ^ 2 * x) with ((c * (sqrt x / sqrt m)) ^ 2 * m).
    + set (z := c * _) in *. split; [intros; apply Rmult_le_compat_r; nra | intros ?%Rmult_le_reg_r; [nra | easy]].
    + rewrite <- (sqrt_sqrt m) at 2 by lra. rewrite <- (sqrt_sqrt x) at 2 by lra. field. lra.
Qed.

Section Agents.
Context {St Ac : Type} (F : factored_mdp St Ac) (states : list St) (actions : list Ac) (gamma : R) (m : nat -> nat).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis formed : well_formed F states actions.
Local Notation n := (factor_count F).
Local Notation W := (vmax gamma).
Local Notation back := (backup_with F gamma).
Local Notation contraction := (backup_contraction states actions gamma).
Local Notation faithful := (faithful F states actions gamma).
Let some_action : actions <> [] := proj1 (proj2 (proj2 formed)).

(** * From one moment to the whole run *)

(** With the samples [K], any greedy play earns the optimal value less [error], if unknown pairs are worth W. *)
Definition sound (G : @rule St Ac) (error : R) (K : samples) : Prop :=
  forall best, is_best F states actions gamma best -> exists U, forall s, In s states ->
  best s - error <= U s <= W /\
  forall Q a, solves_backup states actions (G K) Q -> In a actions -> Q s a = greedy_value actions Q s ->
    U s <= cut F gamma (true_rows F) (known_pair F m K) U s a.

Lemma sound_secures {Out} (outcomes : list Out) E shown start agent restart G error optimal h :
  realises F states outcomes E shown -> proper_run states actions start agent restart ->
  follows F states actions m outcomes E shown start G agent restart ->
  is_optimal states actions outcomes gamma E optimal ->
  can_occur (all_steps states actions outcomes) (step_law E start agent restart) h ->
  sound G error (kept F m (experience E shown start h)) ->
  secures states actions outcomes gamma E start agent restart (at_unknown_pair F m E shown start) h
    (optimal (state_after E start h) - error).
Proof.
  intros real run_ok greedy best Hh good. pose proof (proj1 real) as world_ok.
  destruct (good optimal (realised_optimal F states actions _ _ _ _ _ real best)) as [U HU].
  pose proof (occurring_state _ _ _ _ _ _ _ world_ok run_ok) as inside.
  assert (capped : forall s, In s states -> U s <= W) by (intros; now apply HU).
  exists U. split; [now apply HU, inside|]. split; [easy|]. intros w Hw.
  assert (same : kept F m (experience E shown start w) = kept F m (experience E shown start h)).
  { induction Hw as [|w x _ IH _ _ known%negb_false_iff]; [easy|]. cbn [experience]. now rewrite kept_at_known_pair. }
  apply before_escape_occurs in Hw; [|easy]. destruct (greedy w Hw) as (Q & solved & ties).
  eapply Rle_trans; [|apply backup_until_escape
    with (known := known_pair F m (kept F m (experience E shown start w)) (state_after E start w)); try easy].
  - rewrite same in *. rewrite <- (mean_const actions (agent w) (U _)), <- Rplus_0_r by apply run_ok.
    apply mean_shift_on_support; [apply run_ok|]. intros a Ha played.
    rewrite Rplus_0_r, (realised_lookahead F states _ _ _ _ _ _ _ real). apply (proj2 (HU _ (inside w Hw)) Q); auto.
  - intros x _ _. apply negb_false_iff.
Qed.

Lemma paper_rule_is_pac G eps delta : 0 < eps < W -> 0 < delta < 1 ->
  samples_stay F states actions m (delta / 2) (sound G (eps / 2)) ->
  rule_is_pac F states actions gamma m G eps delta (paper_mistakes gamma eps delta (sample_total F m)).
Proof.
  intros Heps Hdelta stay Out outcomes E shown start agent restart real run_ok greedy.
  apply pac_by_paper_count with (escape := at_unknown_pair F m E shown start); try easy; [apply real|].
  intros optimal best. eapply always_except_weaken; [|now apply (stay Out outcomes E shown)]. intros h Hh good.
  split; [now apply sound_secures with G | eapply few_escapes; try eassumption; apply Hh].
Qed.

Lemma tight_rule_is_pac G eps delta : 0 < eps -> 0 < delta < 1 ->
  samples_stay F states actions m (delta / 2) (sound G (2 * eps / 3)) ->
  rule_is_pac F states actions gamma m G eps delta (tight_mistakes gamma eps delta (sample_total F m)).
Proof.
  intros Heps Hdelta stay Out outcomes E shown start agent restart real run_ok greedy.
  apply pac_by_tight_count with (escape := at_unknown_pair F m E shown start); try easy; [apply real | |].
  - intros h [Hh _]. eapply few_escapes; eassumption.
  - intros optimal best. eapply always_except_weaken; [|now apply (stay Out outcomes E shown)].
    intros h Hh good. now apply sound_secures with G.
Qed.

Lemma rule_is_pac_monotone G eps delta count count' : count <= count' ->
  rule_is_pac F states actions gamma m G eps delta count -> rule_is_pac F states actions gamma m G eps delta count'.
Proof.
  intros larger guarantee Out outcomes E shown start agent restart real run_ok greedy.
  apply pac_monotone with count; try easy; [apply real | now apply (guarantee Out outcomes E shown)].
Qed.

Lemma sound_intro G K low optimism high accuracy b error : contraction (G K) ->
  faithful low optimism -> covers F states actions gamma (G K) low ->
  faithful high accuracy -> 0 <= b -> (forall s a, G K (fun _ => W) s a <= W) ->
  (forall V s a, known_pair F m K s a = true -> G K V s a <= back high V s a + b) ->
  optimism + accuracy + b * W <= error -> sound G error K.
Proof.
  intros contracts close covered close' Hb capped modest total best optimal.
  destruct (backup_solution_exists states actions gamma discount _ some_action contracts) as [Q solved].
  destruct (rule_optimistic F states actions gamma discount formed _ Q contracts solved _ _ _ close covered optimal)
    as [_ optimistic].
  destruct (rule_accurate F states actions gamma discount formed _ Q contracts solved _ _ _ _ close' Hb capped modest)
    as [U HU].
  exists U. intros s Hs. destruct (HU s Hs) as (within & accurate & earns). specialize (optimistic s Hs).
  split; [lra|]. intros Q' a solved' Ha greedy.
  assert (same : forall a', In a' actions -> Q s a' = Q' s a').
  { intros a' Ha'. apply Rle_antisym; apply (backup_comparison states actions gamma discount _ _ _ contracts); try easy;
      intros; right; auto; symmetry; auto. }
  apply earns; [easy|]. rewrite same, greedy by easy. symmetry. now apply max_over_ext.
Qed.

(** * The three rules at one moment *)

Section Moment.
Variable K : samples.
Hypothesis proper : proper_samples F K.

Lemma estimated_shift U V c s a : all_sampled F K s a = true -> 0 <= c -> (forall y, In y states -> U y <= V y + c) ->
  back (estimated_rows F K) U s a <= back (estimated_rows F K) V s a + gamma * c.
Proof. intros sampled. now apply (back_shift F states actions), (estimated_row_dist F states actions). Qed.

Lemma ie_contracts clip bonus : contraction (ie_rule F gamma clip bonus K).
Proof.
  intros U V c Hc below s a _ _. pose proof (Rmult_le_pos gamma c (proj1 discount) Hc).
  unfold ie_rule. destruct all_sampled eqn:sampled; [|lra]. pose proof (estimated_shift U V c s a sampled Hc below).
  cbv zeta. unfold Rmin. destruct clip; repeat destruct Rle_dec; lra.
Qed.

Lemma ie0_contracts bonus : contraction (ie0_rule F gamma m bonus K).
Proof.
  intros U V c Hc below s a _ _. pose proof (Rmult_le_pos gamma c (proj1 discount) Hc).
  unfold ie0_rule. destruct all_sampled eqn:sampled; [|lra]. pose proof (estimated_shift U V c s a sampled Hc below).
  unfold Rmin. repeat destruct Rle_dec; lra.
Qed.

Hypothesis some_samples : forall i, (i < n)%nat -> (0 < m i)%nat.

Lemma rmax_contracts : contraction (rmax_rule F gamma m K).
Proof.
  intros U V c Hc below s a _ _. unfold rmax_rule. destruct known_pair eqn:known; [|nra].
  apply estimated_shift; try easy. now apply (known_is_sampled F K m).
Qed.

(** The estimates on known pairs, and the truth elsewhere. *)
Definition mixed_rows (s : St) (a : Ac) : list nat -> R :=
  if known_pair F m K s a then estimated_rows F K s a else true_rows F s a.

Lemma mixed_lawful : lawful_rows F mixed_rows.
Proof.
  intros s a. unfold mixed_rows. destruct known_pair eqn:known; [|now apply (true_row_dist F states actions)].
  apply (estimated_row_dist F states actions); try easy. now apply (known_is_sampled F K m).
Qed.

Lemma mixed_backup V s a : back mixed_rows V s a =
  if known_pair F m K s a then back (estimated_rows F K) V s a else back (true_rows F) V s a.
Proof. unfold backup_with, mixed_rows. now destruct known_pair. Qed.

Lemma mixed_faithful_by_l1 (r : nat -> R) error :
  (forall i j, (i < n)%nat -> (j < component_count F i)%nat -> length (K i j) = m i ->
     l1 (factor_values F i) (component_law F i j) (estimate K i j) <= r i) ->
  (forall i, (i < n)%nat -> 0 <= r i /\ gamma * INR n * W ^ 2 / 2 * r i <= error) -> faithful mixed_rows error.
Proof.
  intros close small. destruct (largest_factor F states actions formed r) as (k & Hk & _ & top).
  destruct (small k Hk) as [nonneg enough]. apply (Rmult_le_pos _ _ (pos_INR n)) in nonneg.
  apply faithful_by_l1 with (e := INR n * r k); try easy; [apply mixed_lawful | lra |].
  intros s a Hs Ha. unfold mixed_rows. destruct known_pair eqn:known.
  - apply (estimated_row_l1 F states actions); try easy; [now apply (known_is_sampled F K m)|].
    intros i Hi. eapply Rle_trans; [|apply (top i Hi)].
    apply close; [easy | now apply formed | now apply known_pair_true].
  - unfold l1. rewrite (sum_ext _ _ (fun _ => 0)), sum_zero; [easy|]. intros w. now rewrite Rminus_diag_eq, Rabs_R0.
Qed.

Lemma mixed_faithful_by_kl (x : nat -> R) error : 0 <= error ->
  (forall i j, (i < n)%nat -> (j < component_count F i)%nat -> length (K i j) = m i ->
     kl_within (factor_values F i) (estimate K i j) (component_law F i j) (x i / INR (m i))) ->
  (forall i, (i < n)%nat -> INR n * gamma * W ^ 3 * x i / 2 <= error ^ 2 * INR (m i)) -> faithful mixed_rows error.
Proof.
  intros Herror close small.
  destruct (largest_factor F states actions formed (fun i => x i / INR (m i))) as (k & Hk & _ & top).
  set (kappa := Rmax 0 (x k / INR (m k))).
  assert (nonneg : 0 <= INR n * kappa) by (apply Rmult_le_pos; [apply pos_INR | apply Rmax_l]).
  apply faithful_by_kl with (kappa := INR n * kappa); try easy; [apply mixed_lawful | |].
  - pose proof (pow2_ge_0 error). unfold kappa, Rmax. destruct Rle_dec; [|lra].
    pose proof (lt_0_INR _ (some_samples k Hk)). apply (Rmult_le_reg_r (INR (m k))); [easy|].
    eapply Rle_trans; [|apply (small k Hk)]. right. field. lra.
  - intros s a Hs Ha. unfold mixed_rows.
    destruct known_pair eqn:known; [|apply (kl_within_weaken _ _ _ _ _ nonneg), kl_within_self].
    apply (estimated_row_kl F states actions); try easy; [now apply (known_is_sampled F K m)|].
    intros i Hi. eapply kl_within_weaken; [eapply Rle_trans; [apply (top i Hi) | apply Rmax_r]|].
    apply close; [easy | now apply formed | now apply known_pair_true].
Qed.
End Moment.

(** * An agent that draws fairly among the greedy actions *)

Lemma contraction_can_be_followed G : (forall K, proper_samples F K -> contraction (G K)) ->
  can_be_followed F states actions m G.
Proof.
  intros contracts Out outcomes E shown start real.
  set (Q h := epsilon (inhabits (fun _ _ => 0)) (solves_backup states actions (G (kept F m (experience E shown start h))))).
  set (tied h a := if Req_EM_T (Q h (state_after E start h) a) (greedy_value actions (Q h) (state_after E start h))
                   then 1 else 0).
  assert (nonneg : forall h a, 0 <= tied h a) by (intros; unfold tied; destruct Req_EM_T; lra).
  assert (some : forall h, 1 <= sum actions (tied h)).
  { intros h. destruct (argmax actions (Q h (state_after E start h)) some_action) as (a & Ha & top).
    eapply Rle_trans; [|now apply (term_le_sum _ _ a)]. unfold tied. destruct Req_EM_T as [|[]]; [lra | easy]. }
  exists (fun h a => tied h a / sum actions (tied h)). split.
  - intros h. specialize (some h). split; [intros a; apply Rle_mult_inv_pos; [easy | lra]|].
    unfold Rdiv. rewrite sum_scale_r. field. lra.
  - intros restart h [Hh _]. exists (Q h). split.
    + apply epsilon_spec, (backup_solution_exists _ _ gamma); try easy. eapply contracts, kept_proper; eassumption.
    + intros a _. unfold tied at 1. destruct Req_EM_T; [easy | lra].
Qed.
End Agents.

Theorem factored_agents_exist : factored_agents_exist_statement.
Proof.
  intros St Ac F states actions gamma m bonus Hg formed some. split; [now apply (plain_world_realises F states actions)|].
  repeat split; apply contraction_can_be_followed with gamma; try easy; intros K proper;
    [now apply rmax_contracts | now apply ie_contracts | now apply ie0_contracts].
Qed.
