(** The routes of PEL and D-PEL. Each is proved for a trial, and then carried to the two algorithms. *)
From Coq Require Import Classical ClassicalEpsilon.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.
From Pacmdp Require Import Statements.Elimination Statements.Information Statements.EliminationBounds.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Runs Proofs.Progress Proofs.Closeness Proofs.Families.
From Pacmdp Require Import Proofs.Plausible Proofs.Windows Proofs.Evidence Proofs.PrintedBound Proofs.Information.

(** * Trials *)

Section Trial.
Context {St Ac Out : Type} (T : trial St Ac Out) (proper : proper_trial T) (eps : R).
Local Notation gamma := (discount_of T).
Local Notation k := (wrong_count (sizes T)).
Let v := eps * (1 - gamma).

Lemma trial_monotone count count' : count <= count' -> trial_is_pac T eps count -> trial_is_pac T eps count'.
Proof. apply pac_monotone; [apply trial_world|apply trial_run]; exact proper. Qed.

Lemma never_short : (forall h, possible T h -> plans T (truth_of T) (present T h) - own_value T h <= eps) ->
  trial_is_pac T eps 0.
Proof.
  intros close. apply (trial_pac_intro T proper). intros n. pose proof (trial_risk T proper).
  eapply Rle_trans; [apply (hit_never _ _ (trial_kernel T proper)); [apply reachable_nil|]|lra].
  intros h _ can some%holds_elim. induction h as [|x h IH]; [simpl in some; lra|].
  apply (possible_step T proper), proj1 in can. specialize (close h can). cbn [tally] in some.
  destruct (holds_spec (eps < plans T (truth_of T) (present T h) - own_value T h)); [lra|auto].
Qed.

Lemma lenient_route : 1 <= v -> trial_is_pac T eps 0.
Proof.
  intros large. apply never_short. intros h [listed%(present_listed T proper) _].
  pose proof (plans_range T proper _ _ (truth_listed T proper) listed). pose proof (scale_facts T proper).
  pose proof (agent_value_range _ _ _ _ _ _ _ _ (trial_discount T proper) (trial_world T proper) (trial_run T proper) h).
  assert (vmax gamma <= eps) by (apply (Rmult_le_reg_l (1 - gamma)); unfold v in *; lra). unfold own_value. lra.
Qed.

Lemma known_route : k = O -> 0 < eps -> trial_is_pac T eps 0.
Proof.
  intros none Heps. pose proof (trial_discount T proper) as Hg.
  assert (only : forall i t, (t < value_of i (sizes T))%nat -> t = value_of i (truth_of T)).
  { intros i t Ht. apply NNPP. intros differ. pose proof (proj2 (in_wrong T proper i t) (conj Ht differ)) as listed.
    rewrite <- (wrong_length T proper) in none. destruct (wrong T); [destruct listed|discriminate]. }
  assert (still : forall h, plausible T h = plausible T []).
  { induction h as [|x h IH]; [reflexivity|]. cbn [plausible] in *. rewrite IH.
    replace (forallb _ _) with true; [reflexivity|]. symmetry. apply forallb_forall.
    intros values (size & <- & (i & Hi%(truth_valid T proper) & <-)%(In_nth _ _ O))%in_map_iff.
    rewrite seq_length. apply Nat.eqb_eq. pose proof (only i O). pose proof (only i 1%nat). unfold value_of in *. lia. }
  assert (truth : forall h, truth_plausible T h).
  { intros h. unfold truth_plausible, candidates. rewrite still. apply truth_listed, proper. }
  apply never_short. intros h can. apply Rnot_lt_le. intros short.
  destruct (least_horizon gamma v Hg ltac:(unfold v; nra)) as (H & long & _).
  assert (mistake : informed_mistake T eps h) by (split; eauto using own_shortfall).
  pose proof (mistake_informs T proper 0 h eps H (Rle_refl 0) (proj1 can) mistake) as likely.
  rewrite Rmult_0_r, sqrt_0 in likely. fold v in likely.
  enough (chance_within T H (informative_window T 0 h) h <= 0) by lra.
  apply (hit_never _ _ (trial_kernel T proper)); [exact can|]. intros g after reached [changed|small]%holds_elim.
  { apply changed. rewrite (still g), (still h). reflexivity. }
  rewrite Ropp_0, exp_0 in small. enough (overlap_since T (length h) g = 1) by lra. clear small.
  revert reached. pattern g. revert g after. apply earlier_induction; [intros; apply overlap_since_start|].
  intros x g after IH reached. rewrite overlap_since_step, IH, Rmult_1_r by (apply (possible_step T proper) in reached; tauto).
  apply product_ones. intros i Hi. rewrite (only i (value_of i _)); [apply truth_overlap_self; assumption|].
  apply in_parameters; [apply (candidate_listed T _ g), favourite_candidate; auto|apply in_components, Hi].
