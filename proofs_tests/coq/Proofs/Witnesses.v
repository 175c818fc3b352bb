(** The comparison lemma follows from contraction. The remainder is bounded by induction on the tree. *)
From Coq Require Import Arith FunctionalExtensionality.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Trees Statements.Witnesses.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Trees.

(** * The comparison lemma *)

Section Comparison.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out).
Context (gamma : R) (M : world St Ac Out).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis closed : closed_world states actions outcomes M.
Notation look := (lookahead outcomes gamma M).

Lemma closed_contracts : backup_contraction states actions gamma look.
Proof.
  intros u v c Hc below s a Hs Ha. destruct (closed s a Hs Ha) as [law inside].
  apply mean_shift; [easy|]. intros o Ho. specialize (inside o).
  destruct successor as [s'|]; simpl; [specialize (below s' (inside _ Ho eq_refl))|]; nra.
Qed.

Lemma mixed_contracts pi : (forall s, In s states -> dist actions (pi s)) ->
  monotone_contraction states gamma (fun V s => sum actions (fun a => pi s a * look V s a)).
Proof. intros laws u v c Hc below s Hs. apply mean_shift; [auto|]. intros a. now apply closed_contracts. Qed.

Lemma lookahead_plus V sign U s a :
  look (fun x => V x + sign * U x) s a = look V s a + sign * gamma * mean_onward outcomes M U s a.
Proof.
  unfold lookahead, mean_onward. rewrite <- sum_scale, <- sum_add. apply sum_ext. intros o.
  destruct successor; simpl; ring.
Qed.
End Comparison.

Theorem witness_comparison : witness_comparison_statement.
Proof.
  intros St Ac Out states actions outcomes gamma M V discount some closed rho next.
  pose proof (greedy_contracts _ _ _ _ some (closed_contracts _ _ _ gamma M discount closed)) as greedy.
  assert (repair : forall r, r / (1 - gamma) = r * vmax gamma) by (intros; unfold vmax; field; lra).
  split; [exact (fixed_point_exists _ _ _ discount greedy)|]. split.
  - intros optimal E r best Hr checked s Hs. rewrite repair.
    enough (optimal s <= (V s + 1 * E s) + r * vmax gamma) by lra.
    apply (comparison_slack _ _ _ discount greedy optimal (fun x => V x + 1 * E x)); try easy.
    intros x Hx. rewrite <- (best x Hx).
    enough (max_over actions (lookahead outcomes gamma M (fun x => V x + 1 * E x) x) <= V x + E x + r) by lra.
    apply max_over_le; [easy|]. intros a Ha. rewrite lookahead_plus.
    specialize (checked x a Hx Ha). unfold rho, next, residual in checked. lra.
  - intros pi laws. pose proof (mixed_contracts _ _ _ gamma M discount closed pi laws) as mixed.
    split; [exact (fixed_point_exists _ _ _ discount mixed)|].
    intros value F r solves Hr checked s Hs. rewrite repair.
    enough (V s + -1 * F s <= value s + r * vmax gamma) by lra.
    apply (comparison_slack _ _ _ discount mixed (fun x => V x + -1 * F x) value); try easy.
    intros x Hx. rewrite <- (solves x Hx). specialize (checked x Hx).
    rewrite (sum_ext _ _ (fun a => pi x a * V x - pi x a * (- rho x a + gamma * next F x a))).
    + rewrite sum_sub, mean_const by auto. lra.
    + intros a. rewrite lookahead_plus. unfold rho, next, residual. ring.
Qed.

(** * Vectors *)

Lemma sum_at_index n i f : (i < n)%nat -> sum (seq 0 n) (fun j => indicator (j =? i) * f j) = f i.
Proof.
  intros Hi. rewrite <- (sum_point Nat.eq_dec (seq 0 n) f i) by (apply seq_NoDup || apply in_seq; lia).
  apply sum_ext. intros j. destruct (Nat.eqb_spec j i), Nat.eq_dec; simpl; try easy; ring.
Qed.

Section Vectors.
Variables (size : nat -> nat) (N : nat) (theta : nat -> nat -> R).
Notation along f := (dot size N f theta).

