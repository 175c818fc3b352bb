"""Reading traces: round trips, other tools' spellings, and refusals."""

import itertools
import json
import math
import random
import re
from fractions import Fraction
from pathlib import Path

import pytest

import pacmdp
from pacmdp import InputError, Rule, RuleModel, Step, TableModel, Term
from pacmdp.formats import tables
from pacmdp.formats.traces import reader
from pacmdp.formats.traces.writer import StepWriter, trace_writer
from pacmdp.reference.environment import Environment, step_of

THIRD = Fraction(1, 3)
FLAT = TableModel(
    [
        [[("1/2", 0, THIRD), ("1/2", 1, "1/2")], [(1, 2, 1, True)]],
        [[(1, 0, -2)], [("1/2", 1, 0), ("1/4", 1, 0, True), ("1/4", 1, "0.001")]],
        [[(1, 2, 0)], [(1, 2, 0)]],
    ]
)
STEPS = [Step(0, 0, THIRD, 0), Step(0, 0, Fraction(1, 2), 1), Step(1, 0, -2, 0), Step(0, 1, 1, 2, True)]
HEAD = "state,action,reward,next_state"
CLEAN = f"{HEAD},terminated\n0,0,1/3,0,false\n0,0,0.5,1,false\n1,0,-2,0,false\n0,1,1,2,true\n"
QUEUE, RING = pacmdp.load("queue"), pacmdp.load("sysadmin:2")


def stay(values, actions=("go",)):
    return RuleModel(state={"x": values}, actions={"do": actions}, next={}, reward=[Term(value=0)])


@pytest.fixture
def read(tmp_path):
    def read(text, model=FLAT, name="t.csv", tolerance=0, needs_coupling=False):
        path = tmp_path / name
        if text is not None:
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        found = reader.read_trace(path, model, tolerance=Fraction(tolerance), needs_coupling=needs_coupling)
        return [step for _, step in found]

    return read


def wander(model, count):
    generator = random.Random(0)
    world = Environment(model, generator)
    state = world.reset()
    for time in range(count):
        action, chosen = (generator.randrange(model.actions.size) for _ in range(2))
        step = step_of(state, action, world.step(state, action))
        step = step._replace(truncated=time % 7 == 3, chosen=chosen if time % 3 == 1 else None)
        yield step
        state = world.reset() if step.terminated or step.truncated else step.next_state


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv", "t.tsv"])
@pytest.mark.parametrize(
    "problem",
    [FLAT, QUEUE, pacmdp.load("sysadmin:30"), stay(["=a", "b"], ["-1", "'x", "none", "a,b", "[c", "NONE"])],
    ids=["flat", "queue", "ring", "names"],
)
def test_what_is_written_is_read_back(read, tmp_path, monkeypatch, problem, name):
    monkeypatch.setattr(reader, "_CACHED_CHARACTERS", 2000)
    steps = list(wander(problem.true_model() if problem is QUEUE else problem, 60))
    with trace_writer(tmp_path / name, StepWriter(problem, may_truncate=True, may_force=True)) as write:
        for step in steps:
            write(step)
    assert read(None, problem, name, needs_coupling=True) == steps


@pytest.mark.parametrize("name", ["sysadmin:3", "queue", "tandem-queues"])
def test_outcomes_into_a_state_are_those_of_the_whole_law(name):
    model = pacmdp.load(name)
    model = model.true_model() if hasattr(model, "true_model") else model
    for state, action in itertools.islice(model.pairs(), 30):
        law = model.outcomes(state, action)
        for after, coupling in itertools.product(range(8), [None, model.coupling.size - 1]):
            wanted = [o for o in law if o.next_state == after and coupling in (None, o.coupling)]
            assert sorted(model.outcomes_into(state, action, after, coupling)) == sorted(wanted)


