"""The messages, and what happens when a subject misbehaves."""

import _thread
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pacmdp
from pacmdp import InputError, ListedFamily, Rule, RuleFamily, RuleModel, Step, TableModel, Term
from pacmdp.conformance.case import Allowance, CheckCase
from pacmdp.conformance.live.messages import act_message, init_message, observe_message
from pacmdp.conformance.live.program import ProgramSubject
from pacmdp.conformance.live.subject import ObjectSubject, Reply, SubjectFailure
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.algorithms.strehl import FIE, FRmax
from pacmdp.reference.rewards import UNIT_RANGE

ROOT = Path(__file__).parents[2]
HALF = Fraction(1, 2)
EXACT = Allowance(exact=True)


def case_of(problem, learner, **declared):
    return CheckCase(
        problem, AgentSettings(learner, HALF, UNIT_RANGE, delta=getattr(learner, "delta", None)), **declared
    )


BANDIT = case_of(TableModel([[[(1, 0, "1/2")], [(1, 0, 1)]]]), FRmax(m=(1,), flat=True))
PULL = Step(0, 0, HALF, 0)


def coin(heads):
    return TableModel([[[(heads, 0, 1), (1 - heads, 0, 0)]]])


def switches():
    """x flips a coin that depends on y, and y copies the action. The episode ends when both are on."""
    return RuleModel(
        state={"x": "bool", "y": "bool"},
        actions={"on": "bool"},
        next={
            "x": [Rule(when={"y": True}, law={True: "1/3", False: "2/3"}), Rule(law={False: 1})],
            "y": [Rule(when={"on": True}, law={True: 1}), Rule(law={False: 1})],
        },
        reward=[Term(when={"x'": True}, value=1)],
        terminal=[{"x'": True, "y'": True}],
    )


def two_coins():
    def flip(parameter):
        return [Rule(given=[parameter], law=lambda chance: {True: chance, False: 1 - chance})]

    return RuleFamily(
        parameters={"p": [Fraction(1, 4), HALF], "q": [Fraction(1, 5), Fraction(2, 5), Fraction(3, 5)]},
        state={"x": "bool", "y": "bool"},
        actions={"go": [0]},
        next={"x": flip("p"), "y": flip("q")},
        reward=[Term(when={"x": True}, value=1)],
    )


COINS = case_of(ListedFamily({"a": coin(Fraction(1, 7)), "b": coin(HALF)}), PEL(HALF))


def two_coin_case(algorithm):
    return case_of(two_coins(), {"pel": PEL, "d-pel": DPEL}[algorithm](HALF), allowance=EXACT)


def test_the_manuals_exchange_is_real():
    manual = (ROOT / "docs" / "protocol.md").read_text(encoding="utf-8")
    sent, replies = (re.findall(rf"^{mark} (.*)$", manual, re.MULTILINE) for mark in "><")
    messages = [init_message(BANDIT), act_message(0), observe_message(PULL, False), act_message(0)]
    assert sent == list(map(json.dumps, messages))
    program = [sys.executable, ROOT / "examples" / "agents" / "f_rmax.py"]
    finished = subprocess.run(program, input="\n".join(sent), capture_output=True, text=True, check=True)
    assert finished.stdout.splitlines() == replies


def test_a_factored_model_shows_its_structure_and_no_probabilities():
    assert init_message(case_of(switches(), FRmax(m=(1, 2))))["model"] == {
        "states": 4,
        "actions": 2,
        "factors": [2, 2],
        "reward": [[0, 0], [1 / 3, 1 / 3]] * 2,
        "components": [[[0, 0], [0, 1]], [[1, 0], [1, 1]]] * 2,
        "ends": [[state, action, 3] for state in range(4) for action in range(2)],
    }


def test_a_flattened_model_has_a_component_for_each_pair():
    model = init_message(case_of(switches(), FRmax(m=(1,), flat=True)))["model"]
    assert (model["factors"], model["ends"]) == ([4], None)
    assert model["components"] == [[[0], [1]], [[2], [3]], [[4], [5]], [[6], [7]]]


def test_an_exact_subject_gets_text():
    case = case_of(BANDIT.problem, FIE((1,), (Fraction(1, 3),)), max_value=Fraction(7), allowance=EXACT)
    message = init_message(case)
    assert [message[key] for key in ("gamma", "m", "beta", "vmax", "residual")] == [
        "1/2",
        [1],
        ["1/3"],
        "7",
        "0",
    ]
    assert message["model"]["reward"] == [["1/2", "1"]]
    assert observe_message(PULL, True)["reward"] == "1/2"


@pytest.mark.parametrize("algorithm", ["pel", "d-pel"])
def test_a_family_shows_each_parameters_law(algorithm):
    model = init_message(two_coin_case(algorithm))["model"]
    (outcome,) = (each for each in model["outcomes"][0][0] if each["next_state"] == 2)
    assert outcome["probability"] == ["1/5", "3/20", "1/10", "2/5", "3/10", "1/5"]
    if algorithm == "pel":
        assert (model["sets"], model["parameters"]) == ([6], [[p] for p in range(6)])
        assert "likelihood" not in outcome
    else:
        assert (model["sets"], model["parameters"]) == ([2, 3], [[p, q] for p in range(2) for q in range(3)])
        assert outcome["likelihood"] == [["1/4", "1/2"], ["4/5", "3/5", "2/5"]]


