"""Subjects that break down, know no episodes, take only DBNs or keep every sample."""

import json
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from command import document, pacmdp, refusal
from zoo import FAULTY, Specimen

import pacmdp as api
from pacmdp.conformance.dbn import dbn_parents
from pacmdp.formats.toml import parse_toml
from pacmdp.render.check import check_text

AGENTS = Path(__file__).parents[2] / "examples" / "agents"
Rmax = runpy.run_path(str(AGENTS / "f_rmax.py"))["FactoredRmax"]
DbnRmax = runpy.run_path(str(AGENTS / "dbn_rmax.py"))["DbnRmax"]
SERVE = f"import runpy; runpy.run_path({str(AGENTS / 'f_rmax.py')!r}, run_name='__main__')"


def checked(agent, **options):
    return api.check(algorithm="f-rmax", agent=agent, **{"random_models": 0} | options)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        (f"print('Welcome', flush=True); {SERVE}", "Welcome"),
        ("import sys\nfor line in sys.stdin: print('0\\n0', flush=True)", "also wrote"),
        ("import time; time.sleep(60)", "did not reply"),
    ],
)
def test_a_broken_adapter_is_an_error_and_not_a_verdict(code, words):
    command = shlex.join([sys.executable, "-S", "-c", code])
    seconds = 0.2 if "sleep" in code else 30
    message = refusal(f"check --algorithm f-rmax --timeout {seconds} --command", command)
    assert words in message.partition("the adapter is broken")[2]


class FailsAtAnEnd(Rmax):
    def observe(self, step):
        if step.terminated or step.truncated:
            raise KeyError("no episodes here")
        super().observe(step)


def test_a_later_crash_bars_a_pass_and_stops_no_other_probe(tmp_path):
    result = checked(FailsAtAnEnd, save=tmp_path)
    assert (result.verdict, result.diagnosis, result.guarantee) == ("inconclusive", "crash", None)
    assert result.probes > checked(Rmax, flat=True).probes  # The factored gauges come after the crash.
    assert "no episodes here" in result.stderr
    last = json.loads((result.saved / "trace.jsonl").read_text().splitlines()[-1])
    assert last.get("terminated") or last.get("truncated")


def test_a_crash_hides_no_fault():
    result = checked(lambda init: FailsAtAnEnd(init | {"vmax": 0}), strict=True)
    assert result.verdict == "deviates"
    assert "broke down" in result.notes[0]


def test_a_continuing_subject_meets_no_end():
    result = checked(FailsAtAnEnd, continuing=True, random_models=10)
    assert result.verdict == "conforms"
    assert "terminal-optimistic" in result.not_ruled_out
    assert "Not judged, because of --continuing" in check_text(result)


@pytest.mark.parametrize("algorithm", ["f-ie", "f-rmax"])
def test_a_live_subject_with_no_cap_passes_from_actions_alone(algorithm):
    uncapped = Specimen(algorithm, ("all-samples",)).factory(1)
    result = api.check(algorithm=algorithm, agent=uncapped, continuing=True, flat=True, random_models=0)
    assert (result.verdict, result.variants) == ("variant", ("all-samples",))
    assert result.guarantee.startswith("No guarantee is claimed")


@pytest.mark.parametrize("fault", ["flat-counts", "pooled-components", "unshared-component", "bonus-summed"])
def test_dbn_probes_catch_the_factored_faults(fault):
    specimen = next(each for each in FAULTY if each.diagnosis == fault)
    options = {"dbn": True, "continuing": True, "random_models": 0}
    assert api.check(algorithm=specimen.algorithm, agent=specimen.factory(), **options).verdict == "deviates"


def test_the_dbn_example_conforms():
    assert checked(DbnRmax, dbn=True, continuing=True, random_models=10).verdict == "conforms"


def test_the_dbn_example_agrees_with_its_vectors():
    for vector in document("vectors --algorithm f-rmax --dbn --continuing")["vectors"]:
        agent = DbnRmax(vector["init"])
        for step in vector["steps"]:
            assert agent.act(step["state"]) in step["allowed_actions"]
            agent.observe(api.Step(**{key: own for key, own in step["observe"].items() if key != "type"}))


@pytest.mark.parametrize(
    ("given", "parents"),
    [('["y", "a"]', [[[1], [0, 1]]] * 2), ('["a"]', [[[], [0, 1]]] * 2), ('["y"]', None)],
)
def test_parents_are_found_unless_actions_share_a_component(given, parents):
    source = f"""
    state = {{ x = "bool", y = "bool" }}
    actions = {{ a = "bool" }}
    [next]
    x = [{{ given = {given}, p = 0.5 }}]
    y = [{{ given = ["x", "y", "a"], p = 0.5 }}]
    """
    assert dbn_parents(parse_toml(source, "model"), flat=False) == parents


def test_a_trace_with_no_cap_needs_no_m(tmp_path):
    options, trace = "needle-bandit:3 --algorithm f-ie --gamma 0.5 --beta 1/4", tmp_path / "run.jsonl"
    document(f"run {options} --m 1000 --steps 60 --trace-values --trace", trace)
    found = document(f"check {options} --trace", trace)
    assert (found["verdict"], found["variants"]) == ("variant", ["all-samples"])
    assert found["guarantee"].startswith("No guarantee is claimed")
    document(f"run {options} --m 3 --steps 60 --trace-values --trace", tmp_path / "capped.jsonl")
    capped = pacmdp(f"check {options} --trace", tmp_path / "capped.jsonl")
    assert capped.status == 1
    assert "--m " not in capped.out


def test_a_table_has_the_digits_that_show_a_difference():
    class SlightlyOff(Rmax):
        def act(self, state):
            reply = super().act(state)
            return reply | {"q": [q + 3e-7 for q in reply["q"]]}

    text = check_text(checked(SlightlyOff, strict=True, tolerance="1e-9"))
    assert "2.00000000  2.00000030" in text
