(** Inequalities between closed real expressions, by interval arithmetic. The [interval] tactic computes
    with machine integers, whose laws are axioms. This uses the same library on plain binary integers. *)
From Coq Require Import Reals Lra.
From Interval Require Import Xreal Interval Specific_stdz Specific_ops Float_full Tree.

Module Floats := SpecificFloat StdZRadix2.
Module Ranges := FloatIntervalFull Floats.
Module Bounds := Bnd Ranges.

Lemma below_by_enclosure bits gap (a b : R) :
  eval gap nil = (b - a)%R -> Ranges.sign_strict (Bounds.eval_bnd (Floats.PtoP bits) gap) = Xgt -> (a < b)%R.
Proof.
  intros same positive. pose proof (Ranges.sign_strict_correct (Bounds.eval_bnd (Floats.PtoP bits) gap)) as sound.
  rewrite positive in sound. destruct (sound _ (Bounds.eval_bnd_correct _ gap)) as [_ above]. simpl in above. lra.
Qed.

(** Proves [a < b] or [a <= b], if [bits] binary digits tell the two apart. *)
Ltac enclose bits :=
  lazymatch goal with |- (_ <= _)%R => apply Rlt_le | _ => idtac end;
  lazymatch goal with
  | |- (?a < ?b)%R =>
      let gap := reify (b - a)%R (@nil R) in
      apply (below_by_enclosure bits gap); [reflexivity | vm_compute; reflexivity]
  end.