Qed.

Hypothesis something_wrong : (0 < k)%nat.
Hypothesis share : 0 < v < 1.

Lemma paper_route H N2 : gamma ^ H <= v / 4 -> paper_visits gamma eps (risk T) (INR k) + INR k <= N2 ->
  trial_is_pac T eps (paper_count gamma eps (risk T) (INR H) N2).
Proof.
  intros long large. pose proof (trial_discount T proper) as Hg. assert (Heps : 0 < eps) by (unfold v in share; nra).
  pose proof (horizon_positive _ (v / 4) H ltac:(lra) long) as HH. pose proof (least_information_positive T proper eps Heps) as HB.
  replace (paper_visits _ _ _ _) with (INR k * enough_information T / least_information T eps) in large
    by (unfold paper_visits, enough_information, least_information, threshold, vmax; field; lra).
  eapply trial_monotone; [|apply (pac_from_windows T proper something_wrong _ eps N2 (v / 2) H HB); [lra|exact HH|exact large|]].
  - apply (le_INR 1) in HH. pose proof (le_INR 1 _ something_wrong) as Hk. simpl in HH, Hk.
    pose proof (Rdiv_lt_0_compat _ _ (Rmult_lt_0_compat _ _ (lt_0_INR _ something_wrong) (enough_positive T proper something_wrong)) HB).
    pose proof (ln_above_one _ (odds_above_one (3 * INR H) _ ltac:(lra) (trial_risk T proper))) as HL.
    pose proof (tries_within_paper (INR H) N2 _ v HH ltac:(lra) (Rlt_le _ _ HL) share).
    unfold window_tries, paper_count. fold v. lra.
  - intros h [listed _] mistake. left.
    eapply Rlt_le_trans; [apply (mistake_brings_information T proper eps H h); assumption|].
    apply hit_le; [apply trial_kernel, proper|]. intros g (x & past & -> & after & event)%holds_elim. apply holds_intro.
    exists past. auto using earlier_cons, earlier_refl, one_step_window.
Qed.

Lemma tight_route H M : gamma ^ H <= v / 12 -> tight_windows gamma eps (risk T) (INR k) + INR k <= M ->
  trial_is_pac T eps (INR H * floor (window_tries (INR H) M (v / 4) (risk T))).
Proof.
  intros long large. assert (Hk : 0 < 2 * v ^ 2 / 9) by nra.
  apply (pac_from_windows T proper something_wrong _ _ _ _ _ Hk); [lra|apply (horizon_positive gamma (v / 12)); lra| |].
  - eapply Rle_trans; [right|exact large]. unfold tight_windows, enough_information, threshold. fold v. field. lra.
  - intros h [listed _] mistake. right. eapply Rle_lt_trans; [|apply (mistake_informs T proper _ h eps); [lra|assumption..]].
    rewrite (sqrt_lem_1 _ (2 * v / 3)) by lra. fold v. lra.
Qed.

Lemma instance_route b H M : gamma ^ H <= v / 4 -> 0 < b -> separated T b ->
  INR k * ceiling (instance_visits (risk T) (INR k) b) <= M ->
  trial_is_pac T eps (INR H * floor (window_tries (INR H) M (3 * v / 4) (risk T))).
Proof.
  intros long Hb far large.
  apply (pac_from_budget T proper something_wrong (stepped T b) (informative_window T 0));
    auto using stepped_weight, stepped_above, stepped_window; [|lra|apply (horizon_positive gamma (v / 4)); lra|].
  - eapply Rle_trans; [right|exact large]. unfold stepped, instance_visits, enough_information, threshold.
    do 2 f_equal. field. lra.
  - intros h [listed _] mistake. left. eapply Rle_lt_trans; [|apply (mistake_informs T proper _ h eps); [lra|assumption..]].
    rewrite Rmult_0_r, sqrt_0. fold v. lra.
