"""pacmdp check-planner."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from pacmdp.cli import options as opt
from pacmdp.cli.paths import Role
from pacmdp.formats.load import ModelOptions, load
from pacmdp.render.documents import to_json


@opt.with_model_options
def check_planner(
    model: opt.Model,
    values: Annotated[
        Path | None,
        Option(metavar="FILE", help="V, or Q with a row a state: .json, .csv or .npy."),
        Role.INPUT,
    ] = None,
    policy: Annotated[
        Path | None,
        Option(metavar="FILE", help="For each state, an action or a chance for each action."),
        Role.INPUT,
    ] = None,
    *,
    reading: ModelOptions,
    gamma: opt.Gamma = None,
    tolerance: Annotated[
        str | None, Option(metavar="X", help="The error and the loss allowed, in the model's units.")
    ] = None,
    json: opt.Json = False,
) -> None:
    """Measure the exact error of a planner's values, and the exact loss of its policy."""
    from pacmdp.api.check_planner import check_planner
    from pacmdp.render.planner_check import planner_document, planner_text

    problem = load(model, **reading)
    found = check_planner(problem, values=values, policy=policy, gamma=gamma, tolerance=tolerance)
    print(to_json(planner_document(found)) if json else planner_text(found))
    raise Exit({"conforms": 0, "deviates": 1, "inconclusive": 3}[found.verdict])
