(** One moment of a factored agent. Close rows give close values when some pairs are frozen at W, and
    from that follow the optimism and the accuracy of any rule. *)
From Coq Require Import Lra Lia Bool.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Coins Proofs.KlSimulation Proofs.FactoredModel.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Divergence Statements.Runs Statements.Factored.

Section Moment.
Context {St Ac : Type} (F : factored_mdp St Ac) (states : list St) (actions : list Ac) (gamma : R).
Hypothesis discount : 0 <= gamma < 1.
Hypothesis formed : well_formed F states actions.
Local Notation W := (vmax gamma).
Local Notation draws := (value_tuples F).
Local Notation back := (backup_with F gamma).
Local Notation truth := (true_rows F).
Implicit Types (p q : St -> Ac -> list nat -> R) (U V : St -> R) (open known : St -> Ac -> bool).

Definition in_range V : Prop := forall s, In s states -> 0 <= V s <= W.

Definition lawful_rows p : Prop := forall s a, dist draws (p s a).

Let true_laws : lawful_rows truth := true_row_dist F states actions formed.

Lemma onward_holds (P : R -> R -> Prop) U V s a w : P 0 0 -> (forall y, In y states -> P (U y) (V y)) ->
  In w draws -> P (onward U (next_state F s a w)) (onward V (next_state F s a w)).
Proof.
  intros ended goes_on Hw. destruct (next_state F s a w) as [y|] eqn:next; [|easy].
  apply goes_on. revert Hw next. apply formed.
Qed.

Lemma onward_range V s a w : in_range V -> In w draws -> 0 <= onward V (next_state F s a w) <= W.
Proof. pose proof (vmax_pos gamma discount). apply (onward_holds (fun v _ => 0 <= v <= W) V V). lra. Qed.

Lemma back_shift p U V c s a : dist draws (p s a) -> 0 <= c -> (forall y, In y states -> U y <= V y + c) ->
  back p U s a <= back p V s a + gamma * c.
Proof.
  intros law Hc below. unfold backup_with.
  pose proof (mean_shift draws _ _ _ c law
                (fun w => onward_holds (fun u v => u <= v + c) U V s a w ltac:(simpl; lra) below)) as shift.
  apply (Rmult_le_compat_l gamma) in shift; lra.
Qed.

Lemma back_range p V s a : dist draws (p s a) -> in_range V -> 0 <= back p V s a <= W.
Proof.
  intros law range. pose proof (mean_within draws _ _ _ _ law (fun w => onward_range V s a w range)) as future.
  assert (0 <= known_reward F s a <= 1) by apply formed. pose proof (vmax_unfold gamma discount).
  unfold backup_with. cbv beta in future. nra.
Qed.

Lemma back_gap p q V s a e : dist draws (p s a) -> dist draws (q s a) -> in_range V ->
  l1 draws (p s a) (q s a) <= e -> Rabs (back p V s a - back q V s a) <= gamma * e * W / 2.
Proof.
  intros Hp Hq range close. apply (Rmult_le_compat_r W) in close; [|left; now apply vmax_pos].
  pose proof (mean_gap draws _ _ _ W Hp Hq (fun w => onward_range V s a w range)) as gap.
  apply abs_le_iff in gap. apply abs_le_iff. unfold backup_with. cbv beta in gap. nra.
Qed.

(** * Policies in a model where only the [open] pairs are played out *)

Definition cut p open V s a : R := if open s a then back p V s a else W.

Lemma cut_shift p open U V c s a : lawful_rows p -> 0 <= c -> (forall y, In y states -> U y <= V y + c) ->
  cut p open U s a <= cut p open V s a + gamma * c.
Proof. intros laws Hc below. unfold cut. destruct (open s a); [now apply back_shift | nra]. Qed.

Lemma cut_range p open V s a : lawful_rows p -> in_range V -> 0 <= cut p open V s a <= W.
Proof.
  intros laws range. pose proof (vmax_pos gamma discount). unfold cut. destruct (open s a); [now apply back_range | lra].
Qed.

(** At [s] a policy draws from [choices s] with the law [pi s]. One choice makes it deterministic. *)
Definition is_plan (choices : St -> list Ac) (pi : St -> Ac -> R) : Prop :=
  forall s, In s states -> dist (choices s) (pi s) /\ incl (choices s) actions.

Definition plan_backup p open choices (pi : St -> Ac -> R) U s : R :=
  sum (choices s) (fun a => pi s a * cut p open U s a).