Qed.
End Trial.

(** * The two algorithms *)

Definition trial_of {St Ac Out} (K : knowledge St Ac Out) truth agent restart : trial St Ac Out :=
  Trial K truth agent restart (fun h a => epsilon (inhabits []) (fun theta => optimistic K h theta a)).

Lemma trial_of_proper {St Ac Out} (K : knowledge St Ac Out) truth agent restart :
  is_tested K -> runs_elimination K truth agent restart -> proper_trial (trial_of K truth agent restart).
Proof.
  intros tested runs. split; [exact tested|]. split; [exact runs|]. intros h a listed some Ha played.
  apply (epsilon_spec (inhabits []) (fun theta => optimistic K h theta a)). apply runs; assumption.
Qed.

Lemma sizes_total set_sizes theta : In theta (parameters set_sizes) ->
  fold_right Z.add 0%Z (map Z.of_nat set_sizes) = (Z.of_nat (wrong_count set_sizes) + Z.of_nat (length set_sizes))%Z.
Proof.
  revert theta. induction set_sizes as [|size rest IH]; [reflexivity|].
  intros theta (t & Ht%in_seq & (others & _ & listed%IH)%in_map_iff)%in_flat_map.
  unfold wrong_count in *. cbn [map fold_right list_sum length]. rewrite listed. unfold list_sum. lia.
Qed.

Lemma apart_product b x y : 0 <= x <= 1 -> 0 <= y <= 1 -> apart b x -> apart b y -> apart b (x * y).
Proof. unfold apart. intros Hx Hy [->|] [->|]; [left|right..]; nra. Qed.

Lemma is_pac_from_trials which set_sizes S k b gamma eps delta count : totals which set_sizes = (S, k) ->
  (forall St Ac Out (T : trial St Ac Out), proper_trial T -> discount_of T = gamma -> risk T = delta ->
     k = Z.of_nat (wrong_count (sizes T)) -> (k < S)%Z -> (0 < b -> separated T b) -> trial_is_pac T eps count) ->
  is_pac which set_sizes b gamma eps delta count.
Proof.
  unfold totals. intros [= <- <-] each. destruct which.
  - intros St Ac Out states actions outcomes n law reward next values truth start agent restart size laws runs far.
    rewrite <- size in each. pose proof (single_parameter _ _ (proj1 (proj2 runs))) as inside.
    apply trial_of_proper in runs; [|apply by_pel; exists n, outcomes, law, reward, next; auto].
    apply (each _ _ _ _ runs); try reflexivity; [unfold wrong_count; simpl; lia|simpl; lia|].
    intros Hb i t s a o [-> Ht]%single_value Hs Ha _. apply far; assumption.
  - intros St Ac X states actions D reward next values truth start agent restart <- laws runs far.
    pose proof (proj1 (proj2 runs)) as listed. rewrite map_length, (sizes_total (component_sizes D) _ listed) in each.
    apply trial_of_proper in runs; [|apply by_d_pel, laws]. apply (each _ _ _ _ runs); try reflexivity; [simpl; lia| |].
    + pose proof (trial_actions _ runs) as some. destruct actions as [|a ?]; [destruct some; reflexivity|].
      pose proof (proj1 (laws start a [])). simpl. lia.
    + intros Hb i t s a o Ht Hs Ha. revert o. apply drawn_induction; [left; reflexivity|]. intros x past short drawn _ IH.
      pose proof (truth_valid _ runs i (value_has_component _ _ _ Ht)) as Hu.
      pose proof (overlap_range _ (trial_sound _ runs) i t _ s a past Ht Hu) as range. simpl in *.
      destruct (Nat.eqb_spec (owner D s a past) i) as [<-|]; [|rewrite Rmult_1_l; exact IH].
      apply apart_product; auto. apply bhattacharyya_range; apply laws; assumption.
Qed.

Lemma is_pac_whole which set_sizes b gamma eps delta count count' : (forall n, INR n <= count -> INR n <= count') ->
  is_pac which set_sizes b gamma eps delta count -> is_pac which set_sizes b gamma eps delta count'.
