"""A `Calibration` as text, JSON and tidy CSV."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from pacmdp.api.calibrate import Calibration, CertificateTrials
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


def certificate_command(result: Calibration, trials: CertificateTrials) -> str:
    """The command that gives the certificate that was tested."""
    options = " --flat" * result.flat + " --m M" * trials.fixed_m + " --mix" * trials.mix
    return f"certify --delta {show(result.delta)}{options}"


def calibration_text(result: Calibration) -> str:
    """The estimate beside the guaranteed m, and the draws near the answer."""
    least, most = min(result.guaranteed_m), max(result.guaranteed_m)
    guaranteed = show_count(most) if least == most else f"{show_count(least)} to {show_count(most)}"
    answers = [
        ["", "m"],
        ["estimate for this model", _answer(result.m)],
        *[["estimate to certify it", _answer(result.certified_m)]] * (result.certificate is not None),
        ["guaranteed for f-Rmax", guaranteed],
    ]
    heading = f"pacmdp {result.version} on {result.model}, seed {result.seed}: {question_text(result)}"
    notes = [
        "The numbers answer different questions. The guaranteed m bounds the mistakes made while learning, on"
        " every model of this structure. An estimate is about the final policy, at these probabilities.",
        "A draw fails if any policy among tied actions fails. Where floats cannot tell, "
        + (
            "it counts as failed, and failures are a range."
            if result.floats_only
            else "it is judged exactly."
        ),
        "The confidence is that of one try. To keep the best of k tries, divide 1 - confidence by k.",
        *[
            "Real f-Rmax runs can leave components unfilled and fail more often."
            + " --steps tests those." * (not result.floats_only)
        ]
        * (result.steps is None),
        *[
            "Each estimate has its own confidence. A log visits components unevenly, so it takes more than m"
            " steps to give each of them m samples."
        ]
        * (result.certificate is not None),
    ]
    return blocks(
        [
            "\n".join(
                map(paragraph, [heading, f"Mode: {mode_text(result)}", f"Rewards: {rewards_text(result)}"])
            ),
            table(answers, "<>", "  "),
            paragraph(_meaning(result)),
            _tallies_text(result.tallies, result.m or result.max_m, runs=result.steps is not None),
            *_certificate_blocks(result),
            bullets("Notes:", [*notes, *result.notes]),
        ]
    )


def _answer(m: int | None) -> str:
    return "none" if m is None else f"{m:,}"


def _certificate_blocks(result: Calibration) -> Iterator[str]:
    if (trials := result.certificate) is None:
        return
    sizes = "for M = m fixed in advance" if trials.fixed_m else "which holds at any stopping time"
    yield paragraph(
        f"Certificate: that of `pacmdp {certificate_command(result, trials)}`, {sizes}, from exactly m samples of"
        " each component that it learns. It plans its own policy, and is given neither the probabilities nor the"
        f" mean rewards. A draw fails if its bound on the loss is above {show(result.epsilon)} at some state."
    )
    if result.certified_m is None:
        yield paragraph(_no_estimate(result, trials.tallies, trials.max_m))
    else:
        yield paragraph(
            f"{_claim(result, result.certified_m, trials.max_m)} a certificate of a loss of at most"
            f" {show(result.epsilon)}. Nothing is claimed of other m."
        )
    yield _tallies_text(trials.tallies, result.certified_m or trials.max_m, runs=False)


def _claim(result: Calibration, least: int, most: int) -> str:
    return (
        f"With {show(100 * result.confidence)}% confidence, each tested m from {least:,} to {most:,} gives,"
        f" with probability at least {show(1 - result.delta)},"
    )


def _meaning(result: Calibration) -> str:
    if result.m is not None:
        return (
            f"{_claim(result, result.m, result.max_m)} a policy within"
            f" {show(result.epsilon)} of optimal at every reachable state ({result.states:,} in all)."
            " Nothing is claimed of other m."
        )
    return _no_estimate(result, result.tallies, result.max_m)


def _no_estimate(result: Calibration, tallies: Sequence[Tally], max_m: int) -> str:
    largest = [each for each in tallies if each.m == max_m][-1]
    if largest.rate.low <= result.delta:
        advice = "More --draws may settle it."
    elif largest.unfilled:
        other = "a smaller" if any(each.passed for each in tallies) else "a larger"
        advice = f"Runs left components unfilled: try more --steps, and perhaps {other} --max-m."
    else:
        advice = "Try a larger --max-m."
    return f"There is no estimate, because the largest tested m, {max_m:,}, did not pass. {advice}"


def _tallies_text(tallies: Sequence[Tally], around: int, *, runs: bool) -> str:
    survey = [each for each in tallies if each.stage == "survey"]
    fresh = {each.m: each for each in tallies if each.stage == "confirmation"}
    centre = [each.m for each in survey].index(around)
    rows = [["m", "survey failures", "fresh failures", "rate at most", "passes", "runs unfilled"]]
    for first in survey[max(0, centre - _ROWS_AROUND) : centre + _ROWS_AROUND]:
        second = fresh.get(first.m)
        own = [first] if second is None else [first, second]
        unfilled = _share(sum(each.unfilled for each in own), sum(each.draws for each in own))
        rows.append(
            [
                f"{first.m:,}",
                _failures(first),
                *_confirmation(second),
                unfilled * runs,
            ]
        )
    cut = f"\n  (of {len(survey)} tested m; --csv and --json give all)" * (len(rows) <= len(survey))
    return table(rows, ">>>>>>", "  ") + cut


def _share(count: int, draws: int) -> str:
    return f"{count:,} of {draws:,}"


def _failures(tally: Tally) -> str:
    least = f"{tally.failures - tally.undecided:,} to " * bool(tally.undecided)
    return least + _share(tally.failures, tally.draws)


def _confirmation(tally: Tally | None) -> list[str]:
    if tally is None:
        return ["", "", ""]
    bound = rounded(Fraction(tally.rate.high), 3, "up")
    return [_failures(tally), bound, "yes" if tally.passed else "no"]


def _record(result: Calibration, tally: Tally) -> Document:
    return {
        "stage": tally.stage,
        "m": value(tally.m),
        "draws": tally.draws,
        "failures": tally.failures,
        "unfilled": tally.unfilled,
        **({"failures_at_least": tally.failures - tally.undecided} if result.floats_only else {}),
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
        "tallies": [_record(result, each) for each in result.tallies],
        "notes": list(result.notes),
        **_certificate_keys(result),
    }


def _certificate_keys(result: Calibration) -> Document:
    if (trials := result.certificate) is None:
        return {}
    return {
        "certified_m": value(result.certified_m),
        "certificate": {
            "fixed_m": trials.fixed_m,
            "mix": trials.mix,
            "max_m": value(trials.max_m),
            "tallies": [_record(result, each) for each in trials.tallies],
        },
    }


def calibration_rows(result: Calibration) -> list[Document]:
    """A row for each stage at each m."""
    rows = [{"mode": result.mode} | _record(result, each) for each in result.tallies]
    if result.certificate is None:
        return rows
    rows += [{"mode": "certify"} | _record(result, each) for each in result.certificate.tallies]
    return [row | {"certified_m": result.certified_m} for row in rows]
