import sys
from fractions import Fraction as F

import numpy as np
import pytest

from pacmdp.formats.gym import from_gym
from pacmdp.formats.load import load
from pacmdp.reference.errors import InputError, MissingExtraError
from pacmdp.reference.models.base import END
from pacmdp.reference.models.reward_range import reward_range
from pacmdp.reference.rewards import RewardScale

gymnasium = pytest.importorskip("gymnasium")
toy_text = pytest.importorskip("gymnasium.envs.toy_text")


def newest(name):
    return max(env_id for env_id in gymnasium.registry if env_id.startswith(f"{name}-v"))


def start_value(model):
    """V* at the start for gamma = 0.9, by value iteration in floats."""
    moves, rewards = np.zeros((model.states.size, model.actions.size, model.states.size + 1)), {}
    for pair in model.pairs():
        rewards[pair] = float(model.mean_reward(*pair))
        for after, p in model.transition(*pair).items():
            moves[*pair, after] = p
    means, values = np.reshape(list(rewards.values()), moves.shape[:2]), np.zeros(moves.shape[2])
    for _ in range(400):
        values[:END] = (means + 0.9 * moves @ values).max(axis=1)
    return sum(values[state] * p for state, p in model.start.items())


@pytest.mark.parametrize(
    ("name", "states", "actions", "starts", "rewards"),
    [
        ("FrozenLake", 16, 4, 1, (0, 1)),
        ("Taxi", 500, 6, 300, (-10, 20)),
        ("CliffWalking", 48, 4, 1, (-100, 0)),
    ],
)
def test_the_toy_text_tables(name, states, actions, starts, rewards):
    model = load(f"gym:{newest(name)}")
    (factor,) = model.structure().factors
    assert (factor.values, factor.components) == (states + 1, states * actions)
    assert list(model.start.values()) == [F(1, starts)] * starts
    assert reward_range(model, None, means=True) == RewardScale(*rewards)
    assert "max_episode_steps=-1" in model.notes[0]


def test_optimal_values_are_the_known_ones():
    assert start_value(from_gym("FrozenLake-v1")) == pytest.approx(4348890 / 63127201)
    thirteen_steps = -sum(0.9**step for step in range(13))
    assert start_value(from_gym(newest("CliffWalking"))) == pytest.approx(thirteen_steps)


def test_an_environment_is_read_with_its_options_and_left_as_it_was():
    env = gymnasium.make("FrozenLake-v1", desc=["FSG"], is_slippery=False)
    env.reset(seed=1)
    env.step(0)
    generator = env.unwrapped.np_random.bit_generator.state
    model = from_gym(env, discount=0.9)
    assert (model.start, model.discount, model.transition(1, 2)) == ({1: 1}, F(9, 10), {END: 1})
    assert (env.unwrapped.s, env.unwrapped.np_random.bit_generator.state) == (0, generator)


def test_rows_are_rescaled_only_on_request():
    env = gymnasium.make("FrozenLake-v1")
    env.unwrapped.P[0][0] = [(0.3333333, *entry[1:]) for entry in env.unwrapped.P[0][0]]
    with pytest.raises(InputError, match=r"state 0, action 0.*--normalise"):
        from_gym(env)
    model = from_gym(env, normalise=True)
    assert model.transition(0, 0) == {0: F(2, 3), 4: F(1, 3)}
    assert "3.4e-8" in model.notes[1]


def test_an_id_never_imports_a_module(tmp_path, monkeypatch):
    (tmp_path / "my_environments.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="may not name a module"):
        load("gym:my_environments:Maze-v0")
    assert "my_environments" not in sys.modules


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Frozenlake", "Did you mean 'FrozenLake-v1'"),
        ("", "no such environment"),
        ("CartPole-v1", "no transition table"),
        ("Blackjack-v1", "no transition table"),
        (42, "not an environment"),
    ],
)
def test_a_source_without_a_table_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        from_gym(source)


class Generous(toy_text.FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward + 1, *rest


def test_a_table_that_is_not_the_dynamics_is_refused():
    with pytest.raises(InputError, match="P rules out"):
        from_gym(Generous())
    with pytest.raises(InputError, match="wrapper TransformReward"):
        from_gym(gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: -reward))
    taxi = gymnasium.make(newest("Taxi"))
    taxi.unwrapped.fickle_passenger = True
    with pytest.raises(InputError, match="fickle"):
        from_gym(taxi)


def test_a_missing_row_or_start_law_is_refused():
    env = gymnasium.make("FrozenLake-v1").unwrapped
    del env.initial_state_distrib
    with pytest.raises(InputError, match="start law is missing"):
        from_gym(env)
    del env.P[3][1]
    with pytest.raises(InputError, match=r"P\[3\]\[1\]"):
        from_gym(env)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(MissingExtraError, match=r"\[gym\]"):
        load("gym:FrozenLake-v1")


class Doubled(gymnasium.Wrapper):
    """Pays twice the reward, and keeps the table of that."""

    def __init__(self, env, factor=2):
        super().__init__(env)
        self.P = {
            s: {a: [(p, to, factor * r, end) for p, to, r, end in law] for a, law in row.items()}
            for s, row in env.unwrapped.P.items()
        }

    def step(self, action):
        state, reward, *rest = self.env.step(action)
        return state, 2 * reward, *rest


def test_a_wrappers_own_table_is_read_and_checked():
    env = Doubled(gymnasium.make("FrozenLake-v1", max_episode_steps=50))
    for given in (env, gymnasium.wrappers.TimeLimit(env, 9), env.P):
        assert start_value(from_gym(given, start=0)) == pytest.approx(2 * 4348890 / 63127201)
    with pytest.raises(InputError, match="start= to from_gym or TableModel"):
        from_gym(env)
    with pytest.raises(InputError, match="P rules out"):
        from_gym(Doubled(gymnasium.make(newest("CliffWalking")), factor=3), start=36)


def test_a_bare_table_needs_every_state():
    with pytest.raises(InputError, match="no state 0"):
        from_gym({1: {0: [(1, 1, 0, False)]}})
