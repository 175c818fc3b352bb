"""What `bound --proof` writes, and what it refuses to overwrite. tests/coq has Coq check the folder."""

import re
from fractions import Fraction

import pytest
from command import document, pacmdp, refusal

import pacmdp as api

SIZES = "bound --factors 2:4,3:6 --gamma 0.9 --epsilon 5 --delta 0.05 --reward-range -3 7"


def contents(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_the_goal_holds_the_printed_numbers_for_a_range_of_width_one(tmp_path):
    printed = document(f"{SIZES} --algorithm f-ie --proof", tmp_path)["routes"]["tight"]
    goals = (tmp_path / "Guarantees.v").read_text()
    (goal,) = re.findall(r"Module f_ie_tight\.\n.*\n(.*)", goals)
    beta = Fraction(printed["beta"][1]) / 10
    assert f"Kind 1 3 6 {printed['m'][1]} ({beta.numerator} / {beta.denominator}) (/ 2 ^ 64)]" in goal
    assert goal.endswith(f"] (9 / 10) (1 / 2) (1 / 20) {printed['mistakes']}.")
    assert "printed" not in goals


def test_a_row_that_is_not_machine_checked_is_named_and_not_proved(tmp_path):
    document(
        "bound gym:FrozenLake-v1 --gamma 0.9 --epsilon 1 --delta 0.1 --reward-range -1 1 --proof", tmp_path
    )
    assert re.findall(r"Module (\w+)", (tmp_path / "Guarantees.v").read_text()) == ["f_rmax_support"]
    assert re.search("Not proved here.*f_ie_tight", (tmp_path / "README.md").read_text())


def test_the_python_twin_writes_the_same_and_no_name_of_the_user_is_in_it(tmp_path):
    model = tmp_path / "secret *) Admitted.toml"
    model.write_text(
        'discount = 0.5\nreward = [{ when = { secret = true }, value = 1 }]\nstate = { secret = "bool" }\n'
        'actions = { press = "bool" }\nnext = { secret = [{ set = true }] }\n'
    )
    document("bound --epsilon 0.5 --delta 0.1 --proof", tmp_path / "a", model)
    api.bound(model, epsilon="0.5", delta="0.1", proof=tmp_path / "b" / "c")
    assert contents(tmp_path / "a") == contents(tmp_path / "b" / "c")
    assert not any("secret" in text for text in contents(tmp_path / "a").values())


def test_an_earlier_proof_is_replaced_and_its_library_is_left_alone(tmp_path):
    document(f"{SIZES} --proof", tmp_path)
    before, library = contents(tmp_path), (tmp_path / "Proofs" / "Sums.v").stat()
    document(f"{SIZES} --flat --actions 2 --proof", tmp_path)
    assert contents(tmp_path) != before
    assert (tmp_path / "Proofs" / "Sums.v").stat().st_mtime_ns == library.st_mtime_ns


@pytest.mark.parametrize("name", ["README.md", "Makefile", "Guarantees.v", "Proofs/Sums.v"])
def test_other_work_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert "would overwrite" in refusal(f"{SIZES} --proof", tmp_path)
    with pytest.raises(api.InputError, match="would overwrite"):
        api.bound("queue", epsilon=1, delta="0.1", proof=tmp_path)
    assert list(contents(tmp_path).values()) == ["mine"]


def test_a_certificate_may_go_beside_the_proof_but_not_over_it(tmp_path):
    both = (f"{SIZES} --proof", tmp_path / "new", "--certificate")
    assert "would overwrite" in refusal(*both, tmp_path / "new" / "Guarantees.v")
    assert not list(tmp_path.iterdir())
    assert pacmdp(*both, tmp_path / "new" / "arithmetic.v").status == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sysadmin:3 --m 5", "no machine-checked route"),
        ("--gamma 0.9 --epsilon 1 --factors " + ",".join(f"2:{n}" for n in range(1, 202)), "over 200 kinds"),
    ],
    ids=["no bound", "too many kinds"],
)
def test_a_refusal_leaves_no_folder(tmp_path, line, words):
    assert words in refusal(f"bound {line} --algorithm f-rmax --delta 0.1 --proof", tmp_path / "new")
    assert not list(tmp_path.iterdir())
