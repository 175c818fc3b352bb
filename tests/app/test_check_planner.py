"""check-planner, on a model whose values are worked out by hand."""

import json
from fractions import Fraction

import numpy as np
import pytest
from command import document, refusal
from command import pacmdp as command

import pacmdp

# Action 0 stays, and pays the state's number. Action 1 moves on, for nothing. With gamma = 1/2:
# V* = (1, 2, 4) and Q* = ((1/2, 1), (2, 2), (4, 1/2)).
P = np.array([np.eye(3), np.roll(np.eye(3), 1, axis=1)])
R = np.array([[0, 0], [1, 0], [2, 0]])
MODEL = pacmdp.from_arrays(P, R, discount="1/2")


@pytest.fixture
def line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("m.npz", P=P, R=R, discount=0.5)
    return "check-planner m.npz"


def test_the_errors_of_v():
    found = pacmdp.check_planner(MODEL, values=[3, 2, 5])
    errors = found.values
    assert (found.verdict, errors.kind, errors.state, errors.action) == ("deviates", "V", 0, None)
    assert (errors.error, errors.given, errors.exact, errors.shift, errors.shifted_error) == (2, 3, 1, 1, 1)
    # One backup gives (3/2, 5/2, 9/2), and its greedy policy stays in state 0 for ever.
    assert errors.residual == Fraction(3, 2)
    assert (found.policy.greedy, found.policy.loss, found.policy.state) == (True, 1, 0)


def test_the_errors_of_q():
    found = pacmdp.check_planner(MODEL, values=[[0.5, 1], [2, 2], [0.25, 0.5]])
    errors = found.values
    assert (errors.kind, errors.error, errors.state, errors.action) == ("Q", Fraction(15, 4), 2, 0)
    assert errors.residual == 2
    # It leaves state 2 for state 0, and stays in state 1.
    assert (found.policy.loss, found.policy.state, found.policy.start_loss) == (Fraction(7, 2), 2, 0)


def test_a_random_policy():
    # V(0) = V(0) / 4 + 2 / 4.
    for policy in ([[0.5, 0.5], [1, 0], [1, 0]], {0: {0: "1/2", 1: "1/2"}, 1: {0: 1}, 2: 0}):
        found = pacmdp.check_planner(MODEL, policy=policy)
        assert (found.values, found.policy.suboptimal_states) == (None, 1)
        assert found.policy.loss == found.policy.start_loss == Fraction(1, 3)


def test_the_tolerance_decides_the_exit_status(line, tmp_path):
    (tmp_path / "v.json").write_text("[1.1, 2.1, 4.1]")
    assert command(f"{line} --values v.json --tolerance 0.1").status == 0
    failed = command(f"{line} --values v.json --tolerance 0.0999")
    assert failed.status == 1 and "without a constant shift of 0.1: 0\n" in failed.out
    assert json.loads(command(f"{line} --values v.json --json").out)["values"]["error"] == "1/10"


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("v.json", '{"2": 4, "0": "1", "1": 2.0}', "V"),
        ("v.json", '{"Q": [["1/2", 1], [2, 2], [4, 0.5]]}', "Q"),
        ("v.csv", "1.0e+00\n2\n4\n", "V"),
        ("v.csv", "1,2,4", "V"),
        ("v.csv", "0\n1\n2\n4\n", "V"),
        ("v.csv", ",0\n0,1.0\n1,2.0\n2,4.0\n", "V"),
        ("v.csv", "\ufeffMy values\r\n\r\nState;Value\r\n2;4,0\r\n0;1\r\n1;2\r\n", "V"),
        ("v.csv", "0,1\n0.5,1\n2,2\n4,0.5\n", "Q"),
        ("v.csv", "q.0,q.1\n0.5,1\n2,2\n4,0.5\n", "Q"),
        ("v.csv", "0,0.5,1\n1,2,2\n2,4,0.5\n", "Q"),
        ("v.csv", "Value,State\n4,2\n1,0\n2,1\n", "V"),
        ("v.csv", ",state,value\n0,2,4\n1,0,1\n2,1,2\n", "V"),
        ("v.csv", "cell,value\n0,1\n1,2\n2,4\n", "V"),
        ("v.csv", "state\tV\n0\t1,0\n1\t2,0\n2\t4,0\n", "V"),
        ("v.csv", "Q_1,Q_0\n1,0.5\n2,2\n0.5,4\n", "Q"),
        ("v.csv", "action,state,q\n1,0,1\n0,0,.5\n0,1,2\n1,1,2\n0,2,4\n1,2,.5\n", "Q"),
        ("v.txt", "# state value\n0 1\n1 2\n2 4\n", "V"),
        ("v.txt", "0.5 1\n2 2\n4 0.5\n", "Q"),
    ],
)
def test_forms_of_file(line, tmp_path, name, text, kind):
    (tmp_path / name).write_bytes(text.encode())
    found = document(f"{line} --tolerance 0 --values {name}")["values"]
    assert (found["kind"], found["error"], found["residual"]) == (kind, "0", "0")


