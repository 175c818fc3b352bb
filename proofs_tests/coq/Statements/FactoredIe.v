(** The guarantees of f-IE: Strehl's Lemmas 4 to 6 and Theorem 4, the [tight] route, and f-IE0.

    [bonus i c] is what factor [i] offers at a component with [c] samples. The paper's is beta_i / sqrt c.
    That is irrational and an exact agent rounds it up, so each result allows a range of bonuses. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence Statements.Runs.
From Pacmdp Require Import Statements.Mistakes Statements.Factored Statements.FactoredRmax.

(** sqrt (2 ln (N m_i / delta) + 2 d_i ln 2) *)
Definition a2_width (delta N d m : R) : R := sqrt (2 * ln (N * m / delta) + 2 * d * ln 2).

(** On each route: beta_i, and b_max, the largest bonus that a known pair may have. *)
Definition paper_beta (gamma delta n N d m : R) : R := n * vmax gamma * a2_width (delta / 2) N d m.
Definition paper_cap (gamma eps : R) : R := eps / (8 * vmax gamma).

Definition tight_beta (gamma n x : R) : R := gamma * vmax gamma * sqrt (n * x / 2).
Definition tight_cap (gamma eps : R) : R :=
  2 * eps * sqrt gamma / (3 * (sqrt gamma * vmax gamma + sqrt (vmax gamma))).

Definition over_root (beta : nat -> R) (i c : nat) : R := beta i / sqrt (INR c).

Section Definitions.
Context {St Ac : Type} (F : factored_mdp St Ac) (states : list St) (actions : list Ac).

Definition bonus_at_least (beta : nat -> R) (bonus : nat -> nat -> R) : Prop :=
  forall i c, (i < factor_count F)%nat -> (0 < c)%nat -> over_root beta i c <= bonus i c.

(** Event A2 at one moment, when [width] is [a2_width]. *)
Definition estimates_within (width : nat -> R) (K : samples) : Prop :=
  proper_samples F K /\
  forall i j, (i < factor_count F)%nat -> (j < component_count F i)%nat -> (0 < length (K i j))%nat ->
  l1 (factor_values F i) (component_law F i j) (estimate K i j) <= over_root width i (length (K i j)).

(** Clipped or not, f-IE's equations have a solution, and every solution is at least the optimal Q. *)
Definition ie_optimistic (gamma : R) (bonus : nat -> nat -> R) (K : samples) : Prop :=
  forall clip, let solves := solves_backup states actions (ie_rule F gamma clip bonus K) in
  (exists Q, solves Q) /\
  forall Q V, solves Q -> is_optimal states actions (value_tuples F) gamma (plain_world F) V ->
  forall s a, In s states -> In a actions -> backup_with F gamma (true_rows F) V s a <= Q s a.
End Definitions.

(** * The paper's route *)

(** @claim strehl/lemma-4
    Event A2. With chance at least 1 - delta, at all times, each of the N components that has kept
    c >= 1 samples has an L1 error of at most sqrt ((2 ln (N m_i / delta) + 2 d_i ln 2) / c). The samples
    are met online, by any agent, random or not. *)
Definition estimates_stay_within_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions (delta : R) m,
  let width i := a2_width delta (component_total F) (INR (value_count F i)) (INR (m i)) in
  0 < delta < 1 -> well_formed F states actions -> (forall i, (i < factor_count F)%nat -> (0 < m i)%nat) ->
  samples_stay F states actions m delta (estimates_within F width).

(** @claim strehl/lemma-5
    Given Event A2, at a pair whose components all have a sample, the estimated law of the tuple has an
    L1 error of at most n times the largest width_i / sqrt c_i. It holds for any widths, not only A2's. *)
Definition ie_model_error_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions width K,
  well_formed F states actions -> estimates_within F width K ->
  forall s a, In s states -> In a actions -> all_sampled F K s a = true ->
  l1 (value_tuples F) (true_rows F s a) (estimated_rows F K s a)
    <= INR (factor_count F) * largest F K (over_root width) s a.

(** @claim strehl/lemma-6
    Given Event A2, and beta_i >= n W width_i, f-IE's Q values exist and are at least the optimal ones at
    every pair, tried or not, and whether clipped or not. It holds for any widths, not only A2's. *)
Definition ie_optimism_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions gamma width bonus K,
  0 <= gamma < 1 -> well_formed F states actions -> estimates_within F width K ->
  bonus_at_least F (fun i => INR (factor_count F) * vmax gamma * width i) bonus ->
  ie_optimistic F states actions gamma bonus K.

(** @claim strehl/theorem-4
    Let beta_i = n W sqrt (2 ln (2 N m_i / delta) + 2 d_i ln 2). Run clipped f-IE, with any tie rule, random
    or not, and a bonus that is at least beta_i / sqrt c, and at most b_max = eps/(8W) at c = m_i. With chance
    at least 1 - delta it makes at most ceil(W ln(4W/eps)) floor(8 W (zeta + ln(2/delta))/eps) mistakes, over
    all episodes. The second half says that beta_i / sqrt c itself is such a bonus at the [paper] route's
    m_i >= (beta_i / b_max)^2. As in the paper, planning is exact and the mean rewards are known. Narrower:
    Q is clipped at W, and nothing is said of the paper's unclipped f-IE; eps and delta are positive; and a
    step has finitely many outcomes. *)
Definition factored_ie_is_pac_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions (gamma eps delta : R) m,
  let n := INR (factor_count F) in
  let beta i := paper_beta gamma delta n (component_total F) (INR (value_count F i)) (INR (m i)) in
  let cap := paper_cap gamma eps in
  0 <= gamma < 1 -> 0 < eps < vmax gamma -> 0 < delta < 1 -> well_formed F states actions ->
  (forall i, (i < factor_count F)%nat -> (0 < m i)%nat) ->
  (forall bonus, bonus_at_least F beta bonus -> (forall i, (i < factor_count F)%nat -> bonus i (m i) <= cap) ->
     rule_is_pac F states actions gamma m (ie_rule F gamma true bonus) eps delta
       (paper_mistakes gamma eps delta (sample_total F m))) /\
  (forall i, (i < factor_count F)%nat -> (beta i / cap) ^ 2 <= INR (m i) -> over_root beta i (m i) <= cap).

(** * The tight route *)

(** x_i = x(d_i, ln (2 N m_i / delta)) *)
Definition ie_level {St Ac} (F : factored_mdp St Ac) (delta : R) (m : nat -> nat) (i : nat) : R :=
  kl_level (value_count F i) (ln (2 * component_total F * INR (m i) / delta)).

(** @claim tight/optimism
    Let beta_i >= gamma W sqrt (n x_i / 2). However the actions are chosen, and so also when f-IE chooses
    them, with chance at least 1 - delta/2 f-IE's Q values are at least the optimal ones at all times,
    clipped or not. *)
Definition tight_optimism_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions (gamma delta : R) m bonus,
  0 <= gamma < 1 -> 0 < delta < 1 -> well_formed F states actions ->
  (forall i, (i < factor_count F)%nat -> (0 < m i)%nat) ->
  bonus_at_least F (fun i => tight_beta gamma (INR (factor_count F)) (ie_level F delta m i)) bonus ->
  samples_stay F states actions m (delta / 2) (ie_optimistic F states actions gamma bonus).

(** @claim tight/f-ie
    Let beta_i = gamma W sqrt (n x_i / 2). Run clipped f-IE, with any tie rule, random or not, and a bonus
    that is at least beta_i / sqrt c, and at most b_max = 2 eps sqrt gamma / (3 (W sqrt gamma + sqrt W)) at
    c = m_i. With chance at least 1 - delta it makes at most floor(3 W^2 G(zeta, ln(2/delta))/eps) mistakes,
    over all episodes. The second half says that beta_i / sqrt c itself is such a bonus at the route's
    m_i >= 9 n (gamma W^2 + sqrt (gamma W^3))^2 x_i / (8 eps^2). Planning is exact, the mean rewards are
    known, and a step has finitely many outcomes. *)
Definition tight_ie_is_pac_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions (gamma eps delta : R) m,
  let n := INR (factor_count F) in
  let W := vmax gamma in
  let x := ie_level F delta m in
  let beta i := tight_beta gamma n (x i) in
  let cap := tight_cap gamma eps in
  0 <= gamma < 1 -> 0 < eps -> 0 < delta < 1 -> well_formed F states actions ->
  (forall i, (i < factor_count F)%nat -> (0 < m i)%nat) ->
  (forall bonus, bonus_at_least F beta bonus -> (forall i, (i < factor_count F)%nat -> bonus i (m i) <= cap) ->
     rule_is_pac F states actions gamma m (ie_rule F gamma true bonus) eps delta
       (tight_mistakes gamma eps delta (sample_total F m))) /\
  (forall i, (i < factor_count F)%nat ->
     9 * n * (gamma * W ^ 2 + sqrt (gamma * W ^ 3)) ^ 2 * x i / (8 * eps ^ 2) <= INR (m i) ->
     over_root beta i (m i) <= cap).

(** @claim tight/f-ie0
    Run f-IE0, with any tie rule, random or not, at m_i >= 1 and m_i >= 9 n gamma W^3 x_i / (2 eps^2), and
    with any bonus of at least gamma W sqrt (n x_i / 2) / sqrt c. With chance at least 1 - delta it makes at
    most floor(3 W^2 G(zeta, ln(2/delta))/eps) mistakes, over all episodes. Planning is exact, the mean
    rewards are known, and a step has finitely many outcomes. *)
Definition tight_ie0_is_pac_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions (gamma eps delta : R) m bonus,
  let n := INR (factor_count F) in
  let x := ie_level F delta m in
  0 <= gamma < 1 -> 0 < eps -> 0 < delta < 1 -> well_formed F states actions ->
  (forall i, (i < factor_count F)%nat -> (0 < m i)%nat /\ tight_samples gamma eps n (x i) <= INR (m i)) ->
  bonus_at_least F (fun i => tight_beta gamma n (x i)) bonus ->
  rule_is_pac F states actions gamma m (ie0_rule F gamma m bonus) eps delta
    (tight_mistakes gamma eps delta (sample_total F m)).
