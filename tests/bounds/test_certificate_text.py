"""A certificate's goals, read back and evaluated in ball arithmetic. tests/coq/ has Coq itself check them."""

import re

import pytest
from arb_bounds import ball
from flint import arb

from pacmdp import InputError, ListedFamily, TableModel, bound
from pacmdp.render.bound_certificate import bound_certificate

COINS = ListedFamily({name: TableModel([[[(1, 0, name)]]]) for name in (0, 1)})
RESULTS = {
    "mixed": {"factors": "2:4,3:6,1:2", "gamma": "0.9", "epsilon": 5, "reward_range": (-3, 7)},
    "queue": {"model": "queue", "algorithm": "d-pel", "epsilon": "0.1"},
    "tree": {"model": "queue", "algorithm": "f-rmax", "epsilon": "0.1"},
    "exact horizon": {"parameters": "2", "gamma": "1/2", "epsilon": 1},
    "infinite b_min": {"model": COINS, "algorithm": "pel", "gamma": "0.3", "epsilon": 1},
    "no future": {"factors": "2:4", "gamma": 0, "epsilon": "1/2"},
}
SLACK = ball("1e-900")


def value(term, names):
    python = re.sub(r"(?<![\w.])(\d+)", r"arb(\1)", re.sub(r"(\(|\+ )/ ", r"\g<1>1 / ", term))
    python = re.sub(r"\b(sqrt|ln) (\w+(?:\(\d+\))?)", r"\1(\2)", python).replace("^", "**")
    return eval(python, {"arb": arb, "ln": arb.log, "sqrt": arb.sqrt}, names)


def holds(goal, names):
    left, relation, right = re.split(r" (<=|<|=) ", goal)
    gap = value(right, names) - value(left, names)
    return {"<": gap > SLACK, "<=": gap > -SLACK, "=": abs(gap) < SLACK}[relation]


def failures(module, lowered=None):
    names = {}
    for name, term in re.findall(r"Definition (\w+) : R := (.*)\.", module):
        names[name] = value(term, names) - (name == lowered) * (ball("1e-3") if "beta" in name else 1)
    goals = re.findall(r"Lemma (\w+) : (.*)\.", module)
    return [name for name, goal in goals if not all(holds(part, names) for part in goal.split(" /\\ "))]


@pytest.mark.parametrize("name", RESULTS)
def test_each_goal_holds_and_each_number_is_held_by_a_goal(name):
    result = bound(delta="0.1", **RESULTS[name])
    modules = bound_certificate(result).split("\nModule ")[1:]
    routes = [
        route for own in result.algorithms.values() for route in own.routes.values() if route.guaranteed
    ]
    for module, route in zip(modules, routes, strict=True):
        assert failures(module) == []
        assert f"Definition mistakes : R := {route.mistakes}." in module
        assert set(map(int, re.findall(r"Definition m_\d+ : R := (\d+)", module))) == set(route.m or ())
        assert module.count("Lemma bonus_") == module.startswith("f_ie_") * len(
            set(filter(None, route.beta or ()))
        )
        for number in re.findall(r"Definition (mistakes|(?:m|beta|rounded)_\d+) ", module):
            assert f"{number}_is_enough" in failures(module, number)


@pytest.mark.parametrize("sizes", [{"parameters": "9x3000"}, {"factors": [(d, 1) for d in range(2, 203)]}])
def test_a_certificate_that_coq_could_not_check_in_time_is_refused(sizes):
    algorithm = "pel" if "parameters" in sizes else "f-rmax"
    with pytest.raises(InputError, match="--certificate"):
        bound_certificate(bound(**sizes, algorithm=algorithm, gamma="1/2", epsilon=1, delta="0.1"))
