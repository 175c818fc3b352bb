"""Interm-fluents, enums, preconditions, termination and invariants, against values worked out by hand."""

import pickle
from fractions import Fraction

import pytest
from rddl_samples import labels

import pacmdp
from pacmdp.reference.errors import LimitError, ModelError, NoGuaranteeError

HALF = Fraction(1, 2)
KINDS = {"state": "state-fluent, {}, default = {}", "action": "action-fluent, {}, default = {}"}


@pytest.fixture
def problem(tmp_path):
    """A problem at discount 1/2. A fluent is declared as "name kind [range [default]]", and `go` is an action."""

    def read(fluents, cpfs, reward, sections="", *, start="", count=2, normalise=False):
        declared = []
        for each in (*fluents.split(", "), "go action"):
            name, kind, *rest = each.split()
            details = KINDS.get(kind, kind + "-fluent, {}").format(*(*rest, *("bool", "false")[len(rest) :]))
            declared.append(f"{name} : {{ {details} }};")
        rooms = ", ".join(f"r{number}" for number in range(1, count + 1))
        path = tmp_path / "small.rddl"
        path.write_text(f"""
            domain small {{
                types {{ room : object; tide : {{ @low, @mid, @high }}; }};
                pvariables {{ {" ".join(declared)} }};
                cpfs {{ {cpfs} }}; reward = {reward}; {sections}
            }}
            instance one {{
                objects {{ room : {{ {rooms} }}; }}; {start and f"init-state {{ {start} }};"}
                max-nondef-actions = 2; discount = 0.5;
            }}
        """)
        return pacmdp.load(path, normalise=normalise)

    return read


def value(model):
    return pacmdp.solve(model).start_value


def ends(model):
    return model.reward_cover().low, model.reward_cover().high


def sizes(model):
    return [(each.name, each.values, each.components) for each in model.declared_tree.structure().factors]


def bound(model):
    return pacmdp.bound(model, epsilon="0.1", delta="0.1")


@pytest.mark.parametrize(
    ("reward", "paid"),
    [
        ("div[9, 4] + 10 * mod[9, 4]", 12),
        ("div[-9, 4] + 10 * mod[-9, 4]", 27),
        ("div[9, -4] + 10 * mod[9, -4]", -33),
        ("fmod[2.75, 0.5]", Fraction(1, 4)),
        ("round[2.5] + 10 * round[3.5] + 100 * round[-0.6]", -58),
        ("(x ~= true) + 2 * (x ~= x)", 1),
    ],
)
def test_whole_number_functions(reward, paid, problem):
    assert problem("x state", "x' = x;", reward).mean_reward(0, 0) == paid


@pytest.mark.parametrize(
    ("cpf", "chance"),
    [
        ("Bernoulli(0.2) ~= Bernoulli(0.3)", "38/100"),
        ("x == Bernoulli(0.2)", "8/10"),
        ("[sum_{?r : room} Bernoulli(0.5)] >= 1", "3/4"),
        ("Bernoulli(if (Bernoulli(0.5)) then 0.2 else 0.4)", "3/10"),
        ("switch (Discrete(tide, @high : 0.7, @low : 0.3)) { case @low : true, default : false }", "3/10"),
        ("@mid == UnnormDiscrete(tide, @low : 1, @mid : 3)", "3/4"),
        ("@high == [UnnormDiscrete_{?t : tide} 1 + (?t == @high)]", "1/2"),
        ("r2 == [argmax_{?r : room} Bernoulli(0.5)]", "1/4"),
    ],
)
def test_draws_within_an_expression(cpf, chance, problem):
    assert problem("x state", f"x' = {cpf};", "0").transition(0, 0)[1] == Fraction(chance)


def test_readers_share_one_draw(problem):
    model = problem("x state, y state, gust interm", "x' = gust; y' = ~gust; gust = Bernoulli(0.3);", "x | y")
    assert model.transition(0, 0) == {0b10: Fraction(3, 10), 0b01: Fraction(7, 10)}
    assert (value(model), sizes(model)) == (1, [("gust", 2, 1), ("x", 1, 2), ("y", 1, 2)])
    with pytest.raises(NoGuaranteeError, match="gust"):
        model.structure()
    bound(model)


