(** Samples that stray from their law in divergence, and Pinsker's inequality. *)
From Coq Require Import Lra Lia Bool.
From Pacmdp Require Import Statements.Basics Statements.Frequencies Statements.Divergence.
From Pacmdp Require Import Proofs.Sums Proofs.Frequencies Proofs.Hoeffding Proofs.KlTail Proofs.Returns.

(** * From divergences to L1 errors *)

Lemma entropy_term_bound q p g : 0 <= q -> 0 <= p -> (p = 0 -> q = 0) ->
  q * g <= q * ln (q / p) + p * exp g - q.
Proof.
  intros [Hq|<-] Hp finite; [|pose proof (Rmult_le_pos p (exp g) Hp (Rlt_le _ _ (exp_pos g))); lra].
  assert (Hpos : 0 < p) by (destruct Hp as [|E]; [|specialize (finite (eq_sym E))]; lra).
  pose proof (exp_tangent (ln (q / p)) g) as tangent.
  rewrite exp_ln in tangent by (apply Rdiv_lt_0_compat; assumption).
  apply (Rmult_le_compat_l p) in tangent; [|assumption].
  replace (p * (q / p * (1 + g - ln (q / p)))) with (q * (1 + g - ln (q / p))) in tangent by (field; lra).
  lra.
Qed.

(** Pinsker's inequality, from Hoeffding's lemma for the set where [q] exceeds [p]. *)
Lemma l1_from_kl {A} (xs : list A) p q u : dist xs p -> dist xs q -> 0 <= u ->
  kl_within xs q p (2 * (u * u)) -> l1 xs p q <= 2 * u.
Proof.
  intros Hp Hq Hu [finite small]. set (s x := if Rle_dec (p x) (q x) then true else false).
  rewrite (l1_as_excess xs p q s Hp Hq) by reflexivity.
  set (mean := sum xs (fun x => p x * indicator (s x))).
  set (gap := sum xs (fun x => q x * indicator (s x)) - mean). set (t := 4 * gap).
  set (g x := - (t * t / 8) + t * (indicator (s x) - mean)).
  assert (moment : sum xs (fun x => p x * exp (g x)) <= exp (- (t * t / 8) + t * t / 8))
    by (apply (hoeffding_centred xs p (fun x => indicator (s x))); auto using indicator_range).
  rewrite Rplus_opp_l, exp_0 in moment.
  assert (tilt : sum xs (fun x => q x * g x) <= kl xs q p + sum xs (fun x => p x * exp (g x)) - 1).
  { rewrite <- (proj2 Hq). unfold kl. rewrite <- sum_add, <- sum_sub. apply sum_le. intros x Hx.
    apply entropy_term_bound; [apply Hq|apply Hp|auto]. }
  rewrite (sum_ext _ _ (fun x => q x * (- (t * t / 8) - t * mean) + t * (q x * indicator (s x)))),
    sum_add, sum_scale, mean_const in tilt by (assumption || intros; unfold g; ring).
  enough (gap <= u) by lra. apply Rsqr_incr_0_var; [|assumption]. unfold Rsqr, t, gap in *. lra.
Qed.

(** * One component *)

Section Strays.
Context {X : Type} (eq_dec : forall x y : X, {x = y} + {x <> y}) (xs : list X) (p : X -> R).
Hypothesis distinct : NoDup xs.
Hypothesis law : dist xs p.

Definition is_possible (x : X) : bool :=
  if in_dec eq_dec x xs then if Rlt_dec 0 (p x) then true else false else false.

(** The samples [w] hold an impossible value, or stray beyond [level] in divergence. *)
Definition strays (level : R) (w : list X) : bool :=
  negb (forallb is_possible w) ||
  if Rlt_dec level (INR (length w) * kl xs (empirical eq_dec w) p) then true else false.

Lemma expect_le_on_support f g c : forall h, forallb is_possible h = true ->
  (forall w, forallb is_possible w = true -> length w = (c + length h)%nat -> f w <= g w) ->
  expect xs (iid p) c f h <= expect xs (iid p) c g h.
Proof.
  induction c as [|c IH]; intros h Hh H; simpl; [auto|]. rewrite <- Rplus_0_r.
  apply mean_shift_on_support; [assumption|]. intros x Hx Hpos. rewrite Rplus_0_r. apply IH.
  - simpl. unfold is_possible at 1. destruct in_dec, (Rlt_dec 0 (p x)); tauto.
  - intros w Hw Hlength. apply H; [assumption|simpl in *; lia].
Qed.

Lemma strays_rarely c y : (0 < c)%nat -> 0 < y ->
  expect xs (iid p) c (fun w => indicator (strays (kl_level (length xs) y) w)) [] <= exp (- y).
Proof.
  intros Hc Hy. eapply Rle_trans; [|apply (kl_tail X eq_dec xs p c y); assumption].
  apply expect_le_on_support; [reflexivity|]. intros w Hw Hlength. unfold strays.
  rewrite Hw, Hlength, Nat.add_0_r. destruct Rlt_dec; apply Rle_refl.
Qed.

Lemma close_unless_strays level w : (1 <= length w)%nat -> strays level w = false ->
  dist xs (empirical eq_dec w) /\ kl_within xs (empirical eq_dec w) p (level / INR (length w)).
Proof.
  intros Hlength fine. apply orb_false_iff in fine as [possible small]. apply negb_false_iff in possible.
  assert (occurs : forall x, In x w -> In x xs /\ 0 < p x).
  { intros x Hx. apply (proj1 (forallb_forall _ _) possible) in Hx. unfold is_possible in Hx.
    destruct in_dec, (Rlt_dec 0 (p x)); easy. }
  split; [|split].
  - apply empirical_dist; auto. intros x Hx. apply occurs, Hx.
  - intros x _ never. unfold empirical, occurrences.
    rewrite (sum_ext_in _ _ (fun _ => 0)), sum_zero; [lra|].
    intros z Hz. destruct (eq_dec x z) as [->|]; [destruct (occurs z Hz)|]; lra.
  - destruct Rlt_dec; [discriminate|]. pose proof (lt_0_INR _ Hlength).
    apply (Rmult_le_reg_l (INR (length w))); [assumption|].
    replace (INR (length w) * (level / INR (length w))) with level by (field; lra). lra.
Qed.
End Strays.
