"""The guarantees of f-Rmax (Theorem 2) and f-IE (Theorem 4): the steps that lead to Theorem 1's hypotheses."""

import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from hypothesis import strategies as st

from pacmdp.proofs_tests.checking.checks import (
    Exhaustive,
    Inequality,
    Inputs,
    Neighbour,
    Random,
    Sides,
    require,
)
from pacmdp.proofs_tests.checking.reals import enclose, exp, total
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.claims.end_to_end import end_to_end
from pacmdp.proofs_tests.claims.routes.snapshots import least_greedy_values
from pacmdp.proofs_tests.claims.strehl.formulas import FACTORED, Steps, least_beta, prescribed
from pacmdp.proofs_tests.claims.strehl.learners import (
    FALSE_LEAK,
    LAYOUT,
    MAX_FACTORS,
    SCENES,
    learner,
    ring_model,
    scene,
)
from pacmdp.proofs_tests.claims.strehl.tables import HALF, MAX_ACTIONS, MAX_STATES, fractions
from pacmdp.reference.agents.strehl.agent import FactoredAgent
from pacmdp.reference.agents.strehl.algorithms import Setting, f_ie, f_rmax
from pacmdp.reference.agents.strehl.optimism import BONUS_BITS, IntervalBonus, is_known
from pacmdp.reference.planning.tabulate import plan, tabulate
from pacmdp.reference.rewards import UNIT_RANGE
from pacmdp.reference.step import Step
from pacmdp.reference.structure import Factor, Structure

Factors = Sequence[tuple[int, int]]

_ZERO, _QUARTER, _ONE = fractions(0, "1/4", 1)
_MAX_STEPS = 50_000
_MAX_LISTED = 30


def _shortfall(share: Fraction = _QUARTER, **inputs: Any) -> Sides:
    found = learner("f-rmax", **inputs)
    best = plan(found.model, found.gamma)
    return Sides(
        max(best.value(state) - found.value(state) for state in best.table), share * inputs["epsilon"]
    )


def _excess(algorithm: str, share: Fraction = _QUARTER, **inputs: Any) -> Sides:
    found = learner(algorithm, **inputs)
    earned = least_greedy_values(found.agent, tabulate(found.model), found.gamma)
    return Sides(max(found.value(state) - earned[state] for state in earned), share * inputs["epsilon"])


def _highest_q(**inputs: Any) -> Sides:
    found = learner("f-ie", **inputs)
    return Sides(max(map(found.value, range(found.model.states.size))), 1 / (1 - found.gamma))


def _escape_count(algorithm: str, factors: Factors, actions: int, fewer: int = 0) -> Sides:
    sizes, m = [size for size, _ in factors], [samples for _, samples in factors]
    require(
        1 <= len(factors) <= MAX_FACTORS and 1 <= min(m) <= max(m) <= 8,
        f"1 to {MAX_FACTORS} factors, with m_i from 1 to 8",
    )
    states = math.prod(sizes)
    require(min(sizes) >= 1 and states <= MAX_STATES, f"1 to {MAX_STATES} states")
    require(1 <= actions <= MAX_ACTIONS, f"1 to {MAX_ACTIONS} actions")
    laws = [[[Fraction(1, size)] * size] * (actions * sizes[factor - 1]) for factor, size in enumerate(sizes)]
    memories = math.prod(
        math.comb(size + k, k) ** len(own) for (size, k), own in zip(factors, laws, strict=True)
    )
    require(
        memories * states**2 * actions <= _MAX_STEPS,
        f"at most {_MAX_STEPS:,} steps between the agent's memories",
    )
    model = ring_model([[_ZERO] * actions] * states, laws)
    zeta = Steps(algorithm).escapes(model.structure(), m)
    steps = [Step(*pair, _ZERO, after) for pair in model.pairs() for after in range(states)]
    longest: dict[Hashable, int] = {}

    def most(agent: FactoredAgent) -> int:
        memory = agent.memory()
        if memory not in longest:
            longest[memory] = max(after(agent, step) for step in steps)
        return longest[memory]

    def after(agent: FactoredAgent, step: Step) -> int:
        later = agent.copy()
        later.observe(step)
        escaped = not is_known(agent.counts(step.state, step.action), m)
        learned = later.memory() != agent.memory()
        # An escape that teaches nothing can recur for ever, and Theorem 1 allows no other change.
        if escaped != learned or (later.updates != agent.updates and not escaped):
            return zeta + 1
        return 1 + most(later) if escaped else 0

    setting = Setting(model, HALF, UNIT_RANGE, m)
    return Sides(
        most(f_rmax(setting) if algorithm == "f-rmax" else f_ie(setting, [_ONE] * len(m))), zeta - fewer
    )


def _small_rings() -> Iterator[Inputs]:
    for size, samples, actions in ((1, 3, 2), (2, 1, 1), (2, 1, 2), (2, 3, 1), (3, 1, 1)):
        yield {"factors": [(size, samples)], "actions": actions}
    for m in ((1, 1), (1, 2)):
        yield {"factors": list(zip((2, 2), m, strict=True)), "actions": 1}


