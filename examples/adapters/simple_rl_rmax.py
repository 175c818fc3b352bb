"""Probes simple_rl 0.811's RMaxAgent as a live object. Needs: pip install --no-deps simple_rl==0.811"""

import random

from simple_rl.agents.RMaxAgentClass import RMaxAgent
from simple_rl.mdp.StateClass import State

import pacmdp


class SimpleRlRmax:
    """RMaxAgent.act learns from the last step and then chooses. The checker calls the two halves apart."""

    def __init__(self, init):
        actions = range(init["model"]["actions"])
        self.agent = RMaxAgent(actions, gamma=init["gamma"], s_a_threshold=init["m"][0])
        self.agent.rmax = init["reward_range"][1]

    def act(self, state):
        return self.agent.get_max_q_action(State(state))

    def observe(self, step):
        # simple_rl marks states as terminal, not transitions, and compares states by their data alone.
        after = State("end", is_terminal=True) if step.terminated else State(step.next_state)
        self.agent.update(State(step.state), step.action, step.reward, after)


def check():
    random.seed(0)  # RMaxAgent breaks ties with the global generator.
    return pacmdp.check(algorithm="f-rmax", flat=True, agent=SimpleRlRmax)


if __name__ == "__main__":
    result = check()
    print(f"simple_rl: {result.verdict}, wrong parts: {', '.join(each.part for each in result.findings)}")
