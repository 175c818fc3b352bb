(** The coin of Examples/Trees.v, with any chance [p]. *)
From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Trees Statements.Confidence.
From Pacmdp Require Import Proofs.Sums Proofs.Confidence Examples.Trees.

(** This sampler looks at the data: it gambles for sure after two tails, and otherwise at random. *)
Definition eager (h : list (bool * list nat)) (gamble : bool) : R :=
  match h with (_, [O; O]) :: _ => indicator gamble | _ => either gamble end.

Example robbins_interval_example p horizon : 0 <= p <= 1 ->
  hit (all_visits two (gamble_or_wait tt) [true; false]) (visit_law (tosses p) (gamble_or_wait tt) eager)
      (fun h => leaves_box two (tosses p) (1 / 10) 1 (gathered (gamble_or_wait tt) h)) horizon [] <= 1 / 10.
Proof.
  intros Hp. eapply Rle_trans.
  - apply (robbins_interval _ _ two (tosses p) 1%nat (gamble_or_wait tt) [true; false] eager (1 / 10));
      [lra | now apply tosses_proper | apply (gamble_model p Hp)|].
    intros [|[j [|[] [|[] []]]] h]; try apply either_dist. split; [intros; apply indicator_range | simpl; lra].
  - unfold test_count. simpl. lra.
Qed.

Example robbins_on_runs_example p horizon : 0 <= p <= 1 ->
  hit (all_steps [tt] [true; false] short_paths)
      (step_law (tree_world two (tosses p) gamble_or_wait) tt (fun _ => either) (fun _ _ _ _ => 1))
      (fun h => leaves_box two (tosses p) (1 / 10) 1 (run_draws two (tosses p) gamble_or_wait tt h)) horizon []
        <= 1 / 10.
Proof.
  intros Hp. eapply Rle_trans.
  - apply robbins_on_runs; [lra | now apply gamble_model | apply one_state_run; intros _; apply either_dist].
  - unfold test_count. simpl. lra.
Qed.

(** After 3 hits in 4 draws, the level at 1/6 is 25/324. So alpha = 1/10 rules out every smaller chance. *)
Example robbins_set_is_interval_example p : 0 <= p <= 1 / 6 -> robbins_level 4 3 p <= 1 / 10.
Proof.
  intros Hp. apply Rle_trans with (robbins_level 4 3 (1 / 6)).
  - apply (robbins_set_is_interval 4 3)%nat; [lia | lia | simpl; lra].
  - unfold robbins_level, C. simpl. lra.
Qed.