Proof.
  intros wider H. destruct which.
  - intros St Ac Out states actions outcomes n law reward next values truth start agent restart size laws runs far.
    eapply pac_whole; [|apply runs|exact wider|eapply H; eassumption].
    refine (member_proper (Knowledge (joint_test n outcomes law reward next) _ _ _ _ _ _) [truth] _ (proj1 runs) _);
      [apply joint_test_sound, laws|apply runs].
  - intros St Ac X states actions D reward next values truth start agent restart size laws runs far.
    eapply pac_whole; [|apply runs|exact wider|eapply H; eassumption].
    refine (member_proper (Knowledge (component_tests D reward next) _ _ _ _ _ _) truth _ (proj1 runs) _);
      [apply component_tests_sound, laws|apply runs].
Qed.

Lemma is_pac_round which set_sizes b gamma eps delta count (whole : Z) : count < IZR whole + 1 ->
  is_pac which set_sizes b gamma eps delta count -> is_pac which set_sizes b gamma eps delta (IZR whole).
Proof. intros H. apply is_pac_whole. intros n. rewrite INR_IZR_INZ. intros. apply whole_le. lra. Qed.

Local Ltac enter_trial :=
  eapply is_pac_from_trials; [eassumption|]; intros St Ac Out T proper <- <- -> more far; rewrite <- ?INR_IZR_INZ in *.

Theorem nothing_to_learn : nothing_to_learn_statement.
Proof.
  intros which set_sizes S k gamma eps delta sized Heps why. enter_trial.
  destruct why; [apply known_route; auto; lia|apply lenient_route; assumption].
Qed.

Lemma printed_pac which set_sizes S k gamma eps delta : totals which set_sizes = (S, k) -> in_range gamma eps delta ->
  is_pac which set_sizes 0 gamma eps delta (printed_count gamma eps delta (IZR S)).
Proof.
  intros sized range. apply (is_pac_from_trials _ _ _ _ _ _ _ _ _ sized). intros St Ac Out T proper Eg Ed Ek more _.
  pose proof range as (Hg & Hv & Hd). assert (Heps : 0 < eps) by nra. apply Zlt_le_succ, IZR_le in more.
  rewrite succ_IZR, Ek, <- INR_IZR_INZ in more. pose proof (pos_INR (wrong_count (sizes T))).
  assert (0 < printed_count gamma eps delta (IZR S)).
  { apply Rdiv_lt_0_compat; [|apply Rmult_lt_0_compat; apply pow_lt; lra].
    do 2 (try apply Rmult_lt_0_compat); [apply Rmult_lt_0_compat| |]; try apply ln_above_one, odds_above_one; lra. }
  destruct (Nat.eq_0_gt_0_cases (wrong_count (sizes T))) as [none|some].
  { apply (trial_monotone T proper eps 0); [lra|apply known_route; assumption]. }
  destruct (least_horizon gamma (eps * (1 - gamma) / 4) Hg ltac:(lra)) as (horizon & long & least).
  pose proof (paper_below_printed _ _ _ _ _ horizon range (le_INR 1 _ some) more least long) as below.
  subst gamma delta. eapply (trial_monotone T proper); [eapply Rle_trans; [exact below|lra]|].
  apply paper_route; try assumption. apply Rplus_le_compat_r, ceiling_range.
Qed.

Lemma paper_pac which set_sizes S k gamma eps delta H N2 :
  totals which set_sizes = (S, k) -> in_range gamma eps delta -> (0 < k)%Z -> gamma ^ H <= eps * (1 - gamma) / 4 ->
  paper_visits gamma eps delta (IZR k) + IZR k <= N2 ->
  is_pac which set_sizes 0 gamma eps delta (paper_count gamma eps delta (INR H) N2).
Proof. intros sized (_ & Hv & _) Hk long large. enter_trial. apply paper_route; auto. lia. Qed.

Lemma tight_pac which set_sizes S k gamma eps delta H M :
  totals which set_sizes = (S, k) -> in_range gamma eps delta -> (0 < k)%Z -> gamma ^ H <= eps * (1 - gamma) / 12 ->
  tight_windows gamma eps delta (IZR k) + IZR k <= M ->
  is_pac which set_sizes 0 gamma eps delta (INR H * floor (window_tries (INR H) M (eps * (1 - gamma) / 4) delta)).
Proof. intros sized (_ & Hv & _) Hk long large. enter_trial. apply tight_route; auto. lia. Qed.

