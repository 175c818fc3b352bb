(** The samples that an agent keeps. The first c samples of a component behave like independent ones,
    however actions are chosen, so tail bounds for independent samples hold throughout a run. *)
From Coq Require Import Lra Lia Bool FunctionalExtensionality.
From Pacmdp Require Import Proofs.Sums Proofs.Values Proofs.Ville Proofs.Frequencies Proofs.Strays.
From Pacmdp Require Import Proofs.Runs Proofs.Escapes Proofs.Mistakes Proofs.FactoredModel.
From Pacmdp Require Import Statements.Basics Statements.Frequencies Statements.Divergence.
From Pacmdp Require Import Statements.Runs Statements.Mistakes Statements.Factored.

(** The L1 error that [c] samples exceed with chance [1 / odds] is this width over sqrt c. *)
Definition odds_width (d : nat) (odds : R) : R := sqrt (2 * ln odds + 2 * INR d * ln 2).

Lemma odds_width_spec d odds c : 1 < odds -> (0 < c)%nat ->
  let eps := odds_width d odds / sqrt (INR c) in
  0 < eps /\ 2 ^ d * exp (- (INR c * eps ^ 2 / 2)) = / odds.
Proof.
  intros Hodds Hc%lt_0_INR eps. pose proof (sqrt_lt_R0 _ Hc) as Hroot.
  assert (Hsquare : 0 < 2 * ln odds + 2 * INR d * ln 2).
  { assert (0 < ln odds) by (rewrite <- ln_1; apply ln_increasing; lra).
    pose proof ln_lt_2; pose proof (Rmult_le_pos _ (ln 2) (pos_INR d)); lra. }
  split; [apply Rdiv_lt_0_compat; [apply sqrt_lt_R0, Hsquare | exact Hroot]|].
  replace (INR c * eps ^ 2 / 2) with (ln odds + INR d * ln 2).
  - rewrite <- ln_pow, exp_Ropp, exp_plus, !exp_ln by (try apply pow_lt; lra).
    field; split; [|apply pow_nonzero]; lra.
  - unfold eps, odds_width; rewrite <- sqrt_div_alt, pow2_sqrt; [field; lra | | exact Hc].
    left; apply Rdiv_lt_0_compat; assumption.
Qed.

Lemma sum_gains {A} (xs : list A) f g x : (forall y, f y <= g y) -> In x xs -> f x + 1 <= g x ->
  sum xs f + 1 <= sum xs g.
Proof.
  intros grows Hx gain. enough (g x - f x <= sum xs (fun y => g y - f y)) by (rewrite sum_sub in *; lra).
  apply (term_le_sum xs (fun y => g y - f y)); [|easy]. intros y. specialize (grows y). lra.
Qed.

Section Samples.
Context {St Ac : Type} (F : factored_mdp St Ac) (states : list St) (actions : list Ac) (m : nat -> nat).
Hypothesis formed : well_formed F states actions.
Local Notation n := (factor_count F).
Local Notation N := (component_total F).

Lemma kept_length past i j : (length (kept F m past i j) <= m i)%nat.
Proof.
  induction past as [|[[s a] w] past IH]; simpl; [lia|].
  destruct (_ && _) eqn:room; [|easy]. now apply andb_prop in room as [_ room%Nat.ltb_lt].
Qed.

Lemma kept_at_known_pair past s a w : known_pair F m (kept F m past) s a = true ->
  kept F m ((s, a, w) :: past) = kept F m past.
Proof.
  rewrite known_pair_true. intros full. extensionality i. extensionality j. cbn [kept].
  destruct (Nat.ltb_spec i n) as [Hi|]; [|easy]. destruct (Nat.eqb_spec (dependency F s a i) j) as [<-|]; [|easy].
  now rewrite <- (full i Hi), Nat.ltb_irrefl.
Qed.

Definition stored (K : samples) : R :=
  sum (factors F) (fun i => sum (seq 0 (component_count F i)) (fun j => INR (length (K i j)))).

Lemma stored_le past : stored (kept F m past) <= sample_total F m.
Proof.
  apply sum_le. intros i _. rewrite <- (seq_length (component_count F i) 0) at 2. rewrite <- sum_const.
  apply sum_le. intros j _. apply le_INR, kept_length.
Qed.

