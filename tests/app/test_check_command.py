import json
import random
import runpy
import shlex
import sys
from fractions import Fraction as F
from pathlib import Path

import jsonschema
import pytest
from command import document, pacmdp, refusal

import pacmdp as api
from pacmdp.conformance.hypotheses import FAULTS, VARIANTS_BY_NAME

ROOT = Path(__file__).parents[2]
ExampleAgent = runpy.run_path(str(ROOT / "examples/agents/f_rmax.py"))["FactoredRmax"]
RING = "sysadmin:3 --algorithm f-rmax --m 5"


def logged(tmp_path, options, steps=400, name="run.jsonl"):
    document(f"run {options} --steps {steps} --seed 1 --trace", tmp_path / name)
    return tmp_path / name


def judged(options, trace):
    finished = pacmdp(f"check {options} --json --trace", trace)
    assert finished.status != 2, finished.err
    return finished.status, json.loads(finished.out)


def edited(trace, change):
    steps = [json.loads(line) for line in trace.read_text().splitlines()]
    for number, step in enumerate(steps):
        change(number, step)
    trace.write_text("".join(json.dumps(step) + "\n" for step in steps))
    return trace


@pytest.mark.parametrize("name", ["run.jsonl", "run.csv"])
@pytest.mark.parametrize(
    "options",
    [
        RING,
        "riverswim --algorithm f-ie --m 10 --beta 4000",
        "sysadmin:2 --algorithm f-ie0 --m 4,6 --beta 1,2",
        "gym:FrozenLake-v1 --gamma 0.9 --algorithm f-rmax --m 2",
        "tandem-queues --algorithm pel --delta 0.3",
        "markov-bandits --algorithm d-pel --delta 0.3",
    ],
)
def test_our_own_runs_conform(tmp_path, options, name):
    status, found = judged(options + " --exact", logged(tmp_path, options + " --trace-values", 300, name))
    assert (status, found["verdict"], found["step"], found["diagnosis"]) == (0, "conforms", None, None)


@pytest.mark.parametrize(
    ("options", "flag", "variant"),
    [
        ("needle-bandit:3 --algorithm f-rmax --m 3", "--learn-rewards", "learned-rewards"),
        ("sysadmin:2 --algorithm f-ie --m 20 --beta 3", "--no-clip", "unclipped"),
    ],
)
def test_a_variant_is_inferred_unless_strict(tmp_path, options, flag, variant):
    trace = logged(tmp_path, f"{options} {flag} --trace-values")
    status, found = judged(options, trace)
    assert (status, found["verdict"], found["variants"]) == (0, "variant", [variant])
    assert found["guarantee"].startswith("No guarantee")
    assert judged(options + " --strict", trace)[0] == 1
    assert judged(f"{options} --strict {flag}", trace)[0] == 0


def test_shifted_values_are_a_variant_with_the_guarantee(tmp_path):
    trace = edited(
        logged(tmp_path, RING + " --trace-values"),
        lambda _, step: step.update(q=[float(q) + 7 for q in step["q"]]),
    )
    found = judged(RING, trace)[1]
    assert found["variants"] == ["shifted-q"]
    assert "has the theorem's guarantee" in found["guarantee"]


def test_strict_accepts_a_shift_only_if_declared(tmp_path):
    trace = edited(
        logged(tmp_path, RING + " --trace-values", 40),
        lambda _, step: step.update(q=[float(q) + 7 for q in step["q"]]),
    )
    assert judged(RING + " --strict", trace)[0] == 1
    assert judged(RING + " --strict --variant shifted-q", trace)[0] == 0


def test_values_that_could_not_have_failed_are_no_evidence(tmp_path):
    model = api.TableModel([[[(1, 0, "1/2")]]], discount="1/2")
    settings = {"algorithm": "f-rmax", "m": 1, "trace": tmp_path / "run.jsonl"}
    api.run(model, steps=5, trace_values=True, **settings)
    found = api.check(model, **settings)
    assert found.verdict == "conforms"
    assert "A variant that has none may fit" in found.guarantee
    assert api.check(model, tolerance=100, **settings).verdict == "inconclusive"
    edited(settings["trace"], lambda _, step: step.update(q=[float("nan")]))
    found = api.check(model, **settings)
    assert (found.verdict, found.exercised["steps with Q values"]) == ("inconclusive", 0)


def test_a_declared_vmax_is_a_variant(tmp_path):
    trace = logged(tmp_path, RING + " --reward-range -1 10 --trace-values")
    assert judged(RING, trace)[1]["verdict"] == "deviates"
    assert judged(RING + " --vmax 200", trace)[1]["variants"] == ["declared-vmax"]


