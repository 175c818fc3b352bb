"""Mutation testing of reference/ and bounds/, on a copy of a commit.

Each mutant meets the tests that run its statement, fastest first. It dies if one of them fails or hangs,
and that same test passes on the unchanged code. Every other mutant is a survivor: equivalent ones,
uncovered ones, and those still alive when their budget of CPU time is spent.
"""

import argparse
import compileall
import gc
import hashlib
import importlib
import os
import pickle
import random
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import children
import pytest
from hypothesis import Phase, given, settings, strategies
from mutants import mutants_of
from scipy.stats import binomtest

REPOSITORY = Path(__file__).resolve().parents[2]
MUTATED = ("reference", "bounds")
TESTED = ("reference", "bounds", "app", "formats")
PRELOADED = (
    "flint", "matplotlib.figure", "mpmath", "pydantic_core",
    "scipy.sparse.linalg", "sympy", "sympy.tensor.tensor", "typer.testing",
)  # fmt: skip
TARGET = 0.9


class Covered(NamedTuple):
    """A test, its CPU time and that of importing its file, and the statements that each of those runs."""

    name: str
    seconds: float
    import_seconds: float
    reached: set[str]
    on_import: set[str]


class Campaign:
    """A pytest plugin that takes over before collection, so that the parent never imports pacmdp."""

    def __init__(self, options, package):
        self.options, self.package = options, package
        paths = sorted(path for folder in MUTATED for path in (package / folder).rglob("*.py"))
        self.sources = {str(path.relative_to(package)): path.read_text() for path in paths}
        self.verdicts = Counter()

    def pytest_collection(self, session):
        settings.register_profile("mutation", settings(), phases=[Phase.explicit, Phase.generate])
        settings.load_profile("mutation")
        given(strategies.integers())(lambda _: None)()  # loads the rest of Hypothesis
        gc.freeze()
        self.session, self.controls = session, {}
        self.coverage = self.record_coverage()
        mutants = [mutant for path, source in self.sources.items() for mutant in mutants_of(path, source)]
        self.population = len(mutants)
        random.Random(self.options.seed).shuffle(mutants)
        chosen = [mutant for mutant in mutants if mutant.path.startswith(self.options.only)]
        jobs = (
            (
                mutant,
                (children.attempt, session, self.package, mutant, self.tests_of(mutant), self.options.budget),
            )
            for mutant in chosen[: self.options.sample or None]
        )
        for mutant, messages in in_children(jobs, self.options.workers):
            self.judge(mutant, *messages[-1])
        return True

    def pytest_runtest_makereport(self, item, call):
        """A bare verdict: formatting a traceback takes longer than most tests."""
        failed = call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception)
        outcome = "failed" if failed else "skipped" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)

    def record_coverage(self):
        """Kept between runs. A stale record cannot raise the score, as each kill has its control."""
        cache = REPOSITORY / "build" / "mutation"
        cache.mkdir(parents=True, exist_ok=True)
        files = sorted(file for folder in TESTED for file in Path("tests", folder).rglob("test_*.py"))
        code = repr(self.sources).encode()
        kept = {file: cache / hashlib.sha256(code + file.read_bytes()).hexdigest() for file in files}
        jobs = (
            (file, (children.record, self.session, self.package, MUTATED, str(file)))
            for file in files
            if not kept[file].exists()
        )
        for file, tests in in_children(jobs, self.options.workers):
            print(f"recorded {len(tests)} passing tests of {file}", flush=True)
            kept[file].write_bytes(pickle.dumps(tests))
        tests = [Covered(*test) for file in files for test in pickle.loads(kept[file].read_bytes())]
        self.seconds = {test.name: test.seconds for test in tests}
        return tests

    def tests_of(self, mutant):
        statement = f"{mutant.path}:{mutant.line}"
        module = ".".join(Path(mutant.path).with_suffix("").parts[1:])
        importing = [test for test in self.coverage if statement in test.on_import]
        tests = [test for test in self.coverage if statement in test.reached]
        if importing:  # such as a constant: it also meets the tests that run or name its module
            tests = [
                test
                for test in self.coverage
                if f"[{module}." in test.name or any(other.startswith(mutant.path) for other in test.reached)
            ]
        return [(test.name, test.seconds) for test in cheapest_first(tests or importing)]

    def judge(self, mutant, verdict, test):
        if test and not self.passes_unchanged(test):
            verdict = "control failed"
        elif verdict == "survived" and not self.tests_of(mutant):
            verdict = "uncovered"
        self.verdicts[verdict] += 1
        print(f"{self.verdicts.total():5} {verdict:14} {mutant.description}", flush=True)

    def passes_unchanged(self, test):
        if test not in self.controls:
            tests = [(test, self.seconds[test])]
            child, log = children.start(children.attempt, self.session, self.package, None, tests, 1)
            os.waitpid(child, 0)
            self.controls[test] = children.finish(log)[-1] == ("survived", None)
        return self.controls[test]


