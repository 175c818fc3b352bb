"""The families of Dyagilev, Mannor and Shimkin. Where an example gives no numbers, they are ours."""

from fractions import Fraction
from functools import partial

from pacmdp.reference.laws import bernoulli
from pacmdp.reference.rules.declarations import Rule, Term
from pacmdp.reference.rules.family import RuleFamily

_DISCOUNT = "0.9"
_NEVER = {False: 1}
_QUARTERS = [Fraction(k, 4) for k in (1, 2, 3)]


def queue() -> RuleFamily:
    """Section 6: one queue with admission control and two service rates."""
    capacity, fast_price, fine = 50, Fraction(27, 10), 9
    worst_cost = capacity + fast_price + fine
    tenths = [Fraction(k, 10) for k in range(1, 10)]
    return RuleFamily(
        name="queue",
        discount=_DISCOUNT,
        parameters={"lam": tenths, "mu1": tenths, "mu2": tenths},
        actual={"lam": Fraction(3, 10), "mu1": Fraction(1, 2), "mu2": Fraction(4, 5)},
        state={"jobs": range(capacity + 1)},
        actions={"discard": "bool", "fast": "bool"},
        coupling={
            "arrival": ("bool", [Rule(given=["lam"], law=bernoulli)]),
            "served": (
                "bool",
                [
                    Rule(when={"jobs": 0}, law=_NEVER),
                    Rule(when={"fast": True}, given=["mu2"], law=bernoulli),
                    Rule(given=["mu1"], law=bernoulli),
                ],
            ),
        },
        next={
            "jobs": [
                Rule(
                    when={"jobs": range(capacity), "discard": False, "arrival": True},
                    given=["jobs", "served"],
                    law=partial(_depart, 1),
                ),
                Rule(given=["jobs", "served"], law=partial(_depart, 0)),
            ]
        },
        reward=[
            Term(given=["jobs'"], value=partial(_holding, worst_cost)),
            Term(when={"fast": True}, value=-fast_price / worst_cost),
            Term(when={"arrival": True, "discard": True}, value=-fine / worst_cost),
            Term(when={"arrival": True, "discard": False, "jobs": capacity}, value=-fine / worst_cost),
        ],
    )


def needle_bandit(size: int) -> RuleFamily:
    """Example 2: one arm wins with chance 3/4 and the others with 1/4. The last is the good one."""
    arms = range(1, size + 1)
    return RuleFamily(
        name=f"needle-bandit:{size}",
        discount=_DISCOUNT,
        parameters={"best": arms},
        actual={"best": size},
        state={"idle": [0]},
        actions={"arm": arms},
        coupling={"win": ("bool", [Rule(given=["arm", "best"], law=_wins)])},
        next={},
        reward=[Term(when={"win": True}, value=1)],
    )


def tandem_queues() -> RuleFamily:
    """Example 3: the first queue feeds the second, and an arrival is routed to either. Overflow is lost."""
    capacity = 4

    def service(jobs: str, rate: str) -> tuple[str, list[Rule]]:
        return "bool", [Rule(when={jobs: 0}, law=_NEVER), Rule(given=[rate], law=bernoulli)]

    return RuleFamily(
        name="tandem-queues",
        discount=_DISCOUNT,
        parameters={"lam": _QUARTERS, "mu1": _QUARTERS, "mu2": _QUARTERS},
        actual={"lam": Fraction(1, 2), "mu1": Fraction(3, 4), "mu2": Fraction(1, 2)},
        state={"jobs1": range(capacity + 1), "jobs2": range(capacity + 1)},
        actions={"route": ["first", "second"]},
        coupling={
            "served1": service("jobs1", "mu1"),
            "served2": service("jobs2", "mu2"),
            "arrival": ("bool", [Rule(given=["lam"], law=bernoulli)]),
        },
        next={
            "jobs1": [
                Rule(given=["jobs1", "route", "arrival", "served1"], law=partial(_first_queue, capacity))
            ],
            "jobs2": [
                Rule(
                    given=["jobs2", "route", "arrival", "served1", "served2"],
                    law=partial(_second_queue, capacity),
                )
            ],
        },
        reward=[Term(when={"served2": True}, value=1)],
    )


def markov_bandits() -> RuleFamily:
    """Example 5: three two-state chains. Only the one played moves, and it pays 1 if it is hot."""
    arms = (1, 2, 3)
    return RuleFamily(
        name="markov-bandits",
        discount=_DISCOUNT,
        parameters={f"heat{arm}": _QUARTERS for arm in arms},
        actual={f"heat{arm}": _QUARTERS[arm - 1] for arm in arms},
        state={f"hot{arm}": "bool" for arm in arms},
        actions={"arm": arms},
        next={
            f"hot{arm}": [
                Rule(when={"arm": arm, f"hot{arm}": True}, given=[f"heat{arm}"], law=bernoulli),
                Rule(when={"arm": arm}, given=[f"heat{arm}"], law=_warms),
            ]
            for arm in arms
        },
        reward=[Term(when={"arm": arm, f"hot{arm}": True}, value=1) for arm in arms],
    )


# The laws stand at the top level, so that the models can be pickled.


def _depart(admitted: int, jobs: int, served: bool) -> dict[int, int]:
    return {jobs + admitted - served: 1}


def _holding(worst_cost: Fraction, jobs: int) -> Fraction:
    return 1 - jobs / worst_cost


def _wins(arm: int, best: int) -> dict[bool, Fraction]:
    return bernoulli("3/4" if arm == best else "1/4")


def _first_queue(capacity: int, jobs: int, route: str, arrival: bool, served1: bool) -> dict[int, int]:
    return {min(jobs - served1 + (arrival and route == "first"), capacity): 1}


def _second_queue(
    capacity: int, jobs: int, route: str, arrival: bool, served1: bool, served2: bool
) -> dict[int, int]:
    return {min(jobs - served2 + served1 + (arrival and route == "second"), capacity): 1}


def _warms(heat: Fraction) -> dict[bool, Fraction]:
    return bernoulli(heat / 2)
