(** Fixed points of monotone contractions, the values of an MDP, and the simulation lemma. *)
From Coq Require Import Reals Lra List.
From Pacmdp Require Import Statements.Basics Statements.Mdp Proofs.Sums.

(** * Maxima *)

Section Maxima.
Context {X : Type}.
Implicit Types (xs : list X) (f g : X -> R).

Lemma max_over_ge xs f x : In x xs -> f x <= max_over xs f.
Proof.
  destruct xs as [|first rest]; [contradiction|]. simpl.
  induction rest as [|y rest IH]; simpl.
  - intros [->|[]]. lra.
  - intros [E|[->|Hx]]; [|apply Rmax_l|]; (eapply Rle_trans; [apply IH; auto|apply Rmax_r]).
Qed.

(** The first maximiser, as a function, so that greedy policies need no axiom of choice. *)
Lemma argmax xs f : xs <> [] -> {x | In x xs /\ max_over xs f = f x}.
Proof.
  destruct xs as [|first rest]; [congruence|]. intros _. simpl.
  induction rest as [|y rest [x [Hx E]]]; simpl.
  - exists first. auto.
  - rewrite E. unfold Rmax. destruct (Rle_dec (f y) (f x)); [exists x|exists y]; tauto.
Qed.

Lemma max_over_le xs f c : xs <> [] -> (forall x, In x xs -> f x <= c) -> max_over xs f <= c.
Proof. intros Hne H. destruct (argmax xs f Hne) as [x [Hx ->]]. auto. Qed.

Lemma max_over_shift xs f g c : xs <> [] ->
  (forall x, In x xs -> f x <= g x + c) -> max_over xs f <= max_over xs g + c.
Proof.
  intros Hne H. apply max_over_le; [assumption|]. intros x Hx.
  pose proof (H x Hx). pose proof (max_over_ge xs g x Hx). lra.
Qed.

Lemma max_over_ext xs f g : (forall x, In x xs -> f x = g x) -> max_over xs f = max_over xs g.
Proof.
  destruct xs as [|first rest]; [reflexivity|]. simpl. intros H.
  induction rest as [|y rest IH]; simpl in *; [auto|].
  rewrite IH, (H y); auto. intros x [E|Hx]; auto.
Qed.

Lemma in_not_nil xs x : In x xs -> xs <> [].
Proof. intros H ->. contradiction. Qed.
End Maxima.

(** * Means *)

Lemma abs_le_iff x c : Rabs x <= c <-> - c <= x <= c.
Proof. unfold Rabs. destruct (Rcase_abs x); lra. Qed.

Section Means.
Context {X : Type} (xs : list X).
Implicit Types (p q u v : X -> R).

Lemma mean_shift p u v c : dist xs p -> (forall x, In x xs -> u x <= v x + c) ->
  sum xs (fun x => p x * u x) <= sum xs (fun x => p x * v x) + c.
Proof.
  intros [Hpos Hone] H. apply Rle_trans with (sum xs (fun x => p x * v x + c * p x)).
  - apply sum_le. intros x Hx. pose proof (Rmult_le_compat_l _ _ _ (Hpos x) (H x Hx)). lra.
  - rewrite sum_add, sum_scale, Hone. lra.
Qed.

Lemma mean_within p v lo hi : dist xs p -> (forall x, In x xs -> lo <= v x <= hi) ->
  lo <= sum xs (fun x => p x * v x) <= hi.
Proof. intros Hp H. split; [apply mean_ge_const|apply mean_le_const]; auto; apply H. Qed.

(** [p - q] sums to 0, so [v] may be centred. That gives the factor 1/2. *)
Lemma mean_gap p q v hi : dist xs p -> dist xs q -> (forall x, In x xs -> 0 <= v x <= hi) ->
  Rabs (sum xs (fun x => p x * v x) - sum xs (fun x => q x * v x)) <= l1 xs p q * hi / 2.
