"""What is guaranteed of one agent, and the settings that a route prescribes for it."""

from dataclasses import replace

from pacmdp.bounds.facts import ModelFacts, has_sample_sizes
from pacmdp.reference.algorithms.base import AgentSettings

GIVEN_UNKNOWN_MEANS = (
    "The agent is given the mean rewards, which here depend on unknown chances: it is told part of what it has"
    " to learn."
)


def prescribed(facts: ModelFacts, settings: AgentSettings, *, choose_rewards: bool) -> AgentSettings:
    """`settings`, completed by the best route for their epsilon and delta, with that route's guarantee.

    With `choose_rewards`, an algorithm whose routes differ in how they treat the rewards becomes the agent of
    the recommended one. Any other agent stays as it is. If no route covers it, it gets no mistake bound.
    """
    # Imported here, so that a run with its own m never loads sympy.
    from pacmdp.bounds.catalogue import formula, routes_of
    from pacmdp.bounds.comparison import Comparison, best_of
    from pacmdp.bounds.guarantee import sentence

    learner, algorithm = settings.learner, type(settings.learner)
    if _why_no_route(facts, settings) and not learner.missing:
        return settings
    assert settings.delta is not None
    comparison = Comparison(facts, settings.gamma, settings.delta, settings.epsilon)
    own = comparison.of(algorithm)
    kinds = {route.name: route.premises.rewards for route in routes_of(algorithm)}
    if choose_rewards and len(set(kinds.values())) > 1:
        if own.best is None:
            raise next(iter(own.left_out.values()))
        learner = learner.with_settings(rewards=own.best.premises.rewards)
    alike = learner.rewards in ("known", "outcomes") and facts.learning_rewards_changes_nothing
    covering = [name for name, kind in kinds.items() if kind == learner.rewards or alike]
    # An agent that no route covers still needs an m, and learns the factors of Strehl's routes.
    names = covering or [name for name, kind in kinds.items() if kind == "known"]
    if (best := best_of(own.routes[name] for name in names if name in own.routes)) is None:
        raise next(own.left_out[name] for name in names if name in own.left_out)
    learner = learner.with_settings(m=best.m, beta=best.beta, bonus_bits=best.bonus_bits)
    settings = replace(settings, learner=learner)
    if not covering:
        reason = f"the rewards are learned and random, and no route of {algorithm.title} pays for that"
        return replace(settings, guarantee=f"No guarantee: {reason}.")
    question = comparison.question(formula(algorithm.name, best.route))
    words = sentence(algorithm, question, best, flat=facts.flat)
    return replace(settings, mistake_bound=best.mistakes, guarantee=words)


def judged(facts: ModelFacts, settings: AgentSettings) -> AgentSettings:
    """`settings`, saying why there is no guarantee if there is none, and whether the agent is told the answer."""
    if reason := _why_no_route(facts, settings):
        settings = replace(settings, mistake_bound=None, guarantee=f"No guarantee: {reason}.")
    elif not settings.guarantee:
        by_hand = "the settings were chosen by hand (`pacmdp bound --m` says what an m is enough for)"
        reason = "no epsilon was given" if settings.m is None else by_hand
        settings = replace(settings, guarantee=f"No guarantee: {reason}.")
    if settings.learner.sees_only_mean_rewards and facts.means_are_unknown:
        return replace(settings, guarantee=f"{settings.guarantee} {GIVEN_UNKNOWN_MEANS}")
    return settings


def _why_no_route(facts: ModelFacts, settings: AgentSettings) -> str | None:
    """What leaves this agent without a guarantee, whatever its m, epsilon and delta."""
    learner = settings.learner
    if learner.theorem is None:
        return f"{learner.title} is a baseline, with no bound here"
    if not settings.clip:
        return "without clipping, Q can exceed Vmax, where Strehl's Theorem 1 is false"
    if learner.rewards == "pairs":
        return (
            "the rewards are learned pair by pair, and m_i pays only for the components"
            " (f-rmax with --estimate-rewards or --flat has a guarantee)"
        )
    if not has_sample_sizes(type(learner)) and (reason := facts.why_not_in_family()):
        return f"{reason}. The support route of f-rmax has one, and needs no grid"
    return None
