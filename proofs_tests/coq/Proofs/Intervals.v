(** The Interval library's tactic, computing with the standard library's integers. Its default computes
    with machine integers, whose properties are axioms. *)
From Coq Require Import Reals.
From Interval Require Tactics.Interval_helper Specific_stdz Specific_ops Float_full.

Module Floats := Specific_ops.SpecificFloat Specific_stdz.StdZRadix2.
Module Enclosures := Float_full.FloatIntervalFull Floats.
Module Prover := Interval_helper.IntervalTacticAux Enclosures.

(** Proves an inequality between closed real expressions, at a precision of [bits], which is in [Z]. *)
Ltac by_intervals bits :=
  Prover.do_interval (@None R) (@nil R) bits 0%nat 0%nat false false Interval_helper.itm_naive.
