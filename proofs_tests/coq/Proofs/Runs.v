(** Basic facts about runs: the law of a step, the agent's value, the optimal value, and [pac]. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Proofs.Sums Proofs.Values Proofs.Returns.
From Pacmdp Require Import Statements.Runs.

Lemma sum_converges {A} (xs : list A) (u : nat -> A -> R) limit :
  (forall x, In x xs -> Un_cv (fun k => u k x) (limit x)) -> Un_cv (fun k => sum xs (u k)) (sum xs limit).
Proof.
  induction xs as [|x rest IH]; intros H; simpl.
  - intros e He. exists O. intros. rewrite R_dist_eq. exact He.
  - apply (CV_plus (fun k => u k x)); [apply H, in_eq|apply IH; intros; apply H, in_cons; assumption].
Qed.

Lemma constant_converges c : Un_cv (fun _ => c) c.
Proof. intros e He. exists O. intros. rewrite R_dist_eq. exact He. Qed.

Lemma limit_of_recursion u limit next : Un_cv u limit -> Un_cv (fun k => u (S k)) next -> limit = next.
Proof.
  intros Hu. apply UL_sequence. intros e He. destruct (Hu e He) as [first near].
  exists first. intros k Hk. apply near. lia.
Qed.

(** * Worlds *)

Section Worlds.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out).
Context (gamma : R) (E : world St Ac Out).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis world_ok : proper_world states outcomes E.

Lemma lookahead_contracts : backup_contraction states actions gamma (lookahead outcomes gamma E).
Proof.
  intros u v c Hc H s a _ _. destruct (world_ok s a) as [law rest].
  apply mean_shift; [exact law|]. intros o Ho. destruct (rest o Ho) as [_ inside].
  destruct (successor E s a o) as [next|]; simpl; [specialize (H next (inside _ eq_refl))|]; nra.
Qed.

Lemma lookahead_range V s a : (forall y, In y states -> 0 <= V y <= vmax gamma) ->
  0 <= lookahead outcomes gamma E V s a <= vmax gamma.
Proof.
  intros HV. destruct (world_ok s a) as [law rest]. apply mean_within; [exact law|].
  intros o Ho. destruct (rest o Ho) as [paid inside].
  pose proof (vmax_unfold gamma discount). pose proof (vmax_pos gamma discount).
  destruct (successor E s a o) as [next|]; simpl; [specialize (HV next (inside _ eq_refl))|]; nra.
Qed.

Lemma optimal_contracts : actions <> [] ->
  monotone_contraction states gamma (fun U s => max_over actions (lookahead outcomes gamma E U s)).
Proof. intros some. apply greedy_contracts; [exact some|apply lookahead_contracts]. Qed.

Lemma optimal_exists : actions <> [] -> exists V, is_optimal states actions outcomes gamma E V.
Proof. intros some. apply (fixed_point_exists _ gamma _ discount), optimal_contracts, some. Qed.

Lemma optimal_unique U V : actions <> [] ->
  is_optimal states actions outcomes gamma E U -> is_optimal states actions outcomes gamma E V ->
  forall s, In s states -> U s = V s.
Proof. intros some. apply (fixed_point_unique _ gamma _ discount), optimal_contracts, some. Qed.

Lemma lookahead_le_optimal V s a : is_optimal states actions outcomes gamma E V ->
  In s states -> In a actions -> lookahead outcomes gamma E V s a <= V s.
Proof. intros HV Hs Ha. rewrite (HV s Hs). apply max_over_ge, Ha. Qed.

Lemma optimal_range V : actions <> [] -> is_optimal states actions outcomes gamma E V ->
  forall s, In s states -> 0 <= V s <= vmax gamma.
Proof.
  intros some HV s Hs. pose proof (vmax_pos gamma discount). pose proof (optimal_contracts some) as HF.
  assert (range : forall c y, 0 <= c <= vmax gamma ->
            0 <= max_over actions (lookahead outcomes gamma E (fun _ => c) y) <= vmax gamma).
  { intros c y Hc. destruct (argmax actions (lookahead outcomes gamma E (fun _ => c) y) some) as [a [_ ->]].
    apply lookahead_range. auto. }
  split.
  - apply (below_fixed_point _ _ _ discount HF (fun _ => 0) V HV); [|exact Hs]. intros. apply range. lra.
  - apply (above_fixed_point _ _ _ discount HF (fun _ => vmax gamma) V HV); [|exact Hs].
    intros. apply range. lra.
