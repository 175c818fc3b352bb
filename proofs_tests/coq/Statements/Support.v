(** f-Rmax on trees of draws, and its guarantee on the [support] route.

    Rewards lie in [top - 1, top], a range of width 1 that holds 0, since the end is worth 0. So Vmax
    is top W. Rewards in [0, 1] are the case top = 1. *)
From Coq Require Import Arith.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Frequencies Statements.Divergence.
From Pacmdp Require Import Statements.Runs Statements.Mistakes Statements.Trees.

(** * The agent *)

(** A node whose component is not [full] is worth [cap], the step's own reward included. *)
Fixpoint cut {St} (full : nat -> bool) (cap : R) (t : tree St) : tree St :=
  match t with
  | Leaf reward next => Leaf reward next
  | Node from branch =>
      if match from with Known _ => true | Component c => full c end
      then Node from (fun x => cut full cap (branch x))
      else Leaf cap None
  end.

Section Agent.
(** The agent knows the trees and the listed outcomes, but neither the laws nor their supports.
    [drawn] is all that it has seen, and it keeps the first [m c] outcomes of component [c]. *)
Context {St Ac : Type} (states : list St) (actions : list Ac) (size : nat -> nat).
Context (trees : St -> Ac -> tree St) (gamma top : R) (m : nat -> nat) (drawn : list (nat * nat)).

Definition kept_outcomes (c : nat) : list nat := firstn (m c) (outcomes_of c drawn).

Definition is_full (c : nat) : bool := length (kept_outcomes c) =? m c.

Definition estimated_law (c : nat) : nat -> R := empirical Nat.eq_dec (kept_outcomes c).

Definition planning_tree (s : St) (a : Ac) : tree St := cut is_full (top * vmax gamma) (trees s a).

Definition tree_rmax_backup (V : St -> R) (s : St) (a : Ac) : R :=
  tree_worth size gamma estimated_law V (planning_tree s a).

(** [a] is greedy at [s] for the solution of the agent's equations. *)
Definition tree_rmax_allows (s : St) (a : Ac) : Prop :=
  exists Q, solves_backup states actions tree_rmax_backup Q /\ Q s a = greedy_value actions Q s.
End Agent.

Section Model.
Context {St Ac : Type} (states : list St) (actions : list Ac) (outcomes : list (list nat)).
Context (size : nat -> nat) (law : nat -> nat -> R) (trees : St -> Ac -> tree St).

(** Ties may be broken at random, and from the whole past. The state and the draws are read from the
    history and the trees alone, so [law] plays no part. Histories of chance 0 are included, which loses
    nothing: an agent may be made greedy there without changing its runs. *)
Definition runs_tree_rmax (gamma top : R) (m : nat -> nat) (start : St)
    (agent : list (step St Ac (list nat)) -> Ac -> R) : Prop :=
  forall h a, incl h (all_steps states actions outcomes) -> In a actions -> 0 < agent h a ->
    tree_rmax_allows states actions size trees gamma top m
      (run_draws size law trees start h) (state_after (tree_world size law trees) start h) a.

(** * What is promised of the model *)

Definition leaves_within (top : R) : Prop :=
  forall s a, all_leaves (fun reward next => top - 1 <= reward <= top /\
                                             forall s', next = Some s' -> In s' states) (trees s a).

Definition support (c : nat) : list nat :=
  filter (fun x => if Rlt_dec 0 (law c x) then true else false) (seq 0 (size c)).

(** Component [c] has at most [d c] outcomes of positive chance, and a path of positive chance has at
    most [k] draws from components with d >= 2. *)
Definition supports_within (N : nat) (d : nat -> nat) (k : nat) : Prop :=
  (forall c, (c < N)%nat -> (length (support c) <= d c)%nat) /\
  forall s a y, In s states -> In a actions -> In y (paths size (trees s a)) -> 0 < path_chance law (trees s a) y ->
    (length (filter (fun draw => 2 <=? d (fst draw)) (draws (trees s a) y)) <= k)%nat.
End Model.

(** * The two steps *)

(** The paths of [t] have a law under each of [estimate] and [law], and KL(estimate || law) <= kappa. *)
Definition trees_within {St} size (estimate law : nat -> nat -> R) (kappa : R) (t : tree St) : Prop :=
  dist (paths size t) (path_chance estimate t) /\ dist (paths size t) (path_chance law t) /\
  kl_within (paths size t) (path_chance estimate t) (path_chance law t) kappa.

(** @claim support/kl-step
    Let x = x(d, ln(2N/delta)) at each component, and kappa >= k x/m at all of them. Along the run of
    any agent, with chance at least 1 - delta/2 and at all times, every full component has
    KL(estimate || law) <= x/m, and the empirical and true cut trees of every pair are within kappa.
    The estimate counts over all listed outcomes. Only the bound uses the support. *)
Definition tree_kl_step_statement : Prop :=
  forall (St Ac : Type) states actions outcomes size law (trees : St -> Ac -> tree St) N d k m
         gamma top delta kappa start agent restart,
  let x c := kl_level (d c) (ln (2 * INR N / delta)) in
  0 < delta < 1 -> 0 <= kappa ->
  proper_model size law trees N outcomes -> supports_within states actions size law trees N d k ->
  (forall c, (c < N)%nat -> (0 < m c)%nat /\ INR k * (x c / INR (m c)) <= kappa) ->
  proper_run states actions start agent restart ->
  always_except (all_steps states actions outcomes) (step_law (tree_world size law trees) start agent restart)
    (delta / 2) (fun h =>
      let drawn := run_draws size law trees start h in
      (forall c, (c < N)%nat -> is_full m drawn c = true ->
         kl_within (seq 0 (size c)) (estimated_law m drawn c) (law c) (x c / INR (m c))) /\
      forall s a, In s states -> In a actions ->
        trees_within size (estimated_law m drawn) law kappa (planning_tree trees gamma top m drawn s a)).

(** A leaf that goes on pays a reward. One that ends may pay a whole value, as a cut does. *)
Definition value_leaf {St} (states : list St) (gamma top reward : R) (next : option St) : Prop :=
  match next with
  | Some s' => In s' states /\ top - 1 <= reward <= top
  | None => (top - 1) * vmax gamma <= reward <= top * vmax gamma
  end.

(** The expected discounted reward of the next [n] steps. The policy may be random, and may remember
    every state, action and path. *)
Fixpoint tree_return {St Ac} (actions : list Ac) size gamma law (trees : St -> Ac -> tree St)
    (policy : list (St * Ac * list nat) -> St -> Ac -> R) (n : nat) past (s : St) : R :=
  match n with
  | O => 0
  | S later => sum actions (fun a => policy past s a * tree_mean size law (trees s a) (fun y =>
      path_worth gamma (tree_return actions size gamma law trees policy later ((s, a, y) :: past)) (trees s a) y))
  end.

(** @claim support/simulation
    If the two laws of every pair's tree are within kappa, then a policy's two values differ by at most
    sqrt(kappa W^3 / 2). Rewards may depend on the draws, and the trees may be cut. The first half is
    for stationary deterministic policies. The second is for any policy, at every finite horizon. *)
Definition tree_simulation_statement : Prop :=
  forall (St Ac : Type) states actions size estimate law (trees : St -> Ac -> tree St) gamma top kappa,
  0 <= gamma < 1 -> 0 <= top <= 1 -> 0 <= kappa ->
  (forall s a, In s states -> In a actions ->
     all_leaves (value_leaf states gamma top) (trees s a) /\ trees_within size estimate law kappa (trees s a)) ->
  let bound := sqrt (kappa * vmax gamma ^ 3 / 2) in
  (forall pi V Vhat, is_policy states actions pi ->
     fixed_point states (fun U s => tree_worth size gamma law U (trees s (pi s))) V ->
     fixed_point states (fun U s => tree_worth size gamma estimate U (trees s (pi s))) Vhat ->
     forall s, In s states -> Rabs (Vhat s - V s) <= bound) /\
  (forall policy, (forall past s, In s states -> dist actions (policy past s)) ->
     forall n s, In s states ->
     Rabs (tree_return actions size gamma estimate trees policy n [] s
           - tree_return actions size gamma law trees policy n [] s) <= bound).

(** * The guarantee *)

(** 9 k W^3 x(d, ln(2N/delta)) / (2 eps^2), where [x] is that level. *)
Definition support_samples (gamma eps k x : R) : R := 9 * k * vmax gamma ^ 3 * x / (2 * eps ^ 2).

(** On every model with [N] components that keeps the promises [d] and [k], every f-Rmax agent that keeps
    [m c] outcomes of component [c] is PAC with this [count], from any start and with any restarts. *)
Definition tree_rmax_guarantee (N : nat) (d m : nat -> nat) (k : nat) (gamma eps delta count : R) : Prop :=
  forall (St Ac : Type) states actions outcomes size law (trees : St -> Ac -> tree St) top start agent restart,
  0 <= top <= 1 -> proper_model size law trees N outcomes -> leaves_within states trees top ->
  supports_within states actions size law trees N d k ->
  proper_run states actions start agent restart ->
  runs_tree_rmax states actions outcomes size law trees gamma top m start agent ->
  pac states actions outcomes gamma (tree_world size law trees) start agent restart eps delta count.

(** @claim support/f-rmax
    Let each of N components have m >= 1 and m >= 9 k W^3 x(d, ln(2N/delta)) / (2 eps^2), and let
    zeta be the sum of the m. Then f-Rmax on trees, with any tie rule, makes at most
    floor(3 W^2 G(zeta, ln(2/delta)) / eps) mistakes with chance at least 1 - delta. A factor is a set of
    components with the same d and m. Planning is exact, every draw is seen, there is no time limit,
    and the range of the rewards has width 1 and holds 0. Other ranges are mapped there outside Coq. *)
Definition support_rmax_is_pac_statement : Prop :=
  forall (N k : nat) (d m : nat -> nat) (gamma eps delta : R),
  0 <= gamma < 1 -> 0 < eps -> 0 < delta < 1 ->
  (forall c, (c < N)%nat -> (0 < m c)%nat /\
     support_samples gamma eps (INR k) (kl_level (d c) (ln (2 * INR N / delta))) <= INR (m c)) ->
  let zeta := sum (seq 0 N) (fun c => INR (m c)) in
  tree_rmax_guarantee N d m k gamma eps delta (tight_mistakes gamma eps delta zeta).

(** @support
    There is such an agent for every model: the one that picks uniformly among the greedy actions. *)
Definition tree_rmax_exists_statement : Prop :=
  forall (St Ac : Type) states actions outcomes size law (trees : St -> Ac -> tree St) N gamma top m start,
  0 <= gamma < 1 -> actions <> [] -> proper_model size law trees N outcomes -> leaves_within states trees top ->
  exists agent, (forall h, dist actions (agent h)) /\
    runs_tree_rmax states actions outcomes size law trees gamma top m start agent.

(** * The guarantee at printed numbers *)

(** A kind of factor: (d_i, N_i, m_i). *)
Record kind := Kind { kind_support : Z; kind_components : Z; kind_samples : Z }.

(** The kind of each component. They are numbered kind by kind, in the order of the list. *)
Definition component_kinds (kinds : list kind) : list kind :=
  flat_map (fun i => repeat i (Z.to_nat (kind_components i))) kinds.

Definition of_component (field : kind -> Z) (kinds : list kind) (c : nat) : nat :=
  Z.to_nat (field (nth c (component_kinds kinds) (Kind 0 0 0))).

Definition support_route_holds (kinds : list kind) (k : Z) (gamma eps delta : R) (count : Z) : Prop :=
  tree_rmax_guarantee (length (component_kinds kinds)) (of_component kind_support kinds)
    (of_component kind_samples kinds) (Z.to_nat k) gamma eps delta (IZR count).

(** x(d, y) again, for a [d] in binary. *)
Definition printed_level (d : Z) (y : R) : R :=
  match d with 1%Z => 0 | 2%Z => y + ln 2 | _ => chernoff_level (IZR d - 1) y end.

Definition kind_total (f : kind -> Z) (kinds : list kind) : Z := fold_right (fun i total => f i + total)%Z 0%Z kinds.

(** The route's inequalities. No unary number occurs in them. *)
Definition support_numbers (kinds : list kind) (k : Z) (gamma eps delta : R) (count : Z) : Prop :=
  let N := kind_total kind_components kinds in
  let zeta := kind_total (fun i => kind_components i * kind_samples i)%Z kinds in
  (0 <= gamma < 1 /\ 0 < eps /\ 0 < delta < 1) /\ (0 <= k)%Z /\
  Forall (fun i => (0 < kind_support i /\ 0 <= kind_components i /\ 0 < kind_samples i)%Z /\
    support_samples gamma eps (IZR k) (printed_level (kind_support i) (ln (2 * IZR N / delta)))
      <= IZR (kind_samples i)) kinds /\
  3 * vmax gamma ^ 2 * chernoff_level (IZR zeta) (ln (2 / delta)) / eps < IZR count + 1.

(** @support
    Numbers that meet the route's inequalities have its guarantee. *)
Definition support_route_statement : Prop :=
  forall kinds k gamma eps delta count,
  support_numbers kinds k gamma eps delta count -> support_route_holds kinds k gamma eps delta count.
