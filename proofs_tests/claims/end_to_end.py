"""Each algorithm at its prescribed settings, in the compiled kernels, until learning is over.

The count is AMC, which is only a lower bound on the policy mistakes that the theorems bound. Such runs can
show a prescription to be too small by a large factor, but not a wrong constant. A *hasty* agent, the false
neighbour, takes one sample of each component, or drops every value but the likeliest.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from pacmdp.bounds import formula
from pacmdp.bounds.records import Question
from pacmdp.bounds.route_numbers import count_mistakes
from pacmdp.proofs_tests.checking.checks import Exhaustive, Inequality, Neighbour, Sides
from pacmdp.proofs_tests.toolkit.agents import learner_for
from pacmdp.proofs_tests.toolkit.hypotheses import require
from pacmdp.proofs_tests.toolkit.inputs import every, fractions
from pacmdp.proofs_tests.toolkit.laws import binomial_below
from pacmdp.proofs_tests.toolkit.routes import prescribed
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.algorithms.strehl import FactoredAlgorithm
from pacmdp.reference.bhattacharyya import least_distance
from pacmdp.reference.laws import bernoulli
from pacmdp.reference.models.base import Model, acting_model
from pacmdp.reference.models.builtin import builtin
from pacmdp.reference.models.reward_range import reward_range
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.rules.declarations import Rule, Term
from pacmdp.reference.rules.model import RuleModel
from pacmdp.reference.structure import Structure

# The kernels are imported where they are used, so that reading the ledger never loads numba.
if TYPE_CHECKING:
    from pacmdp.experiments.kernels.base import Kernel

# For a model's number, and whether the agent is hasty: the kernel, and the route's mistake bound.
Compiler = Callable[[int, bool], "tuple[Kernel, int | None]"]

_GAMMA, _EPSILON, _DELTA = fractions("1/2 1/8 1/10")
_HASTY_STEPS = 50_000
_SIGNIFICANCE = Fraction(1, 1000)


def _risky_arm() -> Model:
    """The risky arm is better, but looks worthless if its first samples all miss."""
    arms: list[Any] = [[[(1, 0, "1/20")], [("1/2", 0, 0), ("1/2", 1, 0)]], [[(1, 0, 1)]] * 2]
    return TableModel(arms)


def _two_bits() -> Model:
    follows = [Rule(given=["push"], law=lambda push: bernoulli("4/5" if push else "1/5"))]
    return RuleModel(
        state={"x": "bool", "y": "bool"},
        actions={"push": "bool"},
        next={"x": follows, "y": follows},
        reward=[Term(when={"x": True, "y": True}, value="19/20"), Term(when={"push": False}, value="1/20")],
    )


def _compile_strehl(
    algorithm: type[FactoredAlgorithm], model: int, hasty: bool
) -> "tuple[Kernel, int | None]":
    from pacmdp.experiments.kernels.strehl import strehl_kernel
    from pacmdp.experiments.world import build_world

    truth = _two_bits() if model else _risky_arm()
    scale = reward_range(truth, None, means=False)
    bound = prescribed(algorithm, "tight", truth.structure(), _GAMMA, _EPSILON * scale.width, _DELTA, scale)
    learner = learner_for(algorithm, bound, beta_share=Fraction(not hasty))
    if hasty:
        learner = replace(learner, m=(1,) * len(learner.m))
    world = build_world(truth, _GAMMA, _EPSILON * scale.width)
    return strehl_kernel(world, truth, AgentSettings(learner, _GAMMA, scale)), bound.mistakes


def _compile_pel(
    algorithm: type[EliminationAlgorithm], model: int, hasty: bool
) -> "tuple[Kernel, int | None]":
    from pacmdp.experiments.kernels.pel import pel_kernel
    from pacmdp.experiments.world import build_world

    family = algorithm.family(builtin(("needle-bandit:4", "markov-bandits")[model]))
    scale = reward_range(family, None, means=False)
    b_min = least_distance(family.rival_laws(joint=not algorithm.decomposed))
    question = Question(Structure(parameter_sets=family.parameter_sets()), _GAMMA, _DELTA, scale, b_min)
    bound = count_mistakes(formula(algorithm.name, "instance"), question, _EPSILON * scale.width)
    # The threshold is 3/delta times the number of wrong values.
    delta = Fraction(2 * algorithm(_DELTA).to_learn(family)) if hasty else _DELTA
    world = build_world(acting_model(family), _GAMMA, _EPSILON * scale.width)
    return pel_kernel(world, family, AgentSettings(algorithm(delta), _GAMMA, scale)), bound.mistakes


@cache
def _finished_runs(compiler: Compiler, runs: int, model: int, hasty: bool) -> tuple[list[int], int]:
    """The AMC of each run that finished learning within twice the bound's number of steps, and the bound."""
    from pacmdp.experiments.jobs import Job, run_repetitions

    require(model in (0, 1), "model 0 or 1")
    kernel, bound = compiler(model, hasty)
    assert bound is not None
    job = Job(kernel, 0, [_HASTY_STEPS if hasty else 2 * bound], stop_early=True)
    return [each.amc[-1] for each in run_repetitions(job, range(runs)) if each.settled], bound


