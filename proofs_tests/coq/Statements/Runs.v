(** The one notion of a run that every guarantee uses: a world with general outcomes and episodes,
    and an agent that may choose at random. *)
From Pacmdp Require Import Statements.Basics Statements.Mdp.

(** * Worlds *)

(** An outcome is all that the agent sees after an action. It fixes the reward, and the next state,
    where [None] ends the episode. The end is worth 0. *)
Record world (St Ac Out : Type) := World {
  chance : St -> Ac -> Out -> R;
  pay : St -> Ac -> Out -> R;
  successor : St -> Ac -> Out -> option St
}.
Arguments World {St Ac Out}.
Arguments chance {St Ac Out}.
Arguments pay {St Ac Out}.
Arguments successor {St Ac Out}.

(** One step of a run. [resumed] is where the next episode starts, if this step ends one. *)
Record step (St Ac Out : Type) := Step { taken : Ac; seen : Out; resumed : St }.
Arguments Step {St Ac Out}.
Arguments taken {St Ac Out}.
Arguments seen {St Ac Out}.
Arguments resumed {St Ac Out}.

Section Runs.
Context {St Ac Out : Type} (states : list St) (actions : list Ac) (outcomes : list Out).
Context (gamma : R) (E : world St Ac Out).

(** Outcomes follow a law, rewards lie in [0, 1], and successors are states. This is asked outside
    [states] and [actions] too, which loses nothing: no run goes there, so any row may be copied there. *)
Definition proper_world : Prop :=
  forall s a, dist outcomes (chance E s a) /\
    forall o, In o outcomes ->
      0 <= pay E s a o <= 1 /\ forall s', successor E s a o = Some s' -> In s' states.

(** What [V] is worth at a successor. *)
Definition onward (V : St -> R) (next : option St) : R :=
  match next with Some s => V s | None => 0 end.

(** The worth of playing [a] at [s] and then receiving [V]. *)
Definition lookahead (V : St -> R) (s : St) (a : Ac) : R :=
  sum outcomes (fun o => chance E s a o * (pay E s a o + gamma * onward V (successor E s a o))).

(** [V] is the best return, to the end of the episode. *)
Definition is_optimal (V : St -> R) : Prop :=
  fixed_point states (fun U s => max_over actions (lookahead U s)) V.

(** * Runs

    A history lists its steps, newest first. After the history [h] the agent draws its action from
    [agent h], the world draws an outcome, and a new episode would start at a state drawn from
    [restart h a o]. Both laws may depend on the whole past. *)
Context (start : St) (agent : list (step St Ac Out) -> Ac -> R).
Context (restart : list (step St Ac Out) -> Ac -> Out -> St -> R).

Definition all_steps : list (step St Ac Out) :=
  flat_map (fun a => flat_map (fun o => map (Step a o) states) outcomes) actions.

Definition proper_run : Prop :=
  In start states /\ forall h, dist actions (agent h) /\ forall a o, dist states (restart h a o).

(** The state after the history [h]. *)
Fixpoint state_after (h : list (step St Ac Out)) : St :=
  match h with
  | [] => start
  | x :: past => match successor E (state_after past) (taken x) (seen x) with
                 | Some s => s
                 | None => resumed x
                 end
  end.

(** The law of the next step after [h]. *)
Definition step_law (h : list (step St Ac Out)) (x : step St Ac Out) : R :=
  agent h (taken x) * chance E (state_after h) (taken x) (seen x) * restart h (taken x) (seen x) (resumed x).

(** The expected discounted sum of the episode's next [k] rewards, as the agent goes on acting and
    learning after [h]. Its limit in [k] is the agent's own value, the papers' V^{A_t}(s_t). *)
Fixpoint agent_return (k : nat) (h : list (step St Ac Out)) : R :=
  match k with
  | O => 0
  | S later => sum all_steps (fun x => step_law h x *
      (pay E (state_after h) (taken x) (seen x)
       + gamma * onward (fun _ => agent_return later (x :: h))
                        (successor E (state_after h) (taken x) (seen x))))
  end.

(** How many steps of [h] were taken while the agent's [value] was more than [eps] below [optimal]. *)
Fixpoint mistakes_in (optimal : St -> R) (value : list (step St Ac Out) -> R) (eps : R)
    (h : list (step St Ac Out)) : R :=
  match h with
  | [] => 0
  | _ :: past => (if Rlt_dec (value past) (optimal (state_after past) - eps) then 1 else 0)
                 + mistakes_in optimal value eps past
  end.

(** The form of every guarantee: with chance at least 1 - delta, the agent's own value is more than
    [eps] below the optimal value on at most [count] steps, over all episodes, however long it runs. *)
Definition pac (eps delta count : R) : Prop :=
  forall optimal, is_optimal optimal ->
  exists value, (forall h, Un_cv (fun k => agent_return k h) (value h)) /\
    forall horizon,
    hit all_steps step_law (fun h => if Rlt_dec count (mistakes_in optimal value eps h) then true else false)
        horizon [] <= delta.
End Runs.