def test_one_wrong_value_is_found_at_its_step_unless_within_the_tolerance(tmp_path):
    def nudge(number, step):
        step["q"][2] = float(step["q"][2]) - 0.01 * (number == 321)

    trace = edited(logged(tmp_path, RING + " --trace-values"), nudge)
    status, found = judged(RING, trace)
    assert (status, found["step"], found["divergence"]["line"], found["divergence"]["mismatch"]) == (
        1,
        321,
        322,
        "q",
    )
    assert found["diagnosis"] is None
    assert judged(RING + " --tolerance 0.011", trace)[0] == 0
    assert judged(RING + " --residual 0.0003", trace)[0] == 0


@pytest.mark.parametrize(
    ("options", "fault"),
    [("--m 6", "threshold-late"), ("--m 4", "threshold-early"), ("--m 5 --flat", "flat-counts")],
)
def test_a_wrong_run_gets_its_diagnosis(tmp_path, options, fault):
    status, found = judged(RING, logged(tmp_path, f"sysadmin:3 --algorithm f-rmax {options} --trace-values"))
    assert (status, found["diagnosis"]) == (1, fault)


def test_random_actions_are_not_excused_as_never_replanning(tmp_path):
    generator = random.Random(0)
    model = api.TableModel([[[(1, 0, 0)], [(1, 0, 1)]]], discount="1/2")
    lines = [
        {"state": 0, "action": (a := generator.randrange(2)), "reward": a, "next_state": 0} for _ in range(60)
    ]
    (tmp_path / "run.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    settings = {"algorithm": "f-rmax", "m": 2, "trace": tmp_path / "run.jsonl"}
    assert api.check(model, **settings).verdict == "deviates"
    assert api.check(model, **settings, variants=["replan-at-episode-end"]).verdict == "inconclusive"


def test_a_run_that_learned_nothing_is_inconclusive(tmp_path):
    options = "sysadmin:3 --algorithm f-rmax --m 1000"
    status, found = judged(options, logged(tmp_path, options + " --trace-values", 50))
    assert (status, found["verdict"]) == (3, "inconclusive")


def test_a_pass_names_the_faults_that_it_cannot_rule_out(tmp_path):
    found = judged(RING, logged(tmp_path, RING + " --trace-values"))[1]
    assert "terminal-optimistic" in found["not_ruled_out"]
    assert "gamma-twice" not in found["not_ruled_out"]
    assert found["exercised"]["components known"] == 12


def test_a_damaged_file_gets_an_error_even_after_a_divergence(tmp_path):
    trace = logged(tmp_path, "sysadmin:3 --algorithm f-rmax --m 2", 900)
    trace.write_text(trace.read_text()[:-25])
    assert "line 900" in refusal(f"check {RING} --trace", trace)


def test_a_live_failure_is_saved_and_replays(tmp_path):
    faulty = tmp_path / "faulty.py"
    faulty.write_text(
        "import json, sys\nfor line in sys.stdin:\n"
        "    if json.loads(line)['type'] == 'act':\n        print(0, flush=True)\n"
    )
    command = shlex.join([sys.executable, str(faulty)])
    finished = pacmdp("check --algorithm f-rmax --flat --json --save", tmp_path, "--command", command)
    found = json.loads(finished.out)
    assert (finished.status, found["verdict"]) == (1, "deviates")
    replayed = pacmdp(found["replay"].removeprefix("pacmdp "), "--json")
    assert (replayed.status, json.loads(replayed.out)["step"]) == (1, found["step"])


def test_a_failure_on_a_random_model_is_shrunk(tmp_path):
    crafted, started = len(api.vectors("f-rmax").document["vectors"]), []

    class Tires(ExampleAgent):
        """Right on the crafted probes, and afterwards wrong from its fourth step on."""

        def __init__(self, init):
            super().__init__(init)
            started.append(init)
            self.asked = 0

        def act(self, state):
            self.asked += 1
            reply = super().act(state)
            return (
                reply | {"q": [q - 1 for q in reply["q"]]}
                if len(started) > crafted and self.asked > 3
                else reply
            )

    result = api.check(algorithm="f-rmax", agent=Tires, save=tmp_path)
    assert (result.verdict, result.step) == ("deviates", 3)
    assert result.probe.startswith("random")
    assert api.load(result.saved / "model.toml").states.size == 1
    with pytest.raises(AssertionError, match="deviates"):
        api.assert_conforms(Tires, "f-rmax", save=tmp_path)


@pytest.mark.parametrize("algorithm", ["f-rmax", "f-ie", "f-ie0", "pel", "d-pel"])
def test_vectors_follow_their_schema_and_cover_every_fault(algorithm):
    found = document(f"vectors --algorithm {algorithm}")
    jsonschema.validate(found, document("vectors --schema"))
    assert {name for vector in found["vectors"] for name in vector["catches"]} == set(found["faults"])


def test_the_example_agent_agrees_with_the_vectors():
    for vector in api.vectors("f-rmax").document["vectors"]:
        agent = ExampleAgent(vector["init"])
        for step in vector["steps"]:
            reply = agent.act(step["state"])
            assert reply["action"] in step["allowed_actions"]
            assert reply["q"] == pytest.approx(
                [float(F(q)) for q in step["q"]], abs=float(F(vector["tolerance"]))
            )
            agent.observe(api.Step(**{key: value for key, value in step["observe"].items() if key != "type"}))


def test_the_manual_lists_every_fault_and_variant():
    page = (ROOT / "docs/check.md").read_text(encoding="utf-8")
    assert [name for name in (*FAULTS, *VARIANTS_BY_NAME) if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("sysadmin:3 --algorithm f-rmax --m 5", "exactly one subject"),
        ("--algorithm f-rmax --m 5 --trace x.jsonl", "only on its model"),
        ("--algorithm f-rmax --m 5 --command true", "its own model and settings"),
        ("--algorithm rtdp-ie --command true", "has no checker"),
        ("--algorithm f-rmax --command true --variant replan-lat", "Did you mean 'replan-late'"),
        ("--algorithm f-rmax --command true --timeout 0", "out of range"),
        ("--algorithm f-rmax --command no-such-program-anywhere", "no-such-program"),
        (f"{RING} --trace x.jsonl --vmax 1e400", "1e300"),
        (f"{RING} --trace x.jsonl --tolerance 1e400", "1e300"),
        (f"{RING} --trace missing.jsonl", "cannot be read"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(options, words):
    assert words in refusal("check " + options)


def test_the_agents_keywords_declare_variants_or_are_refused(tmp_path):
    settings = {"algorithm": "f-ie", "m": 4, "beta": 1, "clip": False, "trace": tmp_path / "run.jsonl"}
    api.run("sysadmin:3", steps=30, trace_values=True, **settings)
    assert api.check("sysadmin:3", strict=True, **settings).variants == ("unclipped",)
    for keyword, complaint in [("ties", "breaking ties"), ("gama", "no such setting")]:
        with pytest.raises(api.InputError, match=complaint):
            api.check("sysadmin:3", **settings, **{keyword: "lowest-index"})


def test_the_reward_flags_declare_how_the_subject_treats_rewards(tmp_path):
    options = f"{ROOT / 'examples/models/machines.toml'} --algorithm f-rmax --m 2"
    trace = logged(tmp_path, f"{options} --estimate-rewards --trace-values", steps=30)
    assert judged(f"{options} --estimate-rewards", trace)[0] == 0
    assert judged(f"{options} --known-rewards", trace)[0] == 1


def test_a_flat_log_is_judged_without_actual_values(tmp_path):
    model = tmp_path / "coin.toml"
    text = """
    discount = 0.5
    reward = [{ when = { "up'" = true }, value = 1 }]
    state = { up = "bool" }
    actions = { toss = "bool" }
    next = { up = [{ when = { toss = true }, p = "bias" }, { set = false }] }
    parameters = { bias = { values = "any", actual = 0.7 } }
    """
    model.write_text(text)
    options = f"{model} --algorithm f-rmax --m 2 --flat"
    trace = logged(tmp_path, f"{options} --estimate-rewards", steps=30)
    model.write_text(text.replace(", actual = 0.7", ""))
    assert judged(options, trace)[0] == 0


@pytest.mark.parametrize("flat", ["", "--flat"])
def test_a_prescribed_run_conforms_strictly_at_the_same_options(tmp_path, flat):
    model = tmp_path / "coin.toml"
    model.write_text("""
    discount = 0.1
    reward = [{ when = { "up'" = true }, value = 1 }]
    state = { up = "bool" }
    actions = { toss = "bool" }
    next = { up = [{ when = { toss = true }, p = 0.7 }, { p = 0.2 }] }
    """)
    options = f"{model} --algorithm f-rmax --epsilon 0.9 --delta 0.5 {flat}"
    status, report = judged(f"{options} --strict", logged(tmp_path, f"{options} --trace-values"))
    assert (status, report["verdict"]) == (0, "conforms")
