(** Guarantees in other units of reward, and at an epsilon that no loss can exceed. *)
From Coq Require Import Lra FunctionalExtensionality.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Trees Statements.Support.
From Pacmdp Require Import Statements.Factored Statements.FactoredNumbers Statements.Rewards.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Runs Proofs.TreeSimulation Proofs.Support.

Section Run.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out).
Context (gamma : R) (E : world St Ac Out) (start : St) (agent : list (step St Ac Out) -> Ac -> R).
Context (restart : list (step St Ac Out) -> Ac -> Out -> St -> R).
Local Notation steps := (all_steps states actions outcomes).
Local Notation law := (step_law E start agent restart).
Local Notation now := (state_after E start).
Local Notation partial M := (agent_return states actions outcomes gamma M start agent restart).

Lemma never_mistaken optimal value eps : (forall h, incl h steps -> optimal (now h) - eps <= value h) ->
  forall horizon,
  hit steps law (fun h => if Rlt_dec 0 (mistakes_in E start optimal value eps h) then true else false) horizon [] = 0.
Proof.
  intros close. assert (none : forall h, incl h steps -> mistakes_in E start optimal value eps h = 0).
  { induction h as [|x h IH]; [easy|]. intros [_ Hh]%incl_cons_inv. cbn [mistakes_in]. rewrite (IH Hh).
    specialize (close h Hh). destruct Rlt_dec; lra. }
  intros horizon. generalize (incl_nil_l steps). generalize (@nil (step St Ac Out)).
  induction horizon as [|n IH]; intros h Hh; cbn [hit]; rewrite (none h Hh); destruct Rlt_dec; try lra.
  rewrite (sum_ext_in _ _ (fun _ => 0)); [apply sum_zero|]. intros x Hx. rewrite IH by now apply incl_cons. ring.
Qed.

Variables (scaled : St -> Ac -> Out -> R) (low width : R).
Local Notation U := (World (chance E) scaled (successor E)).
Hypothesis laws : forall s a, dist outcomes (chance E s a).
Hypothesis run_ok : proper_run states actions start agent restart.
Hypothesis means : forall s a, sum outcomes (fun o => chance E s a o * pay E s a o)
  = low + width * sum outcomes (fun o => chance E s a o * scaled s a o).
Hypothesis endless : low = 0 \/ (forall s a o, successor E s a o <> None).

Lemma onward_in_units c V V' s a o : (forall y, V y = low * c + width * V' y) ->
  onward V (successor E s a o) = low * c + width * onward V' (successor E s a o).
Proof.
  intros same. destruct (successor E s a o) eqn:next; [apply same|].
  destruct endless as [-> | goes_on]; [simpl; ring | now destruct (goes_on s a o)].
Qed.

