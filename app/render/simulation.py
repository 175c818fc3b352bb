"""A `Simulation` as text, JSON and tidy CSV."""

import math
from collections.abc import Iterator
from fractions import Fraction

from pacmdp.api.simulate import Simulation
from pacmdp.experiments.statistics import Estimate
from pacmdp.reference.exact import show, show_count
from pacmdp.render.documents import CsvRow, Document, size, value
from pacmdp.render.run_summary import settings_document, settings_text
from pacmdp.render.text import blocks, bullets, paragraph, plural, rounded, table


def _number(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10**4 else f"{number:.5g}"


def _row(label: str, estimate: Estimate | None) -> list[str]:
    if estimate is None:
        return []
    known = math.isfinite(estimate.high)
    return [label, _number(estimate.value), f"{_number(estimate.low)} to {_number(estimate.high)}" * known]


def _amc_row(label: str, result: Simulation) -> list[str]:
    """A range, if some steps could not be judged."""
    if (most := result.amc_at_most) is None:
        return _row(label, result.amc)
    interval = f"{_number(result.amc.low)} to {_number(most.high)}" * math.isfinite(most.high)
    return [label, f"{_number(result.amc.value)} to {_number(most.value)}", interval]


def _float_notes(result: Simulation) -> Iterator[str]:
    if result.tie_margin is not None:
        margin = rounded(Fraction(result.tie_margin), 2, "up")
        yield (
            "The model is too large to solve exactly, so all plans were made in floats. The agent may have"
            f" treated Q values within {margin} of its best as tied."
        )
    if result.amc_at_most is not None:
        yield (
            "AMC is a range, since on some steps V* - Q* is too near epsilon for floats to judge."
            + " A small positive --epsilon settles exact ties." * (not result.settings.epsilon)
        )


def simulation_text(result: Simulation) -> str:
    """Each estimate, beside what is guaranteed of it."""
    settings, amc = result.settings, f"AMC({show(result.settings.epsilon)})"
    bound, delta = settings.mistake_bound, settings.delta or 0
    rows = [
        (_amc_row(f"mean {amc}", result), "" if bound is None else f"at most {show_count(bound)} in a run"),
        (_row("  in runs that kept the truth", result.amc_of_successes), ""),
        (_row("mean total reward", result.reward), ""),
        (_row("share that kept the truth", result.success), f"at least 1 - {show(delta)}/3"),
        (_row("share within the bound", result.within_bound), f"at least 1 - {show(delta)}"),
        # An algorithm with no bound is never known to have finished.
        (_row("share that finished learning", result.settled if settings.learner.theorem else None), ""),
    ]
    length = f"{'up to ' * result.stop_early}{plural(result.steps, 'step')}"
    heading = f"pacmdp {result.version} on {result.model}, seed {result.seed}: {settings_text(settings)}"
    notes = [
        "The intervals of means are approximate (Student's), and those of shares are exact.",
        *["AMC is only a lower bound on the policy mistakes that the bound is about."] * (bound is not None),
        *["A run that lost the truth was stopped there, so its AMC is too low."]
        * (result.stop_early and result.success is not None and result.success.value < 1),
    ]
    body = [[*row, promise] for row, promise in rows if row]
    return blocks(
        [
            paragraph(f"{heading}; {plural(len(result.repetitions), 'run')} of {length}"),
            table([["", "estimate", "95% interval", "guaranteed"], *body], "<>><", "  "),
            paragraph(settings.guarantee),
            bullets("Notes:", [*notes, *_float_notes(result), *result.notes]),
        ]
    )


def estimate_document(name: str, interval: str, estimate: Estimate | None) -> Document:
    """An estimate and its interval, under two keys."""
    ends = [estimate.low, estimate.high] if estimate and math.isfinite(estimate.high) else None
    return {name: estimate and estimate.value, interval: ends}


def _amc_document(result: Simulation) -> Document:
    """There is no one mean if some steps could not be judged."""
    least, most = result.amc, result.amc_at_most or result.amc
    return {
        "amc_mean": least.value if result.amc_at_most is None else None,
        "amc_range": [least.value, most.value],
        "amc_interval": [least.low, most.high] if math.isfinite(most.high) else None,
    }


def simulation_document(result: Simulation) -> Document:
    """Estimates are floats, so they are JSON numbers."""
    return {
        "version": result.version,
        "model": result.model,
        **settings_document(result.settings),
        "seed": size(result.seed),
        "runs": len(result.repetitions),
        "steps": result.steps,
        "stop_early": result.stop_early,
        "confidence": result.amc.confidence,
        **_amc_document(result),
        "tie_margin": result.tie_margin,
        **estimate_document("reward_mean", "reward_interval", result.reward),
        **estimate_document("success_rate", "success_interval", result.success),
        **estimate_document("success_amc_mean", "success_amc_interval", result.amc_of_successes),
        **estimate_document("within_bound_rate", "within_bound_interval", result.within_bound),
        **estimate_document("settled_rate", "settled_interval", result.settled),
        "mistake_bound": value(result.settings.mistake_bound),
        "guarantee": result.settings.guarantee,
        "notes": list(result.notes),
    }


def simulation_rows(result: Simulation) -> Iterator[CsvRow]:
    """A row for each run."""
    for number, each in enumerate(result.repetitions):
        ends = {"amc_low": each.amc[-1], "amc_high": each.amc[-1] + each.undecided}
        yield {
            "algorithm": result.settings.algorithm,
            "seed": result.seed,
            "run": number,
            "steps": each.steps,
            "amc": None if each.undecided else each.amc[-1],
            "total_reward": each.reward[-1],
            "learned": each.learned,
            "kept_truth": each.kept_truth,
            "settled": each.settled,
            **({} if result.tie_margin is None else ends),
        }
