"""Each unsupported or mistaken input is refused, with its place and its cause."""

import re
import sys

import pytest
from rddl_samples import DOMAIN, INSTANCE, edited_pumps, switches

from pacmdp.formats.rddl import limits, parser, read_rddl
from pacmdp.reference.errors import InputError, LimitError, MissingExtraError, ModelError

DRAW, WEAR, RULES = "Bernoulli(0.9)", "WEAR              :", "action-preconditions {"
OUTPUT, COST = "OUTPUT(p3) = 2.0;", "REPAIR-COST * repair(?p)"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("state-fluent, bool, default = false", "state-fluent, int, default = 0", "14: .*'working'.* int"),
        ("action-fluent, bool, default = false", "action-fluent, real, default = 0", "15: .*'repair'.* real"),
        (WEAR, "seen : { observ-fluent, bool }; " + WEAR, "11: the observ-fluent 'seen'"),
        (WEAR, "load : { interm-fluent, bool }; " + WEAR, "11: 'load' has no CPF"),
        (WEAR, "load : { derived-fluent, grade }; " + WEAR, "11: there is no type called 'grade'"),
        (WEAR, "idle : { state-fluent, bool, default = true }; " + WEAR, "11: 'idle' has no CPF"),
        (WEAR, "RATE : { non-fluent, real }; " + WEAR, "11: 'RATE' has no default"),
        (WEAR, "OUTPUT :", "11: 'OUTPUT' is declared twice"),
        ("pump : object;", "pump : object; grade : { @low, @low };", "5: the object '@low' is listed twice"),
        (RULES, "termination { working(p1); }; " + RULES, "28: the start state already meets"),
        (RULES, "termination { repair(p1); }; " + RULES, "28: the termination condition reads the action"),
        (RULES, RULES + " WEAR > 1;", "28: the non-fluents break"),
        (RULES, RULES + " Bernoulli(0.5);", "28: the constraint is not an exact condition"),
        (RULES, "state-invariants { working(p3); }; " + RULES, "28: the start state breaks"),
        (RULES, "reward = 1; " + RULES, "28: it repeats the section at .*line 26"),
        (DRAW, "working'(p1)", "20: .*reads a next-state value"),
        (DRAW, "0.9", "20: the CPF of working' gives a number"),
        ("Bernoulli", "", "20: the CPF of working' gives a number"),
        (DRAW, "Bernoulli(1.5)", r"19: working\(p1\): Bernoulli has the probability '1.5'"),
        (DRAW, "Bernoulli(1 / 0)", "19: .*divides by zero"),
        (DRAW, "Bernoulli(90%)", "20: the character '%'"),
        (DRAW, "Bernoulli(9e-1)", "20: '9e-1' has an exponent"),
        (DRAW, "Bernoulli(1e999999999)", "20: '1e999999999' has an exponent"),
        (DRAW, "Bernoulli(pow[0.9, 999999999])", "19: .*a number grows past"),
        (DRAW, f"Bernoulli({'9' * 5000})", "20: the number has too many digits"),
        (DRAW, f"Bernoulli(0.{'9' * 5000})", "20: the number has 5002 characters"),
        (DRAW, "Normal(0, 1) > 0", "20: the distribution Normal"),
        (DRAW, "Bernoulli(gamma[WEAR])", "20: the function 'gamma'"),
        (DRAW, "Bernoulli(min[WEAR])", "20: min has the wrong number"),
        (DRAW, "Bernoulli(mod[1, 0])", "19: .*divides by zero"),
        (DRAW, "?p == Discrete(pump, @p1 : 0.5, @p2 : 0.4)", "19: .*Discrete sum to 0.9"),
        (DRAW, "?p == Discrete(pump, @p1 : 1.5, @p2 : -0.5)", "19: .*Discrete has the probability '-0.5'"),
        (DRAW, "?p == Discrete(pump, @p1 : 0.5, @p1 : 0.5)", "20: the case '@p1' is repeated"),
        (DRAW, "?p == Discrete(pump, @p4 : 1)", "20: '@p4' is not an object of type pump"),
        (DRAW, "?p == 1", "20: '==' mixes a number with an object of type pump"),
        (DRAW, "switch (WEAR) { default : false }", "20: switch is given a number"),
        (DRAW, "switch (?p) { case @p1 : true }", "20: the switch has no case for '@p2'"),
        (DRAW, "$outside[?p]", r"20: the external function \$outside"),
        (DRAW, "false ^ workin(?p)", "20: .*'workin'. Did you mean 'working'"),
        (DRAW, "working(?z)", r"20: the variable '\?z' is not bound"),
        (DRAW, "working(?p, ?p)", "20: 'working' has the wrong number of arguments"),
        (DRAW, "working(OUTPUT(?p))", r"20: 'OUTPUT\(...\)' is not an object"),
        (DRAW, "repair'(?p)", "20: the action-fluent 'repair' is primed"),
        (DRAW, "WEAR ^ true", r"20: '\^' is given a number"),
        (DRAW, "?p < 2", "20: an object of type pump is used as a number"),
        (DRAW, "Bernoulli(summ_{?q : pump} 0.1)", "20: .*Did you mean 'sum'"),
        (DRAW, "~" * 5000 + "true", "20: the expression is nested more than"),
        (DRAW, "Bernoulli(0.9", "21: there is a syntax error at 'else'"),
        ("reward = sum", "reward = Bernoulli(0.5); // sum", "26: the reward is random"),
        (COST, "Bernoulli(0.5)", "26: the reward is random"),
        (COST, "exp[repair(?p)]", "26: the reward uses exp"),
        (OUTPUT, "OUTPTU(p3) = 2.0;", "9: .*Did you mean 'OUTPUT'"),
        (OUTPUT, "OUTPUT(p33) = 2.0;", "9: 'p33' is not an object of type pump. Did you mean 'p3'"),
        (OUTPUT, "OUTPUT(p3);", "9: .*is of type real, and is given 'true'"),
        (OUTPUT, "OUTPUT(p3) = pos-inf;", "9: .*Give it a finite number"),
        (OUTPUT, OUTPUT + "OUTPUT(p3) = 3.0;", "9: .*two different values"),
        (OUTPUT, "working(p3);", "9: 'working' is declared as state-fluent"),
        ("working(p2);", "workng(p2);", "18: .*Did you mean 'working'"),
        ("working(p2);", "working(p2) = 1;", "18: .*Give it true or false"),
        ("pump : { p1", "pumps : { p1", "4: .*Did you mean 'pump'"),
        ("p2, p3 }", "p2, p3, p2 }", "4: the object 'p2' is listed twice"),
        ("domain = pumps", "domain = valves", "2: it is for the domain 'valves'"),
        ("= line_of_three", "= line_of_tree", "15: .*Did you mean 'line_of_three'"),
        ("non-fluents = line_of_three;", "", "13: the instance names no non-fluents block"),
        ("horizon = 40;", "horizon = terminate-when (working(p1))", "21: the start state already meets"),
        ("discount = 0.95", "discount = 9.5", "22: the discount '9.5' is above 1"),
        ("discount = 0.95", "discount = 1", "22: .*A discount needs a decimal point"),
    ],
    ids=lambda text: text[:30],
)
def test_refused_with_file_and_line(old, new, message, tmp_path, capfd):
    name = DOMAIN.name if old in DOMAIN.read_text() else INSTANCE.name
    with pytest.raises(InputError, match=f"{name}: line {message}"):
        edited_pumps(tmp_path, (old, new))
    assert capfd.readouterr() == ("", "")


