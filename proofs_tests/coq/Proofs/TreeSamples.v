(** An event that is rare for independent draws is as rare when the draws are gathered adaptively. *)
From Coq Require Import Arith.
From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Trees.
From Pacmdp Require Import Proofs.Sums Proofs.Ville Proofs.Runs Proofs.Trees.

Section Rare.
Variables (n : nat) (p : nat -> R).

(** A supermartingale shows that independent draws from [p] are ever [bad] with at most this chance. *)
Definition rare (bad : list nat -> Prop) (chance : R) : Prop :=
  exists M, falls_on_average n p M /\ (forall w, 0 <= M w) /\ (forall w, bad w -> 1 <= M w) /\ M [] <= chance.

Lemma rare_weaken (bad worse : list nat -> Prop) a b :
  (forall w, worse w -> bad w) -> a <= b -> rare bad a -> rare worse b.
Proof. intros implies larger (M & falls & nonneg & large & first). exists M. repeat split; auto. lra. Qed.

Lemma rare_or bad bad' a b : rare bad a -> rare bad' b -> rare (fun w => bad w \/ bad' w) (a + b).
Proof.
  intros (M & falls & nonneg & large & first) (M' & falls' & nonneg' & large' & first').
  exists (fun w => M w + M' w). repeat split; [| | | lra]; intros w; specialize (nonneg w); specialize (nonneg' w).
  - erewrite sum_ext by (intros; apply Rmult_plus_distr_l). rewrite sum_add. now apply Rplus_le_compat.
  - lra.
  - intros [one%large | one%large']; lra.
Qed.

Lemma rare_some {A} (xs : list A) (bad : A -> list nat -> Prop) a : (forall x, In x xs -> rare (bad x) a) ->
  rare (fun w => exists x, In x xs /\ bad x w) (INR (length xs) * a).
Proof.
  induction xs as [|x xs IH]; intros each.
  - exists (fun _ => 0). repeat split; [| intros; lra | now intros w (x & [] & _) | simpl; lra].
    intros w. rewrite sum_scale_r. lra.
  - eapply rare_weaken; [| | apply (rare_or _ _ _ _ (each x (in_eq _ _)) (IH (fun y Hy => each y (in_cons _ _ _ Hy))))].
    + intros w (y & [<- | Hy] & is_bad); eauto.
    + cbn [length]. rewrite S_INR. lra.
Qed.

Lemma impossible_is_rare vs : dist (seq 0 n) p -> (forall x, In x (seq 0 n) -> 0 < p x -> In x vs) ->
  rare (fun w => ~ incl w vs) 0.
Proof.
  intros law possible. set (listed x := if in_dec Nat.eq_dec x vs then true else false).
  exists (fun w => indicator (negb (forallb listed w))). repeat split.
  - intros w. rewrite <- (mean_const _ _ (indicator (negb (forallb listed w))) law). apply sum_le. intros x Hx.
    destruct (proj1 law x) as [positive | <-]; [|lra]. rewrite forallb_app. simpl. unfold listed at 2.
    destruct in_dec as [_ | []]; [rewrite Bool.andb_true_r; lra | auto].
  - intros w. apply indicator_range.
  - intros w outside. destruct forallb eqn:all; [|simpl; lra]. destruct outside. intros x Hx.
    rewrite forallb_forall in all. apply all in Hx. unfold listed in Hx. now destruct in_dec.
  - simpl. lra.
Qed.
End Rare.

Section Process.
Context {A : Type} (size : nat -> nat) (law : nat -> nat -> R) (xs : list A) (p : list A -> A -> R).
Variable drawn : list A -> list (nat * nat).

(** The process gathers [drawn], and each draw follows its component's law. *)
Definition gathers : Prop :=
  kernel xs p /\ drawn [] = [] /\
  forall c M, falls_on_average (size c) (law c) M ->
  forall h, sum xs (fun x => p h x * M (outcomes_of c (drawn (x :: h)))) <= M (outcomes_of c (drawn h)).

Lemma rarely_gathered (cs : list nat) (bad : nat -> list nat -> Prop) chance stop : gathers ->
  (forall c, In c cs -> rare (size c) (law c) (bad c) (chance c)) ->
  (forall h, stop h = true -> exists c, In c cs /\ bad c (outcomes_of c (drawn h))) ->
  forall horizon, hit xs p stop horizon [] <= sum cs chance.
Proof.
  intros (lawful & empty & follows) each covered horizon.
  enough (exists Z, (forall h, 0 <= Z h) /\ (forall h, sum xs (fun x => p h x * Z (x :: h)) <= Z h) /\
            (forall c h, In c cs -> bad c (outcomes_of c (drawn h)) -> 1 <= Z h) /\ Z [] <= sum cs chance)
    as (Z & nonneg & falls & large & first).
  { enough (1 * hit xs p stop horizon [] <= Z []) by lra. apply ville; try easy.
    intros h (c & Hc & is_bad)%covered. now apply (large c). }
  clear covered. induction cs as [|c cs IH].
  - exists (fun _ => 0). repeat split; try easy; intros; rewrite ?sum_scale_r; simpl; lra.
  - destruct IH as (Z & nonneg & falls & large & first); [auto using in_cons|].
    destruct (each c (in_eq _ _)) as (M & falls' & nonneg' & large' & first').
    exists (fun h => M (outcomes_of c (drawn h)) + Z h). repeat split.
    + intros h. now apply Rplus_le_le_0_compat.
    + intros h. erewrite sum_ext by (intros; apply Rmult_plus_distr_l). rewrite sum_add.
      apply Rplus_le_compat; auto.
    + intros c' h [<- | Hc] is_bad; [apply large' in is_bad | apply large in is_bad; [|easy]];
        specialize (nonneg h); specialize (nonneg' (outcomes_of c (drawn h))); lra.
    + rewrite empty. cbn. lra.
Qed.
End Process.

Section Run.
Context {St Ac : Type} (size : nat -> nat) (law : nat -> nat -> R) (trees : St -> Ac -> tree St).
Variables (N : nat) (outcomes : list (list nat)) (states : list St) (actions : list Ac) (start : St).
Variables (agent : list (step St Ac (list nat)) -> Ac -> R).
Variables (restart : list (step St Ac (list nat)) -> Ac -> list nat -> St -> R).
Hypothesis model : proper_model size law trees N outcomes.
Hypothesis run_ok : proper_run states actions start agent restart.
Notation E := (tree_world size law trees).
Notation steps := (all_steps states actions outcomes).

Lemma tree_step_mean h f : sum steps (fun x => step_law E start agent restart h x * f (taken x) (seen x))
  = sum actions (fun a => agent h a * tree_mean size law (trees (state_after E start h) a) (f a)).
Proof. rewrite step_mean by easy. apply sum_ext. intros a. f_equal. now apply world_mean with (N := N). Qed.

Lemma tree_step_kernel : kernel steps (step_law E start agent restart).
Proof.
  intros h. split.
  - intros x. repeat apply Rmult_le_pos; [apply run_ok | now eapply world_dist; eauto | apply run_ok].
  - erewrite sum_ext by (intros; symmetry; apply Rmult_1_r). rewrite (tree_step_mean h (fun _ _ => 1)).
    erewrite sum_ext by (intros; rewrite tree_mean_const by (eapply model_lawful, model); reflexivity).
    apply mean_const, run_ok.
Qed.

Lemma run_gathers : gathers size law steps (step_law E start agent restart) (run_draws size law trees start).
Proof.
  split; [apply tree_step_kernel|]. split; [easy|]. intros c M falls h. cbn [run_draws].
  erewrite sum_ext by (intros; rewrite outcomes_of_app; reflexivity).
  rewrite (tree_step_mean h (fun a y => M (_ ++ outcomes_of c (draws (trees _ a) y)))).
  apply mean_le_const; [apply run_ok|]. intros a _. apply tree_supermartingale; [easy|]. eapply model_lawful, model.
Qed.
End Run.