def _structure(factors: Factors) -> Structure:
    require(1 <= len(factors) <= _MAX_LISTED, f"1 to {_MAX_LISTED} factors")
    require(
        all(1 <= d <= 1000 and 1 <= k <= 10**9 for d, k in factors),
        "1 to 1,000 values and 1 to 1e9 components",
    )
    return Structure(tuple(Factor(str(index), *factor) for index, factor in enumerate(factors)))


def _sample_size(
    gamma: Fraction, epsilon: Fraction, delta: Fraction, factors: Factors, fewer: int = 0
) -> Sides:
    require(gamma >= Fraction(1, 100), "gamma from 0.01 up")
    m = prescribed("f-rmax", _structure(factors), gamma, epsilon, delta).m or ()
    error = 2 * (epsilon / 4) * (1 - gamma) ** 2 / (gamma * len(factors))
    tails = [k * 2**d * exp(-(size - fewer) * error**2 / 2) for (d, k), size in zip(factors, m, strict=True)]
    return Sides(total(tails), delta / 2)


def _bonus_floor(
    gamma: Fraction, epsilon: Fraction, delta: Fraction, factors: Factors, scale: Fraction = _ONE
) -> Sides:
    structure = _structure(factors)
    bound = prescribed("f-ie", structure, gamma, epsilon, delta)
    sides = (
        Sides(
            least_beta(n=structure.n, gamma=gamma, N=structure.N, d_i=d, m_i=m, delta=delta / 2), scale * beta
        )
        for (d, _), m, beta in zip(factors, bound.m or (), bound.beta or (), strict=True)
    )
    return max(sides, key=lambda it: enclose(it.left).high / enclose(it.right).low)


def _bonus_cap(
    gamma: Fraction, epsilon: Fraction, delta: Fraction, factors: Factors, fewer: int = 0
) -> Sides:
    bound = prescribed("f-ie", _structure(factors), gamma, epsilon, delta)
    rule = IntervalBonus(bound.beta or (), Fraction(1, 2 ** (bound.bonus_bits or BONUS_BITS)))
    bonus = rule.bonus([m - fewer for m in bound.m or ()])
    assert bonus is not None
    return Sides(bonus, epsilon * (1 - gamma) / 8)


_QUESTIONS = Random(
    st.fixed_dictionaries(
        {
            "gamma": st.integers(1, 99).map(lambda k: Fraction(k, 100)),
            "epsilon": st.sampled_from(
                [Fraction(k, 10**e) for k, e in itertools.product((1, 3, 9), (1, 2, 4))]
            ),
            "delta": st.sampled_from(fractions("1/20", "9/10", "1/1000000")),
            "factors": st.lists(st.tuples(st.integers(1, 6), st.integers(1, 50)), min_size=1, max_size=4),
        }
    ),
    25,
    "1 to 4 factors with up to 6 values and 50 components each, and gamma in hundredths",
)
_EIGHT_BITS: Inputs = {
    "gamma": Fraction(9, 10),
    "epsilon": HALF,
    "delta": Fraction(1, 20),
    "factors": [(2, 5)] * 8,
}
_LISTED = "Each factor is given as its number of values and of components."
_ONE_FEWER = Neighbour("one sample fewer", {"fewer": 1})
_NEARLY = Neighbour("0.99 times epsilon/4", {"share": Fraction(99, 400)})
_RANGES = "0 < epsilon < W and 0 < delta < 1."
_CONCLUSION = (
    "with chance at least 1 - delta, its value is more than epsilon below the optimal value on at most "
    "ceil(W ln(4W/epsilon)) floor(8 W (zeta + ln(2/delta))/epsilon) steps, where zeta is the sum of m_i over all "
    "components."
)
_ACCURACY = (
    "One step: given the concentration event at the prescribed m_i, the real agent's values exceed those of its "
    f"worst greedy policy in M_K by at most epsilon/4. {LAYOUT}"
)


def _escapes(algorithm: str) -> Inequality:
    return Inequality(
        name="escape-count",
        statement="One step, at small m_i: over every sequence of steps, the real agent escapes at most zeta times, "
        "and changes at no other time. The factors form a ring, and each is given as its number of values and its m_i.",
        sides=partial(_escape_count, algorithm),
        search=Exhaustive(_small_rings, "every history of 7 models with up to 4 states, and m_i up to 3"),
        examples=({"factors": [(2, 2)], "actions": 1},),
        neighbours=(Neighbour("zeta - 1 escapes", {"fewer": 1}),),
    )


