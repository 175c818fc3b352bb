(** Two models. The first has two bits. Action [true] makes each bit 1 with chance 9/10. Under [false],
    each bit copies the other, and errs with chance 1/4, and the episode ends if both then are 0. A step
    pays 1 if both bits are 1. The second is flat, and its rewards are random. *)
From Coq Require Import Lra Lia.
From Pacmdp Require Import Proofs.Sums Proofs.Coins Proofs.FactoredAgents.
From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Factored.

Definition chance_of_one (j : nat) : R := match j with 0%nat => 1 / 4 | 1%nat => 3 / 4 | _ => 9 / 10 end.

Definition two_bits : factored_mdp (list nat) bool := {|
  factor_count := 2;
  value_count _ := 2;
  component_count _ := 3;
  dependency s (a : bool) i := if a then 2 else if factor_of (1 - i) s =? 0 then 0 else 1;
  component_law _ j v := if v =? 0 then (1 - chance_of_one j)%R else chance_of_one j;
  known_reward s _ := indicator (forallb (Nat.eqb 1) s);
  next_state _ a w := if (negb a && forallb (Nat.eqb 0) w)%bool then None else Some w
|}%nat.

Definition bit_pairs : list (list nat) := value_tuples two_bits.

Lemma two_bits_formed : well_formed two_bits bit_pairs faces.
Proof.
  split; [simpl; lia|]. do 2 (split; [easy|]). split; [|split; [|split]].
  - intros i j. split; [intros [|v]; destruct j as [|[|j]]|]; simpl; lra.
  - intros s a. apply indicator_range.
  - intros s a w s' Hw. cbn [next_state two_bits]. destruct (_ && _)%bool; [easy|]. now intros [= <-].
  - intros s a i _ _ _. cbn [dependency component_count two_bits]. destruct a, (factor_of (1 - i) s =? 0); lia.
Qed.

(** One state. Its factor has the value 0 to stay and 1 for the end, which [true] risks with chance 1/2. *)
Definition gamble : factored_mdp unit bool := {|
  factor_count := 1;
  value_count _ := 2;
  component_count _ := 2;
  dependency _ (a : bool) _ := if a then 1 else 0;
  component_law _ j v := coin (if j =? 0 then 1 else 1 / 2)%R (v =? 0);
  known_reward _ (a : bool) := (if a then 1 / 2 else 1 / 3)%R;
  next_state _ _ w := if factor_of 0 w =? 0 then Some tt else None
|}%nat.

Lemma gamble_formed : well_formed gamble [tt] faces.
Proof.
  split; [simpl; lia|]. do 2 (split; [easy|]). split; [|split; [|split]].
  - intros i [|j]; (split; [intros [|v]|]); simpl; lra.
  - intros s []; simpl; lra.
  - intros s a w [] _ _. now left.
  - intros s [] i _ _ _; simpl; lia.
Qed.

(** An outcome says whether the step pays 1, and whether it ends the episode. Under [true] these agree. *)
Definition gamble_world : world unit bool (bool * bool) := {|
  chance _ (a : bool) o :=
    if a then if Bool.eqb (fst o) (snd o) then 1 / 2 else 0 else if snd o then 0 else coin (1 / 3) (fst o);
  pay _ _ o := indicator (fst o);
  successor _ _ o := if snd o then None else Some tt
|}.

Definition gamble_shown (o : bool * bool) : list nat := if snd o then [1%nat] else [0%nat].

Lemma gamble_realised : realises gamble [tt] (list_prod faces faces) gamble_world gamble_shown.
Proof.
  split; intros s a.
  - split; [destruct a; (split; [intros [[] []]|]); simpl; lra|].
    intros o _. split; [apply indicator_range|]. intros [] _. now left.
  - split; [intros [paid []] _; simpl; auto|]. unfold gamble_shown, true_rows. destruct a; (split; [intros f|]); simpl; lra.
Qed.

(** Some agent follows [G] in the world [E], and has the guarantee there. *)
Definition has_pac_agent {St Out} (F : factored_mdp St bool) states (outcomes : list Out) E shown start
    gamma m G eps delta count : Prop :=
  let restart _ _ _ _ := / INR (length states) in
  exists agent, proper_run states faces start agent restart /\
    follows F states faces m outcomes E shown start G agent restart /\
    pac states faces outcomes gamma E start agent restart eps delta count.

Lemma pac_agent_exists {St Out} (F : factored_mdp St bool) states (outcomes : list Out) E shown start
    gamma m G eps delta count :
  In start states -> realises F states outcomes E shown -> can_be_followed F states faces m G ->
  rule_is_pac F states faces gamma m G eps delta count ->
  has_pac_agent F states outcomes E shown start gamma m G eps delta count.
Proof.
  intros Hstart real runnable guarantee. red. set (restart _ _ _ _ := / INR (length states)).
  destruct (runnable _ _ _ _ start real) as (agent & laws & greedy).
  assert (some : 0 < INR (length states)) by (apply lt_0_INR; destruct states; [easy | simpl; lia]).
  assert (run_ok : proper_run states faces start agent restart).
  { split; [easy|]. intros h. split; [easy|]. intros a o. unfold restart.
    split; [left; now apply Rinv_0_lt_compat | rewrite sum_const; field; lra]. }
  exists agent. split; [easy|]. split; [easy|]. now apply (guarantee _ _ _ shown).
Qed.

Example factored_agents_exist_example :
  can_be_followed two_bits bit_pairs faces (fun _ => 5%nat) (ie0_rule two_bits (9 / 10) (fun _ => 5%nat) (fun _ c => / INR c)).
Proof. apply factored_agents_exist; [lra | apply two_bits_formed | lia]. Qed.