Section Plan.
Variables (open : St -> Ac -> bool) (choices : St -> list Ac) (pi : St -> Ac -> R).
Hypothesis plan : is_plan choices pi.
Local Notation operator p := (plan_backup p open choices pi).

Lemma plan_contracts p : lawful_rows p -> monotone_contraction states gamma (operator p).
Proof. intros laws U V c Hc below s Hs. apply mean_shift; [now apply plan|]. intros a _. now apply cut_shift. Qed.

Lemma plan_range p V : lawful_rows p -> fixed_point states (operator p) V -> in_range V.
Proof.
  intros laws HV s Hs. pose proof (vmax_pos gamma discount).
  assert (kept : forall c y, 0 <= c <= W -> In y states -> 0 <= operator p (fun _ => c) y <= W).
  { intros c y Hc Hy. apply mean_within; [now apply plan|]. intros a _. now apply cut_range. }
  split; [apply (below_fixed_point _ _ _ discount (plan_contracts p laws) (fun _ => 0) V HV)
         | apply (above_fixed_point _ _ _ discount (plan_contracts p laws) (fun _ => W) V HV)];
    try easy; intros y Hy; apply kept; (easy || lra).
Qed.

Variables (q : St -> Ac -> list nat -> R) (V Vhat : St -> R).
Hypothesis laws : lawful_rows q.
Hypothesis HV : fixed_point states (operator truth) V.
Hypothesis HVhat : fixed_point states (operator q) Vhat.

Lemma plan_l1_gap e : 0 <= e -> (forall s a, In s states -> In a actions -> l1 draws (truth s a) (q s a) <= e) ->
  forall s, In s states -> Rabs (Vhat s - V s) <= gamma * e * W ^ 2 / 2.
Proof.
  intros He close s Hs. pose proof (vmax_pos gamma discount) as HW. set (d := gamma * e * W / 2).
  assert (Hd : 0 <= d) by (assert (0 <= gamma * e) by nra; unfold d; nra).
  assert (step : forall y a, In y states -> In a (choices y) -> - d <= cut truth open V y a - cut q open V y a <= d).
  { intros y a Hy Ha. unfold cut. destruct (open y a); [|lra].
    apply abs_le_iff, back_gap; [easy | easy | now apply (plan_range truth) | now apply close, (plan y)]. }
  assert (gap : forall y, In y states -> operator q V y <= V y + d /\ V y <= operator q V y + d).
  { intros y Hy. rewrite (HV y Hy).
    split; (apply mean_shift; [now apply plan|]); intros a Ha; specialize (step y a Hy Ha); lra. }
  assert (Vhat s <= V s + d * W /\ V s <= Vhat s + d * W); [|apply abs_le_iff; unfold d in *; lra].
  split; apply (comparison_slack _ _ _ discount (plan_contracts q laws)); try easy;
    intros y Hy; specialize (gap y Hy); rewrite <- (HVhat y Hy); lra.
Qed.

(** The invariant of the simulation lemma in KL divergence also holds at the end, and at a frozen pair. *)
Lemma back_keeps_bound kappa t slack c s a : slack = gamma * (kappa + slack) -> 0 <= slack -> 0 <= c ->
  kl_within draws (q s a) (truth s a) kappa ->
  (forall y, In y states -> t * ((1 - gamma) * Vhat y) <= coin_log_mgf t ((1 - gamma) * V y) + (slack + c)) ->
  t * ((1 - gamma) * back q Vhat s a) <= coin_log_mgf t ((1 - gamma) * back truth V s a) + (slack + gamma * c).
