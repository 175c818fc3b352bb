"""Agents for users' own loops, and the one place where keywords become an algorithm's settings."""

from dataclasses import replace
from fractions import Fraction
from typing import Unpack, get_args

from pacmdp.api.inputs import ModelSource, as_problem, discount_of
from pacmdp.reference.agents.base import Agent
from pacmdp.reference.algorithms import algorithm_named
from pacmdp.reference.algorithms.base import AgentOptions, AgentSettings, Algorithm, Ties
from pacmdp.reference.errors import InputError, quoted, suggest
from pacmdp.reference.models.base import Problem
from pacmdp.reference.models.reward_range import reward_range
from pacmdp.reference.models.views import OutcomeTree
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.settings import not_negative, read_delta


def make_agent(model: ModelSource, algorithm: str, **options: Unpack[AgentOptions]) -> Agent:
    """An exact agent, with `act(state)`, `observe(Step(...))`, `allowed_actions(state)` and `copy()`.

    f-Rmax takes `m`, and f-IE `m` and `beta`; without them, both use the values that `bound` recommends
    for `epsilon` and `delta`. PEL and D-PEL take `delta`, and RTDP-IE takes `beta`.
    """
    problem = as_problem(model)
    return read_settings(problem, algorithm, options).agent(problem)


def read_settings(problem: Problem, name: str, options: AgentOptions) -> AgentSettings:
    """The algorithm called `name` with `options`, checked and completed, and what is guaranteed of it."""
    algorithm = algorithm_named(name)
    _check_keywords(algorithm, options)
    learner = algorithm.read(problem, options)
    epsilon, delta, ends = options.get("epsilon"), options.get("delta"), options.get("reward_range")
    settings = AgentSettings(
        learner,
        discount_of(problem, options.get("gamma")),
        reward_range(
            problem, None if ends is None else RewardScale.read(ends), means=learner.sees_only_mean_rewards
        ),
        Fraction(0) if epsilon is None else not_negative(epsilon, "epsilon"),
        None if delta is None else read_delta(delta),
    )
    by_hand = options.get("m") is not None or options.get("beta") is not None
    if not by_hand and algorithm.theorem and settings.epsilon and settings.delta:
        settings = _prescribed(problem, settings)
    if missing := settings.learner.missing:
        fix = " and ".join(f"--{name}" for name in ("m", "beta") if name in algorithm.takes)
        other = ", or else only --epsilon and --delta" if algorithm.theorem else ""
        raise InputError(missing[0], f"{algorithm.title} needs it", f"Give {fix}{other}.")
    if reason := _why_no_guarantee(problem, settings):
        return replace(settings, mistake_bound=None, guarantee=f"No guarantee: {reason}.")
    return settings


def check_spelling(options: AgentOptions) -> None:
    """Refuse a keyword that no algorithm has."""
    for keyword in options.keys() - AgentOptions.__optional_keys__:
        raise InputError(keyword, "there is no such setting", suggest(keyword, AgentOptions.__annotations__))


def _check_keywords(algorithm: type[Algorithm], options: AgentOptions) -> None:
    check_spelling(options)
    known = options.get("known_rewards")
    asked = {
        "m": options.get("m") is not None and "--m",
        "beta": options.get("beta") is not None and "--beta",
        "clip": not options.get("clip", True) and "--no-clip",
        "known_rewards": known is not None and ("--known-rewards" if known else "--estimate-rewards"),
        "learn_rewards": options.get("learn_rewards") and "--learn-rewards",
        "flat": options.get("flat") and "--flat",
    }
    for keyword, flag in asked.items():
        if flag and keyword not in algorithm.takes:
            raise InputError(flag, f"{algorithm.title} has no such setting", "Leave it out.")
    if (ties := options.get("ties", "least-tried")) not in get_args(Ties):
        raise InputError("ties", f"{quoted(ties)} is not a tie rule", "Use least-tried or lowest-index.")


def _prescribed(problem: Problem, settings: AgentSettings) -> AgentSettings:
    # Imported here, so that a run with its own m never loads sympy.
    from pacmdp.api.bound import bound

    assert settings.delta is not None
    own = bound(
        problem,
        flat=settings.flat,
        algorithm=settings.algorithm,
        epsilon=settings.epsilon,
        delta=settings.delta,
        gamma=settings.gamma,
        reward_range=(settings.reward_range.low, settings.reward_range.high),
    ).algorithms[settings.algorithm]
    assert own.best is not None
    chosen = {
        name: getattr(own.best, name) for name in ("m", "beta", "bonus_bits") if getattr(own.best, name)
    }
    learner = replace(settings.learner, **chosen)  # type: ignore[type-var]
    return replace(settings, learner=learner, mistake_bound=own.best.mistakes, guarantee=own.guarantee)


def _why_no_guarantee(problem: Problem, settings: AgentSettings) -> str | None:
    algorithm = settings.learner
    if algorithm.theorem is None:
        return f"{algorithm.title} is a baseline, with no bound here"
    if not settings.clip:
        return "without clipping, Q can exceed Vmax, where Strehl's Theorem 1 is false"
    if settings.learn_rewards and not (
        (settings.flat or problem.is_flat) and not OutcomeTree(problem).rewards_vary
    ):
        return (
            "the rewards are learned, and m_i pays for that only in a flat model whose rewards are not random"
        )
    if settings.mistake_bound is not None:
        return None
    if settings.m is None:
        return "no epsilon was given"
    return "the settings were chosen by hand (`pacmdp bound --m` says what an m is enough for)"
