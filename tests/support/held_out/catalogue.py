"""The table of agents, which each module of agents adds to."""

import re

AGENTS = {}


def entry(algorithm, part=None, *, flat=False):
    """List a class under its name in kebab case. It is faulty if it has a part; its docstring says how."""

    def add(cls):
        name = re.sub(r"(?<!^)(?=[A-Z])", "-", cls.__name__).lower()
        if name in AGENTS:
            raise ValueError(f"two agents are named {name}")
        facts = {"name": name, "algorithm": algorithm, "flat": flat, "correct": part is None, "part": part}
        AGENTS[name] = cls, facts | {"fault": cls.__doc__ if part else None}
        return cls

    return add