def _failure_rate(compiler: Compiler, runs: int, model: int, hasty: bool = False) -> Sides:
    finished, bound = _finished_runs(compiler, runs, model, hasty)
    failures = runs - sum(amc <= bound for amc in finished)

    def is_refuted(thousandths: int) -> bool:
        return binomial_below(runs, Fraction(thousandths, 1000), failures + 1) <= _SIGNIFICANCE

    return Sides(Fraction(bisect_left(range(1000), True, key=is_refuted), 1000), _DELTA)


def _mistakes(compiler: Compiler, runs: int, model: int) -> Sides:
    finished, bound = _finished_runs(compiler, runs, model, False)
    return Sides(max(finished), bound)


def strehl_runs(algorithm: type[FactoredAlgorithm]) -> tuple[Inequality, ...]:
    """The checks for the theorem of f-Rmax or f-IE."""
    models = "a safe and a risky arm (model 0) and two bits that each follow the action (model 1)"
    return _checks(partial(_compile_strehl, algorithm), 120, models, "tight", "m_i = 1 and no bonus")


def pel_runs(algorithm: type[EliminationAlgorithm]) -> tuple[Inequality, ...]:
    """The same for PEL or D-PEL. They lose the truth in up to delta/3 of runs, which takes many to tell from delta."""
    models = "needle-bandit:4 (model 0) and markov-bandits (model 1)"
    return _checks(
        partial(_compile_pel, algorithm), 1000, models, "instance", "a likelihood-ratio threshold of 3/2"
    )


def _checks(compiler: Compiler, runs: int, models: str, route: str, haste: str) -> tuple[Inequality, ...]:
    search = Exhaustive(
        every(model=(0, 1)),
        f"{runs:,} runs each on {models}, by the {route} route at gamma = {_GAMMA}, delta = {_DELTA} and epsilon ="
        f" {_EPSILON} of the reward range",
    )
    return (
        Inequality(
            name="end-to-end-failures",
            statement="An upper confidence bound on the share of runs that fail is at most delta."
            " A run fails if its AMC passes the bound, or if it does not finish"
            " learning with no action mistakes left. AMC is only a lower bound on the theorem's count, PMC.",
            sides=partial(_failure_rate, compiler, runs),
            search=search,
            examples=({"model": 0},),
            neighbours=(Neighbour(f"the same bound with {haste}", {"hasty": True}),),
            confidence="99.9% for each model, by the exact binomial tail",
            long=True,
        ),
        Inequality(
            name="end-to-end-mistakes",
            statement="The largest AMC of a run that finished learning is within the mistake bound. AMC is only a"
            " lower bound on the theorem's count, PMC.",
            sides=partial(_mistakes, compiler, runs),
            search=search,
            examples=({"model": 0},),
            too_loose="the bound covers the worst model of each shape, so a wrong constant would go unseen here.",
            confidence="none is claimed for runs that were not made; this is the largest value seen",
            long=True,
        ),
    )
