"""A `Calibration` as text, JSON and tidy CSV."""

from collections.abc import Iterator
from fractions import Fraction

from pacmdp.api.calibrate import Calibration
from pacmdp.experiments.calibration.search import Tally
from pacmdp.reference.exact import show, show_count
from pacmdp.render.documents import Document, ends, size, value, values
from pacmdp.render.text import blocks, bullets, paragraph, plural, rounded, table

_ROWS_AROUND = 4


def question_text(result: Calibration) -> str:
    """The inputs that define a failure."""
    numbers = f"gamma = {show(result.gamma)}, epsilon = {show(result.epsilon)}, delta = {show(result.delta)}"
    return numbers + ", flat" * result.flat


def mode_text(result: Calibration) -> str:
    """How each policy was learned."""
    if result.steps is None:
        return "counts (exactly m samples of each component)"
    return f"runs (the final greedy policy of f-Rmax after {plural(result.steps, 'step')})"


def rewards_text(result: Calibration) -> str:
    """What the agent was told of the rewards."""
    return (
        "known (the agent is given the true means)"
        if result.known_rewards
        else "estimated from the same samples"
    )


def calibration_text(result: Calibration) -> str:
    """The estimate beside the guaranteed m, and the draws near the answer."""
    least, most = min(result.guaranteed_m), max(result.guaranteed_m)
    guaranteed = show_count(most) if least == most else f"{show_count(least)} to {show_count(most)}"
    answers = [
        ["", "m"],
        ["estimate for this model", "none" if result.m is None else f"{result.m:,}"],
        ["guaranteed for f-Rmax", guaranteed],
    ]
    heading = f"pacmdp {result.version} on {result.model}, seed {result.seed}: {question_text(result)}"
    notes = [
        "The two answer different questions. The guaranteed m bounds the mistakes made while learning, on"
        " every model of this structure. The estimate is about the final policy, at these probabilities.",
        "A draw fails if any policy among tied actions fails. Where floats cannot tell, it is judged exactly.",
        "The confidence is that of one try. To keep the best of k tries, divide 1 - confidence by k.",
        *["Real f-Rmax runs can leave components unfilled and fail more often. --steps tests those."]
        * (result.steps is None),
    ]
    return blocks(
        [
            "\n".join(
                map(paragraph, [heading, f"Mode: {mode_text(result)}", f"Rewards: {rewards_text(result)}"])
            ),
            table(answers, "<>", "  "),
            paragraph(_meaning(result)),
            _tallies_text(result),
            bullets("Notes:", [*notes, *result.notes]),
        ]
    )


def _meaning(result: Calibration) -> str:
    if result.m is not None:
        return (
            f"With {show(100 * result.confidence)}% confidence, each tested m from {result.m:,} to"
            f" {result.max_m:,} gives, with probability at least {show(1 - result.delta)}, a policy within"
            f" {show(result.epsilon)} of optimal at every reachable state ({result.states:,} in all)."
            " Nothing is claimed of other m."
        )
    largest = [each for each in result.tallies if each.m == result.max_m][-1]
    if largest.rate.low <= result.delta:
        advice = "More --draws may settle it."
    elif largest.unfilled:
        other = "a smaller" if any(each.passed for each in result.tallies) else "a larger"
        advice = f"Runs left components unfilled: try more --steps, and perhaps {other} --max-m."
    else:
        advice = "Try a larger --max-m."
    return f"There is no estimate, because the largest tested m, {result.max_m:,}, did not pass. {advice}"


def _tallies_text(result: Calibration) -> str:
    survey = [each for each in result.tallies if each.stage == "survey"]
    fresh = {each.m: each for each in result.tallies if each.stage == "confirmation"}
    centre = [each.m for each in survey].index(result.m or result.max_m)
    rows = [["m", "survey failures", "fresh failures", "rate at most", "passes", "runs unfilled"]]
    for first in survey[max(0, centre - _ROWS_AROUND) : centre + _ROWS_AROUND]:
        second = fresh.get(first.m)
        own = [first] if second is None else [first, second]
        unfilled = _share(sum(each.unfilled for each in own), sum(each.draws for each in own))
        rows.append(
            [
                f"{first.m:,}",
                _share(first.failures, first.draws),
                *_confirmation(second),
                unfilled * (result.steps is not None),
            ]
        )
    cut = f"\n  (of {len(survey)} tested m; --csv and --json give all)" * (len(rows) <= len(survey))
    return table(rows, ">>>>>>", "  ") + cut


def _share(count: int, draws: int) -> str:
    return f"{count:,} of {draws:,}"


def _confirmation(tally: Tally | None) -> list[str]:
    if tally is None:
        return ["", "", ""]
    bound = rounded(Fraction(tally.rate.high), 3, "up")
    return [_share(tally.failures, tally.draws), bound, "yes" if tally.passed else "no"]


def _record(tally: Tally) -> Document:
    return {
        "stage": tally.stage,
        "m": value(tally.m),
        "draws": tally.draws,
        "failures": tally.failures,
        "unfilled": tally.unfilled,
        "rate_low": tally.rate.low,
        "rate_high": tally.rate.high,
        "passed": tally.passed,
    }


def calibration_document(result: Calibration) -> Document:
    """The bounds on rates are floats, so they are JSON numbers."""
    return {
        "version": result.version,
        "model": result.model,
        "m": value(result.m),
        "confidence": value(result.confidence),
        "mode": result.mode,
        "steps": result.steps,
        "guaranteed_m": values(result.guaranteed_m),
        "gamma": value(result.gamma),
        "epsilon": value(result.epsilon),
        "delta": value(result.delta),
        "reward_range": ends(result.reward_range),
        "flat": result.flat,
        "known_rewards": result.known_rewards,
        "seed": size(result.seed),
        "draws": result.draws,
        "max_m": value(result.max_m),
        "tallies": list(map(_record, result.tallies)),
        "notes": list(result.notes),
    }


def calibration_csv(result: Calibration) -> Iterator[str]:
    """A line for each stage at each m. No cell holds a user's text."""
    records = [{"mode": result.mode} | _record(each) for each in result.tallies]
    yield ",".join(records[0]) + "\n"
    for record in records:
        yield ",".join(str(cell).lower() for cell in record.values()) + "\n"