def test_many_coupling_variables_are_inferred_without_listing_them(read):
    names = [f"x{k}" for k in range(40)]
    model = RuleModel(
        state=dict.fromkeys(names, "bool"),
        actions={},
        coupling={f"c{name}": ("bool", [Rule(law={True: "1/2", False: "1/2"})]) for name in names},
        next={name: [Rule(given=[f"c{name}"], law=lambda coin: {coin: 1})] for name in names},
        reward=[Term(value=1)],
    )
    assert read("state,reward,next_state\n0,1,12345\n", model, needs_coupling=True)[0].coupling == 12345


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("1/3", "0,333333333333333").replace("0.5", "0,5"),
        CLEAN.replace(",", "\t").replace("true", "TRUE").replace("false", "False"),
        CLEAN.replace("true", "1.0").replace("false", "0.0").replace("1,0,", "1.0,0.0,"),
        CLEAN.replace("1/3", "0.33333334").replace("-2", "'-2").replace(",", " , ").rstrip(),
        CLEAN.replace(HEAD, "State,ACTION, Reward,Next State"),
        "My run: state, action and so on,,,,\n\n" + CLEAN.replace("\n1", "\n,,,,\n\n1"),
        "".join(f"{k - 1 if k else ''},{row},note\n" for k, row in enumerate(CLEAN.splitlines())),
        re.sub(",(terminated|true|false)", "", CLEAN),
        CLEAN.replace("terminated", "done"),
        CLEAN.replace(",false", ""),
    ],
)
def test_other_spellings_give_the_same_steps(read, text):
    assert read(text) == STEPS


def test_a_table_saved_by_pandas_as_json_lines(read):
    line = '{"Unnamed: 0":0,"state.m1":true,"state.m2":1.0,"action.reboot":"m1","reward":"5\\/4",'
    line += '"next_state.m1":true,"next_state.m2":false,"q.0":1.5,"q.1":null,"q.2":2,"truncated":null}'
    (step,) = read(line, RING, "t.jsonl")
    assert step[:6] == (3, 1, Fraction(5, 4), 2, False, False)
    assert str(step.q) == "(1.5, nan, 2.0)"


@pytest.mark.parametrize(
    "cell",
    ["[0.5, null]", "[0.5, -inf]", "(np.float64(0.5), nan)", "[0.5 nan]", "{0: Fraction(1, 2), 1: None}"],
)
def test_q_as_text_in_a_cell(read, cell):
    (step,) = read(f'{HEAD},q\n0,1,1,2,"{cell}"\n')
    assert step.q[0] == 0.5 and math.isnan(step.q[1])


@pytest.mark.parametrize("state", ["\"{'m1': True, 'm2': np.True_}\"", '"(1, 1)"', "3", "3.0"])
@pytest.mark.parametrize("action", ["m1", "M1", "1"])
def test_a_factored_model_by_name_position_or_index(read, state, action):
    assert read(f"{HEAD}\n{state},{action},1.25,2\n", RING) == [Step(3, 1, Fraction(5, 4), 2)]


def test_an_index_wins_over_a_bare_value_for_the_whole_variable(read):
    assert read(f"{HEAD}\n20,0,0,1\n", stay([10, 20]))[0].state == 1
    assert read(f"{HEAD}\n1,0,0,1\n", stay([1, 2]))[0].state == 1
    assert read("state.x,action,reward,next_state.x\n1,0,0,1\n", stay([1, 2]))[0].state == 0
    with pytest.raises(InputError, match=r"Give a value as state\.x"):
        read(f"{HEAD}\n2,0,0,2\n", stay([1, 2]))


def test_done_is_a_truncation_where_the_model_goes_on(read):
    steps = read(f"{HEAD},done\n0,0,0.5,1,1\n0,1,1,2,1\n")
    assert [(step.terminated, step.truncated) for step in steps] == [(False, True), (True, False)]


def test_a_reward_is_matched_within_the_tolerance(read):
    assert read(f"{HEAD}\n0,0,0.333,0\n", tolerance="0.001")[0].reward == THIRD
    assert read(f"{HEAD}\n1,1,0.001,1\n", tolerance="0.01")[0].reward == Fraction(1, 1000)
    with pytest.raises(InputError, match=r"could be 0 or 0\.001"):
        read(f"{HEAD}\n1,1,0.0004,1\n", tolerance="0.01")


