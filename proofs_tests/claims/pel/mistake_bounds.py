"""Theorems 4 and 19: the mistake bounds of PEL and D-PEL."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial

from hypothesis import strategies as st

from pacmdp.proofs_tests.checking.checks import Inequality, Inputs, Neighbour, Random, Sides, require
from pacmdp.proofs_tests.checking.laws import proper_fractions
from pacmdp.proofs_tests.checking.reals import enclose, log
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.claims.end_to_end import end_to_end
from pacmdp.proofs_tests.claims.pel.agent_chain import Chain, Edge
from pacmdp.proofs_tests.claims.pel.families import (
    LISTED,
    STAGED,
    Setting,
    Situation,
    bandits,
    listed_setting,
    random_listed,
    random_parts,
    staged_setting,
)
from pacmdp.proofs_tests.claims.pel.inputs import (
    ONE,
    least_information,
    one_of,
    require_accuracy,
    require_proper,
    rows,
)
from pacmdp.proofs_tests.claims.pel.route_steps import route_step
from pacmdp.proofs_tests.claims.pel.stalling import information_time
from pacmdp.proofs_tests.claims.pel.stopping_times import POWER
from pacmdp.reference.agents.pel import threshold

Build = Callable[..., Setting]

_MOST_SUMS = 3_000


def _truth_lost(
    build: Build,
    gamma: Fraction,
    delta: Fraction,
    steps: int,
    share: Fraction = ONE,
    union: bool = True,
    **family: object,
) -> Sides:
    require_proper(gamma=gamma, delta=delta)
    setting = build(**family, gamma=gamma, delta=delta)
    if not union:
        setting.agent.threshold = threshold([2], delta)
    chain = Chain(setting)
    return Sides(
        chain.chance(0, steps, lambda _, edge, __: not chain.has_truth(edge.target)), share * delta / 3
    )


def _late_elimination(
    build: Build, gamma: Fraction, delta: Fraction, steps: int, share: Fraction = ONE, **family: object
) -> Sides:
    require_proper(gamma=gamma, delta=delta)
    setting = build(**family, gamma=gamma, delta=delta)
    chain, rate = Chain(setting), 1 / setting.agent.threshold

    @cache
    def overdue(i: int, value: int, past: tuple[Situation, ...]) -> bool:
        require(
            overdue.cache_info().currsize < _MOST_SUMS, f"at most {_MOST_SUMS:,} distinct sums of distances"
        )
        return information_time(setting, i, value, past, rate) is not None

    def is_late(_: int, edge: Edge, past: tuple[Situation, ...]) -> bool:
        lists = enumerate(chain.plausible(edge.target))
        return chain.has_truth(edge.target) and any(
            overdue(i, value, past) for i, own in lists for value in own[1:]
        )

    return Sides(chain.chance(0, steps, is_late, remember=True), share * delta / 3)


def _require_question(
    algorithm: str, sizes: Sequence[int], epsilon: Fraction, gamma: Fraction, delta: Fraction
) -> None:
    require_accuracy(epsilon, gamma)
    require_proper(delta=delta)
    require(
        1 <= len(sizes) <= 100 and all(2 <= size <= 10**12 for size in sizes), "1 to 100 sizes of 2 to 10^12"
    )
    require(algorithm == "d-pel" or len(sizes) == 1, "one size, as PEL tests whole parameters")


def _news_budget(
    algorithm: str, sizes: Sequence[int], epsilon: Fraction, gamma: Fraction, delta: Fraction, fewer: int = 0
) -> Sides:
    _require_question(algorithm, sizes, epsilon, gamma, delta)
    per_value = POWER * log(threshold(sizes, delta)) / least_information(epsilon, gamma) + 1
    budget = route_step("N_2", epsilon, gamma, delta, sizes, algorithm=algorithm)
    return Sides((sum(sizes) - len(sizes)) * per_value, budget - fewer)


def _under_printed(
    algorithm: str,
    sizes: Sequence[int],
    epsilon: Fraction,
    gamma: Fraction,
    delta: Fraction,
    t_eff: bool = False,
) -> Sides:
    _require_question(algorithm, sizes, epsilon, gamma, delta)
    mistakes = partial(route_step, "mistakes", epsilon, gamma, delta, sizes, algorithm=algorithm)
    if t_eff:
        horizon = math.ceil(enclose(log(4 / (epsilon * (1 - gamma))) / (1 - gamma)).high)
        return Sides(mistakes(H=horizon), mistakes(route="printed"))
    return Sides(mistakes(), mistakes(route="printed"))


def _run(family: Inputs, delta: str, steps: int) -> Inputs:
    return {**family, "gamma": Fraction(1, 2), "delta": Fraction(delta), "steps": steps}


def _agent_checks(
    build: Build, layout: str, search: Random, lost: tuple[Inputs, ...], late: tuple[Inputs, ...]
) -> tuple[Inequality, ...]:
    smaller = Neighbour("0.99 times delta/3", {"share": Fraction(99, 100)})
    return (
        Inequality(
            name="truth-lost",
            statement=(
                f"The first of the proof's three failures. {layout} The exact chance that the real agent loses the"
                " truth within `steps` is at most delta/3."
            ),
            sides=partial(_truth_lost, build),
            search=search,
            examples=lost,
            neighbours=(smaller, Neighbour("a threshold of 3/delta, for any m", {"union": False})),
        ),
        Inequality(
            name="late-elimination",
            statement=(
                "The second failure, on the same inputs. The exact chance that within `steps` the real agent keeps,"
                " beside the truth, a value whose distances from it add up to 1.5 G is at most delta/3."
            ),
            sides=partial(_late_elimination, build),
            search=search,
            examples=late,
            neighbours=(smaller,),
        ),
    )


def _assembly_checks(algorithm: str, sets: int) -> tuple[Inequality, ...]:
    questions = st.fixed_dictionaries(
        {
            "sizes": st.lists(st.integers(2, 1000), min_size=1, max_size=sets),
            "epsilon": proper_fractions(),
            "gamma": proper_fractions(100),
            "delta": proper_fractions(),
        }
    )
    search = Random(
        questions, 40, "sets of up to 1,000 values; gamma in hundredths; epsilon and delta in twentieths"
    )
    examples = ({"sizes": [100] * sets, "epsilon": ONE, "gamma": Fraction(1, 100), "delta": Fraction(1, 10)},)
    return (
        Inequality(
            name="news-budget",
            statement=(
                "For parameter sets of these `sizes` and the agent's own threshold exp(G), the informative steps and"
                " eliminations fit in the `paper` route's count: 1.5 m G / B0 + m <= N_2."
            ),
            sides=partial(_news_budget, algorithm),
            search=search,
            examples=examples,
            neighbours=(Neighbour("N_2 rounded down", {"fewer": 1}),),
        ),
        Inequality(
            name="under-printed",
            statement="The last step: the `paper` route's N_1, from Lemma 11, is at most the printed bound.",
            sides=partial(_under_printed, algorithm),
            search=search,
            examples=examples,
            neighbours=(Neighbour("T_eff rounded up as the horizon", {"t_eff": True}),),
        ),
    )


_RANGES = "0 < gamma < 1, 0 < delta < 1 and 0 < epsilon < Rmax / (1 - gamma)."
_REWARDS = "Every reward that any parameter can pay lies in [0, Rmax]."
_TRUTH = "The true model is in the finite family."
_WHAT_IS_CHECKED = "The exact checks test parts of the proof; whole runs are only sampled."
_SHARED = ("pel/theorem-13", "pel/proposition-17", "pel/lemma-11", "algebra/constant-1000")
_RUNS = {"gamma": one_of("1/2 9/10"), "delta": one_of("99/100 9/10 3/4 1/2")}

CLAIMS = (
    Claim(
        id="pel/theorem-4",
        title="PEL's mistake bound",
        statement=(
            "Call a step a mistake if PEL's own value from there on is more than epsilon below the optimum. Let S ="
            " |Theta|. With a chance of at least 1 - delta, the number of mistakes is at most 1000 S Rmax^3"
            " log(3S/delta) log(4 Rmax / (epsilon (1 - gamma))) / (epsilon^3 (1 - gamma)^6)."
        ),
        hypotheses=(_TRUTH, _REWARDS, _RANGES),
        uses=(*_SHARED, "pel/lemma-18"),
        status="holds after a repair",
        basis=(
            "The paper's Section 4.6. Take m, G and B0 as in Lemma 18. Three failures have a chance of delta/3"
            " each: losing the truth, keeping a wrong value too long, and making over N_1 mistakes before N_2"
            " pieces of news. Our repairs: Rmax bounds the rewards and not just their means (C1); the test is"
            " strict (C3); N_2 is rounded up, so that it is never reached; and the horizon is the least whole"
            " number that will do, since rounding T_eff up can break the constant 1000. The algorithm also needs"
            f" a rule for an empty list (C2). {_WHAT_IS_CHECKED}"
        ),
        checks=(
            *_agent_checks(
                listed_setting,
                f"{LISTED} Parameter 0 is true, and the start is state 0.",
                Random(
                    random_listed(2, 2, 3, **_RUNS, steps=st.integers(2, 5)),
                    40,
                    "2 or 3 parameters, up to 2 states, 2 actions, up to 5 steps",
                ),
                (_run(bandits("1/2", "1", "0"), "0.751", 6), _run(bandits("1/3 1/2", "2/3 1/2"), "1/2", 40)),
                (
                    _run(
                        {
                            "wins": [rows("0", "0", "0")] * 2,
                            "moves": [[rows(law)] * 3 for law in ("1/4 3/4 0", "1/16 0 15/16")],
                        },
                        "3/4",
                        2,
                    ),
                    _run(bandits("1/7", "6/7"), "1/2", 12),
                ),
            ),
            *_assembly_checks("pel", 1),
            *end_to_end("pel"),
        ),
    ),
    Claim(
        id="pel/theorem-19",
        title="D-PEL's mistake bound",
        statement=(
            "On a decomposable family, D-PEL obeys the bound of Theorem 4 with S the sum of the sizes of the"
            " subsystems' parameter sets, in place of their product."
        ),
        hypotheses=(
            _TRUTH,
            _REWARDS,
            "Each draw of a step has a law that depends on at most one subsystem's parameter.",
            "The agent sees every coupling variable, and each subsystem's reward whose law is unknown.",
            _RANGES,
        ),
        uses=(*_SHARED, "pel/lemma-8", "pel/lemma-15", "pel/lemma-22"),
        status="holds after a repair",
        basis=(
            "The paper's Section 5.3 outlines the proof of Theorem 4 again, with m, G and B0 as in Lemma 22. It"
            " needs the same repairs, and two more of ours. The subsystems' rewards must be seen (C5). And steps"
            " are informative by the distances at the coupling values that occurred (C6). Proposition 10 then"
            " uses a model that turns optimistic at the draw that would pass B0. Its coefficient with M_J is at"
            f" least exp(-B0), so Lemmas 15 and 8 apply as before. Equation 7 has misprints. {_WHAT_IS_CHECKED}"
        ),
        checks=(
            *_agent_checks(
                staged_setting,
                STAGED,
                Random(
                    st.fixed_dictionaries(
                        {"parts": random_parts("1/10 1/2 9/10 1"), **_RUNS, "steps": st.integers(1, 3)}
                    ),
                    30,
                    "1 or 2 subsystems of 2 or 3 values, up to 3 steps",
                ),
                (
                    _run({"parts": [rows("1/2 1", "1 1", "0 1")]}, "0.751", 6),
                    _run({"parts": [rows("1/2 1", "1 1")] * 2}, "0.751", 6),
                ),
                (
                    _run({"parts": [rows("1/4 1", "1 1/16")]}, "3/4", 2),
                    _run({"parts": [rows("1/2 1/10", "1/2 9/10")] * 2}, "1/2", 4),
                ),
            ),
            *_assembly_checks("d-pel", 3),
            *end_to_end("d-pel"),
        ),
    ),
)