Qed.
End Worlds.

(** * Steps *)

Section Steps.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out).

Lemma in_all_steps x : In x (all_steps states actions outcomes) <->
  In (taken x) actions /\ In (seen x) outcomes /\ In (resumed x) states.
Proof.
  unfold all_steps. rewrite in_flat_map. split.
  - intros (a & Ha & H). apply in_flat_map in H as (o & Ho & H). apply in_map_iff in H as (s & <- & Hs). auto.
  - destruct x as [a o s]. intros (Ha & Ho & Hs). exists a. split; [exact Ha|].
    apply in_flat_map. exists o. split; [exact Ho|apply in_map, Hs].
Qed.

Lemma sum_all_steps f : sum (all_steps states actions outcomes) f =
  sum actions (fun a => sum outcomes (fun o => sum states (fun s => f (Step a o s)))).
Proof.
  unfold all_steps. rewrite sum_flat_map. apply sum_ext. intros a.
  rewrite sum_flat_map. apply sum_ext. intros o. apply sum_map.
Qed.
End Steps.

(** * Runs *)

Section Runs.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out).
Context (gamma : R) (E : world St Ac Out) (start : St) (agent : list (step St Ac Out) -> Ac -> R).
Context (restart : list (step St Ac Out) -> Ac -> Out -> St -> R).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis world_ok : proper_world states outcomes E.
Hypothesis run_ok : proper_run states actions start agent restart.

Local Notation steps := (all_steps states actions outcomes).
Local Notation law := (step_law E start agent restart).
Local Notation now := (state_after E start).
Local Notation partial := (agent_return states actions outcomes gamma E start agent restart).

Lemma agent_dist h : dist actions (agent h).
Proof. apply run_ok. Qed.

Lemma some_action : actions <> [].
Proof. destruct (law_has_member _ _ (agent_dist [])) as [a Ha]. exact (in_not_nil _ _ Ha). Qed.

(** The mean of any function of the next step, one draw at a time. *)
Lemma step_mean_nested h f : sum steps (fun x => law h x * f x) =
  sum actions (fun a => agent h a * sum outcomes (fun o => chance E (now h) a o *
    sum states (fun s => restart h a o s * f (Step a o s)))).
Proof.
  rewrite sum_all_steps. apply sum_ext. intros a. rewrite <- sum_scale. apply sum_ext. intros o.
  rewrite <- !sum_scale. apply sum_ext. intros s. unfold step_law. simpl. ring.
Qed.

(** The mean of a function that ignores where the next episode would start. *)
Lemma step_mean h f : sum steps (fun x => law h x * f (taken x) (seen x)) =
  sum actions (fun a => agent h a * sum outcomes (fun o => chance E (now h) a o * f a o)).
Proof.
  rewrite step_mean_nested. apply sum_ext. intros a. f_equal. apply sum_ext. intros o. f_equal.
  simpl. apply mean_const, run_ok.
Qed.

Lemma step_kernel : kernel steps law.
Proof.
  intros h. split.
  - intros x. repeat apply Rmult_le_pos; [apply run_ok|apply world_ok|apply run_ok].
  - rewrite (sum_ext _ _ (fun x => law h x * 1)) by (intros; ring). rewrite (step_mean h (fun _ _ => 1)).
    rewrite (sum_ext _ _ (fun a => agent h a * 1)); [apply mean_const, run_ok|].
    intros a. f_equal. apply mean_const, world_ok.
Qed.

Lemma step_law_pos h x : 0 < law h x -> 0 < agent h (taken x) /\ 0 < chance E (now h) (taken x) (seen x).
Proof.
  unfold step_law. intros H.
  destruct (proj1 (agent_dist h) (taken x)) as [|zero]; [|rewrite <- zero in H; lra].
  destruct (proj1 (proj1 (world_ok (now h) (taken x))) (seen x)) as [|zero]; [auto|rewrite <- zero in H; lra].
