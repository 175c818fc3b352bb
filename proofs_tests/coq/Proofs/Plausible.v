(** The lists of plausible values, and the basic facts about a trial. *)
From Coq Require Import Classical.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.
From Pacmdp Require Import Statements.Elimination Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Runs Proofs.Progress Proofs.Families.

Lemma at_most_iff x y : at_most x y = true <-> x <= y.
Proof. unfold at_most. destruct Rle_dec; intuition discriminate. Qed.

Lemma less_than_iff x y : less_than x y = true <-> x < y.
Proof. unfold less_than. destruct Rlt_dec; intuition discriminate. Qed.

Lemma filter_keeps_all {A} (f : A -> bool) xs : (forall x, In x xs -> f x = true) -> filter f xs = xs.
Proof. induction xs as [|x rest IH]; simpl; intros H; [reflexivity|]. rewrite H, IH; auto. Qed.

Lemma map_positions {A} (xs : list A) d : map (fun i => nth i xs d) (seq 0 (length xs)) = xs.
Proof. induction xs as [|x rest IH]; simpl; [reflexivity|]. rewrite <- seq_shift, map_map, IH. reflexivity. Qed.

Section Lists.
Context {St Ac Out : Type} (K : knowledge St Ac Out).

Definition kept (i t : nat) (h : list (step St Ac Out)) : Prop := In t (nth i (plausible K h) []).
Definition settled (h : list (step St Ac Out)) : bool := forallb (fun values => length values =? 1) (plausible K h).

Lemma in_components i : In i (components K) <-> (i < length (sizes K))%nat.
Proof. unfold components. rewrite in_seq. lia. Qed.

Lemma plausible_length h : length (plausible K h) = length (sizes K).
Proof.
  induction h as [|x h IH]; simpl; [apply map_length|]. destruct forallb; [exact IH|].
  rewrite map_length. apply seq_length.
Qed.

Lemma plausible_step i x h : nth i (plausible K (x :: h)) [] =
  if settled h then nth i (plausible K h) []
  else survivors K (fun t => likelihood K i t (x :: h)) (nth i (plausible K h) []).
Proof.
  destruct (Nat.lt_ge_cases i (length (sizes K))) as [inside|outside].
  - cbn [plausible]. fold (settled h). destruct (settled h); [reflexivity|]. set (f := fun j : nat => survivors _ _ _).
    rewrite (nth_indep _ _ (f O)) by (rewrite map_length; unfold components; rewrite seq_length; exact inside).
    rewrite map_nth. unfold components. rewrite seq_nth by exact inside. reflexivity.
  - rewrite !nth_overflow by (rewrite plausible_length; exact outside). destruct (settled h); reflexivity.
Qed.

Lemma kept_step i t x h : kept i t (x :: h) <-> kept i t h /\
  (settled h = false -> 0 < likelihood K i t (x :: h) /\
     forall u, kept i u h -> likelihood K i u (x :: h) <= threshold K * likelihood K i t (x :: h)).
Proof.
  unfold kept. rewrite plausible_step. destruct (settled h); [intuition discriminate|]. unfold survivors.
  rewrite filter_In, Bool.andb_true_iff, forallb_forall, less_than_iff. setoid_rewrite at_most_iff. intuition.
Qed.

Lemma kept_earlier i t g h : earlier g h -> kept i t h -> kept i t g.
Proof.
  revert h. apply (earlier_induction g (fun h => kept i t h -> kept i t g)); [auto|].
  intros x h _ IH H%kept_step. tauto.
Qed.

Lemma kept_valid i t h : kept i t h -> (t < value_of i (sizes K))%nat.
Proof. intros H. apply in_all_values, (kept_earlier i t [] h); [exists h; symmetry; apply app_nil_r|exact H]. Qed.

Lemma in_candidates theta h : In theta (candidates K h) <->
  length theta = length (sizes K) /\ forall i, (i < length (sizes K))%nat -> kept i (value_of i theta) h.
Proof. unfold candidates. rewrite in_choices, plausible_length. reflexivity. Qed.

Lemma candidate_earlier theta g h : earlier g h -> In theta (candidates K h) -> In theta (candidates K g).
Proof. rewrite !in_candidates. intros before [size each]. eauto using kept_earlier. Qed.

