(** The model of Examples/Trees.v at gamma = 1/2, when the coin is known to be within 1/10 of fair. *)
From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Trees Statements.Witnesses.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Trees Proofs.Witnesses Examples.Trees.

Section Coin.
Variable p : R.
Hypothesis near_fair : 2 / 5 <= p <= 3 / 5.
Notation M := (tree_world two (tosses p) gamble_or_wait).

Lemma near_fair_model : proper_model two (tosses p) gamble_or_wait 1 short_paths.
Proof. apply gamble_model. lra. Qed.

(** With V = 1/2 and E = F = 0, the inequality for E fails by at most 1/50. So the policy that acts at
    random loses at most 1/25. *)
Example witness_comparison_example : exists optimal value,
  is_optimal [tt] [true; false] short_paths (1 / 2) M optimal /\
  is_mixed_value [tt] [true; false] short_paths (1 / 2) M (fun _ => either) value /\ optimal tt - value tt <= 1 / 25.
Proof.
  destruct (witness_comparison _ _ _ [tt] [true; false] short_paths (1 / 2) M (fun _ => 1 / 2))
    as ([optimal best] & upper & mixed); [lra | easy | |].
  { intros s a _ _. split; [apply (world_dist _ _ _ _ _ near_fair_model) | intros y []; simpl; auto]. }
  destruct (mixed (fun _ => either) (fun _ _ => either_dist)) as [[value solves] lower].
  exists optimal, value. do 2 (split; [easy|]).
  enough (optimal tt - 1 / 2 <= 0 + 1 / 50 / (1 - 1 / 2) /\ 1 / 2 - value tt <= 0 + 0 / (1 - 1 / 2)) by lra. split.
  - apply (upper optimal (fun _ => 0)); [easy | lra | | now left].
    intros s [] _ _; cbv -[Rplus Rmult Rinv Ropp IZR Rle]; nra.
  - apply (lower value (fun _ => 0)); [easy | lra | | now left]. intros s _. cbv -[Rplus Rmult Rinv Ropp IZR Rle].
    pose proof (pow2_ge_0 (p - 1 / 2)). lra.
Qed.

(** The gamble has no first-order error, and the remainder's bound is 1/50. That is attained at p = 3/5.
    f_add has a term for the second toss. *)
Example affine_remainder_example :
  residual short_paths (1 / 2) M
    (fun _ => 1 / 2 + dot two 1 (fun _ _ => 0) (fun c x => tosses p c x - tosses (1 / 2) c x)) tt true
  <= 1 / 50.
Proof.
  eapply Rle_trans.
  - apply (affine_remainder _ _ two 1%nat short_paths (1 / 2) gamble_or_wait (tosses p) (tosses (1 / 2))
             (fun _ _ => 1 / 10)
             (fun f => Rabs (f O 1%nat - f O O) / 10) (fun _ => 1 / 2) (fun _ _ _ => 0) tt true
             (1 / 4) [(O, 1%nat, fun x => INR x / 2)]); [lra | apply near_fair_model | apply tosses_proper; lra | | |].
    + intros c [] _ _; apply abs_le_iff; simpl; lra.
    + intros f. unfold dot, Rabs. simpl. destruct Rcase_abs; nra.
    + intros c j phi [[= <- <- _] | []] y Hy. simpl in Hy. decompose [or] Hy; subst; (easy || cbn; lia).
  - cbv -[Rplus Rmult Rinv Ropp IZR Rle Rabs Rmax].
    repeat match goal with |- context [Rabs ?x] =>
      first [rewrite (Rabs_pos_eq x) by lra | rewrite (Rabs_left x) by lra] end.
    rewrite !Rmax_left by lra. lra.
Qed.
End Coin.