def test_a_probability_that_is_wrong_only_in_some_states(tmp_path):
    model = switches(tmp_path, cpf="Bernoulli(0.5 + on(?x)) ^ Bernoulli(0.25)")
    with pytest.raises(ModelError, match=r"on\(o3\): Bernoulli has the probability '1.5'"):
        model.outcomes(0b001, 0)


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ((DOMAIN, None), "no instance block.*--instance"),
        ((INSTANCE, None), "no domain block"),
        ((DOMAIN, DOMAIN), "another domain block"),
        ((DOMAIN, INSTANCE.with_name("absent.rddl")), "absent.rddl: it cannot be read"),
    ],
)
def test_the_wrong_files(paths, message):
    with pytest.raises(InputError, match=message):
        read_rddl(*paths)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no domain block"),
        (b"domain cut {", "ends inside a block"),
        (b"domain caf\xe9 {}", "line 1: it is not UTF-8"),
        ("domain wide {}".encode("utf-16"), "line 1: it is not UTF-8"),
        (b" " * (limits.MAX_CHARACTERS + 1), "more than 2,000,000 characters"),
    ],
    ids=["empty", "cut", "latin-1", "utf-16", "large"],
)
def test_unreadable_content(content, message, tmp_path):
    (tmp_path / "bad.rddl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_rddl(tmp_path / "bad.rddl", None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"count": limits.MAX_STATE_FLUENTS + 1}, "ground state-fluents"),
        ({"count": 100, "most": "pos-inf"}, "legal joint actions"),
        ({"count": 100, "cpf": "exists_{?a : thing, ?b : thing, ?c : thing} on(?a)"}, "ground problem"),
    ],
)
def test_too_large(settings, message, tmp_path):
    with pytest.raises(LimitError, match=message):
        switches(tmp_path, **settings)


def test_a_search_for_actions_that_takes_too_long(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FOLDING_STEPS", 10_000)
    with pytest.raises(LimitError, match="finding the legal joint actions"):
        switches(tmp_path, count=40, most="pos-inf", rule="[sum_{?x : thing} push(?x)] == 20")


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyRDDLGym.core.parser.parser", None)
    monkeypatch.setattr(parser, "_grammar", parser._grammar.__wrapped__)
    with pytest.raises(MissingExtraError, match="'rddl' extra"):
        read_rddl(DOMAIN, INSTANCE)


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        (DRAW, "working'(p1)", "interm-fluent.*share one draw"),
        (COST, "Bernoulli(0.5)", "each draw an interm-fluent"),
        (COST, "exp[repair(?p)]", "^Only .* can be read"),
        (DRAW, "Normal(0, 1) > 0", "^Only .* can be read"),
    ],
)
def test_no_advice_would_change_the_model(old, new, advice, tmp_path):
    with pytest.raises(InputError) as refusal:
        edited_pumps(tmp_path, (old, new))
    assert re.search(advice, refusal.value.fix)
