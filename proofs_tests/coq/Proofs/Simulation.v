(** Strehl's Lemma 2. A state that leaks slowly shows that its bound is sharp. *)
From Coq Require Import Lra.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Simulation.
From Pacmdp Require Import Proofs.Sums Proofs.Values.

Lemma close_models_close_values gamma : 0 <= gamma < 1 -> q_gap_at_most gamma 1.
Proof.
  intros Hg St Ac states actions err M1 M2 pi V1 V2 (H1 & H2 & paid & same & close) policy HV1 HV2 s a Hs Ha.
  pose proof (vmax_pos gamma Hg) as HW. set (d := gamma * err * (1 * vmax gamma) / 2).
  set (F M V y := sum actions (fun b => pi y b * backup states gamma M V y b)).
  assert (contracts : forall M, stochastic states actions M -> monotone_contraction states gamma (F M)).
  { intros M HM u v c Hc below y Hy. apply mean_shift; [auto|]. intros b. now apply (backup_contracts states actions). }
  assert (range : forall y, In y states -> 0 <= V2 y <= 1 * vmax gamma).
  { assert (kept : forall c y, 0 <= c <= 1 * vmax gamma -> In y states -> 0 <= F M2 (fun _ => c) y <= 1 * vmax gamma).
    { intros c y Hc Hy. apply mean_within; [auto|]. intros b. now apply (backup_within states actions). }
    intros y Hy. split; [apply (below_fixed_point _ _ _ Hg (contracts M2 H2) (fun _ => 0) V2 HV2)
                        | apply (above_fixed_point _ _ _ Hg (contracts M2 H2) (fun _ => 1 * vmax gamma) V2 HV2)];
      try easy; intros z Hz; apply kept; (easy || lra). }
  assert (step : forall y b, In y states -> In b actions ->
            - d <= backup states gamma M1 V2 y b - backup states gamma M2 V2 y b <= d).
  { intros y b Hy Hb. apply abs_le_iff. eapply Rle_trans; [apply (backup_gap states gamma Hg M1 M2 V2 (1 * vmax gamma) err); auto|].
    rewrite same, Rminus_diag_eq, Rabs_R0 by easy. unfold d. lra. }
  pose proof (step s a Hs Ha) as here. assert (total : 0 <= d * vmax gamma) by (apply Rmult_le_pos; lra).
  assert (once : forall y, In y states -> F M1 V2 y <= V2 y + d /\ V2 y <= F M1 V2 y + d).
  { intros y Hy. rewrite (HV2 y Hy). split; (apply mean_shift; [auto|]); intros b Hb; specialize (step y b Hy Hb); lra. }
  assert (gaps : (forall y, In y states -> V1 y <= V2 y + d * vmax gamma) /\
                 (forall y, In y states -> V2 y <= V1 y + d * vmax gamma)).
  { split; apply (comparison_slack _ _ _ Hg (contracts M1 H1)); try lra; intros y Hy;
      specialize (once y Hy); pose proof (HV1 y Hy : _ = F M1 V1 y); lra. }
  pose proof (backup_contracts states actions gamma Hg M1 H1 _ _ _ total (proj1 gaps) s a Hs Ha).
  pose proof (backup_contracts states actions gamma Hg M1 H1 _ _ _ total (proj2 gaps) s a Hs Ha).
  replace (1 * _) with (d + gamma * (d * vmax gamma)) by (unfold d, vmax; field; lra). apply abs_le_iff. lra.
Qed.

(** The state [true] pays 1 and falls with chance [p] into [false], which pays 0 for ever. *)
Definition leaky (p : R) : mdp bool unit :=
  Mdp (fun s _ => indicator s)
      (fun s _ next => if s then (if next then 1 - p else p) else (if next then 0 else 1)).

Definition leaky_value (gamma p : R) (s : bool) : R := if s then 1 / (1 - gamma + gamma * p) else 0.

Lemma leaky_stochastic p : 0 <= p <= 1 -> stochastic [true; false] [tt] (leaky p).
Proof. intros Hp [|] a _ _; (split; [intros [|]|]); simpl; lra. Qed.

Lemma leaky_rewards p : rewards_within [true; false] [tt] 1 (leaky p).
Proof. intros s a _ _. apply indicator_range. Qed.

Lemma leaky_policy : forall s, In s [true; false] -> dist [tt] (fun _ => 1).
Proof. split; simpl; intros; lra. Qed.

Lemma leaky_close p : 0 <= p <= 1 -> close_models [true; false] [tt] (2 * p) (leaky 0) (leaky p).
Proof.
  intros Hp. split; [apply leaky_stochastic; lra|]. split; [apply leaky_stochastic, Hp|].
  split; [apply leaky_rewards|]. split; [reflexivity|].
  intros [|] a _ _; unfold l1; simpl; unfold Rabs; repeat destruct Rcase_abs; lra.
Qed.

Lemma leaky_value_solves gamma p : 0 <= gamma < 1 -> 0 <= p ->
  is_random_policy_value [true; false] [tt] gamma (leaky p) (fun _ _ => 1) (leaky_value gamma p).
Proof.
  intros Hg Hp. pose proof (Rmult_le_pos gamma p).
  intros [|] _; unfold backup; simpl; field; lra.
Qed.

(** The leak attains the share [(1 - gamma) / (1 - gamma + gamma p)] of the bound. *)
Lemma leak_limits_factor gamma factor p : 0 < gamma < 1 -> 0 < p <= 1 ->
  q_gap_at_most gamma factor -> 1 - gamma <= factor * (1 - gamma + gamma * p).
Proof.
  intros Hg Hp bound. assert (leak : 0 < gamma * p) by (apply Rmult_lt_0_compat; lra).
  assert (tight : is_random_policy_value [true; false] [tt] gamma (leaky 0) (fun _ _ => 1) (leaky_value gamma 0))
    by (apply leaky_value_solves; lra).
  assert (leaking : is_random_policy_value [true; false] [tt] gamma (leaky p) (fun _ _ => 1) (leaky_value gamma p))
    by (apply leaky_value_solves; lra).
  specialize (bound _ _ _ _ _ _ _ _ _ _ (leaky_close p ltac:(lra)) leaky_policy tight leaking
                true tt (in_eq _ _) (in_eq _ _)).
  apply abs_le_iff, proj2 in bound.
  apply (Rmult_le_reg_r (gamma * p / ((1 - gamma) * (1 - gamma) * (1 - gamma + gamma * p)))).
  - apply Rdiv_lt_0_compat; [assumption|]. repeat apply Rmult_lt_0_compat; lra.
  - eapply Rle_trans; [|eapply Rle_trans; [exact bound|]]; right;
      unfold backup, vmax; simpl; field; lra.
Qed.

Theorem simulation_lemma : simulation_lemma_statement.
Proof.
  intros gamma Hg. split.
  - now apply close_models_close_values.
  - intros Hpos factor Hf bound. set (p := (1 - factor) * (1 - gamma)).
    assert (Hp : 0 < p <= 1) by (unfold p; nra).
    pose proof (leak_limits_factor gamma factor p ltac:(lra) Hp bound).
    assert (factor * gamma < 1) by nra.
    assert (factor * gamma * p < p) by nra.
    unfold p in *. lra.
Qed.
