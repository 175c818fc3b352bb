"""The support route, and what is recommended where the mean rewards would give the answer away."""

import subprocess
import sys
from fractions import Fraction as F

import pytest
from arb_bounds import Strehl
from command import document, pacmdp, refusal

import pacmdp as api
from pacmdp.api.agents import read_settings

ARMS = """
discount = 0.5
reward = [{ when = { "hit'" = true }, value = 1 }]
state = { hit = "bool" }
actions = { pull = ["left", "right"] }
next = { hit = [{ when = { pull = "left" }, p = 0.31 }, { p = 0.62 }] }
"""
OFF_GRID = (
    ARMS.replace("0.31", '"low"').replace("0.62", '"high"')
    + """
[parameters]
low = { values = [0.2, 0.4], actual = 0.31 }
high = { values = [0.6, 0.8], actual = 0.6 }
"""
)
# It pays for where it stands, so its mean rewards give nothing away.
WALK = (
    """
discount = 0.5
reward = [{ when = { place = 9 }, value = 1 }]
parameters = { up = { values = "any", actual = 0.7 } }
state = { place = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] }
actions = { go = "bool" }
[next]
place = [
"""
    + "".join(
        f'{{ when = {{ go = true, place = {at} }}, dist = {{ {(at + 1) % 10} = "up", {(at - 1) % 10} = "rest" }} }},\n'
        for at in range(10)
    )
    + "]"
)


def ring(size):
    names = [f"host{number}" for number in range(size)]
    rules = [
        f'{name} = [{{ when = {{ fix = "{name}" }}, set = true }}, {{ when = {{ {name} = false }}, p = "wake" }},'
        f' {{ when = {{ {names[place - 1]} = true }}, p = "stay" }}, {{ p = "resist" }}]'
        for place, name in enumerate(names)
    ]
    return f"""
        discount = 0.95
        parameters = {{ wake = "any", stay = "any", resist = "any" }}
        actions = {{ fix = {["none", *names]} }}
        reward = [{{ per = {names}, value = 1 }}, {{ when = {{ fix = {names} }}, value = -0.75 }}]
        state = {{ {", ".join(f'{name} = "bool"' for name in names)} }}
        [next]
    """ + "\n".join(rules)


@pytest.fixture
def saved(tmp_path):
    def save(model):
        if "\n" not in model:
            return model
        (tmp_path / "model.toml").write_text(model)
        return str(tmp_path / "model.toml")

    return save


@pytest.mark.parametrize(
    ("model", "gamma", "epsilon", "delta", "width", "factors", "k", "m", "mistakes"),
    [
        ("queue", "0.9", "0.1", "0.1", 1, [(2, 1)] * 3, 2, 4_308_743, 38_805_097_187),
        ("gym:FrozenLake-v1", "0.95", "0.05", "0.1", 1, [(3, 64)], 1, 208_861_026, 320_817_327_988_378),
        ("gym:Taxi", "0.9", "1", "0.1", 30, [(1, 3000)], 0, 1, 28_233_579),
        (ring(8), "0.95", "1", "0.05", F("8.75"), [(2, 1)] * 3, 8, 120_848_089, 3_807_257_882_519),
        (ARMS, "0.5", "0.25", "0.1", 1, [(2, 2)], 1, 2_525, 250_893),
    ],
    ids=["queue", "lake", "taxi", "ring", "arms"],
)
def test_worked_values_to_the_last_digit(saved, model, gamma, epsilon, delta, width, factors, k, m, mistakes):
    if model == "gym:Taxi":
        model = "gym:" + next(name for name in pytest.importorskip("gymnasium").registry if "Taxi" in name)
    found = document(
        f"bound --algorithm f-rmax --gamma {gamma} --epsilon {epsilon} --delta {delta}", saved(model)
    )
    route = found["routes"]["support"]
    assert ([(each["d"], each["N"]) for each in route["factors"]], route["k"]) == (factors, k)
    assert (route["m"], route["mistakes"]) == ([str(m)] * len(factors), str(mistakes))
    assert any("more than d_i possible outcomes" in each for each in route["conditions"])
    oracle = Strehl("f-rmax", "support", factors, F(gamma), F(epsilon) / width, F(delta), draws=k)
    assert oracle.needed(factors[0][0], m) <= m
    assert oracle.mistakes([m] * len(factors)) == mistakes