Proof.
  intros [_ Hp] [_ Hq] Hv.
  assert (centred : Rabs (sum xs (fun x => p x * v x) - sum xs (fun x => q x * v x)
                          - (sum xs p - sum xs q) * hi / 2) <= l1 xs p q * hi / 2).
  { clear Hp Hq. unfold l1. induction xs as [|x rest IH]; simpl; [apply abs_le_iff; lra|].
    assert (term : Rabs ((p x - q x) * (v x - hi / 2)) <= Rabs (p x - q x) * (hi / 2)).
    { rewrite Rabs_mult. apply Rmult_le_compat_l; [apply Rabs_pos|].
      apply abs_le_iff. pose proof (Hv x (in_eq _ _)). lra. }
    specialize (IH (fun y Hy => Hv y (in_cons _ _ _ Hy))).
    apply abs_le_iff in term, IH. apply abs_le_iff. lra. }
  rewrite Hp, Hq in centred. apply abs_le_iff in centred. apply abs_le_iff. lra.
Qed.
End Means.

(** * Monotone contractions *)

Lemma vmax_unfold gamma : 0 <= gamma < 1 -> vmax gamma = 1 + gamma * vmax gamma.
Proof. intros. unfold vmax. field. lra. Qed.

Lemma vmax_pos gamma : 0 <= gamma < 1 -> 0 < vmax gamma.
Proof. intros. apply Rdiv_lt_0_compat; lra. Qed.

Section Contraction.
Context {X : Type} (xs : list X) (gamma : R) (F : (X -> R) -> X -> R).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis contracts : monotone_contraction xs gamma F.

Lemma contraction_monotone u v : (forall x, In x xs -> u x <= v x) ->
  forall x, In x xs -> F u x <= F v x.
Proof.
  intros H x Hx. enough (F u x <= F v x + gamma * 0) by lra.
  apply contracts; [lra| |assumption]. intros y Hy. specialize (H y Hy). lra.
Qed.

(** The comparison principle with slack. The largest gap [c] satisfies [c <= d + gamma c]. *)
Lemma comparison_slack u v d : 0 <= d ->
  (forall x, In x xs -> u x - v x <= F u x - F v x + d) ->
  forall x, In x xs -> u x <= v x + d * vmax gamma.
Proof.
  intros Hd H x Hx. pose proof (vmax_pos gamma discount) as HW.
  destruct (argmax xs (fun y => u y - v y) (in_not_nil xs x Hx)) as [worst [Hworst E]].
  set (c := u worst - v worst) in *.
  assert (gap : forall y, In y xs -> u y <= v y + c).
  { intros y Hy. pose proof (max_over_ge xs (fun y => u y - v y) y Hy). simpl in *. lra. }
  enough (c <= d * vmax gamma) by (specialize (gap x Hx); lra).
  destruct (Rle_dec 0 c) as [Hc|Hc]; [|pose proof (Rmult_le_pos d (vmax gamma)); lra].
  pose proof (contracts u v c Hc gap worst Hworst). specialize (H worst Hworst). fold c in H.
  replace c with ((1 - gamma) * c * vmax gamma) by (unfold vmax; field; lra).
  apply Rmult_le_compat_r; lra.
Qed.

Lemma comparison u v :
  (forall x, In x xs -> u x <= F u x) -> (forall x, In x xs -> F v x <= v x) ->
  forall x, In x xs -> u x <= v x.
Proof.
  intros Hu Hv x Hx. enough (u x <= v x + 0 * vmax gamma) by lra.
  apply comparison_slack; [lra| |assumption].
  intros y Hy. specialize (Hu y Hy). specialize (Hv y Hy). lra.
Qed.

Lemma below_fixed_point u v : fixed_point xs F v ->
  (forall x, In x xs -> u x <= F u x) -> forall x, In x xs -> u x <= v x.
Proof. intros Hv Hu. apply comparison; [assumption|]. intros x Hx. rewrite <- Hv by assumption. lra. Qed.

