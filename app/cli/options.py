"""Options that several commands share. Numbers stay text, so that they are read exactly."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Option

from pacmdp.cli.paths import Role
from pacmdp.formats.load import ModelOptions, load, refuse_unused
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.reference.algorithms.base import AgentOptions, Ties
from pacmdp.reference.errors import InputError, quoted
from pacmdp.reference.models.base import Problem

_MODEL_HELP = (
    "A .toml, .rddl, .npz, .csv, .nm, .prism or .jani file, gym:ID, or a built-in such as sysadmin:8."
)

Command = Callable[..., None]

Model = Annotated[str, Argument(metavar="MODEL", help=_MODEL_HELP), Role.MODEL]
OptionalModel = Annotated[str | None, Argument(metavar="[MODEL]", help=_MODEL_HELP), Role.MODEL]
Gamma = Annotated[str | None, Option(metavar="G", help="The discount, in place of the model's.")]
Epsilon = Annotated[str | None, Option(metavar="E", help="The loss of value allowed, in the model's units.")]
Delta = Annotated[str | None, Option(metavar="D", help="The chance of failure allowed.")]
RewardRange = Annotated[
    tuple[str, str] | None, Option(metavar="LO HI", help="In place of the model's range.")
]
BoundAlgorithm = Annotated[
    str | None, Option(metavar="A", help="f-rmax, f-ie, f-ie0, pel or d-pel. By default, all that apply.")
]
Factors = Annotated[
    str | None,
    Option(
        metavar="SIZES",
        help="No model: 2:5x8,3:6 is 8 binary factors of 5 components, and a ternary one of 6.",
    ),
]
Parameters = Annotated[
    str | None, Option(metavar="SIZES", help="No model: sizes of the parameter sets, as 9,9,9.")
]
KnownRewards = Annotated[
    bool | None,
    Option(
        "--known-rewards/--estimate-rewards",
        help="Give the agent the true mean rewards, or have it work them out from the outcomes that it sees.",
        show_default=False,
    ),
]
Flat = Annotated[bool, Option("--flat", help="Ignore the model's factors: R-max or MBIE-EB.")]
Workers = Annotated[str | None, Option(metavar="K", help="How many cores to use. By default, all.")]
Seed = Annotated[str, Option(metavar="S", help="The same seed gives the same results.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
AgentAlgorithm = Annotated[str, Option(metavar="A", help=f"One of {', '.join(ALGORITHMS)}.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a plot: .png, .svg or .pdf."), Role.PLOT]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]


def _model_options(
    instance: Annotated[
        Path | None, Option(metavar="FILE", help="The instance file of an RDDL domain."), Role.INPUT
    ] = None,
    normalise: Annotated[
        bool, Option("--normalise", help="Rescale float rows that miss 1 by rounding error.")
    ] = False,
    rewards: Annotated[
        str | None, Option(metavar="NAME", help="The reward structure of a PRISM or JANI model.")
    ] = None,
    minimise: Annotated[
        bool, Option("--minimise", help="The rewards of a PRISM, JANI or CSV model are costs: negate them.")
    ] = False,
    const: Annotated[
        list[str] | None, Option(metavar="N=3,p=0.1", help="Values for a PRISM or JANI model's constants.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="STATE", help="Where a PRISM, JANI or CSV model starts, or uniform.")
    ] = None,
) -> ModelOptions:
    return ModelOptions(
        instance=instance,
        normalise=normalise,
        rewards=rewards,
        minimise=minimise,
        constants=_constants(const) if const else None,
        start=start,
    )


def _constants(lists: list[str]) -> dict[str, str]:
    constants = {}
    for item in ",".join(lists).split(","):
        name, _, value = map(str.strip, item.partition("="))
        if not name or not value:
            raise InputError("--const", f"{quoted(item)} is not NAME=VALUE", "Write it as N=3,p=0.1.")
        if name in constants:
            raise InputError("--const", f"{quoted(name)} is given twice", "Give it one value.")
        constants[name] = value
    return constants


def with_model_options(command: Command) -> Command:
    """Give a command the options that say how to read its model. It gets them together, as `reading`."""
    return _with_group(command, "reading", _model_options)


def optional_model(model: str | None, reading: ModelOptions) -> Problem | None:
    """The model, if one was named."""
    if model is None:
        refuse_unused(reading, None)
        return None
    return load(model, **reading)


def _agent_options(
    m: Annotated[str | None, Option("--m", metavar="M", help="One sample size, or one a factor.")] = None,
    beta: Annotated[
        str | None, Option(metavar="B", help="One bonus coefficient, or one a factor, in reward units.")
    ] = None,
    epsilon: Epsilon = None,
    delta: Delta = None,
    gamma: Gamma = None,
    reward_range: RewardRange = None,
    no_clip: Annotated[bool, Option("--no-clip", help="f-IE as printed, whose Q may exceed Vmax.")] = False,
    known_rewards: KnownRewards = None,
    learn_rewards: Annotated[
        bool, Option("--learn-rewards", help="Learn each pair's reward, in place of knowing it.")
    ] = False,
    flat: Flat = False,
    ties: Annotated[str, Option(metavar="RULE", help="least-tried or lowest-index.")] = "least-tried",
) -> AgentOptions:
    return AgentOptions(
        m=m,
        beta=beta,
        epsilon=epsilon,
        delta=delta,
        gamma=gamma,
        reward_range=reward_range,
        clip=not no_clip,
        known_rewards=known_rewards,
        learn_rewards=learn_rewards,
        flat=flat,
        ties=cast(Ties, ties),
    )


def with_agent_options(*left_out: str) -> Callable[[Command], Command]:
    """Give a command the options that set up an agent. It gets them together, as its argument `agent`."""
    return lambda command: _with_group(command, "agent", _agent_options, left_out)


def _with_group(
    command: Command,
    argument: str,
    group: Callable[..., Mapping[str, object]],
    left_out: Collection[str] = (),
) -> Command:
    """`command` with the parameters of `group` in place of `argument`, which gets what `group` returns."""
    shared = {name: own for name, own in inspect.signature(group).parameters.items() if name not in left_out}

    @wraps(command)
    def run(**given: Any) -> None:
        chosen = group(**{name: given.pop(name) for name in shared})
        command(**{argument: {key: value for key, value in chosen.items() if key not in left_out}}, **given)

    parameters = [
        each.replace(kind=each.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for each in (shared.values() if own.name == argument else [own])
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
