import json
import sys
from fractions import Fraction as F

import pytest

from pacmdp import InputError, load, solve
from pacmdp.cli.commands import run_command
from pacmdp.formats import prism
from pacmdp.reference.errors import LimitError, MissingExtraError

stormpy = pytest.importorskip("stormpy")

# Every step synchronises with the clock, which stops for good with chance 1 - g. So Storm's total reward
# until it stops, with g = 9/10, is the value at discount 9/10 of the model with g = 1.
KILN = """mdp
const int N; const double p; const double g;
module kiln
  heat : [0..N] init 0;
  [stoke] heat < N -> p : (heat' = heat + 1) + 1 - p : true;
  [stoke] heat = 0 -> 0.1 : (heat' = N) + 0.9 : true;
  [fire] heat > 0 -> 1 / (heat + 1) : (heat' = 0) + heat / (heat + 1) : (heat' = heat - 1);
endmodule
module clock
  over : bool;
  [stoke] !over -> g : true + 1 - g : (over' = true);
  [fire] !over -> g : true + 1 - g : (over' = true);
endmodule
rewards "pots" [fire] true : heat * heat; heat = N : 0.1; endrewards
rewards "fuel" [stoke] true : 1 / 3; true : heat; endrewards
"""
CONSTANTS = {"N": 3, "p": F(2, 7), "g": 1}


@pytest.fixture
def write(tmp_path):
    def written(text, name="model.nm"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


def tiny(commands, rest=""):
    return f"mdp\nmodule m x : [0..2]; {commands} endmodule\n{rest}\n"


def storms_value(path, query):
    program, _ = stormpy.instantiate_constants(stormpy.parse_prism_program(path), "N=3,p=2/7,g=9/10")
    (asked,) = stormpy.parse_properties(query, program)
    model = stormpy.build_model[stormpy.Rational](program, [asked])
    return F(str(stormpy.model_checking(model, asked).get_value(model.initial_states[0])))


@pytest.mark.parametrize("jani", [False, True])
@pytest.mark.parametrize(("rewards", "best", "sign"), [("pots", "max", 1), ("fuel", "min", -1)])
def test_values_equal_storms_exact_ones(write, jani, rewards, best, sign):
    path = write(KILN)
    expected = storms_value(path, f'R{{"{rewards}"}}{best}=? [F over]')
    if jani:
        converted, _ = stormpy.parse_prism_program(path).to_jani([])
        path = write(str(converted), "model.jani")
    model = load(path, rewards=rewards, minimise=sign < 0, constants=CONSTANTS)
    assert solve(model, gamma=0.9).start_value == sign * expected != 0


def test_the_command_line_prints_only_its_own_json(write, capfd):
    path = write("\ufeff" + KILN.replace("\n", "\r\n"), "Kiln.PRISM")
    options = "--const N=3,p=2/7 --const g=1 --rewards fuel --minimise --gamma 0.9 --horizon 1 --json"
    assert run_command(["solve", str(path), *options.split()]) == 0
    printed = capfd.readouterr()
    assert "-1/3" in str(json.loads(printed.out)["start_value"])
    assert not printed.err


def test_each_choice_is_an_action_and_a_deadlock_pays_nothing(write):
    commands = "[] x=0 -> (x'=1); [] x=0 -> (x'=2); [go] x=1 -> true; [go] x=1 -> (x'=0);"
    model = load(write(tiny(commands, "rewards true : 1; [] true : 2; endrewards")))
    found = {
        (model.states.describe(s), model.actions.describe(a)): model.mean_reward(s, a)
        for s, a in model.pairs()
    }
    assert found == {
        ("x=0", "[]"): 3,
        ("x=0", "[]#2"): 3,
        ("x=1", "go"): 1,
        ("x=1", "go#2"): 1,
        ("x=2", "[]"): 0,
    }
    assert model.structure().N == 5
    assert "1 state has no choice" in model.notes[-1]


def test_several_initial_states_need_a_choice(write):
    path = write(tiny("[] true -> true;", "init x > 0 endinit"))
    with pytest.raises(InputError, match="2 initial states"):
        load(path)
    assert load(path, start="uniform").start == {0: F(1, 2), 1: F(1, 2)}
    model = load(path, start="x = 2")
    assert [model.states.describe(state) for state in model.start] == ["x=2"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (KILN, {}, "no value for N, p, g"),
        (KILN, {"constants": {"n": 1}}, "no constant 'n' open"),
        (KILN, {"constants": CONSTANTS}, "one of 'fuel', 'pots'"),
        (KILN, {"constants": CONSTANTS, "rewards": "pot"}, "no reward structure 'pot'"),
        (tiny("[] true -> true;").replace("mdp", "ctmc"), {}, "type is CTMC"),
        (tiny("[] true"), {}, "Parsing error at 2:"),
        (tiny("[] true -> (x'=x+1);"), {}, "out-of-bounds"),
        (tiny("[] true -> 0.3333333333 : (x'=1) + 2/3 : true;"), {}, "do not sum to one"),
        (tiny("[] true -> 1/x : true;"), {}, "division by zero"),
        (tiny("[] true -> true;", "rewards true : log(3, 2); endrewards"), {}, "uses log"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_model_gets_one_error_and_prints_nothing(write, capfd, text, options, message):
    with pytest.raises(InputError, match=f"model.nm: .*{message}"):
        load(write(text), **options)
    assert capfd.readouterr() == ("", "")


def test_a_rounded_constant_of_jani_is_refused(write):
    converted, _ = stormpy.parse_prism_program(write(tiny("[] true -> true;"))).to_jani([])
    document = json.loads(str(converted))
    document["constants"] = [{"name": "turn", "type": "real", "value": {"constant": "\u03c0"}}]
    with pytest.raises(InputError, match="cannot compute exactly"):
        load(write(json.dumps(document), "model.jani"))


def test_an_endless_model_is_refused_at_the_limit(write, monkeypatch):
    monkeypatch.setattr(prism, "MAX_STATES", 3)
    assert load(write(tiny("[] x<2 -> (x'=x+1);"))).states.size == 3
    with pytest.raises(LimitError, match="more than 3 states"):
        load(write("mdp\nmodule m x : int init 0; [] true -> (x'=x+1); endmodule\n"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "stormpy", None)
    with pytest.raises(MissingExtraError, match=r"\[prism\]"):
        load("model.jani")