def test_a_huge_model_is_refused():
    with pytest.raises(InputError, match="check a trace"):
        init_message(case_of(pacmdp.load("sysadmin:30"), FRmax(m=(1,) * 30)))


def reply_to(answer, case=BANDIT):
    subject = ObjectSubject(lambda init: SimpleNamespace(act=lambda state: answer, observe=print))
    subject.start(case)
    return subject.act(0)


@pytest.mark.parametrize(
    ("answer", "case", "reply"),
    [
        (1, BANDIT, Reply(1)),
        (1.0, BANDIT, Reply(1)),
        (np.int64(1), BANDIT, Reply(1)),
        ({"action": 0, "q": np.array([1, 2], dtype=np.float32), "note": "x"}, BANDIT, Reply(0, [1, 2])),
        ({"action": 0, "q": ["1/3", 2]}, replace(BANDIT, allowance=EXACT), Reply(0, [Fraction(1, 3), 2])),
        ({"action": 0, "plausible": {1, 0}}, COINS, Reply(0, None, [[0, 1]])),
        ({"action": 0, "plausible": [[1]]}, COINS, Reply(0, None, [[1]])),
        ({"action": 0, "plausible": [[1], [2, 0]]}, two_coin_case("d-pel"), Reply(0, None, [[1], [0, 2]])),
    ],
)
def test_replies_that_fit(answer, case, reply):
    assert reply_to(answer, case) == reply


@pytest.mark.parametrize(
    ("answer", "case", "complaint"),
    [
        *((answer, BANDIT, "from 0 to 1") for answer in (2, -1, 0.5, True, None, "1", [1], float("nan"))),
        ({"move": 1}, BANDIT, 'no "action"'),
        ({"action": 0, "q": [1]}, BANDIT, "each of the 2 actions"),
        ({"action": 0, "q": np.array(1.0)}, BANDIT, "not a list"),
        ({"action": 0, "q": [1, float("inf")]}, BANDIT, "not a finite number"),
        ({"action": 0, "q": [1, None]}, BANDIT, "not a finite number"),
        ({"action": 0, "q": [1, 10**400]}, BANDIT, "too large"),
        ({"action": 0, "plausible": [0]}, BANDIT, "only PEL"),
        ({"action": 0, "plausible": [2]}, COINS, "from 0 to 1"),
        ({"action": 0, "plausible": [0, 1]}, two_coin_case("d-pel"), "not a list"),
        ({"action": 0, "plausible": [[0]]}, two_coin_case("d-pel"), "each of the 2 sets"),
    ],
)
def test_replies_that_do_not_fit(answer, case, complaint):
    with pytest.raises(SubjectFailure) as caught:
        reply_to(answer, case)
    assert caught.value.kind == "bad-reply"
    assert complaint in caught.value.message


@pytest.mark.parametrize(("allowance", "kind"), [(Allowance(), float), (EXACT, Fraction)])
def test_an_object_sees_the_step_in_its_own_numbers(allowance, kind):
    seen = []
    subject = ObjectSubject(lambda init: SimpleNamespace(act=print, observe=seen.append))
    subject.start(replace(BANDIT, allowance=allowance))
    subject.observe(PULL._replace(chosen=1, q=[1, 2]))
    assert seen == [PULL]
    assert type(seen[0].reward) is kind


def test_an_objects_exception_is_a_crash_with_its_own_frames():
    def choose(state):
        return 1 // state

    subject = ObjectSubject(lambda init: SimpleNamespace(act=choose, observe=print))
    subject.start(BANDIT)
    with pytest.raises(SubjectFailure) as caught:
        subject.act(0)
    assert (caught.value.kind, caught.value.message) == ("crash", "act raised ZeroDivisionError")
    assert "1 // state" in caught.value.stderr
    assert "objects.py" not in caught.value.stderr


@pytest.mark.parametrize(("factory", "complaint"), [(3, "cannot be called"), (dict, "no method act")])
def test_what_is_not_a_factory_is_bad_input(factory, complaint):
    with pytest.raises(InputError, match=complaint):
        ObjectSubject(factory).start(BANDIT)


def python(source):
    return [sys.executable, "-S", "-c", f"import os, subprocess, sys, time\n{source}"]


def on_act(statement):
    return python(f"for line in sys.stdin:\n  if '\"act\"' in line: {statement}")


def failure_of(command, timeout=20, steps=1):
    with ProgramSubject(command, timeout) as subject, pytest.raises(SubjectFailure) as caught:
        subject.start(BANDIT)
        for _ in range(steps):
            subject.observe(PULL)
        subject.act(0)
    return caught.value


