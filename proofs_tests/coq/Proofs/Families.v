(** What the proofs use of a family, and that PEL's and D-PEL's families have it. *)
From Pacmdp Require Import Statements.Basics Statements.SequentialTest Statements.Elimination Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.Bhattacharyya Proofs.Closeness.

(** * Parameters *)

Lemma in_choices lists theta : In theta (choices lists) <->
  length theta = length lists /\ forall i, (i < length lists)%nat -> In (value_of i theta) (nth i lists []).
Proof.
  revert theta. induction lists as [|first rest IH]; intros theta; cbn [choices length].
  - destruct theta; simpl; split; [split; [|intros]; lia|auto|intros [[=]|[]]|intros [[=] _]].
  - rewrite in_flat_map. split.
    + intros (t & Ht & (others & <- & [size each]%IH)%in_map_iff). split; [simpl; lia|].
      intros [|i] Hi; [exact Ht|apply each; lia].
    + intros [size each]. destruct theta as [|t others]; [discriminate|]. exists t.
      split; [apply (each O); lia|]. apply in_map, IH. split; [simpl in size; lia|].
      intros i Hi. apply (each (S i)). lia.
Qed.

Lemma in_all_values set_sizes i t : In t (nth i (map (seq 0) set_sizes) []) <-> (t < value_of i set_sizes)%nat.
Proof. change (@nil nat) with (seq 0 0). rewrite map_nth, in_seq. unfold value_of. lia. Qed.

Lemma in_parameters set_sizes theta : In theta (parameters set_sizes) <->
  length theta = length set_sizes /\
  forall i, (i < length set_sizes)%nat -> (value_of i theta < value_of i set_sizes)%nat.
Proof. unfold parameters. rewrite in_choices, map_length. setoid_rewrite in_all_values. reflexivity. Qed.

Lemma value_has_component set_sizes i t : (t < value_of i set_sizes)%nat -> (i < length set_sizes)%nat.
Proof. intros H. apply Nat.nle_gt. intros out. unfold value_of in H. rewrite nth_overflow in H; lia. Qed.

(** * Products *)

Lemma product_range {A} (xs : list A) f : (forall x, In x xs -> 0 <= f x <= 1) -> 0 <= product xs f <= 1.
Proof.
  induction xs as [|x rest IH]; simpl; intros H; [lra|].
  pose proof (H x (or_introl eq_refl)). assert (0 <= product rest f <= 1) by auto. nra.
Qed.

Lemma product_ext {A} (xs : list A) f g : (forall x, In x xs -> f x = g x) -> product xs f = product xs g.
Proof. induction xs as [|x rest IH]; simpl; intros H; [reflexivity|]. rewrite H, IH; auto. Qed.