def test_a_large_ring_is_counted_without_listing_states(saved):
    found = api.bound(saved(ring(60)), algorithm="f-rmax", epsilon=1, delta="0.05").routes["support"]
    assert (found.structure.N, found.structure.most_draws) == (3, 60)


@pytest.mark.parametrize("model", ["needle-bandit:10", "riverswim", ARMS], ids=["needle", "river", "arms"])
def test_no_route_that_is_given_unknown_means_is_recommended(saved, model):
    found = document("bound --epsilon 0.1 --delta 0.1", saved(model))["algorithms"]
    rmax = found["f-rmax"]
    assert rmax["recommended"] == "support"
    assert [route["given_unknown_means"] for route in rmax["routes"].values()] == [True, True, True, False]
    assert "the mean rewards" in rmax["routes"]["tight"]["takes_as_known"]
    assert not any("narrower" in note for own in found.values() for note in own["notes"])
    for name in ("f-ie", "f-ie0"):
        assert (found[name]["recommended"], found[name]["unstructured"]) == (None, None)
        assert "depend on unknown chances" in found[name]["guarantee"]


@pytest.mark.parametrize(
    "command",
    ["bound --epsilon 1", "bound --epsilon 1 --latex", "bound --m 99999 --show-work", "sweep --over epsilon"],
)
def test_an_algorithm_without_a_recommendation_is_still_shown(saved, command):
    done = pacmdp(f"{command} --algorithm f-ie --delta 0.1", saved(ARMS))
    assert done.status == 0
    assert "if given the mean rewards" in done.out
    assert "never recommended" in " ".join((done.out + done.err).split())


@pytest.mark.parametrize(
    "command",
    [
        "describe",
        "describe --json",
        "describe --reward-range 0 0.1",
        "bound --epsilon 0.1 --delta 0.1 --reward-range 0 0.1",
    ],
)
def test_unknown_means_are_not_printed(saved, command):
    done = pacmdp(command, saved(ARMS))
    assert "[0, 1]" in done.out + done.err or '"mean_reward_range"' in done.out
    assert not any(mean in done.out + done.err for mean in ("0.31", "0.62", "31/100", "31/50"))


def test_a_range_for_the_means_is_not_enough_for_the_support_route(saved):
    settings = {"algorithm": "f-rmax", "epsilon": "0.1", "delta": "0.1", "reward_range": ("0.3", "0.7")}
    own = api.bound(saved(ARMS), **settings).algorithms["f-rmax"]
    assert (list(own.routes), own.recommended) == (["printed", "paper", "tight"], None)
    assert any("no support route" in note and "too narrow" in note for note in own.notes)
    with pytest.raises(api.InputError, match="too narrow"):
        api.make_agent(saved(ARMS), **settings)


@pytest.mark.parametrize("model", ["queue", "sysadmin:3", WALK], ids=["queue", "sysadmin", "walk"])
def test_the_comparison_without_structure_is_the_flat_recommendation(saved, model):
    settings = {"algorithm": "f-rmax", "epsilon": "0.5", "delta": "0.1"}
    compared = api.bound(saved(model), **settings).algorithms["f-rmax"].unstructured
    flat = api.bound(saved(model), flat=True, **settings).best
    assert (compared.route, compared.mistakes) == (flat.route, flat.mistakes)
    swept = api.sweep(saved(model), over="epsilon", values="0.5", algorithm="f-rmax", delta="0.1", flat=True)
    assert swept.results[0].best == flat


def test_a_flat_walk_pays_for_two_successors(saved):
    routes = document("bound --flat --algorithm f-rmax --epsilon 0.5 --delta 0.1", saved(WALK))["routes"]
    assert routes["support"]["factors"] == [{"name": "state", "d": 2, "N": 20}]


def test_flat_sizes_need_the_actions():
    line = "bound --flat --factors 2:5x3 --gamma 0.5 --epsilon 1 --delta 0.1 --algorithm f-ie"
    assert "--actions" in refusal(line)
    assert document(line + " --actions 4")["factors"] == [{"name": "state", "d": 8, "N": 32}]


