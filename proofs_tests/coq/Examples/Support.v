(** The [support] route on five shapes, and on the queue and FrozenLake as models. *)
From Coq Require Import Arith Bool.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Frequencies Statements.Divergence.
From Pacmdp Require Import Statements.Runs Statements.Mistakes Statements.Trees Statements.Support.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Frequencies Proofs.KlSimulation Proofs.Escapes.
From Pacmdp Require Import Proofs.Trees Proofs.TreeDivergence Proofs.TreeSimulation Proofs.Support.
From Pacmdp Require Import Proofs.Intervals Proofs.SupportNumbers Examples.Trees.

(** * Printed numbers *)

Ltac by_the_route := apply support_route; support_arithmetic 128%Z.

Definition queue_kinds : list kind := [Kind 2 1 4308743; Kind 2 1 4308743; Kind 2 1 4308743].
Definition lake_kinds : list kind := [Kind 3 64 208861026].

Example queue_numbers : support_route_holds queue_kinds 2 (9 / 10) (1 / 10) (1 / 10) 38805097187.
Proof. unfold queue_kinds. by_the_route. Qed.

Example lake_numbers : support_route_holds lake_kinds 1 (19 / 20) (1 / 20) (1 / 10) 320817327988378.
Proof. unfold lake_kinds. by_the_route. Qed.

Example taxi_numbers : support_route_holds [Kind 1 3000 1] 0 (9 / 10) (1 / 30) (1 / 10) 28233579.
Proof. by_the_route. Qed.

Example ring_numbers : support_route_holds [Kind 2 3 120848089] 8 (19 / 20) (4 / 35) (1 / 20) 3807257882519.
Proof. by_the_route. Qed.

Example support_route_example : support_route_holds [Kind 2 2 2525] 1 (1 / 2) (1 / 4) (1 / 10) 250893.
Proof. by_the_route. Qed.

(** The conditions are false with one sample fewer, and with one mistake fewer. *)
Example one_sample_fewer : ~ support_numbers [Kind 2 2 2524] 1 (1 / 2) (1 / 4) (1 / 10) 250893.
Proof.
  intros (_ & _ & [_ enough]%Forall_inv & _). revert enough. apply Rlt_not_le.
  unfold support_samples, vmax. cbn -[pow]. by_intervals 64%Z.
Qed.

Example one_mistake_fewer : ~ support_numbers [Kind 2 2 2525] 1 (1 / 2) (1 / 4) (1 / 10) 250892.
Proof.
  intros (_ & _ & _ & few). revert few. apply Rle_not_lt. unfold chernoff_level, vmax. cbn -[pow]. by_intervals 64%Z.
Qed.

(** * From numbers to a model *)

Lemma filter_at_most {A} (keep : A -> bool) xs n : (length xs <= n -> length (filter keep xs) <= n)%nat.
Proof. apply Nat.le_trans. induction xs as [|x xs IH]; simpl; [|destruct keep; simpl]; lia. Qed.

(** Every episode starts at the state 0. *)
Definition to_first {H Ac} (h : H) (a : Ac) (y : list nat) (s : nat) : R := indicator (s =? 0).

(** Some f-Rmax agent exists, and has the guarantee. *)
Definition learned {Ac} n (actions : list Ac) outcomes size law trees m gamma eps delta count : Prop :=
  exists agent, proper_run (seq 0 (S n)) actions O agent to_first /\
    runs_tree_rmax (seq 0 (S n)) actions outcomes size law trees gamma 1 m O agent /\
    pac (seq 0 (S n)) actions outcomes gamma (tree_world size law trees) O agent to_first eps delta count.

Lemma learned_by_guarantee {Ac} n (actions : list Ac) outcomes size law trees N d m k gamma eps delta count :
  tree_rmax_guarantee N d m k gamma eps delta count -> 0 <= gamma < 1 -> actions <> [] ->
  proper_model size law trees N outcomes -> leaves_within (seq 0 (S n)) trees 1 ->
  supports_within (seq 0 (S n)) actions size law trees N d k ->
    learned n actions outcomes size law trees m gamma eps delta count.