CLAIMS = (
    Claim(
        id="strehl/theorem-2",
        title="f-Rmax makes few mistakes",
        statement=f"Run f-Rmax with m_i >= 8 n^2 gamma^2 W^4 (d_i ln 2 + ln(2N/delta))/epsilon^2. Then {_CONCLUSION}",
        hypotheses=(*FACTORED, _RANGES),
        uses=("strehl/theorem-1", "strehl/lemma-3"),
        status="holds after a repair",
        basis="The paper's proof, with our constants: Lemma 3 at epsilon/4 and delta/2 gives optimism and "
        "accuracy, and f-Rmax has Q <= W, as the repaired Theorem 1 needs. The repairs are only at the "
        "edges: epsilon and delta must be positive (X7), and each logarithm in the printed order must be "
        "read as at least 1. Where the proof says Lemma 4 it means Lemma 3.",
        checks=(
            Inequality(
                name="sample-size",
                statement="One step: at the prescribed m_i, Theorem 3's bounds sum to at most delta/2 over "
                "all components, at the L1 error that Corollary 1 and Lemma 2 allow for epsilon/4. "
                f"{_LISTED}",
                sides=_sample_size,
                search=_QUESTIONS,
                examples=(_EIGHT_BITS,),
                neighbours=(_ONE_FEWER,),
            ),
            Inequality(
                name="optimism",
                statement="One step: given the concentration event at the prescribed m_i, the real agent's "
                f"values are at most epsilon/4 below the optimal ones. {LAYOUT}",
                sides=_shortfall,
                search=SCENES,
                examples=(
                    scene("1/2", (1, 0), FALSE_LEAK),
                    scene("1/2", (1, 0, 0, 0), FALSE_LEAK, FALSE_LEAK),
                ),
                neighbours=(_NEARLY,),
            ),
            Inequality(
                name="accuracy",
                statement=_ACCURACY,
                sides=partial(_excess, "f-rmax"),
                search=SCENES,
                examples=(scene("1/2", (0, 1), FALSE_LEAK),),
                neighbours=(_NEARLY,),
            ),
            _escapes("f-rmax"),
            *end_to_end("f-rmax"),
        ),
    ),
    Claim(
        id="strehl/theorem-4",
        title="Clipped f-IE makes few mistakes",
        statement="Run f-IE with beta_i = n W sqrt(2 ln(2N m_i/delta) + 2 d_i ln 2) and m_i >= (8 W beta_i/epsilon)^2. "
        f"Then {_CONCLUSION}",
        hypotheses=(
            *FACTORED,
            _RANGES,
            "Q is clipped at W inside the Bellman equation. The paper's f-IE is not.",
        ),
        uses=("strehl/theorem-1", "strehl/lemma-2", "strehl/lemma-4", "strehl/lemma-5", "strehl/lemma-6"),
        status="holds after a repair",
        basis="The printed f-IE has Q values above W (X2), so neither Theorem 1 nor Lemma 2 applies to it, "
        "and we have neither a proof nor a refutation for it. With clipping, the paper's proof goes through "
        "with our constants, once Equation 22 (X5) and beta_i (X6) are corrected. As in Theorem 2, epsilon "
        "and delta must be positive. Our m_i have the printed order for epsilon <= 1; near epsilon = W they "
        "need a further factor of log W.",
        checks=(
            Inequality(
                name="bonus-floor",
                statement="One step: the prescribed beta_i, as rounded, meet Lemma 6's premise at delta/2, which gives "
                f"optimism. {_LISTED}",
                sides=_bonus_floor,
                search=_QUESTIONS,
                examples=(_EIGHT_BITS,),
                neighbours=(
                    Neighbour("beta_i smaller by one part in a billion", {"scale": 1 - Fraction(1, 10**9)}),
                ),
            ),
            Inequality(
                name="bonus-cap",
                statement="One step: at the prescribed m_i and beta_i, the real agent's rounded bonus on a "
                "known pair is at most epsilon/(8W). This is the corrected Equation 22 at epsilon/4. "
                f"{_LISTED}",
                sides=_bonus_cap,
                search=_QUESTIONS,
                examples=(_EIGHT_BITS,),
                neighbours=(_ONE_FEWER,),
            ),
            Inequality(
                name="ceiling",
                statement=f"One step: the real agent has Q <= W, as the repaired Theorem 1 needs. {LAYOUT}",
                sides=_highest_q,
                search=Random(SCENES.strategy, 25, SCENES.scope),
                examples=(scene("1/2", (0, 1), FALSE_LEAK),),
                neighbours=(Neighbour("the same without clipping", {"clip": False}),),
            ),
            Inequality(
                name="accuracy",
                statement=_ACCURACY,
                sides=partial(_excess, "f-ie"),
                search=SCENES,
                examples=(scene("99/100", (0, 1), FALSE_LEAK),),
                neighbours=(
                    Neighbour(
                        "0.74 times epsilon/4 (the proof leaves a quarter unused)",
                        {"share": Fraction(74, 400)},
                    ),
                ),
            ),
            _escapes("f-ie"),
            *end_to_end("f-ie"),
        ),
    ),
)