Lemma candidate_listed theta h : In theta (candidates K h) -> In theta (parameters (sizes K)).
Proof. apply (candidate_earlier theta []). exists h. symmetry. apply app_nil_r. Qed.

Lemma rivals_unsettled i t u h : kept i t h -> kept i u h -> t <> u -> settled h = false.
Proof.
  intros Ht Hu differ. destruct (settled h) eqn:single; [exfalso|reflexivity].
  unfold settled in single. rewrite forallb_forall in single. specialize (single (nth i (plausible K h) [])).
  rewrite Nat.eqb_eq in single. pose proof (value_has_component _ _ _ (kept_valid _ _ _ Ht)) as inside.
  rewrite <- (plausible_length h) in inside. specialize (single (nth_In _ _ inside)). unfold kept in *.
  destruct (nth i _ _) as [|only [|]]; simpl in *; lia.
Qed.

Lemma rivals_close i t u h : 1 <= threshold K -> kept i t h -> kept i u h -> t <> u ->
  0 < likelihood K i t h /\ likelihood K i u h <= threshold K * likelihood K i t h.
Proof.
  intros large. destruct h as [|x h]; [unfold likelihood; simpl; lra|].
  intros [Ht test]%kept_step [Hu _]%kept_step differ. destruct test; eauto using rivals_unsettled.
Qed.

Lemma something_eliminated x h : plausible K (x :: h) <> plausible K h ->
  exists i t, kept i t h /\ ~ kept i t (x :: h).
Proof.
  intros changed. apply NNPP. intros none. apply changed, (nth_ext _ _ [] []); [rewrite !plausible_length; reflexivity|].
  intros i _. assert (stays : forall t, kept i t h -> kept i t (x :: h)) by (intros; apply NNPP; eauto 6).
  unfold kept in stays. rewrite plausible_step in *. destruct (settled h); [reflexivity|].
  apply filter_keeps_all. intros t Ht%stays%filter_In. apply Ht.
Qed.

Lemma member_proper theta : sound K -> well_informed K -> In theta (parameters (sizes K)) ->
  proper_world (state_list K) (outcome_list K) (member K theta).
Proof. intros lawful (_ & _ & ranges & _) listed s a. split; [apply member_dist; assumption|apply ranges]. Qed.
End Lists.

Section Trial.
Context {St Ac Out : Type} (T : trial St Ac Out) (proper : proper_trial T).

Lemma trial_sound : sound T.
Proof. apply tested_sound, proper. Qed.

Lemma trial_discount : 0 <= discount_of T < 1.
Proof. apply proper. Qed.

Lemma trial_risk : 0 < risk T < 1.
Proof. apply proper. Qed.

Lemma truth_listed : In (truth_of T) (parameters (sizes T)).
Proof. apply proper. Qed.

Lemma truth_valid i : (i < length (sizes T))%nat -> (value_of i (truth_of T) < value_of i (sizes T))%nat.
Proof. apply in_parameters, truth_listed. Qed.

Lemma trial_member theta : In theta (parameters (sizes T)) ->
  proper_world (state_list T) (outcome_list T) (member T theta).
Proof. apply member_proper; [apply trial_sound|apply proper]. Qed.

Definition trial_world := trial_member _ truth_listed.

Lemma trial_run : proper_run (state_list T) (action_list T) (first_state T) (agent_of T) (restart_of T).
Proof. apply proper. Qed.

Lemma trial_kernel : kernel (step_list T) (true_law T).
Proof. apply step_kernel; [apply trial_world|apply trial_run]. Qed.

Lemma trial_actions : action_list T <> [].
Proof. eapply some_action, trial_run. Qed.

Lemma present_listed h : incl h (step_list T) -> In (present T h) (state_list T).
Proof. exact (state_after_in _ _ _ _ _ _ _ trial_world trial_run h). Qed.

Lemma plans_optimal theta : In theta (parameters (sizes T)) ->
  is_optimal (state_list T) (action_list T) (outcome_list T) (discount_of T) (member T theta) (plans T theta).
Proof. apply proper. Qed.

Lemma plans_range theta s : In theta (parameters (sizes T)) -> In s (state_list T) ->
  0 <= plans T theta s <= vmax (discount_of T).
Proof.
  intros listed. eapply optimal_range;
    [apply trial_discount|apply trial_member, listed|apply trial_actions|apply plans_optimal, listed].
Qed.

