"""No scale, shift, penalty or discount lets a wrong agent or planner pass, or stops a right one in floats."""

import json
from fractions import Fraction as F

import pytest
from command import pacmdp as command
from hypothesis import given, settings
from hypothesis import strategies as st

import pacmdp

IDLE, WORK = 0, 1
QUICK = settings(max_examples=max(8, settings().max_examples // 5), deadline=None)


@st.composite
def bandits(draw):
    """The rewards of IDLE, WORK and some forbidden arms, and a discount. WORK is better by one unit."""
    unit = F(10) ** draw(st.integers(-14, 12))
    shift = draw(st.sampled_from([0, -1, 7, 10**4, -(10**4)]))
    penalties = draw(st.lists(st.sampled_from([2, 10**3, 10**6, 10**9]), min_size=1, max_size=3))
    gamma = 1 - F(1, draw(st.sampled_from([2, 20, 100, 10**4, 10**6])))
    return [unit * (shift + each) for each in (0, 1, *(-penalty for penalty in penalties))], gamma


def model_of(rewards, gamma):
    return pacmdp.TableModel([[[(1, 0, reward)] for reward in rewards]], discount=gamma)


def float_q(rewards, gamma):
    return [float(reward) + float(gamma) * float(rewards[WORK] / (1 - gamma)) for reward in rewards]


def write(folder, steps):
    (folder / "run.jsonl").write_text("".join(json.dumps(step) + "\n" for step in steps))
    return folder / "run.jsonl"


def pull(arm, reward, **more):
    return {"state": 0, "action": arm, "reward": str(reward), "next_state": 0, **more}


@QUICK
@given(bandits())
def test_planners(bandit):
    rewards, gamma = bandit
    model, unit, q = model_of(*bandit), rewards[WORK] - rewards[IDLE], float_q(*bandit)
    for right in ({"values": [q]}, {"values": [q[WORK]]}, {"policy": [WORK]}):
        assert pacmdp.check_planner(model, **right).verdict == "conforms"
    low = rewards[WORK] / (1 - gamma) - unit
    for wrong in ({"policy": [IDLE]}, {"values": [low]}, {"values": [[low] * len(rewards)]}):
        found = pacmdp.check_planner(model, **wrong)
        assert found.verdict == "deviates" and found.tolerance < unit / 10
        assert pacmdp.check_planner(model, tolerance=unit * 10**20, **wrong).verdict == "inconclusive"


@QUICK
@given(bandits())
def test_f_rmax_traces(tmp_path_factory, bandit):
    rewards, _ = bandit
    folder, unit = tmp_path_factory.mktemp("run"), rewards[WORK] - rewards[IDLE]

    def judged(arm, q=None, **options):
        steps = [pull(*each) for each in enumerate(rewards)] + [pull(arm, rewards[arm], q=q)] * 3
        trace = write(folder, steps)
        return pacmdp.check(model_of(*bandit), algorithm="f-rmax", m=1, trace=trace, strict=True, **options)

    assert judged(WORK, float_q(*bandit)).verdict == "conforms"
    assert judged(WORK, tolerance=2 * unit).passed == any(each < rewards[WORK] - 2 * unit for each in rewards)
    lazy = judged(IDLE)
    assert lazy.verdict == "deviates" and lazy.tolerance < unit / 5
    excused = judged(IDLE, tolerance=2 * unit)
    assert (excused.verdict, excused.guarantee) == ("inconclusive", None)
    wrong_q = float_q(*bandit)
    wrong_q[IDLE] -= float(unit)
    assert not judged(WORK, wrong_q).passed and not judged(WORK, wrong_q, tolerance=2 * unit).passed


@QUICK
@given(bandits(), st.sampled_from(["pel", "d-pel"]))
def test_pel_traces(tmp_path_factory, bandit, algorithm):
    rewards, gamma = bandit
    folder, unit = tmp_path_factory.mktemp("run"), rewards[WORK] - rewards[IDLE]
    members = {"good": model_of(*bandit), "poor": model_of([each - unit for each in rewards], gamma)}
    family = pacmdp.ListedFamily(members, actual="good")

    def judged(arm, **options):
        trace = write(folder, [pull(arm, rewards[arm])] * 3)
        return pacmdp.check(family, algorithm=algorithm, delta="0.1", gamma=gamma, trace=trace, **options)

    assert judged(WORK).verdict == "conforms"
    assert judged(IDLE).verdict == "deviates"
    assert judged(IDLE, tolerance=2 * unit).verdict == "inconclusive"


def test_putting_off_the_goal_for_ever_is_no_pass(tmp_path):
    # Waiting costs only 1 - gamma a step, which is within the default tolerance, and loses everything.
    model = pacmdp.TableModel([[[(1, 0, 0)], [(1, 0, 1, True)], [(1, 0, -1, True)]]], discount="0.9999")
    steps = [pull(0, 0), pull(1, 1), pull(2, -1)] + [pull(0, 0)] * 5
    found = pacmdp.check(model, algorithm="f-rmax", m=1, trace=write(tmp_path, steps))
    assert (found.verdict, found.guarantee) == ("inconclusive", None)
    assert "At step 3," in found.summary


@pytest.mark.parametrize("algorithm", ["f-rmax", "pel"])
def test_a_live_agent_that_leans_on_the_tolerance_does_not_pass(tmp_path, algorithm):
    class Stubborn:
        def __init__(self, init):
            pass

        def act(self, state):
            return 0

        def observe(self, step):
            pass

    found = pacmdp.check(algorithm=algorithm, agent=Stubborn, tolerance=1000, random_models=0)
    assert (found.verdict, found.guarantee, found.tolerance) == ("inconclusive", None, 1000)
    assert "tolerance is wide" in found.summary


def test_reports_print_the_tolerance(tmp_path):
    trace = tmp_path / "run.jsonl"
    pacmdp.run("riverswim", algorithm="f-rmax", m=2, steps=100, trace=trace)
    finished = command("check riverswim --algorithm f-rmax --m 2 --tolerance 0.125 --trace", trace)
    assert finished.status == 0 and "The tolerance is 0.125." in finished.out
    (tmp_path / "left.json").write_text("[0, 0, 0, 0, 0, 0]")
    finished = command("check-planner riverswim --tolerance 99999 --policy", tmp_path / "left.json")
    assert finished.status == 3 and "inconclusive: within the tolerance 99999" in finished.out
