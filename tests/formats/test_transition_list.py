from fractions import Fraction as F

import pytest

from pacmdp import InputError, load, solve
from pacmdp.formats import transition_list

HEADER = "state,action,next_state,probability,reward"
ROWS = ["{a},{x},{a},1,1", "{a},{y},{b},1,0", "{b},{x},{a},0.5,2", "{b},{x},{b},1/2,4"]
# At discount 1/2, V(a) = V(b)/2 and V(b) = 3 + (V(a) + V(b))/4.
VALUES = {0: F(12, 5), 1: F(24, 5)}


@pytest.fixture
def read(tmp_path):
    def loaded(rows=ROWS, header=HEADER, labels=("low", "high", "wait", "go"), **options):
        text = "\n".join([header, *rows, ""]).format(**dict(zip("abxy", labels, strict=True)))
        (tmp_path / "list.csv").write_text(text, encoding="utf-8")
        return load(tmp_path / "list.csv", **options)

    return loaded


def values(model):
    return dict(solve(model, gamma=0.5).values)


@pytest.mark.parametrize(
    "header",
    [
        HEADER,
        "s,a,s',p,r",
        "\ufeffMy model\n\nFrom, Action, To, Prob., Reward",
        "idstatefrom,idaction,idstateto,probability,reward",
    ],
)
def test_the_usual_headers(read, header):
    model = read(header=header)
    assert (values(model), model.structure().N, list(model.available(1))) == (VALUES, 3, [0])
    assert (model.states.describe(1), model.actions.describe(1)) == ("high", "go")


def test_semicolons_decimal_commas_and_another_order(read):
    rows = [";".join(reversed(row.split(","))).replace(".", ",") for row in [HEADER, *ROWS]]
    assert values(read(rows[1:], rows[0])) == VALUES


@pytest.mark.parametrize(
    ("labels", "name"),
    [((0, 1, 0, 1), "1"), (("0.0", "1.000e+00", 0, 1), "1"), ((1, 2, 1, 2), "s2"), ((9, 10, 0, 5), "s10")],
)
def test_numbers_keep_their_order_and_never_pass_for_other_indices(read, labels, name):
    model = read(ROWS[::-1], labels=labels)
    assert (values(model), model.states.describe(1), model.start) == (VALUES, name, {0: 1})
    assert any("has the index 0" in note for note in model.notes) == name.startswith("s")
    assert read(labels=labels, start=labels[1]).start == {1: 1}


@pytest.mark.parametrize(("half", "reward"), [("0,5", "1.250"), ("0.5", "-1,250"), ("1/2", "1.250")])
def test_a_mark_that_may_be_for_thousands_is_refused(read, half, reward):
    header = HEADER.replace(",", ";")
    with pytest.raises(InputError, match=r"line 2: .*decimals or thousands"):
        read([f"0;0;0;{half};{reward}"] * 2, header)
    assert read(["0;0;0;0,5;1,250"] * 2, header).mean_reward(0, 0) == F(5, 4)


def test_an_accent_is_one_letter_however_it_is_stored(read):
    assert read(["caf\u00e9,go,cafe\u0301,1,0"]).states.size == 1


def test_the_start(read):
    assert "taken to be state 'low'" in read().notes[0]
    assert read(start="uniform").start == {0: F(1, 2), 1: F(1, 2)}
    with pytest.raises(InputError, match="Did you mean 'high'"):
        read(start="hihg")


def test_costs_are_negated_once(read):
    # Waiting in low costs 2 in all, and then V(high) = -3 + (-2 + V(high))/4.
    cost = HEADER.replace("reward", "Cost")
    for model in (read(minimise=True), read(header=cost), read(header=cost, minimise=True)):
        assert values(model) == {0: -2, 1: F(-14, 3)}


def test_repeated_rows_add_up(read):
    rows = ["0,0,0,0.333333,3"] * 2 + ["0,0,0,0.333333,6"]
    with pytest.raises(InputError, match="--normalise"):
        read(rows)
    assert read(rows, normalise=True).outcomes(0, 0) == {(3, 0, False, 0): F(2, 3), (6, 0, False, 0): F(1, 3)}


def test_a_terminated_column_ends_the_episode(read):
    model = read(["0,0,0,0.5,1,False,", "0,0,1,0.5,2,True,"], HEADER + ",done,remark")
    assert values(model)[0] == 2  # V = 3/2 + V/4.
    assert "not used: 'remark'" in model.notes[0]


@pytest.mark.parametrize(
    ("rows", "header", "message"),
    [
        (ROWS[:2], HEADER, "line 3: the next state 'high' has no rows"),
        ([*ROWS, ROWS[0]], HEADER, "state low, action wait: the probabilities sum to 2"),
        (["0,0,0,1,"], HEADER, "line 2: reward: the cell is empty"),
        (["0,0,0,100%,1"], HEADER, "line 2: probability: '100%'"),
        (["0,\x1b[2J,0,1,1"], HEADER, "cannot be printed"),
        (["0,0,0,1,1,maybe"], HEADER + ",done", "true or false"),
        (ROWS, HEADER + ",cost", "both 'reward' and 'cost'"),
        (ROWS, "state,action,next_state,reward", "no column is named for the probability"),
        (ROWS, "", "no line names the columns"),
        ([], HEADER, "no rows"),
    ],
)
def test_what_could_be_misread_is_refused(read, rows, header, message):
    with pytest.raises(InputError, match=f"list.csv.*{message}"):
        read(rows, header)


def test_the_limit_on_rows(read, monkeypatch):
    monkeypatch.setattr(transition_list, "MAX_TRANSITIONS", 3)
    with pytest.raises(InputError, match="more than 3 rows"):
        read()