Proof.
  intros Hslack nonneg Hc close later. pose proof (vmax_unfold gamma discount) as unfolded.
  set (v w := (1 - gamma) * onward V (next_state F s a w)).
  assert (range : forall w, In w draws -> 0 <= v w <= 1).
  { intros w Hw. pose proof (onward_range V s a w (plan_range truth V true_laws HV) Hw) as within.
    unfold v. clear - within unfolded discount. nra. }
  set (next := sum draws (fun w => truth s a w * v w)).
  assert (future : sum draws (fun w => q s a w * (t * ((1 - gamma) * onward Vhat (next_state F s a w))))
                   <= coin_log_mgf t next + kappa + (slack + c)).
  { apply coin_log_mgf_mean; try easy. intros w.
    apply (onward_holds (fun u v => t * ((1 - gamma) * u) <= coin_log_mgf t ((1 - gamma) * v) + (slack + c))); [|easy].
    rewrite (Rmult_0_r (1 - gamma)). pose proof (coin_log_mgf_ge t 0). lra. }
  rewrite (sum_ext _ _ (fun w => t * (1 - gamma) * (q s a w * onward Vhat (next_state F s a w)))), sum_scale in future
    by (intros; ring).
  set (paid := known_reward F s a). assert (Hpaid : 0 <= paid <= 1) by apply formed.
  (* The scaled value is a mean: go on with probability gamma, or else take the reward. *)
  assert (mix : sum faces (fun b => coin gamma b * (if b then coin_log_mgf t next else t * paid))
                <= coin_log_mgf t (sum faces (fun b => coin gamma b * if b then next else paid)) + 0 + 0).
  { apply coin_log_mgf_mean; try (apply coin_dist; lra); [apply kl_within_self | |]; intros [] _;
      [now apply mean_within | easy | lra | rewrite Rplus_0_r; now apply coin_log_mgf_ge]. }
  replace ((1 - gamma) * back truth V s a) with (sum faces (fun b => coin gamma b * if b then next else paid)).
  - apply (Rmult_le_compat_l gamma) in future; [|easy]. unfold backup_with. fold paid. simpl in mix |- *. lra.
  - unfold next, v, backup_with, paid. simpl.
    rewrite (sum_ext _ _ (fun w => (1 - gamma) * (truth s a w * onward V (next_state F s a w)))), sum_scale
      by (intros; ring). ring.
Qed.

Lemma plan_kl_gap kappa : 0 <= kappa ->
  (forall s a, In s states -> In a actions -> kl_within draws (q s a) (truth s a) kappa) ->
  forall s, In s states -> Rabs (Vhat s - V s) <= sqrt (kappa * gamma * W ^ 3 / 2).
Proof.
  intros Hkappa close s Hs. pose proof (plan_range truth V true_laws HV) as range.
  assert (unit : (1 - gamma) * W = 1) by (unfold vmax; field; lra).
  assert (scaled : forall v, 0 <= v <= W -> 0 <= (1 - gamma) * v <= 1) by (clear - unit discount; intros; nra).
  apply value_gap_from_bound; auto. intros t. set (slack := kappa * gamma * W).
  assert (Hslack : 0 <= slack) by (apply Rmult_le_pos; [apply Rmult_le_pos | left; apply vmax_pos]; easy).
  set (excess y := t * ((1 - gamma) * Vhat y) - coin_log_mgf t ((1 - gamma) * V y) - slack).
  destruct (argmax states excess (in_not_nil _ _ Hs)) as (y & Hy & top).
  assert (worst : forall z, In z states -> excess z <= excess y) by (rewrite <- top; apply max_over_ge).
  enough (excess y <= 0) by (specialize (worst s Hs); unfold excess in *; lra).
  apply Rnot_lt_le. intros positive. enough (shrinks : excess y <= gamma * excess y) by (clear - shrinks positive discount; nra).
  assert (step : sum (choices y) (fun a => pi y a * (t * ((1 - gamma) * cut q open Vhat y a)))
    <= coin_log_mgf t (sum (choices y) (fun a => pi y a * ((1 - gamma) * cut truth open V y a)))
       + 0 + (slack + gamma * excess y)).
  { apply coin_log_mgf_mean; try (now apply plan); [apply kl_within_self | intros; now apply scaled, cut_range|].
    intros a Ha. unfold cut. destruct (open y a).
    - apply (back_keeps_bound kappa); try lra; [unfold slack, vmax; field; lra | now apply close, (plan y)|].
      intros z Hz. specialize (worst z Hz). unfold excess at 1 in worst. lra.
    - rewrite unit. pose proof (coin_log_mgf_ge t 1). pose proof (Rmult_le_pos gamma (excess y)). lra. }
  rewrite (sum_ext _ _ (fun a => t * (1 - gamma) * (pi y a * cut q open Vhat y a))), sum_scale in step by (intros; ring).
  rewrite (sum_ext _ (fun a => _ * ((1 - gamma) * _)) (fun a => (1 - gamma) * (pi y a * cut truth open V y a))), sum_scale in step
    by (intros; ring).
  fold (operator q Vhat y) (operator truth V y) in step. rewrite <- HV, <- HVhat in step by easy.
  unfold excess at 1. lra.
