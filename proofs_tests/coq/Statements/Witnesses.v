(** What a witness proves about a policy: the comparison lemma, and the affine witness's remainder.
    Rewards may have any size and sign here, and the end is worth 0. *)
From Coq Require Import Arith.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Trees.

(** * The comparison lemma *)

Section Comparison.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out).
Context (gamma : R) (M : world St Ac Out).

Definition closed_world : Prop :=
  forall s a, In s states -> In a actions -> dist outcomes (chance M s a) /\
    forall o s', In o outcomes -> successor M s a o = Some s' -> In s' states.

(** rho(s, a) = E[r + gamma V(s')] - V(s). *)
Definition residual (V : St -> R) (s : St) (a : Ac) : R := lookahead outcomes gamma M V s a - V s.

(** E[U(s')], with 0 at the end. *)
Definition mean_onward (U : St -> R) (s : St) (a : Ac) : R :=
  sum outcomes (fun o => chance M s a o * onward U (successor M s a o)).

(** [U] is the value of the stationary policy that plays [a] at [s] with chance [pi s a]. *)
Definition is_mixed_value (pi : St -> Ac -> R) (U : St -> R) : Prop :=
  fixed_point states (fun V s => sum actions (fun a => pi s a * lookahead outcomes gamma M V s a)) U.
End Comparison.

(** @claim certify/comparison
    Take any V, E and F. If E(s) >= rho(s, a) + gamma E[E(s')] fails by at most r >= 0 at every
    action, then V* - V <= E + r/(1 - gamma). If F(s) >= -rho(s, a) + gamma E[F(s')], averaged over
    a policy's actions, fails by at most r, then V - V^pi <= F + r/(1 - gamma). Both values exist.
    The policy is stationary and may be mixed, and values are the solutions of Bellman's equations.
    This is for one world, the true one. Bounding the right-hand sides over a box is not in it. *)
Definition witness_comparison_statement : Prop :=
  forall (St Ac Out : Type) states actions outcomes gamma (M : world St Ac Out) (V : St -> R),
  0 <= gamma < 1 -> actions <> [] -> closed_world states actions outcomes M ->
  let rho := residual outcomes gamma M V in
  let next := mean_onward outcomes M in
  (exists optimal, is_optimal states actions outcomes gamma M optimal) /\
  (forall optimal E r, is_optimal states actions outcomes gamma M optimal -> 0 <= r ->
     (forall s a, In s states -> In a actions -> rho s a + gamma * next E s a <= E s + r) ->
     forall s, In s states -> optimal s - V s <= E s + r / (1 - gamma)) /\
  forall pi, (forall s, In s states -> dist actions (pi s)) ->
    (exists value, is_mixed_value states actions outcomes gamma M pi value) /\
    forall value F r, is_mixed_value states actions outcomes gamma M pi value -> 0 <= r ->
      (forall s, In s states -> sum actions (fun a => pi s a * (- rho s a + gamma * next F s a)) <= F s + r) ->
      forall s, In s states -> V s - value s <= F s + r / (1 - gamma).

(** * The affine witness

    A vector, such as theta, has an entry for each outcome [x] of each component [c]. *)
Section Affine.
Context {St : Type} (size : nat -> nat) (N : nat) (estimate : nat -> nat -> R).
Implicit Types (t : tree St) (theta : nat -> nat -> R).

Definition dot (f theta : nat -> nat -> R) : R :=
  sum (seq 0 N) (fun c => sum (seq 0 (size c)) (fun x => f c x * theta c x)).

(** The derivative of the chance of the path [y] in the entry (c, x), by the product rule. *)
Fixpoint slope t (y : list nat) (c x : nat) : R :=
  match t, y with
  | Node from branch, x' :: rest =>
      match from with
      | Component c' => indicator (c =? c') * indicator (x =? x') * path_chance estimate (branch x') rest
      | Known _ => 0
      end + law_at estimate from x' * slope (branch x') rest c x
  | _, _ => 0
  end.

(** The change in a path's chance when theta is added to the estimate: P1 + P2, then P1, then P2.
    With the widths w in place of theta, the first is A1 and the last is A2. *)
Definition whole_change theta t y : R :=
  path_chance (fun c x => estimate c x + theta c x) t y - path_chance estimate t y.
Definition linear_change theta t y : R := dot (slope t y) theta.
Definition higher_change theta t y : R := whole_change theta t y - linear_change theta t y.

(** f_add: a constant, plus terms (c, j, phi), each [phi] of draw [j] from component [c]. Draws are
    counted from 0. A draw from a known law has no term. *)
Definition additive (constant : R) (terms : list (nat * nat * (nat -> R))) t (y : list nat) : R :=
  constant + sum terms (fun '(c, j, phi) => phi (nth j (outcomes_of c (draws t y)) O)).

(** Every path, even one of chance 0, makes that draw. *)
Definition always_draws t (c j : nat) : Prop :=
  forall y, In y (paths size t) -> (j < length (outcomes_of c (draws t y)))%nat.
End Affine.

(** @claim certify/affine-remainder
    Let the true law be the estimate plus theta, with |theta| <= w at each outcome and
    f . theta <= h(f) for every f. Take any V and D, and put V_theta(s) = V(s) + D(s) . theta. Then at
    each pair rho differs from [sum P f - V(s)] + l . theta by at most
    sum A2 |f - f_add| + gamma sum A1 max(h(D(s') - c), h(c - D(s'))), so it lies between the two bounds
    that no longer mention theta. A path may draw from one component many times. The estimate must be a
    law at every component. The box enters only through w and h: that sorting finds h is not in it. *)
Definition affine_remainder_statement : Prop :=
  forall (St Ac : Type) size N outcomes gamma (trees : St -> Ac -> tree St) law estimate w h V D s a constant terms,
  let t := trees s a in
  let theta c x := law c x - estimate c x in
  0 <= gamma -> proper_model size law trees N outcomes -> proper_laws size N estimate ->
  (forall c x, (c < N)%nat -> (x < size c)%nat -> Rabs (theta c x) <= w c x) ->
  (forall f, dot size N f theta <= h f) ->
  (forall c j phi, In (c, j, phi) terms -> always_draws size t c j) ->
  let f := path_worth gamma V t in
  let D' y c x := onward (fun s' => D s' c x) (snd (leaf_at t y)) in
  let centre c x := tree_mean size estimate t (fun y => D' y c x) in
  let l c x := sum (paths size t) (fun y => slope estimate t y c x * f y) + gamma * centre c x - D s c x in
  let bracket := tree_mean size estimate t f - V s in
  let bound :=
    sum (paths size t) (fun y => higher_change size N estimate w t y * Rabs (f y - additive constant terms t y))
    + gamma * sum (paths size t) (fun y => whole_change estimate w t y *
        Rmax (h (fun c x => D' y c x - centre c x)) (h (fun c x => centre c x - D' y c x))) in
  let rho := residual outcomes gamma (tree_world size law trees) (fun s' => V s' + dot size N (D s') theta) s a in
  Rabs (rho - bracket - dot size N l theta) <= bound /\
  bracket - h (fun c x => - l c x) - bound <= rho <= bracket + h l + bound.