Lemma stored_grows past s a w : In s states -> In a actions -> known_pair F m (kept F m past) s a = false ->
  stored (kept F m past) + 1 <= stored (kept F m ((s, a, w) :: past)).
Proof.
  intros Hs Ha unknown.
  assert (grows : forall i j, INR (length (kept F m past i j)) <= INR (length (kept F m ((s, a, w) :: past) i j))).
  { intros i j. apply le_INR. simpl. destruct (_ && _); simpl; lia. }
  assert (exists i, In i (factors F) /\ count_at F (kept F m past) s a i <> m i) as (i & Hi & short).
  { unfold known_pair in unknown. induction (factors F) as [|i rest IH]; [easy|].
    apply andb_false_elim in unknown as [short%Nat.eqb_neq | later]; [exists i | destruct (IH later) as (k & ? & ?); exists k];
      simpl; auto. }
  apply (sum_gains _ _ _ i); [intros k; apply sum_le; auto | easy|]. apply in_factors in Hi.
  apply (sum_gains _ _ _ (dependency F s a i)); [auto | apply in_seq; split; [lia | now apply formed]|].
  pose proof (kept_length past i (dependency F s a i)). unfold count_at in short.
  cbn [kept]. rewrite Nat.eqb_refl, !(proj2 (Nat.ltb_lt _ _)) by lia. cbn [andb length]. rewrite S_INR. lra.
Qed.

(** * One run *)

Section Run.
Context {Out : Type} (outcomes : list Out) (E : world St Ac Out) (shown : Out -> list nat) (start : St).
Hypothesis real : realises F states outcomes E shown.
Local Notation steps := (all_steps states actions outcomes).
Local Notation now := (state_after E start).
Local Notation held h := (kept F m (experience E shown start h)).

Lemma kept_proper h : incl h steps -> proper_samples F (held h).
Proof.
  intros Hh i j Hi. induction h as [|x h IH]; [apply incl_nil_l|].
  apply incl_cons_inv in Hh as [(_ & Ho & _)%in_all_steps Hh]. simpl. destruct (_ && _); [apply incl_cons|]; auto.
  apply (factor_of_in _ n); [easy|]. now apply (proj2 real start (taken x)).
Qed.

(** An escape is a step at a pair that is not known. *)
Definition at_unknown_pair (h : list (step St Ac Out)) (x : step St Ac Out) : bool :=
  negb (known_pair F m (held h) (now h) (taken x)).

Variables (agent : list (step St Ac Out) -> Ac -> R) (restart : list (step St Ac Out) -> Ac -> Out -> St -> R).
Hypothesis run_ok : proper_run states actions start agent restart.
Local Notation law := (step_law E start agent restart).
Let lawful : kernel steps law := step_kernel states actions outcomes E start agent restart (proj1 real) run_ok.

Lemma few_escapes h : incl h steps -> INR (escapes_in at_unknown_pair h) <= sample_total F m.
Proof.
  intros Hh. eapply Rle_trans; [|apply (stored_le (experience E shown start h))].
  induction h as [|x h IH]; [apply sum_nonneg; intros; apply sum_nonneg; intros; apply pos_INR|].
  apply incl_cons_inv in Hh as [(Ha & _)%in_all_steps Hh]. specialize (IH Hh).
  cbn [escapes_in experience]. rewrite plus_INR. unfold at_unknown_pair at 1. destruct known_pair eqn:known.
  - rewrite kept_at_known_pair by easy. simpl INR at 1. lra.
  - eapply Rle_trans; [|apply stored_grows; try easy]; [simpl INR at 1; lra|].
    apply (state_after_in states actions outcomes E start agent restart (proj1 real) run_ok), Hh.
Qed.

(** A supermartingale of independent samples remains one when it is read on the kept samples. *)
Lemma kept_supermartingale i j (M : list nat -> R) h : (i < n)%nat ->
  (forall w, sum (factor_values F i) (fun v => component_law F i j v * M (v :: w)) <= M w) ->
  sum steps (fun x => law h x * M (held (x :: h) i j)) <= M (held h i j).
