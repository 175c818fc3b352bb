(** Two processes whose Bhattacharyya coefficient is at least r give nearly the same mean to any quantity in
    [0, 1]. [near r x y] says so of the two means, in a form that is linear, and so passes up a tree. *)
From Pacmdp Require Import Statements.Basics Statements.SequentialTest Proofs.Sums Proofs.Bhattacharyya.

Definition near (r x y : R) : Prop :=
  forall z c a b, 1 <= z -> 0 <= c -> c * c <= z * z - 1 -> 0 <= a -> 0 <= b ->
  2 * r * (c * a * b) <= a * a * (z + 1 - 2 * x) + b * b * (z - 1 + 2 * y).

Lemma near_mono r x y x' y' : near r x y -> x' <= x -> y <= y' -> near r x' y'.
Proof.
  intros H Hx Hy z c a b Hz Hc Hcz Ha Hb. specialize (H z c a b Hz Hc Hcz Ha Hb).
  assert (0 <= a * a) by nra. assert (0 <= b * b) by nra. nra.
Qed.

Lemma near_same r m : r <= 1 -> 0 <= m <= 1 -> near r m m.
Proof.
  intros Hr Hm z c a b Hz Hc Hcz Ha Hb.
  assert (areas : c * c <= (z + 1 - 2 * m) * (z - 1 + 2 * m)) by nra.
  assert (HA : 0 <= z + 1 - 2 * m) by lra. assert (HB : 0 <= z - 1 + 2 * m) by lra.
  apply sqrt_le_1_alt in areas. rewrite sqrt_square, sqrt_mult in areas by assumption.
  rewrite <- (sqrt_sqrt _ HA), <- (sqrt_sqrt _ HB).
  revert areas. generalize (sqrt (z + 1 - 2 * m)) (sqrt (z - 1 + 2 * m)). intros u w areas.
  pose proof (Rle_0_sqr (a * u - b * w)) as square. unfold Rsqr in square.
  assert (0 <= a * b) by nra. assert (0 <= c * (a * b)) by nra.
  assert (c * (a * b) <= u * w * (a * b)) by nra. nra.
Qed.

Lemma near_ordered r x y : r <= 1 -> x <= 1 -> 0 <= y -> x <= y -> near r x y.
Proof.
  intros Hr Hx Hy order. destruct (Rle_dec 0 x);
    [apply (near_mono r x x)|apply (near_mono r 0 0)]; try apply near_same; lra.
Qed.

Lemma near_shift r x y u g : r <= 1 -> 0 <= u -> 0 <= g -> u + g <= 1 ->
  near r x y -> near r (u + g * x) (u + g * y).
Proof.
  intros Hr Hu Hg total H z c a b Hz Hc Hcz Ha Hb.
  pose proof (Rmult_le_compat_l g _ _ Hg (H z c a b Hz Hc Hcz Ha Hb)).
  pose proof (Rmult_le_compat_l u _ _ Hu (near_same r 1 Hr ltac:(lra) z c a b Hz Hc Hcz Ha Hb)).
  pose proof (Rmult_le_compat_l (1 - u - g) _ _ ltac:(lra) (near_same r 0 Hr ltac:(lra) z c a b Hz Hc Hcz Ha Hb)).
  lra.
Qed.

Lemma near_mix {A} (xs : list A) q p r x y : dist xs q -> dist xs p ->
  (forall i, In i xs -> near r (x i) (y i)) ->
  near (r * bhattacharyya xs q p) (sum xs (fun i => q i * x i)) (sum xs (fun i => p i * y i)).
Proof.
  intros [Hq q_total] [Hp p_total] H z c a b Hz Hc Hcz Ha Hb.
  enough (total : 2 * (r * bhattacharyya xs q p) * (c * a * b)
            <= a * a * ((z + 1) * sum xs q - 2 * sum xs (fun i => q i * x i))
               + b * b * ((z - 1) * sum xs p + 2 * sum xs (fun i => p i * y i)))
    by (rewrite q_total, p_total in total; lra).
  clear q_total p_total. unfold bhattacharyya. induction xs as [|i rest IH]; simpl; [lra|].
  specialize (IH (fun j Hj => H j (in_cons _ _ _ Hj))).
  pose proof (H i (in_eq _ _) z c (a * sqrt (q i)) (b * sqrt (p i)) Hz Hc Hcz
                (Rmult_le_pos _ _ Ha (sqrt_pos _)) (Rmult_le_pos _ _ Hb (sqrt_pos _))) as term.
  replace (a * sqrt (q i) * (a * sqrt (q i))) with (a * a * (sqrt (q i) * sqrt (q i))) in term by ring.
  replace (b * sqrt (p i) * (b * sqrt (p i))) with (b * b * (sqrt (p i) * sqrt (p i))) in term by ring.
  rewrite !sqrt_sqrt in term by auto. lra.
Qed.

