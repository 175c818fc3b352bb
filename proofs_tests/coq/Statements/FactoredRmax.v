(** The guarantees of f-Rmax: Strehl's Lemma 3 and Theorem 2, and the [tight] route. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence.
From Pacmdp Require Import Statements.Mistakes Statements.Factored.

(** The samples that a component needs, on the [paper] route and on the [tight] one. *)
Definition paper_rmax_samples (gamma eps delta n N d : R) : R :=
  8 * n ^ 2 * gamma ^ 2 * vmax gamma ^ 4 * (d * ln 2 + ln (2 * N / delta)) / eps ^ 2.

Definition tight_samples (gamma eps n x : R) : R := 9 * n * gamma * vmax gamma ^ 3 * x / (2 * eps ^ 2).

(** Event A1: each stationary policy, random or not, has nearly the same value in the true and the
    empirical model, when a pair that is not known is worth W in both. These values exist. *)
Definition policy_values_within {St Ac} (F : factored_mdp St Ac) states actions gamma m (eps : R) (K : samples) :=
  forall pi : St -> Ac -> R, (forall s, In s states -> dist actions (pi s)) ->
  let value_in rows := fixed_point states (fun U s => sum actions (fun a =>
        pi s a * if known_pair F m K s a then backup_with F gamma rows U s a else vmax gamma)) in
  (exists V Vhat, value_in (true_rows F) V /\ value_in (estimated_rows F K) Vhat) /\
  forall V Vhat, value_in (true_rows F) V -> value_in (estimated_rows F K) Vhat ->
  forall s, In s states -> Rabs (Vhat s - V s) <= eps.

(** @claim strehl/lemma-3
    If m_i >= n^2 gamma^2 W^4 (d_i ln 2 + ln(N/delta)) / (2 eps^2), then Event A1 holds at all times with
    chance at least 1 - delta. The actions may be any agent's, not only f-Rmax's, and episodes may end. *)
Definition rmax_model_accurate_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions (gamma eps delta : R) m,
  let n := INR (factor_count F) in
  let N := component_total F in
  0 <= gamma < 1 -> 0 < eps -> 0 < delta < 1 -> well_formed F states actions ->
  (forall i, (i < factor_count F)%nat -> (0 < m i)%nat /\
     n ^ 2 * gamma ^ 2 * vmax gamma ^ 4 * (INR (value_count F i) * ln 2 + ln (N / delta)) / (2 * eps ^ 2)
       <= INR (m i)) ->
  samples_stay F states actions m delta (policy_values_within F states actions gamma m eps).

(** @claim strehl/theorem-2
    Run f-Rmax, with any tie rule, random or not, at m_i >= 1 and
    m_i >= 8 n^2 gamma^2 W^4 (d_i ln 2 + ln(2N/delta)) / eps^2. With chance at least 1 - delta, its own
    value is more than eps below the optimal value on at most
    ceil(W ln(4W/eps)) floor(8 W (zeta + ln(2/delta))/eps) steps, over all episodes. These are the [paper]
    route's m_i and count; the paper itself gives only their order. As in the paper, planning is exact
    and the mean rewards are known. Narrower: eps and delta are positive, and a step has finitely many
    outcomes, which matters only to a tie rule that reads random rewards. *)
Definition factored_rmax_is_pac_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions (gamma eps delta : R) m,
  let n := INR (factor_count F) in
  let N := component_total F in
  0 <= gamma < 1 -> 0 < eps < vmax gamma -> 0 < delta < 1 -> well_formed F states actions ->
  (forall i, (i < factor_count F)%nat -> (0 < m i)%nat /\
     paper_rmax_samples gamma eps delta n N (INR (value_count F i)) <= INR (m i)) ->
  rule_is_pac F states actions gamma m (rmax_rule F gamma m) eps delta
    (paper_mistakes gamma eps delta (sample_total F m)).

(** @claim tight/f-rmax
    Run f-Rmax, with any tie rule, random or not, at m_i >= 1 and
    m_i >= 9 n gamma W^3 x(d_i, ln(2N/delta)) / (2 eps^2). With chance at least 1 - delta it makes at most
    floor(3 W^2 G(zeta, ln(2/delta))/eps) mistakes, over all episodes. The second half bounds the errors
    of optimism and accuracy: with chance at least 1 - delta/2, Event A1 holds at eps/3. Planning is
    exact, the mean rewards are known, and a step has finitely many outcomes. *)
Definition tight_rmax_is_pac_statement : Prop :=
  forall (St Ac : Type) (F : factored_mdp St Ac) states actions (gamma eps delta : R) m,
  let n := INR (factor_count F) in
  let N := component_total F in
  0 <= gamma < 1 -> 0 < eps -> 0 < delta < 1 -> well_formed F states actions ->
  (forall i, (i < factor_count F)%nat -> (0 < m i)%nat /\
     tight_samples gamma eps n (kl_level (value_count F i) (ln (2 * N / delta))) <= INR (m i)) ->
  rule_is_pac F states actions gamma m (rmax_rule F gamma m) eps delta
    (tight_mistakes gamma eps delta (sample_total F m)) /\
  samples_stay F states actions m (delta / 2) (policy_values_within F states actions gamma m (eps / 3)).
