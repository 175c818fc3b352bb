import csv
import json
import runpy
from fractions import Fraction as F
from pathlib import Path

import pytest
from command import document, pacmdp, refusal

import pacmdp as api
from pacmdp.reference.algorithms import ALGORITHMS, RTDPIE
from pacmdp.reference.algorithms.base import AgentOptions

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))


def test_the_summary_agrees_with_the_trace(tmp_path):
    trace = tmp_path / "run.jsonl"
    found = document(
        "run sysadmin:3 --algorithm f-rmax --m 5 --steps 1234 --seed 3 --epsilon 1/10 --trace", trace
    )
    steps = [json.loads(line) for line in trace.read_text().splitlines()]
    model, best = api.describe("sysadmin:3"), api.solve("sysadmin:3")
    pairs = [
        (model.states.index_of(step["state"], ""), model.actions.index_of(step["action"], ""))
        for step in steps
    ]
    assert found["steps"] == len(steps) == 1234
    assert F(found["total_reward"]) == sum(F(step["reward"]) for step in steps)
    assert found["amc"] == sum(best.q[s][a] < best.values[s] - F(1, 10) for s, a in pairs) > 0
    assert [step["state"] for step in steps[1:]] == [step["next_state"] for step in steps[:-1]]


def test_a_seed_fixes_the_run():
    first, again, other = (
        api.run("riverswim", algorithm="f-rmax", m=4, steps=300, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again
    assert first.curve != other.curve


def test_a_csv_trace_has_a_column_for_each_variable(tmp_path):
    trace = tmp_path / "run.csv"
    document("run tandem-queues --algorithm d-pel --delta 0.1 --steps 5 --trace-values --trace", trace)
    first = next(csv.DictReader(trace.read_text().splitlines()))
    assert {"state.jobs1", "action.route", "next_state.jobs2", "coupling.arrival"} <= set(first)
    assert json.loads(first["plausible"]) == [[0, 1, 2]] * 3


def test_a_label_is_never_a_formula_in_a_csv_trace(tmp_path):
    model = api.RuleModel(state={"s": ["=1+1"]}, actions={"a": ["@x"]}, next={}, reward=[], discount="1/2")
    api.run(model, algorithm="f-rmax", m=1, steps=1, trace=tmp_path / "run.csv")
    assert (tmp_path / "run.csv").read_text().splitlines()[1] == "'=1+1,'@x,0,'=1+1"


def test_an_interrupted_run_leaves_the_old_trace(tmp_path):
    def interrupt(done):
        raise KeyboardInterrupt

    (tmp_path / "run.jsonl").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        api.run(
            "riverswim", algorithm="f-rmax", m=1, steps=9, trace=tmp_path / "run.jsonl", progress=interrupt
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_epsilon_and_delta_give_the_recommended_settings():
    options = "sysadmin:2 --algorithm f-ie --epsilon 5 --delta 0.1"
    bound, found = document(f"bound {options}"), document(f"run {options} --steps 10")
    route = bound["routes"][bound["recommended"]]
    assert (found["m"], found["beta"], found["mistake_bound"]) == (
        route["m"],
        route["beta"],
        route["mistakes"],
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("sysadmin:2 --algorithm f-ie --epsilon 5 --delta 0.1 --no-clip", "clipping"),
        ("sysadmin:2 --algorithm f-rmax --epsilon 5 --delta 0.1 --learn-rewards", "rewards are learned"),
        (
            "riverswim --algorithm f-ie --epsilon 5 --delta 0.1 --learn-rewards --flat",
            "rewards are learned",
        ),
        ("sysadmin:2 --algorithm f-rmax --epsilon 5 --delta 0.1 --m 3", "by hand"),
        ("needle-bandit:3 --algorithm pel --delta 0.1", "no epsilon"),
        ("riverswim --algorithm rtdp-ie --beta 100", "baseline"),
    ],
)
def test_no_guarantee_comes_with_its_reason(options, reason):
    found = document(f"run {options} --steps 5")
    assert found["mistake_bound"] is None
    assert found["guarantee"].startswith("No guarantee")
    assert reason in found["guarantee"]


def test_a_flat_agent_may_learn_rewards_that_are_not_random():
    found = document(
        "run sysadmin:2 --algorithm f-rmax --epsilon 5 --delta 0.1 --learn-rewards --flat --steps 5"
    )
    flat = document("bound sysadmin:2 --algorithm f-rmax --epsilon 5 --delta 0.1")["unstructured"]
    assert found["mistake_bound"] == flat["mistakes"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("riverswim --algorithm f-rmax", "Give --m"),
        ("riverswim --algorithm f-ie --m 3", "--m and --beta"),
        ("riverswim --algorithm f-rmax --m 3 --beta 1", "no such setting"),
        ("riverswim --algorithm f-ie --m 3 --beta -1", "negative"),
        ("riverswim --algorithm pel --delta 0.1", "needs a family"),
        ("riverswim --algorithm f-rmax --m 3 --ties random", "not a tie rule"),
        ("riverswim --algorithm f-rmax --m 3 --learn-rewards --reward-range 0 3000", "too narrow"),
        ("riverswim --algorithm f-rmax --m 3 --plot run.bmp", "image format"),
        ("queue --algorithm pel", "Give --delta"),
        ("tandem-queues --algorithm f-rmax --m 3 --known-rewards", "Assumption 1"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(options, words):
    assert words in refusal(f"run {options} --steps 5")


def test_the_text_and_the_plot(tmp_path):
    finished = pacmdp(
        "run gym:FrozenLake-v1 --gamma 0.9 --algorithm f-rmax --m 2 --steps 200 --plot", tmp_path / "a.svg"
    )
    assert "episodes ended" in finished.out
    assert "<svg" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.name)
def test_the_examples_run(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


def test_a_trace_never_overwrites_the_model(tmp_path):
    source, model = (
        (Path(__file__).parents[2] / "examples/models/sysadmin.toml").read_text(),
        tmp_path / "m.toml",
    )
    model.write_text(source)
    assert "overwrite" in refusal("run --algorithm f-rmax --m 1 --steps 1", model, "--trace", model)
    assert model.read_text() == source


def test_trace_values_need_a_trace():
    assert "Give --trace" in refusal("run riverswim --algorithm f-rmax --m 1 --steps 1 --trace-values")


def test_scattered_survivors_are_not_shown_as_a_range():
    (survivors,) = api.run("markov-bandits", algorithm="pel", delta="0.1", steps=200).agent.plausible()
    assert 4 < len(survivors) < survivors[-1] - survivors[0]
    shown = pacmdp("run markov-bandits --algorithm pel --delta 0.1 --steps 200").out
    assert "{" + ", ".join(map(str, survivors)) + "}" in shown


def test_a_new_algorithm_asks_for_its_own_setting_and_others_refuse_it(monkeypatch):
    class Trial(RTDPIE):
        name, takes, missing = "trial", ("step_size",), ("step_size",)

    monkeypatch.setitem(ALGORITHMS, "trial", Trial)
    assert "Give --step-size." in refusal("run riverswim --algorithm trial --steps 1")
    monkeypatch.setattr(AgentOptions, "__optional_keys__", AgentOptions.__optional_keys__ | {"step_size"})
    with pytest.raises(api.InputError, match="--step-size: f-Rmax has no such setting"):
        api.make_agent("riverswim", "f-rmax", m=1, step_size=0)
