(** The `paper` count stays below the printed bound. The horizon H is at most 1.2214 T_eff, and the rest of the
    ratio is below 0.771. *)
From Coquelicot Require Import Hierarchy Derive AutoDerive.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Information Statements.EliminationBounds.
From Pacmdp Require Import Proofs.Sums Proofs.Intervals Proofs.Values Proofs.Progress.

Lemma ln_below_pade y : 0 < y < 1 -> ln y * (1 + y) <= - 2 * (1 - y).
Proof.
  intros Hy. destruct (MVT_cor2 (fun x => ln x + 2 * (1 - x) / (1 + x)) (fun x => (1 - x) ^ 2 / (x * (1 + x) ^ 2)) y 1)
    as (c & slope & Hc); [lra| |].
  - intros x Hx. apply is_derive_Reals. auto_derive; [lra|field; lra].
  - assert (0 < (1 - c) ^ 2 / (c * (1 + c) ^ 2)) by (apply Rdiv_lt_0_compat; nra). rewrite ln_1 in slope.
    assert (2 * (1 - y) = 2 * (1 - y) / (1 + y) * (1 + y)) by (field; lra).
    assert (ln y + 2 * (1 - y) / (1 + y) <= 0) by nra. nra.
Qed.

Lemma least_horizon gamma level : 0 <= gamma < 1 -> 0 < level ->
  exists H, gamma ^ H <= level /\ forall shorter, (shorter < H)%nat -> level < gamma ^ shorter.
Proof.
  intros Hg Hl. destruct (pow_lt_1_zero gamma) with (y := level) as [n small]; [rewrite Rabs_pos_eq; lra|exact Hl|].
  specialize (small n (le_n n)). apply Rabs_def2 in small.
  destruct (Wf_nat.dec_inh_nat_subset_has_unique_least_element (fun H => gamma ^ H <= level)) as (H & [long least] & _);
    [intros; lra|exists n; lra|].
  exists H. split; [exact long|]. intros shorter below. apply Rnot_le_lt. intros enough%least. lia.
Qed.

Lemma horizon_positive gamma level H : level < 1 -> gamma ^ H <= level -> (0 < H)%nat.
Proof. destruct H; simpl; [lra|lia]. Qed.

Lemma least_horizon_small gamma v H : 0 <= gamma < 1 -> 0 < v < 1 -> v / 4 < gamma ^ H ->
  (INR H + 1) * (1 - gamma) <= 12214 / 10000 * ln (4 / v).
Proof.
  intros Hg Hv short. assert (large : 13862 / 10000 <= ln (4 / v)).
  { apply Rle_trans with (ln 4); [by_intervals 30%Z|apply ln_mono; [lra|]]. apply (Rmult_le_reg_r v); [|field_simplify]; lra. }
  destruct (Req_dec gamma 0) as [->|]; [destruct H; simpl in *; lra|].
  apply ln_increasing in short; [|lra]. rewrite ln_pow in short by lra.
  replace (v / 4) with (/ (4 / v)) in short by (field; lra). rewrite ln_Rinv in short by (apply Rdiv_lt_0_compat; lra).
  pose proof (Rmult_le_compat_l _ _ _ (pos_INR H) (ln_below_pade gamma ltac:(lra))).
  assert (2 * INR H * (1 - gamma) <= ln (4 / v) * (1 + gamma)) by nra. nra.
Qed.

Theorem paper_below_printed : paper_below_printed_statement.
Proof.
  intros S k gamma eps delta H (Hg & Hv & Hd) Hk HS least long. unfold paper_count, printed_count.
  pose proof (ceiling_range (paper_visits gamma eps delta k)) as [_ N2]. unfold paper_visits in N2 at 2.
  destruct H as [|H]; [simpl in long; lra|]. pose proof (least_horizon_small _ _ H Hg Hv (least H (le_n _))) as small.
  rewrite S_INR. pose proof (pos_INR H). assert (Heps : 0 < eps) by nra.
  replace (_ / (eps ^ 3 * _)) with (1000 * (vmax gamma * ln (4 / (eps * (1 - gamma)))) / (eps * (1 - gamma))
    * (S * ln (3 * S / delta) * (vmax gamma / (eps * (1 - gamma))) ^ 2)) by (unfold vmax; field; lra).
  assert (unit : (1 - gamma) * vmax gamma = 1) by (unfold vmax; field; lra). pose proof (vmax_pos gamma Hg).
  clear least long. generalize dependent (ceiling (paper_visits gamma eps delta k)). intros visits N2.
  set (v := eps * (1 - gamma)) in *. set (W := vmax gamma) in *. set (G := ln (3 * S / delta)).
  assert (HW : 1 <= W) by nra. assert (Hu : 1 < / v) by (rewrite <- Rinv_1; apply Rinv_lt_contravar; lra).
  assert (He : 1 < / delta) by (rewrite <- Rinv_1; apply Rinv_lt_contravar; lra).
  assert (HG : 179 / 100 <= G) by (apply Rle_trans with (ln 6); [by_intervals 30%Z|apply ln_mono; unfold Rdiv; nra]).
  assert (Gk : ln (3 * k / delta) <= G) by (apply ln_mono; unfold Rdiv; nra).
  assert (horizon : INR H + 1 <= 12214 / 10000 * (W * ln (4 / v))) by nra.
  pose proof (ln_below_line (4 / v) ltac:(lra)) as line. set (Y := W / v). assert (HY : / v <= Y) by (unfold Y, Rdiv; nra).
  assert (confidence : ln (3 * (INR H + 1) / delta) <= G + 5 * Y).
  { replace (3 * _ / delta) with (3 / delta * (INR H + 1)) by (field; lra). rewrite ln_mult by lra.
    assert (ln (3 / delta) <= G) by (apply ln_mono; unfold Rdiv; nra).
    pose proof (ln_below_line (INR H + 1) ltac:(lra)). unfold Y, Rdiv in *. nra. }
  replace (_ / v ^ 2) with (192 * (k * Y ^ 2) * ln (3 * k / delta)) in N2 by (unfold Y; field; lra).
  assert (Y2 : Y <= Y ^ 2) by nra. assert (GY : 179 / 100 * Y ^ 2 <= G * Y ^ 2) by nra.
  assert (rest : visits + k + 8 * ln (3 * (INR H + 1) / delta) / v <= 1926 / 10 * (S * G * Y ^ 2)).
  { assert (k * Y ^ 2 * ln (3 * k / delta) <= k * Y ^ 2 * G) by (apply Rmult_le_compat_l; nra).
    assert (ln (3 * (INR H + 1) / delta) * / v <= (G + 5 * Y) * Y) by nra.
    assert (G * Y <= G * Y ^ 2) by nra. assert ((k + 1) * (G * Y ^ 2) <= S * (G * Y ^ 2)) by nra.
    assert (S * (179 / 100) <= S * (G * Y ^ 2)) by nra. unfold Rdiv at 1. lra. }
  assert (0 <= S * G * Y ^ 2) by (rewrite Rmult_assoc; nra). set (Z := S * G * Y ^ 2) in *.
  apply Rle_trans with (4 * (INR H + 1) / v * (1926 / 10 * Z)); [apply Rmult_le_compat_l; [unfold Rdiv; nra|exact rest]|].
  assert (0 <= Z * / v) by nra. set (T := W * ln (4 / v)) in *. assert (0 <= T * (Z * / v)) by nra.
  apply (Rmult_le_compat_r (Z * / v)) in horizon; lra.
Qed.
