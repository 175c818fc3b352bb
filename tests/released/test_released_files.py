"""Files that version 0.1.0 wrote or read. Never regenerate them.

The vectors are three of its export, and the transcript is the first agent of one of its live checks.
"""

import json
import runpy
import shutil
from fractions import Fraction as F
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
from command import pacmdp as command

import pacmdp
from pacmdp.experiments.jobs import Journal
from pacmdp.formats.traces.reader import read_trace

HERE = Path(__file__).parent
LAMP = HERE / "lamp.toml"
Agent = runpy.run_path(str(HERE.parents[1] / "examples/agents/f_rmax.py"))["FactoredRmax"]


def test_a_model_opens_whole():
    model = pacmdp.load(LAMP)
    assert (model.states.size, model.actions.size, model.discount) == (2, 3, F(9, 10))
    for state in range(2):
        assert [model.mean_reward(state, a) - state for a in range(3)] == [F(-1, 2), 0, -(10**6)]
        assert all(dict(model.transition(state, a)) == {0: F(3, 4), 1: F(1, 4)} for a in range(3))


@pytest.mark.parametrize("name", ["trace.jsonl", "trace.csv", "trace.tsv"])
def test_a_trace_opens_whole(name):
    steps = [
        step for _, step in read_trace(HERE / name, pacmdp.load(LAMP), tolerance=F(0), needs_coupling=False)
    ]
    assert (len(steps), sum(step.reward for step in steps)) == (20, 5)
    assert [step.action for step in steps] == [0, 0] + [1] * 18
    assert pacmdp.check(LAMP, algorithm="f-rmax", m=2, trace=HERE / name).verdict != "deviates"


def test_a_journal_opens_and_its_wrong_runs_are_redone_and_not_deleted(tmp_path):
    (old,) = shutil.copytree(HERE / "journal", tmp_path / "journal").iterdir()
    written = old.read_bytes()
    assert {k: run.amc[-1] for k, run in Journal(old.parent, old.stem).read().items()} == {
        0: 50,
        1: 50,
        2: 50,
    }
    result = pacmdp.simulate(
        LAMP, gamma="0.9999", algorithm="f-rmax", m=2, runs=3, steps=50, journal=old.parent
    )
    # Waiting twice fills the one component, and pressing is best from then on.
    assert [run.amc[-1] for run in result.repetitions] == [2, 2, 2]
    assert old.read_bytes() == written


def test_vectors_fit_the_schema_and_pass_the_example_agent():
    document = json.loads((HERE / "vectors.json").read_text())
    jsonschema.validate(document, json.loads(command("vectors --schema").out))
    assert len(document["vectors"]) == 3
    for vector in document["vectors"]:
        agent = Agent(vector["init"])
        for step in vector["steps"]:
            assert agent.act(step["state"])["action"] in step["allowed_actions"]
            agent.observe(SimpleNamespace(**step["observe"]))


def test_a_transcript_has_todays_messages_and_the_example_agents_replies():
    first, *lines = [json.loads(line[2:]) for line in (HERE / "protocol.txt").read_text().splitlines()]
    sent, agent, messages = [], Agent(first), iter(lines)
    for message in messages:
        if message["type"] == "observe":
            agent.observe(SimpleNamespace(**message))
        else:
            ours, theirs = agent.act(message["state"]), next(messages)
            assert (ours["action"], ours["q"]) == (theirs["action"], pytest.approx(theirs["q"]))

    def listener(init):
        sent.append(init)
        raise RuntimeError("One message is enough.")

    with pytest.raises(pacmdp.InputError, match="adapter is broken"):
        pacmdp.check(algorithm="f-rmax", agent=listener, random_models=0)
    assert sent[0]["protocol"] == first["protocol"] == 1
    assert first.keys() <= sent[0].keys()
    assert first["model"].keys() <= sent[0]["model"].keys()
