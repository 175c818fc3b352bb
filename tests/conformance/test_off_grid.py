"""PEL and D-PEL on a family that lacks the true model."""

import json
from fractions import Fraction

import pytest

import pacmdp
from pacmdp.reference.agents.pel import DPel, Pel
from pacmdp.reference.step import Step

MACHINE = """
discount = 0.5
reward = [{ when = { do = "wait" }, value = 0.45 }, { when = { do = "try", "won'" = true }, value = 1 }]
[parameters]
luck = { values = [0.3, 0.7], actual = 0.55 }
jam = { values = JAMS, actual = 0.2 }
[state]
won = "bool"
jammed = "bool"
[actions]
do = ["wait", "try"]
[next]
won = [{ when = { do = "try" }, p = "luck" }, { set = false }]
jammed = [{ p = "jam" }]
"""
each_algorithm = pytest.mark.parametrize("algorithm", ["pel", "d-pel"])


def machine(tmp_path, jams):
    path = tmp_path / "machine.toml"
    path.write_text(MACHINE.replace("JAMS", jams))
    return pacmdp.load(path)


def run_and_check(family, algorithm, trace):
    settings = {"algorithm": algorithm, "delta": "1e-9", "epsilon": "0.1", "trace": trace}
    return pacmdp.run(family, steps=40, trace_values=True, **settings), pacmdp.check(family, **settings)


@each_algorithm
def test_a_run_conforms_and_has_no_guarantee(algorithm, tmp_path):
    ran, checked = run_and_check(machine(tmp_path, "[0.1, 0.5]"), algorithm, tmp_path / "run.csv")
    assert not any("refuted" in note for note in ran.notes)
    assert "grid" in ran.settings.guarantee and ran.settings.mistake_bound is None
    assert (checked.verdict, checked.exercised["steps"]) == ("conforms", 40)
    assert checked.guarantee.startswith("No guarantee") and "'luck', 'jam'" in checked.guarantee


@each_algorithm
def test_steps_that_no_member_allows_are_skipped_counted_and_readable(algorithm, tmp_path):
    trace = tmp_path / "run.jsonl"
    ran, checked = run_and_check(machine(tmp_path, "[0]"), algorithm, trace)
    jams = [json.loads(line)["next_state"]["jammed"] for line in trace.read_text().splitlines()]
    assert f"refuted by {sum(jams)} of the steps" in ran.notes[-1]
    assert checked.verdict == "conforms"
    assert f"the rest ({39 - jams.index(True)} of 40) were not judged" in checked.summary


@pytest.mark.parametrize(("algorithm", "plain"), [("pel", Pel), ("d-pel", DPel)])
def test_a_skipped_step_teaches_nothing(algorithm, plain, tmp_path):
    family, half = machine(tmp_path, "[0]"), Fraction(1, 2)
    won_and_jammed = family.states.index_of({"won": True, "jammed": True}, "")
    for agent in (pacmdp.make_agent(family, algorithm, delta=half), plain(family, half, half)):
        before = agent.memory()
        agent.observe(Step(0, 1, Fraction(1), won_and_jammed))
        assert agent.memory() == before


def test_a_step_that_the_true_model_forbids_too_is_refused(tmp_path):
    trace = tmp_path / "run.jsonl"
    trace.write_text('{"state": 0, "action": "wait", "reward": 0.45, "next_state": [true, true]}')
    with pytest.raises(pacmdp.InputError, match="probability 0"):
        pacmdp.check(machine(tmp_path, "[0]"), algorithm="pel", delta="0.1", trace=trace)
