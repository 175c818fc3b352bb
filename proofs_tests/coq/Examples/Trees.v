(** A small model with a shared component, a known law and an end.

    There is one state. To gamble, toss one unknown coin twice: equal faces pay 1, and the episode ends.
    To wait, toss a known fair coin: it pays 0 or 1/2, and the episode goes on. *)
From Coq Require Import Arith.
From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Trees Proofs.Sums Proofs.Trees.

Definition two (c : nat) : nat := 2.

(** Outcome 1 has the chance [p]. *)
Definition bernoulli (p : R) (x : nat) : R := match x with O => 1 - p | S _ => p end.

Lemma bernoulli_dist p : 0 <= p <= 1 -> dist (seq 0 2) (bernoulli p).
Proof. intros Hp. split; [intros []|]; simpl; lra. Qed.

Definition short_paths : list (list nat) := [[0]; [1]; [0; 0]; [0; 1]; [1; 0]; [1; 1]]%nat.

Lemma short_paths_distinct : NoDup short_paths.
Proof. repeat constructor; simpl; intuition discriminate. Qed.

Definition gamble_or_wait (s : unit) (gamble : bool) : tree unit :=
  if gamble then Node (Component 0) (fun x => Node (Component 0) (fun y => Leaf (indicator (x =? y)) None))
  else Node (Known [1 / 2; 1 / 2]) (fun x => Leaf (indicator (x =? 1) / 2) (Some tt)).

Definition tosses (p : R) (c : nat) : nat -> R := bernoulli p.

Lemma tosses_proper p : 0 <= p <= 1 -> proper_laws two 1 (tosses p).
Proof. intros Hp c _. now apply bernoulli_dist. Qed.

Lemma gamble_model p : 0 <= p <= 1 -> proper_model two (tosses p) gamble_or_wait 1 short_paths.
Proof.
  intros Hp. split; [now apply tosses_proper|]. split; [apply short_paths_distinct|].
  intros s []; (split; [|intros y; simpl; tauto]); repeat split; simpl; try (lia || lra).
  intros [|[|[|x]]]; lra.
Qed.

Definition either (a : bool) : R := 1 / 2.

Lemma either_dist : dist [true; false] either.
Proof. split; unfold either; simpl; intros; lra. Qed.

Lemma one_state_run agent : (forall h, dist [true; false] (agent h)) ->
  proper_run (Out := list nat) [tt] [true; false] tt agent (fun _ _ _ _ => 1).
Proof. intros picks. split; [now left|]. intros h. split; [easy|]. split; simpl; intros; lra. Qed.