def test_a_draw_is_shared_through_other_interm_fluents(problem):
    model = problem(
        "x state, y state, gust interm, calm derived, spray interm, unread interm",
        "spray = ~calm ^ Bernoulli(0.5); calm = ~gust; gust = Bernoulli(0.4); unread = Bernoulli(0.5);"
        " x' = spray; y' = calm;",
        "10 * spray",
    )
    assert [variable.name for variable in model.coupling.variables] == ["gust", "spray"]
    assert model.transition(0, 0) == {0b01: Fraction(3, 5), 0b10: Fraction(1, 5), 0b00: Fraction(1, 5)}
    assert value(model) == 4


def test_a_random_number(problem):
    model = problem(
        "x state, hits interm int", "hits = sum_{?r : room} Bernoulli(0.5); x' = hits > 1;", "hits * hits"
    )
    assert (value(model), ends(model), model.transition(0, 0)[1]) == (3, (0, 4), Fraction(1, 4))


def test_an_interm_fluent_with_no_draw_is_written_out(problem):
    fluents, cpf = "lit(room) state", "lit'(?r) = Bernoulli({} / 4);"
    named = problem(fluents + ", n interm int", cpf.format("n") + " n = go + [sum_{?s : room} lit(?s)];", "n")
    plain = problem(fluents, cpf.format("(go + [sum_{?s : room} lit(?s)])"), "go + [sum_{?s : room} lit(?s)]")
    assert (named.structure(), ends(named), value(named)) == (plain.structure(), ends(plain), value(plain))


def test_interm_fluents_in_a_circle(problem):
    with pytest.raises(ModelError, match="is defined by itself"):
        problem("x state, p interm, q interm", "p = q; q = ~p; x' = p;", "0")


def test_interm_fluents_that_double_at_each_level(problem):
    fluents = ", ".join(f"n{level} interm int" for level in range(30))
    cpfs = " ".join(f"n{level + 1} = n{level} * n{level};" for level in range(29))
    with pytest.raises(LimitError, match="written out"):
        problem("x state, " + fluents, "x' = x; n0 = x; " + cpfs, "n29")


def test_enum_states_and_actions(problem):
    model = problem(
        "sea state tide @mid, aim action tide @low, seen(tide) state",
        "sea' = if (go) then aim else Discrete(tide, @high : 0.25, @low : 0.75);"
        " seen'(?t) = seen(?t) | sea == ?t;",
        "switch (sea) { case @high : 4, case @mid : 1, case @low : -seen(sea) }",
    )
    assert labels(model) == ["noop", "aim=@mid", "aim=@high", "go", "aim=@mid+go", "aim=@high+go"]
    assert model.states.assignment(*model.start)["sea"] == "@mid"
    assert model.marginal(0, 0, 0) == {0: Fraction(3, 4), 2: Fraction(1, 4)}
    assert (value(model), ends(model)) == (1 + 4, (-1, 4))
    assert sizes(model)[:2] == [("sea", 2, 6), ("seen(low)", 1, 6)]


def test_a_wide_choice_is_bounded_over_all_actions_at_once(problem):
    total = "[sum_{?r : room} sea(?r) == @high]"
    model = problem(
        "sea(room) state tide @high",
        "sea'(?r) = sea(?r);",
        f"if (go) then {total} else 2 * {total}",
        count=12,
    )
    assert (ends(model), [model.mean_reward(*model.start, action) for action in (0, 1)]) == (
        (0, 24),
        [24, 12],
    )


def test_a_discrete_that_misses_one_by_rounding(problem):
    parts = "sea state tide @low", "sea' = Discrete_{?t : tide} 0.333333;", "sea == @high"
    bound(problem(*parts))
    with pytest.raises(ModelError, match="--normalise"):
        value(problem(*parts))
    model = problem(*parts, normalise=True)
    assert (value(model), "rescaled" in model.notes[0]) == (Fraction(1, 3), True)


@pytest.mark.parametrize("section", ["action-preconditions", "state-action-constraints"])
def test_a_precondition_on_the_state(section, problem):
    model = problem("tired state", "tired' = go;", "3 * go", section + " { tired => ~go; };")
    assert [list(model.available(state)) for state in (0, 1)] == [[0, 1], [0]]
    assert value(model) == 3 / (1 - HALF**2)


def test_a_precondition_that_forbids_the_first_action(problem):
    model = problem("due state", "due' = ~due;", "-go", "action-preconditions { due => go; };")
    assert [list(model.available(state)) for state in (0, 1)] == [[0, 1], [1]]
    assert value(model) == -HALF / (1 - HALF**2)


