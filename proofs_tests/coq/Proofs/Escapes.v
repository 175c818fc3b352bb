(** Events that almost always hold, and the count of steps near an escape, on any tree of histories. *)
From Coq Require Import Lra Lia Bool Classical.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Mistakes.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Returns Proofs.Ville Proofs.Discovery Proofs.Runs.

Lemma exceeds_true x bound : exceeds x bound = true <-> bound < x.
Proof. unfold exceeds. destruct Rlt_dec; split; easy. Qed.

Lemma exceeds_false x bound : exceeds x bound = false -> x <= bound.
Proof. unfold exceeds. destruct Rlt_dec; [easy | lra]. Qed.

Lemma law_has_support {A} (xs : list A) p : dist xs p -> exists x, In x xs /\ 0 < p x.
Proof.
  intros [_ total]. apply NNPP. intros none.
  enough (sum xs p <= sum xs (fun _ => 0)) by (rewrite sum_zero in *; lra).
  apply sum_le. intros x Hx. apply Rnot_lt_le. intros positive. apply none. now exists x.
Qed.

Lemma below_every_power gamma x c : 0 <= gamma < 1 -> (forall k, x <= gamma ^ k * c) -> x <= 0.
Proof.
  intros discounted small. apply Rnot_lt_le. intros positive.
  assert (Hc : 0 < c) by (specialize (small O); simpl in small; lra).
  destruct (pow_lt_1_zero gamma) with (y := x / c) as [k Hk];
    [rewrite Rabs_pos_eq; lra | now apply Rdiv_lt_0_compat |].
  specialize (Hk k (le_n k)). apply Rabs_def2 in Hk as [Hk _]. specialize (small k).
  apply (Rmult_lt_compat_r c) in Hk; [|easy]. replace (x / c * c) with x in Hk by (field; lra). lra.
Qed.

Section Tree.
Context {A : Type} (xs : list A) (p : list A -> A -> R).
Hypothesis lawful : kernel xs p.

(** * Histories that can occur *)

Lemma can_occur_next h x : can_occur xs p h -> In x xs -> 0 < p h x -> can_occur xs p (x :: h).
Proof. intros [Hh Hlik] Hx Hp. split; [now apply incl_cons | simpl; nra]. Qed.

Lemma can_occur_past h x : can_occur xs p (x :: h) -> can_occur xs p h.
Proof.
  intros [Hh Hlik]. split; [now apply incl_cons_inv in Hh|].
  simpl in Hlik. destruct (lik_nonneg xs p h lawful) as [|zero]; [easy|]. rewrite <- zero in Hlik. lra.
Qed.

Lemma hit_never horizon h : hit xs p (fun _ => false) horizon h = 0.
Proof.
  revert h. induction horizon as [|k IH]; intros h; simpl; [easy|].
  rewrite (sum_ext _ _ (fun _ => 0)); [apply sum_zero|]. intros x. rewrite IH. ring.
Qed.

Lemma hit_ever_same stop horizon : forall h, ever stop h = stop h ->
  hit xs p (ever stop) horizon h = hit xs p stop horizon h.
Proof.
  induction horizon as [|k IH]; intros h same; cbn [hit]; rewrite same; [easy|].
  destruct (stop h); [easy|]. apply sum_ext. intros x. rewrite IH; [easy|].
  cbn [ever]. rewrite same. apply orb_false_r.
Qed.

Lemma always_except_weaken delta (good better : list A -> Prop) :
  (forall h, can_occur xs p h -> better h -> good h) ->
  always_except xs p delta better -> always_except xs p delta good.
Proof. intros weaker (bad & rare & otherwise). exists bad. split; auto. Qed.

Lemma always_except_and delta delta' (good good' : list A -> Prop) :
  always_except xs p delta good -> always_except xs p delta' good' ->
  always_except xs p (delta + delta') (fun h => good h /\ good' h).
