"""The twin of `pacmdp check`."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from pacmdp.api.agents import read_settings
from pacmdp.api.check_result import CheckResult
from pacmdp.api.check_trace import check_trace
from pacmdp.api.inputs import ModelSource, as_problem
from pacmdp.conformance.case import Allowance, Case
from pacmdp.conformance.hypotheses import correct_hypotheses
from pacmdp.formats.files import guard_outputs
from pacmdp.reference.algorithms import algorithm_named
from pacmdp.reference.algorithms.base import AgentOptions
from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import Number, whole
from pacmdp.reference.exact import exact as exact_number
from pacmdp.reference.settings import PerFactor, not_negative

Factory = Callable[[dict[str, Any]], Any]

_MAX_TIMEOUT = 10**6
_MAX_VALUE = 10**300


def check(
    model: ModelSource | None = None,
    *,
    algorithm: str,
    trace: str | os.PathLike[str] | None = None,
    command: str | Sequence[str] | None = None,
    agent: Factory | None = None,
    m: PerFactor | None = None,
    beta: PerFactor | None = None,
    epsilon: Number | None = None,
    delta: Number | None = None,
    gamma: Number | None = None,
    reward_range: Sequence[Number] | None = None,
    vmax: Number | None = None,
    flat: bool = False,
    variants: Sequence[str] = (),
    strict: bool = False,
    tolerance: Number | None = None,
    residual: Number | None = None,
    exact: bool = False,
    random_models: Number = 50,
    seed: Number = 0,
    timeout: Number = 10,
    save: str | os.PathLike[str] | None = None,
    progress: Callable[[int], None] | None = None,
) -> CheckResult:
    """Judge an implementation of `algorithm`, given in exactly one of three ways.

    trace: a logged run on `model`, with the settings that `run` takes, and `vmax` if the subject has its own.
    command: a program that speaks the line protocol, with `timeout` seconds for each reply.
    agent: a function from the protocol's `init` message to an object with `act` and `observe`.

    A live subject gets crafted probes and then `random_models`; a failure is written into the folder `save`.
    `flat` is for R-max and MBIE-EB. `variants` are declared, and others are inferred unless `strict`.
    `tolerance`, `residual` and `exact` describe the subject's arithmetic.
    """
    name = checked_algorithm(algorithm)
    if sum(way is not None for way in (trace, command, agent)) != 1:
        raise InputError(
            "check", "it needs exactly one subject", "Give a model with --trace, or give --command."
        )
    if tolerance is not None and residual is not None:
        raise InputError(
            "tolerance", "it follows from the residual, which was given too", "Give only one of them."
        )
    declared = [variants] if isinstance(variants, str) else variants
    allowance = Allowance(
        None if tolerance is None else not_negative(tolerance, "tolerance"),
        None if residual is None else not_negative(residual, "residual"),
        exact,
        may_shift=not strict or "shifted-q" in declared,
    )
    correct = correct_hypotheses(name, declared, infer=not strict)
    settings: dict[str, Any] = {"m": m, "beta": beta, "epsilon": epsilon, "delta": delta, "gamma": gamma}
    settings["reward_range"] = reward_range
    if trace is not None:
        case = _case(model, name, settings, vmax, flat, allowance)
        return replace(check_trace(Path(trace), case, correct, progress), notes=case.problem.notes)
    for option, value in ({"MODEL": model, "vmax": vmax} | settings).items():
        if value is not None:
            raise InputError(
                option, "each probe brings its own model and settings", "Leave it out, or give --trace."
            )

    # Imported here, so that judging a trace never loads Hypothesis.
    from pacmdp.api.check_live import check_live
    from pacmdp.conformance.live.objects import ObjectSubject
    from pacmdp.conformance.live.program import ProgramSubject

    count, seed = whole(random_models, "random models", least=0), whole(seed, "seed", least=0)
    guard_outputs(folders=[save])
    with ExitStack() as stack:
        return check_live(
            ObjectSubject(agent)
            if agent
            else stack.enter_context(ProgramSubject(command or "", _seconds(timeout))),
            _subject_name(command, agent),
            name,
            correct,
            allowance,
            flat=flat,
            random_models=count,
            seed=seed,
            save=None if save is None else Path(save),
            progress=progress,
        )


def checked_algorithm(algorithm: str) -> str:
    """The name of an algorithm that can be judged."""
    chosen = algorithm_named(algorithm)
    if chosen.theorem is None:
        raise InputError(
            "algorithm", f"{chosen.title} cannot be checked", "Use f-rmax, f-ie, f-ie0, pel or d-pel."
        )
    return chosen.name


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


def _case(
    model: ModelSource | None,
    algorithm: str,
    given: Mapping[str, Any],
    vmax: Number | None,
    flat: bool,
    allowance: Allowance,
) -> Case:
    if model is None:
        raise InputError(
            "model", "a trace can be judged only on its model", "Name the model that it was logged on."
        )
    problem = as_problem(model)
    settings = read_settings(problem, algorithm, AgentOptions(flat=flat, **given))  # type: ignore[typeddict-item]
    if vmax is not None and settings.m is None:
        raise InputError("--vmax", "PEL and D-PEL have no such setting", "Leave it out.")
    max_value = None if vmax is None else exact_number(vmax, "vmax")
    case = Case(
        problem,
        algorithm,
        settings.gamma,
        settings.reward_range,
        settings.m or (),
        settings.beta or (),
        settings.delta,
        flat=flat or problem.is_flat,
        max_value=None if max_value == settings.reward_range.max_value(settings.gamma) else max_value,
        allowance=allowance,
    )
    top = max(abs(case.scale.low), abs(case.scale.high)) + sum(case.beta)
    if case.m and max(top / (1 - case.gamma), abs(max_value or top), case.tolerance) > _MAX_VALUE:
        raise InputError(
            "check",
            "the values or the tolerance pass 1e300, and Q is compared in floats",
            "Use smaller rewards, --beta, --vmax or --tolerance.",
        )
    return case
