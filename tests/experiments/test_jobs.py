import os
import signal
from math import comb

import numpy as np
import pytest
from command import document, pacmdp, refusal
from scipy import stats

from pacmdp import simulate
from pacmdp.experiments.kernels.randomness import draw, stream
from pacmdp.experiments.statistics import mean_estimate, share_estimate

JOB = {"model": "sysadmin:3", "algorithm": "f-rmax", "m": 5, "runs": 24, "steps": 500, "seed": 3}
LINE = "simulate sysadmin:3 --algorithm f-rmax --m 5 --runs 24 --steps 500 --seed 3"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("size", [1, 2, 7, 40])
def test_a_kernels_draws_are_numpys(size):
    cumulative, state = np.arange(size + 1) / size, stream(5, 9)
    numbers = np.random.Generator(np.random.SFC64(np.random.SeedSequence(5, spawn_key=(9,)))).random(300)
    drawn = [draw(state, cumulative, 1, size + 1) for _ in numbers]
    assert drawn == list(np.searchsorted(cumulative, numbers, side="right"))


def test_the_intervals_are_the_textbook_ones():
    values, share = [3.0, 9.0, 4.0, 4.5], share_estimate(3, 20)
    mean = mean_estimate(values)
    assert (mean.low, mean.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    for end, counts in ((share.low, range(3, 21)), (share.high, range(4))):
        assert sum(comb(20, k) * end**k * (1 - end) ** (20 - k) for k in counts) == pytest.approx(0.025)


def test_a_run_depends_only_on_the_seed_and_its_number():
    one, three = simulate(**JOB, workers=1), simulate(**JOB | {"runs": 30}, workers=3)
    assert one.repetitions == three.repetitions[:24]
    assert len(set(one.repetitions)) == 24
    assert not set(one.repetitions) & set(simulate(**JOB | {"seed": 4}).repetitions)


def test_an_interrupted_job_resumes_with_nothing_lost(tmp_path):
    def interrupt(done):
        if done >= 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(**JOB, journal=tmp_path, progress=interrupt)
    (journal,) = tmp_path.glob("*.jsonl")
    lines = journal.read_text().split("\n")[1:]
    journal.write_text("\n".join(lines[:10])[:-5])
    assert simulate(**JOB, journal=tmp_path) == simulate(**JOB)
    # Nine were taken up again, and one line is cut short.
    assert len(journal.read_text().split("\n")) == 24 + 1
    assert simulate(**JOB | {"m": 6}, journal=tmp_path) == simulate(**JOB | {"m": 6})


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed():
    from distributed import LocalCluster

    job, killed = JOB | {"runs": 40, "steps": 2_000_000}, []
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:

        def kill_one(done):
            if done >= 5 and not killed:
                killed.append(cluster.workers[0].pid)
                os.kill(killed[0], signal.SIGKILL)

        assert simulate(**job, scheduler=cluster.scheduler_address, progress=kill_one) == simulate(**job)
    assert killed


def test_the_command_writes_what_it_reports_and_leaves_no_journal(tmp_path):
    found = document(LINE, "--csv", tmp_path / "runs.csv", "--plot", tmp_path / "runs.png")
    rows = np.genfromtxt(tmp_path / "runs.csv", delimiter=",", names=True)
    assert (len(rows), rows["amc"].mean()) == (24, pytest.approx(found["amc_mean"]))
    assert rows["total_reward"].mean() == pytest.approx(found["reward_mean"])
    assert found["amc_interval"][0] < found["amc_mean"] < found["amc_interval"][1]
    assert found["success_rate"] is None
    assert (tmp_path / "runs.png").stat().st_size
    assert not list((tmp_path / "cache").rglob("*.jsonl"))


def test_estimates_stand_beside_the_bound_and_the_trace_conforms(tmp_path):
    options = "needle-bandit:4 --algorithm pel --epsilon 0.1 --delta 0.3"
    finished = pacmdp(f"simulate {options} --runs 50 --steps 2000 --trace", tmp_path / "first.jsonl")
    bound = document(f"bound {options}")["routes"]["instance"]["mistakes"]
    assert f"at most {int(bound):,} in a run" in finished.out
    assert document(f"check {options} --trace", tmp_path / "first.jsonl")["verdict"] == "conforms"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--runs 0", "whole number from 1"),
        ("--runs 1e9", "too many"),
        ("--steps 1e30", "too many"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "a cluster has its own"),
        ("--csv /no/such/folder/runs.csv", "folder does not exist"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(options, words):
    assert words in refusal(f"{LINE} {options}")
