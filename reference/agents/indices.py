"""Checks that what an agent is shown belongs to its problem.

They come before any cache is read, since 1.0 and True would find the entry of 1.
"""

from pacmdp.reference.models.base import Problem
from pacmdp.reference.step import Step
from pacmdp.reference.variables import checked_index


def check_state(problem: Problem, state: int) -> None:
    """Refuse anything but one of the states of `problem`."""
    if type(state) is not int or not 0 <= state < problem.states.size:
        checked_index(state, problem.states.size, "state")


def check_step(problem: Problem, step: Step) -> None:
    """Refuse a step with an index that `problem` does not have, or with an unavailable action."""
    state, action, after, coupling = step.state, step.action, step.next_state, step.coupling
    states, actions, couplings = problem.states.size, problem.actions.size, problem.coupling.size
    # This runs at every step, so the usual case makes no call.
    if not (
        type(state) is type(action) is type(after) is type(coupling) is int
        and (
            0 <= state < states
            and 0 <= action < actions
            and 0 <= after < states
            and 0 <= coupling < couplings
        )
    ):
        checked_index(state, states, "state")
        checked_index(action, actions, "action")
        checked_index(after, states, "next_state")
        checked_index(coupling, couplings, "coupling")
    if problem.restricts_actions:
        problem.check_available(int(state), int(action))
