import subprocess
import sys
import threading
import time

import pytest

from pacmdp import InputError, simulate
from pacmdp.experiments.fingerprint import fingerprint
from pacmdp.experiments.kernels import strehl_planning
from pacmdp.experiments.kernels.rtdp import RtdpKernel
from pacmdp.experiments.kernels.strehl import StrehlKernel
from pacmdp.reference.algorithms.strehl import FRmax
from pacmdp.reference.planning import linear


@pytest.mark.parametrize(("module", "name"), [(strehl_planning, "_MOST_SWEEPS"), (linear, "SMALL")])
def test_a_fingerprint_follows_the_code_that_is_used_and_no_other(monkeypatch, module, name):
    before = fingerprint(StrehlKernel), fingerprint(RtdpKernel)
    monkeypatch.setattr(module, name, 12345)
    assert fingerprint(StrehlKernel) != before[0]
    assert fingerprint(RtdpKernel) == before[1]


def test_a_fingerprint_follows_an_import_inside_a_function(monkeypatch):
    before = fingerprint(FRmax.agent)
    monkeypatch.setattr(linear, "SMALL", 12345)
    assert fingerprint(FRmax.agent) != before


def test_the_compilers_cache_notices_an_edit_in_another_file_and_ignores_a_docstring(tmp_path):
    (package := tmp_path / "toy").mkdir()
    header = "from pacmdp.experiments.kernels.compiling import compiled, inlined\n"
    (package / "outer.py").write_text(
        f"{header}from toy.inner import g\n@compiled\ndef f():\n    return g()\n"
    )
    program = "from toy.outer import f; print(f(), len(f.stats.cache_hits))"
    for docstring, number, printed in [("One.", 1, "1 0"), ("Other.", 1, "1 1"), ("Other.", 2, "2 0")]:
        (package / "inner.py").write_text(
            f"{header}@inlined\ndef g():\n    {docstring!r}\n    return {number}\n"
        )
        output = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, text=True)
        assert output.strip() == printed


def test_a_worker_with_other_code_is_refused_and_nothing_of_it_is_kept(tmp_path):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as local, Client(local) as client:
        client.run(exec, "from pacmdp.experiments.kernels import strehl; strehl._FIRST_REVIEW = 8", {})
        job = {"algorithm": "f-rmax", "m": 2, "runs": 2, "steps": 9, "journal": tmp_path}
        with pytest.raises(InputError, match="other code"):
            simulate("riverswim", scheduler=local.scheduler_address, **job)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "job",
    [
        {"model": "riverswim", "algorithm": "f-rmax", "m": 2},
        {"model": "riverswim", "algorithm": "rtdp-ie", "beta": 3000},
        {"model": "needle-bandit:3", "algorithm": "pel", "delta": "0.1"},
    ],
)
def test_an_endless_run_ends_when_its_caller_is_interrupted(job, monkeypatch):
    simulate(**job, runs=1, steps=9)
    started, join = [], threading.Thread.join

    def interrupted(thread, _timeout):
        started.append(thread)
        time.sleep(0.05)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "join", interrupted)
    with pytest.raises(KeyboardInterrupt):
        simulate(**job, runs=1, steps=10**15)
    join(started[0], 60)
    assert not started[0].is_alive()
