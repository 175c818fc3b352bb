"""The IPPC 2011 and 2014 domains, against pyRDDLGym's simulator."""

import os
import random

import numpy as np
import pytest
from pyRDDLGym.core.simulator import RDDLSimulator
from rddl_corpus import ARCHIVE, lifted, with_rational_exp
from rddl_samples import chances, labels

from pacmdp.formats.rddl import read_rddl
from pacmdp.reference.errors import ModelError

MARGIN = 1e-9
# (n, legal actions, N) of instances 1 and 10, as counted by a separate program.
SIZES = {
    "IPPC2011/SysAdmin": ((10, 11, 78), (50, 51, 1838)),
    "IPPC2011/GameOfLife": ((9, 10, 841), (30, 31, 5342)),
    "IPPC2011/Elevators": ((13, 5, 1199), (22, 5, 65909)),
    "IPPC2011/CrossingTraffic": ((18, 5, 871), (98, 5, 5995)),
    "IPPC2011/Navigation": ((12, 5, 354), (100, 5, 3378)),
    "IPPC2011/SkillTeaching": ((12, 5, 328), (48, 17, 82976)),
    "IPPC2011/Traffic": ((32, 16, 592), (80, 16, 976)),
    "IPPC2011/CooperativeRecon": ((31, 20, 540), (70, 29, 1023)),
    "IPPC2014/Wildfire": ((18, 19, 1699), (72, 73, 11454)),
    "IPPC2014/AcademicAdvising": ((20, 11, 118), (60, 466, 570)),
    "IPPC2014/Tamarisk": ((16, 9, 1344), (48, 17, 38592)),
    "IPPC2014/TriangleTireworld": ((15, 44, 238), (135, 4424, 2990)),
}


def files(domain, number):
    folder = ARCHIVE / "competitions" / domain / "MDP"
    return folder / "domain.rddl", folder / f"instance{number}.rddl"


class Simulator:
    """pyRDDLGym's simulator with every uniform draw set to one level.

    In these domains a next value rests on one Bernoulli at most, so it is true just when the level is
    below its probability. That measures the probability without sampling error.
    """

    def __init__(self, domain, instance):
        self.lifted = lifted(domain, instance)
        self.simulator = RDDLSimulator(self.lifted, rng=self, keep_tensors=True)

    def uniform(self, size):
        return np.full(size or (), self.level)

    def names(self, fluent):
        rows = self.lifted.ground_types(self.lifted.variable_params[fluent])
        return [f"{fluent}({','.join(row)})" if row else fluent for row in rows]

    def tensors(self, fluents, true):
        shapes = {fluent: np.shape(self.simulator.init_values[fluent]) for fluent in fluents}
        return {
            fluent: np.reshape([name in true for name in self.names(fluent)], shape)
            for fluent, shape in shapes.items()
        }

    def true_in(self, tensors):
        return {
            name
            for fluent, tensor in tensors.items()
            for name, value in zip(self.names(fluent), np.ravel(tensor), strict=True)
            if value
        }

    def start(self):
        return self.true_in(self.simulator.reset()[0])

    def step(self, true, level):
        self.level = level
        self.simulator.subs.update(self.tensors(self.lifted.state_fluents, true))
        state, reward, _ = self.simulator.step(self.tensors(self.lifted.action_fluents, true))
        return self.true_in(state), reward


def true_in(model, state):
    return {name for name, value in model.states.assignment(state).items() if value}


def compare_with_simulator(domain, number, folder, samples):
    domain_path, instance_path = files(domain, number)
    model = evaluated = read_rddl(domain_path, instance_path)
    if "Wildfire" in domain:
        evaluated = read_rddl(with_rational_exp(domain_path, folder), instance_path)
    assert model.structure() == evaluated.structure()
    simulator, cover, rng = Simulator(domain_path, instance_path), model.reward_cover(), random.Random(number)
    (start,) = model.start
    assert true_in(model, start) == simulator.start()
    for _ in range(samples):
        density = rng.choice([0.1, 0.5, 0.9])
        state = model.states.index(rng.random() < density for _ in model.states.variables)
        action = rng.randrange(model.actions.size)
        assert model.dependencies(state, action) == evaluated.dependencies(state, action)
        true = true_in(model, state) | set(labels(model)[action].split("+"))
        ours, mean = chances(evaluated, state, action), model.mean_reward(state, action)
        levels = {float(chance) + shift for chance in ours.values() for shift in (-MARGIN, MARGIN)}
        for level in (level for level in levels if 0 < level < 1):
            theirs, reward = simulator.step(true, level)
            assert theirs == {name for name, chance in ours.items() if level < chance}
            assert reward == pytest.approx(float(mean), abs=MARGIN)
        assert cover.low <= mean <= cover.high


@pytest.mark.parametrize("domain", SIZES)
def test_sizes(domain):
    for number, expected in zip((1, 10), SIZES[domain], strict=True):
        model = read_rddl(*files(domain, number))
        assert (model.structure().n, model.actions.size, model.structure().N) == expected
        assert model.discount is None


@pytest.mark.parametrize("domain", SIZES)
def test_probabilities_and_rewards_match_the_simulator(domain, tmp_path):
    compare_with_simulator(domain, 2, tmp_path, samples=30)


@pytest.mark.skipif(os.environ.get("HYPOTHESIS_PROFILE") != "deep", reason="runs in the deep profile")
@pytest.mark.parametrize("number", range(1, 11))
@pytest.mark.parametrize("domain", SIZES)
def test_every_instance(domain, number, tmp_path):
    compare_with_simulator(domain, number, tmp_path, samples=10)


def test_reward_range_is_over_the_legal_actions():
    cover = read_rddl(*files("IPPC2011/SysAdmin", 1)).reward_cover()
    # Ten machines pay 1 each, and the one reboot allowed costs 3/4.
    assert (cover.low, cover.high) == (-0.75, 10)


def test_state_action_constraints_count():
    # Two elevators, each with four actions or none.
    assert read_rddl(*files("IPPC2011/Elevators", 2)).actions.size == 5 * 5


def test_exp_is_noted_and_not_evaluated():
    model = read_rddl(*files("IPPC2014/Wildfire", 1))
    assert any("exp" in note for note in model.notes)
    with pytest.raises(ModelError, match=r"line \d+: burning\(.*exp has no exact value"):
        model.outcomes(0, 0)


def test_the_pomdp_version_is_refused():
    folder = ARCHIVE / "competitions" / "IPPC2011" / "SysAdmin" / "POMDP"
    with pytest.raises(ModelError, match="observ-fluent"):
        read_rddl(folder / "domain.rddl", folder / "instance1.rddl")
