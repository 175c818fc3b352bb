import gc
import re
import subprocess
import sys
from fractions import Fraction as F
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pacmdp.formats.load import load
from pacmdp.formats.toml import reader
from pacmdp.reference.errors import InputError, LimitError, NoGuaranteeError
from pacmdp.reference.models.base import END
from pacmdp.reference.models.builtin import builtin
from pacmdp.reference.rewards import RewardScale

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "models"
HEAD = """
state = { on = "bool", level = { min = 0, max = 2 }, mood = ["calm", "wild"] }
actions = { go = "bool" }
"""
RATE = "parameters.rate = [0.25, 0.5]\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("toml") / "model.toml"

    def read(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(path)

    return read


def table(model):
    return {pair: model.outcomes(*pair) for pair in model.pairs()}


def test_the_ring_equals_the_built_in_one():
    ours, theirs = load(EXAMPLES / "sysadmin.toml"), builtin("sysadmin:3")
    assert table(ours) == table(theirs)
    assert (ours.structure().N, ours.start, ours.discount, ours.name) == (12, {7: 1}, F(19, 20), "sysadmin")
    assert ours.reward_cover() == RewardScale(F(-3, 4), 3)


def test_the_queue_equals_the_built_in_one():
    ours, theirs = load(EXAMPLES / "queue.toml"), builtin("queue")
    for field in ("parameters", "components", "actual", "states", "actions", "coupling", "start", "discount"):
        assert getattr(ours, field) == getattr(theirs, field)
    assert (ours.structure(), ours.reward_cover()) == (theirs.structure(), theirs.reward_cover())
    # The truth, and nine members in which each rate takes each of its values.
    for parameter in [205, *(81 * k + 9 * (8 - k) + (k + 3) % 9 for k in range(9))]:
        assert table(ours.member(parameter)) == table(theirs.member(parameter))


def test_a_structure_only_file_is_counted_but_cannot_be_stepped(read):
    model = load(EXAMPLES / "greenhouse.toml")
    assert [factor.components for factor in model.structure().factors] == [2, 3 + 3 * 2, 5 + 5 * 2]
    with pytest.raises(InputError, match="structure-only"):
        model.outcomes(0, 0)
    bare = read(HEAD + 'next.on = [{ given = ["mood", "go"] }]')
    assert (bare.structure().N, bare.discount, bare.reward_cover()) == (4 + 3 + 2, None, None)


def test_add_and_dist_express_riverswim(read):
    model = read("""
        state.at = { min = 0, max = 5 }
        actions.swim = ["left", "right"]
        start.at = { 1 = 0.5, 2 = "1/2" }
        next.at = [
          { when = { swim = "left", at = { min = 1 } }, add = -1 },
          { when = { swim = "right", at = 0 }, dist = { 0 = 0.7, 1 = "rest" } },
          { when = { swim = "right", at = { min = 1, max = 4 } }, add = { -1 = 1e-1, 0 = 0.6, 1 = 0.3 } },
          { when = { swim = "right" }, given = ["at"], table = [[5, { 4 = 0.7, 5 = 0.3 }]] },
        ]
        reward = [
          { when = { swim = "left", at = 0 }, value = 5 },
          { when = { swim = "right", at = 5, "at'" = 5 }, value = 10_000 },
        ]
    """)
    theirs = builtin("riverswim")
    assert (table(model), model.start, model.structure().N) == (table(theirs), theirs.start, 12)


def test_parameters_in_every_place(read):
    family = read("""
        name = "dial"
        reward = []
        state.x = { min = 0, max = 1 }
        actions.a = [0, 1, 2]
        [parameters]
        mode = { values = ["stuck", "free"], actual = "free" }
        q = { values = ["1/3", 0.5], actual = "1/3" }
        r = { min = 0, max = 1, step = "1/4", actual = 0.75 }
        [next]
        x = [
          { when = { mode = "stuck" }, add = 0 },
          { when = { a = 0 }, dist = { 0 = "q", 1 = "rest" } },
          { when = { a = 1, r = { min = 0.6 } }, set = 1 },
          { given = ["q"], table = [["1/3", { 1 = "r", 0 = "rest" }], [0.5, { 0 = 1 }]] },
        ]
    """)
    assert (family.name, family.actual, family.parameter_sets()) == ("dial", 10 + 0 + 3, (20,))
    laws = [family.true_model().transition(0, action) for action in range(3)]
    assert laws == [{0: F(1, 3), 1: F(2, 3)}, {1: 1}, {0: F(1, 4), 1: F(3, 4)}]
    assert family.member(0).transition(1, 0) == {1: 1}


def test_terminal_per_and_reward_range(read):
    model = read("""
        state.x = { min = -1, max = 1 }
        actions.go = "bool"
        reward_range = [-5, "11/2"]
        terminal = [{ when = { "x'" = 1, go = true } }]
        reward = [{ when = { go = true }, per = ["x", "go"], value = 2 }]
        next.x = [{ dist = { 0 = 0.75, 1 = 0.25 } }]
    """)
    assert model.transition(0, 1) == {1: F(3, 4), END: F(1, 4)}
    assert [model.mean_reward(*pair) for pair in model.pairs()] == [0, 0, 0, 2, 0, 4]
    assert model.declared_range == RewardScale(-5, F(11, 2))


def test_decimals_are_read_as_written(read):
    assert read("discount = 0.99999999999999999999" + HEAD).discount == 1 - F(1, 10**20)


def test_a_shared_random_coupling_variable_voids_the_structure(read):
    model = read(f"""{HEAD}
        coupling.storm = {{ values = "bool", rules = [{{ p = 0.5 }}] }}
        next.on = [{{ when = {{ storm = true }}, set = false }}]
        next.mood = [{{ when = {{ storm = true }}, set = "wild" }}]
    """)
    with pytest.raises(NoGuaranteeError, match="Assumption 1"):
        model.structure()


def test_a_byte_order_mark_and_crlf_change_nothing(read):
    text = (EXAMPLES / "sysadmin.toml").read_text(encoding="utf-8")
    assert table(read("\ufeff" + text.replace("\n", "\r\n"))) == table(read(text))


BAD_ADDITIONS = [
    ("format = 2\nnovelty = 1", "format: the file is in format 2", "Upgrade"),
    ('format = "1"', "format: '1' does not fit", "whole number"),
    ("discont = 0.9", "no such key as 'discont'", "Did you mean 'discount'?"),
    ("discount = 1", "discount: 1 is outside", "below 1"),
    ("discount = 1e999999999", "discount: the exponent", "between"),
    ("discount = nan", "discount: 'nan' is not a finite", "decimal"),
    ("discount = -inf", "not a finite", "decimal"),
    ('discount = "1/0"', "not a finite", "decimal"),
    ("discount = 2024-01-02", "discount: 2024-01-02 does not fit", "a number"),
    ("discount = true", "discount: true does not fit", "a number"),
    ("discount = 9/10", "line 4", "double quotes"),
    ("discount = " + "9" * 5000, "more than 1000 digits", "smaller"),
    ("discount = 0x" + "f" * 5000, "more than 1000 digits", "smaller"),
    ("discount = " + "[" * 5000 + "]" * 5000, "nested more than 32", "Remove"),
    ("discount = " + "[" * 40 + "]" * 40, "nested more than 32", "Remove"),
    ("a." * 100_000 + "a = 1", "nested more than 32", "Remove"),
    ('name = "a\\nb"', "not printable", "one line"),
    ("reward_range = [1]", "two numbers", "lowest"),
    ("[next]\ndiscount = 0.9", "next.discount", "above the first [header]"),
    ("[next]\nreward = [{ value = 1 }]", "next.reward, rule 1", "above the first [header]"),
    ("next.onn = []", "'onn' is not a state variable", "Did you mean 'on'?"),
    ("next.on = { p = 1 }", "next.on: a table does not fit", "list of rules"),
    ("next.on = [{ wen = {}, p = 1 }]", "next.on, rule 1: there is no such key", "Did you mean 'when'?"),
    ("next.on = [{ when = { go = true } }]", "rule 1: it has no outcome", "given"),
    ("next.on = [{ p = 1, set = true }]", "two outcomes", "Keep one"),
    ("next.on = [{ p = 1 }, { p = 0 }]", "rule 2: it never fires", "remove"),
    ("next.on = [{ p = 1.5 }]", "rule 1, p: the probability 1.5 is outside", "Correct"),
    ('next.on = [{ p = "rate" }]', "neither a number nor a parameter", "[parameters]"),
    (RATE + 'next.on = [{ p = "rat" }]', "neither a number", "Did you mean 'rate'?"),
    ('parameters.r = [0.5, 2]\nnext.on = [{ p = "r" }]', "p at r=2: the probability 2", "Correct"),
    ('parameters.r = ["a"]\nnext.on = [{ p = "r" }]', "has labels", "when"),
    ("next.on = [{ set = 1 }]", "1 is not a value of 'on'", "false, true"),
    ("next.level = [{ set = true }]", "true is not a value of 'level'", "0, 1, 2"),
    ("next.level = [{ p = 0.5 }]", 'not "bool"', "dist"),
    ("next.level = [{ add = 1 }]", "rule 1, add: it takes 'level' from 2 to 3", "level = 2"),
    ("next.level = [{ add = { up = 1 } }]", "not a whole number", "steps"),
    ("next.mood = [{ add = 1 }]", "not a state variable with a min", "set"),
    (
        "next.mood = [{ dist = { calm = 0.5, wild = 0.49 } }]",
        "dist: the probabilities sum to 0.99",
        "exactly",
    ),
    ("next.mood = [{ dist = { clam = 1 } }]", "not a value of 'mood'", "Did you mean 'calm'?"),
    ('next.mood = [{ dist = { calm = "rest", wild = "rest" } }]', "used twice", "one of them"),
    ('next.level = [{ dist = { 0 = 0.6, 1 = 0.6, 2 = "rest" } }]', "sum to 1.2", "exactly"),
    ("next.level = [{ dist = { 1 = 1, 01 = 1 } }]", "listed twice", "once"),
    ('next.on = [{ given = ["go"], table = [[true, 1]] }]', "no row for go=false", "Add"),
    ('next.on = [{ given = ["go"], table = [[true, 1], [true, 0]] }]', "row 2: an earlier row", "Keep"),
    ('next.on = [{ given = ["go"], table = [[1]] }]', "row 1: it does not match given", "one value"),
    ("next.on = [{ when = { mood = { min = 1 } }, p = 1 }]", "need numbers", "List"),
    ("next.on = [{ when = { level = { min = 3 } }, p = 1 }]", "allows no value", "at least one"),
    (
        "next.on = [{ when = { levl = 1 }, p = 1 }]",
        "when: there is no such variable",
        "Did you mean 'level'?",
    ),
    ("reward = [{ when = { on = true } }]", "reward, term 1: the key 'value' is missing", "Add"),
    ('reward = [{ per = ["on", "go"], value = 1 }, { per = ["mood"], value = 1 }]', "term 2, per", "when"),
    (RATE + 'reward = [{ value = "rate" }]', "cannot read the parameter", "coupling"),
    ("start.level = 3", "start.level: 3 is not a value", "0, 1, 2"),
    (RATE + 'start.on = { true = "rate", false = "rest" }', "cannot depend on a parameter", "numbers"),
    ("parameters.r = { min = 0, max = 1, step = 0.3 }", "do not land on max", "fraction"),
    ("parameters.r = { min = 0, max = 1, step = 0 }", "does not rise", "positive"),
    ("parameters.r = { min = 0, max = 1, step = 1e-900 }", "more than 100,000", "larger step"),
    ("parameters.r = { min = 0, max = 1 }", "not clear", "step"),
    ("parameters.r = { values = ['a', 'b'], actual = 3 }", "parameters.r.actual: 3 is not a value", "a, b"),
    (RATE + "parameters.r = { values = [1], actual = 1 }", "'rate' has no value", "every"),
    ("parameters.on = [1]", "used twice", "Rename"),
    ('coupling.y = { values = "bool", rules = [{ q = 1 }] }', "coupling.y, rule 1", "'p'"),
]
BAD_FILES = [
    ("", "empty", "state"),
    (b"\xff\xfe", "not UTF-8", "Save"),
    ('state.x = "bool"', "the key 'actions' is missing", "Add"),
    ('actions = {}\nstate.x = "boolean"', "state.x: 'boolean' is not a domain", '"bool"'),
    ("actions = {}\nstate.x = { min = 0, mx = 1 }", "no such key as 'mx'", "Did you mean 'max'?"),
    ("actions = {}\nstate.x = { min = 1, max = 0 }", "min is above max", "Swap"),
    (f"actions = {{}}\nstate.x = {{ min = 0, max = {10**30} }}", "more than 100,000 values", "Split"),
    ('actions = {}\nstate.x = [1, "1"]', "listed twice", "once"),
    ('actions = {}\nstate."a b" = "bool"', "not a name", "letter"),
    ('actions = {}\n[state]\nx = "bool"\nreward_range = [0, 9]', "cannot name a variable", "[header]"),
]
BAD = [(HEAD + text, *expected) for text, *expected in BAD_ADDITIONS] + BAD_FILES


@pytest.mark.parametrize(("text", "fault", "fix"), BAD, ids=[fault for _, fault, _ in BAD])
def test_bad_input_gets_the_place_the_cause_and_the_fix(read, text, fault, fix):
    with pytest.raises(InputError) as caught:
        read(text)
    error = caught.value
    assert "model.toml" in error.where
    assert fault.replace("'", "") in f"{error.where}: {error.cause}".replace("'", "")
    assert fix in error.fix
    assert gc.isenabled()


def test_a_file_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(reader, "MAX_FILE_CHARACTERS", len(HEAD) - 1)
    with pytest.raises(LimitError, match="characters"):
        read(HEAD)


TOKEN = re.compile(r'"[^"\n]*"|[\w.-]+|\{[^{}\n]*\}|\[[^][\n]*\]')
ODD_TOKENS = ["[]", "{}", "[[]]", "[{}]", '""', '"rest"', "true", "-1", "0.5", "1e900", "inf", "07:00:00"]


@settings(max_examples=max(200, settings().max_examples))
@given(st.sampled_from(["sysadmin", "greenhouse", "queue"]), st.randoms(use_true_random=True))
def test_a_file_with_one_part_replaced_is_read_or_refused_in_one_line(read, name, random):
    text = re.sub("#.*", "", (EXAMPLES / f"{name}.toml").read_text(encoding="utf-8"))
    tokens = [token for start in range(len(text)) if (token := TOKEN.match(text, start))]
    tokens = [token for token in tokens if text[token.start() - 1] in " [\n"]
    old, new = random.choice(tokens), random.choice([random.choice(tokens)[0], random.choice(ODD_TOKENS)])
    try:
        model = read(text[: old.start()] + new + text[old.end() :])
        model.reward_cover()
        assert model.structure().n == len(model.states.variables)
    except InputError as error:
        assert str(error).isprintable() and error.where and error.fix


def test_reading_imports_nothing_heavy():
    script = "import sys; from pacmdp.formats.load import load; load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, EXAMPLES / "queue.toml"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "pacmdp.formats.toml" in modules
    assert not {"numpy", "sympy", "pydantic", "gymnasium"} & set(modules)
