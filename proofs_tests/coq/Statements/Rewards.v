(** The guarantees are stated for a reward range of width 1, and an epsilon below the span of the values.
    These results carry them to other units, and to a larger epsilon. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Support.
From Pacmdp Require Import Statements.FactoredNumbers.

(** @support
    Only the mean reward of each pair matters, and its units do not. Let the means of [E] be [low] plus
    [width] times those of the rewards [scaled]. Then an agent's guarantee for [scaled] holds in [E], at
    [width] times the epsilon. What [E] pays on one step may lie in any range. The end stays worth 0, so a
    task that can end needs [low = 0]. *)
Definition reward_units_statement : Prop :=
  forall (St Ac Out : Type) states actions outcomes gamma (E : world St Ac Out) start agent restart
         scaled (low width eps delta count : R),
  let mean reward s a := sum outcomes (fun o => chance E s a o * reward s a o) in
  0 <= gamma < 1 -> 0 < width ->
  (forall s a, dist outcomes (chance E s a)) -> proper_run states actions start agent restart ->
  (forall s a, mean (pay E) s a = low + width * mean scaled s a) ->
  low = 0 \/ (forall s a o, successor E s a o <> None) ->
  pac states actions outcomes gamma (World (chance E) scaled (successor E)) start agent restart eps delta count ->
  pac states actions outcomes gamma E start agent restart (width * eps) delta count.

(** @support
    If eps is at least W, then f-Rmax, f-IE and f-IE0 make no mistake, whatever their settings. *)
Definition factored_beyond_span_statement : Prop :=
  forall kinds gamma eps delta, 0 <= gamma < 1 -> vmax gamma <= eps -> 0 < delta ->
  rmax_guarantee kinds gamma eps delta 0 /\ ie_guarantee kinds gamma eps delta 0 /\
  ie0_guarantee kinds gamma eps delta 0.

(** @support
    Nor does f-Rmax on trees of draws. *)
Definition support_beyond_span_statement : Prop :=
  forall kinds k gamma eps delta, 0 <= gamma < 1 -> vmax gamma <= eps -> 0 < delta ->
  support_route_holds kinds k gamma eps delta 0.
