"""Run every agent beside the plain one on random models, and write manifest.json."""

import json
import random
from pathlib import Path
from types import SimpleNamespace

from agent import AGENTS
from plain_factored import IntervalEstimation, Rmax
from plain_pel import Pel
from random_models import factored_model, family_model

PLAIN = {"f-rmax": Rmax, "f-ie": IntervalEstimation, "pel": Pel, "d-pel": Pel}
STEPS = 80


def shortfall(plain, state, reply, *, shown):
    """How far the reply's action is from the best, and with `shown` how wrong the rest of the reply is."""
    expected = plain.act(state)
    if isinstance(plain, Pel):
        q = [max(column) for column in zip(*(plain.q(p)[state] for p in plain.survivors()), strict=True)]
        error = reply["plausible"] != expected["plausible"]
    else:
        q = expected["q"]
        error = max(abs(x - y) for x, y in zip(q, reply["q"], strict=True))
    return max(max(q) - q[reply["action"]], error if shown else 0)


def departs(factory, facts, seed):
    """Whether the agent, following its own actions, leaves what the plain agent allows."""
    rng, algorithm = random.Random(seed), facts["algorithm"]
    if PLAIN[algorithm] is Pel:
        init, draw = family_model(rng, algorithm)
    else:
        init, draw = factored_model(rng, algorithm, flat=facts["flat"] or seed % 3 == 0)
    agent, plain, state = factory(init), PLAIN[algorithm](init), 0
    for _ in range(STEPS):
        reply = agent.act(state)
        if shortfall(plain, state, reply, shown=facts["correct"]) > (1e-9 if facts["correct"] else 1e-6):
            return True
        step = SimpleNamespace(state=state, action=reply["action"], **draw(state, reply["action"]))
        step.truncated = not step.terminated and rng.random() < 0.08
        agent.observe(step)
        plain.observe(step)
        state = (
            rng.randrange(init["model"]["states"]) if step.terminated or step.truncated else step.next_state
        )
    return False


def main():
    manifest = []
    for factory, facts in AGENTS.values():
        seeds = range(40 if facts["correct"] else 300)
        manifest.append(facts | {"changes_actions": any(departs(factory, facts, seed) for seed in seeds)})
    Path(__file__).with_name("manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")


if __name__ == "__main__":
    main()
