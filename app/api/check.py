"""The twin of `pacmdp check`."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from pacmdp.api.agents import check_spelling, read_settings
from pacmdp.api.inputs import ModelSource, as_problem
from pacmdp.bounds.facts import ModelFacts
from pacmdp.conformance.case import UNCAPPED, Allowance, CheckCase
from pacmdp.conformance.hypotheses import correct_hypotheses
from pacmdp.conformance.result import CheckResult
from pacmdp.conformance.strehl.variants import ESTIMATED, KNOWN, LEARNED, refuse_on_probes
from pacmdp.conformance.trace import check_trace
from pacmdp.formats.files import guard_outputs, reading
from pacmdp.reference.algorithms import algorithm_named
from pacmdp.reference.algorithms.base import AgentOptions, AgentSettings, Algorithm
from pacmdp.reference.algorithms.strehl import FactoredAlgorithm
from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import Number, whole
from pacmdp.reference.exact import exact as exact_number
from pacmdp.reference.models.base import Problem, acting_model
from pacmdp.reference.planning.effort import limiting_plans
from pacmdp.reference.planning.tabulate import is_too_large
from pacmdp.reference.settings import not_negative

Factory = Callable[[dict[str, Any]], Any]

_MAX_TIMEOUT = 10**6
_AT_AN_END = "replan-at-episode-end"
_NO_ENDS = "Not judged, because of --continuing: what it does when an episode ends or is cut short."
_ONLY_DBNS = "Not judged, because of --dbn: components that are not rows of one action's table in a DBN."


def check(
    model: ModelSource | None = None,
    *,
    algorithm: str,
    trace: str | os.PathLike[str] | None = None,
    command: str | Sequence[str] | None = None,
    agent: Factory | None = None,
    vmax: Number | None = None,
    variants: Sequence[str] = (),
    strict: bool = False,
    tolerance: Number | None = None,
    residual: Number | None = None,
    exact: bool = False,
    continuing: bool = False,
    dbn: bool = False,
    random_models: Number = 50,
    seed: Number = 0,
    timeout: Number = 10,
    save: str | os.PathLike[str] | None = None,
    progress: Callable[[int], None] | None = None,
    **options: Unpack[AgentOptions],
) -> CheckResult:
    """Judge an implementation of `algorithm`, given in exactly one of three ways.

    trace: a logged run on `model`, with the settings that `run` takes, and `vmax` if the subject has its own.
    command: a program that speaks the line protocol, with `timeout` seconds for each reply.
    agent: a function from the protocol's `init` message to an object with `act` and `observe`.

    A live subject gets crafted probes and then `random_models`; a failure is written into the folder `save`.
    `flat` is for R-max and MBIE-EB. `variants` are declared, and others are inferred unless `strict`.
    `clip=False`, `known_rewards` and `learn_rewards` declare the variants of those meanings.
    `tolerance`, `residual` and `exact` describe the subject's arithmetic.
    With `continuing` no probe has an end, and with `dbn` each is a DBN, sent with its `parents`.
    A trace of f-IE with `beta` and no `m` is that of a subject that keeps every sample.
    A live subject that never gives a valid reply raises `InputError`.
    """
    chosen = algorithm_named(algorithm)
    if sum(way is not None for way in (trace, command, agent)) != 1:
        raise InputError(
            "check", "it needs exactly one subject", "Give a model with --trace, or give --command."
        )
    if tolerance is not None and residual is not None:
        raise InputError(
            "tolerance", "it follows from the residual, which was given too", "Give only one of them."
        )
    declared = [*([variants] if isinstance(variants, str) else variants), *_declared_by_options(options)]
    if trace is not None and _is_uncapped(chosen, options):
        options["m"] = UNCAPPED
        declared.append("all-samples")
    if len(ways := sorted({KNOWN, ESTIMATED, LEARNED}.intersection(declared))) > 1:
        raise InputError("variant", f"{ways[1]} excludes {ways[0]}", "Declare only one of them.")
    allowance = Allowance(
        None if tolerance is None else not_negative(tolerance, "tolerance"),
        None if residual is None else not_negative(residual, "residual"),
        exact,
        may_shift=not strict or not {"shifted-q", "scaled-q"}.isdisjoint(declared),
        continuing=continuing,
        dbn=dbn,
    )
    check_kinds_of_probe(chosen, allowance, declared, live=trace is None)
    correct = correct_hypotheses(chosen, declared, infer=not strict)
    if continuing:  # With no end, this variant would excuse a subject that never plans.
        correct = [each for each in correct if _AT_AN_END not in each.variants]
    if trace is not None:
        if model is None:
            raise InputError(
                "model", "a trace can be judged only on its model", "Name the model that it was logged on."
            )
        problem = as_problem(model)
        readings = _readings(problem, chosen, options, declared, infer=not strict)
        cases = [_case(problem, settings, vmax, allowance, name) for name, settings in readings.items()]
        with _limit_on_plans(problem, Path(trace)):
            return check_trace(Path(trace), cases, correct, progress)
    refuse_on_probes(declared)
    flat = options.pop("flat", False)
    for option, value in {"MODEL": model, "vmax": vmax, **options}.items():
        if value is not None:
            raise InputError(
                option, "each probe brings its own model and settings", "Leave it out, or give --trace."
            )

    # Imported here, so that judging a trace never loads Hypothesis.
    from pacmdp.conformance.live.probing import Interview
    from pacmdp.conformance.live.program import ProgramSubject
    from pacmdp.conformance.live.subject import ObjectSubject

    count, seed = whole(random_models, "random models", least=0), whole(seed, "seed", least=0)
    guard_outputs(folders=[save])
    with (
        nullcontext(ObjectSubject(agent))
        if agent
        else ProgramSubject(command or "", _seconds(timeout)) as subject
    ):
        interview = Interview(
            subject, _subject_name(command, agent), chosen, correct, allowance, flat, progress
        )
        result = interview.check(count, seed, None if save is None else Path(save))
    unjudged = [_NO_ENDS] * continuing + [_ONLY_DBNS] * dbn
    return replace(result, notes=(*result.notes, *unjudged))


def _is_uncapped(algorithm: type[Algorithm], options: AgentOptions) -> bool:
    """Only in f-IE is m no more than a cap on the samples, which can be left out (Strehl's footnote 5)."""
    return algorithm.m_only_caps and options.get("m") is None and options.get("beta") is not None


def check_kinds_of_probe(
    algorithm: type[Algorithm], allowance: Allowance, declared: Sequence[str], *, live: bool
) -> None:
    """Refuse `continuing` or `dbn` where it could have no effect, or contradicts a variant."""
    if not live and (allowance.continuing or allowance.dbn):
        option = "--dbn" if allowance.dbn else "--continuing"
        raise InputError(option, "it chooses among probes, and a trace has its own model", "Leave it out.")
    if allowance.dbn and not issubclass(algorithm, FactoredAlgorithm):
        raise InputError(
            "--dbn", f"{algorithm.title} is sent a family, which has no parents", "Leave it out."
        )
    if allowance.continuing and _AT_AN_END in declared:
        raise InputError("variant", f"{_AT_AN_END} needs episodes", "Leave out it or --continuing.")


def _limit_on_plans(problem: Problem, trace: Path) -> AbstractContextManager[None]:
    """On a model too large to solve, refuse a trace that would need many large exact plans."""
    if not trace.is_file() or not is_too_large(problem):
        return nullcontext()
    with reading(trace), trace.open("rb") as file:
        lines = sum(1 for _ in file)
    fix = "Check a shorter trace, or use `pacmdp check --command`, whose probes are small models."
    return limiting_plans(lines, fix)


def _declared_by_options(options: AgentOptions) -> list[str]:
    """Take out of `options` those that name a variant of the algorithm, and return the variants' names."""
    check_spelling(options)
    if "ties" in options:
        raise InputError("ties", "every way of breaking ties is accepted", "Leave it out.")
    known = options.pop("known_rewards", None)
    asked = {
        KNOWN: known,
        ESTIMATED: known is not None and not known,
        "unclipped": not options.pop("clip", True),
        LEARNED: options.pop("learn_rewards", False),
    }
    return [name for name, wanted in asked.items() if wanted]


def _seconds(timeout: Number) -> float:
    seconds = exact_number(timeout, "timeout")
    if not 0 < seconds <= _MAX_TIMEOUT:
        raise InputError(
            "timeout", "it is out of range", f"Give more than 0 and at most {_MAX_TIMEOUT:,} seconds."
        )
    return float(seconds)


def _subject_name(command: str | Sequence[str] | None, agent: Factory | None) -> str:
    if command is None:
        return getattr(agent, "__name__", "the agent")
    return command if isinstance(command, str) else shlex.join(map(str, command))


def _readings(
    problem: Problem,
    algorithm: type[Algorithm],
    options: AgentOptions,
    declared: Sequence[str],
    *,
    infer: bool,
) -> dict[str | None, AgentSettings]:
    """The settings for each way in which the subject may treat the rewards, by variant. None is the default."""
    if not issubclass(algorithm, FactoredAlgorithm):
        return {None: read_settings(problem, algorithm.name, options)}
    facts = ModelFacts(problem, flat=options.get("flat", False))
    flat, by_default = facts.flat or problem.is_flat, algorithm.knows_rewards(problem, flat=facts.flat)
    if options.get("m") is None:
        with suppress(InputError):  # The route chooses, as in a run. If none can, each way says why below.
            by_default = not read_settings(problem, algorithm.name, options).learn_rewards
    if KNOWN in declared or ESTIMATED in declared:
        ways = [KNOWN in declared]
    elif LEARNED in declared:
        ways = [False, True] if flat and options.get("m") is None else [True]
    elif not by_default:
        ways = [False, True]  # Strehl's own form is never refused.
    else:
        ways = [True, False] if infer else [True]
    found, errors = dict[str | None, AgentSettings](), []
    for known in ways:
        if found and flat and by_default and options.get("m") is not None:
            break  # In a flat agent the variant `learned-rewards` is the same, unless a route is to choose m.
        try:
            settings = read_settings(problem, algorithm.name, options | {"known_rewards": known})
            if known:
                # The true means need the true parameters, and so does a step of the model.
                acting_model(problem).sample(next(iter(problem.start)), 0, min)
        except InputError as error:  # The model, or the m that was given, may suit only one of the ways.
            errors.append(error)
            continue
        same_m = any(each.m == settings.m for each in found.values())
        if known or not (same_m and facts.learning_rewards_changes_nothing):
            found[None if known == by_default else KNOWN if known else ESTIMATED] = settings
    if not found:
        raise errors[0]
    return found


def _case(
    problem: Problem, settings: AgentSettings, vmax: Number | None, allowance: Allowance, reading: str | None
) -> CheckCase:
    if vmax is not None and settings.m is None:
        raise InputError("--vmax", "PEL and D-PEL have no such setting", "Leave it out.")
    max_value = None if vmax is None else exact_number(vmax, "vmax")
    if max_value == settings.reward_range.max_value(settings.gamma):
        max_value = None
    return CheckCase(problem, settings, max_value, allowance, reading=reading)
