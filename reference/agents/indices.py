"""Checks that what an agent is shown belongs to its problem.

They come before any cache is read, since 1.0 and True would find the entry of 1.
"""

from pacmdp.reference.models.base import Problem
from pacmdp.reference.step import Step
from pacmdp.reference.variables import checked_index


def check_state(problem: Problem, state: int) -> None:
    """Refuse anything but one of the states of `problem`."""
    checked_index(state, problem.states.size, "state")


def check_step(problem: Problem, step: Step) -> None:
    """Refuse a step with an index that `problem` does not have."""
    states = problem.states.size
    checked_index(step.state, states, "state")
    checked_index(step.action, problem.actions.size, "action")
    checked_index(step.next_state, states, "next_state")
    checked_index(step.coupling, problem.coupling.size, "coupling")