def test_a_family_with_rewards_by_subsystem_and_survivors(read):
    def line(**fields):
        return json.dumps({"state": 0, "action": 0, "next_state": 0, "reward": 1} | fields) + "\n"

    text = line(reward=[0.25, 0.75], plausible=[5, 2]) + line(reward={"a": 1}, plausible=[[1], [2], [0, 8]])
    steps = read(text, QUEUE, "t.jsonl", needs_coupling=True)
    assert [step.plausible for step in steps] == [((2, 5),), ((1,), (2,), (0, 8))]
    assert read("state,action,reward.a,reward.b,next_state\n0,0,0.5,0.5,0\n", QUEUE)[0].reward == 1
    # One job stays if nothing happens, and also if one comes and one goes.
    still = line(state=1, next_state=1, reward=607 / 617)
    assert read(still, QUEUE, "t.jsonl")[0].reward == Fraction(607, 617)
    with pytest.raises(InputError, match="line 1: coupling: it is missing, and 2 values fit"):
        read(still, QUEUE, "t.jsonl", needs_coupling=True)
    with pytest.raises(InputError, match="plausible: there is no index 729"):
        read(line(plausible=[729]), QUEUE, "t.jsonl")


def test_a_step_that_only_another_parameter_allows(read):
    members = {"stay": TableModel([[[(1, 0, 0)]]]), "pay": TableModel([[[(1, 0, 1)]]])}
    assert read(f"{HEAD}\n0,0,1,0\n", pacmdp.ListedFamily(members, actual="stay"))[0].reward == 1


GOOD = '{"state": 0, "action": 1, "reward": 1, "next_state": 2}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.log: the trace has no steps"),
        (HEAD + "\n", "line 1: the trace has no steps"),
        (GOOD + GOOD[:30], "line 2: it is not valid JSON .* cut off"),
        (CLEAN[:-10], "line 5: the row has 2 cells, .* cut off"),
        (f'{HEAD},q\n0,1,1,2,"[1,', "line 2: it is not valid CSV .* cut off"),
        (f"{HEAD}\n0,0,0,5,1\n", "line 2: the row has 5 cells"),
        (f"{HEAD}\n\n3,0,0,0\n", "line 3: state: there is no index '3'"),
        (f"{HEAD}\n0.5,0,0,0\n", "state: there is no index"),
        (f"{HEAD}\n0,,0,0\n", "action: it is empty"),
        (f"{HEAD}\n0,0,0,2\n", "line 2: the step from state 0 by action 0 to state 2 has probability 0"),
        (f"{HEAD}\n0,0,0.333,0\n", "pays 1/3, not 0.333"),
        (f'{HEAD}\n0,0,"1,234",0\n', "decimal mark or a thousands"),
        (f"{HEAD}\n0,0,0.5,1\n0,0,0.5,1\n", "line 3: state: .* mark that step truncated"),
        (f"{HEAD},terminated\n0,0,0.5,1,1\n", "does not end the episode"),
        (f"{HEAD},terminated\n0,1,1,2,0\n", "Mark it terminated"),
        (f"{HEAD},terminated\n0,1,1,2,maybe\n", "neither true nor false"),
        (f"{HEAD},done\n1,1,0,1,1\n", "may or may not end"),
        (f"{HEAD},q.0\n0,1,1,2,5\n", "1 of the 2 actions"),
        (f"{HEAD},State\n", "appears twice"),
        ("title\nstate,action,rewrad,next_state\n0,1,1,2\n", "line 2: there is no 'reward'. Rename 'rewrad'"),
        (GOOD.replace("next_state", "next_obs"), "Rename 'next_obs'"),
        ("0,1,1,2\n", "neither a JSON object nor a CSV header"),
        (f"[{GOOD.strip()}]", "not a JSON object"),
        (GOOD.replace("1, ", '"up", ', 1), "action: 'up' is not"),
        (f"{HEAD}\n0,1,(1),2\n", "reward: '.1.' is not a finite number"),
        ('{"state": ' + "[" * 100_000, "recursion limit exceeded"),
        (f"{HEAD},q\n0,1,1,2,{'[' * 100_000}\n", "not a readable list"),
        (GOOD + " " * (tables.MAX_LINE + 1), "line 2: the line has more than"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (None, "cannot be read"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, name="t.log")


def test_the_manuals_examples_are_read(read):
    page = (Path(__file__).parents[2] / "docs" / "traces.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```(jsonl|csv) model=(\S+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(examples) >= 6
    for suffix, model, text in examples:
        steps = read(text, pacmdp.load(model), f"t.{suffix}", needs_coupling=True)
        assert len(steps) == text.count("\n") - (suffix == "csv")