Definition own_value : list (step St Ac Out) -> R :=
  agent_value (state_list T) (action_list T) (outcome_list T) (discount_of T) (member T (truth_of T))
    (first_state T) (agent_of T) (restart_of T).

Lemma own_shortfall h : falls_short T h (plans T (truth_of T) (present T h) - own_value h).
Proof.
  unfold falls_short. replace (_ - (_ - own_value h)) with (own_value h) by ring.
  apply agent_value_limit; [apply trial_discount|apply trial_world|apply trial_run].
Qed.

(** The optimal value is unique, so mistakes may be measured against the agent's plans for the truth. *)
Lemma trial_pac_intro eps count :
  (forall n, chance_within T n (fun h =>
     count < INR (tally (fun g _ => eps < plans T (truth_of T) (present T g) - own_value g) h)) [] <= risk T) ->
  trial_is_pac T eps count.
Proof.
  intros rare. apply (pac_intro _ _ _ _ _ _ _ _ trial_discount trial_world trial_run). intros optimal best n.
  eapply Rle_trans; [|apply (rare n)]. apply (hit_le_from _ _ trial_kernel); [apply reachable_nil|].
  intros h _ [listed _]. destruct Rlt_dec as [over|]; [intros _|discriminate].
  apply holds_intro, (Rlt_le_trans _ _ _ over). clear over. induction h as [|x h IH]; [simpl; lra|].
  apply incl_cons_inv, proj2 in listed. cbn [mistakes_in tally]. rewrite plus_INR. apply Rplus_le_compat; [|auto].
  fold own_value. change (state_after _ _ h) with (present T h).
  rewrite (optimal_unique _ _ _ _ _ trial_discount trial_world _ _ trial_actions best (plans_optimal _ truth_listed))
    by apply present_listed, listed.
  destruct Rlt_dec; [rewrite holds_intro; simpl; lra|apply pos_INR].
Qed.

Lemma favourite_optimistic theta h a : incl h (step_list T) -> In theta (candidates T h) ->
  In a (action_list T) -> 0 < agent_of T h a -> optimistic T h (favourite T h a) a.
Proof. intros listed some. apply proper; [exact listed|exact (in_not_nil _ _ some)]. Qed.

Lemma possible_step x h : possible T (x :: h) -> possible T h /\
  In (taken x) (action_list T) /\ In (seen x) (outcome_list T) /\
  0 < agent_of T h (taken x) /\ 0 < member_law T (truth_of T) (present T h) (taken x) (seen x).
Proof.
  intros (before & listed%in_all_steps & positive)%(reachable_cons _ _ trial_kernel).
  apply (step_law_pos _ _ _ _ _ _ _ trial_world trial_run) in positive. tauto.
Qed.

Lemma favourite_candidate x h : possible T (x :: h) -> truth_plausible T h ->
  In (favourite T h (taken x)) (candidates T h).
Proof.
  intros (before & Ha & _ & played & _)%possible_step truth.
  apply (favourite_optimistic _ _ _ (proj1 before) truth Ha played).
Qed.

Lemma truth_overlap_range i t h x : (t < value_of i (sizes T))%nat -> 0 <= overlap_with_truth T i t h x <= 1.
Proof. intros Ht. apply (overlap_range _ trial_sound); eauto using truth_valid, value_has_component. Qed.

Lemma step_overlap_range h x : In (favourite T h (taken x)) (parameters (sizes T)) -> 0 <= step_overlap T h x <= 1.
Proof.
  intros [_ each]%in_parameters. apply product_range. intros i Hi%in_components. apply truth_overlap_range, each, Hi.
Qed.

Lemma overlap_since_start h : overlap_since T (length h) h = 1.
Proof.
  enough (short : forall g, (length g <= length h)%nat -> overlap_since T (length h) g = 1) by auto.
  unfold overlap_since. induction g as [|x g IH]; intros short; [reflexivity|]. cbn [lik length] in *.
  rewrite IH, (proj2 (Nat.ltb_lt _ _)) by lia. ring.
Qed.

Lemma overlap_since_step h g x : earlier h g ->
  overlap_since T (length h) (x :: g) = step_overlap T g x * overlap_since T (length h) g.
Proof. intros long%earlier_length%Nat.ltb_ge. unfold overlap_since. cbn [lik]. rewrite long. reflexivity. Qed.
End Trial.
