(** f-Rmax on trees. While the cut trees are close, its plan is nearly optimal, and it earns nearly what
    it plans unless an escape is near. The count of escapes does the rest. *)
From Coq Require Import Arith Bool FunctionalExtensionality ClassicalEpsilon.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Frequencies Statements.Divergence.
From Pacmdp Require Import Statements.Runs Statements.Mistakes Statements.Trees Statements.Support.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Frequencies Proofs.Runs Proofs.Escapes Proofs.Mistakes.
From Pacmdp Require Import Proofs.Trees Proofs.TreeSamples Proofs.TreeDivergence Proofs.TreeSimulation.

(** * Cut trees *)

Section Cuts.
Context {St : Type} (size : nat -> nat) (full : nat -> bool) (cap : R).
Implicit Type t : tree St.

Definition avoids_cuts t (y : list nat) : bool := forallb (fun draw => full (fst draw)) (draws t y).

Lemma cut_leaves (ok : R -> option St -> Prop) t : ok cap None -> all_leaves ok t -> all_leaves ok (cut full cap t).
Proof.
  intros capped. induction t as [|from branch IH]; [easy|]. cbn [cut].
  destruct (match from with Known _ => true | Component c => full c end); simpl; auto.
Qed.

Lemma cut_worth gamma law V t : lawful size law t -> tree_worth size gamma law V (cut full cap t)
  = tree_mean size law t (fun y => if avoids_cuts t y then path_worth gamma V t y else cap).
Proof.
  induction t as [|from branch IH]; [easy|]. intros [here below]. rewrite mean_node. cbn [cut].
  destruct (match from with Known _ => true | Component c => full c end) eqn:whole.
  - rewrite worth_node. apply sum_ext. intros x. rewrite IH by apply below. f_equal. apply tree_mean_ext.
    intros y. unfold avoids_cuts. destruct from; simpl; now rewrite ?whole.
  - destruct from as [|c]; [easy|]. unfold avoids_cuts. cbn [draws forallb fst]. rewrite whole. cbn [andb].
    erewrite sum_ext by (intros; rewrite tree_mean_const by apply below; reflexivity).
    rewrite mean_const by easy. unfold tree_worth, path_worth. rewrite mean_leaf. simpl. ring.
Qed.

Lemma path_chances_at_most_one law t :
  all_nodes (fun from => (forall x, 0 <= law_at law from x) /\ sum (branches size from) (law_at law from) <= 1) t ->
  (forall y, 0 <= path_chance law t y) /\ sum (paths size t) (path_chance law t) <= 1.
Proof.
  induction t as [|from branch IH]; [split; simpl; intros; lra|]. intros [[nonneg total] below]. split.
  - intros [|x y]; simpl; [lra|]. apply Rmult_le_pos; [easy | apply IH, below].
  - rewrite sum_paths_node. eapply Rle_trans; [|exact total]. apply sum_le. intros x _. simpl.
    rewrite sum_scale. pose proof (proj2 (IH x (below x))). specialize (nonneg x).
    change (fun y => path_chance law (branch x) y) with (path_chance law (branch x)). nra.
Qed.
End Cuts.

Lemma empirical_at_most_one n w :
  (forall x, 0 <= empirical Nat.eq_dec w x) /\ sum (seq 0 n) (empirical Nat.eq_dec w) <= 1.
Proof.
  unfold empirical, Rdiv. rewrite sum_scale_r. destruct (pos_INR (length w)) as [some | <-].
  - split; [intros x; now apply Rle_mult_inv_pos; [apply occurrences_nonneg|]|].
    rewrite <- (Rinv_r (INR (length w))) by lra. apply Rmult_le_compat_r; [left; now apply Rinv_0_lt_compat|].
    unfold occurrences. rewrite sum_swap, <- (Rmult_1_r (INR _)), <- sum_const. apply sum_le. intros y _.
    destruct (in_dec Nat.eq_dec y (seq 0 n)) as [listed | unlisted].
    + right. rewrite <- (sum_point Nat.eq_dec _ (fun _ => 1) y (seq_NoDup n 0) listed) at 1. apply sum_ext. intros x.
      ring.
    + rewrite (sum_ext_in _ _ (fun _ => 0)), sum_zero; [lra|]. intros x Hx. destruct Nat.eq_dec; congruence.
  - rewrite Rinv_0. split; intros; lra.