Lemma near_gap kappa x y : 0 <= kappa -> near (exp (- kappa)) x y -> x <= y + sqrt (2 * kappa).
Proof.
  intros Hk H. pose proof (sqrt_pos (2 * kappa)). destruct (Rle_dec x y) as [|apart]; [lra|].
  pose proof (exp_pos (- kappa)) as Hr. pose proof (exp_ineq1_le (- kappa + - kappa)) as large.
  rewrite exp_plus in large. set (r := exp _) in *. set (d := x - y). assert (Hd : 0 < d) by (unfold d; lra).
  set (c := r / d). assert (Hc : 0 < c) by (apply Rdiv_lt_0_compat; assumption).
  assert (scaled : r = c * d) by (unfold c; field; lra).
  pose proof (sqrt_pos (1 + c * c)). pose proof (sqrt_sqrt (1 + c * c) ltac:(nra)) as square.
  set (z := sqrt (1 + c * c)) in *. assert (Hz : 1 <= z) by nra.
  specialize (H z c 1 1 Hz ltac:(lra) ltac:(lra) Rle_0_1 Rle_0_1).
  assert (d * (z * z) <= z) by (rewrite square; rewrite scaled in H; unfold d in *; lra).
  assert (0 <= d * z <= 1) by nra. assert (unit : d * d * (z * z) <= 1) by nra. rewrite square in unit.
  enough (d <= sqrt (2 * kappa)) by (unfold d in *; lra).
  rewrite <- (sqrt_square d) by lra. apply sqrt_le_1_alt. rewrite scaled in large. lra.
Qed.

(** The processes may use the coefficient [level] in all, and have used [c]. Past that, [y] is worth 1. *)
Definition within (level c x y : R) : Prop :=
  x <= 1 /\ 0 <= y /\ (c < level -> 1 <= y) /\ (level <= c -> near (level / c) x y).

Lemma share_le_one level c : 0 < level -> level <= c -> level / c <= 1.
Proof. intros. apply (Rmult_le_reg_r c); [lra|]. field_simplify; lra. Qed.

Lemma within_ordered level c x y : 0 < level -> x <= 1 -> 0 <= y -> x <= y -> (c < level -> 1 <= y) ->
  within level c x y.
Proof. intros. repeat split; auto. intros. apply near_ordered; auto using share_le_one. Qed.

Lemma within_mono level c x y x' y' : within level c x y -> x' <= x -> y <= y' -> within level c x' y'.
Proof.
  intros (Hx & Hy & over & under) lower higher. split; [lra|]. split; [lra|].
  split; intros H; [specialize (over H); lra|apply (near_mono _ x y); auto].
Qed.

Lemma bhattacharyya_range {A} (xs : list A) p q : dist xs p -> dist xs q -> 0 <= bhattacharyya xs p q <= 1.
Proof.
  intros Hp Hq. split; [apply bhattacharyya_nonneg|]. pose proof (bhattacharyya_linear_bound xs p q Hp Hq). nra.
Qed.

Lemma bhattacharyya_self {A} (xs : list A) p : dist xs p -> bhattacharyya xs p p = 1.
Proof. intros [Hp <-]. apply sum_ext. intros. apply sqrt_sqrt, Hp. Qed.

Lemma within_mix {A} (xs : list A) q p level c x y : dist xs q -> dist xs p -> 0 < level -> 0 <= c ->
  (forall i, In i xs -> within level (bhattacharyya xs q p * c) (x i) (y i)) ->
  within level c (sum xs (fun i => q i * x i)) (sum xs (fun i => p i * y i)).
Proof.
  intros Hq Hp Hl Hc H. pose proof (bhattacharyya_range xs q p Hq Hp) as range.
  assert (sum xs (fun i => q i * x i) <= 1) by (apply mean_le_const; [exact Hq|apply H]).
  destruct (Rlt_dec (bhattacharyya xs q p * c) level) as [over|under].
  - assert (1 <= sum xs (fun i => p i * y i)) by (apply mean_ge_const; [exact Hp|]; intros; apply H; assumption).
    apply within_ordered; lra.
  - split; [assumption|]. split; [apply mean_ge_const; [exact Hp|apply H]|]. split; intros; [nra|].
    replace (level / c) with (level / (bhattacharyya xs q p * c) * bhattacharyya xs q p) by (field; nra).
    apply near_mix; auto. intros i Hi. apply H; [exact Hi|lra].
Qed.

(** A draw that has the same law in both processes. *)
Lemma within_shared {A} (xs : list A) p level c x y : dist xs p -> 0 < level -> 0 <= c ->
  (forall i, In i xs -> 0 < p i -> within level c x (y i)) ->
  within level c x (sum xs (fun i => p i * y i)).
Proof.
  intros Hp Hl Hc H.
  rewrite <- (mean_const xs p x Hp), (sum_ext _ (fun i => p i * x) (fun i => p i * if Rlt_dec 0 (p i) then x else 0)),
    (sum_ext _ (fun i => p i * y i) (fun i => p i * if Rlt_dec 0 (p i) then y i else 1)).
  2, 3: intros i; destruct Rlt_dec; [reflexivity|]; destruct (proj1 Hp i) as [|<-]; lra.
  apply within_mix; auto. intros i Hi. rewrite bhattacharyya_self, Rmult_1_l by exact Hp.
  destruct Rlt_dec; [auto|apply within_ordered; lra].
Qed.
