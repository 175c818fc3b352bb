(** A paying state, with and without a leak of 1/100. The true gap is 2/101. *)
From Coq Require Import Lra.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Simulation Proofs.Simulation.

Example simulation_lemma_example :
  let Q p := backup [true; false] (1 / 2) (leaky p) (leaky_value (1 / 2) p) true tt in
  Rabs (Q 0 - Q (1 / 100)) <= 1 / 50.
Proof.
  destruct (simulation_lemma (1 / 2)) as [bound _]; [lra|].
  replace (1 / 50) with (1 * (1 / 2 * (2 * (1 / 100)) * vmax (1 / 2) ^ 2 / 2)) by (unfold vmax; field).
  apply (bound _ _ _ [tt] _ _ _ (fun _ _ => 1)); try apply in_eq; try (apply leaky_value_solves; lra).
  - apply leaky_close. lra.
  - apply leaky_policy.
Qed.
