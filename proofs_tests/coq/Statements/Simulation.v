(** Strehl's Lemma 2: close models have close values. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp.

(** Two MDPs with the same rewards in [0, 1], whose laws of the next state are never more than
    [err] apart in L1 distance. *)
Definition close_models {St Ac} (states : list St) (actions : list Ac) (err : R)
    (M1 M2 : mdp St Ac) : Prop :=
  stochastic states actions M1 /\ stochastic states actions M2 /\
  rewards_within states actions 1 M2 /\
  (forall s a, In s states -> In a actions -> reward M1 s a = reward M2 s a) /\
  (forall s a, In s states -> In a actions -> l1 states (trans M1 s a) (trans M2 s a) <= err).

(** [V] is the value of the stationary policy that plays [a] at [s] with chance [pi s a]. *)
Definition is_random_policy_value {St Ac} states actions gamma (M : mdp St Ac) (pi : St -> Ac -> R) :=
  fixed_point states (fun V s => sum actions (fun a => pi s a * backup states gamma M V s a)).

(** Every policy's Q values in two such models differ by at most [factor * gamma err W^2 / 2]. *)
Definition q_gap_at_most (gamma factor : R) : Prop :=
  forall (St Ac : Type) (states : list St) (actions : list Ac) err M1 M2 pi V1 V2,
  close_models states actions err M1 M2 -> (forall s, In s states -> dist actions (pi s)) ->
  is_random_policy_value states actions gamma M1 pi V1 -> is_random_policy_value states actions gamma M2 pi V2 ->
  forall s a, In s states -> In a actions ->
  Rabs (backup states gamma M1 V1 s a - backup states gamma M2 V2 s a)
    <= factor * (gamma * err * vmax gamma ^ 2 / 2).

(** @claim strehl/lemma-2
    The Q values of a stationary policy, random or not, differ by at most gamma err W^2 / 2, and for
    gamma > 0 no smaller multiple will do. So the paper's unnamed C can be 2 / gamma, and no more.
    Narrower than the paper: rewards lie in [0, 1], without which it is false. *)
Definition simulation_lemma_statement : Prop :=
  forall gamma, 0 <= gamma < 1 ->
  q_gap_at_most gamma 1 /\
  (0 < gamma -> forall factor, 0 <= factor < 1 -> ~ q_gap_at_most gamma factor).
