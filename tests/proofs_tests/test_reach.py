"""Which edits make a recorded result stale."""

import importlib
import sys
from inspect import CO_OPTIMIZED

import pytest

from pacmdp.proofs_tests import reach
from pacmdp.proofs_tests.checking.running import run_check
from pacmdp.proofs_tests.ledger import checks_of

SOURCES = {
    "__init__": "",
    "check": '''"""A check."""
from functools import partial
from toy import sums
from toy.aliases import twice as double

def sides(n, power=2):
    """Its sides."""
    from toy.shapes import Square
    return sums.total(double(n)) + Square().area() ** power  # the left side

def elsewhere():
    return "unused"

CHECKS = (
    partial(sides, power=3),
    lambda: sides(4),
    lambda: "another claim",
)
''',
    "aliases": "from toy.sums import double as twice\n",
    "sums": """LIMIT = 10
STEPS = {}
STEPS["first"] = 1

def register(function):
    STEPS[function.__name__] = function

@register
def hidden():
    return 11

def double(n):
    return 2 * n

def triple(n):
    return 3 * n

def total(n):
    return min(n, LIMIT) + len(STEPS)
""",
    "shapes": """class Shape:
    def area(self):
        return self.side() * 5

class Square(Shape):
    def side(self):
        return 6

class Circle(Shape):
    radius = 7
""",
}


@pytest.fixture
def digest_after(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "toy").mkdir()

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        for cached in (reach._source, reach._parsed, reach._statements, reach._imports):
            cached.cache_clear()
        importlib.invalidate_caches()

    def digest(old="", new=""):
        assert not old or "".join(SOURCES.values()).count(old) == 1
        for name, text in SOURCES.items():
            (tmp_path / "toy" / f"{name}.py").write_text(text.replace(old, new))
        forget()
        return reach.digest(importlib.import_module("toy.check").CHECKS[:2], package="toy")

    yield digest
    forget()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# the left side", "# a new comment\n\n"),
        ("Its sides.", "Both\n    sides."),
        ('"""A check."""', ""),
        ("2 * n", "(2*n)"),
        ("unused", "changed"),
        ("another claim", "reworded"),
        ("3 * n", "4 * n"),
        ("radius = 7", "radius = 8"),
        ("from toy import sums", "from toy import shapes, sums"),
    ],
)
def test_prose_and_unrelated_code_change_nothing(digest_after, old, new):
    assert digest_after(old, new) == digest_after()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("** power", "* power"),
        ("power=2", "power=1"),
        ("power=3", "power=4"),
        ("sides(4)", "sides(5)"),
        ("2 * n", "n * n"),
        ("double as twice", "triple as twice"),
        ("LIMIT = 10", "LIMIT = 10.0"),
        ('"first"] = 1', '"first"] = 2'),
        ("return 11", "return 12"),
        ("return 6", "return 7"),
        ("* 5", "* 4"),
    ],
)
def test_any_code_that_can_run_counts(digest_after, old, new):
    assert digest_after(old, new) != digest_after()


@pytest.mark.parametrize(("claim", "name"), [("scope/known-rewards", "S4"), ("pel/theorem-4", "C2")])
def test_every_function_that_really_runs_was_reached(claim, name):
    check, ran = checks_of(claim)[name], set()
    sys.setprofile(lambda frame, *_: ran.add((frame.f_globals.get("__name__", ""), frame.f_code)))
    try:
        run_check(check)
    finally:
        sys.setprofile(None)
    walk = reach.Reach("pacmdp")
    walk.describe([check, run_check])
    lines = {
        (module, line)
        for module, node in walk.found
        for line in range(
            min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))), node.end_lineno + 1
        )
    }
    # Bodies of modules and classes run on import, and generated methods have no source.
    ours = {
        (module, code.co_firstlineno)
        for module, code in ran
        if module.startswith("pacmdp.")
        and code.co_flags & CO_OPTIMIZED
        and code.co_filename.endswith(".py")
        and "pacmdp" in code.co_filename
    }
    assert len(ours) > 50
    assert ours - lines == set()
