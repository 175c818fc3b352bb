"""Run one agent over protocol 1: `python agent.py NAME [noq]`. With `noq` it replies with bare actions."""

import importlib
import json
import sys
from fractions import Fraction
from types import SimpleNamespace

from catalogue import AGENTS

for module in ("correct", "faulty_rmax", "faulty_ie", "faulty_pel"):
    importlib.import_module(module)


def floats(value):
    """The value with every exact number, such as "9/10", turned into a float."""
    if isinstance(value, dict):
        return {key: floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [floats(item) for item in value]
    if isinstance(value, str):
        try:
            return float(Fraction(value))
        except ValueError:
            return value
    return value


def serve(factory, *, bare):
    for line in sys.stdin:
        message = floats(json.loads(line))
        if message["type"] == "init":
            agent = factory(message)
        elif message["type"] == "observe":
            agent.observe(SimpleNamespace(**message))
        elif message["type"] == "act":
            reply = agent.act(message["state"])
            print(json.dumps(reply["action"] if bare else reply), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in AGENTS or sys.argv[2:] not in ([], ["noq"]):
        sys.exit("usage: python agent.py NAME [noq], with a NAME from manifest.json")
    serve(AGENTS[sys.argv[1]][0], bare=len(sys.argv) == 3)