Lemma dot_combine f a u b v : (forall c x, f c x = a * u c x + b * v c x) -> along f = a * along u + b * along v.
Proof.
  intros same. unfold dot. rewrite <- !sum_scale, <- sum_add. apply sum_ext. intros c.
  rewrite <- !sum_scale, <- sum_add. apply sum_ext. intros x. rewrite same. ring.
Qed.

Lemma dot_scale f a u : (forall c x, f c x = a * u c x) -> along f = a * along u.
Proof. intros same. rewrite (dot_combine f a u 0 u); [ring | intros; rewrite same; ring]. Qed.

Lemma dot_zero : along (fun _ _ => 0) = 0.
Proof. rewrite (dot_scale _ 0 theta); intros; ring. Qed.

Lemma dot_sum {A} (ys : list A) f weight u : (forall c x, f c x = sum ys (fun y => weight y * u y c x)) ->
  along f = sum ys (fun y => weight y * along (u y)).
Proof.
  revert f. induction ys as [|y ys IH]; intros f same; simpl in *.
  - rewrite (dot_scale _ 0 theta); intros; rewrite ?same; ring.
  - rewrite <- (IH _ (fun _ _ => eq_refl)), <- (Rmult_1_l (along (fun _ _ => sum _ _))).
    apply dot_combine. intros. rewrite same. ring.
Qed.

Lemma dot_unit c x : (c < N)%nat -> (x < size c)%nat ->
  along (fun c' x' => indicator (c' =? c) * indicator (x' =? x)) = theta c x.
Proof.
  intros Hc Hx. rewrite <- (sum_at_index (size c) x (theta c) Hx).
  rewrite <- (sum_at_index N c (fun c => sum (seq 0 (size c)) (fun j => indicator (j =? x) * theta c j)) Hc).
  apply sum_ext. intros c'. rewrite <- sum_scale. apply sum_ext. intros x'. ring.
Qed.
End Vectors.