def cheapest_first(tests):
    """By CPU time, but a test waits longer if others like it have had a turn, or if it is of another layer."""
    turns, costs = Counter(), {}
    for test in sorted(tests, key=lambda test: test.seconds):
        function = test.name.partition("[")[0]
        turns[function] += 1
        distance = 1 if test.name.split("/")[1] in MUTATED else 10
        costs[test.name] = (test.seconds + test.import_seconds / 4) * turns[function] * distance
    return sorted(tests, key=lambda test: costs[test.name])


def in_children(jobs, workers):
    """Yield (key, messages) for each (key, job), as they end."""
    running = {}

    def next_to_end():
        key, log = running.pop(os.wait()[0])
        return key, children.finish(log)

    for key, job in jobs:
        child, log = children.start(*job)
        running[child] = key, log
        if len(running) == workers:
            yield next_to_end()
    while running:
        yield next_to_end()


def lay_out(revision, root):
    archive = subprocess.run(["git", "archive", revision], cwd=REPOSITORY, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", root], input=archive.stdout, check=True)
    homes = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    for name, folder in sorted(homes.items()):
        (root / folder).rename(root.joinpath(*name.split(".")))
    package = root / "pacmdp"
    compileall.compile_dir(package, quiet=1)
    return package


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=0, help="size of a uniform sample; 0 takes all mutants")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--budget", type=float, default=6, help="CPU seconds after which a mutant survives")
    parser.add_argument("--only", default="", help="mutate only the paths that start with this")
    parser.add_argument("--revision", default="HEAD")
    return parser.parse_args()


def main():
    options = parse_options()
    for name in PRELOADED:
        importlib.import_module(name)
    with tempfile.TemporaryDirectory() as scratch:
        # Hypothesis seeds its examples with constants from every loaded module outside a folder "tests".
        # Under this name, a test draws the same examples whatever ran before it.
        root = Path(scratch, "tests").resolve()
        root.mkdir()
        campaign = Campaign(options, lay_out(options.revision, root))
        os.chdir(root)
        sys.path.insert(0, str(root))
        flags = ["-s", "--assert=plain", "-p", "no:cacheprovider", "-qq", "-p", "no:hypothesispytest"]
        tempfile.tempdir = scratch  # children end without tidying up
        status = pytest.main(flags, plugins=[campaign])
    verdicts = campaign.verdicts
    if status != pytest.ExitCode.NO_TESTS_COLLECTED or not verdicts:
        sys.exit(f"The run did not finish, or found no mutant (pytest: {status!r}).")
    dead, tried = verdicts["killed"] + verdicts["hung"], verdicts.total()
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    print(f"{dead} of {tried} died ({dead / tried:.1%}); there are {campaign.population} mutants in all.")
    if options.sample:
        low, high = binomtest(dead, tried).proportion_ci(method="exact")
        print(f"Exact 95% interval: {low:.1%} to {high:.1%}.")
    sys.exit(dead < TARGET * tried)


if __name__ == "__main__":
    main()