Proof.
  intros Hi falls. cbn [experience]. set (past := experience E shown start h).
  rewrite (step_mean states actions outcomes E start agent restart run_ok h
             (fun a o => M (kept F m ((now h, a, shown o) :: past) i j))).
  apply mean_le_const; [apply run_ok|]. intros a _. destruct (proj2 real (now h) a) as (_ & tuple & _).
  rewrite (tuple (fun w => M (kept F m ((now h, a, w) :: past) i j))). cbn [kept].
  destruct (_ && _) eqn:used; [|right; now apply mean_const, (true_row_dist F states actions)].
  apply andb_prop in used as [[_ used%Nat.eqb_eq]%andb_prop _]. unfold value_tuples, true_rows.
  rewrite (factor_mean _ _ n i (fun v => M (v :: kept F m past i j))), used;
    [apply falls | now apply (true_factor_laws F states actions) | easy].
Qed.

(** The chance that the missing samples will complete a bad sequence is a supermartingale. *)
Lemma kept_as_independent i j c bad bound : (i < n)%nat ->
  expect (factor_values F i) (iid (component_law F i j)) c (fun w => indicator (bad w)) [] <= bound ->
  always_except steps law bound (fun h => length (held h i j) = c -> bad (held h i j) = false).
Proof.
  intros Hi rare. assert (HP : dist (factor_values F i) (component_law F i j)) by apply formed.
  set (risk w := if length w <=? c
        then expect (factor_values F i) (iid (component_law F i j)) (c - length w) (fun w => indicator (bad w)) w
        else 0).
  assert (nonneg : forall w, 0 <= risk w).
  { intros w. unfold risk. destruct (_ <=? _); [|lra].
    apply expect_nonneg; [now apply iid_kernel | intros; apply indicator_range]. }
  exists (fun h => (length (held h i j) =? c) && bad (held h i j)). split.
  - intros horizon. rewrite <- (Rmult_1_l (hit _ _ _ _ _)).
    eapply Rle_trans; [apply (ville steps law (fun h => risk (held h i j)) 1 _ lawful); [easy | |]|].
    + intros h. apply kept_supermartingale; [easy|]. intros w. unfold risk at 1. cbn [length].
      destruct (Nat.leb_spec (S (length w)) c); [|now rewrite mean_const].
      unfold risk. rewrite (proj2 (Nat.leb_le _ _)) by lia.
      replace (c - length w)%nat with (S (c - S (length w))) by lia. apply Rle_refl.
    + intros h [full%Nat.eqb_eq is_bad]%andb_prop. unfold risk. rewrite full, Nat.leb_refl, Nat.sub_diag.
      simpl. rewrite is_bad. apply Rle_refl.
    + unfold risk. simpl. now rewrite Nat.sub_0_r.
  - intros h _ fine full%Nat.eqb_eq. now rewrite full in fine.
Qed.
End Run.

(** * Events of all runs *)

Lemma samples_stay_weaken delta (good better : samples -> Prop) :
  (forall K, proper_samples F K -> (forall i j, length (K i j) <= m i)%nat -> better K -> good K) ->
  samples_stay F states actions m delta better -> samples_stay F states actions m delta good.
Proof.
  intros weaker stay Out outcomes E shown start agent restart real run_ok.
  eapply always_except_weaken; [|now apply (stay Out outcomes E shown)]. intros h [Hh _].
  apply weaker; [now apply (kept_proper outcomes) | apply kept_length].
Qed.

(** The union bound is over the components, and over the counts that matter for each factor. *)
Section Union.
Variables (counts : nat -> list nat) (delta : R).
Hypothesis Hdelta : 0 < delta < 1.
Hypothesis some_counts : forall i, (i < n)%nat -> counts i <> [] /\ forall c, In c (counts i) -> (0 < c)%nat.

Definition odds (i : nat) : R := N * INR (length (counts i)) / delta.

Definition at_counts (good : nat -> nat -> list nat -> Prop) (K : samples) : Prop :=
  forall i j, (i < n)%nat -> (j < component_count F i)%nat -> In (length (K i j)) (counts i) -> good i j (K i j).

Lemma counts_pos i : (i < n)%nat -> 1 <= INR (length (counts i)).
Proof. intros [some _]%some_counts. apply (le_INR 1). destruct (counts i); [easy | simpl; lia]. Qed.

Lemma odds_above_one i : (i < n)%nat -> 1 < odds i.
Proof.
  intros some%counts_pos. pose proof (component_total_pos F states actions formed). apply below_quotient; nra.
