"""How the package runs Hypothesis, for random probes and for claims."""

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity


def quiet_settings(cases: int, phases: list[Phase]) -> hypothesis.settings:
    """Hypothesis with nothing stored or printed, whatever profile the caller has loaded."""
    return hypothesis.settings(
        max_examples=cases,
        phases=phases,
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=Verbosity.quiet,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