def test_one_process_serves_many_inits():
    command = on_act("""print('{"action": 1, "q": [%d, 0]}' % os.getpid(), flush=True)""")
    with ProgramSubject(command, 20) as subject:
        replies = []
        for _ in range(2):
            subject.start(BANDIT)
            replies.append(subject.act(0))
    assert replies[0] == replies[1]
    assert has_gone(int(replies[0].q[0]))


def test_blank_lines_windows_endings_and_much_logging_are_fine():
    command = on_act(r"print('x' * 10**6, file=sys.stderr); print('\r\n1\r\n', flush=True)")
    with ProgramSubject(command, 20) as subject:
        subject.start(BANDIT)
        assert [subject.act(0), subject.act(0)] == [Reply(1)] * 2


@pytest.mark.parametrize(
    ("statement", "kind", "complaint"),
    [
        ("sys.exit(3)", "crash", "status 3"),
        ("sys.exit(0)", "crash", "before its input ended"),
        ("os.kill(os.getpid(), 9)", "crash", "signal 9"),
        ("os.close(1)", "crash", "closed a pipe"),
        ("print('thinking', flush=True)", "bad-reply", "log to stderr"),
        (r"os.write(1, b'\xff\xfe\n')", "bad-reply", "not JSON"),
        ("print('[' * 10**5, flush=True)", "bad-reply", "not JSON"),
        ("print(7, flush=True)", "bad-reply", "from 0 to 1"),
        (r"os.write(1, b'0\n1\n')", "bad-reply", "also wrote '1'"),
        ("print('1' * 2**21, end='', flush=True)", "bad-reply", "bytes without a reply"),
    ],
)
def test_a_programs_failure_comes_with_the_end_of_its_log(statement, kind, complaint):
    failure = failure_of(on_act(f"print('-' * 10**5, 'last words', file=sys.stderr); {statement}"))
    assert failure.kind == kind
    assert complaint in failure.message
    assert failure.stderr.endswith("last words")
    assert len(failure.stderr) <= 2000


def test_an_unflushed_reply_gets_a_hint():
    failure = failure_of(python("out = open(1, 'w')\nfor line in sys.stdin: out.write('0')"), timeout=0.3)
    assert failure.kind == "timeout"
    assert "Flush stdout" in failure.message


def test_a_program_that_never_reads_times_out():
    failure = failure_of(python("time.sleep(60)"), timeout=0.3, steps=100_000)
    assert failure.kind == "timeout"
    assert "did not read" in failure.message


def test_a_program_starts_again_after_a_failure():
    with ProgramSubject(on_act("print(1 if '0' in line else sys.exit(1), flush=True)"), 20) as subject:
        subject.start(BANDIT)
        with pytest.raises(SubjectFailure):
            subject.act(1)
        subject.start(BANDIT)
        assert subject.act(0) == Reply(1)


def has_gone(pid):
    """An orphan stays a zombie until it is reaped, which in a container may be never."""
    for _ in range(500):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        try:
            if ") Z " in Path(f"/proc/{pid}/stat").read_text():
                return True
        except OSError:
            pass
        time.sleep(0.01)
    return False


@pytest.mark.parametrize("ending", ["finishes", "crashes", "is interrupted"])
def test_no_process_is_left_behind(ending):
    source = """
grandchild = subprocess.Popen(['sleep', '60'])
sys.stdin.readline(), sys.stdin.readline()
print('{"action": 0, "q": [%d, %d]}' % (os.getpid(), grandchild.pid), flush=True)
if '"state": 1' in sys.stdin.readline(): sys.exit(1)
time.sleep(60)
"""
    caught = None
    try:
        with ProgramSubject(python(source), 20) as subject:
            subject.start(BANDIT)
            pids = subject.act(0).q
            if ending == "crashes":
                subject.act(1)
            elif ending == "is interrupted":
                signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
                threading.Timer(0.1, _thread.interrupt_main).start()
                subject.act(0)
    except SubjectFailure as failure:
        caught = failure.kind
    except KeyboardInterrupt:
        caught = "interrupt"
    assert caught == {"finishes": None, "crashes": "crash", "is interrupted": "interrupt"}[ending]
    assert [has_gone(int(pid)) for pid in pids] == [True, True]


def test_no_shell_reads_the_command(tmp_path):
    failure = failure_of(f"sh -c 'echo \"$@\" >&2' sh 'a  b' $HOME > {tmp_path}/made")
    assert failure.stderr == f"a  b $HOME > {tmp_path}/made"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "timeout", "complaint"),
    [
        ("./no-such-agent", 1, "no such file"),
        ([ROOT / "README.md"], 1, "permission denied"),
        (" ", 1, "it is empty"),
        ("node 'agent.js", 1, "no closing quotation"),
        ("node", 0, "above 0"),
    ],
)
def test_a_command_that_cannot_run_is_bad_input(command, timeout, complaint):
    with pytest.raises(InputError, match=complaint), ProgramSubject(command, timeout) as subject:
        subject.start(BANDIT)
