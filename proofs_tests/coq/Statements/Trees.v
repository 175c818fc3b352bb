(** A step as a finite tree of draws, from known laws and from unknown components. *)
From Coq Require Import Arith.
From Pacmdp Require Import Statements.Basics Statements.Runs.

(** Components are numbered from 0, and so are the outcomes of a draw. *)
Inductive source := Known (chances : list R) | Component (c : nat).

(** A node draws an outcome, which picks the branch. A leaf gives the reward and the next state, or
    [None] for the end. One component may serve many nodes, and several nodes of one path. *)
Inductive tree (St : Type) :=
| Leaf (reward : R) (next : option St)
| Node (from : source) (branch : nat -> tree St).
Arguments Leaf {St}.
Arguments Node {St}.

Section Trees.
(** Component [c] has [size c] listed outcomes. Some of them may have chance 0. *)
Context {St : Type} (size : nat -> nat).
Implicit Types (t : tree St) (law : nat -> nat -> R) (y : list nat).

Definition branches (from : source) : list nat :=
  seq 0 (match from with Known chances => length chances | Component c => size c end).

(** [law c x] is the chance that component [c] gives the outcome [x]. *)
Definition law_at law (from : source) (x : nat) : R :=
  match from with Known chances => nth x chances 0 | Component c => law c x end.

(** * Paths

    A path lists the outcomes from the root down. On a list that is not a path of the tree, the
    functions below have values that play no part. *)

Fixpoint paths t : list (list nat) :=
  match t with
  | Leaf _ _ => [[]]
  | Node from branch => flat_map (fun x => map (cons x) (paths (branch x))) (branches from)
  end.

(** Draws are independent. *)
Fixpoint path_chance law t y : R :=
  match t, y with
  | Node from branch, x :: rest => law_at law from x * path_chance law (branch x) rest
  | _, _ => 1
  end.

Fixpoint leaf_at t y : R * option St :=
  match t, y with
  | Leaf reward next, _ => (reward, next)
  | Node _ branch, x :: rest => leaf_at (branch x) rest
  | Node _ _, [] => (0, None)
  end.

(** The draws from components along a path, in order, each as (component, outcome). *)
Fixpoint draws t y : list (nat * nat) :=
  match t, y with
  | Node (Component c) branch, x :: rest => (c, x) :: draws (branch x) rest
  | Node (Known _) branch, x :: rest => draws (branch x) rest
  | _, _ => []
  end.

(** The outcomes that component [c] gave, in order. *)
Definition outcomes_of (c : nat) (drawn : list (nat * nat)) : list nat :=
  map snd (filter (fun draw => fst draw =? c) drawn).

Definition tree_mean law t (f : list nat -> R) : R := sum (paths t) (fun y => path_chance law t y * f y).

(** What a path is worth, if the next state is worth [V]. *)
Definition path_worth (gamma : R) (V : St -> R) t y : R :=
  fst (leaf_at t y) + gamma * onward V (snd (leaf_at t y)).

Definition tree_worth (gamma : R) law (V : St -> R) t : R := tree_mean law t (path_worth gamma V t).

(** * Conditions

    These are asked of a node's branches past its last outcome too. That loses nothing, since no
    path goes there. *)

Fixpoint all_nodes (ok : source -> Prop) t : Prop :=
  match t with
  | Leaf _ _ => True
  | Node from branch => ok from /\ forall x, all_nodes ok (branch x)
  end.

Fixpoint all_leaves (ok : R -> option St -> Prop) t : Prop :=
  match t with
  | Leaf reward next => ok reward next
  | Node _ branch => forall x, all_leaves ok (branch x)
  end.

(** Known laws are laws, and the components are among the first [N]. *)
Definition proper_tree (N : nat) : tree St -> Prop :=
  all_nodes (fun from => match from with
                         | Known chances => dist (branches from) (fun x => nth x chances 0)
                         | Component c => (c < N)%nat
                         end).

Definition proper_laws (N : nat) law : Prop := forall c, (c < N)%nat -> dist (seq 0 (size c)) (law c).

(** * The world of a model

    At the state [s] and the action [a] the world walks [trees s a], and the agent sees the path. *)
Context {Ac : Type} (law : nat -> nat -> R) (trees : St -> Ac -> tree St).

Definition tree_world : world St Ac (list nat) :=
  World (fun s a y => if in_dec (list_eq_dec Nat.eq_dec) y (paths (trees s a))
                      then path_chance law (trees s a) y else 0)
        (fun s a y => fst (leaf_at (trees s a) y))
        (fun s a y => snd (leaf_at (trees s a) y)).

(** There are [N] components, and [outcomes] lists every path once. As in [proper_world], this is
    asked at every [s] and [a]. *)
Definition proper_model (N : nat) (outcomes : list (list nat)) : Prop :=
  proper_laws N law /\ NoDup outcomes /\
  forall s a, proper_tree N (trees s a) /\ incl (paths (trees s a)) outcomes.

(** Every draw from a component in a run from [start], oldest first. *)
Fixpoint run_draws (start : St) (h : list (step St Ac (list nat))) : list (nat * nat) :=
  match h with
  | [] => []
  | x :: past => run_draws start past
                 ++ draws (trees (state_after tree_world start past) (taken x)) (seen x)
  end.
End Trees.