Qed.

Lemma state_after_step h x : In x steps -> In (now (x :: h)) states.
Proof.
  intros Hx. apply in_all_steps in Hx as (_ & Ho & Hs). simpl.
  destruct (successor E (now h) (taken x) (seen x)) eqn:next; [|exact Hs].
  exact (proj2 (proj2 (world_ok _ _) _ Ho) _ next).
Qed.

Lemma state_after_in h : incl h steps -> In (now h) states.
Proof. destruct h as [|x h]; intros H; [apply run_ok|apply state_after_step, H, in_eq]. Qed.

(** ** The agent's value *)

(** Take one step after [h], and then receive [f] unless the episode has ended. *)
Definition one_step (f : list (step St Ac Out) -> R) (h : list (step St Ac Out)) : R :=
  sum steps (fun x => law h x * (pay E (now h) (taken x) (seen x)
    + gamma * onward (fun _ => f (x :: h)) (successor E (now h) (taken x) (seen x)))).

Lemma one_step_shift f g c h : 0 <= c ->
  (forall x, In x steps -> 0 < law h x -> f (x :: h) <= g (x :: h) + c) ->
  one_step f h <= one_step g h + gamma * c.
Proof.
  intros Hc H. apply mean_shift_on_support; [apply step_kernel|]. intros x Hx possible.
  specialize (H x Hx possible). destruct successor; simpl; nra.
Qed.

Lemma one_step_state V h : one_step (fun w => V (now w)) h =
  sum actions (fun a => agent h a * lookahead outcomes gamma E V (now h) a).
Proof.
  unfold lookahead. rewrite <- (step_mean h (fun a o => _ + gamma * onward V (successor E (now h) a o))).
  apply sum_ext. intros x. simpl. destruct successor; reflexivity.
Qed.

Lemma agent_return_range k h : 0 <= partial k h <= vmax gamma.
Proof.
  pose proof (vmax_unfold gamma discount). pose proof (vmax_pos gamma discount).
  revert h. induction k as [|k IH]; intros h; simpl; [lra|].
  apply mean_within; [apply step_kernel|]. intros x Hx. apply in_all_steps in Hx as (_ & Ho & _).
  destruct (proj2 (world_ok (now h) (taken x)) _ Ho) as [paid _]. specialize (IH (x :: h)).
  destruct successor; simpl; nra.
Qed.

Lemma agent_return_tail n k h : partial n h <= partial (n + k) h <= partial n h + gamma ^ n * vmax gamma.
Proof.
  revert h. induction n as [|n IH]; intros h.
  - pose proof (agent_return_range k h). simpl. lra.
  - change (one_step (partial n) h <= one_step (partial (n + k)) h
              <= one_step (partial n) h + gamma * gamma ^ n * vmax gamma). split.
    + eapply Rle_trans; [apply (one_step_shift _ (partial (n + k)) 0); [lra|]|lra].
      intros x _ _. specialize (IH (x :: h)). lra.
    + rewrite Rmult_assoc. apply one_step_shift; [|intros; apply IH].
      apply Rmult_le_pos; [apply pow_le; lra|left; apply vmax_pos, discount].
Qed.

(** The agent's own value after [h]. *)
Definition agent_value (h : list (step St Ac Out)) : R :=
  proj1_sig (limit_below (fun k => partial k h) (vmax gamma)).

Lemma agent_value_limit h : Un_cv (fun k => partial k h) (agent_value h).
Proof.
  apply (proj2_sig (limit_below (fun k => partial k h) (vmax gamma))); intros k.
  - rewrite <- Nat.add_1_r. apply agent_return_tail.
  - apply agent_return_range.
Qed.

Lemma agent_value_tail n h : 0 <= agent_value h - partial n h <= gamma ^ n * vmax gamma.
Proof.
  destruct (limit_with_tail (fun k => partial k h) (fun n => gamma ^ n * vmax gamma)) as (limit & cv & tail).
  - intros. apply agent_return_tail.
  - rewrite (UL_sequence _ _ _ (agent_value_limit h) cv). apply tail.
Qed.

Lemma agent_value_range h : 0 <= agent_value h <= vmax gamma.
Proof. pose proof (agent_value_tail 0 h). simpl in *. lra. Qed.

Lemma agent_value_bellman h : agent_value h = one_step agent_value h.
Proof.
  apply (limit_of_recursion _ _ _ (agent_value_limit h)). simpl. apply sum_converges. intros x _.
  apply CV_mult, CV_plus, CV_mult; try apply constant_converges.
  destruct successor; simpl; [apply agent_value_limit|apply constant_converges].
Qed.

Lemma agent_value_le_optimal V h : is_optimal states actions outcomes gamma E V ->
  In (now h) states -> agent_value h <= V (now h).
Proof.
  intros HV Hs. apply (limit_at_most _ _ _ (agent_value_limit h)). intros k. revert h Hs.
  induction k as [|k IH]; intros h Hs.
  - apply (optimal_range states actions outcomes gamma E discount world_ok V some_action HV), Hs.
  - eapply Rle_trans; [apply (one_step_shift (partial k) (fun w => V (now w)) 0); [lra|]|].
    + intros x Hx _. rewrite Rplus_0_r. apply IH, state_after_step, Hx.
    + rewrite one_step_state, Rmult_0_r, Rplus_0_r. apply mean_le_const; [apply agent_dist|].
      intros a. apply (lookahead_le_optimal states); assumption.
Qed.

(** ** Guarantees *)

Local Notation guarantee := (pac states actions outcomes gamma E start agent restart).

Lemma mistakes_in_whole optimal value eps h : exists k, mistakes_in E start optimal value eps h = INR k.
Proof.
  induction h as [|x h [k IH]]; [exists O; reflexivity|]. cbn [mistakes_in]. rewrite IH.
  destruct Rlt_dec; [exists (S k); rewrite S_INR|exists k]; lra.
Qed.

Lemma pac_intro eps delta count :
  (forall optimal, is_optimal states actions outcomes gamma E optimal -> forall horizon,
     hit steps law (fun h => if Rlt_dec count (mistakes_in E start optimal agent_value eps h) then true else false)
       horizon [] <= delta) ->
  guarantee eps delta count.
Proof. intros H optimal HV. exists agent_value. split; [apply agent_value_limit|apply H, HV]. Qed.

(** Only the whole numbers that a count allows matter. *)
Lemma pac_whole eps delta count count' : (forall k, INR k <= count -> INR k <= count') ->
  guarantee eps delta count -> guarantee eps delta count'.
Proof.
  intros wider H optimal HV. destruct (H optimal HV) as (value & cv & rare). exists value.
  split; [exact cv|]. intros horizon. eapply Rle_trans; [|apply (rare horizon)].
  apply hit_le; [apply step_kernel|]. intros h. destruct (mistakes_in_whole optimal value eps h) as [k ->].
  specialize (wider k). repeat destruct Rlt_dec; auto. lra.
Qed.

Lemma pac_monotone eps delta count count' : count <= count' ->
  guarantee eps delta count -> guarantee eps delta count'.
Proof. intros H. apply pac_whole. intros. lra. Qed.

(** A count may be rounded down. *)
Lemma pac_round_down eps delta count (whole : Z) : count < IZR whole + 1 ->
  guarantee eps delta count -> guarantee eps delta (IZR whole).
Proof.
  intros H. apply pac_whole. intros k. rewrite INR_IZR_INZ. intros Hk.
  apply IZR_le, Z.lt_succ_r, lt_IZR. rewrite succ_IZR. lra.
Qed.

Lemma pac_larger_delta eps delta delta' count : delta <= delta' ->
  guarantee eps delta count -> guarantee eps delta' count.
Proof.
  intros larger H optimal HV. destruct (H optimal HV) as (value & cv & rare). exists value.
  split; [exact cv|]. intros horizon. specialize (rare horizon). lra.
Qed.
End Runs.