Qed.

(** Some stationary way to choose among [choices] is the worst at every state. *)
Lemma worst_choices {St Ac} (states : list St) (actions : list Ac) gamma G (choices : St -> list Ac) :
  0 <= gamma < 1 -> backup_contraction states actions gamma G ->
    (forall s, choices s <> [] /\ incl (choices s) actions) ->
  exists pi U, (forall s, In (pi s) (choices s)) /\ fixed_point states (fun V s => G V s (pi s)) U /\
    forall s a, In s states -> In a (choices s) -> U s <= G U s a.
Proof.
  intros discount contracts legal. pose proof (fun s => proj1 (legal s)) as some. set (loss U s a := - G U s a).
  destruct (fixed_point_exists states gamma (fun U s => - max_over (choices s) (loss U s)) discount) as [U HU].
  { intros U V c Hc below s Hs.
    enough (max_over (choices s) (loss V s) <= max_over (choices s) (loss U s) + gamma * c) by lra.
    apply max_over_shift; [easy|]. intros a Ha%legal. pose proof (contracts U V c Hc below s a Hs Ha). unfold loss.
    lra. }
  exists (fun s => proj1_sig (argmax (choices s) (loss U s) (some s))), U. split; [|split].
  - intros s. now destruct argmax as (a & Ha & worst).
  - intros s Hs. rewrite (HU s Hs). destruct argmax as (a & Ha & worst). simpl. rewrite worst. apply Ropp_involutive.
  - intros s a Hs Ha. rewrite (HU s Hs). pose proof (max_over_ge _ (loss U s) a Ha) as worse.
    unfold loss at 1 in worse. lra.
Qed.

Definition greedy_actions {St Ac} (actions : list Ac) (Q : St -> Ac -> R) (s : St) : list Ac :=
  filter (fun a => if Req_EM_T (Q s a) (greedy_value actions Q s) then true else false) actions.

Lemma in_greedy_actions {St Ac} actions (Q : St -> Ac -> R) s a :
  In a (greedy_actions actions Q s) <-> In a actions /\ Q s a = greedy_value actions Q s.
Proof. unfold greedy_actions. rewrite filter_In. now destruct Req_EM_T. Qed.

Lemma some_greedy_action {St Ac} actions (Q : St -> Ac -> R) s : actions <> [] -> greedy_actions actions Q s <> [].
Proof.
  intros some. destruct (argmax actions (Q s) some) as (a & Ha & best). now apply (in_not_nil _ a), in_greedy_actions.
Qed.

(** * The plan *)

Section Model.
Context {St Ac : Type} (states : list St) (actions : list Ac) (outcomes : list (list nat)).
Variables (size : nat -> nat) (law : nat -> nat -> R) (trees : St -> Ac -> tree St) (N : nat).
Variables (gamma top : R) (m : nat -> nat).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis model : proper_model size law trees N outcomes.
Hypothesis leaves : leaves_within states trees top.
Notation E := (tree_world size law trees).
Notation W := (vmax gamma).
Notation planned := (planning_tree trees gamma top m).
Notation G := (tree_rmax_backup size trees gamma top m).
Notation allows := (tree_rmax_allows states actions size trees gamma top m).
Notation true_backup drawn := (fun V s a => tree_worth size gamma law V (planned drawn s a)).

Lemma plan_contracts drawn : backup_contraction states actions gamma (G drawn).
Proof.
  intros u v c Hc below s a _ _.
  destruct (path_chances_at_most_one size (estimated_law m drawn) (planned drawn s a)) as [nonneg total].
  { eapply cut_nodes; [|apply model]. intros [chances | i] here _; [|apply empirical_at_most_one].
    split; [|right]; apply here. }
  apply (worth_contracts states); try easy. apply cut_leaves; [easy|]. generalize (leaves s a).
  apply all_leaves_weaken. tauto.
Qed.

Lemma allowed_is_greedy drawn Q s a : solves_backup states actions (G drawn) Q -> In s states -> In a actions ->
  allows drawn s a -> In a (greedy_actions actions Q s).
