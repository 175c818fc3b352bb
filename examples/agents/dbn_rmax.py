"""f-Rmax on a DBN, for continuing tasks. It has a table for each action and variable, and no episodes.

pacmdp check --algorithm f-rmax --dbn --continuing --command 'python examples/agents/dbn_rmax.py'
"""

import itertools
import json
import math
import sys
from collections import defaultdict
from types import SimpleNamespace


class DbnRmax:
    def __init__(self, init):
        self.gamma, self.m, self.residual = init["gamma"], init["m"], init["residual"]
        model = init["model"]
        self.parents, self.reward = model["parents"], model["reward"]
        self.states = list(itertools.product(*map(range, model["factors"])))
        self.tables = defaultdict(list)
        self.q = [[init["vmax"]] * model["actions"] for _ in self.states]

    def rows(self, state, action):
        """For each variable, the next values seen after this action and these values of its parents."""
        values = self.states[state]
        return [
            self.tables[action, variable, tuple(values[parent] for parent in parents)]
            for variable, parents in enumerate(self.parents[action])
        ]

    def act(self, state):
        return self.q[state].index(max(self.q[state]))

    def observe(self, step):
        rows = self.rows(step.state, step.action)
        for row, m, value in zip(rows, self.m, self.states[step.next_state], strict=True):
            if len(row) < m:
                row.append(value)
        self.plan()

    def plan(self):
        laws = {}
        for state, action in itertools.product(range(len(self.states)), range(len(self.parents))):
            rows = self.rows(state, action)
            if list(map(len, rows)) == self.m:
                laws[state, action] = [
                    math.prod(row.count(value) / len(row) for row, value in zip(rows, after, strict=True))
                    for after in self.states
                ]
        change = math.inf
        while change > self.residual:
            values, change = [max(row) for row in self.q], 0
            for (state, action), law in laws.items():
                future = sum(chance * value for chance, value in zip(law, values, strict=True))
                q = self.reward[state][action] + self.gamma * future
                change = max(change, abs(q - self.q[state][action]))
                self.q[state][action] = q


if __name__ == "__main__":
    for line in sys.stdin:
        message = json.loads(line)
        if message["type"] == "init":
            agent = DbnRmax(message)
        elif message["type"] == "observe":
            agent.observe(SimpleNamespace(**message))
        elif message["type"] == "act":
            print(agent.act(message["state"]), flush=True)
