(** The mistake bounds of PEL and D-PEL, route by route. Each ends in [pac], through [is_pac].

    They are narrower than the paper in that Rmax is 1, and that the chance is for every finite number of
    steps, with one bound. They are wider in allowing any random rule for ties, gamma = 0, episodes that end,
    any joint law of the outcome, and any sequence of draws with a known reward.

    S and k are the numbers of values that are tested, and of wrong ones. v = eps (1 - gamma), and
    G = log(3k / delta). *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Elimination Statements.Information.

Definition in_range (gamma eps delta : R) : Prop :=
  0 <= gamma < 1 /\ 0 < eps * (1 - gamma) < 1 /\ 0 < delta < 1.

Section Formulas.
Variables (gamma eps delta : R).
Let v := eps * (1 - gamma).

(** Equations 2 and 9. *)
Definition printed_count (S : R) : R :=
  1000 * ln (4 / v) * S * ln (3 * S / delta) / (eps ^ 3 * (1 - gamma) ^ 6).

(** 1.5 k G / B0, so that N_2 is its ceiling plus k. *)
Definition paper_visits (k : R) : R := 192 * k * ln (3 * k / delta) * vmax gamma ^ 2 / v ^ 2.

(** N_1. *)
Definition paper_count (H N2 : R) : R := 4 * H / v * (N2 + 8 * ln (3 * H / delta) / v).

(** 3 G k / (2 kappa) at kappa = 2 v^2 / 9, so that M is its ceiling plus k. *)
Definition tight_windows (k : R) : R := 3 * ln (3 * k / delta) * k / (2 * (2 * v ^ 2 / 9)).

Definition instance_visits (k b_min : R) : R := 3 * ln (3 * k / delta) / (2 * b_min).
End Formulas.

(** * The routes *)

(** The `printed` count holds, and so does the `paper` count if there is a wrong value. *)
Definition published_bounds (which : algorithm) : Prop :=
  forall set_sizes S k gamma eps delta, totals which set_sizes = (S, k) -> in_range gamma eps delta ->
  is_pac which set_sizes 0 gamma eps delta (floor (printed_count gamma eps delta (IZR S))) /\
  forall H, (0 < k)%Z -> gamma ^ H <= eps * (1 - gamma) / 4 ->
    let N2 := ceiling (paper_visits gamma eps delta (IZR k)) + IZR k in
    is_pac which set_sizes 0 gamma eps delta (floor (paper_count gamma eps delta (INR H) N2)).

(** @claim pel/theorem-4
    PEL obeys Equation 2, and the `paper` route's N_1. Rmax is 1, and the chance is for every finite run, with
    one bound. *)
Definition pel_mistake_bound_statement : Prop := published_bounds Pel.

(** @claim pel/theorem-19
    D-PEL obeys Equation 9, and the `paper` route's N_1. It sees every draw, so each reward whose law is
    unknown. Rmax is 1, and the chance is for every finite run, with one bound. *)
Definition d_pel_mistake_bound_statement : Prop := published_bounds DPel.

(** @claim algebra/constant-1000
    At the least H with gamma^H <= v/4, and with N_2 rounded up, N_1 is at most 0.942 of the printed bound. *)
Definition paper_below_printed_statement : Prop :=
  forall (S k gamma eps delta : R) (H : nat), in_range gamma eps delta -> 1 <= k -> k + 1 <= S ->
  (forall shorter, (shorter < H)%nat -> eps * (1 - gamma) / 4 < gamma ^ shorter) ->
  gamma ^ H <= eps * (1 - gamma) / 4 ->
  paper_count gamma eps delta (INR H) (ceiling (paper_visits gamma eps delta k) + k)
  <= 942 / 1000 * printed_count gamma eps delta S.

(** @part tight/window-count
    The `tight` route of PEL and D-PEL, which is that count at kappa = 2 v^2 / 9 and p = v/4. *)
Definition tight_elimination_bound_statement : Prop :=
  forall which set_sizes S k gamma eps delta (H : nat),
  let v := eps * (1 - gamma) in
  totals which set_sizes = (S, k) -> in_range gamma eps delta -> (0 < k)%Z -> gamma ^ H <= v / 12 ->
  let M := ceiling (tight_windows gamma eps delta (IZR k)) + IZR k in
  is_pac which set_sizes 0 gamma eps delta (INR H * floor (window_tries (INR H) M (v / 4) delta)).

(** @claim tight/instance
    The `instance` route of PEL and D-PEL. [b_min] is any positive number that is at most every positive
    distance from the truth. *)
Definition instance_elimination_bound_statement : Prop :=
  forall which set_sizes S k b_min gamma eps delta (H : nat),
  let v := eps * (1 - gamma) in
  totals which set_sizes = (S, k) -> in_range gamma eps delta -> (0 < k)%Z -> gamma ^ H <= v / 4 -> 0 < b_min ->
  let M := IZR k * Rmax 1 (ceiling (instance_visits delta (IZR k) b_min)) + 1 in
  is_pac which set_sizes b_min gamma eps delta (INR H * floor (window_tries (INR H) M (3 * v / 4) delta)).

(** @support
    No step is a mistake if no value is wrong, or if eps is at least W. *)
Definition nothing_to_learn_statement : Prop :=
  forall which set_sizes S k gamma eps delta,
  totals which set_sizes = (S, k) -> 0 < eps -> k = 0%Z \/ 1 <= eps * (1 - gamma) ->
  is_pac which set_sizes 0 gamma eps delta 0.

(** * The routes at given whole numbers

    Each takes the H, the N_2 or M, and the count that the calculator prints. Its hypotheses have no
    rounding, so computation and interval arithmetic decide them. The last fails for a smaller count. *)

(** @support
    The `printed` route of PEL and D-PEL. *)
Definition printed_certificate_statement : Prop :=
  forall which set_sizes (S k count : Z) gamma eps delta,
  totals which set_sizes = (S, k) -> in_range gamma eps delta ->
  printed_count gamma eps delta (IZR S) < IZR count + 1 ->
  is_pac which set_sizes 0 gamma eps delta (IZR count).

(** @support
    The `paper` route of PEL and D-PEL. *)
Definition paper_certificate_statement : Prop :=
  forall which set_sizes (S k H N2 count : Z) gamma eps delta,
  totals which set_sizes = (S, k) -> in_range gamma eps delta -> (0 < k)%Z -> (0 < H)%Z ->
  powerRZ gamma H <= eps * (1 - gamma) / 4 ->
  paper_visits gamma eps delta (IZR k) + IZR k <= IZR N2 ->
  paper_count gamma eps delta (IZR H) (IZR N2) < IZR count + 1 ->
  is_pac which set_sizes 0 gamma eps delta (IZR count).

(** @support
    The `tight` route of PEL and D-PEL. *)
Definition tight_certificate_statement : Prop :=
  forall which set_sizes (S k H M count : Z) gamma eps delta,
  totals which set_sizes = (S, k) -> in_range gamma eps delta -> (0 < k)%Z -> (0 < H)%Z ->
  powerRZ gamma H <= eps * (1 - gamma) / 12 ->
  tight_windows gamma eps delta (IZR k) + IZR k <= IZR M ->
  window_tries (IZR H) (IZR M) (eps * (1 - gamma) / 4) delta < IZR (count / H) + 1 ->
  is_pac which set_sizes 0 gamma eps delta (IZR count).

(** @support
    The `instance` route of PEL and D-PEL. If no distance is positive and finite, every [b_min] is a true
    one, and any above 1.5 G gives M = k + 1. *)
Definition instance_certificate_statement : Prop :=
  forall which set_sizes (S k H M count : Z) b_min gamma eps delta,
  totals which set_sizes = (S, k) -> in_range gamma eps delta -> (0 < k)%Z -> (0 < H)%Z -> 0 < b_min ->
  powerRZ gamma H <= eps * (1 - gamma) / 4 ->
  instance_visits delta (IZR k) b_min <= IZR ((M - 1) / k) ->
  window_tries (IZR H) (IZR M) (3 * (eps * (1 - gamma)) / 4) delta < IZR (count / H) + 1 ->
  is_pac which set_sizes b_min gamma eps delta (IZR count).
