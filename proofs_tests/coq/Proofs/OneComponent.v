(** The closest members differ in one component. A step's chance is a product over components, so the
    arithmetic-geometric mean inequality on one component bounds a pair's coefficient by the mean of those of two
    pairs that agree there. If one of these is 1, it shows a pair that differs in that component alone. *)
From Pacmdp Require Import Statements.Basics Statements.SequentialTest Statements.Elimination Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.Bhattacharyya Proofs.Closeness Proofs.Families.

Fixpoint with_value (i t : nat) (theta : list nat) : list nat :=
  match theta, i with
  | [], _ => []
  | _ :: rest, O => t :: rest
  | first :: rest, S j => first :: with_value j t rest
  end.

Lemma with_value_length t theta : forall i, length (with_value i t theta) = length theta.
Proof. induction theta; intros [|i]; simpl; auto. Qed.

Lemma with_value_at t theta : forall i j, (i < length theta)%nat ->
  value_of j (with_value i t theta) = if j =? i then t else value_of j theta.
Proof.
  unfold value_of. induction theta as [|first rest IH]; intros [|i] [|j] Hi; simpl in *; try lia. apply IH. lia.
Qed.

Lemma equal_laws {A} (xs : list A) p q : dist xs p -> dist xs q -> 1 <= bhattacharyya xs p q ->
  forall r, bhattacharyya xs p r = bhattacharyya xs q r.
Proof.
  intros Hp Hq one r. apply sum_ext_in. intros x Hx. destruct (Req_dec (p x) (q x)) as [->|differ]; [reflexivity|].
  pose proof (bhattacharyya_lt_exp xs p q Hp Hq x Hx differ).
  pose proof (exp_le (- (l1 xs p q ^ 2 / 8)) 0 ltac:(nra)) as below. rewrite exp_0 in below. lra.
Qed.

Section Family.
Context {St Ac X : Type} (D : decomposable St Ac X) (laws : draw_laws D) (s : St) (a : Ac).
Local Notation members := (parameters (component_sizes D)).
Local Notation count := (length (component_sizes D)).
Local Notation law theta := (outcome_chance D theta s a).
Local Notation rho first second := (bhattacharyya (draw_outcomes D) (law first) (law second)).

Lemma law_dist theta : In theta members -> dist (draw_outcomes D) (law theta).
Proof. intros listed. apply draws_dist. intros. apply member_draw_dist; assumption. Qed.

Lemma mixed_member i theta other : (i < count)%nat -> In theta members -> In other members ->
  In (with_value i (value_of i other) theta) members /\
  forall j, value_of j (with_value i (value_of i other) theta) = value_of j (if j =? i then other else theta).
Proof.
  rewrite !in_parameters, with_value_length. intros Hi [size each] [_ each'].
  repeat split; [exact size|intros j ?|intros j]; rewrite with_value_at by lia; destruct (Nat.eqb_spec j i); subst; auto.
Qed.

Let own i theta := lik (fun past x => if owner D s a past =? i then draw_law D (value_of i theta) s a past x else 1).
Let others i theta := lik (fun past x =>
  if owner D s a past =? i then 1 else draw_law D (value_of (owner D s a past) theta) s a past x).

Lemma factors_nonneg i theta o : In theta members -> 0 <= own i theta o /\ 0 <= others i theta o.
Proof.
  intros listed. split; apply lik_factors_nonneg; intros past x;
    destruct (Nat.eqb_spec (owner D s a past) i) as [<-|]; try lra; apply member_draw_dist; assumption.
Qed.

Lemma root_splits i mixed first second o : In first members ->
  (forall j, value_of j mixed = value_of j (if j =? i then first else second)) ->
  sqrt (law mixed o) = sqrt (own i first o) * sqrt (others i second o).
Proof.
  intros listed values. rewrite <- sqrt_mult_alt by apply factors_nonneg, listed. f_equal.
  unfold outcome_chance, own, others. induction o as [|x past IH]; simpl; [ring|]. rewrite IH, values.
  destruct (Nat.eqb_spec (owner D s a past) i) as [<-|]; ring.
Qed.

Lemma below_mean i theta theta' : (i < count)%nat -> In theta members -> In theta' members ->
  2 * rho theta theta'
  <= rho theta (with_value i (value_of i theta) theta') + rho (with_value i (value_of i theta') theta) theta'.
Proof.
  intros Hi first second. unfold bhattacharyya. rewrite <- sum_scale, <- sum_add. apply sum_le. intros o _.
  rewrite (root_splits i theta theta theta), (root_splits i theta' theta' theta'),
    (root_splits i (with_value _ _ theta') theta theta'), (root_splits i (with_value _ _ theta) theta' theta);
    try assumption; try (apply mixed_member; assumption); try (intros j; destruct (j =? i); reflexivity).
  pose proof (Rmult_le_pos _ _ (Rmult_le_pos _ _ (sqrt_pos (others i theta o)) (sqrt_pos (others i theta' o)))
                (pow2_ge_0 (sqrt (own i theta o) - sqrt (own i theta' o)))). lra.
Qed.

Lemma closest_from n : (n <= count)%nat -> forall theta theta', In theta members -> In theta' members ->
  (forall j, (n <= j)%nat -> value_of j theta = value_of j theta') -> rho theta theta' < 1 ->
  exists i phi phi', In phi members /\ In phi' members /\
    (forall j, j <> i -> value_of j phi = value_of j phi') /\ rho theta theta' <= rho phi phi' < 1.
Proof.
  induction n as [|i IH]; intros Hi theta theta' first second agree differ.
  { exists O, theta, theta'. repeat split; auto with arith. lra. }
  pose proof (below_mean i theta theta' Hi first second) as mean.
  destruct (mixed_member i theta' theta Hi second first) as [left_listed left_values].
  destruct (mixed_member i theta theta' Hi first second) as [right_listed right_values].
  set (left := with_value i _ theta') in *. set (right := with_value i _ theta) in *.
  destruct (Rle_dec 1 (rho theta left)) as [same|left_differs].
  { exists i, left, theta'. rewrite <- (equal_laws _ _ _ (law_dist _ first) (law_dist _ left_listed) same).
    repeat split; auto; [|lra]. intros j other%Nat.eqb_neq. rewrite left_values, other. reflexivity. }
  destruct (Rle_dec 1 (rho right theta')) as [same|right_differs].
  { exists i, right, theta. rewrite (equal_laws _ _ _ (law_dist _ right_listed) (law_dist _ second) same).
    rewrite (bhattacharyya_sym _ (law theta')). repeat split; auto; [|lra].
    intros j other%Nat.eqb_neq. rewrite right_values, other. reflexivity. }
  destruct (Rle_dec (rho theta theta') (rho theta left));
    [destruct (IH ltac:(lia) theta left) as (c & phi & phi' & ? & ? & ? & ?)
    |destruct (IH ltac:(lia) right theta') as (c & phi & phi' & ? & ? & ? & ?)]; try assumption; try lra;
    try (exists c, phi, phi'; repeat split; auto; lra);
    intros j Hj; rewrite ?left_values, ?right_values; destruct (Nat.eqb_spec j i); auto; apply agree; lia.
Qed.
End Family.

Theorem closest_differ_in_one_component : closest_differ_in_one_component_statement.
Proof.
  intros St Ac X D s a theta theta' members rho laws first second.
  apply (closest_from D laws s a _ (le_n _)); try assumption. intros j outside.
  apply in_parameters in first as [size _], second as [size' _]. unfold value_of. rewrite !nth_overflow; lia.
Qed.
