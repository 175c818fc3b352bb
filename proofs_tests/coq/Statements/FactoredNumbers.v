(** The five routes of f-Rmax, f-IE and f-IE0, in the form in which they are applied to printed numbers.
    To audit such a use, read the first section: it is all that the conclusion mentions. The rest are
    the conditions that Coq checks. All numbers are for rewards in [0, 1]. *)
From Coq Require Import Permutation.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence.
From Pacmdp Require Import Statements.Mistakes Statements.Factored Statements.FactoredRmax Statements.FactoredIe.

(** * What is concluded *)

(** There are [copies] factors of this kind, each with the given d_i, N_i, m_i and beta_i. The agent may
    round beta_i / sqrt c up by at most [kind_grid]. f-Rmax ignores the last two. *)
Record kind := Kind {
  copies : Z; kind_values : Z; kind_components : Z; kind_samples : Z; kind_beta : R; kind_grid : R
}.

(** Factor [i] is of the kind [kind_of i], and these are the listed kinds, in any order. *)
Definition has_kinds {St Ac} (F : factored_mdp St Ac) (kind_of : nat -> kind) (kinds : list kind) : Prop :=
  Permutation (map kind_of (factors F)) (flat_map (fun k => repeat k (Z.to_nat (copies k))) kinds) /\
  forall i, (i < factor_count F)%nat ->
    Z.of_nat (value_count F i) = kind_values (kind_of i) /\ Z.of_nat (component_count F i) = kind_components (kind_of i).

Definition samples_of (kind_of : nat -> kind) (i : nat) : nat := Z.to_nat (kind_samples (kind_of i)).

Definition rounded_bonus {St Ac} (F : factored_mdp St Ac) (kind_of : nat -> kind) (bonus : nat -> nat -> R) : Prop :=
  forall i c, (i < factor_count F)%nat -> (0 < c)%nat ->
  let exact := kind_beta (kind_of i) / sqrt (INR c) in exact <= bonus i c <= exact + kind_grid (kind_of i).

(** On every model of this shape, the agent makes at most [count] mistakes, with chance 1 - delta. *)
Definition rmax_guarantee (kinds : list kind) (gamma eps delta : R) (count : Z) : Prop :=
  forall St Ac (F : factored_mdp St Ac) states actions kind_of,
  well_formed F states actions -> has_kinds F kind_of kinds ->
  let m := samples_of kind_of in
  rule_is_pac F states actions gamma m (rmax_rule F gamma m) eps delta (IZR count).

Definition ie_guarantee (kinds : list kind) (gamma eps delta : R) (count : Z) : Prop :=
  forall St Ac (F : factored_mdp St Ac) states actions kind_of bonus,
  well_formed F states actions -> has_kinds F kind_of kinds -> rounded_bonus F kind_of bonus ->
  rule_is_pac F states actions gamma (samples_of kind_of) (ie_rule F gamma true bonus) eps delta (IZR count).

Definition ie0_guarantee (kinds : list kind) (gamma eps delta : R) (count : Z) : Prop :=
  forall St Ac (F : factored_mdp St Ac) states actions kind_of bonus,
  well_formed F states actions -> has_kinds F kind_of kinds -> rounded_bonus F kind_of bonus ->
  let m := samples_of kind_of in
  rule_is_pac F states actions gamma m (ie0_rule F gamma m bonus) eps delta (IZR count).

(** * What is checked *)

(** x(d, y), with d in binary. *)
Definition binary_kl_level (d : Z) (y : R) : R :=
  match d with 1%Z => 0 | 2%Z => y + ln 2 | _ => chernoff_level (IZR d - 1) y end.

Section Conditions.
Context (kinds : list kind) (gamma eps delta : R).

(** The sum of [f] over all factors. *)
Definition kind_total (f : kind -> Z) : R := IZR (fold_right (fun k rest => copies k * f k + rest)%Z 0%Z kinds).

(** The inputs are in range, and each kind [meets] a condition on n, N, its m_i, and itself. *)
Definition each_kind (meets : R -> R -> R -> kind -> Prop) : Prop :=
  let n := kind_total (fun _ => 1%Z) in
  let N := kind_total kind_components in
  0 <= gamma < 1 /\ 0 < eps /\ 0 < delta < 1 /\
  fold_right (fun k rest => let m := IZR (kind_samples k) in (1 <= IZR (copies k) /\ 1 <= m /\ meets n N m k) /\ rest)
    True kinds.

Local Notation zeta := (kind_total (fun k => kind_components k * kind_samples k)%Z).
Local Notation W := (vmax gamma).

(** [horizon] is at least the ceiling in the [paper] count, and [blocks] at least the floor. *)
Definition paper_count_within (horizon blocks count : Z) : Prop :=
  eps < W /\ W * ln (4 * W / eps) <= IZR horizon /\ 8 * W * (zeta + ln (2 / delta)) / eps < IZR (blocks + 1) /\
  IZR (horizon * blocks) <= IZR count.

Definition tight_count_within (count : Z) : Prop :=
  3 * W ^ 2 * chernoff_level zeta (ln (2 / delta)) / eps < IZR (count + 1).
End Conditions.

(** @support
    Theorem 2 on the [paper] route, for given numbers. *)
Definition paper_rmax_numbers_statement : Prop :=
  forall horizon blocks kinds gamma eps delta count,
  each_kind kinds gamma eps delta (fun n N m k => paper_rmax_samples gamma eps delta n N (IZR (kind_values k)) <= m) ->
  paper_count_within kinds gamma eps delta horizon blocks count ->
  rmax_guarantee kinds gamma eps delta count.

(** @support
    f-Rmax on the [tight] route, for given numbers. *)
Definition tight_rmax_numbers_statement : Prop :=
  forall kinds gamma eps delta count,
  each_kind kinds gamma eps delta (fun n N m k =>
    tight_samples gamma eps n (binary_kl_level (kind_values k) (ln (2 * N / delta))) <= m) ->
  tight_count_within kinds gamma eps delta count ->
  rmax_guarantee kinds gamma eps delta count.

(** @support
    Theorem 4 on the [paper] route, for given numbers. *)
Definition paper_ie_numbers_statement : Prop :=
  forall horizon blocks kinds gamma eps delta count,
  each_kind kinds gamma eps delta (fun n N m k =>
    paper_beta gamma delta n N (IZR (kind_values k)) m <= kind_beta k /\
    kind_beta k / sqrt m + kind_grid k <= paper_cap gamma eps) ->
  paper_count_within kinds gamma eps delta horizon blocks count ->
  ie_guarantee kinds gamma eps delta count.

(** @support
    f-IE on the [tight] route, for given numbers. *)
Definition tight_ie_numbers_statement : Prop :=
  forall kinds gamma eps delta count,
  each_kind kinds gamma eps delta (fun n N m k =>
    tight_beta gamma n (binary_kl_level (kind_values k) (ln (2 * N * m / delta))) <= kind_beta k /\
    kind_beta k / sqrt m + kind_grid k <= tight_cap gamma eps) ->
  tight_count_within kinds gamma eps delta count ->
  ie_guarantee kinds gamma eps delta count.

(** @support
    f-IE0 on the [tight] route, for given numbers. *)
Definition tight_ie0_numbers_statement : Prop :=
  forall kinds gamma eps delta count,
  each_kind kinds gamma eps delta (fun n N m k =>
    let x := binary_kl_level (kind_values k) (ln (2 * N * m / delta)) in
    tight_beta gamma n x <= kind_beta k /\ tight_samples gamma eps n x <= m) ->
  tight_count_within kinds gamma eps delta count ->
  ie0_guarantee kinds gamma eps delta count.