Proof.
  intros holds discount some model leaves promised.
  destruct (tree_rmax_exists _ _ _ _ _ _ _ _ _ gamma 1 m O discount some model leaves) as (agent & picks & runs).
  assert (run_ok : proper_run (seq 0 (S n)) actions O agent to_first).
  { split; [now left|]. intros h. split; [easy|]. intros a y. split; [intros s; apply indicator_range|].
    unfold to_first. cbn [seq sum]. rewrite <- seq_shift, sum_map. simpl. rewrite sum_zero. lra. }
  exists agent. do 2 (split; [easy|]). apply holds with (top := 1); (easy || lra).
Qed.

(** * The queue, with any three rates

    An action says whether to discard an arrival, and whether to serve fast. Component 0 is the arrival,
    and components 1 and 2 are slow and fast service. *)

Definition queue_leaf (jobs : nat) (discard fast arrival served : bool) : tree nat :=
  let admitted := arrival && negb discard && (jobs <? 50) in
  let left := (jobs + Nat.b2n admitted - Nat.b2n served)%nat in
  Leaf (1 - (10 * INR left + 27 * indicator fast + 90 * indicator (arrival && negb admitted)) / 617) (Some left).

Definition queue (s : nat) (a : bool * bool) : tree nat :=
  let jobs := Nat.min s 50 in
  Node (Component 0) (fun arrival =>
    if jobs =? 0 then queue_leaf jobs (fst a) (snd a) (arrival =? 1) false
    else Node (Component (if snd a then 2 else 1)) (fun served =>
      queue_leaf jobs (fst a) (snd a) (arrival =? 1) (served =? 1))).

