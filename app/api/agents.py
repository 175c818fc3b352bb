"""Agents for users' own loops, and the one place where keywords become an algorithm's settings."""

from fractions import Fraction
from typing import Unpack, get_args

from pacmdp.api.inputs import ModelSource, as_problem, discount_of
from pacmdp.bounds.facts import ModelFacts
from pacmdp.bounds.prescription import judged, prescribed
from pacmdp.reference.agents.base import Agent
from pacmdp.reference.algorithms import algorithm_named
from pacmdp.reference.algorithms.base import AgentOptions, AgentSettings, Algorithm, Ties
from pacmdp.reference.errors import InputError, quoted, suggest
from pacmdp.reference.models.base import Problem
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.settings import not_negative, read_delta

_COMMON_KEYWORDS = ("epsilon", "delta", "gamma", "reward_range", "ties")


def make_agent(model: ModelSource, algorithm: str, **options: Unpack[AgentOptions]) -> Agent:
    """An exact agent, with `act(state)`, `observe(Step(...))`, `allowed_actions(state)` and `copy()`.

    f-Rmax takes `m`, and f-IE `m` and `beta`; without them, both use the values that `bound` recommends
    for `epsilon` and `delta`. f-Rmax then also treats the rewards as that route does, unless `known_rewards`
    or `learn_rewards` says otherwise. PEL and D-PEL take `delta`, and RTDP-IE takes `beta`.
    """
    problem = as_problem(model)
    return read_settings(problem, algorithm, options).agent(problem)


def read_settings(problem: Problem, name: str, options: AgentOptions) -> AgentSettings:
    """The algorithm called `name` with `options`, checked and completed, and what is guaranteed of it."""
    algorithm = algorithm_named(name)
    _check_keywords(algorithm, options)
    learner = algorithm.read(problem, options)
    epsilon, delta, ends = options.get("epsilon"), options.get("delta"), options.get("reward_range")
    facts = ModelFacts(problem, None if ends is None else RewardScale.read(ends), options.get("flat", False))
    by_hand = options.get("m") is not None or options.get("beta") is not None
    chose_rewards = options.get("known_rewards") is not None or options.get("learn_rewards")
    # If a route is to choose how the rewards are treated, it also checks the range against that choice.
    route_chooses = (
        None not in (epsilon, delta) and "known_rewards" in algorithm.takes and not (by_hand or chose_rewards)
    )
    settings = AgentSettings(
        learner,
        discount_of(problem, options.get("gamma")),
        facts.scale(means=learner.sees_only_mean_rewards or route_chooses),
        Fraction(0) if epsilon is None else not_negative(epsilon, "epsilon"),
        None if delta is None else read_delta(delta),
    )
    if not by_hand and algorithm.theorem and settings.epsilon and settings.delta:
        settings = prescribed(facts, settings, choose_rewards=route_chooses)
    if missing := settings.learner.missing:
        # Setting one of m and beta by hand means setting both.
        needed = dict.fromkeys([*(name for name in ("m", "beta") if name in algorithm.takes), *missing])
        fix = " and ".join(map(_flag, needed))
        other = ", or else only --epsilon and --delta" if algorithm.theorem else ""
        raise InputError(missing[0], f"{algorithm.title} needs it", f"Give {fix}{other}.")
    return judged(facts, settings)


def check_spelling(options: AgentOptions) -> None:
    """Refuse a keyword that no algorithm has."""
    for keyword in options.keys() - AgentOptions.__optional_keys__:
        raise InputError(keyword, "there is no such setting", suggest(keyword, AgentOptions.__annotations__))


def _check_keywords(algorithm: type[Algorithm], options: AgentOptions) -> None:
    check_spelling(options)
    for keyword, value in options.items():
        flag = _flag_for(keyword, value)
        if flag and keyword not in (*_COMMON_KEYWORDS, *algorithm.takes):
            raise InputError(flag, f"{algorithm.title} has no such setting", "Leave it out.")
    if (ties := options.get("ties", "least-tried")) not in get_args(Ties):
        raise InputError("ties", f"{quoted(ties)} is not a tie rule", "Use least-tried or lowest-index.")


def _flag_for(keyword: str, value: object) -> str | None:
    """The flag that gives `keyword` this value, or None if that is what leaving it out gives."""
    if value is None:
        return None
    if keyword == "clip":
        return None if value else "--no-clip"
    if keyword == "known_rewards" and not value:
        return "--estimate-rewards"
    return None if value is False else _flag(keyword)


def _flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"