Qed.
End Plan.

(** * Rows that keep every value within [error] *)

Definition faithful q (error : R) : Prop :=
  lawful_rows q /\ forall open choices pi V Vhat, is_plan choices pi ->
  fixed_point states (plan_backup truth open choices pi) V -> fixed_point states (plan_backup q open choices pi) Vhat ->
  forall s, In s states -> Rabs (Vhat s - V s) <= error.

Lemma faithful_by_l1 q e error : lawful_rows q -> 0 <= e -> gamma * e * W ^ 2 / 2 <= error ->
  (forall s a, In s states -> In a actions -> l1 draws (truth s a) (q s a) <= e) -> faithful q error.
Proof.
  intros laws He small close. split; [easy|]. intros open choices pi V Vhat plan HV HVhat s Hs.
  eapply Rle_trans; [|exact small]. now apply (plan_l1_gap open choices pi plan q).
Qed.

Lemma faithful_by_kl q kappa error : lawful_rows q -> 0 <= kappa -> 0 <= error ->
  kappa * gamma * W ^ 3 / 2 <= error ^ 2 ->
  (forall s a, In s states -> In a actions -> kl_within draws (q s a) (truth s a) kappa) -> faithful q error.
Proof.
  intros laws Hkappa Herror small close. split; [easy|]. intros open choices pi V Vhat plan HV HVhat s Hs.
  rewrite <- (sqrt_pow2 error Herror). eapply Rle_trans; [|apply sqrt_le_1_alt, small].
  now apply (plan_kl_gap open choices pi plan q).
Qed.

Lemma truth_faithful : faithful truth 0.
Proof. apply (faithful_by_kl _ 0); try (easy || lra). intros. apply kl_within_self. Qed.

Lemma policy_is_plan pi : is_policy states actions pi -> is_plan (fun s => [pi s]) (fun _ _ => 1).
Proof. intros policy s Hs. split; [split; simpl; intros; lra|]. intros a [<- | []]. auto. Qed.

(** The value of a deterministic policy has a counterpart under faithful rows. *)
Lemma faithful_policy q error open pi V : faithful q error -> is_policy states actions pi ->
  fixed_point states (fun U s => cut truth open U s (pi s)) V ->
  exists Vhat, fixed_point states (fun U s => cut q open U s (pi s)) Vhat /\ in_range V /\ in_range Vhat /\
    forall s, In s states -> - error <= Vhat s - V s <= error.
