(** Tactics for generated files: they decide the hypotheses of the certificates of PEL and D-PEL, and compare the
    two agents' definition with a concrete run. Examples/EliminationBounds.v and Examples/Elimination.v use each. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs Statements.SequentialTest.
From Pacmdp Require Import Statements.Elimination Statements.Information Statements.EliminationBounds.
From Pacmdp Require Import Proofs.Sums Proofs.Intervals Proofs.Plausible.

(** * Certificates *)

Lemma power_by_logs gamma H level : 0 < gamma -> 0 < level -> IZR H * ln gamma <= ln level -> powerRZ gamma H <= level.
Proof. intros Hg Hl small%exp_le. rewrite powerRZ_Rpower by exact Hg. rewrite exp_ln in small; assumption. Qed.

Ltac unfold_counts :=
  repeat match goal with
  | |- context [IZR (?m / ?n)] => let q := eval vm_compute in (m / n)%Z in change (m / n)%Z with q
  end;
  cbv beta zeta delta [printed_count paper_visits paper_count tight_windows instance_visits window_tries vmax].

(** Decides one hypothesis, with [bits] of precision, a number in [Z]. gamma^H can be 0 or equal its
    limit, and is then worked out exactly, for H below 4096. *)
Ltac certify bits :=
  lazymatch goal with
  | |- totals _ _ = _ => vm_compute; reflexivity
  | |- (_ < _)%Z => reflexivity
  | |- in_range _ _ _ => unfold in_range; lra
  | |- powerRZ ?gamma (Z.pos ?H) <= _ =>
      first [apply power_by_logs; [lra|lra|by_intervals bits]
            |assert_succeeds (assert (H < 4096)%positive by reflexivity);
             let n := eval vm_compute in (Pos.to_nat H) in change (powerRZ gamma (Z.pos H)) with (gamma ^ n); lra]
  | |- _ => unfold_counts; by_intervals bits
  end.

(** * Replaying a run

    Each fact becomes a formula about rational numbers, with no quantifier. *)

Definition all_of {A} (xs : list A) (P : A -> Prop) : Prop := fold_right (fun x rest => P x /\ rest) True xs.
Definition one_of {A} (xs : list A) (P : A -> Prop) : Prop := fold_right (fun x rest => P x \/ rest) False xs.

Lemma all_of_iff {A} (xs : list A) P : all_of xs P <-> forall x, In x xs -> P x.
Proof. rewrite <- Forall_forall. induction xs; simpl; [intuition|rewrite Forall_cons_iff; tauto]. Qed.

Lemma one_of_iff {A} (xs : list A) P : one_of xs P <-> exists x, In x xs /\ P x.
Proof. rewrite <- Exists_exists. induction xs; simpl; [rewrite Exists_nil|rewrite Exists_cons]; tauto. Qed.

(** [after] is what is left of [before] when only the values with [P] are kept. *)
Fixpoint sifts (P : nat -> Prop) (before after : list nat) : Prop :=
  match before, after with
  | [], [] => True
  | [], _ :: _ => False
  | t :: rest, [] => ~ P t /\ sifts P rest []
  | t :: rest, u :: others => if t =? u then P t /\ sifts P rest others else ~ P t /\ sifts P rest after
  end.

Lemma sifts_filter P f before : (forall t, f t = true <-> P t) ->
  forall after, sifts P before after -> filter f before = after.
Proof.
  intros decides. induction before as [|t rest IH]; intros [|u others]; simpl; try tauto; specialize (decides t).
  - intros [fails later%IH]. destruct (f t); tauto.
  - destruct (Nat.eqb_spec t u) as [<-|]; intros [test later%IH]; destruct (f t); intuition congruence.
Qed.

Section Replay.
Context {St Ac Out : Type} (K : knowledge St Ac Out).

Lemma next_lists x h before after : plausible K h = before ->
  (if forallb (fun values => length values =? 1) before then after = before
   else length after = length (sizes K) /\ all_of (components K) (fun i =>
     let L t := likelihood K i t (x :: h) in
     sifts (fun t => 0 < L t /\ all_of (nth i before []) (fun u => L u <= threshold K * L t))
       (nth i before []) (nth i after []))) ->
  plausible K (x :: h) = after.
Proof.
  intros <-. cbn [plausible]. destruct forallb; [auto|]. rewrite all_of_iff. intros [size each].
  rewrite <- (map_positions after []), size. apply map_ext_in. intros i Hi%each. revert Hi. apply sifts_filter.
  intros t. rewrite Bool.andb_true_iff, forallb_forall, less_than_iff, all_of_iff. setoid_rewrite at_most_iff. reflexivity.
Qed.

Lemma allowed_action h lists a : plausible K h = lists -> (exists theta, optimistic K h theta a) <->
  one_of (choices lists) (fun theta =>
    all_of (choices lists) (fun other => plans K other (present K h) <= plans K theta (present K h)) /\
    lookahead (outcome_list K) (discount_of K) (member K theta) (plans K theta) (present K h) a
    = plans K theta (present K h)).
Proof. intros <-. rewrite one_of_iff. setoid_rewrite all_of_iff. reflexivity. Qed.

Lemma plans_exact :
  all_of (parameters (sizes K)) (fun theta => all_of (state_list K) (fun s =>
    let worth := lookahead (outcome_list K) (discount_of K) (member K theta) (plans K theta) s in
    all_of (action_list K) (fun a => worth a <= plans K theta s) /\
    one_of (action_list K) (fun a => worth a = plans K theta s))) ->
  forall theta, In theta (parameters (sizes K)) ->
  is_optimal (state_list K) (action_list K) (outcome_list K) (discount_of K) (member K theta) (plans K theta).
Proof.
  rewrite all_of_iff. intros each theta listed%each s. rewrite all_of_iff in listed. intros [below attained]%listed.
  rewrite all_of_iff in below. apply one_of_iff in attained as (a & Ha & best). apply Rle_antisym.
  - rewrite <- best. apply Values.max_over_ge, Ha.
  - apply Values.max_over_le; [exact (Values.in_not_nil _ _ Ha)|exact below].
Qed.
End Replay.

Ltac rationals :=
  cbv -[Rplus Rminus Rmult Rdiv Rinv Ropp Rle Rlt IZR not]; repeat apply conj; first [exact I|reflexivity|lra].

(** Proves [plausible K (x :: h) = lists], from the [earlier] lists. *)
Ltac replay_lists earlier := apply (next_lists _ _ _ _ _ earlier); rationals.

(** Proves [exists theta, optimistic K h theta a], or its negation, from the present [lists]. *)
Ltac replay_action lists := rewrite (allowed_action _ _ _ _ lists); rationals.

(** Proves the last part of [well_informed]. *)
Ltac replay_plans := apply plans_exact; rationals.
