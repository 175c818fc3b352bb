"""The guard and the writer behind every output."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from pacmdp import InputError
from pacmdp.formats.files import guard_outputs, replacing, spooling


def through_scratch(path, text):
    with replacing(path) as scratch:
        scratch.write_text(text)


def through_spool(path, text):
    with spooling(path) as file:
        file.write(text)


writers = pytest.mark.parametrize("write", [through_scratch, through_spool])


@writers
def test_a_link_is_followed_and_the_mode_kept(tmp_path, write):
    target, link = tmp_path / "target", tmp_path / "link"
    link.symlink_to(target)
    write(link, "first")
    (tmp_path / "plain").touch()
    assert target.stat().st_mode == (tmp_path / "plain").stat().st_mode
    target.chmod(0o640)
    write(link, "second")
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("second", 0o640)


@writers
def test_a_pipe_stays_a_pipe(tmp_path, write):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe, "text")
    assert os.read(reader, 99) == b"text"
    assert pipe.is_fifo()
    os.close(reader)


@writers
def test_a_file_behind_a_descriptor_is_added_to(tmp_path, write):
    with (tmp_path / "log").open("a") as log:
        print("before", file=log, flush=True)
        write(Path(f"/dev/fd/{log.fileno()}"), "output\n")
        print("after", file=log)
    assert (tmp_path / "log").read_text() == "before\noutput\nafter\n"


@pytest.mark.parametrize(
    ("writer", "number"),
    [("replacing", signal.SIGTERM), ("spooling", signal.SIGTERM), ("spooling", signal.SIGKILL)],
)
def test_termination_keeps_the_old_file_and_leaves_no_other(tmp_path, writer, number):
    (old := tmp_path / "old").write_text("old")
    program = (
        f"import pathlib, signal, sys; from pacmdp.formats.files import {writer}\n"
        f"with {writer}(pathlib.Path(sys.argv[1])): signal.raise_signal({int(number)})"
    )
    assert subprocess.run([sys.executable, "-c", program, old]).returncode == -number
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


@pytest.mark.parametrize(
    ("files", "folders", "cause"),
    [
        (["new", "dangling"], [], "the other output"),
        (["new"], ["new/inner"], "needs it as a folder"),
        ([], ["file/inner"], "cannot be written"),
        ([], ["file"], "cannot be written"),
        (["."], [], "is a folder"),
        (["loop"], [], "cannot be written"),
        (["x" * 300], [], "cannot be written"),
    ],
)
def test_the_guard_refuses(tmp_path, monkeypatch, files, folders, cause):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    Path("dangling").symlink_to("new")
    Path("loop").symlink_to("loop")
    with pytest.raises(InputError, match=cause):
        guard_outputs(files=files, folders=folders)


def test_the_guard_allows_what_loses_nothing_and_makes_nothing(tmp_path):
    guard_outputs(files=[os.devnull, os.devnull, tmp_path / "a/b/runs.csv", None], folders=[tmp_path / "a/b"])
    assert not list(tmp_path.iterdir())
