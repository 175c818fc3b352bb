from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_models import factored_models, flat_models, gammas

from pacmdp import load
from pacmdp.experiments.kernels.rtdp import rtdp_kernel
from pacmdp.experiments.world import build_world
from pacmdp.reference.agents.rtdp_ie import RtdpIe
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.rtdp_ie import RTDPIE
from pacmdp.reference.models.base import acting_model


def replay(model, gamma, beta, seed, count):
    """Hold a recording to the exact agent."""
    world, scale = build_world(model, gamma, F(0)), model.reward_cover()
    kernel, agent = (
        rtdp_kernel(world, model, AgentSettings(RTDPIE((beta,)), gamma, scale)),
        RtdpIe(model, gamma, scale, beta),
    )
    tolerance = 1e-12 * float((1 + beta + max(scale.high, -scale.low)) / (1 - gamma))
    steps = list(world.steps(kernel.record(seed, 0, count)))
    for step in steps:
        exact = [float(q) for q in agent.q_values(step.state)]
        assert step.q == pytest.approx(exact, rel=0, abs=tolerance)
        assert step.action == agent.act(step.state)
        agent.observe(step)
    run, parts = kernel.run(seed, 0, [7, count], stop_early=True), (steps[:7], steps)
    best = world.optimal
    assert run.amc == tuple(
        sum(best.q(s.state)[s.action] < best.value(s.state) for s in part) for part in parts
    )
    assert run.reward == pytest.approx([float(sum(s.reward for s in part)) for part in parts], abs=1e-9)
    assert run[2:6] == (count, agent.learned(), None, False)


@given(
    flat_models() | factored_models(), gammas, st.sampled_from([F(0), F(7, 100), F(3)]), st.integers(0, 999)
)
def test_the_kernel_follows_the_exact_agent_on_random_models(model, gamma, beta, seed):
    replay(model, gamma, beta, seed, 100)


@pytest.mark.parametrize(
    ("name", "beta"), [("queue", F(7, 100)), ("riverswim", F(3000)), ("sysadmin:3", F(1))]
)
def test_the_kernel_takes_the_exact_agents_actions_on_built_in_models(name, beta):
    problem = load(name)
    replay(acting_model(problem), problem.discount, beta, 1, 3000)
