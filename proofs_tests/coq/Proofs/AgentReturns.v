(** An agent's returns against Bellman's equations: the PEL paper's Lemma 7, and AMC <= PMC. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.Returns.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Returns Proofs.Runs.

Section Runs.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out).
Context (gamma : R) (E : world St Ac Out) (start : St) (agent : list (step St Ac Out) -> Ac -> R).
Context (restart : list (step St Ac Out) -> Ac -> Out -> St -> R).
Local Notation now := (state_after E start).
Local Notation partial := (agent_return states actions outcomes gamma E start agent restart).
Local Notation value := (agent_value states actions outcomes gamma E start agent restart).
Local Notation advance := (one_step states actions outcomes gamma E start agent restart).

Lemma return_in_units rmax k : 0 < rmax -> forall h,
  partial k h = rmax * agent_return states actions outcomes gamma (in_units rmax E) start agent restart k h.
Proof.
  intros Hr. induction k as [|k IH]; intros h; cbn [agent_return]; [ring|]. rewrite <- sum_scale. apply sum_ext. intros x.
  change (step_law (in_units rmax E) start agent restart h x) with (step_law E start agent restart h x).
  change (state_after (in_units rmax E) start h) with (now h). cbn [in_units pay successor].
  destruct successor; cbn [onward]; rewrite ?IH; field; lra.
Qed.

Hypothesis discount : 0 <= gamma < 1.
Hypothesis world_ok : proper_world states outcomes E.
Hypothesis run_ok : proper_run states actions start agent restart.