Lemma above_fixed_point u v : fixed_point xs F v ->
  (forall x, In x xs -> F u x <= u x) -> forall x, In x xs -> v x <= u x.
Proof. intros Hv Hu. apply comparison; [|assumption]. intros x Hx. rewrite <- Hv by assumption. lra. Qed.

Lemma fixed_point_unique u v : fixed_point xs F u -> fixed_point xs F v ->
  forall x, In x xs -> u x = v x.
Proof.
  intros Hu Hv x Hx.
  apply Rle_antisym; apply below_fixed_point; auto; intros y Hy; right; auto.
Qed.

Lemma constant_barriers : exists b,
  forall x, In x xs -> - b <= F (fun _ => - b) x /\ F (fun _ => b) x <= b.
Proof.
  set (m := max_over xs (fun x => Rabs (F (fun _ => 0) x))). set (b := m * vmax gamma).
  exists b. intros x Hx.
  assert (start : Rabs (F (fun _ => 0) x) <= m)
    by apply (max_over_ge xs (fun x => Rabs (F (fun _ => 0) x))), Hx.
  apply abs_le_iff in start.
  assert (Hb : 0 <= b) by (apply Rmult_le_pos; [lra|left; apply vmax_pos, discount]).
  assert (b = m + gamma * b) by (unfold b, vmax; field; lra).
  assert (F (fun _ => b) x <= F (fun _ => 0) x + gamma * b) by (apply contracts; auto; intros; lra).
  assert (F (fun _ => 0) x <= F (fun _ => - b) x + gamma * b) by (apply contracts; auto; intros; lra).
  lra.
Qed.

