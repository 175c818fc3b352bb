"""pacmdp solve."""

from typing import Annotated

from typer import Option

from pacmdp.cli import options as opt
from pacmdp.formats.load import ModelOptions, load
from pacmdp.render.documents import to_json


@opt.with_model_options
def solve(
    model: opt.Model,
    *,
    reading: ModelOptions,
    gamma: opt.Gamma = None,
    policy: Annotated[
        str | None,
        Option(metavar="P", help="Evaluate this policy: an action index, one a state (0,1,1), or uniform."),
    ] = None,
    horizon: Annotated[
        str | None, Option(metavar="H", help="Sum only H rewards. Then --gamma may be 1.")
    ] = None,
    approximate: Annotated[
        bool, Option("--approximate", help="Work in floats, with a proved error. Far larger models fit.")
    ] = False,
    limit: Annotated[int, Option(min=1, max=100_000, metavar="K", help="The most states to show.")] = 20,
    json: opt.Json = False,
) -> None:
    """Compute exact V*, Q* and optimal actions, or the value of a policy."""
    from pacmdp.api.solve import solve
    from pacmdp.render.solution import solution_document, solution_text

    if approximate:
        from pacmdp.render.approximation import approximation_document, approximation_text

        near = solve(load(model, **reading), gamma=gamma, policy=policy, horizon=horizon, approximate=True)
        print(to_json(approximation_document(near)) if json else approximation_text(near, limit))
        return
    found = solve(load(model, **reading), gamma=gamma, policy=policy, horizon=horizon)
    print(to_json(solution_document(found)) if json else solution_text(found, limit))
