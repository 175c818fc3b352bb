(** Step S2. As in KlSimulation.v, scale values to [0, 1]. Then t vhat <= phi(v) + kappa W survives a
    backup. The step's own reward now depends on its draws, which costs the factor gamma. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence.
From Pacmdp Require Import Statements.Runs Statements.Trees Statements.Support.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Coins Proofs.KlSimulation Proofs.Trees.

Section Scale.
Context {St : Type} (states : list St) (size : nat -> nat) (gamma top : R).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis holds_zero : 0 <= top <= 1.
Implicit Type t : tree St.

Definition scaled (v : R) : R := (1 - gamma) * v + (1 - top).
Definition in_range (v : R) : Prop := (top - 1) * vmax gamma <= v <= top * vmax gamma.
Definition value_tree : tree St -> Prop := all_leaves (value_leaf states gamma top).

Lemma in_range_scaled v : in_range v <-> 0 <= scaled v <= 1.
Proof.
  unfold in_range, scaled. pose proof (vmax_pos gamma discount).
  replace v with ((1 - gamma) * v * vmax gamma) at 1 2 by (unfold vmax; field; lra).
  generalize ((1 - gamma) * v). intros u. split; nra.
Qed.

Lemma reward_in_range r : top - 1 <= r <= top -> in_range r.
Proof. intros Hr. apply in_range_scaled. unfold scaled. nra. Qed.

Lemma zero_in_range : in_range 0.
Proof. apply reward_in_range. lra. Qed.

Lemma backup_in_range r v : top - 1 <= r <= top -> in_range v -> in_range (r + gamma * v).
Proof.
  rewrite !in_range_scaled. intros Hr Hv.
  replace (scaled _) with ((1 - gamma) * (r + 1 - top) + gamma * scaled v) by (unfold scaled; ring). nra.
Qed.

Lemma value_leaf_at t y : value_tree t -> value_leaf states gamma top (fst (leaf_at t y)) (snd (leaf_at t y)).
Proof. intros leaves. apply all_leaves_at; [apply zero_in_range | easy]. Qed.

Lemma path_in_range V t y :
  value_tree t -> (forall s, In s states -> in_range (V s)) -> in_range (path_worth gamma V t y).
Proof.
  intros leaves%(value_leaf_at t y) HV. unfold path_worth. destruct (snd _); simpl in *.
  - now apply backup_in_range, HV.
  - now rewrite Rmult_0_r, Rplus_0_r.
Qed.

Lemma worth_in_range law V t : value_tree t -> dist (paths size t) (path_chance law t) ->
  (forall s, In s states -> in_range (V s)) -> in_range (tree_worth size gamma law V t).
Proof. intros leaves chances HV. apply mean_within; [easy|]. intros y _. now apply path_in_range. Qed.

(** Chances that sum to less than 1 are allowed, so that the agent's equations always have a solution. *)
Lemma worth_contracts law t u v c : all_leaves (fun _ next => forall s, next = Some s -> In s states) t ->
  (forall y, 0 <= path_chance law t y) -> sum (paths size t) (path_chance law t) <= 1 ->
  0 <= c -> (forall s, In s states -> u s <= v s + c) ->
  tree_worth size gamma law u t <= tree_worth size gamma law v t + gamma * c.
Proof.
  clear holds_zero top. intros leaves nonneg total Hc below. unfold tree_worth, tree_mean.
  apply Rle_trans with (sum (paths size t) (fun y =>
    path_chance law t y * path_worth gamma v t y + path_chance law t y * (gamma * c))).
  - apply sum_le. intros y _. rewrite <- Rmult_plus_distr_l. apply Rmult_le_compat_l; [easy|].
    apply all_leaves_at with (y := y) in leaves; [|easy]. unfold path_worth.
    destruct (snd _) as [s|]; simpl; [specialize (below s (leaves s eq_refl))|]; nra.
  - rewrite sum_add, sum_scale_r. assert (0 <= gamma * c) by nra. nra.
Qed.

Lemma value_worth_contracts law t u v c : value_tree t -> dist (paths size t) (path_chance law t) ->
  0 <= c -> (forall s, In s states -> u s <= v s + c) ->
  tree_worth size gamma law u t <= tree_worth size gamma law v t + gamma * c.
Proof.
  intros leaves [nonneg total]. apply worth_contracts; [|easy | lra].
  revert leaves. apply all_leaves_weaken. intros r next ok s ->. apply ok.
Qed.

Lemma fixed_point_in_range F V : monotone_contraction states gamma F -> fixed_point states F V ->
  (forall c s, In s states -> in_range c -> in_range (F (fun _ => c) s)) -> forall s, In s states -> in_range (V s).
Proof.
  intros contracts solves keeps s Hs. pose proof (vmax_pos gamma discount). split.
  - apply (below_fixed_point _ _ _ discount contracts (fun _ => (top - 1) * vmax gamma) V solves); [|easy].
    intros x Hx. apply keeps; [easy | unfold in_range; lra].
  - apply (above_fixed_point _ _ _ discount contracts (fun _ => top * vmax gamma) V solves); [|easy].
    intros x Hx. apply keeps; [easy | unfold in_range; lra].
Qed.

(** * The invariant *)

Definition tracks (z slack vhat v : R) : Prop := in_range v /\ z * scaled vhat <= coin_log_mgf z (scaled v) + slack.

Lemma tracks_itself z slack v : 0 <= slack -> in_range v -> tracks z slack v v.
Proof. intros Hslack Hv. split; [easy|]. apply in_range_scaled, (coin_log_mgf_ge z) in Hv. lra. Qed.

Lemma scaled_mean {A} (xs : list A) p f :
  dist xs p -> scaled (sum xs (fun x => p x * f x)) = sum xs (fun x => p x * scaled (f x)).
Proof.
  intros law. unfold scaled. rewrite <- (mean_const xs p (1 - top) law) at 1. rewrite <- sum_scale, <- sum_add.
  apply sum_ext. intros x. ring.
Qed.

Lemma tracks_mean {A} (xs : list A) q p kappa z slack fhat f : dist xs q -> dist xs p -> kl_within xs q p kappa ->
  (forall x, In x xs -> tracks z slack (fhat x) (f x)) ->
  tracks z (kappa + slack) (sum xs (fun x => q x * fhat x)) (sum xs (fun x => p x * f x)).
Proof.
  intros Hq Hp close each. split; [apply mean_within; [easy | apply each]|].
  rewrite !scaled_mean, <- sum_scale, <- Rplus_assoc by easy.
  rewrite (sum_ext _ _ (fun x => q x * (z * scaled (fhat x)))) by (intros; ring).
  apply coin_log_mgf_mean; try easy; intros x Hx; [apply in_range_scaled|]; now apply each.
Qed.

Lemma tracks_path z slack Vhat V t y : 0 <= slack -> value_tree t ->
  (forall s, In s states -> tracks z slack (Vhat s) (V s)) ->
  tracks z (gamma * slack) (path_worth gamma Vhat t y) (path_worth gamma V t y).
Proof.
  intros Hslack leaves%(value_leaf_at t y) each. unfold path_worth. set (r := fst _) in *.
  destruct (snd _) as [s|]; simpl in *; [|rewrite Rmult_0_r, Rplus_0_r; apply tracks_itself; [nra | easy]].
  destruct leaves as [Hs Hr], (each s Hs) as [range later]. split; [now apply backup_in_range|].
  (* The scaled value is a mean: go on with probability gamma, or else take the reward. *)
  assert (mixture : forall v, scaled (r + gamma * v) = gamma * scaled v + (1 - gamma) * (r + 1 - top))
    by (intros; unfold scaled; ring).
  set (v (go_on : bool) := if go_on then scaled (V s) else r + 1 - top).
  assert (concave : sum faces (fun b => coin gamma b * coin_log_mgf z (v b))
                    <= coin_log_mgf z (sum faces (fun b => coin gamma b * v b)) + 0 + 0).
  { apply coin_log_mgf_mean; try (apply coin_dist; lra); [apply kl_within_self | | intros; lra].
    intros [] _; simpl; [now apply in_range_scaled | lra]. }
  simpl in concave. rewrite !Rplus_0_r in concave. rewrite !mixture.
  pose proof (coin_log_mgf_ge z (r + 1 - top) ltac:(lra)) as now_too.
  apply (Rmult_le_compat_l gamma) in later; [|lra]. apply (Rmult_le_compat_l (1 - gamma)) in now_too; lra.
Qed.

Lemma tracks_tree estimate law kappa z slack Vhat V t :
  0 <= slack -> value_tree t -> trees_within size estimate law kappa t ->
  (forall y s, In s states -> tracks z slack (Vhat y s) (V y s)) ->
  tracks z (kappa + gamma * slack) (tree_mean size estimate t (fun y => path_worth gamma (Vhat y) t y))
                                   (tree_mean size law t (fun y => path_worth gamma (V y) t y)).
Proof.
  intros Hslack leaves (Hq & Hp & close) each. apply tracks_mean; try easy. intros y _. apply tracks_path; auto.
Qed.

Lemma tracking_gap kappa vhat v : (forall z, tracks z (kappa * vmax gamma) vhat v) ->
  Rabs (vhat - v) <= sqrt (kappa * vmax gamma ^ 3 / 2).
Proof.
  intros all. pose proof (gap_from_log_mgf _ _ _ (proj1 (in_range_scaled v) (proj1 (all 0))) (fun z => proj2 (all z)))
    as gap.
  rewrite <- sqrt_Rsqr_abs. apply sqrt_le_1_alt, (Rmult_le_reg_l ((1 - gamma) ^ 2)); [apply pow_lt; lra|].
  replace (_ * (kappa * _ / 2)) with (kappa * vmax gamma / 2) by (unfold vmax; field; lra). unfold Rsqr, scaled in *.
  lra.
Qed.
End Scale.

Theorem tree_simulation : tree_simulation_statement.
Proof.
  intros St Ac states actions size estimate law trees gamma top kappa discount holds_zero Hkappa each bound.
  pose proof (vmax_pos gamma discount) as HW. pose proof (vmax_unfold gamma discount) as unfolded. split.
  - intros pi V Vhat policy HV HVhat s Hs. pose proof (fun x Hx => each x (pi x) Hx (policy x Hx)) as chosen.
    assert (range : forall x, In x states -> in_range gamma top (V x)).
    { apply fixed_point_in_range with (3 := HV); [easy | |].
      - intros u v c Hc below x Hx. apply (value_worth_contracts states size gamma top); try easy; now apply chosen.
      - intros c x Hx Hc. apply (worth_in_range states); try easy; now apply chosen. }
    apply (tracking_gap gamma top discount). intros z.
    (* The least slack that serves every state is at most kappa plus gamma times itself. *)
    set (excess x := z * scaled gamma top (Vhat x) - coin_log_mgf z (scaled gamma top (V x))).
    set (slack := Rmax 0 (max_over states excess)).
    assert (all : forall x, In x states -> tracks gamma top z slack (Vhat x) (V x)).
    { intros x Hx. split; [auto|]. pose proof (max_over_ge _ excess x Hx) as most.
    pose proof (Rmax_r 0 (max_over states excess)).
      unfold excess at 1 in most. unfold slack. lra. }
    assert (Hslack : 0 <= slack) by apply Rmax_l. assert (shrinks : slack <= kappa + gamma * slack).
    { apply Rmax_lub; [nra|]. apply max_over_le; [now apply (in_not_nil _ s)|]. intros x Hx.
      destruct (chosen x Hx) as [leaves close].
      pose proof (tracks_tree states size gamma top discount holds_zero estimate law kappa z slack
                    (fun _ => Vhat) (fun _ => V) _ Hslack leaves close (fun _ => all)) as [_ step].
      unfold excess. rewrite (HV x Hx), (HVhat x Hx).
      apply Rplus_le_reg_l with (r := coin_log_mgf z (scaled gamma top (V x))).
      rewrite (HV x Hx), Rplus_minus. exact step. }
    destruct (all s Hs) as [inside near]. split; [easy|]. enough (slack <= kappa * vmax gamma) by lra.
    replace slack with ((1 - gamma) * slack * vmax gamma) by (unfold vmax; field; lra). apply Rmult_le_compat_r; lra.
  - intros policy laws n s Hs. apply (tracking_gap gamma top discount). intros z.
    assert (Hslack : 0 <= kappa * vmax gamma) by nra. generalize (@nil (St * Ac * list nat)). revert s Hs.
    induction n as [|n IH]; intros s Hs past; [now apply tracks_itself, zero_in_range|].
    replace (kappa * vmax gamma) with (0 + (kappa + gamma * (kappa * vmax gamma))) by (unfold vmax; field; lra).
    apply tracks_mean; auto using kl_within_self. intros a Ha. apply (tracks_tree states); auto; now apply each.
Qed.
