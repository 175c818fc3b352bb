"""The first instance of each finite, fully observed domain of rddlrepository, against pyRDDLGym's simulator."""

import math
import os
import random
import re
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from pyRDDLGym.core.simulator import RDDLSimulator
from rddl_corpus import ARCHIVE, lifted, with_rational_exp
from rddl_samples import labels

import pacmdp
from pacmdp.formats.rddl import read_rddl
from pacmdp.reference.errors import LimitError

OUT_OF_SCOPE = re.compile(r"\{\s*(observ-fluent|(state|action)-fluent\s*,\s*(int|real)\b)")
DOMAINS = [
    str(path.parent.relative_to(ARCHIVE))
    for path in sorted(ARCHIVE.rglob("domain.rddl"))
    if not OUT_OF_SCOPE.search(re.sub("//.*", "", path.read_text(errors="replace")))
]
QUICK = ("arcade/Sokoban", "or/TSP", "EarthObservation", "WildlifePreserve/p1")
TOO_MANY_ACTIONS = ("rddlsim/Pizza", "WildlifePreserve/p19", "WildlifePreserve/p20")
DEEP = os.environ.get("HYPOTHESIS_PROFILE") == "deep"
STATES, SAMPLES, ACTIONS = (12, 25, 40) if DEEP else (6, 20, 10)
# A right reader fails one comparison of frequencies with at most this chance.
FALSE_ALARM = 1e-7


def files(domain):
    instances = (ARCHIVE / domain).glob("instance*.rddl")
    return ARCHIVE / domain / "domain.rddl", min(instances, key=lambda path: (len(path.name), path.name))


class Simulator:
    """pyRDDLGym's simulator, with fluents and values under the names that the reader gives them."""

    def __init__(self, domain):
        self.lifted = lifted(*files(domain))
        self.simulator = RDDLSimulator(self.lifted, rng=np.random.default_rng(1), keep_tensors=True)
        self.simulator.reset()
        self.defaults = self.read(self.lifted.action_fluents)

    def names(self, fluent):
        rows = self.lifted.ground_types(self.lifted.variable_params[fluent])
        return [f"{fluent}({','.join(row)})" if row else fluent for row in rows]

    def values(self, fluent):
        kind = self.lifted.variable_ranges[fluent]
        return [f"@{name}" for name in self.lifted.type_to_objects.get(kind, ())] or [False, True]

    def read(self, fluents):
        found = {}
        for fluent in fluents:
            numeric = self.lifted.variable_ranges[fluent] in ("int", "real")
            shown = Fraction if numeric else self.values(fluent).__getitem__
            found.update(
                zip(
                    self.names(fluent),
                    map(shown, np.ravel(self.simulator.subs[fluent]).tolist()),
                    strict=True,
                )
            )
        return found

    def tensors(self, fluents, assignment):
        found = {}
        for fluent in fluents:
            like, values = np.asarray(self.simulator.init_values[fluent]), self.values(fluent)
            positions = [values.index(assignment[name]) for name in self.names(fluent)]
            found[fluent] = np.array(positions, like.dtype).reshape(like.shape)
        return found

    def prepare(self, state, changes):
        self.simulator.subs.update(self.tensors(self.lifted.state_fluents, state))
        return self.tensors(self.lifted.action_fluents, self.defaults | changes)

    def allows(self, state, changes):
        simulator = self.simulator
        return (
            simulator.check_action_preconditions(self.prepare(state, changes), silent=True)
            and len(changes) <= self.lifted.max_allowed_actions
        )

    def step(self, state, changes):
        _, reward, ended = self.simulator.step(self.prepare(state, changes))
        return self.read(self.lifted.interm_fluents), self.read(self.lifted.state_fluents), reward, ended

    def nearby(self, changes, rng):
        """`changes` with one action fluent set at random."""
        fluent = rng.choice(list(self.lifted.action_fluents))
        changed = changes | {rng.choice(self.names(fluent)): rng.choice(self.values(fluent))}
        return {name: value for name, value in changed.items() if value != self.defaults[name]}