def test_an_inverse_uses_the_routes_that_have_as_many_factors():
    own = api.bound("queue", algorithm="f-rmax", m=[4_308_743] * 3, delta="0.1").algorithms["f-rmax"]
    assert list(own.routes) == ["support"]
    assert F("0.0999999") < own.best.epsilon <= F("0.1")
    assert any("3 numbers for 1 factor" in note for note in own.notes)


@pytest.mark.parametrize(
    ("model", "algorithm", "options", "route", "rewards", "told"),
    [
        (ARMS, "f-rmax", {}, "support", "outcomes", False),
        (ARMS, "f-rmax", {"known_rewards": True}, "tight", "known", True),
        (ARMS, "f-rmax", {"flat": True, "learn_rewards": True}, "support", "outcomes", False),
        (ARMS, "f-rmax", {"flat": True}, "support", "outcomes", False),
        (ARMS, "f-rmax", {"flat": True, "known_rewards": True}, "tight", "known", True),
        (ARMS, "f-ie", {}, "tight", "known", True),
        (WALK, "f-rmax", {}, "support", "outcomes", False),
        (WALK, "f-rmax", {"known_rewards": True}, "tight", "known", False),
        (WALK, "f-rmax", {"flat": True, "known_rewards": True}, "support", "known", False),
        (WALK, "f-ie", {"flat": True, "learn_rewards": True}, "tight", "outcomes", False),
        ("sysadmin:2", "f-rmax", {}, "tight", "known", False),
        ("sysadmin:2", "f-rmax", {"known_rewards": False}, "tight", "outcomes", False),
        ("tandem-queues", "f-rmax", {}, "support", "outcomes", False),
    ],
    ids=lambda each: "toml" if "\n" in str(each) else None,
)
def test_an_agent_gets_the_best_route_that_covers_it(saved, model, algorithm, options, route, rewards, told):
    problem, accuracy = api.load(saved(model)), {"epsilon": "0.25", "delta": "0.1"}
    settings = read_settings(problem, algorithm, accuracy | options)
    expected = api.bound(problem, algorithm=algorithm, flat="flat" in options, **accuracy).routes[route]
    assert (settings.m, settings.mistake_bound) == (expected.m, expected.mistakes)
    assert settings.learner.rewards == rewards
    assert len(settings.m) == len(settings.learner.tree(problem).factor_names())
    assert ("told part of what it has to learn" in settings.guarantee) == told


@pytest.mark.parametrize(("algorithm", "flat"), [("f-rmax", False), ("f-ie", True)])
def test_learned_rewards_that_no_route_pays_for_have_no_guarantee(saved, algorithm, flat):
    options = {"epsilon": "0.25", "delta": "0.1", "learn_rewards": True, "flat": flat}
    settings = read_settings(api.load(saved(ARMS)), algorithm, options)
    assert settings.mistake_bound is None
    assert settings.guarantee.startswith("No guarantee: the rewards are learned")


def test_a_run_with_its_own_m_says_what_it_is_told_and_loads_no_sympy(saved):
    program = (
        "import sys, pacmdp\n"
        f"run = pacmdp.run({saved(ARMS)!r}, algorithm='f-rmax', m=2, known_rewards=True, steps=9)\n"
        "print(run.settings.guarantee, 'sympy' in sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert said.endswith("told part of what it has to learn. False\n")


@pytest.mark.parametrize("algorithm", ["pel", "d-pel"])
def test_off_the_grid_only_f_rmax_has_a_guarantee(saved, algorithm):
    path = saved(OFF_GRID)
    found = api.bound(path, epsilon="0.25", delta="0.1")
    settings = api.run(path, algorithm=algorithm, epsilon="0.25", delta="0.1", steps=5).settings
    assert (found.recommended, found.best.route, settings.mistake_bound) == ("f-rmax", "support", None)
    for words in (found.refused[algorithm], settings.guarantee):
        assert "'low' is off the grid" in words
        assert "support route" in words


def test_describe_shows_the_unknowns(saved):
    found = document("describe", saved(ring(3)))
    assert found["real_parameters"] == {"wake": None, "stay": None, "resist": None}
    assert [each["name"] for each in found["unknowns"]["factors"]] == ["wake", "stay", "resist"]
    assert "off the grid: low = 0.31" in pacmdp("describe", saved(OFF_GRID)).out
