"""Benchmark MDPs. Their numbers follow public implementations, not the papers that introduced them."""

from fractions import Fraction

from pacmdp.reference.laws import bernoulli
from pacmdp.reference.rules.declarations import Rule, Term
from pacmdp.reference.rules.model import RuleModel

_DISCOUNT = "0.95"


def sysadmin(size: int) -> RuleModel:
    """A ring of machines with the IPPC dynamics. Each is more likely to fail if the one before it is down."""
    machines = [f"m{number}" for number in range(1, size + 1)]
    stays_up = {True: bernoulli("0.95"), False: bernoulli("0.7")}
    return RuleModel(
        name=f"sysadmin:{size}",
        discount=_DISCOUNT,
        state=dict.fromkeys(machines, "bool"),
        actions={"reboot": ["none", *machines]},
        start=dict.fromkeys(machines, True),
        next={
            machine: [
                Rule(when={"reboot": machine}, law={True: 1}),
                Rule(when={machine: False}, law=bernoulli("0.05")),
                Rule(given=[machines[place - 1]], law=stays_up.__getitem__),
            ]
            for place, machine in enumerate(machines)
        },
        reward=[
            *(Term(when={machine: True}, value=1) for machine in machines),
            Term(when={"reboot": machines}, value="-3/4"),
        ],
    )


def riverswim() -> RuleModel:
    """Six states in a row. Going left is certain and pays little; the far right pays much."""
    return RuleModel(
        name="riverswim",
        discount=_DISCOUNT,
        state={"position": range(6)},
        actions={"swim": ["left", "right"]},
        start={"position": {1: "1/2", 2: "1/2"}},
        next={
            "position": [
                Rule(when={"swim": "left"}, given=["position"], law=_swim_left),
                Rule(when={"position": 0}, law={0: "0.7", 1: "0.3"}),
                Rule(when={"position": 5}, law={4: "0.7", 5: "0.3"}),
                Rule(given=["position"], law=_swim_right),
            ]
        },
        reward=[
            Term(when={"position": 0, "swim": "left"}, value=5),
            Term(when={"position": 5, "swim": "right", "position'": 5}, value=10_000),
        ],
    )


def _swim_left(at: int) -> dict[int, int]:
    return {max(at - 1, 0): 1}


def _swim_right(at: int) -> dict[int, str]:
    return {at - 1: "0.1", at: "0.6", at + 1: "0.3"}


def _rises(*sector_rising: bool) -> dict[bool, Fraction]:
    return bernoulli(Fraction(1, 10) + Fraction(8, 10) * sum(sector_rising) / len(sector_rising))


def stock_trading() -> RuleModel:
    """Three sectors of two stocks. A stock tends to rise when its sector is rising."""
    stocks = {sector: [f"rising{sector}{stock}" for stock in "ab"] for sector in (1, 2, 3)}
    rules: dict[str, list[Rule]] = {}
    for sector, names in stocks.items():
        rules[f"own{sector}"] = [
            Rule(when={"trade": f"buy{sector}"}, law={True: 1}),
            Rule(when={"trade": f"sell{sector}"}, law={False: 1}),
        ]
        rules |= {name: [Rule(given=names, law=_rises)] for name in names}
    return RuleModel(
        name="stock-trading",
        discount=_DISCOUNT,
        state=dict.fromkeys(rules, "bool"),
        actions={"trade": ["nothing", *(f"{verb}{sector}" for sector in stocks for verb in ("buy", "sell"))]},
        next=rules,
        reward=[
            Term(when={f"own{sector}": True}, given=[name], value={True: 1, False: -1}.__getitem__)
            for sector, names in stocks.items()
            for name in names
        ],
    )
