"""`check --trace` on agents that treat the rewards in different ways."""

import json
import re

import pytest

from pacmdp import InputError, check, run
from pacmdp.formats.toml import parse_toml

ONE_PLACE = """
    discount = 0.5
    reward = [ { when = { served = true }, value = 1 }, { when = { fast = true }, value = -0.25 } ]
    parameters = { p = { values = "any", actual = 0.4 }, q = { values = "any", actual = 0.7 } }
    state = { busy = "bool" }
    actions = { fast = "bool" }
    coupling.served.values = "bool"
    coupling.served.rules = [ { when = { busy = false }, p = 0 }, { when = { fast = true }, p = "q" }, { p = "p" } ]
    coupling.arrived = { values = "bool", rules = [ { p = "p" } ] }
    next.busy = [ { when = { arrived = true }, set = true }, { when = { served = true }, set = false } ]
    """
QUEUE = parse_toml(ONE_PLACE, "one place")
ARMS = parse_toml(
    """
    discount = 0.5
    reward = [ { when = { "paid'" = true }, value = 1 } ]
    state = { paid = "bool" }
    actions = { arm = [0, 1, 2] }
    next.paid = [ { when = { arm = 0 }, p = 0.3 }, { when = { arm = 1 }, p = 0.5 }, { p = 0.6 } ]
    """,
    "arms",
)
TOLD = "given the mean rewards"


@pytest.fixture
def logged(tmp_path):
    def log(model, *, drop=(), algorithm="f-rmax", **settings):
        path = tmp_path / "trace.jsonl"
        run(model, algorithm=algorithm, steps=60, seed=3, trace=path, trace_values=True, **settings)
        steps = [json.loads(line) for line in path.read_text().splitlines()]
        path.write_text(
            "".join(json.dumps({k: step[k] for k in step.keys() - drop}) + "\n" for step in steps)
        )
        return path

    return log


@pytest.mark.parametrize("model", [QUEUE, "needle-bandit:3"])
def test_an_agent_on_the_models_tree_conforms(model, logged):
    result = check(model, algorithm="f-rmax", m=6, trace=logged(model, m=6))
    assert (result.verdict, result.variants) == ("conforms", ())
    assert "the support route's guarantee" in result.guarantee
    assert TOLD not in result.guarantee


@pytest.mark.parametrize(("m", "fault"), [(5, "threshold-early"), (7, "threshold-late")])
def test_a_fault_on_a_tree_is_named(m, fault, logged):
    result = check(QUEUE, algorithm="f-rmax", m=6, trace=logged(QUEUE, m=m))
    assert (result.verdict, result.diagnosis, result.variants) == ("deviates", fault, ())
    assert "tree of draws" in result.divergence.expected.equation


@pytest.mark.parametrize("drop", [(), ("coupling",)])
@pytest.mark.parametrize(
    ("setting", "variant"), [("known_rewards", "known-rewards"), ("learn_rewards", "learned-rewards")]
)
def test_strehls_factors_pass_as_a_variant(setting, variant, drop, logged):
    trace = logged(QUEUE, m=[4], drop=drop, **{setting: True})
    result = check(QUEUE, algorithm="f-rmax", m=[4], trace=trace)
    assert (result.verdict, result.variants) == ("variant", (variant,))


def test_without_coupling_a_tree_agent_is_not_called_wrong(logged):
    trace = logged(QUEUE, m=6, drop=("coupling",))
    with pytest.raises(InputError, match=r"Log coupling .* --variant known-rewards"):
        check(QUEUE, algorithm="f-rmax", m=6, trace=trace)
    assert check(QUEUE, algorithm="f-rmax", m=6, trace=trace, known_rewards=True).verdict == "deviates"


def test_rewards_from_outcomes_are_a_variant_on_strehls_models(logged):
    trace = logged(ARMS, m=5, known_rewards=False)
    result = check(ARMS, algorithm="f-rmax", m=5, trace=trace)
    assert (result.verdict, result.variants) == ("variant", ("estimated-rewards",))
    assert "the support route's guarantee" in result.guarantee
    assert check(ARMS, algorithm="f-rmax", m=5, trace=trace, strict=True).verdict == "deviates"


@pytest.mark.parametrize(("model", "told"), [(ARMS, True), ("needle-bandit:3", True), ("sysadmin:2", False)])
def test_a_subject_that_was_told_the_answer_is_reported(model, told, logged):
    result = check(model, algorithm="f-rmax", m=5, trace=logged(model, m=5, known_rewards=True))
    assert result.passed
    assert (TOLD in result.guarantee) == told


@pytest.mark.parametrize(
    ("settings", "covered"),
    [({"flat": True}, True), ({}, False), ({"flat": True, "algorithm": "f-ie", "beta": "0.3"}, False)],
)
def test_of_those_that_average_random_rewards_only_flat_rmax_has_a_guarantee(settings, covered, logged):
    settings = {"algorithm": "f-rmax", "m": 5} | settings
    result = check(ARMS, trace=logged(ARMS, learn_rewards=True, **settings), **settings)
    assert result.variants == ("learned-rewards",)
    assert result.guarantee.startswith("This form has the support route's" if covered else "No guarantee")


@pytest.mark.parametrize("values", ['"any"', "[0.4, 0.7]"])
def test_a_tree_agent_is_judged_without_the_actual_chances(values, logged):
    model = parse_toml(re.sub(r'"any", actual = 0\.\d', values, ONE_PLACE), "no truth")
    assert check(model, algorithm="f-rmax", m=6, trace=logged(QUEUE, m=6)).verdict == "conforms"
    assert check(model, algorithm="f-rmax", m=6, trace=logged(QUEUE, m=5)).diagnosis == "threshold-early"


def test_declarations_about_the_rewards_exclude_each_other(logged):
    with pytest.raises(InputError, match="excludes"):
        check(ARMS, algorithm="f-rmax", m=5, trace=logged(ARMS, m=5), known_rewards=True, learn_rewards=True)
    with pytest.raises(InputError, match="only for traces"):
        check(algorithm="f-rmax", agent=object, known_rewards=False)
