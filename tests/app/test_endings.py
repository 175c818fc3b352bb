"""However a command ends, it prints no traceback, and its status is not a verdict's."""

import os
import signal
import subprocess
import sys

import pytest
from command import pacmdp

PROGRAM = [sys.executable, "-m", "pacmdp"]


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (KeyError("x"), 70),
        (EOFError(), 70),
        (SystemExit(1), 70),
        (MemoryError(), 2),
        (KeyboardInterrupt(), 130),
    ],
)
def test_a_failure_is_one_line_and_never_status_1(monkeypatch, error, status):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("pacmdp.api.solve.solve", fail)
    finished = pacmdp("solve riverswim")
    assert (finished.status, finished.err.count("\n")) == (status, 1)


@pytest.mark.parametrize("line", ["--help", "describe riverswim"])
def test_a_closed_pipe_is_silent(line):
    reader, writer = os.pipe()
    os.close(reader)
    finished = subprocess.run([*PROGRAM, *line.split()], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert finished.returncode == 141
    assert all("working" in each for each in finished.stderr.splitlines())


def test_a_name_that_the_terminal_lacks_is_spelt_out(tmp_path):
    model = tmp_path / "model.toml"
    model.write_text(
        'discount = 0.5\nreward = [{ value = 1 }]\nstate = { "λ" = "bool" }\nactions = { a = "bool" }\n'
        'next = { "λ" = [{ set = true }] }',
        encoding="utf-8",
    )
    terminal = os.environ | {"PYTHONIOENCODING": "cp1252"}
    finished = subprocess.run([*PROGRAM, "describe", model], env=terminal, capture_output=True, check=True)
    assert rb"\u03bb" in finished.stdout


@pytest.mark.parametrize(
    ("work", "status"),
    [
        ("time.sleep(60)", 130),
        # Like a large exact solve, it holds the interpreter.
        ("with around_long_call.get()(): ctypes.PyDLL(None).sleep(60)", -signal.SIGINT),
    ],
)
def test_a_command_that_counts_nothing_shows_progress_and_stops_on_ctrl_c(work, status):
    program = f"""
import ctypes, signal, sys, time, pacmdp.api.solve, pacmdp.cli.main
from pacmdp.reference.long_calls import around_long_call
def solve(*arguments, **options):
    print("started", file=sys.stderr)
    {work}
pacmdp.api.solve.solve = solve
signal.signal(signal.SIGINT, signal.default_int_handler)
pacmdp.cli.main.main()
"""
    with subprocess.Popen(
        [sys.executable, "-c", program, "solve", "riverswim"], stderr=subprocess.PIPE, text=True
    ) as process:
        while process.stderr.readline() not in ("started\n", ""):
            pass
        progress = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert progress.startswith("pacmdp: working")
        assert (process.stderr.read(), process.wait()) == ("Interrupted.\n", status)


def test_simulate_needs_no_cache_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("pacmdp.cli.simulate.user_cache_path", lambda name: tmp_path / "file" / name)
    assert pacmdp("simulate riverswim --algorithm f-rmax --m 1 --runs 1 --steps 5").status == 0