Lemma queue_leaves : leaves_within (seq 0 51) queue 1.
Proof.
  intros s a. unfold queue. pose proof (Nat.le_min_r s 50) as room. set (jobs := Nat.min s 50) in *. intros arrival.
  assert (leaf : forall served,
    all_leaves (fun r next => 1 - 1 <= r <= 1 /\ forall s', next = Some s' -> In s' (seq 0 51))
                   (queue_leaf jobs (fst a) (snd a) (arrival =? 1) served)).
  { intros served. unfold queue_leaf. set (left := (_ - _)%nat). assert (small : (left <= 50)%nat).
    { unfold left. destruct (Nat.ltb_spec jobs 50), (_ && negb (fst a)); cbn [andb Nat.b2n]; lia. }
    split; [|intros s' [= <-]; apply in_seq; lia]. apply le_INR in small. rewrite (INR_IZR_INZ 50) in small.
    simpl in small.
    pose proof (pos_INR left). pose proof (indicator_range (snd a)).
    match goal with |- context [90 * indicator ?b] => pose proof (indicator_range b) end. lra. }
  destruct (jobs =? 0); [|intros served]; apply leaf.
Qed.

Example queue_is_learned (rate : nat -> R) : (forall c, 0 <= rate c <= 1) ->
  learned 50 (list_prod [true; false] [true; false]) short_paths two (fun c => bernoulli (rate c)) queue
    (of_component kind_samples queue_kinds) (9 / 10) (1 / 10) (1 / 10) 38805097187.
Proof.
  intros rates. apply learned_by_guarantee with (1 := queue_numbers); [lra | easy | | apply queue_leaves |].
  - split; [intros c _; now apply bernoulli_dist|]. split; [apply short_paths_distinct|]. intros s a. unfold queue.
    change (length _) with 3%nat. destruct (_ =? 0), (snd a); (split; [repeat split; lia | intros y; simpl; tauto]).
  - change (length (component_kinds _)) with 3%nat. split.
    + intros [|[|[|c]]] Hc; [| | | lia]; apply filter_at_most, le_n.
    + intros s a y _ _ _ _. apply filter_at_most. unfold queue. destruct (_ =? 0), y as [|x [|x' y]]; simpl; lia.
Qed.

(** * FrozenLake, as a flat model

    The pair (s, a) is the component 4 s + a. Its 17 outcomes are the next state or, as 16, the end.
    Each leaf pays the pair's mean reward. *)

Definition is_terminal (s : nat) : bool := existsb (Nat.eqb s) [5; 7; 11; 12; 15]%nat.

(** The directions are left, down, right and up. *)
Definition slide (s direction : nat) : nat :=
  match direction mod 4 with
  | 0 => if s mod 4 =? 0 then s else s - 1
  | 1 => if 12 <=? s then s else s + 4
  | 2 => if s mod 4 =? 3 then s else s + 1
  | _ => if s <? 4 then s else s - 4
  end%nat.

(** The three squares that a move may reach, which are equally likely. *)
Definition landings (c : nat) : list nat :=
  map (fun turn => if is_terminal (c / 4) then 16 else slide (c / 4) (c + turn))%nat [3; 0; 1]%nat.

Definition lake_outcomes (c : nat) : list nat :=
  map (fun s => if is_terminal s then 16%nat else Nat.min s 16) (landings c).

Definition lake_law (c : nat) : nat -> R := empirical Nat.eq_dec (lake_outcomes c).

(** Each leaf pays its pair's mean reward. The theorem covers leaves that pay what was seen as well. *)
Definition lake (s a : nat) : tree nat :=
  let c := Nat.min (4 * s + a) 63 in
  Node (Component c) (fun x => Leaf (empirical Nat.eq_dec (landings c) 15%nat) (if x <? 16 then Some x else None)).

Example lake_is_learned :
  learned 15 (seq 0 4) (map (fun x => [x]) (seq 0 17)) (fun _ => 17%nat) lake_law lake
    (of_component kind_samples lake_kinds) (19 / 20) (1 / 20) (1 / 10) 320817327988378.
Proof.
  apply learned_by_guarantee with (1 := lake_numbers); [lra | easy | | |].
  - change (length _) with 64%nat. split; [|split].
    + intros c _. apply empirical_dist; [apply seq_NoDup | | now apply Nat.lt_0_succ].
      intros x (s & <- & _)%in_map_iff. apply in_seq. destruct is_terminal; lia.
    + apply FinFun.Injective_map_NoDup; [now intros x y [=] | apply seq_NoDup].
    + intros s a. split; [split; [lia | easy] | apply incl_refl].
  - intros s a x. split.
    + set (c := Nat.min _ _). destruct (empirical_at_most_one 16 (landings c)) as [nonneg total].
      pose proof (term_le_sum (seq 0 16) _ 15%nat nonneg ltac:(apply in_seq; lia)). specialize (nonneg 15%nat). lra.
    + destruct (Nat.ltb_spec x 16); [intros s' [= <-]; apply in_seq; lia | easy].
  - split.
    + intros c [same | []]%component_kind. unfold of_component. rewrite <- same.
      apply (NoDup_incl_length (l' := lake_outcomes c)); [apply NoDup_filter, seq_NoDup|].
      intros x [_ positive]%in_support.
      destruct (in_dec Nat.eq_dec x (lake_outcomes c)) as [|unseen%empirical_unseen];
        [easy | unfold lake_law in positive; lra].
    + intros s a [|x y] _ _ _ _; apply filter_at_most; simpl; lia.
Qed.

(** * The model of Examples/Trees.v, where a path draws twice from one component *)

Lemma gamble_leaves : leaves_within [tt] gamble_or_wait 1.
Proof.
  intros s []; [intros x y; pose proof (indicator_range (x =? y)) | intros x; pose proof (indicator_range (x =? 1))];
    (split; [lra | intros []; now left]).
Qed.

Lemma gamble_supports p : supports_within [tt] [true; false] two (tosses p) gamble_or_wait 1 two 2.
Proof.
  split; [intros c _; apply filter_at_most, le_n|]. intros s [] [|x [|x' y]] _ _ _ _; apply filter_at_most; simpl; lia.
Qed.

Example tree_rmax_exists_example p m : 0 <= p <= 1 -> exists agent, (forall h, dist [true; false] (agent h)) /\
  runs_tree_rmax [tt] [true; false] short_paths two (tosses p) gamble_or_wait (1 / 2) 1 m tt agent.
Proof.
  intros Hp. apply tree_rmax_exists with (N := 1%nat); [lra | easy | now apply gamble_model | apply gamble_leaves].
Qed.

Example support_rmax_is_pac_example p : 0 <= p <= 1 -> exists agent,
  runs_tree_rmax [tt] [true; false] short_paths two (tosses p) gamble_or_wait (1 / 2) 1 (fun _ => 1063%nat) tt agent /\
  pac [tt] [true; false] short_paths (1 / 2) (tree_world two (tosses p) gamble_or_wait) tt agent (fun _ _ _ _ => 1)
      (1 / 2) (1 / 10) (tight_mistakes (1 / 2) (1 / 2) (1 / 10) (INR 1063 + 0)).
Proof.
  intros Hp. destruct (tree_rmax_exists_example p (fun _ => 1063%nat) Hp) as (agent & picks & runs). exists agent.
  split; [easy|].
  apply (support_rmax_is_pac 1 2 two (fun _ => 1063))%nat with (top := 1);
    try lra; auto using gamble_model, gamble_leaves, gamble_supports, one_state_run.
  intros c _. split; [apply Nat.lt_0_succ|]. rewrite !INR_IZR_INZ. unfold support_samples, vmax. cbn -[pow].
  by_intervals 64%Z.
Qed.

Example tree_kl_step_example p : 0 <= p <= 1 ->
  always_except (all_steps [tt] [true; false] short_paths)
    (step_law (tree_world two (tosses p) gamble_or_wait) tt (fun _ => either) (fun _ _ _ _ => 1)) (1 / 10 / 2)
    (fun h => let drawn := run_draws two (tosses p) gamble_or_wait tt h in
       trees_within two (estimated_law (fun _ => 100%nat) drawn) (tosses p) (1 / 10)
         (planning_tree gamble_or_wait (1 / 2) 1 (fun _ => 100%nat) drawn tt true)).
Proof.
  intros Hp. eapply always_except_weaken;
    [|apply (tree_kl_step _ _ [tt] [true; false] short_paths two (tosses p) gamble_or_wait 1%nat two 2%nat
               (fun _ => 100%nat) (1 / 2) 1 (1 / 10) (1 / 10));
      try lra; auto using gamble_model, gamble_supports, one_state_run, either_dist].
  - intros h _ [_ close]. apply close; now left.
  - intros c _. split; [lia|]. rewrite !INR_IZR_INZ. cbn. by_intervals 64%Z.
Qed.

(** The estimate says that the coin always shows 1, and it does nine times in ten. *)
Example tree_simulation_example n :
  Rabs (tree_return [true; false] two (1 / 2) (tosses 1) gamble_or_wait (fun _ _ => either) n [] tt
        - tree_return [true; false] two (1 / 2) (tosses (9 / 10)) gamble_or_wait (fun _ _ => either) n [] tt)
  <= sqrt (2 / 9 * vmax (1 / 2) ^ 3 / 2).
Proof.
  apply (tree_simulation _ _ [tt] [true; false] two (tosses 1) (tosses (9 / 10)) gamble_or_wait (1 / 2) 1 (2 / 9));
    try lra; [|intros; apply either_dist | now left].
  intros s a _ _. split; [apply model_value_tree; [lra | apply gamble_leaves | lra]|].
  apply (within_path_costs _ _ _ (fun _ => 1 / 9)).
  - assert (proper : proper_tree two 1 (gamble_or_wait s a)) by apply (gamble_model 1 ltac:(lra)).
    revert proper. apply all_nodes_weaken. intros [chances | c] here.
    + do 2 (split; [easy|]). apply kl_within_self.
    + do 2 (split; [apply bernoulli_dist; lra|]). split; [intros [] _; simpl; lra|].
      unfold kl. simpl. rewrite Rminus_diag_eq, Rmult_0_l by easy. by_intervals 64%Z.
  - intros [|x [|x' y]] _ _; unfold path_cost; destruct a; simpl; lra.
Qed.

(** One history, at m = 3. The fourth toss is not kept, so the estimate is 2/3, and the gamble is worth
    5/9. Waiting first is worth 19/36. *)
Example one_history :
  let h := [Step true [1; 0] tt; Step false [1] tt; Step true [0; 1] tt]%nat in
  tree_rmax_allows [tt] [true; false] two gamble_or_wait (1 / 2) 1 (fun _ => 3%nat)
    (run_draws two (fun _ _ => 0) gamble_or_wait tt h) tt true.
Proof.
  exists (fun _ (gamble : bool) => if gamble then 5 / 9 else 19 / 36).
  split; [intros s [] _ _|]; cbv -[Rplus Rmult Rinv Ropp IZR Rmax]; rewrite ?Rmax_right by lra; field.
Qed.
