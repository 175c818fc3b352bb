(** The queue of the PEL paper's Section 6. A state is the number of jobs, and an action is (discard, fast).
    A step draws the arrival, the service and the next state. The components are lambda, mu1 and mu2. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.
From Pacmdp Require Import Statements.Elimination.
From Pacmdp Require Import Proofs.Sums Proofs.Intervals Proofs.Closeness Proofs.Families Proofs.EliminationBounds.

Definition lengths : list nat := seq 0 51.
Definition controls : list (bool * bool) := list_prod [false; true] [false; true].

Definition rate (t : nat) : R := (INR t + 1) / 10.
Definition bernoulli (p : R) (x : nat) : R := if x =? 1 then p else 1 - p.
Definition rejects_job (s : nat) (a : bool * bool) : bool := (fst a || (50 <=? s))%bool.

Definition queue_values (j : nat) : list nat := if j <? 2 then [0; 1]%nat else lengths.

Definition queue_draw (t s : nat) (a : bool * bool) (past : list nat) : nat -> R :=
  match past with
  | [] => bernoulli (rate t)
  | [_] => bernoulli (if s =? 0 then 0 else rate t)
  | served :: arrival :: _ =>
      fun next => if Nat.eq_dec next (min 50 (s + (if rejects_job s a then 0 else arrival) - served)) then 1 else 0
  end.

Definition queue : decomposable nat (bool * bool) nat :=
  Decomposable [9; 9; 9]%nat 3 queue_values
    (fun _ (a : bool * bool) past => match past with [_] => if snd a then 2 else 1 | _ => 0 end%nat) queue_draw.

Definition queue_next (_ : nat) (_ : bool * bool) (o : list nat) : option nat := Some (nth 0 o O).

Definition queue_reward (s : nat) (a : bool * bool) (o : list nat) : R :=
  1 - (INR (nth 0 o O) + 27 / 10 * indicator (snd a) + 9 * indicator ((nth 2 o O =? 1) && rejects_job s a)) / (617 / 10).

(** lambda = 0.3, mu1 = 0.5 and mu2 = 0.8. *)
Definition queue_truth : list nat := [2; 4; 7]%nat.

(** PEL numbers the 729 parameters, and the truth is number 205. *)
Definition numbered (t : nat) : list nat := nth t (parameters [9; 9; 9]%nat) queue_truth.
Definition queue_law (t : nat) := outcome_chance queue (numbered t).

Definition queue_b_min : R := 507671171 / 100000000000.

Lemma queue_draw_dist t s a past : (t < 9)%nat -> dist (queue_values (length past)) (queue_draw t s a past).
Proof.
  intros Ht%(le_INR (S t) 9). rewrite S_INR in Ht. simpl in Ht. pose proof (pos_INR t).
  assert (coin : forall p, 0 <= p <= 1 -> dist [0; 1]%nat (bernoulli p)).
  { intros p Hp. unfold bernoulli. split; [intros x; destruct (x =? 1)|simpl]; lra. }
  destruct past as [|served [|arrival rest]]; [apply coin..|]; [|destruct (s =? 0)|]; unfold rate; try lra.
  split; [intros x; unfold queue_draw; destruct Nat.eq_dec; lra|]. unfold queue_draw.
  erewrite sum_ext by (intros; symmetry; apply Rmult_1_l).
  apply (sum_point Nat.eq_dec lengths (fun _ => 1)); [apply seq_NoDup|apply in_seq; lia].
Qed.

Lemma queue_owner s a past : value_of (owner queue s a past) [9; 9; 9]%nat = 9%nat.
Proof. destruct past as [|? [|]], a as [? [|]]; reflexivity. Qed.

Lemma queue_laws : draw_laws queue.
Proof.
  intros s a past. split; [destruct past as [|? [|]], a as [? [|]]; simpl; lia|].
  intros t Ht. apply queue_draw_dist. rewrite <- (queue_owner s a past). exact Ht.
Qed.

Lemma queue_truth_listed : In queue_truth (parameters [9; 9; 9]%nat).
Proof. apply in_parameters. split; [reflexivity|]. intros [|[|[|i]]]; cbv; lia. Qed.

Lemma numbered_listed t : In (numbered t) (parameters [9; 9; 9]%nat).
Proof. unfold numbered. destruct (nth_in_or_default t (parameters [9; 9; 9]%nat) queue_truth) as [| ->]; auto using queue_truth_listed. Qed.

Lemma queue_member_laws : member_laws 729 (draw_outcomes queue) queue_law.
Proof. intros t s a _. apply draws_dist. intros. apply (member_draw_dist queue queue_laws), numbered_listed. Qed.

Lemma queue_ranges s a o : In o (draw_outcomes queue) ->
  0 <= queue_reward s a o <= 1 /\ forall s', queue_next s a o = Some s' -> In s' lengths.
Proof.
  intros (next & listed & (past & <- & _)%in_map_iff)%in_flat_map. split; [|intros s' [= <-]; exact listed].
  apply in_seq, proj2, (le_INR (S next)) in listed. rewrite S_INR, (INR_IZR_INZ (0 + 51)) in listed. simpl in listed.
  unfold queue_reward. change (nth 0 (next :: past) O) with next. pose proof (pos_INR next).
  pose proof (indicator_range (snd a)). pose proof (indicator_range ((nth 2 (next :: past) O =? 1) && rejects_job s a)). lra.
Qed.

Lemma rates_apart t u : (t < 9)%nat -> In u queue_truth ->
  apart queue_b_min (bhattacharyya [0; 1]%nat (bernoulli (rate t)) (bernoulli (rate u))).
Proof.
  intros Ht Hu. destruct (Nat.eq_dec t u) as [->|differ].
  { left. apply bhattacharyya_self, (queue_draw_dist u O (true, true) []), Ht. }
  right. assert (listed : In t (seq 0 9)) by (apply in_seq; lia). simpl in listed, Hu.
  decompose [or] listed; decompose [or] Hu; subst; try tauto;
    cbv -[Rplus Rminus Rmult Rdiv Ropp Rle IZR sqrt exp]; by_intervals 60%Z.
Qed.

Lemma queue_draws_apart t s a past : (t < 9)%nat ->
  apart queue_b_min (draw_overlap queue t (value_of (owner queue s a past) queue_truth) s a past).
Proof.
  intros Ht. pose proof (bhattacharyya_self _ _ (queue_draw_dist t s a past Ht)) as same.
  destruct past as [|served [|arrival rest]]; [apply rates_apart; simpl; auto| |left; exact same].
  destruct s; [left; exact same|]. apply rates_apart; [exact Ht|]. destruct a as [? [|]]; simpl; auto.
Qed.

(** The arrival and the service are independent, so a whole step's coefficient is the product of theirs. *)
Lemma queue_steps_apart t s a :
  apart queue_b_min (bhattacharyya (draw_outcomes queue) (queue_law t s a) (queue_law 205 s a)).
Proof.
  unfold queue_law. change (numbered 205) with queue_truth. pose proof (numbered_listed t) as listed.
  set (theta := numbered t) in *. clearbody theta.
  set (draw theta past := queue_draw (value_of (owner queue s a past) theta) s a past).
  pose proof (fun past => member_draw_dist queue queue_laws theta s a past listed) as first.
  pose proof (fun past => member_draw_dist queue queue_laws _ s a past queue_truth_listed) as second.
  set (roots past x := sqrt (draw theta past x) * sqrt (draw queue_truth past x)).
  set (rho past := sum (queue_values (length past)) (roots past)).
  assert (each : forall past, 0 <= rho past <= 1 /\ apart queue_b_min (rho past)).
  { intros past. split; [apply (bhattacharyya_range _ _ _ (first past) (second past))|].
    apply (queue_draws_apart _ s a past). rewrite <- (queue_owner s a past). apply in_parameters; [exact listed|apply queue_laws]. }
  replace (bhattacharyya _ _ _) with (rho [] * rho [O]); [apply apart_product; apply each|].
  transitivity (sum (tuples queue_values 3) (fun o => lik roots o * 1)).
  - rewrite (mean_last_draw queue_values roots 2 (fun _ => 1)).
    rewrite (sum_ext_in (tuples queue_values 2) _ (lik roots)); [unfold rho, roots, draw; simpl; ring|].
    intros [|served [|arrival rest]] [=]%drawn_length. erewrite sum_ext by (intros; apply Rmult_1_r).
    rewrite (bhattacharyya_self _ _ (first (served :: arrival :: rest))
               : sum (queue_values _) (roots _) = 1). ring.
  - apply sum_ext. intros o. unfold outcome_chance.
    rewrite Rmult_1_r, !lik_sqrt by (intros past; apply first || apply second).
    induction o as [|x past IH]; cbn [lik]; [ring|]. rewrite IH. unfold roots, draw. cbn [draw_law queue]. ring.
Qed.

(** * From a guarantee to this queue *)

Definition never_restarts (_ : list (step nat (bool * bool) (list nat))) (_ : bool * bool) (_ : list nat) (s : nat) : R :=
  indicator (s =? 0).

(** Some agent runs the algorithm on the queue, from the empty state, and every such agent makes at most [count]
    mistakes, at gamma = 0.9 and eps = delta = 0.1. *)
Definition queue_guarantee (which : algorithm) (count : R) : Prop :=
  let runs values agent := match which with
    | Pel => runs_elimination (Knowledge (joint_test 729 (draw_outcomes queue) queue_law queue_reward queue_next)
                                 lengths controls (9 / 10) (1 / 10) values O) [205%nat] agent never_restarts
    | DPel => runs_elimination (Knowledge (component_tests queue queue_reward queue_next)
                                  lengths controls (9 / 10) (1 / 10) values O) queue_truth agent never_restarts
    end in
  (exists values agent, runs values agent) /\
  forall values agent, runs values agent ->
    pac lengths controls (draw_outcomes queue) (9 / 10) (World (outcome_chance queue queue_truth) queue_reward queue_next)
      O agent never_restarts (1 / 10) (1 / 10) count.

Lemma on_queue which b count : b = 0 \/ b = queue_b_min ->
  is_pac which [9; 9; 9]%Z b (9 / 10) (1 / 10) (1 / 10) count -> queue_guarantee which count.
Proof.
  intros Hb guarantee.
  assert (agent_exists : forall F truth, is_tested F -> In truth (parameters (sizes F)) ->
            (forall s a o, In o (outcome_list F) ->
               0 <= reward_of F s a o <= 1 /\ forall s', next_of F s a o = Some s' -> In s' lengths) ->
            exists values agent,
              runs_elimination (Knowledge F lengths controls (9 / 10) (1 / 10) values O) truth agent never_restarts).
  { intros F truth tested listed ranges.
    destruct (elimination_agent_exists _ _ _ F lengths controls (9 / 10) (1 / 10) truth O never_restarts)
      as (values & agent & runs & _); eauto; try lra; [discriminate|apply in_eq|].
    intros h a o. split; [intros; apply indicator_range|unfold never_restarts; simpl; lra]. }
  destruct which; split.
  - apply agent_exists; [apply by_pel; do 5 eexists; split; [apply queue_member_laws|reflexivity]| |exact queue_ranges].
    apply in_parameters. split; [reflexivity|]. intros [|i]; unfold value_of; simpl; lia.
  - intros values agent runs. apply (guarantee _ _ _ _ _ _ 729%nat queue_law _ _ _ 205%nat _ _ _ eq_refl queue_member_laws runs).
    intros positive t s a _ _ _. destruct Hb as [->| ->]; [lra|apply queue_steps_apart].
  - apply agent_exists; [apply by_d_pel, queue_laws|apply queue_truth_listed|exact queue_ranges].
  - intros values agent runs. apply (guarantee _ _ _ _ _ queue _ _ _ _ _ _ _ eq_refl queue_laws runs).
    intros positive t s a past i Ht _ _ _ _. destruct Hb as [->| ->]; [lra|].
    apply queue_draws_apart. rewrite <- (queue_owner s a past). exact Ht.
Qed.