def test_a_formula_needs_no_value_where_its_action_is_illegal(problem):
    rule = "action-preconditions { go => fuel; };"
    model = problem("fuel state", "fuel' = fuel ^ ~go;", "if (go) then 5 / fuel else 0", rule, start="fuel;")
    assert value(model) == 5


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("lit(r1)", 1 / (1 - HALF * Fraction(2, 3))),
        ("exists_{?r : room} lit(?r)", 1 / (1 - HALF * Fraction(4, 9))),
        ("lit(r1); lit(r2)", 1 / (1 - HALF * Fraction(4, 9))),
        ("count == 1", 1 / (1 - HALF * Fraction(5, 9))),
        ("false", 2),
    ],
)
def test_termination(condition, expected, problem):
    cpfs = "lit'(?r) = Bernoulli(1 / 3); count = sum_{?r : room} lit(?r);"
    assert (
        value(problem("lit(room) state, count derived int", cpfs, "1", f"termination {{ {condition}; }};"))
        == expected
    )


def test_a_terminal_state_needs_no_legal_action(problem):
    assert (
        value(
            problem(
                "over state",
                "over' = go;",
                "1 - 3 * ~go",
                "termination { over; }; action-preconditions { ~over; };",
            )
        )
        == 1
    )


def test_a_state_that_is_reached_needs_a_legal_action(problem):
    with pytest.raises(ModelError, match="no action is available"):
        value(problem("stuck state", "stuck' = go;", "0", "action-preconditions { ~stuck; };"))


GUESTS = "[sum_{?r : room} in(?r)]"
ONE_GUEST = f"state-invariants {{ {GUESTS} == 1; }};"


@pytest.mark.parametrize("count", [2, 30])
@pytest.mark.parametrize(
    ("cpf", "reward", "sections"),
    [
        (f"Bernoulli(0.75 * {GUESTS})", "ring", ""),
        ("Bernoulli(0.75)", f"ring / {GUESTS}", ""),
        ("Bernoulli(0.75)", "ring / [sum_{?r : room} in'(?r)]", ""),
        ("if (in(r1) ^ in(r2)) then Bernoulli(0.75 + 0.75) else Bernoulli(0.75)", "ring", ""),
        ("Bernoulli(0.75) ^ (r1 == Discrete_{?r : room} in(?r))", "ring", ""),
        ("Bernoulli(0.75)", "ring", "action-preconditions { exists_{?r : room} in(?r); };"),
    ],
)
def test_a_state_that_the_invariants_exclude(cpf, reward, sections, count, problem):
    def read():
        cpfs = f"in'(?r) = in(?r); ring' = {cpf};"
        return problem(
            "in(room) state, ring state", cpfs, reward, ONE_GUEST + sections, start="in(r1);", count=count
        )

    bound(read())
    model = read()
    assert value(model) == Fraction(3, 4)
    assert ends(model)[0] <= 0 < 1 <= ends(model)[1]
    assert (
        sum(model.transition(0, 0).values()) == sum(model.transition(model.states.size - 1, 0).values()) == 1
    )


def test_an_invariant_that_the_dynamics_break_hides_nothing(problem):
    cpfs = f"in'(?r) = in(?r) | go; ring' = Bernoulli(0.75 * {GUESTS});"
    with pytest.raises(ModelError, match=r"probability '1\.5'"):
        value(problem("in(room) state, ring state", cpfs, "ring", ONE_GUEST, start="in(r1);"))


def test_a_state_that_cannot_be_reached_is_noted(problem):
    model = problem("in(room) state", "in'(?r) = in(?r);", f"3 / {GUESTS}", start="in(r1);")
    assert (value(model), "means nothing" in model.notes[-1]) == (6, True)


def test_a_pickled_model_is_the_same(problem):
    model = problem(
        "sea state tide @low, over state, gust interm",
        "gust = Bernoulli(0.5); sea' = if (gust) then @high else sea; over' = go ^ gust;",
        "2 * (sea == @high) + go",
        "termination { over; }; action-preconditions { go => sea == @high; };",
    )
    expected = value(model), sizes(model), model.sources, model.notes
    copy = pickle.loads(pickle.dumps(model))
    assert (value(copy), sizes(copy), copy.sources, copy.notes) == expected
