"""No command and no Python twin loses a file. The cases come from the commands' own options."""

import itertools
from fractions import Fraction
from pathlib import Path

import pytest
import typer
from command import pacmdp, refusal

import pacmdp as api
from pacmdp.cli.commands import app
from pacmdp.cli.paths import Role, guarded, path_roles
from pacmdp.render.plots import drawable
from pacmdp.render.run_plot import run_figure

PARSED = typer.main.get_command(app).commands
ROLES = {
    each.callback.__name__.replace("_", "-"): path_roles(each.callback) for each in app.registered_commands
}
WRITTEN = (Role.OUTPUT, Role.PLOT, Role.OUTPUT_FOLDER)
OUTPUTS = [(command, name) for command, roles in ROLES.items() for name in roles if roles[name] in WRITTEN]
PAIRS = [(command, name, other) for command, name in OUTPUTS for other in ROLES[command] if other != name]
MODEL = """
discount = 0.5
reward_range = [0, "{0}"]
reward = [{{ when = {{ lit = true }}, value = "{0}" }}, {{ when = {{ lit = false }}, value = 0 }}]
state = {{ lit = "bool" }}
actions = {{ press = "bool" }}
next = {{ lit = [{{ set = true }}] }}
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lamp.toml").write_text(MODEL.format(1))


def line(command, **given):
    """Other required options get a value that the work would refuse, so only a guard before it can answer."""
    words = [command]
    for option in PARSED[command].params:
        if option.name in given or option.required:
            flag = option.opts[:1] if option.param_type_name == "option" else []
            words += [*flag, given.get(option.name, "nonsense")]
    return " ".join(words)


def test_every_option_that_names_a_file_has_a_role():
    named = {
        (command, option.name)
        for command in PARSED
        for option in PARSED[command].params
        if option.metavar in ("FILE", "DIR", "MODEL", "[MODEL]")
    }
    assert named == {(command, name) for command in ROLES for name in ROLES[command]}
    assert len(OUTPUTS) >= 15


def test_a_command_cannot_leave_out_a_role():
    def export(out: Path | None = None): ...

    with pytest.raises(TypeError, match="needs a Role"):
        guarded(export)


@pytest.mark.parametrize(("command", "output", "other"), PAIRS)
def test_an_output_is_no_other_path_under_any_name(command, output, other):
    Path("soft.toml").symlink_to("lamp.toml")
    Path("hard.toml").hardlink_to("lamp.toml")
    Path("inner").mkdir()
    for name in ("lamp.toml", "soft.toml", "hard.toml", "inner/../lamp.toml"):
        message = refusal(line(command, **{output: name, other: "lamp.toml"}))
        both_written = ROLES[command][other] in WRITTEN
        assert "would overwrite" in message or (both_written and "Not a directory" in message)
    assert Path("lamp.toml").read_text() == MODEL.format(1)


def test_two_outputs_cannot_share_a_new_file():
    for (command, one), (same, other) in itertools.combinations(OUTPUTS, 2):
        if command == same:
            assert "the other output" in refusal(line(command, **{one: "new.png", other: "./new.png"}))


@pytest.mark.parametrize(("command", "output"), OUTPUTS)
def test_an_unwritable_output_is_refused_first(command, output):
    assert "cannot be written" in refusal(line(command, **{output: "lamp.toml/out.png"}))


def test_reproduce_guards_the_files_in_its_folder():
    Path("out/runs.csv").mkdir(parents=True)
    assert "runs.csv" in refusal("reproduce --out out --runs nonsense")


@pytest.mark.parametrize("as_given", [str, Path, api.load])
def test_the_python_twins_keep_the_model(as_given):
    model, settings = as_given("lamp.toml"), {"algorithm": "f-rmax", "m": 1, "steps": 1, "trace": "lamp.toml"}
    for call in (
        lambda: api.run(model, **settings),
        lambda: api.simulate(model, runs=1, **settings),
        lambda: api.record_gym(model, "lamp.toml"),
    ):
        with pytest.raises(api.InputError, match="would overwrite the input"):
            call()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("output", ["--plot full.pdf", "--trace full.csv"])
def test_a_full_disk_is_one_line(output):
    Path(output.split()[1]).symlink_to("/dev/full")
    assert "No space left" in refusal(f"run lamp.toml --algorithm f-rmax --m 1 --steps 3 {output}")


@pytest.mark.parametrize("power", [500, 308, -500])
def test_a_plot_of_rewards_beyond_floats_names_its_unit(power):
    Path("lamp.toml").write_text(MODEL.format(f"4e{power}"))
    result = api.run("lamp.toml", algorithm="f-rmax", m=1, steps=4)
    assert result.total_reward == 12 * Fraction(10) ** power  # Dark for one step, then lit.
    axes = run_figure(result).axes[0]
    assert f"units of 1e{power}" in axes.get_ylabel()
    assert list(axes.lines[0].get_ydata()) == pytest.approx([0, 2, 8 / 3, 3])


def test_long_numbers_in_a_label_are_short_and_marked_if_rounded():
    assert drawable(f"0.95 in [{25 * 10**400}, {10**30 + 1}/{3 * 10**30}]") == "0.95 in [2.5e401, ~0.333333]"


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_name_outside_the_font_is_drawn_without_a_warning():
    Path("lamp.toml").rename("灯.toml")
    assert pacmdp("run 灯.toml --algorithm f-rmax --m 1 --steps 3 --plot run.png").status == 0
