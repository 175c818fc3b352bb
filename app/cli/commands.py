"""The list of commands, and the parsing of a command line."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from pacmdp import __version__
from pacmdp.cli import bounds, calibrate, certify, check, reproduce, run, simulate, solve, teach, verify
from pacmdp.cli.paths import guarded


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # Typer would take it for a user who left a prompt, and exit with 1.
            raise RuntimeError(f"a stream ended early: {error}") from error


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    bounds.describe,
    bounds.bound,
    bounds.sweep,
    solve.solve,
    run.run,
    check.check,
    check.vectors,
    verify.verify,
    teach.explain,
    teach.book,
    simulate.simulate,
    reproduce.reproduce,
    calibrate.calibrate,
    certify.certify,
    check.check_planner,
):
    app.command()(guarded(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pacmdp {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Certified PAC bounds and an exact reference for f-Rmax, f-IE, PEL and D-PEL."""


def run_command(arguments: Sequence[str] | None) -> int:
    """The exit status that the command chose. Whatever else ended it is raised."""
    try:
        typer.main.get_command(app).main(args=arguments, prog_name="pacmdp")
    except SystemExit as end:
        # Typer turns these two into statuses of its own, and its 1 would read as a failed check.
        cause = end.__context__
        while isinstance(cause, typer.Exit):
            cause = cause.__context__
        if isinstance(cause, KeyboardInterrupt | BrokenPipeError):
            raise cause from None
        if end.__context__ is None:  # A library called sys.exit.
            raise
        return int(end.code or 0)
    return 0
