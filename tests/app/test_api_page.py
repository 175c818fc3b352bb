"""The API reference is complete and current."""

import dataclasses
import inspect
import re
import runpy
from pathlib import Path

import pytest

import pacmdp

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "api.md").read_text(encoding="utf-8")
SIGNATURES = dict(re.findall(r"^### (\w+)\n\n```text\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))


def test_the_page_is_current():
    assert runpy.run_path(str(DOCS / "write_api_page.py"))["api_page"]() == PAGE, "Run `make pages`."


@pytest.mark.parametrize("name", pacmdp.__all__)
def test_every_parameter_is_listed_in_order(name):
    shown = re.findall(r"(\w+): ", SIGNATURES[name])
    parameters = inspect.signature(pacmdp.__getattr__(name)).parameters
    assert shown == list(parameters)
    assert ("*" in SIGNATURES[name]) == any(
        own.kind > own.POSITIONAL_OR_KEYWORD for own in parameters.values()
    )


def test_records_inside_records_are_listed():
    best = pacmdp.bound("sysadmin:3", epsilon=1, delta="0.05").best
    shown = re.findall(r"(\w+): ", SIGNATURES[type(best).__name__])
    assert shown == [field.name for field in dataclasses.fields(best)]
