"""Numbers are read and printed alike under any `decimal` context and any NumPy print options."""

import decimal
from fractions import Fraction as F

import numpy as np
import pytest

from pacmdp import from_arrays
from pacmdp.reference.exact import brief, exact, show, show_count


@pytest.fixture(autouse=True, params=[False, True], ids=["rounding", "trapping"])
def unusual_settings(request, monkeypatch):
    traps = list(decimal.DefaultContext.traps) if request.param else []
    context = decimal.Context(prec=2, rounding=decimal.ROUND_UP, Emin=-3, Emax=3, capitals=0, traps=traps)
    for signal in traps:
        monkeypatch.setitem(decimal.DefaultContext.traps, signal, True)
    with decimal.localcontext(context), np.printoptions(legacy="1.13", precision=2):
        yield


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (1 / 3, F(1, 3)),
        (np.float64(1 / 7), F(1, 7)),
        (np.float32(0.12345678), F("0.12345678")),
        (np.float16(0.1), F(1, 10)),
        (1e-30, F(1, 10**30)),
        (1e15, 10**15),
        (decimal.Decimal("1.23456E+20"), 123456 * 10**15),
    ],
)
def test_reading(value, expected):
    assert exact(value, "x") == expected


def test_floats_among_text():
    row = ["1/3", np.float64(2 / 3)]
    assert from_arrays([[row, row]], [0, 1]).transition(0, 0) == {0: F(1, 3), 1: F(2, 3)}


def test_printing():
    assert [show(F(12345, 1000)), show(F(1, 3)), show(F(1, 10**9))] == ["12.345", "1/3", "1e-9"]
    assert show_count(10**50 + 1) == "1.000001e+50"
    assert brief(F(10**70 + 1, 3 * 10**70)) == "about 0.33333333333333333333"
