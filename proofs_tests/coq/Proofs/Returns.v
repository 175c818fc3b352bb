(** Limits of returns, and the PEL paper's Lemmas 6 and 8. *)
From Coq Require Import Lra.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Returns.
From Pacmdp Require Import Proofs.Sums Proofs.Values.

(** * Sums and limits *)

Lemma sum_over_pairs {A B} (xs : list A) (ys : list B) f :
  sum (list_prod xs ys) f = sum xs (fun x => sum ys (fun y => f (x, y))).
Proof. induction xs; simpl; [|rewrite sum_app, sum_map]; congruence. Qed.

Lemma law_has_member {A} (xs : list A) p : dist xs p -> exists x, In x xs.
Proof. destruct xs as [|x rest]; [intros [_ H]; simpl in H; lra|exists x; apply in_eq]. Qed.

Lemma mean_shift_on_support {A} (xs : list A) p u v c : dist xs p ->
  (forall x, In x xs -> 0 < p x -> u x <= v x + c) ->
  sum xs (fun x => p x * u x) <= sum xs (fun x => p x * v x) + c.
Proof.
  intros Hp H. rewrite <- (mean_const xs p c Hp), <- sum_add. apply sum_le. intros x Hx.
  destruct (proj1 Hp x) as [Hpos|<-]; [|lra].
  rewrite <- Rmult_plus_distr_l. apply Rmult_le_compat_l; [lra|auto].
Qed.

Lemma limit_at_most u limit c : Un_cv u limit -> (forall n, u n <= c) -> limit <= c.
Proof.
  intros Hu H. apply Rnot_lt_le. intros above. destruct (Hu (limit - c)) as [n near]; [lra|].
  specialize (near n (le_n n)). apply Rabs_def2 in near. specialize (H n). lra.
Qed.

(** The limit is given as a function of the sequence, so that no axiom of choice is needed. *)
Lemma limit_below u c :
  {limit | Un_growing u -> (forall n, u n <= c) -> Un_cv u limit /\ limit <= c}.
Proof.
  destruct (completeness (fun r => exists n, r = Rmin (u n) c)) as [limit [upper least]].
  { exists c. intros r [n ->]. apply Rmin_r. } { exists (Rmin (u O) c), O. reflexivity. }
  exists limit. intros grows capped. split; [|apply least; intros r [n ->]; apply Rmin_r].
  apply Un_cv_crit_lub; [assumption|]. split.
  - intros r [n ->]. apply upper. exists n. rewrite Rmin_left; auto.
  - intros b Hb. apply least. intros r [n ->]. rewrite Rmin_left by auto. apply Hb. exists n. reflexivity.
Qed.

Lemma limit_with_tail u tail : (forall n k, u n <= u (n + k)%nat <= u n + tail n) ->
  exists limit, Un_cv u limit /\ forall n, 0 <= limit - u n <= tail n.
Proof.
  intros H.
  assert (grows : Un_growing u) by (intros n; rewrite <- Nat.add_1_r; apply H).
  assert (capped : forall n k, u k <= u n + tail n).
  { intros n k. pose proof (H k n). pose proof (H n k). rewrite (Nat.add_comm k n) in *. lra. }
  destruct (growing_cv u grows) as [limit cv]; [exists (u O + tail O); intros r [k ->]; apply capped|].
  exists limit. split; [assumption|]. intros n.
  pose proof (growing_ineq u limit grows cv n). pose proof (limit_at_most u limit _ cv (capped n)). lra.
Qed.

Lemma geometric_convergence u limit gamma c : 0 <= gamma < 1 ->
  (forall n, 0 <= limit - u n <= gamma ^ n * c) -> Un_cv u limit.
Proof.
  intros Hg H eps Heps. assert (Hc : 0 <= c) by (specialize (H O); simpl in H; lra).
  destruct (pow_lt_1_zero gamma) with (y := eps / (c + 1)) as [first small].
  { rewrite Rabs_pos_eq; lra. } { apply Rdiv_lt_0_compat; lra. }
  exists first. intros n Hn. specialize (small n Hn). specialize (H n).
  pose proof (pow_le gamma n (proj1 Hg)). rewrite Rabs_pos_eq in small by assumption.
  apply (Rmult_lt_compat_r (c + 1)) in small; [|lra].
  replace (eps / (c + 1) * (c + 1)) with eps in small by (field; lra).
  apply Rabs_def1; lra.
Qed.

(** From [gamma <= exp (gamma - 1)]. *)
Lemma discount_after_horizon gamma ratio H : 0 <= gamma < 1 -> 0 < ratio ->
  ln ratio / (1 - gamma) <= INR H -> gamma ^ H <= / ratio.
Proof.
  intros Hg Hratio long. apply Rle_trans with (exp (INR H * (gamma - 1))).
  - clear long. induction H as [|H IH]; [simpl; rewrite Rmult_0_l, exp_0; lra|].
    rewrite S_INR, Rmult_plus_distr_r, Rmult_1_l, exp_plus, Rmult_comm. simpl.
    pose proof (exp_ineq1_le (gamma - 1)). apply Rmult_le_compat; try apply pow_le; lra.
  - rewrite <- (exp_ln ratio), <- exp_Ropp by assumption. apply exp_le.
    apply (Rmult_le_compat_r (1 - gamma)) in long; [|lra].
    replace (ln ratio / (1 - gamma) * (1 - gamma)) with (ln ratio) in long by (field; lra). lra.
Qed.

(** * The MDP of mean rewards *)

Section Model.
Context {St Ac : Type} (states : list St) (actions : list Ac) (rewards : list R).
Variable law : outcome_law St Ac.
Hypothesis lawful : is_outcome_law states actions rewards law.
Let M := mean_mdp states rewards law.

Lemma reward_law_dist s a : In s states -> In a actions -> dist rewards (reward_law states law s a).
Proof.
  intros Hs Ha. destruct (lawful s a Hs Ha) as [Hpos Hone]. rewrite sum_over_pairs in Hone.
  split; [intros r; apply sum_nonneg; auto|exact Hone].
Qed.

Lemma mean_mdp_stochastic : stochastic states actions M.
Proof.
  intros s a Hs Ha. destruct (lawful s a Hs Ha) as [Hpos Hone].
  rewrite sum_over_pairs, sum_swap in Hone. split; [intros y; apply sum_nonneg; auto|exact Hone].
Qed.

Variable rmax : R.
Hypothesis bounded : forall r, In r rewards -> 0 <= r <= rmax.

Lemma mean_mdp_rewards : rewards_within states actions rmax M.
Proof. intros s a Hs Ha. apply mean_within; [apply reward_law_dist|]; assumption. Qed.
End Model.

(** * Lemma 6 *)

Section Family.
Context {St Ac Th : Type} (states : list St) (actions : list Ac) (rewards : list R) (gamma : R).
Variables (J : list Th) (laws : Th -> outcome_law St Ac) (V : Th -> St -> R).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis lawful : forall t, In t J -> is_outcome_law states actions rewards (laws t).

Definition best_value (s : St) : R := max_over J (fun t => V t s).

Lemma best_value_ge t s : In t J -> V t s <= best_value s.
Proof. apply (max_over_ge J (fun t => V t s)). Qed.

(** The best value is at most its own backup under any optimistic choice. *)
Lemma best_value_le_backup s t a : In s states ->
  optimistic_choice states actions rewards gamma J laws V s t a ->
  best_value s <= backup states gamma (mean_mdp states rewards (laws t)) best_value s a.
Proof.
  intros Hs (Ht & Ha & best & optimal). apply Rle_trans with (V t s).
  - apply max_over_le; eauto using in_not_nil.
  - rewrite <- optimal. apply (backup_monotone states actions gamma); auto using best_value_ge.
    apply backup_contracts, mean_mdp_stochastic; auto.
Qed.
End Family.

Theorem auxiliary_model_optimistic : auxiliary_model_optimistic_statement.
Proof.
  intros St Ac Th states actions rewards gamma J laws V theta pi VJ Hg Hlaws _ choice HVJ t s Ht Hs.
  apply Rle_trans with (best_value J V s); [apply best_value_ge, Ht|].
  refine (below_fixed_point states gamma _ Hg _ _ VJ HVJ _ s Hs).
  - apply (policy_operator_contracts states actions gamma Hg).
    + apply mean_mdp_stochastic. intros y a Hy Ha. apply Hlaws; auto. apply choice, Hy.
    + intros y Hy. apply choice, Hy.
  - intros y Hy.
    exact (best_value_le_backup states actions rewards gamma J laws V Hg Hlaws y _ _ Hy (choice y Hy)).
Qed.

(** * Lemma 8 *)

Theorem nearby_models_nearby_values : nearby_models_nearby_values_statement.
Proof.
  intros St Ac states actions rewards gamma rmax eps law1 law2 pi V1 V2
    Hg Hmax Hr Hlaw1 Hlaw2 close Hpi HV1 HV2 s Hs.
  set (d := eps * (1 - gamma) ^ 2 / rmax) in *.
  pose proof (mean_mdp_stochastic _ _ _ _ Hlaw1) as HM1.
  pose proof (mean_mdp_stochastic _ _ _ _ Hlaw2) as HM2.
  assert (range : forall y, In y states -> 0 <= V2 y <= rmax * vmax gamma)
    by (eapply policy_value_within; eauto using mean_mdp_rewards).
  replace (eps / 2) with ((d * rmax / 2 + gamma * d * (rmax * vmax gamma) / 2) * vmax gamma)
    by (unfold d, vmax; field; lra).
  rewrite (HV1 s Hs), (HV2 s Hs). apply (backup_gap_accumulates states actions gamma Hg _ _ pi); auto.
  intros y a Hy Ha. destruct (close y a Hy Ha) as [close_rewards close_states].
  eapply Rle_trans; [apply (backup_gap states gamma Hg _ _ V2 (rmax * vmax gamma) d); auto|].
  apply Rplus_le_compat_r.
  eapply Rle_trans; [apply (mean_gap rewards _ _ (fun r => r) rmax); eauto using reward_law_dist|].
  apply (Rmult_le_compat_r rmax) in close_rewards; lra.
Qed.