Lemma step_in_units c later later' s a : (forall o, later o = low * c + width * later' o) ->
  sum outcomes (fun o => chance E s a o * (pay E s a o + gamma * later o))
  = low * (1 + gamma * c) + width * sum outcomes (fun o => chance E s a o * (scaled s a o + gamma * later' o)).
Proof.
  intros same.
  rewrite (sum_ext _ _ (fun o => chance E s a o * pay E s a o + chance E s a o * (gamma * low * c)
    + width * (chance E s a o * (scaled s a o + gamma * later' o)) - width * (chance E s a o * scaled s a o)))
    by (intros o; rewrite same; ring).
  rewrite sum_sub, !sum_add, !sum_scale, means, (mean_const _ _ _ (laws s a)). ring.
Qed.

Lemma mean_in_units {A} (xs : list A) p f f' c : dist xs p -> (forall x, f x = c + width * f' x) ->
  sum xs (fun x => p x * f x) = c + width * sum xs (fun x => p x * f' x).
Proof.
  intros proper same. rewrite <- (mean_const _ _ c proper), <- sum_scale, <- sum_add.
  apply sum_ext. intros x. rewrite same. ring.
Qed.

Lemma mean_of_step {A} (xs : list A) p r f : dist xs p ->
  sum xs (fun x => p x * (r + gamma * f x)) = r + gamma * sum xs (fun x => p x * f x).
Proof.
  intros proper. rewrite <- (mean_const _ _ r proper) at 1. rewrite <- sum_scale, <- sum_add.
  apply sum_ext. intros x. ring.
Qed.

Lemma return_in_units : gamma < 1 -> forall k h,
  partial E k h = low * ((1 - gamma ^ k) * vmax gamma) + width * partial U k h.
Proof.
  intros discount. induction k as [|k IH]; intros h; cbn [agent_return]; [ring|].
  rewrite !step_mean_nested. destruct (proj2 run_ok h) as [picks restarts].
  apply mean_in_units; [easy|]. intros a. change (state_after U) with (state_after E). cbn [taken seen chance pay successor].
  rewrite (sum_ext _ _ _ (fun o => f_equal (Rmult _) (mean_of_step _ _ _ _ (restarts a o)))).
  symmetry. rewrite (sum_ext _ _ _ (fun o => f_equal (Rmult _) (mean_of_step _ _ _ _ (restarts a o)))). symmetry.
  replace ((1 - gamma ^ S k) * vmax gamma) with (1 + gamma * ((1 - gamma ^ k) * vmax gamma))
    by (unfold vmax; simpl; field; lra).
  apply step_in_units. intros o. apply mean_in_units; [easy|]. intros s. apply onward_in_units. intros _. apply IH.
Qed.

Lemma optimal_in_units V : gamma < 1 -> 0 < width -> is_optimal states actions outcomes gamma E V ->
  is_optimal states actions outcomes gamma U (fun s => (V s - low * vmax gamma) / width).
Proof.
  intros discount wide best s Hs. set (V' := fun s => (V s - low * vmax gamma) / width).
  assert (same : forall a, lookahead outcomes gamma E V s a = low * vmax gamma + width * lookahead outcomes gamma U V' s a).
  { intros a. replace (vmax gamma) with (1 + gamma * vmax gamma) by (unfold vmax; field; lra).
    apply step_in_units. intros o. apply onward_in_units. intros y. unfold V'. field. lra. }
  pose proof (some_action _ _ _ _ _ run_ok) as some.
  enough (V s = low * vmax gamma + width * max_over actions (lookahead outcomes gamma U V' s)) as -> by (field; lra).
  rewrite (best s Hs). apply Rle_antisym.
  - apply max_over_le; [easy|]. intros a Ha. rewrite same.
    pose proof (max_over_ge _ (lookahead outcomes gamma U V' s) a Ha). nra.
  - destruct (argmax actions (lookahead outcomes gamma U V' s) some) as (a & Ha & ->). rewrite <- same.
    now apply max_over_ge.
Qed.
End Run.

Lemma powers_vanish gamma : 0 <= gamma < 1 -> Un_cv (pow gamma) 0.
Proof.
  intros discount e He. destruct (pow_lt_1_zero gamma ltac:(rewrite Rabs_pos_eq; lra) e He) as [n small].
  exists n. intros k Hk. unfold R_dist. rewrite Rminus_0_r. auto.
Qed.

Theorem reward_units : reward_units_statement.
Proof.
  intros St Ac Out states actions outcomes gamma E start agent restart scaled low width eps delta count mean
    discount wide laws run_ok means endless holds optimal best.
  eapply optimal_in_units in best; eauto; [|easy]. destruct (holds _ best) as (value & limit & few).
  exists (fun h => low * ((1 - 0) * vmax gamma) + width * value h). split.
  - intros h. erewrite (functional_extensionality (fun k => agent_return _ _ _ _ _ _ _ _ k h))
      by (intros k; eapply return_in_units; eauto; easy).
    apply CV_plus; repeat apply CV_mult; try apply CV_minus; auto using constant_converges, powers_vanish.
  - intros horizon. eapply Rle_trans; [right | apply (few horizon)]. f_equal. extensionality h.
    match goal with |- (if Rlt_dec _ ?x then _ else _) = (if Rlt_dec _ ?y then _ else _) => enough (x = y) as -> by easy end.
    induction h as [|x h IH]; [easy|]. cbn [mistakes_in]. rewrite IH. f_equal.
    change (state_after (World _ _ _)) with (state_after E). set (best_now := optimal _).
    assert (best_now = low * vmax gamma + width * ((best_now - low * vmax gamma) / width)) by (field; lra).
    generalize dependent ((best_now - low * vmax gamma) / width). intros. do 2 destruct Rlt_dec; easy || nra.
Qed.

Lemma any_rule_beyond_span {St Ac} (F : factored_mdp St Ac) states actions gamma m G eps delta :
  0 <= gamma < 1 -> vmax gamma <= eps -> 0 < delta -> rule_is_pac F states actions gamma m G eps delta 0.
Proof.
  intros discount wide Hdelta Out outcomes E shown start agent restart [proper _] run_ok _.
  apply pac_intro; try easy. intros optimal best horizon. rewrite never_mistaken; [lra|]. intros h Hh.
  pose proof (optimal_range _ _ _ _ _ discount proper _ (some_action _ _ _ _ _ run_ok) best _
                (state_after_in _ _ _ _ _ _ _ proper run_ok h Hh)).
  pose proof (agent_value_range _ _ _ _ _ _ _ _ discount proper run_ok h). lra.
Qed.

Theorem factored_beyond_span : factored_beyond_span_statement.
Proof.
  intros kinds gamma eps delta discount wide Hdelta.
  unfold rmax_guarantee, ie_guarantee, ie0_guarantee. repeat apply conj; intros; now apply any_rule_beyond_span.
Qed.

Theorem support_beyond_span : support_beyond_span_statement.
Proof.
  intros kinds k gamma eps delta discount wide Hdelta
    St Ac states actions outcomes size law trees top start agent restart holds_zero model leaves _ run_ok _ optimal best.
  edestruct (@tree_value_exists St Ac) as (value & limit & _); eauto. exists value. split; [exact limit|].
  intros horizon. rewrite never_mistaken; [lra|]. intros h Hh.
  assert (high : in_range gamma top (optimal (state_after (tree_world size law trees) start h))).
  { eapply tree_optimal_range; eauto using some_action. eapply tree_state_in; eauto. }
  assert (low : (top - 1) * vmax gamma <= value h).
  { eapply Rle_cv_lim; [|apply constant_converges | apply limit]. intros n. cbv beta. eapply partial_in_range; eauto. }
  destruct high. lra.
Qed.
