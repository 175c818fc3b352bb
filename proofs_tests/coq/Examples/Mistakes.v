(** A learner that meets the hypotheses of Theorem 1. There is one state, where the action [true] pays 1
    and [false] pays 0. The learner tosses a coin until it has tried [false], which is its one escape. *)
From Coq Require Import Lra Lia.
From Pacmdp Require Import Proofs.Sums Proofs.Coins Proofs.Runs Proofs.Escapes Proofs.Mistakes.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Mistakes.

Definition pay_for_true : world unit bool unit := World (fun _ _ _ => 1) (fun _ a _ => indicator a) (fun _ _ _ => Some tt).
Definition has_tried (h : list (step unit bool unit)) : bool := existsb (fun x => negb (taken x)) h.
Definition tosser h : bool -> R := coin (if has_tried h then 1 else 1 / 2).
Definition tried_values h (_ : unit) (a : bool) : R := if a then 2 else if has_tried h then 1 else 2.
Definition tried_pairs h (_ : unit) (a : bool) : bool := a || has_tried h.
Definition first_try h (x : step unit bool unit) : bool := negb (tried_pairs h tt (taken x)).
Definition stay (_ : list (step unit bool unit)) (_ : bool) (_ _ : unit) : R := 1.

Local Notation tosser_pac := (pac [tt] faces [tt] (1 / 2) pay_for_true tt tosser stay (1 / 2) (1 / 10)).

Lemma half_vmax : vmax (1 / 2) = 2.
Proof. unfold vmax. field. Qed.

Lemma pay_for_true_proper : proper_world [tt] [tt] pay_for_true.
Proof.
  intros s a. split; [split; simpl; intros; lra|]. intros o _. split; [apply indicator_range|]. intros [] _. now left.
Qed.

Lemma tosser_proper : proper_run [tt] faces tt tosser stay.
Proof.
  split; [now left|]. intros h. split; [apply coin_dist; destruct has_tried; lra|].
  intros a o. unfold stay. split; simpl; intros; lra.
Qed.

Lemma pay_for_true_optimal V : is_optimal [tt] faces [tt] (1 / 2) pay_for_true V -> forall s, V s = 2.
Proof.
  intros best []. specialize (best tt (in_eq _ _)). unfold lookahead in best. simpl in best.
  rewrite Rmax_right in best; lra.
Qed.

Lemma tosser_learns :
  is_learner [tt] faces [tt] (1 / 2) pay_for_true tt tosser stay first_try tried_values tried_pairs (fun h _ => tosser h).
Proof.
  intros h _. split; [easy|]. split; [intros; apply tosser_proper|]. split.
  - intros s a _ _. rewrite half_vmax. unfold tried_values. destruct a, (has_tried h); lra.
  - intros x _ _. unfold first_try, tried_pairs, tosser. cbn [has_tried existsb]. fold (has_tried h).
    now destruct (taken x), (has_tried h).
Qed.

Lemma one_escape h : INR (escapes_in first_try h) <= 1.
Proof.
  enough (escapes_in first_try h = if has_tried h then 1 else 0)%nat as -> by (destruct has_tried; simpl; lra).
  induction h as [|x h IH]; [easy|]. simpl. rewrite IH. unfold first_try, tried_pairs.
  now destruct (taken x), (has_tried h).
Qed.

Lemma tosser_known_value h U :
  is_known_value [tt] faces [tt] (1 / 2) pay_for_true (tried_pairs h) (tried_values h) (fun _ => tosser h) U ->
  forall s, U s = 2.
Proof.
  intros HU []. specialize (HU tt (in_eq _ _)). unfold lookahead, tosser, tried_pairs, tried_values in HU.
  destruct (has_tried h); simpl in HU; lra.
Qed.

Example greedy_learner_mistakes_example : tosser_pac (paper_mistakes (1 / 2) (1 / 2) (1 / 10) 1).
Proof.
  eapply greedy_learner_mistakes; [rewrite ?half_vmax; lra.. | apply pay_for_true_proper | apply tosser_proper | apply tosser_learns |].
  intros optimal best. apply always_except_sure; [lra|]. intros h _.
  assert (greedy : forall s, greedy_value faces (tried_values h) s = 2)
    by (intros s; apply Rmax_right; simpl; destruct has_tried; lra).
  split; [|split; [|apply one_escape]].
  - intros s _. rewrite greedy, (pay_for_true_optimal _ best). lra.
  - intros U HU s _. rewrite greedy, (tosser_known_value h U HU). lra.
Qed.

Example escape_count_example : tosser_pac (tight_mistakes (1 / 2) (1 / 2) (1 / 10) 1).
Proof.
  assert (discount : 0 <= 1 / 2 < 1) by lra.
  apply (escape_count _ _ _ _ _ _ _ _ _ _ _ first_try); try lra;
    [apply pay_for_true_proper | apply tosser_proper | intros; apply one_escape |].
  intros optimal best. apply always_except_sure; [lra|]. intros h Hh.
  destruct (known_value_secured _ _ _ _ _ _ _ _ _ discount pay_for_true_proper tosser_proper _ _ _ h Hh tosser_learns)
    as (U & HU & secured).
  revert secured. apply secures_less. rewrite (pay_for_true_optimal _ best), (tosser_known_value h U HU). lra.
Qed.