(** A solution of the agent's own Bellman equation is its value. *)
Lemma return_approaches V c : (forall s, In s states -> Rabs (V s) <= c) ->
  (forall h, In (now h) states -> advance (fun w => V (now w)) h = V (now h)) ->
  forall k h, In (now h) states -> Rabs (partial k h - V (now h)) <= gamma ^ k * c.
Proof.
  intros bounded solves. induction k as [|k IH]; intros h Hs.
  - simpl. rewrite Rminus_0_l, Rabs_Ropp, Rmult_1_l. auto.
  - assert (small : 0 <= gamma ^ k * c) by exact (Rle_trans _ _ _ (Rabs_pos _) (IH h Hs)).
    rewrite <- (solves h Hs). change (partial (S k) h) with (advance (partial k) h). simpl pow. rewrite Rmult_assoc.
    enough (advance (partial k) h <= advance (fun w => V (now w)) h + gamma * (gamma ^ k * c) /\
            advance (fun w => V (now w)) h <= advance (partial k) h + gamma * (gamma ^ k * c)) by (apply abs_le_iff; lra).
    split; apply one_step_shift; try assumption; intros x Hx%(state_after_step _ _ _ _ start world_ok h)%IH%abs_le_iff _; lra.
Qed.

Definition value_given (h : list (step St Ac Out)) (a : Ac) : R :=
  sum outcomes (fun o => chance E (now h) a o * sum states (fun again => restart h a o again *
    (pay E (now h) a o + gamma * onward (fun _ => value (Step a o again :: h)) (successor E (now h) a o)))).

Lemma value_given_le V h a : is_optimal states actions outcomes gamma E V ->
  value_given h a <= lookahead outcomes gamma E V (now h) a.
Proof.
  intros optimal. apply mean_le; [apply world_ok|]. intros o Ho. apply mean_le_const; [apply run_ok|]. intros again _.
  pose proof (agent_value_le_optimal _ _ _ _ _ _ _ _ discount world_ok run_ok V (Step a o again :: h) optimal) as below.
  destruct (proj2 (world_ok (now h) a) o Ho) as [_ inside]. simpl in below.
  destruct successor; simpl; [specialize (below (inside _ eq_refl)); nra|lra].
Qed.
End Runs.

Theorem returns_match_values : returns_match_values_statement.
Proof.
  intros St Ac Out states actions outcomes gamma E start agent restart h Hg world_ok run_ok Hs partial. split.
  - intros pi V solves follows e He. set (c := max_over states (fun s => Rabs (V s))).
    pose proof (max_over_ge states (fun s => Rabs (V s))) as bounded. fold c in bounded.
    pose proof (Rle_trans _ _ _ (Rabs_pos _) (bounded _ Hs)) as Hc.
    destruct (pow_lt_1_zero gamma) with (y := e / (c + 1)) as [first small];
      [rewrite Rabs_pos_eq; lra|apply Rdiv_lt_0_compat; lra|].
    exists first. intros k [late _]%small%Rabs_def2. eapply Rle_lt_trans; [apply return_approaches with (c := c); auto|].
    + intros w Hw. rewrite one_step_state, <- (mean_const actions (agent w) (V (state_after E start w))) by apply run_ok.
      apply sum_ext. intros a. destruct (proj1 (proj1 (proj2 run_ok w)) a) as [played|<-]; [|ring].
      rewrite (solves _ Hw), <- (follows w a played). reflexivity.
    + assert (e = e / (c + 1) * (c + 1)) by (field; lra). pose proof (pow_le gamma k (proj1 Hg)). nra.
  - intros V optimal k. pose proof (agent_value_le_optimal _ _ _ _ _ _ _ _ Hg world_ok run_ok V h optimal Hs).
    pose proof (agent_value_tail _ _ _ _ _ _ _ _ Hg world_ok run_ok k h). unfold partial. lra.
Qed.

Theorem finite_horizon_suffices : finite_horizon_suffices_statement.
Proof.
  intros St Ac Out states actions outcomes gamma rmax E start agent restart h Hg Hmax world_ok run_ok partial.
  set (value := rmax * agent_value states actions outcomes gamma (in_units rmax E) start agent restart h).
  assert (tail : forall H, 0 <= value - partial H <= gamma ^ H * (rmax * vmax gamma)).
  { intros H. unfold partial, value. rewrite (return_in_units _ _ _ _ _ _ _ _ rmax H Hmax).
    pose proof (agent_value_tail _ _ _ _ _ _ _ _ Hg world_ok run_ok H h). nra. }
  exists value. split; [exact (geometric_convergence _ _ _ _ Hg tail)|]. split; [exact tail|]. intros H eps Heps long.
  apply discount_after_horizon in long; [|assumption|apply Rdiv_lt_0_compat, Rmult_lt_0_compat; lra].
  apply (Rmult_le_compat_r (rmax * vmax gamma)) in long; [|left; apply Rmult_lt_0_compat, vmax_pos; assumption].
  replace (/ (rmax / (eps * (1 - gamma))) * (rmax * vmax gamma)) with eps in long by (unfold vmax; field; lra).
  specialize (tail H). apply abs_le_iff. lra.
Qed.

Theorem action_mistakes_are_policy_mistakes : action_mistakes_are_policy_mistakes_statement.
Proof.
  intros St Ac Out states actions outcomes gamma E start agent restart V Hg world_ok run_ok optimal Q.
  pose proof (fun h a => value_given_le _ _ _ _ _ _ _ _ Hg world_ok run_ok V h a optimal) as below.
  pose proof (agent_value_limit _ _ _ _ _ _ _ _ Hg world_ok run_ok) as limit.
  exists (value_given states actions outcomes gamma E start agent restart). split; [|split].
  - intros h a. split; [|apply below]. unfold return_given, value_given.
    do 2 (apply sum_converges; intros ? _; apply CV_mult; [apply constant_converges|]).
    apply CV_plus, CV_mult; try apply constant_converges. destruct successor; simpl; [apply limit|apply constant_converges].
  - intros h. specialize (limit h). rewrite agent_value_bellman in limit by assumption.
    unfold one_step in limit. rewrite step_mean_nested in limit. exact limit.
  - intros eps run. induction run as [|x h IH]; simpl; [lra|]. specialize (below h (taken x)).
    unfold Q at 1. repeat destruct Rlt_dec; lra.
Qed.