Proof.
  intros (bad & rare & otherwise) (bad' & rare' & otherwise'). exists (fun h => bad h || bad' h). split.
  - intros horizon. eapply Rle_trans; [apply (hit_or xs p _ bad bad'); [easy | intros h; apply orb_prop]|].
    apply Rplus_le_compat; auto.
  - intros h Hh [? ?]%orb_false_elim. auto.
Qed.

Lemma always_except_sure delta (good : list A -> Prop) : 0 <= delta ->
  (forall h, can_occur xs p h -> good h) -> always_except xs p delta good.
Proof. intros Hdelta sure. exists (fun _ => false). split; [intros; now rewrite hit_never | auto]. Qed.

(** The union bound. *)
Lemma always_except_all {B} (ys : list B) delta (good : B -> list A -> Prop) :
  (forall y, In y ys -> always_except xs p (delta y) (good y)) ->
  always_except xs p (sum ys delta) (fun h => forall y, In y ys -> good y h).
Proof.
  induction ys as [|y ys IH]; intros each; [apply always_except_sure; [apply Rle_refl | easy]|].
  eapply always_except_weaken; [|apply always_except_and; [apply each, in_eq | apply IH; auto using in_cons]].
  intros h _ [first rest] z [<- | Hz]; auto.
Qed.

Lemma always_except_hit delta stop : always_except xs p delta (fun h => stop h = false) ->
  forall horizon, hit xs p stop horizon [] <= delta.
Proof.
  intros (bad & rare & otherwise) horizon. eapply Rle_trans; [|apply (rare horizon)].
  apply hit_le_possible; [easy|]. intros h Hh Hlik stopped. specialize (otherwise h (conj Hh Hlik)).
  destruct (bad h); [easy|]. now rewrite otherwise in stopped.
Qed.

Lemma rarely_more_than_intro bound delta test :
  always_except xs p delta (fun h => INR (steps_with test h) <= bound) -> rarely_more_than xs p bound delta test.
Proof.
  intros few horizon. apply always_except_hit. revert few. apply always_except_weaken.
  intros h _. unfold exceeds. destruct Rlt_dec; [lra | easy].
Qed.

(** If one test almost always implies another, it holds on no more steps. *)
Lemma always_fewer_steps delta test wider :
  always_except xs p delta (fun h => test h = true -> wider h = true) ->
  always_except xs p delta (fun h => (steps_with test h <= steps_with wider h)%nat).
Proof.
  intros (bad & rare & implied). exists (ever bad). split.
  - intros horizon. now rewrite hit_ever_same by apply orb_false_r.
  - induction h as [|x h IH]; intros Hh never; [easy|]. apply can_occur_past in Hh.
    cbn [ever] in never. apply orb_false_elim in never as [_ never]. specialize (IH Hh never).
    assert (now : bad h = false) by (destruct h; now apply orb_false_elim in never).
    specialize (implied h Hh now). simpl. destruct (test h); [rewrite implied by easy|]; lia.
Qed.

Lemma rarely_more_than_implied bound delta delta' test wider :
  always_except xs p delta (fun h => test h = true -> wider h = true) ->
  rarely_more_than xs p bound delta' wider -> rarely_more_than xs p bound (delta + delta') test.
Proof.
  intros fewer%always_fewer_steps few. apply rarely_more_than_intro.
  eapply always_except_weaken; [|apply (always_except_and _ _ _ (fun h => INR (steps_with wider h) <= bound) fewer)].
  - intros h _ [less%le_INR small]. lra.
  - eexists. split; [exact few|]. intros h _. apply exceeds_false.
Qed.

(** * The steps near an escape *)

Variables (gamma : R) (escape : list A -> A -> bool).
Hypothesis discounted : 0 <= gamma < 1.
Local Notation partial := (escape_weight xs p gamma escape).
Local Notation escapes h := (INR (escapes_in escape h)).

Lemma partial_weight_range k h : 0 <= partial k h <= 1.
Proof.
  revert h. induction k as [|k IH]; intros h; simpl; [lra|]. apply mean_within; [easy|].
  intros x _. specialize (IH (x :: h)). destruct escape; nra.
Qed.

(** u, the expectation of gamma^(the wait for the step that escapes). *)
Definition nearness (h : list A) : R := proj1_sig (limit_below (fun k => partial k h) 1).
Local Notation u := nearness.

Lemma nearness_limit : is_limit partial u.
Proof.
  intros h. apply (proj2_sig (limit_below (fun k => partial k h) 1)); intros k; [|apply partial_weight_range].
  revert h. induction k as [|k IH]; intros h; [apply partial_weight_range|].
  apply mean_le; [easy|]. intros x _. destruct escape; [lra|]. apply Rmult_le_compat_l; [lra | apply IH].
Qed.

Lemma nearness_range h : 0 <= u h <= 1.
Proof.
  split; [|apply (limit_at_most _ _ _ (nearness_limit h)); intros; apply partial_weight_range].
  apply (Rle_cv_lim (fun k => proj1 (partial_weight_range k h)) (constant_converges 0) (nearness_limit h)).
Qed.

Lemma nearness_step h : u h = sum xs (fun x => p h x * if escape h x then 1 else gamma * u (x :: h)).
Proof.
  apply (limit_of_recursion _ _ _ (nearness_limit h)). simpl. apply sum_converges. intros x _.
  apply CV_mult; [apply constant_converges|]. destruct escape; [apply constant_converges|].
  apply CV_mult; [apply constant_converges | apply nearness_limit].
Qed.

Lemma nearness_after_last_escape zeta : (forall h, can_occur xs p h -> escapes h <= zeta) ->
  forall h, can_occur xs p h -> zeta < escapes h + 1 -> u h <= 0.
Proof.
  intros few h Hh spent. apply (limit_at_most _ _ _ (nearness_limit h)). intros k. revert h Hh spent.
  induction k as [|k IH]; intros h Hh spent; simpl; [lra|].
  eapply Rle_trans; [apply (mean_shift_on_support xs (p h) _ (fun _ => 0) 0); [easy|]|rewrite mean_const by easy; lra].
  intros x Hx Hp. pose proof (can_occur_next h x Hh Hx Hp) as next.
  specialize (few _ next). specialize (IH _ next). cbn [escapes_in] in few, IH. rewrite plus_INR in few, IH.
  destruct (escape h x); simpl in few, IH; [lra|]. assert (partial k (x :: h) <= 0) by (apply IH; lra). nra.
Qed.

Section Supermartingale.
Variables level c : R.
Hypothesis Hlevel : 0 <= level.
Hypothesis Hc : 0 < c < 1.
Let rate := c * level * (1 - gamma).
Let near h := exceeds (u h) level.
Let stake h := exp (rate * INR (steps_with near h)) * (1 - c) ^ escapes_in escape h.
Let wealth h := stake h * (1 - gamma * c * u h).

Lemma stake_pos h : 0 < stake h.
Proof. apply Rmult_lt_0_compat; [apply exp_pos | apply pow_lt; lra]. Qed.

Lemma reserve_range h : 1 - c <= 1 - gamma * c * u h <= 1.
Proof. pose proof (nearness_range h). assert (0 <= gamma * u h <= 1) by nra. nra. Qed.

(** An escape costs a factor 1 - c. Without one, u grows on average, and that pays for exp(rate). *)
Lemma wealth_step h : sum xs (fun x => p h x * wealth (x :: h)) <= wealth h.
Proof.
  set (gain := if near h then exp rate else 1). pose proof (stake_pos h) as positive.
  assert (Hgain : 0 < stake h * gain).
  { apply Rmult_lt_0_compat; [easy|]. unfold gain. destruct (near h); [apply exp_pos | lra]. }
  apply Rle_trans with (stake h * gain * (1 - c * u h)).
  - replace (1 - c * u h) with (sum xs (p h) - c * u h) by now rewrite (proj2 (lawful h)).
    rewrite (nearness_step h), <- sum_scale, <- sum_sub, <- sum_scale. apply sum_le. intros x _.
    replace (wealth (x :: h))
      with (stake h * gain * ((if escape h x then 1 - c else 1) * (1 - gamma * c * u (x :: h)))).
    + pose proof (reserve_range (x :: h)) as reserve.
      pose proof (Rmult_le_pos _ _ (proj1 (lawful h) x) (Rlt_le _ _ Hgain)) as weight.
      destruct (escape h x); [|lra]. assert (less : (1 - c) * (1 - gamma * c * u (x :: h)) <= 1 - c) by nra.
      apply (Rmult_le_compat_l _ _ _ weight) in less. lra.
    + unfold wealth, stake, gain. cbn [steps_with escapes_in].
      rewrite plus_INR, Rmult_plus_distr_l, exp_plus, pow_add.
      destruct (near h), (escape h x); simpl; rewrite ?Rmult_1_r, ?Rmult_0_r, ?exp_0; ring.
  - rewrite Rmult_assoc. apply Rmult_le_compat_l; [lra|]. unfold gain. clear Hgain gain positive.
    pose proof (nearness_range h) as range. pose proof (reserve_range h) as reserve.
    assert (Hcost : 0 <= c * (1 - gamma)) by (clear - Hc discounted; nra).
    destruct (near h) eqn:close; [|clear - range Hcost; nra]. apply exceeds_true in close.
    assert (pays : 0 <= rate <= c * u h * (1 - gamma)) by (unfold rate; clear - close Hcost Hlevel; nra).
    assert (shrinks : 1 - c * u h <= exp (- rate) * (1 - gamma * c * u h)).
    { pose proof (exp_ineq1_le (- rate)) as tangent. clearbody rate. clear - tangent pays reserve Hc. nra. }
    apply (Rmult_le_compat_l (exp rate)) in shrinks; [|left; apply exp_pos].
    rewrite <- Rmult_assoc, <- exp_plus, Rplus_opp_r, exp_0 in shrinks. lra.
Qed.

(** The steps near an escape are paid for by the escapes so far, and by one more if one may yet come. *)
Lemma few_near_steps y : always_except xs p (exp (- y)) (fun h => forall zeta,
  escapes h + 1 <= zeta \/ escapes h <= zeta /\ u h <= 0 ->
  c * level * (1 - gamma) * INR (steps_with (fun w => exceeds (u w) level) h) <= y - zeta * ln (1 - c)).
Proof.
  exists (fun h => exceeds (wealth h) (exp y)). split.
  - intros horizon. apply (Rmult_le_reg_l (exp y)); [apply exp_pos|]. rewrite <- exp_plus, Rplus_opp_r, exp_0.
    eapply Rle_trans; [apply (ville xs p wealth); [easy | | apply wealth_step |]|].
    + intros h. apply Rmult_le_pos; [left; apply stake_pos | pose proof (reserve_range h); lra].
    + intros h rich%exceeds_true. lra.
    + unfold wealth, stake. simpl. rewrite Rmult_0_r, exp_0. pose proof (reserve_range []). lra.
  - intros h _ poor%exceeds_false zeta paid. fold rate near.
    assert (negative : ln (1 - c) < 0) by (rewrite <- ln_1; apply ln_increasing; lra).
    assert (reserve : exp ((zeta - escapes h) * ln (1 - c)) <= 1 - gamma * c * u h).
    { destruct paid as [spare | [spent none]].
      - eapply Rle_trans; [|apply reserve_range]. rewrite <- (exp_ln (1 - c)) at 2 by lra.
        apply exp_le. clear - spare negative. nra.
      - replace (u h) with 0 by (pose proof (nearness_range h); lra). rewrite Rmult_0_r, Rminus_0_r.
        rewrite <- exp_0 at 2. apply exp_le. clear - spent negative. nra. }
    apply (Rmult_le_compat_l _ _ _ (Rlt_le _ _ (stake_pos h))) in reserve. fold (wealth h) in reserve.
    unfold stake in reserve. rewrite <- Rpower_pow in reserve by lra. unfold Rpower in reserve.
    rewrite <- !exp_plus in reserve. apply Rnot_lt_le. intros many.
    eapply (Rlt_not_le _ _ (exp_increasing y _ _)), Rle_trans; [exact reserve | exact poor].
    Unshelve. lra.
Qed.
End Supermartingale.
End Tree.
