(** Bet on each draw by Laplace's rule. The product of the bets, over the true likelihood, is a
    supermartingale from 1, and it is one over Robbins' level. *)
From Coq Require Import Arith Classical_Prop.
From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Trees Statements.Confidence.
From Pacmdp Require Import Proofs.Sums Proofs.Trees Proofs.TreeSamples.

(** * The level *)

Lemma choose_pos n k : 0 < C n k.
Proof. apply Rdiv_lt_0_compat; [|apply Rmult_lt_0_compat]; apply INR_fact_lt_0. Qed.

Lemma level_nonneg n k p : 0 <= p <= 1 -> 0 <= robbins_level n k p.
Proof.
  intros Hp. pose proof (choose_pos n k). pose proof (pos_INR n).
  apply Rmult_le_pos; [apply Rmult_le_pos; [nra|]|]; apply pow_le; lra.
Qed.

Lemma level_flip n k p : (k <= n)%nat -> robbins_level n (n - k) (1 - p) = robbins_level n k p.
Proof.
  intros Hk. unfold robbins_level. rewrite <- pascal_step1 by easy.
  replace (n - (n - k))%nat with k by lia. replace (1 - (1 - p)) with p by ring. ring.
Qed.

Lemma level_hit n k p : robbins_level (S n) (S k) p = robbins_level n k p * p * (INR n + 2) / (INR k + 1).
Proof.
  unfold robbins_level, C. cbn [Nat.sub pow]. rewrite !fact_simpl, !mult_INR, !S_INR.
  pose proof (pos_INR k). field. repeat split; try apply INR_fact_neq_0. lra.
Qed.

Lemma level_miss n k p : (k <= n)%nat ->
  robbins_level (S n) k p = robbins_level n k p * (1 - p) * (INR n + 2) / (INR n - INR k + 1).
Proof.
  intros Hk. rewrite <- level_flip, Nat.sub_succ_l, level_hit, level_flip, minus_INR by lia. reflexivity.
Qed.

Lemma level_start p : robbins_level 0 0 p = 1.
Proof. unfold robbins_level, C. simpl. field. Qed.

(** * One outcome *)

Section Bets.
Variable alpha : R.
Hypothesis small : 0 < alpha < 1.

(** A level of 0 has chance 0, and any value will do there. *)
Definition wealth (level : R) : R := if Req_EM_T level 0 then 1 else alpha / level.

Lemma wealth_nonneg level : 0 <= level -> 0 <= wealth level.
Proof. intros H. unfold wealth. destruct Req_EM_T; [lra | apply Rle_mult_inv_pos; lra]. Qed.

Lemma one_bet level p total share : 0 < level -> 0 <= p -> 0 < total -> 0 < share ->
  p * wealth (level * p * total / share) <= wealth level * (share / total).
Proof.
  intros Hlevel [Hp | <-] Htotal Hshare.
  - assert (0 < level * p * total / share) by (apply Rdiv_lt_0_compat; [repeat apply Rmult_lt_0_compat|]; easy).
    unfold wealth. repeat destruct Req_EM_T; try lra. right. field. lra.
  - rewrite Rmult_0_l. apply Rmult_le_pos; [apply wealth_nonneg | apply Rle_mult_inv_pos]; lra.
Qed.

Lemma wealth_step n k p : (k <= n)%nat -> 0 <= p <= 1 ->
  p * wealth (robbins_level (S n) (S k) p) + (1 - p) * wealth (robbins_level (S n) k p)
  <= wealth (robbins_level n k p).
Proof.
  intros Hk Hp. rewrite level_hit, level_miss by easy. apply le_INR in Hk. pose proof (pos_INR k).
  destruct (level_nonneg n k p Hp) as [positive | <-]; [|unfold Rdiv; rewrite !Rmult_0_l; lra].
  eapply Rle_trans; [apply Rplus_le_compat; apply one_bet; lra|]. right. field. lra.
Qed.

Definition outside (p : nat -> R) (x : nat) (w : list nat) : Prop :=
  robbins_level (length w) (count_occ Nat.eq_dec w x) (p x) <= alpha.

Lemma outside_is_rare n p x : dist (seq 0 n) p -> In x (seq 0 n) -> rare n p (outside p x) alpha.
Proof.
  intros law Hx. assert (Hp : 0 <= p x <= 1).
  { split; [apply law|]. rewrite <- (proj2 law). apply term_le_sum; [apply law | easy]. }
  exists (fun w => wealth (robbins_level (length w) (count_occ Nat.eq_dec w x) (p x))). repeat split.
  - intros w. eapply Rle_trans; [right | apply wealth_step; [apply count_occ_bound | easy]].
    set (won := wealth (robbins_level (S _) (S _) _)). set (lost := wealth (robbins_level (S _) _ _)).
    rewrite (sum_ext _ _ (fun y => p y * lost + (p y * (won - lost)) * if Nat.eq_dec y x then 1 else 0)).
    + rewrite sum_add, mean_const, (sum_point Nat.eq_dec _ (fun y => p y * _)); auto using seq_NoDup. ring.
    + intros y. rewrite app_length, count_occ_app, Nat.add_1_r. cbn [count_occ].
      destruct Nat.eq_dec; rewrite ?Nat.add_1_r, ?Nat.add_0_r; unfold won, lost; ring.
  - intros w. now apply wealth_nonneg, level_nonneg.
  - intros w low. unfold outside in low. pose proof (level_nonneg (length w) (count_occ Nat.eq_dec w x) _ Hp).
    unfold wealth. destruct Req_EM_T; [lra|]. set (level := robbins_level _ _ _) in *.
    apply (Rmult_le_reg_r level); [lra|]. field_simplify; lra.
  - simpl. rewrite level_start. unfold wealth. destruct Req_EM_T; lra.
Qed.

(** * One component *)

Lemma two_counts w : incl w [0; 1]%nat -> (count_occ Nat.eq_dec w 0 + count_occ Nat.eq_dec w 1 = length w)%nat.
Proof.
  induction w as [|x w IH]; [easy|]. intros [[<- | [<- | []]] rest%IH]%incl_cons_inv; simpl; lia.
Qed.

Lemma sure_count w : incl w [O] -> count_occ Nat.eq_dec w O = length w.
Proof. induction w as [|x w IH]; [easy|]. intros [[<- | []] rest%IH]%incl_cons_inv. simpl. lia. Qed.

Lemma some_outside_is_rare n p : dist (seq 0 n) p ->
  rare n p (fun w => exists x, In x (seq 0 n) /\ outside p x w) (alpha * tests_for n).
Proof.
  intros law. pose proof (impossible_is_rare n p (seq 0 n) law (fun x Hx _ => Hx)) as listed.
  pose proof (proj2 law) as total.
  unfold tests_for. destruct n as [|[|[|n]]]; [simpl in total; lra | | |].
  - revert listed. apply rare_weaken; [|lra]. intros w (x & [<- | []] & low) inside. simpl in total.
    unfold outside, robbins_level, C in low. replace (p O) with 1 in low by lra.
    rewrite sure_count, Nat.sub_diag, pow1 in low by easy. simpl in low.
    rewrite Rmult_1_r, Rmult_1_r, Rmult_1_r in low. unfold Rdiv in low. rewrite Rinv_r in low by apply INR_fact_neq_0.
    pose proof (pos_INR (length w)). lra.
  - eapply rare_weaken; [| | apply (rare_or _ _ _ _ _ _ listed (outside_is_rare _ p O law (in_eq _ _)))]; [|lra].
    intros w (x & [<- | [<- | []]] & low); [now right|]. apply imply_to_or. intros counts%two_counts.
    unfold outside in *. rewrite <- level_flip by lia. simpl in total. replace (1 - p O) with (p 1%nat) by lra.
    now replace (length w - count_occ Nat.eq_dec w O)%nat with (count_occ Nat.eq_dec w 1%nat) by lia.
  - eapply rare_weaken; [| | apply rare_some; intros x; apply outside_is_rare, law]; [easy|].
    rewrite seq_length. lra.
Qed.

Lemma leaves_interval_outside law drawn c x :
  leaves_interval law alpha drawn c x = true -> outside (law c) x (outcomes_of c drawn).
Proof. unfold leaves_interval, outside. destruct Rlt_dec; [discriminate | auto using Rnot_lt_le]. Qed.

Lemma box_rarely_left {A} size law N (xs : list A) p drawn horizon :
  proper_laws size N law -> gathers size law xs p drawn ->
  hit xs p (fun h => leaves_box size law alpha N (drawn h)) horizon [] <= alpha * test_count size N.
Proof.
  intros laws process. unfold test_count. rewrite <- sum_scale.
  apply (rarely_gathered size law xs p drawn _ (fun c w => exists x, In x (seq 0 (size c)) /\ outside (law c) x w)).
  - easy.
  - intros c [_ Hc]%in_seq. now apply some_outside_is_rare, laws.
  - intros h (c & Hc & (x & Hx & out%leaves_interval_outside)%existsb_exists)%existsb_exists. eauto.
Qed.
End Bets.

(** * Samplers *)

Lemma sampler_gathers {St Choice} size law (trees : Choice -> tree St) choices sampler :
  (forall j, lawful size law (trees j)) -> (forall h, dist choices (sampler h)) ->
  gathers size law (all_visits size trees choices) (visit_law law trees sampler) (gathered trees).
Proof.
  intros laws picks.
  assert (nested : forall h f, sum (all_visits size trees choices) (fun x => visit_law law trees sampler h x * f x)
            = sum choices (fun j => sampler h j * tree_mean size law (trees j) (fun y => f (j, y)))).
  { intros h f. unfold all_visits, tree_mean. rewrite sum_flat_map. apply sum_ext. intros j.
    rewrite sum_map, <- sum_scale. apply sum_ext. intros y. apply Rmult_assoc. }
  repeat split.
  - intros x. apply Rmult_le_pos; [apply picks | eapply path_dist, laws].
  - erewrite sum_ext by (intros; symmetry; apply Rmult_1_r). rewrite nested.
    erewrite sum_ext by (intros; rewrite tree_mean_const by easy; reflexivity). apply mean_const, picks.
  - intros c M falls h. rewrite nested. apply mean_le_const; [easy|]. intros j _. cbn [gathered].
    erewrite tree_mean_ext by (intros; rewrite outcomes_of_app; reflexivity). now apply tree_supermartingale.
Qed.

Theorem robbins_interval : robbins_interval_statement.
Proof.
  intros St Choice size law N trees choices sampler alpha small laws proper picks chance_of.
  pose proof (sampler_gathers size law trees choices sampler
                (fun j => proper_lawful size N law _ laws (proper j)) picks) as process.
  split; [|intros horizon; now apply box_rarely_left]. intros c x horizon Hc Hx. eapply Rle_trans.
  - apply (rarely_gathered size law _ _ _ [c] (fun c => outside alpha (law c) x) (fun _ => alpha) _ process).
    + intros c' [<- | []]. apply outside_is_rare; [easy | now apply laws | apply in_seq; lia].
    + intros h out%leaves_interval_outside. exists c. simpl. auto.
  - simpl. lra.
Qed.

Theorem robbins_on_runs : robbins_on_runs_statement.
Proof.
  intros St Ac size law N trees states actions outcomes start agent restart alpha small model run_ok horizon.
  apply box_rarely_left; [easy | apply model | now apply run_gathers with (N := N)].
Qed.

(** * The shape of the set *)

Lemma power_below_tangent x k : 0 <= x -> x ^ k <= exp (INR k * (x - 1)).
Proof.
  intros Hx. induction k as [|k IH]; [simpl; rewrite Rmult_0_l, exp_0; lra|].
  rewrite S_INR, Rmult_plus_distr_r, exp_plus, Rmult_1_l, Rmult_comm. simpl.
  apply Rmult_le_compat; auto using pow_le. pose proof (exp_ineq1_le (x - 1)). lra.
Qed.

Lemma level_rises n k p q : (k <= n)%nat -> (0 < n)%nat -> 0 <= p <= q -> q * INR n <= INR k ->
  robbins_level n k p <= robbins_level n k q.
Proof.
  intros Hk Hn%lt_0_INR [Hp [below | ->]] Hq; [|lra]. pose proof (le_INR _ _ Hk) as Hkn.
  unfold robbins_level. rewrite !(Rmult_assoc (_ * C n k)).
  apply Rmult_le_compat_l; [pose proof (choose_pos n k); nra|].
  destruct (Nat.eq_dec k n) as [-> | fewer]; [rewrite Nat.sub_diag, !Rmult_1_r; apply pow_incr; lra|].
  assert (INR k < INR n) by (apply lt_INR; lia). assert (q < 1) by nra.
  assert (0 <= p / q /\ 0 <= (1 - p) / (1 - q)) as [first second] by (split; apply Rle_mult_inv_pos; lra).
  assert (ratio : (p / q) ^ k * ((1 - p) / (1 - q)) ^ (n - k) <= 1).
  { eapply Rle_trans; [apply Rmult_le_compat; try apply power_below_tangent; auto using pow_le|].
    rewrite <- exp_plus, minus_INR by easy. eapply Rle_trans; [apply exp_le | right; apply exp_0].
    replace (_ + _) with (- ((q - p) * (INR k - q * INR n) / (q * (1 - q)))) by (field; lra).
    enough (0 <= (q - p) * (INR k - q * INR n) / (q * (1 - q))) by lra. apply Rle_mult_inv_pos; nra. }
  replace p with (p / q * q) at 1 by (field; lra). replace (1 - p) with ((1 - p) / (1 - q) * (1 - q)) by (field; lra).
  rewrite !Rpow_mult_distr. assert (0 <= q ^ k * (1 - q) ^ (n - k)) by (apply Rmult_le_pos; apply pow_le; lra). nra.
Qed.

Lemma level_next_count n j p : (j < n)%nat ->
  robbins_level n (S j) p * ((INR j + 1) * (1 - p)) = robbins_level n j p * ((INR n - INR j) * p).
Proof.
  intros Hj. unfold robbins_level. rewrite pascal_step3, S_INR, minus_INR by lia.
  replace (n - j)%nat with (S (n - S j)) by lia. simpl. pose proof (pos_INR j). field. lra.
Qed.

Lemma fewer_hits_are_rarer n k p j : (j <= k <= n)%nat -> 0 <= p <= 1 -> p * INR n = INR k ->
  robbins_level n j p <= robbins_level n k p.
Proof.
  intros [Hj Hk] Hp centre. assert (step : forall i, (i < k)%nat -> robbins_level n i p <= robbins_level n (S i) p).
  { intros i Hi. pose proof (level_next_count n i p ltac:(lia)) as ratio. pose proof (level_nonneg n (S i) p Hp).
    apply le_INR in Hi, Hk. rewrite S_INR in Hi. pose proof (pos_INR i).
    apply (Rmult_le_reg_r ((INR n - INR i) * p)); [nra|]. rewrite <- ratio. apply Rmult_le_compat_l; lra. }
  clear centre Hk. induction Hj as [|k Hj IH]; [lra|]. eapply Rle_trans; [apply IH | apply step]; auto.
Qed.

Theorem robbins_set_is_interval : robbins_set_is_interval_statement.
Proof.
  intros n k Hk Hn centre. pose proof (lt_0_INR _ Hn). pose proof (le_INR _ _ Hk). pose proof (pos_INR k).
  assert (mean : centre * INR n = INR k) by (unfold centre; field; lra). assert (0 <= centre <= 1) by nra. split.
  - (* The n + 1 counts have chances that sum to 1, and k is the likeliest. *)
    apply (Rmult_le_reg_r (INR (S n))); [apply lt_0_INR; lia|]. rewrite <- (sum_cte (robbins_level _ _ _)).
    rewrite <- (pow1 n) at 1. replace 1 with (centre + (1 - centre)) at 1 by ring.
    rewrite binomial, Rmult_comm, scal_sum. apply sum_Rle. intros j Hj.
    apply Rle_trans with (robbins_level n j centre); [rewrite S_INR; unfold robbins_level; lra|].
    destruct (le_lt_dec j k); [now apply fewer_hits_are_rarer|].
    rewrite <- (level_flip n j), <- (level_flip n k) by easy.
    apply fewer_hits_are_rarer; [lia | lra | rewrite minus_INR by easy; lra].
  - intros p q [left | right]; [apply level_rises; try easy; nra|].
    rewrite <- (level_flip n k p), <- (level_flip n k q) by easy.
    apply level_rises; [lia | easy | lra | rewrite minus_INR by easy; nra].
Qed.