(** * The change in a path's chance *)

Definition change_at (theta : nat -> nat -> R) (from : source) (x : nat) : R :=
  match from with Known _ => 0 | Component c => theta c x end.

Section Changes.
Context {St : Type} (size : nat -> nat) (N : nat) (estimate : nat -> nat -> R).
Hypothesis estimated : proper_laws size N estimate.
Implicit Types (t : tree St) (branch : nat -> tree St).
Notation P := (path_chance estimate).
Notation whole := (whole_change estimate).
Notation linear := (linear_change size N estimate).
Notation higher := (higher_change size N estimate).

Lemma whole_node theta from branch x y : whole theta (Node from branch) (x :: y)
  = change_at theta from x * P (branch x) y
    + (law_at estimate from x + change_at theta from x) * whole theta (branch x) y.
Proof. unfold whole_change. destruct from; simpl; ring. Qed.

Lemma linear_leaf theta r (next : option St) y : linear theta (Leaf r next) y = 0.
Proof. apply dot_zero. Qed.

Lemma linear_node theta from branch x y : proper_tree size N (Node from branch) -> In x (branches size from) ->
  linear theta (Node from branch) (x :: y)
  = change_at theta from x * P (branch x) y + law_at estimate from x * linear theta (branch x) y.
Proof.
  intros [listed _] [_ Hx]%in_seq. unfold linear_change. destruct from as [chances | c]; cbn [change_at].
  - rewrite Rmult_0_l, Rplus_0_l. apply dot_scale. intros. simpl. ring.
  - rewrite <- (dot_unit size N theta c x), (Rmult_comm (dot _ _ _ _)) by easy. apply dot_combine. intros. simpl. ring.
Qed.

Lemma abs_product a b A B : Rabs a <= A -> Rabs b <= B -> - (A * B) <= a * b <= A * B.
Proof. intros Ha Hb. apply abs_le_iff. rewrite Rabs_mult. apply Rmult_le_compat; auto using Rabs_pos. Qed.

Lemma changes_within theta w t : (forall c x, (c < N)%nat -> (x < size c)%nat -> Rabs (theta c x) <= w c x) ->
  proper_tree size N t -> forall y, In y (paths size t) ->
  Rabs (whole theta t y) <= whole w t y /\ Rabs (higher theta t y) <= higher w t y.
Proof.
  intros widths. unfold higher_change. induction t as [|from branch IH]; intros proper y Hy.
  - rewrite !linear_leaf, !abs_le_iff. unfold whole_change. simpl. lra.
  - apply in_paths_node in Hy as (x & rest & -> & Hx & Hrest). rewrite !whole_node, !linear_node by easy.
    destruct (IH x (proj2 proper x) rest Hrest) as [first second].
    destruct (proper_lawful size N estimate _ estimated proper) as [[here _] below]. specialize (here x).
    pose proof (proj1 (path_dist size estimate _ (below x)) rest) as later.
    assert (step : Rabs (change_at theta from x) <= change_at w from x).
    { apply in_seq in Hx. destruct from; simpl; [rewrite Rabs_R0; lra | apply widths; [apply proper | easy]]. }
    apply Rle_ge, Rabs_right, Req_le in here, later.
    pose proof (abs_product _ _ _ _ step first). pose proof (abs_product _ _ _ _ step later).
    pose proof (abs_product _ _ _ _ here first). pose proof (abs_product _ _ _ _ here second).
    rewrite !abs_le_iff. lra.
Qed.

(** ** P2 annihilates f_add *)

Definition term (c j : nat) (phi : nat -> R) t y : R := phi (nth j (outcomes_of c (draws t y)) O).

(** The root makes the term's draw, or else every branch does. *)
Lemma term_at_node c j phi from branch : always_draws size (Node from branch) c j ->
  from = Component c /\ (forall x y, term c j phi (Node from branch) (x :: y) = phi x) \/
  exists i, (forall x y, term c j phi (Node from branch) (x :: y) = term c i phi (branch x) y) /\
            forall x, In x (branches size from) -> always_draws size (branch x) c i.
Proof.
  intros always. assert (below : forall x, In x (branches size from) -> forall y, In y (paths size (branch x)) ->
                   (j < length (outcomes_of c (draws (Node from branch) (x :: y))))%nat).
  { intros x Hx y Hy. apply always, in_paths_node. eauto. }
  unfold term. destruct from as [chances | c']; cbn [draws] in *; [right; now exists j|].
  setoid_rewrite outcomes_of_cons in below. setoid_rewrite outcomes_of_cons.
  destruct (Nat.eqb_spec c' c) as [-> | _]; [|right; now exists j].
  destruct j as [|j]; [now left | right]. exists j. split; [easy|].
  intros x Hx y Hy. now apply Nat.succ_lt_mono, below.
Qed.

Lemma term_mean law c phi t : lawful size law t -> forall j, always_draws size t c j ->
  tree_mean size law t (term c j phi t) = sum (seq 0 (size c)) (fun x => law c x * phi x).
Proof.
  induction t as [|from branch IH]; intros laws j always; [now specialize (always [] (in_eq _ _))|].
  destruct laws as [here below]. rewrite mean_node.
  destruct (term_at_node c j phi from branch always) as [[-> same] | (i & same & deeper)].
  - apply sum_ext. intros x. now rewrite (tree_mean_ext _ _ _ _ _ (same x)), tree_mean_const by apply below.
  - rewrite <- (mean_const _ _ (sum (seq 0 (size c)) _) here). apply sum_ext_in. intros x Hx.
    rewrite (tree_mean_ext _ _ _ _ _ (same x)), IH by (apply below || auto). easy.
Qed.

Variable law : nat -> nat -> R.
Hypothesis true_laws : proper_laws size N law.
Let theta c x := law c x - estimate c x.
Notation total change t f := (sum (paths size t) (fun y => change theta t y * f y)).

Lemma whole_total t f : total whole t f = tree_mean size law t f - tree_mean size estimate t f.
Proof.
  unfold whole_change, tree_mean. replace (fun c x => estimate c x + theta c x) with law.
  - rewrite <- sum_sub. apply sum_ext. intros y. ring.
  - extensionality c. extensionality x. unfold theta. ring.
Qed.

Lemma whole_total_const t k : proper_tree size N t -> sum (paths size t) (fun y => whole theta t y * k) = 0.
Proof.
  intros proper. etransitivity; [apply (whole_total t (fun _ => k))|].
  rewrite !tree_mean_const; eauto using proper_lawful. ring.
Qed.

Lemma linear_total_node from branch f : proper_tree size N (Node from branch) ->
  total linear (Node from branch) f
  = sum (branches size from) (fun x => change_at theta from x * tree_mean size estimate (branch x) (fun y => f (x :: y))
      + law_at estimate from x * sum (paths size (branch x)) (fun y => linear theta (branch x) y * f (x :: y))).
Proof.
  intros proper. rewrite sum_paths_node. apply sum_ext_in. intros x Hx. unfold tree_mean.
  rewrite <- !sum_scale, <- sum_add. apply sum_ext. intros y. rewrite linear_node by easy. ring.
Qed.

Lemma node_of_constants from branch a b : proper_tree size N (Node from branch) ->
  sum (branches size from) (fun x => change_at theta from x * a + law_at estimate from x * b) = b.
Proof.
  intros proper. rewrite (sum_ext _ _ (fun x => law_at law from x * a + law_at estimate from x * (b - a))).
  - rewrite sum_add, !mean_const; [ring | |].
    + apply (proper_lawful size N _ _ estimated proper).
    + apply (proper_lawful size N _ _ true_laws proper).
  - intros x. unfold theta. destruct from; simpl; ring.
Qed.

Lemma linear_total_const t k : proper_tree size N t -> sum (paths size t) (fun y => linear theta t y * k) = 0.
Proof.
  induction t as [|from branch IH]; intros proper; [simpl; rewrite linear_leaf; ring|].
  rewrite (linear_total_node _ _ (fun _ => k)), <- (node_of_constants from branch k 0) by easy.
  apply sum_ext. intros x. rewrite IH, tree_mean_const; [easy | apply (proper_lawful size N) |]; try easy; apply proper.
Qed.

Lemma linear_total_term c phi t : proper_tree size N t -> forall j, always_draws size t c j ->
  total linear t (term c j phi t) = sum (seq 0 (size c)) (fun x => theta c x * phi x).
Proof.
  induction t as [|from branch IH]; intros proper j always; [now specialize (always [] (in_eq _ _))|].
  pose proof (proj2 proper) as below. pose proof (proj2 (proper_lawful size N _ _ estimated proper)) as laws.
  rewrite linear_total_node by easy.
  destruct (term_at_node c j phi from branch always) as [[-> same] | (i & same & deeper)].
  - apply sum_ext. intros x. rewrite (tree_mean_ext _ _ _ _ _ (same x)), tree_mean_const by apply laws.
    erewrite sum_ext by (intros; rewrite same; reflexivity). rewrite linear_total_const by apply below. simpl. ring.
  - etransitivity; [|apply (node_of_constants from branch (sum (seq 0 (size c)) (fun x => estimate c x * phi x))),
      proper].
    apply sum_ext_in. intros x Hx. rewrite (tree_mean_ext _ _ _ _ _ (same x)), term_mean by (apply laws || auto).
    do 2 f_equal. rewrite <- (IH x (below x) i) by auto. apply sum_ext. intros y. now rewrite same.
Qed.

Lemma higher_total t f : total higher t f = total whole t f - total linear t f.
Proof. rewrite <- sum_sub. apply sum_ext. intros y. unfold higher_change. ring. Qed.

Lemma additive_is_annihilated constant terms t : proper_tree size N t ->
  (forall c j phi, In (c, j, phi) terms -> always_draws size t c j) -> total higher t (additive constant terms t) = 0.
Proof.
  intros proper. induction terms as [|[[c j] phi] terms IH]; intros always.
  - unfold additive. cbn [sum].
    rewrite (higher_total t (fun _ => constant + 0)), whole_total_const, linear_total_const by easy. ring.
  - rewrite (sum_ext _ _ (fun y =>
      higher theta t y * term c j phi t y + higher theta t y * additive constant terms t y))
      by (intros; unfold additive, term; simpl; ring).
    rewrite sum_add, IH by eauto using in_cons. specialize (always c j phi (in_eq _ _)).
    rewrite higher_total, whole_total, linear_total_term, !term_mean by (easy || now apply (proper_lawful size N)).
    rewrite <- !sum_sub, Rplus_0_r, <- (sum_zero (seq 0 (size c))). apply sum_ext. intros x. unfold theta. ring.
Qed.
End Changes.

Lemma sum_of_products_within {A} (ys : list A) a b big wide :
  (forall y, In y ys -> Rabs (a y) <= big y /\ Rabs (b y) <= wide y) ->
  - sum ys (fun y => big y * wide y) <= sum ys (fun y => a y * b y) <= sum ys (fun y => big y * wide y).
Proof.
  intros each. apply abs_le_iff. eapply Rle_trans; [apply sum_abs|]. apply sum_le. intros y Hy.
  apply abs_le_iff, abs_product; now apply each.
Qed.

Theorem affine_remainder : affine_remainder_statement.
Proof.
  intros St Ac size N outcomes gamma trees law estimate w h V D s a constant terms t theta
    discount model estimated widths support always f D' centre l bracket bound rho.
  assert (proper : proper_tree size N t) by apply model. pose proof (proj1 model) as true_laws.
  set (ys := paths size t). set (d y := dot size N (D' y) theta). set (mid := dot size N centre theta).
  set (P12 := whole_change estimate theta t). set (P2 := higher_change size N estimate theta t).
  assert (centred : mid = tree_mean size estimate t d) by now apply dot_sum.
  assert (first_order : dot size N l theta
            = sum ys (fun y => linear_change size N estimate theta t y * f y) + gamma * mid - dot size N (D s) theta).
  { rewrite (dot_combine _ _ _ l 1 (fun c x => sum ys (fun y => slope estimate t y c x * f y))
               1 (fun c x => gamma * centre c x - D s c x)) by (intros; unfold l, ys; ring).
    rewrite (dot_combine _ _ _ (fun c x => _ - _) gamma centre (-1) (D s)) by (intros; ring).
    rewrite (dot_sum _ _ _ ys _ f (slope estimate t)) by (intros; apply sum_ext; intros; ring).
    erewrite sum_ext by (intros; apply Rmult_comm). unfold linear_change, mid. ring. }
  assert (expanded : rho = tree_mean size law t f + gamma * tree_mean size law t d - V s - dot size N (D s) theta).
  { unfold rho, residual. rewrite (world_lookahead size law trees N outcomes model). fold t.
    enough (tree_worth size gamma law (fun s' => V s' + dot size N (D s') theta) t
            = tree_mean size law t f + gamma * tree_mean size law t d) by lra.
    unfold tree_worth, tree_mean. rewrite <- sum_scale, <- sum_add. apply sum_ext. intros y.
    unfold f, d, D', path_worth. destruct (snd (leaf_at t y)) as [s'|]; simpl; [|rewrite dot_zero; ring].
    change (fun c x => D s' c x) with (D s'). ring. }
  assert (rest : rho - bracket - dot size N l theta
            = sum ys (fun y => P2 y * (f y - additive constant terms t y))
              + gamma * sum ys (fun y => P12 y * (d y - mid))).
  { rewrite expanded, first_order.
    rewrite (sum_ext _ (fun y => P2 y * _) _ (fun y => Rmult_minus_distr_l _ _ _)).
    rewrite (sum_ext _ (fun y => P12 y * _) _ (fun y => Rmult_minus_distr_l _ _ _)), !sum_sub.
    unfold P2, P12, ys, theta.
    rewrite additive_is_annihilated, higher_total, (whole_total_const size N), !whole_total by easy.
    unfold bracket. rewrite centred. ring. }
  assert (within : Rabs (rho - bracket - dot size N l theta) <= bound).
  { pose proof (changes_within size N estimate estimated theta w t widths proper) as small.
    rewrite rest. eapply Rle_trans; [apply Rabs_triang|]. rewrite Rabs_mult, (Rabs_pos_eq gamma discount).
    apply Rplus_le_compat; [|apply Rmult_le_compat_l; [easy|]]; apply abs_le_iff, sum_of_products_within;
      intros y Hy; (split; [now apply small|]); [lra|].
    pose proof (support (fun c x => D' y c x - centre c x)) as up.
    pose proof (support (fun c x => centre c x - D' y c x)) as down.
    rewrite (dot_combine _ _ _ _ 1 (D' y) (-1) centre) in up by (intros; ring).
    rewrite (dot_combine _ _ _ _ (-1) (D' y) 1 centre) in down by (intros; ring).
    apply abs_le_iff. unfold d, mid, Rmax. destruct Rle_dec; lra. }
  split; [easy|]. apply abs_le_iff in within. pose proof (support l). pose proof (support (fun c x => - l c x)) as down.
  rewrite (dot_scale _ _ _ _ (-1) l) in down by (intros; ring). lra.
Qed.
