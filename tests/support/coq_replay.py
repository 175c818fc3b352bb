"""Runs of the Python agents, written as claims about the Coq definitions, and Coq's verdict on them.

In the generated files a bare numeral is a natural number, and a history lists its newest step first.
"""

import random
import re
import subprocess
from fractions import Fraction
from pathlib import Path

from pacmdp import Step

COMPILED = Path(__file__).parents[2] / "build" / "coq"


def term(value):
    """A fraction as a real, an integer as a natural number, a list or tuple as a list. Text is Coq already."""
    if isinstance(value, Fraction):
        return f"({value.numerator} / {value.denominator})%R"
    if isinstance(value, list | tuple):
        return f"[{'; '.join(map(term, value))}]"
    return str(value)


def function(rows, default):
    """The function that has these values at these tuples of arguments, and `default` elsewhere."""
    names = [f"x{place}" for place in range(len(next(iter(rows))))]
    cases = " ".join(f"| {', '.join(map(term, key))} => {term(value)}" for key, value in rows.items())
    others = f"| {', '.join('_' * len(names))} => {term(default)}"
    return f"(fun {' '.join(names)} => match {', '.join(names)} with {cases} {others} end)"


def successor(state, ends):
    return "None" if ends else f"(Some {state})"


def run_of(agent, model, length, seed):
    """The agent's own steps from state 0. A new episode starts at any state."""
    chance, state, steps = random.Random(seed), 0, []
    for _ in range(length):
        action = agent.act(state)
        law = model.outcomes(state, action)
        (seen,) = chance.choices(list(law), list(law.values()))
        steps.append(
            Step(state, action, seen.reward, seen.next_state, seen.terminated, coupling=seen.coupling)
        )
        agent.observe(steps[-1])
        state = chance.randrange(model.states.size) if seen.terminated else seen.next_state
    return steps


def histories(steps, outcome):
    """Definitions of h0, h1, ..., where `outcome` gives Coq's name for what a step showed.

    The last step has none, since it only says where the one before it led.
    """
    lines = []
    for time, step in enumerate(steps[:-1]):
        # Coq must work the next state out for itself, unless the episode ended.
        resumed = steps[time + 1].state if step.terminated else 0
        lines.append(
            f"Definition h{time + 1} := Step {step.action} {term(outcome(step))} {resumed} :: h{time}."
        )
    return ["Definition h0 : list (step nat nat (list nat)) := [].", *lines]


def check_replay(folder, definitions, claims, twins_claims):
    """Coq must prove all of `claims`, and then fail on the first that a faulty twin makes differently."""
    differing = [twins for own, twins in zip(claims, twins_claims, strict=True) if own != twins]
    assert differing, "the run does not show the twin's fault"
    lines = "\n".join([*definitions, *claims, "Module Twin.", differing[0]]).splitlines()
    (folder / "Replay.v").write_text("\n".join([*lines, "End Twin.\n"]))
    finished = subprocess.run(
        ["coqc", "-Q", COMPILED, "Pacmdp", "Replay.v"], cwd=folder, capture_output=True, text=True
    )
    stop = re.search(r"line (\d+), .*\nError:", finished.stderr)
    assert stop, f"Coq accepts the twin, or did not run: {finished.stderr}"
    assert int(stop[1]) == len(lines), f"{finished.stderr}\n{lines[int(stop[1]) - 1]}"
    assert re.search("Tactic failure|No applicable tactic", finished.stderr), finished.stderr