@pytest.mark.parametrize("option", ["--values", "--policy"])
@pytest.mark.parametrize("wrong", [None, "V", "Q", "policy"])
@pytest.mark.parametrize("name", ["all.json", "all.csv"])
def test_everything_in_a_file_is_judged(line, tmp_path, option, wrong, name):
    held = {"V": [1, 2, 4], "Q": [[0.5, 1], [2, 2], [4, 0.5]], "policy": [1, 1, 0]}
    if wrong:
        held[wrong] = np.zeros_like(held[wrong]).tolist()
    rows = "".join(f"{v},{a},{q[0]},{q[1]}\n" for v, q, a in zip(*held.values(), strict=True))
    (tmp_path / "all.csv").write_text("v,policy,q.0,q.1\n" + rows)
    (tmp_path / "all.json").write_text(json.dumps(held | {"sweeps": 9}))
    finished = command(f"{line} {option} {name}")
    assert finished.status == (1 if wrong else 0)
    assert ("Not judged in all.json: 'sweeps'" in finished.out) == (name == "all.json")


def test_arrays_and_the_output_of_solve(line, tmp_path):
    np.save("v.npy", np.array([1, 2, 4.1], dtype=np.float32))
    np.save("p.npy", np.array([1, 1, 0]))
    assert document(f"{line} --values v.npy --policy p.npy --tolerance 1")["values"]["error"] == "1/10"
    (tmp_path / "s.json").write_text(json.dumps(document("solve riverswim")))
    assert document("check-planner riverswim --values s.json --tolerance 0")["verdict"] == "conforms"


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("--values v.json", "[1, 2]", "v.json: it has 2 entries for 3 states"),
        ("--values v.json", "[[1, 2, 3], [1, 2, 3]]", "transposed"),
        ("--values v.json", "[1, NaN, 2]", "state 1: nan is not a finite number"),
        ("--values v.json", "[1, [1, 2], 2]", "mixes V and Q"),
        ("--values v.json", '{"1": 1, "2": 1, "3": 1}', "there is no state 3"),
        ("--values v.json", "[1, 2", "not valid JSON"),
        ("--values v.json", "[1e99999999, 1, 1]", "too large"),
        ("--values v.csv", "1\nx\n2\n", "v.csv, line 2: 'x' is not"),
        ("--values v.csv", "0,1\n1,2\n2,4\n", "Add a header"),
        ("--values v.csv", "", "0 entries"),
        ("--values v.csv", "value\n1,0\n2,0\n4,0\n", "decimal mark"),
        ("--values v.csv", "1,0\n2,0\n4,0\n", "decimal mark"),
        ("--values v.csv", "state,value\n0,\n1,\n2,\n", "line 2: 'value': a cell is empty"),
        ("--values v.csv", "value,spread\n1,9\n2,9\n4,9\n", "'spread' is not one that can be judged"),
        ("--values v.csv", "v,value\n1,9\n2,9\n4,9\n", "repeats another"),
        ("--values v.csv", "state,v\n0,1\n0,2\n2,4\n", "listed twice"),
        ("--values v.csv", "policy\n1\n1\n0\n", "holds no values"),
        ("--values v.json", '{"V": [0, 0, 0], "V": [1, 2, 4]}', "appears twice"),
        ("--values v.json", '{"V": [1, 2, 4], "other": [0, 0, 0]}', "'other' has an entry a state"),
        ("--values v.json", '{"V": [1, 2, 4], "gamma": 0.9}', "same discount"),
        ("--values v.json", '{"Q": [1, 2, 4]}', "one value a state"),
        ("--values v.npy", "junk", "not a .npy array"),
        ("--values v.pkl", "", "Use .json, .csv or .npy"),
        ("--policy v.json", "[0, 1, 2]", "v.json, state 2: there is no action 2"),
        ("--policy v.json", "[[0.5, 0.4], 1, 0]", "sum to 0.9"),
    ],
)
def test_refusals(line, tmp_path, option, text, message):
    (tmp_path / option.split()[1]).write_text(text)
    assert message in refusal(f"{line} {option}")


def test_other_refusals(line):
    np.save("v.npy", np.array([1, 2, Fraction(4)], dtype=object))
    assert "never loaded" in refusal(f"{line} --values v.npy")
    assert "nothing to check" in refusal(line)
    assert "negative" in refusal(f"{line} --values v.npy --tolerance -1")
    assert "cannot be read" in refusal(f"{line} --values absent.json")