Lemma instance_pac which set_sizes S k b gamma eps delta H M :
  totals which set_sizes = (S, k) -> in_range gamma eps delta -> (0 < k)%Z -> gamma ^ H <= eps * (1 - gamma) / 4 ->
  0 < b -> IZR k * ceiling (instance_visits delta (IZR k) b) <= M ->
  is_pac which set_sizes b gamma eps delta (INR H * floor (window_tries (INR H) M (3 * (eps * (1 - gamma)) / 4) delta)).
Proof. intros sized (_ & Hv & _) Hk long Hb large. enter_trial. apply (instance_route T proper) with (b := b); auto. lia. Qed.

Lemma published which : published_bounds which.
Proof.
  intros set_sizes S k gamma eps delta sized range.
  split; [|intros H Hk long N2]; (eapply is_pac_round; [apply floor_range|]).
  - eapply printed_pac; eassumption.
  - eapply paper_pac; try eassumption. apply Rplus_le_compat_r, ceiling_range.
Qed.

Theorem pel_mistake_bound : pel_mistake_bound_statement.
Proof. exact (published Pel). Qed.

Theorem d_pel_mistake_bound : d_pel_mistake_bound_statement.
Proof. exact (published DPel). Qed.

Theorem tight_elimination_bound : tight_elimination_bound_statement.
Proof.
  intros which set_sizes S k gamma eps delta H v sized range Hk long M. eapply tight_pac; try eassumption.
  apply Rplus_le_compat_r, ceiling_range.
Qed.

Theorem instance_elimination_bound : instance_elimination_bound_statement.
Proof.
  intros which set_sizes S k b gamma eps delta H v sized range Hk long Hb M. eapply instance_pac; try eassumption.
  apply IZR_lt in Hk. pose proof (Rmax_r 1 (ceiling (instance_visits delta (IZR k) b))). unfold M. nra.
Qed.

(** * Whole numbers *)

Lemma natural_horizon gamma (H : Z) : (0 < H)%Z -> exists n, powerRZ gamma H = gamma ^ n /\ IZR H = INR n.
Proof. intros HH. exists (Z.to_nat H). rewrite pow_powerRZ, INR_IZR_INZ, Z2Nat.id by lia. auto. Qed.

Lemma whole_windows (H count : Z) x : (0 < H)%Z -> x < IZR (count / H) + 1 -> IZR H * floor x < IZR count + 1.
Proof.
  intros HH small. pose proof (floor_range x). unfold floor in *.
  pose proof (le_IZR _ _ (whole_le (Int_part x) (count / H) ltac:(lra))). pose proof (Z.mul_div_le count H HH).
  rewrite <- mult_IZR, <- plus_IZR. apply IZR_lt. nia.
Qed.

Theorem printed_certificate : printed_certificate_statement.
Proof.
  intros which set_sizes S k count gamma eps delta sized range small. apply (is_pac_round _ _ _ _ _ _ _ _ small).
  eapply printed_pac; eassumption.
Qed.

Theorem paper_certificate : paper_certificate_statement.
Proof.
  intros which set_sizes S k H N2 count gamma eps delta sized range Hk (n & -> & ->)%(natural_horizon gamma) long large small.
  apply (is_pac_round _ _ _ _ _ _ _ _ small). eapply paper_pac; eassumption.
Qed.

Theorem tight_certificate : tight_certificate_statement.
Proof.
  intros which set_sizes S k H M count gamma eps delta sized range Hk HH long large small%(whole_windows _ _ _ HH).
  apply (is_pac_round _ _ _ _ _ _ _ _ small). destruct (natural_horizon gamma H HH) as (n & power & ->).
  rewrite power in long. eapply tight_pac; eassumption.
Qed.

Theorem instance_certificate : instance_certificate_statement.
Proof.
  intros which set_sizes S k H M count b gamma eps delta sized range Hk HH Hb long large small%(whole_windows _ _ _ HH).
  apply (is_pac_round _ _ _ _ _ _ _ _ small). destruct (natural_horizon gamma H HH) as (n & power & ->).
  rewrite power in long. eapply instance_pac; try eassumption.
  pose proof (ceiling_range (instance_visits delta (IZR k) b)). unfold ceiling, floor in *. rewrite <- opp_IZR in *.
  set (visits := (- _)%Z) in *. pose proof (le_IZR _ _ (whole_le visits ((M - 1) / k) ltac:(lra))).
  pose proof (Z.mul_div_le (M - 1) k Hk). rewrite <- mult_IZR. apply IZR_le. nia.
