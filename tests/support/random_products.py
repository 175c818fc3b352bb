"""Small random rule-based models, with all that a product of draws can have."""

import random
from fractions import Fraction as F
from functools import cache

from pacmdp import Rule, RuleModel, Term


def random_product(seed, *, coupling=False):
    generator = random.Random(seed)
    pick, some = generator.choice, lambda names, most: generator.sample(names, generator.randint(0, most))
    sizes = {"x": 2, "y": 3, "z": pick([1, 2]), "a": 2, "b": pick([1, 2]), "c": 2, "d": 2}
    state, early = ["x", "y", "z"], ["c", "d"] * coupling
    visible = [*state, "a", "b"]

    def tabled(make):
        salt = generator.random()
        return cache(lambda *given: make(random.Random(f"{salt}{given}")))

    def rules(name, readable):
        def law(own):
            weights = [own.choice([0, 1, 2, 5]) for _ in range(sizes[name])]
            weights[own.randrange(sizes[name])] += 1
            return {value: F(weight, sum(weights)) for value, weight in enumerate(weights)}

        first = Rule(when={"a": 1, "x": pick([0, 1])}, given=some(readable, 1), law=tabled(law))
        return [first, Rule(given=some(readable, 2), law=tabled(law))]

    amount = lambda own: F(own.randint(-9, 9), 7)  # noqa: E731
    readable = [*visible, *early, "x'", "y'"]
    return RuleModel(
        discount=pick(["0.5", "0.9"]),
        state={name: range(sizes[name]) for name in state},
        actions={name: range(sizes[name]) for name in "ab"},
        coupling={name: (range(2), rules(name, visible)) for name in early},
        next={name: rules(name, visible + early) for name in state},
        reward=[Term(given=some(readable, 3), value=tabled(amount)) for _ in range(3)],
        terminal=some([{"y'": 2, "a": 0}, {"x'": 1, "y'": [0, 1], "y": 1}, {"x": 1, "y": 0}], 2),
        unavailable=some([Term(when={"a": 0, "y": 1}, value=1)], 1),
    )
