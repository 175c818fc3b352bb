(** Means over a tree of draws, and supermartingales of the draws from one component. *)
From Coq Require Import Arith FinFun.
From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Trees Proofs.Sums.

Lemma sum_over_sublist {A} (eq_dec : forall x y : A, {x = y} + {x <> y}) xs ys f :
  NoDup xs -> NoDup ys -> incl ys xs -> sum xs (fun x => if in_dec eq_dec x ys then f x else 0) = sum ys f.
Proof.
  intros Hxs. induction 1 as [|y ys fresh _ IH]; intros inside; [apply sum_zero|].
  apply incl_cons_inv in inside as [Hy inside]. cbn [sum].
  rewrite <- IH, <- (sum_point eq_dec xs f y), <- sum_add by easy. apply sum_ext. intros x.
  destruct (in_dec eq_dec x (y :: ys)) as [[]|absent], (eq_dec x y), (in_dec eq_dec x ys);
    subst; try lra; try easy; exfalso; apply absent; simpl; auto.
Qed.

Lemma outcomes_of_app c u v : outcomes_of c (u ++ v) = outcomes_of c u ++ outcomes_of c v.
Proof. unfold outcomes_of. now rewrite filter_app, map_app. Qed.

Lemma outcomes_of_cons c c' x v :
  outcomes_of c ((c', x) :: v) = if c' =? c then x :: outcomes_of c v else outcomes_of c v.
Proof. unfold outcomes_of. simpl. now destruct (c' =? c). Qed.

Section Trees.
Context {St : Type} (size : nat -> nat).
Implicit Types (t : tree St) (law : nat -> nat -> R) (f g : list nat -> R).
Notation mean := (tree_mean size).

Lemma all_nodes_weaken (ok ok' : source -> Prop) t :
  (forall from, ok from -> ok' from) -> all_nodes ok t -> all_nodes ok' t.
Proof. intros implies. induction t as [|from branch IH]; [easy|]. intros [here below]. split; auto. Qed.

Lemma all_leaves_weaken (ok ok' : R -> option St -> Prop) t :
  (forall r next, ok r next -> ok' r next) -> all_leaves ok t -> all_leaves ok' t.
Proof. intros implies. induction t; simpl; auto. Qed.

Lemma all_leaves_at (ok : R -> option St -> Prop) t :
  ok 0 None -> all_leaves ok t -> forall y, ok (fst (leaf_at t y)) (snd (leaf_at t y)).
Proof. intros junk. induction t; intros leaves [|x y]; simpl; auto. Qed.

Lemma in_paths_node from (branch : nat -> tree St) y : In y (paths size (Node from branch)) <->
  exists x rest, y = x :: rest /\ In x (branches size from) /\ In rest (paths size (branch x)).
Proof.
  simpl. rewrite in_flat_map. split.
  - intros (x & Hx & (rest & <- & Hrest)%in_map_iff). eauto.
  - intros (x & rest & -> & Hx & Hrest). exists x. auto using in_map.
Qed.

Lemma paths_distinct t : NoDup (paths size t).
Proof.
  induction t as [|from branch IH]; simpl; [repeat constructor; easy|].
  assert (distinct : NoDup (branches size from)) by apply seq_NoDup.
  induction distinct as [|x xs fresh _ later]; simpl; [constructor|].
  induction (IH x) as [|y ys new _ others]; simpl; [easy|]. constructor; [|easy].
  intros [(z & [= ->] & Hz)%in_map_iff | (x' & Hx' & (z & [= -> _] & _)%in_map_iff)%in_flat_map]%in_app_or; easy.
Qed.

Lemma sum_paths_node from (branch : nat -> tree St) f : sum (paths size (Node from branch)) f
  = sum (branches size from) (fun x => sum (paths size (branch x)) (fun y => f (x :: y))).
Proof. simpl. rewrite sum_flat_map. apply sum_ext. intros x. apply sum_map. Qed.

Lemma mean_leaf law r (next : option St) f : mean law (Leaf r next) f = f [].
Proof. unfold tree_mean. simpl. ring. Qed.

Lemma mean_node law from (branch : nat -> tree St) f : mean law (Node from branch) f
  = sum (branches size from) (fun x => law_at law from x * mean law (branch x) (fun y => f (x :: y))).
Proof.
  unfold tree_mean. rewrite sum_paths_node. apply sum_ext. intros x.
  rewrite <- sum_scale. apply sum_ext. intros y. simpl. ring.
Qed.

Lemma tree_mean_ext law t f g : (forall y, f y = g y) -> mean law t f = mean law t g.
Proof. intros same. apply sum_ext. intros y. now rewrite same. Qed.

Lemma worth_node gamma law V from (branch : nat -> tree St) : tree_worth size gamma law V (Node from branch)
  = sum (branches size from) (fun x => law_at law from x * tree_worth size gamma law V (branch x)).
Proof. apply mean_node. Qed.

(** Every node draws from a law. *)
Definition lawful law : tree St -> Prop := all_nodes (fun from => dist (branches size from) (law_at law from)).

Lemma proper_lawful N law t : proper_laws size N law -> proper_tree size N t -> lawful law t.
Proof. intros laws. apply all_nodes_weaken. intros [chances | c]; [easy | apply laws]. Qed.

Lemma path_dist law t : lawful law t -> dist (paths size t) (path_chance law t).
Proof.
  induction t as [|from branch IH]; [split; simpl; intros; lra|]. intros [here below]. split.
  - intros [|x y]; simpl; [lra|]. apply Rmult_le_pos; [apply here | apply IH, below].
  - rewrite sum_paths_node, <- (proj2 here). apply sum_ext. intros x. simpl.
    rewrite sum_scale, (proj2 (IH x (below x))). ring.
Qed.

Lemma tree_mean_const law t c : lawful law t -> mean law t (fun _ => c) = c.
Proof. intros laws. exact (mean_const _ _ c (path_dist law t laws)). Qed.

(** [M] is a supermartingale of independent draws from the law [p], listed oldest first. *)
Definition falls_on_average (n : nat) (p : nat -> R) (M : list nat -> R) : Prop :=
  forall w, sum (seq 0 n) (fun x => p x * M (w ++ [x])) <= M w.

(** It stays one over a whole tree, however often a path draws from the component. *)
Lemma tree_supermartingale law c M t : falls_on_average (size c) (law c) M -> lawful law t ->
  forall w, mean law t (fun y => M (w ++ outcomes_of c (draws t y))) <= M w.
Proof.
  intros falls. induction t as [|from branch IH]; intros laws w.
  - rewrite mean_leaf. cbn. rewrite app_nil_r. lra.
  - destruct laws as [here below]. rewrite mean_node. destruct from as [chances | c']; cbn [draws].
    + apply mean_le_const; [easy|]. intros x _. apply IH, below.
    + destruct (Nat.eqb_spec c' c) as [-> | other%Nat.eqb_neq].
      * eapply Rle_trans; [|apply falls]. apply mean_le; [easy|]. intros x _.
        eapply Rle_trans; [right | apply (IH x), below]. apply tree_mean_ext. intros y.
        now rewrite outcomes_of_cons, Nat.eqb_refl, <- app_assoc.
      * apply mean_le_const; [easy|]. intros x _.
        eapply Rle_trans; [right | apply (IH x), below]. apply tree_mean_ext. intros y.
        now rewrite outcomes_of_cons, other.
Qed.

(** * The world of a model *)

Context {Ac : Type} (law : nat -> nat -> R) (trees : St -> Ac -> tree St).
Variables (N : nat) (outcomes : list (list nat)).
Hypothesis model : proper_model size law trees N outcomes.
Notation E := (tree_world size law trees).

Lemma model_lawful s a : lawful law (trees s a).
Proof. apply (proper_lawful N); apply model. Qed.

Lemma world_mean s a f : sum outcomes (fun y => chance E s a y * f y) = mean law (trees s a) f.
Proof.
  unfold tree_mean. rewrite <- (sum_over_sublist (list_eq_dec Nat.eq_dec) outcomes (paths size _));
    [| apply model | apply paths_distinct | apply model].
  apply sum_ext. intros y. simpl. destruct in_dec; ring.
Qed.

Lemma world_dist s a : dist outcomes (chance E s a).
Proof.
  split.
  - intros y. simpl. destruct in_dec; [apply path_dist, model_lawful | lra].
  - rewrite <- (tree_mean_const law _ 1 (model_lawful s a)), <- world_mean. apply sum_ext. intros y. ring.
Qed.

Lemma world_lookahead gamma V s a : lookahead outcomes gamma E V s a = tree_worth size gamma law V (trees s a).
Proof. apply world_mean. Qed.
End Trees.