Lemma product_mult {A} (xs : list A) f g : product xs (fun x => f x * g x) = product xs f * product xs g.
Proof. induction xs as [|x rest IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma product_ones {A} (xs : list A) f : (forall x, In x xs -> f x = 1) -> product xs f = 1.
Proof. induction xs as [|x rest IH]; simpl; intros H; [reflexivity|]. rewrite H, IH; auto. ring. Qed.

Lemma product_point n j f : (j < n)%nat -> product (seq 0 n) (fun i => if j =? i then f i else 1) = f j.
Proof.
  intros Hj. assert (listed : In j (seq 0 n)) by (apply in_seq; lia). revert listed.
  induction (seq_NoDup n 0) as [|i rest fresh _ IH]; simpl; [tauto|]. destruct (Nat.eqb_spec j i) as [->|other].
  - rewrite product_ones; [intros; ring|]. intros x Hx. destruct (Nat.eqb_spec i x); congruence.
  - intros [|listed]; [congruence|]. rewrite IH by exact listed. ring.
Qed.

Section Paths.
Context {X : Type}.
Implicit Types (f g : list X -> X -> R).

Lemma lik_ext f g h : (forall past x, f past x = g past x) -> lik f h = lik g h.
Proof. intros H. induction h; simpl; [|rewrite H]; congruence. Qed.

Lemma lik_factors_nonneg f h : (forall past x, 0 <= f past x) -> 0 <= lik f h.
Proof. intros H. induction h; simpl; [lra|apply Rmult_le_pos; auto]. Qed.

Lemma lik_range f h : (forall past x, 0 <= f past x <= 1) -> 0 <= lik f h <= 1.
Proof. intros H. induction h as [|x h IH]; simpl; [lra|]. specialize (H h x). nra. Qed.

Lemma lik_div f g h : lik f h / lik g h = lik (fun past x => f past x / g past x) h.
Proof. induction h as [|x h IH]; simpl; [lra|]. rewrite <- IH. unfold Rdiv. rewrite Rinv_mult. ring. Qed.

Lemma lik_sqrt f h : (forall past x, 0 <= f past x) -> sqrt (lik f h) = lik (fun past x => sqrt (f past x)) h.
Proof. intros H. induction h as [|x h IH]; simpl; [apply sqrt_1|]. rewrite sqrt_mult_alt, IH; auto. Qed.

Lemma product_by_owner n (own : list X -> nat) (f : nat -> list X -> X -> R) h : (forall past, (own past < n)%nat) ->
  product (seq 0 n) (fun i => lik (fun past x => if own past =? i then f i past x else 1) h)
  = lik (fun past => f (own past) past) h.
Proof.
  intros H. induction h as [|x h IH]; simpl; [apply product_ones; reflexivity|].
  rewrite product_mult, IH, (product_point n (own h) (fun i => f i h x)); auto.
Qed.

Variable dom : nat -> list X.

Lemma drawn_length n : forall w, In w (tuples dom n) -> length w = n.
Proof.
  induction n as [|n IH]; simpl; [intros w [<-|[]]; reflexivity|].
  intros w (x & _ & (past & <- & listed)%in_map_iff)%in_flat_map. simpl. auto.
Qed.

Lemma drawn_cons n x past : In x (dom n) -> In past (tuples dom n) -> In (x :: past) (tuples dom (S n)).
Proof. intros Hx listed. apply in_flat_map. exists x. split; [exact Hx|apply in_map, listed]. Qed.

Lemma drawn_induction n (P : list X -> Prop) : P [] ->
  (forall x past, (length past < n)%nat -> In past (tuples dom (length past)) -> In x (dom (length past)) ->
     P past -> P (x :: past)) ->
  forall w, In w (tuples dom n) -> P w.
Proof.
  intros base. induction n as [|n IH]; simpl; intros step; [intros w [<-|[]]; exact base|].
  intros w (x & Hx & (past & <- & listed)%in_map_iff)%in_flat_map.
  apply step; rewrite ?(drawn_length n past listed); auto.
Qed.

Lemma mean_last_draw p n (value : list X -> R) : sum (tuples dom (S n)) (fun w => lik p w * value w)
  = sum (tuples dom n) (fun past => lik p past * sum (dom (length past)) (fun x => p past x * value (x :: past))).
Proof.
  simpl. rewrite sum_flat_map. erewrite sum_ext by (intros; apply sum_map). rewrite sum_swap.
  apply sum_ext_in. intros past ->%drawn_length. rewrite <- sum_scale. apply sum_ext. intros x. simpl. ring.
Qed.

Variable p : list X -> X -> R.
Hypothesis lawful : forall past, dist (dom (length past)) (p past).

Lemma draws_dist n : dist (tuples dom n) (lik p).
Proof.
  split; [intros w; apply lik_factors_nonneg; intros; apply lawful|].
  rewrite (sum_ext _ _ (fun w => lik p w * 1)) by (intros; ring).
  induction n as [|n IH]; [simpl; lra|]. rewrite (mean_last_draw p n (fun _ => 1)).
  erewrite sum_ext by (intros; rewrite mean_const by apply lawful; reflexivity). exact IH.
Qed.

Lemma draws_mean_product g n : (forall past x, 0 <= g past x) ->
  (forall past, sum (dom (length past)) (fun x => p past x * g past x) <= 1) ->
  sum (tuples dom n) (fun w => lik p w * lik g w) <= 1.
Proof.
  intros nonneg each. induction n as [|n IH]; [simpl; lra|]. rewrite mean_last_draw.
  eapply Rle_trans; [|exact IH]. apply mean_le; [apply draws_dist|]. intros past _. simpl.
  erewrite sum_ext by (intros; symmetry; apply Rmult_assoc). rewrite sum_scale_r.
  specialize (each past). pose proof (lik_factors_nonneg g past nonneg). nra.
Qed.
End Paths.

(** * One draw *)

Lemma ratio_nonneg x y : 0 <= x -> 0 <= y -> 0 <= x / y.
Proof. intros Hx [Hy|<-]; unfold Rdiv; [apply Rinv_0_lt_compat in Hy; nra|rewrite Rinv_0; lra]. Qed.

Lemma ratio_self x : x / x <= 1.
Proof. destruct (Req_dec x 0) as [->|]; [lra|right; field; assumption]. Qed.

Section Draw.
Context {X : Type} (xs : list X) (q p : X -> R) (Hq : dist xs q) (Hp : dist xs p).

Lemma draw_ratio_mean : sum xs (fun x => p x * (q x / p x)) <= 1.
Proof.
  rewrite <- (proj2 Hq). apply sum_le. intros x _. pose proof (ratio_self (p x)). pose proof (proj1 Hq x).
  unfold Rdiv in *. nra.
Qed.

Lemma draw_root_mean : sum xs (fun x => p x * (sqrt (q x / p x) / bhattacharyya xs q p)) <= 1.
Proof.
  eapply Rle_trans; [right|apply (ratio_self (bhattacharyya xs q p))].
  unfold Rdiv at 3. unfold bhattacharyya at 2. rewrite <- sum_scale_r. apply sum_ext. intros x.
  destruct (proj1 Hp x) as [positive|<-]; [|rewrite sqrt_0; ring].
  rewrite sqrt_div_alt by exact positive. rewrite <- (sqrt_sqrt (p x)) at 1 by lra.
  apply sqrt_lt_R0 in positive. unfold Rdiv. generalize (/ bhattacharyya xs q p). intros. field. lra.
Qed.

Lemma draw_overlap_positive x : In x xs -> 0 < q x -> 0 < p x -> 0 < bhattacharyya xs q p.
Proof.
  intros Hx first%sqrt_lt_R0 second%sqrt_lt_R0.
  eapply Rlt_le_trans; [|apply (term_le_sum xs (fun y => sqrt (q y) * sqrt (p y)) x); [|exact Hx]]; [nra|].
  intros. apply Rmult_le_pos; apply sqrt_pos.
Qed.
End Draw.

Lemma positive_factors x y : 0 <= x -> 0 <= y -> 0 < x * y -> 0 < x /\ 0 < y.
Proof. intros. split; nra. Qed.

(** * Families *)

Section Sound.
Context {St Ac Out : Type} (F : world_family St Ac Out).
Let valid i t := (t < value_of i (sizes F))%nat.
Let listed theta := In theta (parameters (sizes F)).

Record sound : Prop := {
  member_dist theta s a : listed theta -> dist (outcome_list F) (member_law F theta s a);
  evidence_nonneg i t s a o : valid i t -> 0 <= evidence F i t s a o;
  overlap_range i t u s a o : valid i t -> valid i u -> 0 <= overlap F i t u s a o <= 1;
  overlap_self i t s a o : valid i t -> overlap F i t t s a o = 1;
  overlap_positive i t u s a o : valid i t -> valid i u -> In o (outcome_list F) ->
    0 < evidence F i t s a o -> 0 < evidence F i u s a o -> 0 < overlap F i t u s a o;
  own_evidence theta i s a o : listed theta -> (i < length (sizes F))%nat ->
    0 < member_law F theta s a o -> 0 < evidence F i (value_of i theta) s a o;
  ratio_mean theta i t s a : listed theta -> valid i t ->
    sum (outcome_list F) (fun o =>
      member_law F theta s a o * (evidence F i t s a o / evidence F i (value_of i theta) s a o)) <= 1;
  root_mean theta i t s a : listed theta -> valid i t ->
    sum (outcome_list F) (fun o => member_law F theta s a o *
      (sqrt (evidence F i t s a o / evidence F i (value_of i theta) s a o)
       / overlap F i t (value_of i theta) s a o)) <= 1;
  step_mix hoped real s a level c x y : listed hoped -> listed real -> 0 < level -> 0 <= c ->
    (forall o, In o (outcome_list F) -> within level
       (product (seq 0 (length (sizes F))) (fun i => overlap F i (value_of i hoped) (value_of i real) s a o) * c)
       (x o) (y o)) ->
    within level c (sum (outcome_list F) (fun o => member_law F hoped s a o * x o))
                   (sum (outcome_list F) (fun o => member_law F real s a o * y o))
}.
End Sound.

Lemma single_value n i t : (t < value_of i [n])%nat -> i = O /\ (t < n)%nat.
Proof. destruct i as [|[|i]]; unfold value_of; simpl; lia. Qed.

Lemma single_parameter n theta : In theta (parameters [n]) -> (value_of 0 theta < n)%nat.
Proof. intros [_ H]%in_parameters. apply (H O). simpl. lia. Qed.

Lemma joint_test_sound {St Ac Out} n outcomes (law : nat -> St -> Ac -> Out -> R) reward next :
  member_laws n outcomes law -> sound (joint_test n outcomes law reward next).
Proof.
  intros laws. split; cbn [joint_test sizes outcome_list member_law evidence overlap length]; intros;
    repeat match goal with
    | H : (_ < value_of _ [n])%nat |- _ => apply single_value in H as [? ?]
    | H : In _ (parameters [n]) |- _ => apply single_parameter in H
    end; subst.
  - auto.
  - apply laws. assumption.
  - apply bhattacharyya_range; auto.
  - apply bhattacharyya_self; auto.
  - apply (draw_overlap_positive _ _ _ o); assumption.
  - replace i with O by lia. assumption.
  - apply draw_ratio_mean; auto.
  - apply draw_root_mean; auto.
  - apply within_mix; auto. simpl in *. rewrite Rmult_1_r in *. assumption.
Qed.

Lemma draws_mix {X} dom (q p : list X -> X -> R) level c n :
  (forall past, dist (dom (length past)) (q past)) -> (forall past, dist (dom (length past)) (p past)) ->
  0 < level -> 0 <= c -> forall x y,
  (forall w, In w (tuples dom n) ->
     within level (lik (fun past _ => bhattacharyya (dom (length past)) (q past) (p past)) w * c) (x w) (y w)) ->
  within level c (sum (tuples dom n) (fun w => lik q w * x w)) (sum (tuples dom n) (fun w => lik p w * y w)).
Proof.
  intros Hq Hp Hl Hc. induction n as [|n IH]; intros x y H.
  - specialize (H [] (in_eq _ _)). simpl in *. rewrite !Rmult_1_l, ?Rplus_0_r in *. exact H.
  - rewrite !mean_last_draw. apply IH. intros past listed. apply within_mix; auto.
    + apply Rmult_le_pos; [|exact Hc]. apply lik_factors_nonneg. intros. apply bhattacharyya_nonneg.
    + intros i Hi. rewrite <- Rmult_assoc. apply (H (i :: past)), drawn_cons; [|exact listed].
      rewrite <- (drawn_length dom n past listed). exact Hi.
Qed.

Section Decomposable.
Context {St Ac X : Type} (D : decomposable St Ac X) (laws : draw_laws D).

Lemma member_draw_dist theta s a past : In theta (parameters (component_sizes D)) ->
  dist (draw_values D (length past)) (draw_law D (value_of (owner D s a past) theta) s a past).
Proof. intros [_ H]%in_parameters. apply laws, H, laws. Qed.

Local Ltac by_owner := match goal with |- context [owner D ?s ?a ?past =? ?i] =>
  destruct (Nat.eqb_spec (owner D s a past) i); [subst i|] end.

Lemma component_tests_sound reward next : sound (component_tests D reward next).
Proof.
  assert (each : forall t s a past, (t < value_of (owner D s a past) (component_sizes D))%nat ->
            dist (draw_values D (length past)) (draw_law D t s a past)) by (intros; apply laws; assumption).
  assert (nonneg : forall i t s a past x, (t < value_of i (component_sizes D))%nat ->
            0 <= if owner D s a past =? i then draw_law D t s a past x else 1).
  { intros. by_owner; [apply each; assumption|lra]. }
  assert (own : forall theta i t, In theta (parameters (component_sizes D)) ->
            (t < value_of i (component_sizes D))%nat -> (value_of i theta < value_of i (component_sizes D))%nat).
  { intros theta i t [_ H]%in_parameters Ht. apply H, (value_has_component _ _ _ Ht). }
  pose proof member_draw_dist as member.
  split; cbn [component_tests sizes outcome_list member_law evidence overlap]; unfold outcome_chance, draw_outcomes.
  - intros. apply draws_dist. auto.
  - intros. apply lik_factors_nonneg. auto.
  - intros. apply lik_range. intros. by_owner; [apply bhattacharyya_range; auto|lra].
  - intros i t s a o Ht. induction o as [|x past IH]; simpl; [reflexivity|]. rewrite IH, Rmult_1_r.
    by_owner; [apply bhattacharyya_self; auto|reflexivity].
  - intros i t u s a o Ht Hu listed. pattern o. revert o listed. apply drawn_induction; simpl; [auto|].
    intros x past _ _ Hx IH [first ?]%positive_factors [second ?]%positive_factors; auto using lik_factors_nonneg.
    apply Rmult_lt_0_compat; [|auto]. by_owner; [apply (draw_overlap_positive _ _ _ x); assumption|lra].
  - intros theta i s a o listed _. induction o as [|x past IH]; simpl; [auto|].
    intros [first ?]%positive_factors; [|apply member, listed|apply lik_factors_nonneg; intros; apply member, listed].
    apply Rmult_lt_0_compat; [|auto]. by_owner; lra.
  - intros theta i t s a listed Ht. erewrite sum_ext by (intros; rewrite lik_div; reflexivity).
    apply draws_mean_product; [auto|intros; apply ratio_nonneg; eauto|].
    intros past. by_owner; [apply draw_ratio_mean; auto|rewrite mean_const by auto; lra].
  - intros theta i t s a listed Ht.
    erewrite sum_ext
      by (intros; rewrite lik_div, lik_sqrt, lik_div by (intros; apply ratio_nonneg; eauto); reflexivity).
    apply draws_mean_product; [auto| |].
    + intros. apply ratio_nonneg; [apply sqrt_pos|]. by_owner; [apply bhattacharyya_nonneg|lra].
    + intros past. by_owner; [apply draw_root_mean; auto|]. rewrite mean_const by auto.
      replace (1 / 1) with 1 by lra. rewrite sqrt_1. lra.
  - intros hoped real s a level c x y first second Hl Hc H. apply draws_mix; auto. intros o Ho. specialize (H o Ho).
    rewrite (product_by_owner _ (owner D s a)
               (fun i past _ => draw_overlap D (value_of i hoped) (value_of i real) s a past)) in H;
      [exact H|intros; apply laws].
Qed.
End Decomposable.

Lemma tested_sound {St Ac Out} (F : world_family St Ac Out) : is_tested F -> sound F.
Proof.
  intros [? ? (n & outcomes & law & reward & next & laws & ->)|? D reward next laws];
    [apply joint_test_sound|apply component_tests_sound]; exact laws.
Qed.