Proof.
  intros [laws close] plan%policy_is_plan HV.
  destruct (fixed_point_exists _ _ _ discount (plan_contracts open _ _ plan q laws)) as [Vhat HVhat].
  assert (HV' : fixed_point states (plan_backup truth open (fun s => [pi s]) (fun _ _ => 1)) V).
  { intros s Hs. rewrite (HV s Hs). unfold plan_backup. simpl. ring. }
  exists Vhat. split; [intros s Hs; rewrite (HVhat s Hs); unfold plan_backup; simpl; ring|].
  split; [now apply (plan_range open _ _ plan truth)|]. split; [now apply (plan_range open _ _ plan q)|].
  intros s Hs. now apply abs_le_iff, (close open _ _ V Vhat plan).
Qed.

(** * Rules *)

Section Rule.
Variables (G : (St -> R) -> St -> Ac -> R) (Q : St -> Ac -> R).
Hypothesis contracts : backup_contraction states actions gamma G.
Hypothesis solved : solves_backup states actions G Q.
Let some_action : actions <> [] := proj1 (proj2 (proj2 formed)).

Definition covers q : Prop := forall V s a, in_range V -> In s states -> In a actions -> back q V s a <= G V s a.

Lemma solution_fixed : fixed_point states (fun V s => max_over actions (G V s)) (greedy_value actions Q).
Proof. intros s Hs. apply max_over_ext. intros a Ha. now apply solved. Qed.

Lemma rule_optimistic q error best : faithful q error -> covers q -> is_best F states actions gamma best ->
  in_range best /\ forall s, In s states -> best s - error <= greedy_value actions Q s.
Proof.
  intros close covered optimal. destruct (greedy_policy_exists actions (back truth best) some_action) as [pi greedy].
  destruct (faithful_policy q error (fun _ _ => true) pi best close) as (Vhat & HVhat & within & range & gap).
  { intros s _. apply greedy. } { intros s Hs. rewrite (optimal s Hs). apply greedy. }
  split; [easy|]. intros s Hs. specialize (gap s Hs). enough (Vhat s <= greedy_value actions Q s) by lra.
  apply (below_fixed_point _ _ _ discount (greedy_contracts _ _ _ G some_action contracts) _ _ solution_fixed); [|easy].
  intros y Hy. rewrite (HVhat y Hy). destruct (greedy y) as [legal _].
  eapply Rle_trans; [now apply covered | now apply max_over_ge].
Qed.

Lemma solution_capped : (forall s a, G (fun _ => W) s a <= W) -> forall s, In s states -> greedy_value actions Q s <= W.
Proof.
  intros capped. apply (above_fixed_point _ _ _ discount (greedy_contracts _ _ _ G some_action contracts) _ _ solution_fixed).
  intros s _. now apply max_over_le.
Qed.

(** Some stationary way to choose among [choices] is the worst at every state. *)
Lemma worst_choice_exists known (choices : St -> list Ac) : (forall s, choices s <> []) ->
  exists pi U, (forall s, In (pi s) (choices s)) /\ fixed_point states (fun V s => cut truth known V s (pi s)) U /\
    forall s a, In s states -> In a (choices s) -> U s <= cut truth known U s a.
Proof.
  intros some. set (loss U s a := - cut truth known U s a).
  destruct (fixed_point_exists states gamma (fun U s => - max_over (choices s) (loss U s)) discount) as [U HU].
  { intros U V c Hc below s Hs.
    enough (max_over (choices s) (loss V s) <= max_over (choices s) (loss U s) + gamma * c) by lra.
    apply max_over_shift; [easy|]. intros a _. pose proof (cut_shift truth known U V c s a true_laws Hc below).
    unfold loss. lra. }
  exists (fun s => proj1_sig (argmax (choices s) (loss U s) (some s))), U. split; [|split].
  - intros s. now destruct argmax as (a & Ha & worst).
  - intros s Hs. rewrite (HU s Hs). destruct argmax as (a & Ha & worst). simpl. rewrite worst. apply Ropp_involutive.
  - intros s a Hs Ha. rewrite (HU s Hs). pose proof (max_over_ge _ (loss U s) a Ha) as worse.
    unfold loss at 1 in worse. lra.
Qed.

(** [U] is the true value of the worst greedy policy, so it is there for any tie rule to earn. *)
Lemma rule_accurate q error known b : faithful q error -> 0 <= b -> (forall s a, G (fun _ => W) s a <= W) ->
  (forall V s a, known s a = true -> G V s a <= back q V s a + b) ->
  exists U, forall s, In s states -> U s <= W /\ greedy_value actions Q s <= U s + error + b * W /\
    forall a, In a actions -> Q s a = greedy_value actions Q s -> U s <= cut truth known U s a.
Proof.
  intros close Hb capped modest.
  set (ties s := filter (fun a => if Req_EM_T (Q s a) (greedy_value actions Q s) then true else false) actions).
  assert (tied : forall s a, In a (ties s) <-> In a actions /\ Q s a = greedy_value actions Q s).
  { intros s a. unfold ties. rewrite filter_In. now destruct Req_EM_T. }
  destruct (worst_choice_exists known ties) as (pi & U & chosen & HU & worst).
  { intros s. destruct (argmax actions (Q s) some_action) as (a & Ha & top). now apply (in_not_nil _ a), tied. }
  destruct (faithful_policy q error known pi U close) as (Vhat & HVhat & range & _ & gap); [|easy|].
  { intros s _. now apply (tied s). }
  exists U. intros s Hs. split; [now apply range|]. split; [|intros a Ha greedy; now apply worst, tied].
  specialize (gap s Hs). enough (greedy_value actions Q s <= Vhat s + b * W) by lra.
  apply (comparison_slack states gamma (fun V y => cut q known V y (pi y)) discount); try easy.
  - intros V V' c Hc below y _. apply cut_shift; [apply close | easy..].
  - intros y Hy. rewrite <- (HVhat y Hy). destruct (proj1 (tied y _) (chosen y)) as [legal greedy].
    pose proof (solution_capped capped y Hy). unfold cut. destruct (known y (pi y)) eqn:full; [|lra].
    specialize (modest (greedy_value actions Q) _ _ full). rewrite <- solved in modest by easy. lra.
Qed.
End Rule.
End Moment.
