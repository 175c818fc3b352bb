(** Step S1. A full component is close to its law in divergence, and the chain rule adds these along a path. *)
From Coq Require Import Arith Bool FunctionalExtensionality.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Frequencies Statements.Divergence.
From Pacmdp Require Import Statements.Runs Statements.Mistakes Statements.Trees Statements.Support.
From Pacmdp Require Import Proofs.Sums Proofs.Frequencies Proofs.KlTail Proofs.KlProducts Proofs.KlSimulation.
From Pacmdp Require Import Proofs.Escapes Proofs.Trees Proofs.TreeSamples.

Lemma sum_filter {A} (keep : A -> bool) xs f : (forall x, In x xs -> keep x = false -> f x = 0) ->
  sum (filter keep xs) f = sum xs f.
Proof.
  induction xs as [|x xs IH]; intros zero; [easy|]. simpl. rewrite <- IH by auto using in_cons.
  destruct (keep x) eqn:kept; [easy|]. rewrite (zero x) by auto using in_eq. ring.
Qed.

Lemma kl_level_monotone d d' y : 0 < y -> (0 < d <= d')%nat -> kl_level d y <= kl_level d' y.
Proof.
  intros Hy Hd. assert (0 < ln 2 < 2)
    by (pose proof ln_lt_2; pose proof (exp_ineq1_le (ln 2)); rewrite exp_ln in *; lra).
  assert (large : forall n, 2 + y <= chernoff_level (INR (3 + n) - 1) y).
  { intros n. unfold chernoff_level. rewrite plus_INR. pose proof (pos_INR n). simpl.
    match goal with |- context [sqrt ?v] => pose proof (sqrt_pos v) end. lra. }
  destruct d as [|[|[|d]]], d' as [|[|[|d']]]; try lia; unfold kl_level; try specialize (large d'); cbn [Nat.add] in *;
    try lra.
  pose proof (le_INR _ _ (proj2 Hd)). apply Rplus_le_compat; [lra | apply sqrt_le_1_alt; nra].
Qed.

(** * One component *)

Lemma empirical_of_rev w : empirical Nat.eq_dec (rev w) = empirical Nat.eq_dec w.
Proof.
  apply functional_extensionality. intros x. unfold empirical, occurrences.
  rewrite rev_length. f_equal. induction w; simpl; [|rewrite sum_app; simpl]; lra.
Qed.

Lemma empirical_unseen w x : ~ In x w -> empirical Nat.eq_dec w x = 0.
Proof.
  intros unseen. unfold empirical, occurrences. rewrite (sum_ext_in _ _ (fun _ => 0)), sum_zero; [lra|].
  intros y Hy. destruct Nat.eq_dec; congruence.
Qed.

Section Component.
Variables (size : nat -> nat) (law : nat -> nat -> R) (c m : nat).
Hypothesis is_law : dist (seq 0 (size c)) (law c).
Notation values := (seq 0 (size c)).
Notation possible := (support size law c).

Lemma in_support x : In x possible <-> In x values /\ 0 < law c x.
Proof. unfold support. rewrite filter_In. now destruct Rlt_dec. Qed.

Lemma support_mean f : sum possible (fun x => law c x * f x) = sum values (fun x => law c x * f x).
Proof. apply sum_filter. intros x _. destruct Rlt_dec, (proj1 is_law x) as [| <-]; (easy || intros; ring). Qed.

Lemma support_dist : dist possible (law c).
Proof.
  split; [apply is_law|]. pose proof (support_mean (fun _ => 1)) as total.
  cbv beta in total. rewrite !sum_scale_r, (proj2 is_law) in total. lra.
Qed.

Lemma support_inhabited : (0 < length possible)%nat.
Proof. destruct (law_has_support _ _ support_dist) as (x & Hx & _). destruct possible; [easy | simpl; lia]. Qed.

(** The chance that the missing samples will complete a bad sequence is a martingale. *)
Lemma first_samples_rare (bad : list nat -> R) : (forall w, 0 <= bad w) ->
  rare (size c) (law c) (fun w => length (firstn m w) = m /\ 1 <= bad (rev (firstn m w)))
       (expect possible (iid (law c)) m bad []).
Proof.
  intros nonneg. exists (fun w => expect possible (iid (law c)) (m - length w) bad (rev (firstn m w))). repeat split.
  - intros w. right. erewrite sum_ext by (intros; rewrite app_length, firstn_app, rev_app_distr; reflexivity).
    cbn [length]. rewrite Nat.sub_add_distr. destruct (m - length w)%nat as [|missing]; [simpl; now apply mean_const|].
    rewrite <- support_mean. simpl. now rewrite firstn_nil, Nat.sub_0_r.
  - intros w. apply expect_nonneg; [apply iid_kernel, support_dist | easy].
  - intros w [full is_bad]. rewrite firstn_length in full. now replace (m - length w)%nat with O by lia.
  - simpl. rewrite firstn_nil, Nat.sub_0_r. apply Rle_refl.
Qed.

Definition close_to_law (cost : R) (w : list nat) : Prop :=
  dist values (empirical Nat.eq_dec w) /\ kl_within values (empirical Nat.eq_dec w) (law c) cost.

(** The [m] outcomes [w] hold an impossible one, or stray beyond [level] on the support. *)
Definition off_support_or_far (level : R) (w : list nat) : bool :=
  (length w =? m) && (existsb (fun x => if in_dec Nat.eq_dec x possible then false else true) w
                      || if Rlt_dec level (INR m * kl possible (empirical Nat.eq_dec w) (law c)) then true else false).

Hypothesis some_samples : (0 < m)%nat.

Lemma straying_is_rare d y : 0 < y -> (length possible <= d)%nat ->
  rare (size c) (law c) (fun w => off_support_or_far (kl_level d y) (firstn m w) = true) (exp (- y)).
Proof.
  intros Hy small.
  set (bad w := if Rlt_dec (kl_level (length possible) y) (INR m * kl possible (empirical Nat.eq_dec w) (law c)) then 1
    else 0).
  eapply rare_weaken; [| | apply rare_or;
    [apply (impossible_is_rare _ _ possible is_law) | apply (first_samples_rare bad)]].
  - intros w [full%Nat.eqb_eq [(x & Hx & absent)%existsb_exists | far]%orb_prop]%andb_prop.
    + left. intros inside. destruct in_dec as [|[]]; [easy|]. apply inside.
      rewrite <- (firstn_skipn m w). auto using in_or_app.
    + right. split; [easy|]. unfold bad. rewrite empirical_of_rev.
      pose proof (kl_level_monotone _ _ y Hy (conj support_inhabited small)). repeat destruct Rlt_dec; (easy || lra).
  - rewrite Rplus_0_l. apply kl_tail; [apply NoDup_filter, seq_NoDup | apply support_dist | easy | easy].
  - intros x Hx positive. now apply in_support.
  - intros w. unfold bad. destruct Rlt_dec; lra.
Qed.

Lemma close_unless_straying level w :
  length w = m -> off_support_or_far level w = false -> close_to_law (level / INR m) w.
Proof.
  intros full. unfold off_support_or_far. rewrite full, Nat.eqb_refl. intros [none near]%orb_false_elim.
  assert (inside : forall x, In x w -> In x values /\ 0 < law c x).
  { intros x Hx. apply in_support. destruct (in_dec Nat.eq_dec x possible) eqn:test; [easy|].
    rewrite (proj2 (existsb_exists _ _)) in none; [easy|]. exists x. now rewrite test. }
  split; [apply empirical_dist; [apply seq_NoDup | intros x; apply inside | lia]|]. split.
  - intros x _ zero. apply empirical_unseen. intros Hx%inside. lra.
  - replace (kl values _ _) with (kl possible (empirical Nat.eq_dec w) (law c)).
    + apply lt_0_INR in some_samples. destruct Rlt_dec; [easy|].
      apply (Rmult_le_reg_l (INR m)); [easy|]. replace (INR m * (level / INR m)) with level by (field; lra). lra.
    + apply sum_filter. intros x _. destruct (Rlt_dec 0) as [|impossible]; [easy|]. intros _.
      rewrite empirical_unseen; [ring|]. intros Hx. apply impossible, inside, Hx.
Qed.
End Component.

(** * The chain rule *)

Section Chain.
Context {St : Type} (size : nat -> nat) (estimate law : nat -> nat -> R) (cost : nat -> R).
Implicit Type t : tree St.

Definition path_cost t y : R := sum (draws t y) (fun draw => cost (fst draw)).

Definition close_nodes : tree St -> Prop := all_nodes (fun from =>
  dist (branches size from) (law_at estimate from) /\ dist (branches size from) (law_at law from) /\
  kl_within (branches size from) (law_at estimate from) (law_at law from)
    match from with Known _ => 0 | Component c => cost c end).

Lemma close_lawful t : close_nodes t -> lawful size estimate t /\ lawful size law t.
Proof. intros close. split; revert close; apply all_nodes_weaken; tauto. Qed.

Lemma chain_rule t : close_nodes t ->
  kl_within (paths size t) (path_chance estimate t) (path_chance law t) (tree_mean size estimate t (path_cost t)).
Proof.
  induction t as [|from branch IH].
  { intros _. rewrite mean_leaf. apply (kl_within_self _ (fun _ => 1)). }
  intros [(Hq & Hp & finite & small) below]. pose proof (fun x => IH x (below x)) as later.
  pose proof (fun x => path_dist size _ _ (proj1 (close_lawful _ (below x)))) as Hq'.
  pose proof (fun x => path_dist size _ _ (proj2 (close_lawful _ (below x)))) as Hp'. split.
  - intros y (x & rest & -> & Hx & Hrest)%in_paths_node. simpl.
    intros [zero | zero]%Rmult_integral; [rewrite finite | rewrite (proj1 (later x))]; auto; ring.
  - set (own := match from with Known _ => 0 | Component c => cost c end) in *.
    unfold kl at 1. rewrite sum_paths_node, mean_node.
    apply Rle_trans with (sum (branches size from) (fun x =>
      law_at estimate from x * ln (law_at estimate from x / law_at law from x) - law_at estimate from x * own
      + law_at estimate from x * tree_mean size estimate (branch x) (fun y => path_cost (Node from branch) (x :: y)))).
    2: { rewrite sum_add, sum_sub, (mean_const _ _ own Hq). unfold kl in small. lra. }
    apply sum_le. intros x Hx. cbn [path_chance]. erewrite sum_ext_in.
    2: { intros y Hy. apply kl_term_of_product;
           [apply Hq | apply Hp | apply Hq' | apply Hp' | auto | now apply later]. }
    rewrite sum_add, !sum_scale, (proj2 (Hq' x)).
    replace (tree_mean _ _ _ _) with (own + tree_mean size estimate (branch x) (path_cost (branch x))).
    + pose proof (Rmult_le_compat_l _ _ _ (proj1 Hq x) (proj2 (later x))) as deeper. unfold kl in deeper. lra.
    + rewrite <- (mean_const _ _ own (Hq' x)). unfold tree_mean. rewrite <- sum_add. apply sum_ext. intros y.
      unfold path_cost, own. destruct from; simpl; ring.
Qed.

Lemma within_path_costs t kappa : close_nodes t ->
  (forall y, In y (paths size t) -> 0 < path_chance law t y -> path_cost t y <= kappa) ->
  trees_within size estimate law kappa t.
Proof.
  intros close cheap. destruct (close_lawful t close) as [Hq%path_dist Hp%path_dist].
  destruct (chain_rule t close) as [finite small]. do 3 (split; [easy|]). eapply Rle_trans; [exact small|].
  rewrite <- (mean_const _ _ kappa Hq). apply sum_le. intros y Hy. destruct (proj1 Hp y) as [positive | zero].
  - apply Rmult_le_compat_l; [apply Hq | auto].
  - rewrite finite by auto. lra.
Qed.

(** A possible path of a cut tree is the start of a possible path of the whole tree. *)
Lemma cut_path_extends full cap t : lawful size law t ->
  forall y, In y (paths size (cut full cap t)) -> 0 < path_chance law (cut full cap t) y ->
  exists z more, In z (paths size t) /\ 0 < path_chance law t z /\ draws t z = draws (cut full cap t) y ++ more.
Proof.
  induction t as [|from branch IH]; intros laws y Hy positive; [now exists y, []|].
  cbn [cut] in *. destruct (match from with Known _ => true | Component c => full c end).
  - apply in_paths_node in Hy as (x & rest & -> & Hx & Hrest). destruct laws as [here below]. simpl in positive.
    destruct (proj1 here x) as [first | zero]; [|rewrite <- zero in positive; lra].
    destruct (IH x (below x) rest Hrest) as (z & more & Hz & later & same); [nra|]. exists (x :: z), more.
    split; [apply in_paths_node; eauto|]. split; [simpl; nra|]. destruct from; simpl; now rewrite same.
  - destruct (law_has_support _ _ (path_dist size law _ laws)) as (z & Hz & later).
    now exists z, (draws (Node from branch) z).
Qed.
End Chain.

Lemma cut_nodes {St} (ok ok' : source -> Prop) full cap (t : tree St) :
  (forall from, ok from -> match from with Known _ => true | Component c => full c end = true -> ok' from) ->
  all_nodes ok t -> all_nodes ok' (cut full cap t).
Proof.
  intros implies. induction t as [|from branch IH]; [easy|]. intros [here below]. cbn [cut].
  specialize (implies from here). destruct (match from with Known _ => true | Component c => full c end); simpl; auto.
Qed.

Lemma drawn_components {St} size N (t : tree St) : proper_tree size N t ->
  forall y draw, In draw (draws t y) -> (fst draw < N)%nat.
Proof.
  induction t as [|from branch IH]; [easy|]. intros [here below] [|x y] draw; destruct from; simpl; try easy.
  - apply IH, below.
  - intros [<- | later]; [easy | revert later; apply IH, below].
Qed.

(** At most [k] of the draws cost anything, and each of those at most kappa / k. *)
Lemma few_costly_draws {A} (costly : A -> bool) cost k kappa xs : 0 <= kappa ->
  (forall x, In x xs -> if costly x then INR k * cost x <= kappa else cost x <= 0) ->
  (length (filter costly xs) <= k)%nat -> sum xs cost <= kappa.
Proof.
  intros Hkappa each few. enough (sum xs cost <= INR (length (filter costly xs)) * (kappa / INR k)) as total.
  { destruct (Nat.eq_dec k 0) as [-> | some]; [apply Nat.le_0_r in few; rewrite few in total; simpl in total; lra|].
    assert (0 < INR k) by (apply lt_0_INR; lia). apply le_INR in few. eapply Rle_trans; [exact total|].
    apply Rle_trans with (INR k * (kappa / INR k)); [|right; field; lra].
    apply Rmult_le_compat_r; [now apply Rle_mult_inv_pos | easy]. }
  induction xs as [|x xs IH]; [simpl; lra|]. pose proof (each x (in_eq _ _)) as first.
  specialize (IH (fun y Hy => each y (in_cons _ _ _ Hy))). cbn [filter sum] in *.
  destruct (costly x); [|specialize (IH few); lra]. cbn [length] in *. rewrite S_INR. specialize (IH ltac:(lia)).
  assert (0 < INR k) by (apply lt_0_INR; lia). enough (cost x <= kappa / INR k) by lra.
  apply (Rmult_le_reg_l (INR k)); [easy|]. now replace (INR k * (kappa / INR k)) with kappa by (field; lra).
Qed.

Theorem tree_kl_step : tree_kl_step_statement.
Proof.
  intros St Ac states actions outcomes size law trees N d k m gamma top delta kappa start agent restart x
    Hdelta Hkappa model [supports depth] enough run_ok. pose proof (proj1 model) as laws.
  set (stray c w := off_support_or_far size law c (m c) (x c) (firstn (m c) w)).
  exists (fun h => existsb (fun c => stray c (outcomes_of c (run_draws size law trees start h))) (seq 0 N)). split.
  - intros horizon. eapply Rle_trans.
    + apply (rarely_gathered size law _ _ (run_draws size law trees start) (seq 0 N)
               (fun c w => stray c w = true) (fun _ => delta / (2 * INR N))).
      * now apply run_gathers with (N := N).
      * intros c [_ Hc]%in_seq. assert (1 <= INR N) by (apply (le_INR 1); lia).
        assert (odds : 1 < 2 * INR N / delta) by (apply (Rmult_lt_reg_r delta); [|field_simplify]; lra).
        eapply rare_weaken; [intros w far; exact far | | apply straying_is_rare; auto; [now apply enough|]].
        -- rewrite exp_Ropp, exp_ln by lra. right. field. lra.
        -- rewrite <- ln_1. apply ln_increasing; lra.
      * intros h. apply existsb_exists.
    + rewrite sum_const, seq_length. destruct (Req_dec (INR N) 0) as [-> |]; [lra | right; now field].
  - intros h _ none drawn.
    assert (close : forall c, (c < N)%nat -> is_full m drawn c = true ->
              close_to_law size law c (x c / INR (m c)) (kept_outcomes m drawn c)).
    { intros c Hc full%Nat.eqb_eq. apply close_unless_straying; [now apply enough | easy|].
      apply not_true_is_false. intros far. rewrite (proj2 (existsb_exists _ _)) in none; [easy|].
      exists c. split; [apply in_seq; lia | exact far]. }
    split; [intros c Hc full; now apply close|]. intros s a Hs Ha.
    assert (proper : proper_tree size N (trees s a)) by apply model.
    apply (within_path_costs size _ law (fun c => x c / INR (m c))).
    + revert proper. apply cut_nodes. intros [chances | c] here full.
      * split; [easy|]. split; [easy | apply kl_within_self].
      * destruct (close c here full). split; [easy|]. split; [now apply laws | easy].
    + intros y Hy positive.
      destruct (cut_path_extends size law _ _ _ (model_lawful _ _ _ _ _ model s a) y Hy positive)
        as (z & more & Hz & later & same).
      specialize (depth s a z Hs Ha Hz later). rewrite same, filter_app, app_length in depth.
      apply (few_costly_draws (fun draw => 2 <=? d (fst draw)) _ k); [easy | | unfold planning_tree; lia].
      intros [c v] drew. assert (Hc : (c < N)%nat).
      { apply (drawn_components size N _ proper z (c, v)). rewrite same. auto using in_or_app. }
      cbn [fst]. destruct (Nat.leb_spec 2 (d c)); [now apply enough|].
      pose proof (support_inhabited size law c (laws c Hc)). specialize (supports c Hc).
      unfold x. replace (d c) with 1%nat by lia. simpl. lra.
Qed.
