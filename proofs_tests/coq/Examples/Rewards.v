From Coq Require Import Lra.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Support.
From Pacmdp Require Import Statements.Factored Statements.FactoredNumbers.
From Pacmdp Require Import Proofs.Coins Proofs.Rewards.

(** One state, and a fair coin that pays 13 or -7. Its mean, 3, is 1/2 in units of the range [2, 4]. *)
Example reward_units_example agent restart eps delta count :
  let toss reward := World (fun (_ : unit) (_ : bool) => coin (1 / 2)) reward (fun _ _ _ => Some tt) in
  proper_run [tt] faces tt agent restart ->
  pac [tt] faces faces (9 / 10) (toss (fun _ _ _ => 1 / 2)) tt agent restart eps delta count ->
  pac [tt] faces faces (9 / 10) (toss (fun _ _ o => if o then 13 else -7)) tt agent restart (2 * eps) delta count.
Proof.
  intros toss run_ok. apply (reward_units _ _ _ _ _ _ _ (toss _) _ _ _ (fun _ _ _ => 1 / 2) 2); try easy; try lra.
  - intros s a. split; [intros []|]; simpl; lra.
  - intros s a. simpl. lra.
  - now right.
Qed.

Example factored_beyond_span_example : rmax_guarantee [Kind 2 2 3 1 0 0] (9 / 10) 10 (1 / 20) 0.
Proof. apply factored_beyond_span; unfold vmax; lra. Qed.

Example support_beyond_span_example : support_route_holds [Support.Kind 2 3 1] 2 (9 / 10) 10 (1 / 20) 0.
Proof. apply support_beyond_span; unfold vmax; lra. Qed.