Qed.

(** * An agent exists *)

Section Uniform.
Context {St Ac Out : Type} (K : knowledge St Ac Out).
Hypothesis some_action : action_list K <> [].

Let allowed h a := (exists theta, optimistic K h theta a) \/ ~ exists theta b, In b (action_list K) /\ optimistic K h theta b.
Let total h := sum (action_list K) (fun a => indicator (holds (allowed h a))).

(** It draws uniformly from the optimistic actions, or from all actions if there are none. *)
Definition uniform_agent h a : R := indicator (holds (allowed h a)) / total h.

Lemma total_positive h : 0 < total h.
Proof.
  assert (exists a, In a (action_list K) /\ allowed h a) as (a & Ha & ok).
  { unfold allowed. destruct (classic (exists theta b, In b (action_list K) /\ optimistic K h theta b)) as [(theta & a & ? & ?)|];
      [eauto|]. destruct (argmax _ (fun _ => 0) some_action) as (a & Ha & _). eauto. }
  eapply Rlt_le_trans; [|apply (term_le_sum _ _ a); [intros; apply indicator_range|exact Ha]].
  cbv beta. rewrite holds_intro by exact ok. simpl. lra.
Qed.

Lemma uniform_agent_dist h : dist (action_list K) (uniform_agent h).
Proof.
  pose proof (total_positive h). split; [intros a; apply ratio_nonneg; [apply indicator_range|lra]|].
  unfold uniform_agent, Rdiv. rewrite sum_scale_r. apply Rinv_r. fold (total h). lra.
Qed.

Lemma uniform_agent_plays h theta a : optimistic K h theta a -> 0 < uniform_agent h a.
Proof.
  intros best. apply Rdiv_lt_0_compat; [|apply total_positive]. rewrite holds_intro; [simpl; lra|left; eauto].
Qed.

Lemma uniform_agent_optimistic : well_informed K -> In (first_state K) (state_list K) ->
  acts_optimistically K uniform_agent.
Proof.
  intros (_ & _ & ranges & exact) start h a listed some Ha. unfold uniform_agent.
  destruct (holds_spec (allowed h a)) as [[|none]|]; [auto| |simpl; lra]. destruct none.
  assert (inside : In (present K h) (state_list K)).
  { destruct h as [|x h]; [exact start|]. apply incl_cons_inv, proj1, in_all_steps in listed as (_ & Ho & Hs).
    unfold present. simpl. destruct next_of eqn:next; [exact (proj2 (ranges _ _ _ Ho) _ next)|exact Hs]. }
  destruct (argmax _ (fun theta => plans K theta (present K h)) some) as (theta & candidate & best).
  specialize (exact theta (candidate_listed _ _ _ candidate) _ inside). cbv beta in exact.
  destruct (argmax _ (lookahead (outcome_list K) (discount_of K) (member K theta) (plans K theta) (present K h)) some_action)
    as (b & Hb & optimal).
  exists theta, b. repeat split; try assumption; [|congruence]. intros other. rewrite <- best.
  apply (max_over_ge _ (fun theta => plans K theta (present K h))).
Qed.
End Uniform.

Theorem elimination_agent_exists : elimination_agent_exists_statement.
Proof.
  intros St Ac Out F states actions gamma delta truth start restart tested%tested_sound Hg Hd some Hs listed restarts ranges.
  set (solves theta := is_optimal states actions (outcome_list F) gamma (World (member_law F theta) (reward_of F) (next_of F))).
  exists (fun theta => epsilon (inhabits (fun _ => 0)) (solves theta)).
  set (K := Knowledge F states actions gamma delta _ start). exists (uniform_agent K).
  assert (informed : well_informed K).
  { split; [exact Hg|]. split; [exact Hd|]. split; [exact ranges|]. intros theta member.
    apply (epsilon_spec (inhabits (fun _ => 0)) (solves theta)), optimal_exists; try assumption.
    intros s a. split; [apply member_dist; assumption|apply ranges]. }
  split; [|intros h theta a _; apply (uniform_agent_plays K some)]. split; [exact informed|]. split; [exact listed|].
  split; [|apply uniform_agent_optimistic; assumption]. split; [exact Hs|]. intros h.
  split; [apply (uniform_agent_dist K some)|apply restarts].
Qed.