Proof.
  intros solves Hs Ha (Q' & solves' & greedy). assert (same : forall b, In b actions -> Q' s b = Q s b).
  { intros b Hb. apply Rle_antisym; apply (backup_comparison states actions gamma discount (G drawn));
      auto using plan_contracts; intros x b' Hx Hb'; rewrite <- ?solves, <- ?solves' by easy; lra. }
  apply in_greedy_actions. split; [easy|]. rewrite <- same, greedy by easy. now apply max_over_ext.
Qed.

Hypothesis holds_zero : 0 <= top <= 1.
Notation within_range := (in_range gamma top).

Lemma model_value_tree s a : value_tree states gamma top (trees s a).
Proof.
  generalize (leaves s a). apply all_leaves_weaken.
  intros r [s'|] [paid inside]; [split; auto | now apply reward_in_range].
Qed.

Lemma planned_value_tree drawn s a : value_tree states gamma top (planned drawn s a).
Proof. apply cut_leaves; [|apply model_value_tree]. pose proof (vmax_pos gamma discount). simpl. lra. Qed.

Lemma planned_dist drawn s a : dist (paths size (planned drawn s a)) (path_chance law (planned drawn s a)).
Proof. apply path_dist. eapply cut_nodes; [|apply (model_lawful _ _ _ _ _ model)]. easy. Qed.

Lemma true_backup_contracts drawn : backup_contraction states actions gamma (true_backup drawn).
Proof.
  intros u v c Hc below s a _ _.
  apply (value_worth_contracts states size gamma top); auto using planned_value_tree, planned_dist.
Qed.

Lemma tree_optimal_range optimal : actions <> [] -> is_optimal states actions outcomes gamma E optimal ->
  forall s, In s states -> within_range (optimal s).
Proof.
  intros some best. pose proof (fun s a => path_dist size law _ (model_lawful _ _ _ _ _ model s a)) as chances.
  apply fixed_point_in_range with (3 := best); [easy | |].
  - apply greedy_contracts; [easy|]. intros u v c Hc below s a _ _. rewrite !(world_lookahead _ _ _ _ _ model).
    apply (value_worth_contracts states size gamma top); auto using model_value_tree.
  - intros c s _ Hc. destruct (argmax actions (lookahead outcomes gamma E (fun _ => c) s) some) as (a & _ & ->).
    rewrite (world_lookahead _ _ _ _ _ model). apply (worth_in_range states); auto using model_value_tree.
Qed.

Section Accurate.
Variables (drawn : list (nat * nat)) (kappa : R) (Q : St -> Ac -> R) (optimal : St -> R).
Hypotheses (some : actions <> []) (Hkappa : 0 <= kappa).
Hypothesis close : forall s a, In s states -> In a actions ->
  trees_within size (estimated_law m drawn) law kappa (planned drawn s a).
Hypothesis solves : solves_backup states actions (G drawn) Q.
Hypothesis best : is_optimal states actions outcomes gamma E optimal.
Notation error := (sqrt (kappa * W ^ 3 / 2)).

Lemma planned_gap pi V Vhat : is_policy states actions pi ->
  fixed_point states (fun U s => true_backup drawn U s (pi s)) V ->
    fixed_point states (fun U s => G drawn U s (pi s)) Vhat ->
  forall s, In s states -> - error <= Vhat s - V s <= error.
Proof.
  intros policy HV HVhat s Hs. apply abs_le_iff.
  refine (proj1 (tree_simulation St Ac states actions size (estimated_law m drawn) law (planned drawn) gamma top kappa
                   discount holds_zero Hkappa _) pi V Vhat policy HV HVhat s Hs).
  intros x a Hx Ha. split; [apply planned_value_tree | auto].
Qed.

(** Cutting only raises values. *)
Lemma plan_is_optimistic s : In s states -> optimal s - error <= greedy_value actions Q s.
Proof.
  intros Hs. destruct (greedy_policy_exists actions (lookahead outcomes gamma E optimal) some) as [pi greedy].
  assert (policy : is_policy states actions pi) by (intros x _; apply greedy).
  assert (follow : forall H, backup_contraction states actions gamma H ->
    monotone_contraction states gamma (fun U x => H U x (pi x))).
  { intros H contracts u v c Hc below x Hx. apply contracts; auto. }
  pose proof (follow _ (true_backup_contracts drawn)) as truth. pose proof (follow _ (plan_contracts drawn)) as plan.
  destruct (fixed_point_exists _ _ _ discount truth) as [V HV], (fixed_point_exists _ _ _ discount plan)
    as [Vhat HVhat].
  pose proof (planned_gap pi V Vhat policy HV HVhat s Hs).
  enough (optimal s <= V s /\ Vhat s <= greedy_value actions Q s) by lra. split.
  - apply (below_fixed_point _ _ _ discount truth optimal V HV); [|easy]. intros x Hx.
    pose proof (model_lawful _ _ _ _ _ model x (pi x)) as laws. unfold planning_tree.
    rewrite (best x Hx), cut_worth by easy. eapply Rle_trans; [right; apply greedy|].
    rewrite (world_lookahead _ _ _ _ _ model). apply mean_le; [now apply path_dist|]. intros y _.
    destruct avoids_cuts; [lra|].
    apply (path_in_range states gamma top); auto using model_value_tree, tree_optimal_range.
  - apply (above_fixed_point _ _ _ discount plan _ Vhat HVhat); [|easy].
    intros x Hx. rewrite <- solves by auto. now apply max_over_ge, policy.
Qed.

(** [U] is what the worst way to break ties is worth in the true cut trees. *)
Lemma plan_is_nearly_earned : exists U, forall s, In s states ->
  within_range (U s) /\ optimal s - 2 * error <= U s /\
  forall a, In a actions -> allows drawn s a -> U s <= true_backup drawn U s a.
Proof.
  destruct (worst_choices states actions gamma _ (greedy_actions actions Q) discount (true_backup_contracts drawn))
    as (pi & U & chosen & HU & worst).
  { intros s. split; [now apply some_greedy_action | now intros a [Ha _]%in_greedy_actions]. }
  pose proof (fun s => proj1 (in_greedy_actions _ _ _ _) (chosen s)) as greedy.
  exists U. intros s Hs. split; [|split].
  - revert s Hs. apply fixed_point_in_range with (3 := HU); [easy | |].
    + intros u v c Hc below x Hx. apply true_backup_contracts; try easy. apply greedy.
    + intros c x _ Hc. apply (worth_in_range states); auto using planned_value_tree, planned_dist.
  - pose proof (plan_is_optimistic s Hs). enough (- error <= greedy_value actions Q s - U s <= error) by lra.
    apply (planned_gap pi); try easy; intros x Hx; destruct (greedy x) as [legal <-] || destruct (greedy x); auto.
  - intros a Ha allowed. apply worst; [easy|]. now apply (allowed_is_greedy drawn).
Qed.
End Accurate.

(** * Escapes *)

Variables (start : St) (agent : list (step St Ac (list nat)) -> Ac -> R).
Variable restart : list (step St Ac (list nat)) -> Ac -> list nat -> St -> R.
Hypothesis run_ok : proper_run states actions start agent restart.
Notation steps := (all_steps states actions outcomes).
Notation next_law := (step_law E start agent restart).
Notation now := (state_after E start).
Notation seen_by := (run_draws size law trees start).
Let lawful_run : kernel steps next_law :=
  tree_step_kernel size law trees N outcomes states actions start agent restart model run_ok.

(** The step draws from a component that was not full when it began. *)
Definition tree_escape h (x : step St Ac (list nat)) : bool :=
  negb (avoids_cuts (is_full m (seen_by h)) (trees (now h) (taken x)) (seen x)).

Lemma kept_length drawn more c : length (kept_outcomes m (drawn ++ more) c)
  = Nat.min (m c) (length (kept_outcomes m drawn c) + length (outcomes_of c more)).
Proof. unfold kept_outcomes. rewrite outcomes_of_app, !firstn_length, app_length. lia. Qed.

Lemma tree_escapes_bounded h : INR (escapes_in tree_escape h) <= sum (seq 0 N) (fun c => INR (m c)).
Proof.
  assert (capped : forall drawn c, (length (kept_outcomes m drawn c) <= m c)%nat) by (intros; apply firstn_le_length).
  apply Rle_trans with (sum (seq 0 N) (fun c => INR (length (kept_outcomes m (seen_by h) c))));
    [|apply sum_le; auto using le_INR].
  induction h as [|x h IH]; [apply sum_nonneg; intros; apply pos_INR|]. cbn [escapes_in run_draws].
  rewrite plus_INR. unfold tree_escape at 1, avoids_cuts. set (new := draws _ _).
  set (gain c := INR (length (kept_outcomes m (seen_by h ++ new) c)) - INR (length (kept_outcomes m (seen_by h) c))).
  enough (INR (if negb (forallb (fun draw => is_full m (seen_by h) (fst draw)) new) then 1 else 0)
    <= sum (seq 0 N) gain) as step
    by (unfold gain in step; rewrite sum_sub in step; lra).
  assert (grows : forall c, 0 <= gain c).
  { intros c. apply Rge_le, Rge_minus, Rle_ge, le_INR. rewrite kept_length. specialize (capped (seen_by h) c). lia. }
  destruct forallb eqn:all; [now apply sum_nonneg|].
  destruct (existsb (fun draw => negb (is_full m (seen_by h) (fst draw))) new) eqn:found.
  2: { rewrite (proj2 (forallb_forall _ _)) in all; [easy|]. intros draw Hdraw. apply not_false_is_true. intros room.
       rewrite (proj2 (existsb_exists _ _)) in found; [easy|]. exists draw. now rewrite room. }
  apply existsb_exists in found as (draw & drew & room%negb_true_iff%Nat.eqb_neq).
  apply Rle_trans with (gain (fst draw)).
  - assert (more : In (snd draw) (outcomes_of (fst draw) new)) by (apply in_map, filter_In; now rewrite Nat.eqb_refl).
    unfold gain. rewrite <- minus_INR; [apply le_INR|]; rewrite kept_length;
      specialize (capped (seen_by h) (fst draw)); [|lia].
    destruct (outcomes_of (fst draw) new); [easy | cbn [length negb]; lia].
  - apply term_le_sum; [easy|]. apply in_seq. split; [lia|]. revert drew. apply (drawn_components size), model.
Qed.

Lemma kept_without_escape h x :
  tree_escape h x = false -> kept_outcomes m (seen_by (x :: h)) = kept_outcomes m (seen_by h).
Proof.
  intros all%negb_false_iff. unfold avoids_cuts in all. rewrite forallb_forall in all. extensionality c.
  unfold kept_outcomes. cbn [run_draws]. rewrite outcomes_of_app, firstn_app, <- app_nil_r. f_equal.
  unfold outcomes_of at 2. destruct filter as [|draw rest] eqn:found; [apply firstn_nil|].
  pose proof (in_eq draw rest) as drew. rewrite <- found in drew. apply filter_In in drew as [full%all <-%Nat.eqb_eq].
  apply Nat.eqb_eq in full. unfold kept_outcomes in full. rewrite firstn_length in full.
  now replace (m _ - _)%nat with O by lia.
Qed.

(** * The agent's own value *)

Notation repaid f := (World (chance E) f (successor E)).
Notation partial_in M := (agent_return states actions outcomes gamma M start agent restart).
Notation partial := (partial_in E).

Lemma tree_leaf s a y : top - 1 <= pay E s a y <= top /\ forall s', successor E s a y = Some s' -> In s' states.
Proof.
  apply (all_leaves_at (fun r next => top - 1 <= r <= top /\ forall s', next = Some s' -> In s' states));
    [split; [lra | easy] | apply leaves].
Qed.

Lemma repaid_proper f : (forall s a y, 0 <= f s a y <= 1) -> proper_world states outcomes (repaid f).
Proof.
  intros paid s a. split; [apply (world_dist _ _ _ _ _ model)|]. intros y _. split; [apply paid | apply tree_leaf].
Qed.

(** The rewards are the difference of two that lie in [0, 1]. *)
Lemma tree_value_exists : exists value, is_limit partial value /\ forall k h, partial k h <= value h + gamma ^ k * W.
Proof.
  set (raised := repaid (fun s a y => pay E s a y + (1 - top))). set (raise := repaid (fun _ _ _ => 1 - top)).
  assert (first : proper_world states outcomes raised)
    by (apply repaid_proper; intros s a y; pose proof (tree_leaf s a y); lra).
  assert (second : proper_world states outcomes raise) by (apply repaid_proper; intros; lra).
  assert (difference : forall k h, partial k h = partial_in raised k h - partial_in raise k h).
  { induction k as [|k IH]; intros h; cbn [agent_return]; [ring|]. rewrite <- sum_sub. apply sum_ext. intros x.
    rewrite IH.
    change (step_law raised) with (step_law E). change (step_law raise) with (step_law E).
    change (state_after raised) with (state_after E). change (state_after raise) with (state_after E).
    change (successor raised) with (successor E). change (successor raise) with (successor E).
    destruct (successor E _ _ _); cbn [onward pay raised raise]; ring. }
  exists (fun h => agent_value states actions outcomes gamma raised start agent restart h
                   - agent_value states actions outcomes gamma raise start agent restart h). split.
  - intros h. rewrite (functional_extensionality _ _ (fun k => difference k h)).
    now apply CV_minus; apply agent_value_limit.
  - intros k h. rewrite difference.
    pose proof (agent_value_tail states actions outcomes gamma raised start agent restart discount first run_ok k h).
    pose proof (agent_value_tail states actions outcomes gamma raise start agent restart discount second run_ok k h).
    lra.
Qed.

Lemma step_in_range v s a y :
  within_range v -> within_range (pay E s a y + gamma * onward (fun _ => v) (successor E s a y)).
Proof. intros Hv. apply (path_in_range states gamma top); auto using model_value_tree. Qed.

Lemma partial_in_range k : forall h, within_range (partial k h).
Proof.
  induction k as [|k IH]; intros h; [now apply zero_in_range|].
  apply mean_within; [apply lawful_run|]. intros x _. apply step_in_range, IH.
Qed.

Lemma tree_state_in h : incl h steps -> In (now h) states.
Proof.
  apply (state_after_in states actions outcomes (repaid (fun _ _ _ => 0)) start agent restart);
    [apply repaid_proper; intros; lra | easy].
Qed.

Hypothesis runs : runs_tree_rmax states actions outcomes size law trees gamma top m start agent.
Notation u := (nearness steps next_law gamma tree_escape).

(** Until the next escape the plan stands, and the run follows the true cut trees. *)
Lemma earned_until_escape drawn U :
  (forall s, In s states -> within_range (U s) /\ forall a, In a actions -> allows drawn s a ->
    U s <= true_backup drawn U s a) ->
  forall k h, incl h steps -> kept_outcomes m (seen_by h) = kept_outcomes m drawn ->
  U (now h) <= partial k h + W * u h + gamma ^ k * W.
Proof.
  intros secure. pose proof (vmax_pos gamma discount) as HW.
  pose proof (nearness_range steps next_law lawful_run gamma tree_escape discount) as weights.
  induction k as [|k IH]; intros h Hh same; destruct (secure _ (tree_state_in h Hh)) as [range backs].
  { specialize (weights h). destruct range. simpl. nra. }
  assert (full : is_full m (seen_by h) = is_full m drawn) by (unfold is_full; now rewrite same).
  set (cut_pay a y := if avoids_cuts (is_full m drawn) (trees (now h) a) y then path_worth gamma U (trees (now h) a) y
    else top * W).
  apply Rle_trans with (sum steps (fun x => next_law h x * cut_pay (taken x) (seen x))).
  - pose proof (agent_dist _ _ _ _ _ run_ok h) as picks.
    rewrite (tree_step_mean _ _ _ _ _ _ _ _ _ _ model run_ok), <- (mean_const _ _ (U (now h)) picks).
    apply sum_le. intros a Ha. destruct (proj1 picks a) as [positive | <-]; [|lra].
    apply Rmult_le_compat_l; [lra|]. unfold cut_pay. rewrite <- cut_worth by apply (model_lawful _ _ _ _ _ model).
    apply backs; [easy|]. generalize (runs h a Hh Ha positive).
    unfold tree_rmax_allows, tree_rmax_backup, planning_tree, estimated_law. now rewrite full, same.
  - rewrite (nearness_step steps next_law lawful_run gamma tree_escape discount h). cbn [agent_return].
    rewrite <- sum_scale, <- sum_add, <- (mean_const _ _ (gamma ^ S k * W) (lawful_run h)), <- sum_add.
    apply sum_le. intros x Hx. set (earned := pay E _ _ _ + _).
    enough (cut_pay (taken x) (seen x) <= earned + W * (if tree_escape h x then 1 else gamma * u (x :: h))
      + gamma * (gamma ^ k * W)) as step
      by (apply (Rmult_le_compat_l _ _ _ (proj1 (lawful_run h) x)) in step; cbn [pow]; lra).
    assert (0 <= gamma ^ k * W) by (apply Rmult_le_pos; [apply pow_le|]; lra).
    assert (0 <= W * u (x :: h)) by (apply Rmult_le_pos; [lra | apply weights]).
    specialize (IH (x :: h) (incl_cons Hx Hh)). pose proof (kept_without_escape h x) as stays.
    unfold cut_pay, tree_escape at 1. unfold tree_escape in stays. rewrite full in *.
    destruct avoids_cuts; cbn [negb] in *.
    + specialize (IH (eq_trans (stays eq_refl) same)). unfold earned, path_worth.
      cbn [state_after successor pay tree_world] in *.
      destruct (snd (leaf_at _ _)); cbn [onward]; [apply (Rmult_le_compat_l gamma) in IH; lra | nra].
    + assert (low : within_range earned) by apply step_in_range, partial_in_range. destruct low. nra.
Qed.

Lemma pac_if_trees_close eps delta : 0 < eps -> 0 < delta < 1 ->
  always_except steps next_law (delta / 2) (fun h => forall s a, In s states -> In a actions ->
    trees_within size (estimated_law m (seen_by h)) law (2 * (eps / 3) ^ 2 / W ^ 3) (planned (seen_by h) s a)) ->
  pac states actions outcomes gamma E start agent restart eps delta
      (tight_mistakes gamma eps delta (sum (seq 0 N) (fun c => INR (m c)))).
Proof.
  intros Heps Hdelta close optimal best. destruct tree_value_exists as (value & limit & tail).
  exists value. split; [exact limit|]. pose proof (vmax_pos gamma discount) as HW.
  pose proof (some_action _ _ _ _ _ run_ok) as some.
  set (mistake h := exceeds (optimal (now h) - eps) (value h)).
  assert (counted : forall h, mistakes_in E start optimal value eps h = INR (steps_with mistake h)).
  { induction h as [|x h IH]; [easy|]. cbn [mistakes_in steps_with]. rewrite plus_INR, IH.
    unfold mistake at 2, exceeds. now destruct Rlt_dec. }
  enough (rarely_more_than steps next_law (tight_mistakes gamma eps delta (sum (seq 0 N) (fun c => INR (m c))))
            (delta / 2 + delta / 2) mistake) as few.
  { intros horizon. eapply Rle_trans; [|eapply Rle_trans; [apply (few horizon) | lra]].
    apply hit_le; [exact lawful_run|]. intros h. now rewrite counted. }
  apply rarely_more_than_implied with (wider := fun h => exceeds (u h) (eps / (3 * W))); [exact lawful_run | |].
  - revert close. apply always_except_weaken. intros h [Hh _] close wrong%exceeds_true. apply exceeds_true.
    destruct (backup_solution_exists states actions gamma discount _ some (plan_contracts (seen_by h))) as [Q solves].
    assert (Hkappa : 0 <= 2 * (eps / 3) ^ 2 / W ^ 3) by (apply Rle_mult_inv_pos; [nra | now apply pow_lt]).
    destruct (plan_is_nearly_earned _ _ Q optimal some Hkappa close solves best) as [U secure].
    destruct (secure _ (tree_state_in h Hh)) as (_ & nearly & _).
    replace (_ * W ^ 3 / 2) with ((eps / 3) ^ 2) in nearly by (field; lra). rewrite sqrt_pow2 in nearly by lra.
    assert (earned : U (now h) - value h - W * u h <= 0).
    { apply (below_every_power gamma _ (2 * W) discount). intros k. specialize (tail k h).
      enough (U (now h) <= partial k h + W * u h + gamma ^ k * W) by lra.
      apply (earned_until_escape (seen_by h)); try easy. intros s Hs. split; now apply secure. }
    apply (Rmult_lt_reg_l W); [easy|]. replace (W * (eps / (3 * W))) with (eps / 3) by (field; lra). lra.
  - apply rarely_more_than_intro; [exact lawful_run|]. apply tight_count; try easy. intros h _.
    apply tree_escapes_bounded.
Qed.
End Model.

Theorem support_rmax_is_pac : support_rmax_is_pac_statement.
Proof.
  intros N k d m gamma eps delta discount Heps Hdelta enough zeta
    St Ac states actions outcomes size law trees top start agent restart holds_zero model leaves promised run_ok runs.
  apply (pac_if_trees_close states actions outcomes size law trees N gamma top); try easy.
  pose proof (vmax_pos gamma discount) as HW. set (kappa := 2 * (eps / 3) ^ 2 / vmax gamma ^ 3).
  assert (Hkappa : 0 < kappa) by (apply Rdiv_lt_0_compat; [nra | now apply pow_lt]).
  eapply always_except_weaken;
    [|apply (tree_kl_step St Ac states actions outcomes size law trees N d k m gamma top delta kappa); try easy;
      [lra|]].
  - intros h _ close. apply close.
  - intros c [some large]%enough. split; [easy|]. apply lt_0_INR in some.
    apply (Rmult_le_reg_r (INR (m c) / kappa)); [now apply Rdiv_lt_0_compat|].
    eapply Rle_trans; [|eapply Rle_trans; [exact large|]]; right; unfold support_samples, kappa; field; lra.
Qed.

Lemma guarantee_larger_count N d m k gamma eps delta count count' : count <= count' ->
  tree_rmax_guarantee N d m k gamma eps delta count -> tree_rmax_guarantee N d m k gamma eps delta count'.
Proof.
  intros larger holds St Ac states actions outcomes size law trees top start agent restart
    holds_zero model leaves promised run_ok runs optimal best.
  destruct (holds St Ac states actions outcomes size law trees top start agent restart
              holds_zero model leaves promised run_ok runs optimal best) as (value & limit & few).
  exists value. split; [easy|]. intros horizon. eapply Rle_trans; [|apply (few horizon)].
  apply hit_le; [now apply tree_step_kernel with (N := N)|]. intros h. repeat destruct Rlt_dec; auto. lra.
Qed.

Theorem tree_rmax_exists : tree_rmax_exists_statement.
Proof.
  intros St Ac states actions outcomes size law trees N gamma top m start discount some model leaves.
  destruct (choice (fun drawn => solves_backup states actions (tree_rmax_backup size trees gamma top m drawn)))
    as [Q solves].
  { intros drawn. apply (backup_solution_exists states actions gamma discount _ some). eapply plan_contracts; eauto. }
  set (tied h a := let Qh := Q (run_draws size law trees start h) in
                   let s := state_after (tree_world size law trees) start h in
                   if Req_EM_T (Qh s a) (greedy_value actions Qh s) then 1 else 0).
  assert (nonneg : forall h a, 0 <= tied h a) by (intros; unfold tied; cbv zeta; destruct Req_EM_T; lra).
  assert (ties : forall h, 0 < sum actions (tied h)).
  { intros h. edestruct (argmax actions) as (a & Ha & best); [exact some|].
    eapply Rlt_le_trans; [|apply (term_le_sum _ _ a (nonneg h) Ha)]. unfold tied. cbv zeta.
    destruct Req_EM_T as [|[]]; [lra | symmetry; exact best]. }
  exists (fun h a => tied h a / sum actions (tied h)). split.
  - intros h. split; [intros a; now apply Rle_mult_inv_pos|]. unfold Rdiv. rewrite sum_scale_r.
    apply Rinv_r, Rgt_not_eq, ties.
  - intros h a _ _ positive. eexists. split; [apply solves|]. unfold tied at 1 in positive. cbv zeta in positive.
    destruct Req_EM_T; [easy | lra].
Qed.
