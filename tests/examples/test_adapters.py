"""Real code from PyPI, through the adapters."""

import importlib.util
import os
import runpy
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import pacmdp

ADAPTERS = Path(__file__).parents[2] / "examples" / "adapters"


def require(package):
    if importlib.util.find_spec(package) is None and not os.environ.get("CI"):
        pytest.skip(f"{package} is not installed")


def adapter(script, package, run_name=None):
    require(package)
    return runpy.run_path(str(ADAPTERS / script), run_name=run_name)


def test_pymdptoolbox_gets_its_true_error():
    names = adapter("mdptoolbox_planner.py", "mdptoolbox", "__main__")
    toolbox, result = names["mdptoolbox"], names["result"]
    planner = toolbox.mdp.ValueIteration(*toolbox.example.forest(), 0.96)
    planner.run()
    # Always waiting is optimal: V2 = V1 + 4, V1 = V0 + 0.864 * 4, and V0 = 0.096 V0 + 0.864 V1.
    first = Fraction("0.864") * Fraction("3.456") / Fraction("0.04")
    optimum = [first, first + Fraction("3.456"), first + Fraction("7.456")]
    error = max(abs(given - right) for given, right in zip(planner.V, optimum, strict=True))
    assert error > 60
    assert float(result.values.error) == pytest.approx(error, rel=1e-12)
    assert (result.verdict, result.policy.loss) == ("deviates", 0)
    assert result.values.shifted_error < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_msdm_passes_on_a_continuing_task(seed):
    check = adapter("msdm_rmax.py", "msdm")["check"]
    result = check(pacmdp.load("sysadmin:3"), gamma="0.9", m=5, steps=3000, seed=seed)
    assert result.verdict in ("conforms", "variant")


@pytest.mark.parametrize("seed", range(3))
def test_msdm_is_caught_on_terminal_states(seed):
    names = adapter("msdm_rmax.py", "msdm")
    result = names["check"](names["stop_or_work"](), gamma="0.9", m=5, steps=500, seed=seed)
    assert (result.verdict, result.diagnosis) == ("deviates", "terminal-optimistic")


def test_simple_rl_is_caught_and_diagnosed():
    require("simple_rl")
    # In a process of its own, since it picks a matplotlib backend that fails once pyplot is loaded.
    finished = subprocess.run(
        [sys.executable, ADAPTERS / "simple_rl_rmax.py"], capture_output=True, text=True
    )
    # It keeps m + 1 samples, plans three steps deep, and values an untried pair at Rmax.
    assert finished.stdout.endswith("deviates, wrong parts: law, backup, unknown-value\n"), finished.stderr