(** Tarski's argument: the supremum of all [u <= F u] is a fixed point. *)
Lemma fixed_point_exists : exists v, fixed_point xs F v.
Proof.
  destruct constant_barriers as [b barrier].
  set (sub := fun u => forall x, In x xs -> u x <= F u x).
  set (reached := fun x r => r = - b \/ In x xs /\ exists u, sub u /\ r = u x).
  assert (sup : forall x, {r | is_lub (reached x) r}).
  { intros x. apply completeness; [|exists (- b); left; reflexivity].
    exists (Rmax (- b) b). intros r [->|[Hx [u [Hu ->]]]]; [apply Rmax_l|].
    apply Rle_trans with b; [|apply Rmax_r].
    apply (comparison u (fun _ => b)); auto. intros y Hy. apply barrier, Hy. }
  set (v := fun x => proj1_sig (sup x)).
  assert (largest : forall u, sub u -> forall x, In x xs -> u x <= v x).
  { intros u Hu x Hx. apply (proj2_sig (sup x)). right. eauto. }
  assert (dominated : forall u, sub u -> forall x, In x xs -> u x <= F v x).
  { intros u Hu x Hx. apply Rle_trans with (F u x); [auto|]. apply contraction_monotone; auto. }
  assert (v_sub : sub v).
  { intros x Hx. apply (proj2_sig (sup x)). intros r [->|[_ [u [Hu ->]]]]; [|auto].
    apply (dominated (fun _ => - b)); [|assumption]. intros y Hy. apply barrier, Hy. }
  exists v. intros x Hx. apply Rle_antisym; [auto|].
  apply (largest (F v)); [|assumption]. exact (contraction_monotone v (F v) v_sub).
Qed.
End Contraction.

Theorem contraction_principle : contraction_principle_statement.
Proof.
  intros X xs gamma F Hg HF. destruct (fixed_point_exists xs gamma F Hg HF) as [v Hv].
  exists v. repeat split; [assumption| |]; intros u.
  - apply (below_fixed_point xs gamma F); assumption.
  - apply (above_fixed_point xs gamma F); assumption.
Qed.

(** * Values *)

Section Values.
Context {St Ac : Type} (states : list St) (actions : list Ac) (gamma : R).
Hypothesis discount : 0 <= gamma < 1.
Implicit Types (M : mdp St Ac) (G : (St -> R) -> St -> Ac -> R) (Q : St -> Ac -> R).

Lemma backup_contracts M : stochastic states actions M ->
  backup_contraction states actions gamma (backup states gamma M).
Proof.
  intros HM u v c _ H s a Hs Ha. unfold backup.
  pose proof (mean_shift states _ u v c (HM s a Hs Ha) H) as shift.
  apply (Rmult_le_compat_l gamma) in shift; lra.
Qed.

Lemma backup_monotone G u v : backup_contraction states actions gamma G ->
  (forall s, In s states -> u s <= v s) ->
  forall s a, In s states -> In a actions -> G u s a <= G v s a.
Proof.
  intros HG H s a Hs Ha. enough (G u s a <= G v s a + gamma * 0) by lra.
  apply HG; auto; [lra|]. intros y Hy. specialize (H y Hy). lra.
Qed.

Lemma greedy_contracts G : actions <> [] -> backup_contraction states actions gamma G ->
  monotone_contraction states gamma (fun V s => max_over actions (G V s)).
Proof. intros Hne HG u v c Hc H s Hs. apply max_over_shift; auto. Qed.

Lemma policy_operator_contracts M pi : stochastic states actions M -> is_policy states actions pi ->
  monotone_contraction states gamma (policy_operator states gamma M pi).
Proof. intros HM Hpi u v c Hc H s Hs. apply backup_contracts; auto. Qed.

Lemma optimal_operator_contracts M : actions <> [] -> stochastic states actions M ->
  monotone_contraction states gamma (optimal_operator states actions gamma M).
Proof. intros Hne HM. apply greedy_contracts, backup_contracts; assumption. Qed.

(** ** An agent's own equations *)

Lemma backup_solution_exists G : actions <> [] -> backup_contraction states actions gamma G ->
  exists Q, solves_backup states actions G Q.
Proof.
  intros Hne HG.
  destruct (fixed_point_exists _ _ _ discount (greedy_contracts G Hne HG)) as [V HV].
  exists (G V). intros s a Hs Ha.
  apply Rle_antisym; apply backup_monotone; auto; intros y Hy; rewrite (HV y Hy); apply Rle_refl.
Qed.

Lemma backup_comparison G Q1 Q2 : backup_contraction states actions gamma G ->
  (forall s a, In s states -> In a actions -> Q1 s a <= G (greedy_value actions Q1) s a) ->
  (forall s a, In s states -> In a actions -> G (greedy_value actions Q2) s a <= Q2 s a) ->
  forall s a, In s states -> In a actions -> Q1 s a <= Q2 s a.
Proof.
  intros HG H1 H2 s a Hs Ha. pose proof (in_not_nil _ _ Ha) as Hne.
  eapply Rle_trans; [apply H1; assumption|]. eapply Rle_trans; [|apply H2; assumption].
  apply backup_monotone; auto.
  apply (comparison _ _ _ discount (greedy_contracts G Hne HG));
    intros y Hy; apply max_over_le; auto; intros b Hb;
    (eapply Rle_trans; [|apply max_over_ge, Hb]); auto.
Qed.

Lemma greedy_policy_exists Q : actions <> [] ->
  exists pi, forall s, In (pi s) actions /\ greedy_value actions Q s = Q s (pi s).
Proof.
  intros Hne. exists (fun s => proj1_sig (argmax actions (Q s) Hne)).
  intros s. apply (proj2_sig (argmax actions (Q s) Hne)).
Qed.

(** ** The values of an MDP *)

Lemma policy_value_exists M pi : stochastic states actions M -> is_policy states actions pi ->
  exists V, is_policy_value states gamma M pi V.
Proof. intros HM Hpi. apply (fixed_point_exists _ gamma), policy_operator_contracts; assumption. Qed.

Lemma optimal_value_exists M : actions <> [] -> stochastic states actions M ->
  exists V, is_optimal_value states actions gamma M V.
Proof. intros Hne HM. apply (fixed_point_exists _ gamma), optimal_operator_contracts; assumption. Qed.

Lemma backup_within M rmax V s a :
  stochastic states actions M -> rewards_within states actions rmax M ->
  (forall s, In s states -> 0 <= V s <= rmax * vmax gamma) -> In s states -> In a actions ->
  0 <= backup states gamma M V s a <= rmax * vmax gamma.
Proof.
  intros HM HR HV Hs Ha. unfold backup. specialize (HR s a Hs Ha).
  destruct (mean_within states _ V _ _ (HM s a Hs Ha) HV) as [low high].
  apply (Rmult_le_compat_l gamma) in low, high; try lra.
  rewrite (vmax_unfold gamma discount). lra.
Qed.

Lemma policy_value_within M rmax pi V :
  stochastic states actions M -> rewards_within states actions rmax M ->
  is_policy states actions pi -> is_policy_value states gamma M pi V ->
  forall s, In s states -> 0 <= V s <= rmax * vmax gamma.
Proof.
  intros HM HR Hpi HV s Hs. pose proof (policy_operator_contracts M pi HM Hpi) as HF.
  assert (0 <= rmax * vmax gamma).
  { pose proof (HR s _ Hs (Hpi s Hs)). pose proof (vmax_pos gamma discount). apply Rmult_le_pos; lra. }
  split.
  - apply (below_fixed_point _ _ _ discount HF (fun _ => 0) V HV); [|assumption].
    intros y Hy. apply (backup_within M rmax); auto. intros; lra.
  - apply (above_fixed_point _ _ _ discount HF (fun _ => rmax * vmax gamma) V HV); [|assumption].
    intros y Hy. apply (backup_within M rmax); auto. intros; lra.
Qed.

Lemma backup_le_optimal M V s a : is_optimal_value states actions gamma M V ->
  In s states -> In a actions -> backup states gamma M V s a <= V s.
Proof. intros HV Hs Ha. rewrite (HV s Hs). apply max_over_ge, Ha. Qed.

Lemma optimal_policy_exists M V : actions <> [] -> is_optimal_value states actions gamma M V ->
  exists pi, is_policy states actions pi /\ is_policy_value states gamma M pi V.
Proof.
  intros Hne HV. destruct (greedy_policy_exists (backup states gamma M V) Hne) as [pi greedy].
  exists pi. split; intros s Hs; [|rewrite (HV s Hs)]; apply greedy.
Qed.

Lemma policy_value_le_optimal M pi U V : stochastic states actions M -> is_policy states actions pi ->
  is_policy_value states gamma M pi U -> is_optimal_value states actions gamma M V ->
  forall s, In s states -> U s <= V s.
Proof.
  intros HM Hpi HU HV.
  apply (above_fixed_point _ _ _ discount (policy_operator_contracts M pi HM Hpi) V U HU).
  intros s Hs. apply backup_le_optimal; auto.
Qed.

Lemma optimal_value_within M rmax V : actions <> [] ->
  stochastic states actions M -> rewards_within states actions rmax M ->
  is_optimal_value states actions gamma M V -> forall s, In s states -> 0 <= V s <= rmax * vmax gamma.
Proof.
  intros Hne HM HR HV. destruct (optimal_policy_exists M V Hne HV) as [pi [Hpi HVpi]].
  apply (policy_value_within M rmax pi); assumption.
Qed.

(** ** Simulation *)

(** If the backups of [V2] in two models are within [d], the Q values are within [d W]. *)
Lemma backup_gap_accumulates M1 M2 pi V1 V2 d :
  stochastic states actions M1 -> is_policy states actions pi ->
  is_policy_value states gamma M1 pi V1 -> is_policy_value states gamma M2 pi V2 ->
  (forall s a, In s states -> In a actions ->
     Rabs (backup states gamma M1 V2 s a - backup states gamma M2 V2 s a) <= d) ->
  forall s a, In s states -> In a actions ->
  Rabs (backup states gamma M1 V1 s a - backup states gamma M2 V2 s a) <= d * vmax gamma.
Proof.
  intros HM Hpi H1 H2 close s a Hs Ha.
  pose proof (close s a Hs Ha) as here. apply abs_le_iff in here.
  assert (Hd : 0 <= d) by lra.
  assert (HdW : 0 <= d * vmax gamma) by (apply Rmult_le_pos; [|left; apply vmax_pos]; assumption).
  pose proof (comparison_slack _ _ _ discount (policy_operator_contracts M1 pi HM Hpi)) as compare.
  assert (gaps : (forall y, In y states -> V1 y <= V2 y + d * vmax gamma) /\
                 (forall y, In y states -> V2 y <= V1 y + d * vmax gamma)).
  { split; apply compare; auto; intros y Hy; rewrite (H1 y Hy), (H2 y Hy); unfold policy_operator;
      pose proof (proj1 (abs_le_iff _ _) (close y _ Hy (Hpi y Hy))); lra. }
  pose proof (backup_contracts M1 HM _ _ _ HdW (proj1 gaps) s a Hs Ha).
  pose proof (backup_contracts M1 HM _ _ _ HdW (proj2 gaps) s a Hs Ha).
  apply abs_le_iff. rewrite (vmax_unfold gamma discount). lra.
Qed.

Lemma backup_gap M1 M2 V hi err s a :
  dist states (trans M1 s a) -> dist states (trans M2 s a) ->
  (forall y, In y states -> 0 <= V y <= hi) -> In s states ->
  l1 states (trans M1 s a) (trans M2 s a) <= err ->
  Rabs (backup states gamma M1 V s a - backup states gamma M2 V s a)
    <= Rabs (reward M1 s a - reward M2 s a) + gamma * err * hi / 2.
Proof.
  intros H1 H2 HV Hs close. pose proof (mean_gap states _ _ V hi H1 H2 HV) as gap.
  apply (Rmult_le_compat_r hi) in close; [|specialize (HV s Hs); lra].
  assert (within : Rabs (sum states (fun y => trans M1 s a y * V y)
                         - sum states (fun y => trans M2 s a y * V y)) <= err * hi / 2) by lra.
  apply abs_le_iff in within. destruct within as [low high].
  apply (Rmult_le_compat_l gamma) in low, high; try lra.
  pose proof (proj1 (abs_le_iff _ _) (Rle_refl (Rabs (reward M1 s a - reward M2 s a)))).
  apply abs_le_iff. unfold backup. lra.
Qed.
End Values.

Theorem bellman_contraction : bellman_contraction_statement.
Proof.
  intros St Ac states actions gamma M Hg Hne HM. split.
  - apply optimal_operator_contracts; assumption.
  - intros pi. apply policy_operator_contracts; assumption.
Qed.

Theorem policy_value_well_defined : policy_value_well_defined_statement.
Proof.
  intros St Ac states actions gamma rmax M pi Hg HM HR Hpi.
  destruct (policy_value_exists states actions gamma Hg M pi HM Hpi) as [V HV].
  exists V. split; [assumption|split].
  - apply (policy_value_within states actions gamma Hg M rmax pi); assumption.
  - intros U HU. eapply fixed_point_unique; eauto using policy_operator_contracts.
Qed.

Theorem optimal_value_well_defined : optimal_value_well_defined_statement.
Proof.
  intros St Ac states actions gamma M Hg Hne HM.
  destruct (optimal_value_exists states actions gamma Hg M Hne HM) as [V HV].
  exists V. repeat split; [assumption| | |].
  - intros U HU. eapply fixed_point_unique; eauto using optimal_operator_contracts.
  - apply optimal_policy_exists; assumption.
  - intros pi U Hpi HU. apply (policy_value_le_optimal states actions gamma Hg M pi); assumption.
Qed.
