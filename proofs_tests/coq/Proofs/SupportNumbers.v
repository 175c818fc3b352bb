(** The [support] route at printed numbers. Counts stay in binary: their unary forms are never computed. *)
From Coq Require Import ZArith.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence Statements.Mistakes.
From Pacmdp Require Import Statements.Runs Statements.Trees Statements.Support.
From Pacmdp Require Import Proofs.Sums Proofs.Runs Proofs.Mistakes Proofs.Intervals Proofs.Support.

Lemma INR_of_binary z : (0 <= z)%Z -> INR (Z.to_nat z) = IZR z.
Proof. intros nonneg. now rewrite INR_IZR_INZ, Z2Nat.id. Qed.

Lemma printed_level_agrees d y : (0 < d)%Z -> kl_level (Z.to_nat d) y = printed_level d y.
Proof.
  intros positive. assert (d = 1 \/ d = 2 \/ 3 <= d)%Z as [-> | [-> | large]] by lia; try easy.
  transitivity (chernoff_level (IZR d - 1) y).
  - rewrite <- (INR_of_binary d) by lia. destruct (Z.to_nat d) as [|[|[|n]]] eqn:size; (lia || easy).
  - destruct d as [|[?|[?|?|]|]|]; (lia || easy).
Qed.

Lemma component_kind kinds c : (c < length (component_kinds kinds))%nat ->
  In (nth c (component_kinds kinds) (Kind 0 0 0)) kinds.
Proof. intros Hc. now destruct (proj1 (in_flat_map _ _ _) (nth_In _ (Kind 0 0 0) Hc)) as (i & Hi & ->%repeat_spec). Qed.

Lemma sum_by_index {A} (xs : list A) default f : sum (seq 0 (length xs)) (fun c => f (nth c xs default)) = sum xs f.
Proof. induction xs as [|x xs IH]; [easy|]. cbn [length seq sum]. now rewrite <- seq_shift, sum_map, <- IH. Qed.

Lemma sum_by_kind kinds f g :
  (forall i, In i kinds -> (0 <= kind_components i)%Z /\ IZR (kind_components i) * f i = IZR (g i)) ->
  sum (component_kinds kinds) f = IZR (kind_total g kinds).
Proof.
  induction kinds as [|i kinds IH]; intros each; [easy|]. simpl. rewrite sum_app, plus_IZR, IH by auto using in_cons.
  destruct (each i (in_eq _ _)) as [nonneg <-].
  rewrite (sum_ext_in _ _ (fun _ => f i)), sum_const, repeat_length, INR_of_binary; [easy | easy|].
  now intros j ->%repeat_spec.
Qed.

Theorem support_route : support_route_statement.
Proof.
  intros kinds k gamma eps delta count ((discount & Heps & Hdelta) & Hk & each & mistakes).
  rewrite Forall_forall in each.
  assert (components : INR (length (component_kinds kinds)) = IZR (kind_total kind_components kinds)).
  { rewrite <- (Rmult_1_r (INR _)), <- sum_const. apply sum_by_kind. intros i Hi%each. split; [easy | ring]. }
  eapply guarantee_larger_count; [|apply support_rmax_is_pac; try easy].
  - unfold of_component. rewrite (sum_by_index _ _ (fun i => INR (Z.to_nat (kind_samples i)))).
    rewrite (sum_by_kind _ _ (fun i => kind_components i * kind_samples i)%Z).
    + apply IZR_le, Z.lt_succ_r, lt_IZR. rewrite succ_IZR. eapply Rle_lt_trans; [apply base_Int_part | exact mistakes].
    + intros i [signs _]%each. split; [easy|]. now rewrite mult_IZR, INR_of_binary by lia.
  - intros c [signs enough]%component_kind%each. unfold of_component. split; [lia|].
    now rewrite components, printed_level_agrees, !INR_of_binary by lia.
Qed.

(** Proves [support_numbers] at literal numbers, or fails. Reals are written as quotients of integers.
    [bits] should pass the binary digits of the largest number by a margin. Fewer are tried first, for speed. *)
Ltac support_arithmetic bits :=
  unfold support_numbers; cbv zeta;
  repeat match goal with |- context [kind_total ?f ?kinds] =>
    let total := eval vm_compute in (kind_total f kinds) in change (kind_total f kinds) with total end;
  repeat first [apply Forall_nil | apply Forall_cons | apply conj];
  cbv [kind_support kind_components kind_samples printed_level support_samples chernoff_level vmax];
  lazymatch goal with
  | |- context [ln] => first [by_intervals 64%Z | by_intervals bits]
  | |- (_ <= _)%Z => lia
  | |- (_ < _)%Z => lia
  | _ => lra
  end.