def changes_of(label):
    parts = [] if label == "noop" else [part.partition("=") for part in label.split("+")]
    return {name.lstrip("~"): value or not name.startswith("~") for name, _, value in parts}


def compare_legal_actions(model, simulator, state, rng):
    legal = [changes_of(labels(model)[action]) for action in model.available(state)]
    known, assignment = {frozenset(each.items()) for each in legal}, model.states.assignment(state)
    listed = map(changes_of, rng.sample(labels(model), min(ACTIONS, model.actions.size)))
    nearby = [simulator.nearby(rng.choice(legal), rng) for _ in range(ACTIONS)]
    for changes in (*listed, *nearby, *rng.choices(legal, k=5)):
        assert simulator.allows(assignment, changes) == (frozenset(changes.items()) in known), changes


def compare_step(model, simulator, state, action, tally):
    """One step of the simulator: each value that it draws goes into `tally`, beside the chance that we give it."""
    drawn, after, reward, ended = simulator.step(
        model.states.assignment(state), changes_of(labels(model)[action])
    )
    variables = iter((*model.coupling.variables, *model.states.variables))

    def follow(law):
        variable = next(variables)
        seen = variable.position((drawn if variable.name in drawn else after)[variable.name], "")
        assert seen in law, variable.name
        for position, chance in law.items() if len(law) > 1 else ():
            for name in {variable.name, variable.name.partition("(")[0]}:
                tally[name, position].append((position == seen, float(chance)))
        return seen

    outcome = model.sample(state, action, follow)
    assert (float(outcome.reward), outcome.terminated) == (pytest.approx(reward), ended)
    assert model.reward_cover().low <= outcome.reward <= model.reward_cover().high
    return outcome


def assert_frequencies_fit(tally):
    """Bernstein's inequality, for each value of each fluent."""
    log = math.log(2 / FALSE_ALARM)
    for key, draws in tally.items():
        variance = sum(chance * (1 - chance) for _, chance in draws)
        allowed = log / 3 + math.sqrt(log**2 / 9 + 2 * log * variance)
        assert abs(sum(seen - chance for seen, chance in draws)) <= allowed, key


def test_the_domains_in_scope():
    assert len(DOMAINS) == 50


@pytest.mark.parametrize("domain", [domain for domain in DOMAINS if DEEP or domain.endswith(QUICK)])
def test_it_has_a_bound_and_agrees_with_the_simulator(domain, tmp_path):
    domain_path, instance_path = files(domain)
    if domain.endswith(TOO_MANY_ACTIONS):
        with pytest.raises(LimitError, match="more than 50,000 legal joint actions"):
            read_rddl(domain_path, instance_path)
        return
    model = read_rddl(domain_path, instance_path)
    report = pacmdp.bound(model, gamma="0.9", epsilon=model.reward_cover().width, delta="0.1")
    assert report.algorithms["f-rmax"].routes["support"].mistakes > 0
    if "Wildfire" in domain:
        model = read_rddl(with_rational_exp(domain_path, tmp_path), instance_path)
    elif "Discrete" in domain_path.read_text(errors="replace"):
        model = read_rddl(domain_path, instance_path, normalise=True)
    simulator, rng, tally = Simulator(domain), random.Random(0), defaultdict(list)
    (start,) = (state,) = model.start
    assert model.states.assignment(start) == simulator.read(simulator.lifted.state_fluents)
    supports = [factor.values for factor in model.declared_tree.structure().factors]
    for _ in range(STATES):
        compare_legal_actions(model, simulator, state, rng)
        for _ in range(SAMPLES):
            action = rng.choice(model.available(state))
            outcome = compare_step(model, simulator, state, action, tally)
        sizes = []
        model.sample(state, action, lambda law, sizes=sizes: sizes.append(len(law)) or rng.choice(list(law)))
        assert all(size <= most for size, most in zip(sizes, supports, strict=True))
        state = start if outcome.terminated else outcome.next_state
    assert_frequencies_fit(tally)
