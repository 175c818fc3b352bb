(** The lemmas on information, in the trials of Examples/Elimination.v. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.
From Pacmdp Require Import Statements.Elimination Statements.Information.
From Pacmdp Require Import Proofs.Sums Proofs.Intervals Proofs.Coins Proofs.AgentReturns Proofs.Progress Proofs.Plausible Proofs.Windows.
From Pacmdp Require Import Proofs.Information Proofs.OneComponent Proofs.EliminationBounds.
From Pacmdp Require Import Examples.AgentReturns Examples.Elimination.

Local Ltac evaluate := cbv -[Rplus Rminus Rmult Rdiv Rinv Ropp Rle Rlt IZR sqrt exp ln].

(** PEL's first step is a mistake: it surely tosses, which is worth at most 11/28 against 1/2. *)
Lemma first_step_is_mistake : informed_mistake coin_trial (1 / 10) [].
Proof.
  split; [apply in_eq|]. pose proof (trial_run _ coin_proper) as run_ok.
  destruct (action_mistakes_are_policy_mistakes _ _ _ [tt] faces faces (1 / 2) (toss_world (1 / 7)) tt
              (uniform_agent coin_knowledge) same_start (fun _ => 1 / 2)) as (value & given & limit & _);
    [lra|apply toss_proper; lra|exact run_ok|apply stopping_is_optimal|].
  exists (1 / 2 - sum faces (fun a => uniform_agent coin_knowledge [] a * value [] a)). split.
  - unfold falls_short. change (plans _ _ _) with (1 / 2). replace (1 / 2 - (1 / 2 - _)) with
      (sum faces (fun a => uniform_agent coin_knowledge [] a * value [] a)) by ring. apply limit.
  - destruct (proj1 (proj2 run_ok [])) as [nonneg total]. destruct (given [] true) as [_ below].
    destruct (nonneg false) as [stops|never].
    + destruct (proj2 coin_tosses_first). apply coin_proper; [apply incl_nil_l|discriminate|simpl; auto|exact stops].
    + unfold lookahead in below. simpl in *. nra.
Qed.

Example explore_or_exploit_example :
  1 / 10 * (1 - 1 / 2) / 2 < chance_within coin_trial 7 (fun g => (0 < tally (news coin_trial (1 / 10)) g)%nat) [].
Proof.
  apply (explore_or_exploit _ _ _ coin_trial (1 / 10) 7%nat [] coin_proper);
    [lra|simpl; lra|apply incl_nil_l|apply first_step_is_mistake].
Qed.

Example few_mistakes_before_news_example : forall horizon,
  let counted h _ := informed_mistake coin_trial (1 / 10) h /\ (tally (news coin_trial (1 / 10)) (tl h) < 3)%nat in
  chance_within coin_trial horizon (fun h => 400000 < INR (tally counted h)) [] <= 1 / 10.
Proof.
  intros horizon counted.
  eapply Rle_trans; [|apply (few_mistakes_before_news _ _ _ coin_trial (1 / 10) (1 / 10) 7%nat 3%nat coin_proper)
                        with (horizon := horizon); simpl; lra || lia].
  apply hit_le; [apply trial_kernel, coin_proper|]. intros h many%holds_elim. apply holds_intro.
  eapply Rlt_trans; [|exact many]. simpl. by_intervals 30%Z.
Qed.

Lemma earlier_than_one {A} (g : list A) x : earlier g [x] -> g = [] \/ g = [x].
Proof. intros [[|y [|z w]] [= ]]; simpl in *; subst; auto. Qed.

Example few_informative_visits_example :
  INR (tally (fun past x => informative_pair coin_trial 1 past (taken x)) [tail]) < 5505.
Proof.
  eapply Rlt_trans; [apply (few_informative_visits _ _ _ coin_trial 1 [tail] one_coin_flat coin_proper)|evaluate; by_intervals 30%Z].
  - simpl. lra.
  - apply le_n.
  - split; [intros x [<-|[]]; simpl; auto|]. destruct (proj1 coin_tosses_first) as [theta best].
    apply (uniform_agent_plays coin_knowledge) in best; [|discriminate].
    unfold true_law, step_law. simpl. unfold same_start, heads_chance. simpl. lra.
  - unfold truth_plausible, candidates. change (plausible _ _) with (plausible coin_knowledge [tail]).
    rewrite coin_lists_1. apply in_eq.
  - intros i t g true_value [<-|[]] Ht differ before late. exfalso. revert late. apply Rlt_not_le.
    replace t with 1%nat by (cbv in Ht, differ; lia). destruct (earlier_than_one _ _ before) as [->| ->]; evaluate; by_intervals 30%Z.
Qed.

Example few_informative_steps_example :
  INR (tally (fun past x => step_overlap coins_trial past x < exp (- least_information coins_trial 1)
                            /\ ~ eliminates coins_trial past x) [first_tail]) < 15268.
Proof.
  eapply Rlt_trans; [apply (few_informative_steps _ _ _ coins_trial 1 [first_tail] coins_proper)|evaluate; by_intervals 30%Z].
  - lra.
  - cbv. lia.
  - split; [intros x [<-|[]]; simpl; auto|]. destruct coins_toss_first as [theta best].
    apply (uniform_agent_plays coins_knowledge) in best; [|discriminate].
    unfold true_law, step_law. simpl. unfold outcome_chance. simpl. unfold heads_chance. simpl. lra.
  - unfold truth_plausible, candidates. change (plausible _ _) with (plausible coins_knowledge [first_tail]).
    rewrite coins_lists_1. apply in_eq.
  - intros i t g true_value Hi Ht differ before late. exfalso. revert late. apply Rlt_not_le.
    destruct Hi as [<-|[<-|[]]]; replace t with 1%nat by (cbv in Ht, differ; lia);
      destruct (earlier_than_one _ _ before) as [->| ->]; evaluate; by_intervals 30%Z.
Qed.

(** The first step's shortfall of over 1/10 needs information in the next six steps. *)
Example window_lemma_example : 1 / 30 < chance_within coin_trial 6 (informative_window coin_trial 0 []) [].
Proof.
  destruct first_step_is_mistake as (truth & gap & limit & large).
  destruct (window_lemma _ _ _ coin_trial 0 6%nat [] coin_proper (Rle_refl 0) (incl_nil_l _) truth) as (gap' & limit' & small).
  pose proof (UL_sequence _ _ _ limit limit'). rewrite Rmult_0_r, sqrt_0 in small.
  change (discount_of coin_trial) with (1 / 2) in small. replace (vmax (1 / 2)) with 2 in small by (unfold vmax; field). lra.
Qed.

Example window_count_example : trial_is_pac coins_trial 1 20000.
Proof.
  destruct (window_count _ _ _ coins_trial (1 / 32) coins_proper) as [_ count]; [simpl; lra|lra|].
  eapply trial_monotone; [apply coins_proper| |apply (count 1 (1 / 8) 3%nat); [lra|lia|]].
  - match goal with |- context [ceiling ?x] =>
      assert (238 <= x <= 239) by (evaluate; split; by_intervals 30%Z); pose proof (ceiling_range x); set (M := ceiling x) in * end.
    assert (range : 238 <= M <= 240) by lra. clearbody M. clear - range.
    eapply Rle_trans; [apply Rmult_le_compat_l; [apply pos_INR|apply floor_range]|].
    unfold window_tries. simpl. by_intervals 30%Z.
  - intros h [listed _] mistake. eapply Rle_lt_trans; [|apply (mistake_informs _ coins_proper _ h 1); [lra|assumption..]].
    rewrite (sqrt_lem_1 _ (1 / 4)) by lra. simpl. lra.
Qed.

Example closest_differ_in_one_component_example :
  let rho first second := bhattacharyya (draw_outcomes two_draws)
    (outcome_chance two_draws first tt true) (outcome_chance two_draws second tt true) in
  exists i phi phi', (forall j, j <> i -> value_of j phi = value_of j phi') /\
    rho [0; 0]%nat [1; 1]%nat <= rho phi phi' < 1.
Proof.
  destruct (closest_differ_in_one_component _ _ _ two_draws tt true [0; 0]%nat [1; 1]%nat two_draws_laws)
    as (i & phi & phi' & _ & _ & closer); [simpl; auto..| |exists i, phi, phi'; exact closer].
  evaluate. by_intervals 30%Z.
Qed.
