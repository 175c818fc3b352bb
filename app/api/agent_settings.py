"""An algorithm's settings, read from a user's arguments, with what is guaranteed at them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from pacmdp.api.inputs import PerFactor, discount_of, per_factor
from pacmdp.reference.agents.strehl.optimism import BONUS_BITS
from pacmdp.reference.algorithms import Algorithm, algorithm_named
from pacmdp.reference.errors import InputError, ModelError, quoted
from pacmdp.reference.exact import Number, brief, exact, whole
from pacmdp.reference.models.base import Family, Problem, acting_model
from pacmdp.reference.models.reward_range import reward_range as checked_range
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.settings import read_delta
from pacmdp.reference.structure import Structure, flat_structure

Ties = Literal["least-tried", "lowest-index"]

_TAKEN_BY = {
    "m": ("f-rmax", "f-ie", "f-ie0"),
    "beta": ("f-ie", "f-ie0", "rtdp-ie"),
    "no-clip": ("f-ie", "f-ie0"),
    "learn-rewards": ("f-rmax", "f-ie", "f-ie0", "rtdp-ie"),
    "flat": ("f-rmax", "f-ie", "f-ie0", "rtdp-ie"),
}


@dataclass(frozen=True)
class AgentSettings:
    """An algorithm's inputs, exactly and in the model's units.

    m, beta: one entry a factor, where the algorithm has them.
    mistake_bound: the guaranteed bound on PMC(epsilon), or None.
    guarantee: that guarantee in words, or why there is none.
    """

    algorithm: str
    gamma: Fraction
    reward_range: RewardScale
    epsilon: Fraction
    delta: Fraction | None
    m: tuple[int, ...] | None
    beta: tuple[Fraction, ...] | None
    clip: bool = True
    learn_rewards: bool = False
    flat: bool = False
    ties: Ties = "least-tried"
    bonus_bits: int = BONUS_BITS
    mistake_bound: int | None = None
    guarantee: str = ""


def read_settings(
    problem: Problem,
    name: str,
    *,
    m: PerFactor | None,
    beta: PerFactor | None,
    epsilon: Number | None,
    delta: Number | None,
    gamma: Number | None,
    reward_range: Sequence[Number] | None,
    clip: bool = True,
    learn_rewards: bool = False,
    flat: bool = False,
    ties: str = "least-tried",
) -> AgentSettings:
    """`make_agent`'s arguments, checked and completed."""
    algorithm = algorithm_named(name)
    asked = {"m": m is not None, "beta": beta is not None, "no-clip": not clip}
    for option, given in (asked | {"learn-rewards": learn_rewards, "flat": flat}).items():
        if given and algorithm.name not in _TAKEN_BY[option]:
            raise InputError(f"--{option}", f"{algorithm.title} has no such setting", "Leave it out.")
    if ties not in ("least-tried", "lowest-index"):
        raise InputError("ties", f"{quoted(ties)} is not a tie rule", "Use least-tried or lowest-index.")
    if algorithm.learns == "parameters" and not isinstance(problem, Family):
        raise ModelError(problem.name, f"{algorithm.title} needs a family", "Give a model with [parameters].")
    factored = algorithm.learns == "factors"
    n = seen_structure(problem, flat=flat or not factored).n
    requested = None if reward_range is None else RewardScale.read(reward_range)
    settings = AgentSettings(
        algorithm=algorithm.name,
        gamma=discount_of(problem, gamma),
        reward_range=checked_range(problem, requested, means=factored and not learn_rewards),
        epsilon=Fraction(0) if epsilon is None else not_negative(epsilon, "epsilon"),
        delta=None if delta is None else read_delta(delta),
        m=None if m is None else per_factor(m, n, "m", lambda size: whole(size, "m", least=1)),
        beta=None if beta is None else per_factor(beta, n, "beta", lambda size: not_negative(size, "beta")),
        clip=clip,
        learn_rewards=learn_rewards or algorithm.learns == "pairs",
        flat=flat,
        ties="least-tried" if factored and ties == "least-tried" else "lowest-index",
    )
    return _completed(problem, algorithm, settings)


def not_negative(value: Number, name: str) -> Fraction:
    """An exact number from 0 up."""
    number = exact(value, name)
    if number < 0:
        raise InputError(name, f"{brief(number)} is negative", "Give 0 or more.")
    return number


def seen_structure(problem: Problem, *, flat: bool) -> Structure:
    """The factors that Strehl's agents learn."""
    if flat:
        return flat_structure(problem.states.size, problem.actions.size, problem.can_terminate)
    return problem.structure()


def _completed(problem: Problem, algorithm: Algorithm, settings: AgentSettings) -> AgentSettings:
    if algorithm.learns == "parameters" and settings.delta is None:
        raise InputError(
            "delta", f"{algorithm.title} needs it for its threshold", "Give --delta, such as 0.1."
        )
    by_hand = settings.m is not None or settings.beta is not None
    if not by_hand and algorithm.theorem and settings.epsilon and settings.delta:
        settings = _prescribed(problem, settings)
    needed = {"m": settings.m, "beta": settings.beta}
    if missing := [
        name for name, value in needed.items() if value is None and algorithm.name in _TAKEN_BY[name]
    ]:
        fix = " and ".join(f"--{name}" for name in needed if algorithm.name in _TAKEN_BY[name])
        other = ", or else only --epsilon and --delta" if algorithm.theorem else ""
        raise InputError(missing[0], f"{algorithm.title} needs it", f"Give {fix}{other}.")
    if reason := _why_no_guarantee(problem, algorithm, settings):
        return replace(settings, mistake_bound=None, guarantee=f"No guarantee: {reason}.")
    return settings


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
    return replace(
        settings,
        m=own.best.m,
        beta=own.best.beta,
        bonus_bits=own.best.bonus_bits or BONUS_BITS,
        mistake_bound=own.best.mistakes,
        guarantee=own.guarantee,
    )


def _why_no_guarantee(problem: Problem, algorithm: Algorithm, settings: AgentSettings) -> str | None:
    if algorithm.theorem is None:
        return f"{algorithm.title} is a baseline, with no bound here"
    if not settings.clip:
        return "without clipping, Q can exceed Vmax, where Strehl's Theorem 1 is false"
    if settings.learn_rewards and not _one_sample_gives_the_reward(problem, flat=settings.flat):
        return (
            "the rewards are learned, and m_i pays for that only in a flat model whose rewards are not random"
        )
    if settings.mistake_bound is not None:
        return None
    if algorithm.learns == "parameters":
        return "no epsilon was given"
    return "the settings were chosen by hand (`pacmdp bound --m` says what an m is enough for)"


def _one_sample_gives_the_reward(problem: Problem, *, flat: bool) -> bool:
    if not (flat or problem.is_flat) or problem.states.size * problem.actions.size > 10**4:
        return False
    model = acting_model(problem)
    return all(len({outcome.reward for outcome in model.outcomes(*pair)}) == 1 for pair in problem.pairs())
