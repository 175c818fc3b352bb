(** If each flagged step is likely to use up a unit of a finite budget within H steps, few steps are flagged.
    Open a block of H steps at each flagged step outside a block, and apply Chernoff's method to the blocks. *)
From Coq Require Import ClassicalEpsilon.
From Pacmdp Require Import Statements.Basics Statements.Divergence Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.KlTail.

Lemma holds_spec (P : Prop) : Bool.reflect P (holds P).
Proof. unfold holds. destruct excluded_middle_informative; constructor; assumption. Qed.

Lemma holds_true (P : Prop) : holds P = true <-> P.
Proof. destruct (holds_spec P); intuition discriminate. Qed.

Definition holds_elim P := proj1 (holds_true P).
Definition holds_intro P := proj2 (holds_true P).

Lemma floor_range x : floor x <= x < floor x + 1.
Proof. unfold floor. pose proof (base_Int_part x). lra. Qed.

Lemma ceiling_range x : x <= ceiling x < x + 1.
Proof. unfold ceiling. pose proof (floor_range (- x)). lra. Qed.

Lemma whole_le (m n : Z) : IZR m < IZR n + 1 -> IZR m <= IZR n.
Proof. intros H. apply IZR_le, Z.lt_succ_r, lt_IZR. rewrite succ_IZR. exact H. Qed.

Lemma floor_natural x : 0 <= x -> exists n, floor x = INR n.
Proof.
  intros Hx. exists (Z.to_nat (Int_part x)). rewrite INR_IZR_INZ, Z2Nat.id; [reflexivity|].
  apply le_IZR, whole_le. pose proof (floor_range x). unfold floor in *. lra.
Qed.

Lemma ln_mono x y : 0 < x -> x <= y -> ln x <= ln y.
Proof. intros Hx [Hlt| ->]; [left; apply ln_increasing; assumption|lra]. Qed.

Lemma ln_above_one x : 1 < x -> 0 < ln x.
Proof. intros Hx. rewrite <- ln_1. apply ln_increasing; lra. Qed.

Lemma ln_below_line x : 0 < x -> ln x <= x - 1.
Proof. intros Hx. pose proof (exp_ineq1_le (ln x)) as H. rewrite exp_ln in H; lra. Qed.

Lemma earlier_refl {A} (h : list A) : earlier h h.
Proof. exists []. reflexivity. Qed.

Lemma earlier_cons {A} (g h : list A) x : earlier g h -> earlier g (x :: h).
Proof. intros [w ->]. exists (x :: w). reflexivity. Qed.

Lemma earlier_length {A} (g h : list A) : earlier g h -> (length g <= length h)%nat.
Proof. intros [w ->]. rewrite app_length. lia. Qed.

Lemma earlier_trans {A} (f g h : list A) : earlier f g -> earlier g h -> earlier f h.
Proof. intros [u ->] [w ->]. exists (w ++ u). apply app_assoc. Qed.

Lemma earlier_induction {A} (g : list A) (P : list A -> Prop) :
  P g -> (forall x h, earlier g h -> P h -> P (x :: h)) -> forall h, earlier g h -> P h.
Proof. intros base step h [w ->]. induction w as [|x w IH]; [exact base|apply step; [exists w|]; auto]. Qed.

Lemma tally_earlier {A} (P : list A -> A -> Prop) g h : earlier g h -> (tally P g <= tally P h)%nat.
Proof. revert h. apply earlier_induction; intros; simpl; lia. Qed.

Lemma tally_le {A} (P Q : list A -> A -> Prop) h : (forall g x, earlier g h -> P g x -> Q g x) ->
  (tally P h <= tally Q h)%nat.
Proof.
  induction h as [|x h IH]; intros implies; simpl; [lia|]. apply Nat.add_le_mono; [|auto using earlier_cons].
  destruct (holds_spec (P h x)); [rewrite holds_intro by auto using earlier_cons, earlier_refl|]; lia.
Qed.

Section Tree.
Context {A : Type} (xs : list A) (law : list A -> A -> R).
Hypothesis lawful : kernel xs law.

Definition reachable (h : list A) : Prop := incl h xs /\ 0 < lik law h.

Lemma reachable_cons x h : reachable (x :: h) <-> reachable h /\ In x xs /\ 0 < law h x.
Proof.
  unfold reachable. simpl. pose proof (lik_nonneg xs law h lawful). pose proof (proj1 (lawful h) x). split.
  - intros [listed positive]. apply incl_cons_inv in listed. repeat split; try tauto; nra.
  - intros ((listed & positive) & Hx & step). split; [apply incl_cons; assumption|nra].
Qed.

Lemma reachable_nil : reachable [].
Proof. split; [apply incl_nil_l|simpl; lra]. Qed.

Lemma reachable_earlier g h : earlier g h -> reachable h -> reachable g.
Proof.
  revert h. apply (earlier_induction g (fun h => reachable h -> reachable g)); [auto|].
  intros x h _ IH H%reachable_cons. tauto.
Qed.

Lemma mean_le_on_support h u v : (forall x, In x xs -> 0 < law h x -> u x <= v x) ->
  sum xs (fun x => law h x * u x) <= sum xs (fun x => law h x * v x).
Proof.
  intros H. apply sum_le. intros x Hx. destruct (proj1 (lawful h) x) as [positive|<-]; [|lra].
  apply Rmult_le_compat_l; [lra|auto].
Qed.

(** Only the continuations of [h] that can occur matter. *)
Lemma hit_le_from stop stop' n h : reachable h ->
  (forall g, earlier h g -> reachable g -> stop g = true -> stop' g = true) ->
  hit xs law stop n h <= hit xs law stop' n h.
Proof.
  revert h. induction n as [|n IH]; intros h Hh implies; pose proof (implies h (earlier_refl h) Hh) as now;
    (destruct (stop' h) eqn:stopped; [rewrite (hit_now xs law stop') by exact stopped; apply hit_range, lawful|]);
    simpl; rewrite stopped; destruct (stop h); try (discriminate (now eq_refl)); [lra|].
  apply mean_le_on_support. intros x Hx positive. apply IH; [apply reachable_cons; auto|].
  intros g Hg. apply implies, (earlier_trans _ (x :: h)), Hg. apply earlier_cons, earlier_refl.
Qed.

Lemma hit_never stop n h : reachable h -> (forall g, earlier h g -> reachable g -> stop g <> true) ->
  hit xs law stop n h <= 0.
Proof.
  intros Hh never. apply Rle_trans with (hit xs law (fun _ => false) n h).
  - apply hit_le_from; [exact Hh|]. intros g Hg can stops. destruct (never g Hg can stops).
  - clear Hh never. revert h. induction n as [|n IH]; intros h; simpl; [lra|]. apply mean_le_const; auto.
Qed.

Lemma hit_longer stop n h : hit xs law stop n h <= hit xs law stop (S n) h.
Proof.
  revert h. induction n as [|n IH]; intros h; [|remember (S n) as m; rewrite Heqm at 1];
    cbn [hit]; destruct (stop h); try lra.
  - apply mean_ge_const; [apply lawful|]. intros x _. destruct (stop (x :: h)); lra.
  - apply mean_le; auto.
Qed.

(** To have stopped at some earlier point is to stop. *)
Lemma hit_ever stop n : hit xs law (ever stop) n [] = hit xs law stop n [].
Proof.
  assert (first : ever stop (@nil A) = stop []) by apply Bool.orb_false_r. revert first. generalize (@nil A).
  induction n as [|n IH]; intros h same; cbn [hit]; rewrite same; destruct (stop h); try reflexivity.
  apply sum_ext. intros x. rewrite IH; [reflexivity|]. cbn [ever]. rewrite same. apply Bool.orb_false_r.
Qed.

Section Budget.
Variables (flagged : list A -> Prop) (budget : list A -> R) (H : nat) (p : R).
Hypothesis positive_chance : 0 < p.
Hypothesis budget_nonneg : forall h, reachable h -> 0 <= budget h.
Hypothesis budget_falls : forall x h, reachable (x :: h) -> budget (x :: h) <= budget h.
Let spent h g := holds (budget g <= budget h - 1).
Hypothesis likely : forall h, reachable h -> flagged h -> p <= hit xs law (spent h) H h.

Let flags := tally (fun h (_ : A) => flagged h).
Let beyond limit h := limit <? flags h.

Lemma flagged_budget h : reachable h -> flagged h -> 1 <= budget h /\ p <= 1.
Proof.
  intros Hh flag. pose proof (likely h Hh flag). pose proof (hit_range xs law (spent h) H h lawful).
  split; [|lra]. apply Rnot_lt_le. intros low. enough (hit xs law (spent h) H h <= 0) by lra.
  apply hit_never; [exact Hh|]. intros g _ Hg used%holds_elim. specialize (budget_nonneg g Hg). lra.
Qed.

Lemma beyond_step limit n h : (flags h <= limit)%nat ->
  hit xs law (beyond limit) (S n) h = sum xs (fun x => law h x * hit xs law (beyond limit) n (x :: h)).
Proof. intros few%Nat.ltb_ge. cbn [hit]. unfold beyond at 1. rewrite few. reflexivity. Qed.

Variable c : R.
Hypothesis tilt : 0 < c < 1.
Let rate := - ln (1 - c).

(** After [h], more than [blocks] further blocks are unlikely. *)
Let unlikely (blocks : nat) : Prop := forall limit n h, reachable h -> (flags h + H * blocks <= limit)%nat ->
  hit xs law (beyond limit) n h <= exp (rate * budget h - (INR blocks + 1) * (p * c)).

Lemma rate_above : c <= rate.
Proof. pose proof (ln_below_line (1 - c)). unfold rate. lra. Qed.

(** Wait for the first flagged step. *)
Lemma unlikely_from_flag blocks :
  (forall limit n h, reachable h -> flagged h -> (flags h + H * blocks <= limit)%nat ->
     hit xs law (beyond limit) n h <= exp (rate * budget h - (INR blocks + 1) * (p * c))) ->
  unlikely blocks.
Proof.
  intros at_flag limit n. induction n as [|n IH]; intros h Hh few.
  - simpl. unfold beyond. rewrite (proj2 (Nat.ltb_ge _ _)) by lia. left. apply exp_pos.
  - destruct (holds_spec (flagged h)) as [flag|quiet]; [auto|]. rewrite beyond_step by lia.
    rewrite <- (mean_const xs (law h) (exp _) (lawful h)). apply mean_le_on_support. intros x Hx positive.
    assert (next : reachable (x :: h)) by (apply reachable_cons; auto).
    eapply Rle_trans; [apply (IH _ next)|apply exp_le].
    + unfold flags in *. simpl. destruct (holds_spec (flagged h)); [tauto|exact few].
    + pose proof (budget_falls x h next). pose proof rate_above. nra.
Qed.

Lemma through_block blocks limit n h : unlikely blocks -> forall left g,
  reachable g -> budget g <= budget h -> (flags g + left + H * blocks <= limit)%nat ->
  hit xs law (beyond limit) n g
  <= exp (rate * budget h - (INR blocks + 1) * (p * c)) * (1 - c * hit xs law (spent h) left g).
Proof.
  intros later. set (bound := exp _). pose proof rate_above.
  assert (stopped : forall left g, reachable g -> (flags g + H * blocks <= limit)%nat -> spent h g = true ->
            hit xs law (beyond limit) n g <= bound * (1 - c * hit xs law (spent h) left g)).
  { intros left g Hg few used. rewrite (hit_now _ _ (spent h)), Rmult_1_r by exact used. apply holds_elim in used.
    rewrite <- (exp_ln (1 - c)) by lra. unfold bound. rewrite <- exp_plus.
    eapply Rle_trans; [apply later; assumption|apply exp_le]. replace (ln (1 - c)) with (- rate) by (unfold rate; lra).
    nra. }
  induction left as [|left IH]; intros g Hg lower few;
    (destruct (spent h g) eqn:used; [apply stopped; auto; lia|]); cbn [hit]; rewrite used.
  - rewrite Rmult_0_r, Rminus_0_r, Rmult_1_r. eapply Rle_trans; [apply later; [exact Hg|lia]|apply exp_le; nra].
  - eapply Rle_trans; [apply hit_longer|]. rewrite beyond_step by lia.
    apply Rle_trans with (sum xs (fun x => law g x * (bound * (1 - c * hit xs law (spent h) left (x :: g))))).
    + apply mean_le_on_support. intros x Hx positive.
      assert (next : reachable (x :: g)) by (apply reachable_cons; auto).
      apply IH; [exact next|pose proof (budget_falls x g next); lra|].
      unfold flags in *. simpl. destruct holds; lia.
    + rewrite <- (proj2 (lawful g)) at 1. rewrite <- sum_scale, <- sum_sub, <- sum_scale.
      right. apply sum_ext. intros. ring.
Qed.

Lemma many_blocks_unlikely blocks : unlikely blocks.
Proof.
  pose proof rate_above.
  induction blocks as [|blocks IH]; apply unlikely_from_flag; intros limit n h Hh flag few.
  - destruct (flagged_budget h Hh flag). apply Rle_trans with (exp 0).
    + rewrite exp_0. apply hit_range, lawful.
    + apply exp_le. simpl. nra.
  - eapply Rle_trans; [apply (through_block blocks limit n h IH H h Hh); [lra|lia]|].
    eapply Rle_trans; [apply Rmult_le_compat_l with (r2 := exp (- (p * c))); [left; apply exp_pos|]|].
    + pose proof (likely h Hh flag). pose proof (exp_ineq1_le (- (p * c))). nra.
    + rewrite <- exp_plus, S_INR. apply exp_le. lra.
Qed.
End Budget.

Lemma few_flagged (flagged : list A -> Prop) budget H p M L n : 0 < p -> 0 < M -> 0 < L ->
  (forall h, reachable h -> 0 <= budget h) ->
  (forall x h, reachable (x :: h) -> budget (x :: h) <= budget h) -> budget [] <= M ->
  (forall h, reachable h -> flagged h -> p <= hit xs law (fun g => holds (budget g <= budget h - 1)) H h) ->
  let count := INR H * floor ((M + L + sqrt (L ^ 2 + 2 * M * L)) / p) in
  hit xs law (fun h => holds (count < INR (tally (fun g _ => flagged g) h))) n [] <= exp (- L).
Proof.
  intros Hp HM HL nonneg falls start likely. set (needed := M + L + _).
  assert (enough : chernoff_level M L <= needed) by (apply Rplus_le_compat_l, sqrt_le_1_alt; nra).
  assert (0 < needed) by (pose proof (sqrt_pos (L ^ 2 + 2 * M * L)); unfold needed; lra).
  destruct (chernoff_constant M L HM HL) as (c & Hc & level).
  pose proof (floor_range (needed / p)) as [_ above].
  destruct (floor_natural (needed / p)) as [blocks whole]; [left; apply Rdiv_lt_0_compat; assumption|].
  rewrite whole in *. eapply Rle_trans; [|eapply Rle_trans].
  2: apply (many_blocks_unlikely flagged budget H p Hp nonneg falls likely c Hc blocks (H * blocks)%nat n []
              reachable_nil (le_n _)).
  - apply hit_le; [exact lawful|]. intros h many%holds_elim. apply Nat.ltb_lt, INR_lt. rewrite mult_INR. exact many.
  - apply exp_le. pose proof (rate_above c Hc).
    assert (needed = needed / p * p) by (field; lra).
    assert (L - M * ln (1 - c) = (L - M * ln (1 - c)) / c * c) by (field; lra).
    assert ((L - M * ln (1 - c)) / c <= (INR blocks + 1) * p) by nra. nra.
Qed.
End Tree.