Qed.

Lemma samples_rarely_bad bad :
  (forall i j c, (i < n)%nat -> (0 < c)%nat ->
     expect (factor_values F i) (iid (component_law F i j)) c (fun w => indicator (bad i j w)) [] <= / odds i) ->
  samples_stay F states actions m delta (at_counts (fun i j w => bad i j w = false)).
Proof.
  intros rare Out outcomes E shown start agent restart real run_ok.
  pose proof (step_kernel states actions outcomes E start agent restart (proj1 real) run_ok) as lawful.
  pose proof (component_total_pos F states actions formed) as HN.
  replace delta
    with (sum (factors F) (fun i => sum (seq 0 (component_count F i)) (fun _ => sum (counts i) (fun _ => / odds i)))).
  - eapply always_except_weaken; cycle 1.
    + apply (always_except_all _ _ lawful _ _ (fun i h => forall j, In j (seq 0 (component_count F i)) ->
               forall c, In c (counts i) -> let w := kept F m (experience E shown start h) i j in
               length w = c -> bad i j w = false)).
      intros i Hi%in_factors. apply (always_except_all _ _ lawful). intros j _.
      apply (always_except_all _ _ lawful). intros c Hc.
      apply kept_as_independent; try easy. apply rare; [|apply (some_counts i)]; easy.
    + intros h _ fine i j Hi%in_factors Hj Hc. apply (fine i Hi j) with (2 := Hc); [apply in_seq; lia | easy].
  - rewrite (sum_ext_in _ _ (fun i => INR (component_count F i) * (delta / N))).
    + rewrite sum_scale_r. fold N. field. lra.
    + intros i some%in_factors%counts_pos. rewrite !sum_const, seq_length. unfold odds. field. lra.
Qed.

Lemma l1_errors_stay_small : samples_stay F states actions m delta (at_counts (fun i j w =>
  l1 (factor_values F i) (component_law F i j) (empirical Nat.eq_dec w)
    <= odds_width (value_count F i) (odds i) / sqrt (INR (length w)))).
Proof.
  eapply samples_stay_weaken; [|apply (samples_rarely_bad (fun i j w =>
    exceeds (l1 (factor_values F i) (component_law F i j) (empirical Nat.eq_dec w))
            (odds_width (value_count F i) (odds i) / sqrt (INR (length w)))))].
  - intros K _ _ fine i j Hi Hj Hc. now apply exceeds_false, fine.
  - intros i j c Hi Hc. assert (HP : dist (factor_values F i) (component_law F i j)) by apply formed.
    destruct (odds_width_spec (value_count F i) (odds i) c (odds_above_one i Hi) Hc) as [wide <-].
    pose proof (frequency_l1_tail _ Nat.eq_dec (factor_values F i) _ c _ (seq_NoDup _ _) HP Hc wide) as tail.
    rewrite (seq_length _ _ : length (factor_values F i) = _) in tail. eapply Rle_trans; [|exact tail].
    apply expect_le_reachable; [now apply iid_kernel|]. intros w size _. rewrite app_nil_r, size.
    unfold exceeds. destruct Rlt_dec, Rle_dec; simpl; lra.
Qed.

Lemma divergences_stay_small : samples_stay F states actions m delta (at_counts (fun i j w =>
  kl_within (factor_values F i) (empirical Nat.eq_dec w) (component_law F i j)
    (kl_level (value_count F i) (ln (odds i)) / INR (length w)))).
Proof.
  eapply samples_stay_weaken; [|apply (samples_rarely_bad (fun i j =>
    strays Nat.eq_dec (factor_values F i) (component_law F i j) (kl_level (value_count F i) (ln (odds i)))))].
  - intros K _ _ fine i j Hi Hj Hc.
    apply close_unless_strays; [apply seq_NoDup | now apply (some_counts i) | now apply fine].
  - intros i j c large%odds_above_one Hc. rewrite <- (exp_ln (odds i)) at 1 by lra. rewrite <- exp_Ropp.
    rewrite <- (seq_length (value_count F i) 0).
    apply strays_rarely; [apply seq_NoDup | apply formed | easy | rewrite <- ln_1; apply ln_increasing; lra].
Qed.
End Union.
End Samples.
