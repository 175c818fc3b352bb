import csv
from pathlib import Path

import pytest
from command import document, pacmdp, refusal

ASK = "--epsilon 100 --delta 0.2 --draws 60"
RIVER = f"calibrate riverswim {ASK}"
GREENHOUSE = Path(__file__).parents[2] / "examples/models/greenhouse.toml"


def test_json_csv_and_text_agree_and_show_the_guaranteed_m(tmp_path):
    found = document(RIVER, "--max-m", 200, "--csv", tmp_path / "rates.csv", "--plot", tmp_path / "rates.png")
    assert (found["confidence"], found["mode"], found["max_m"]) == ("19/20", "counts", "200")
    routes = document("bound riverswim --algorithm f-rmax --epsilon 100 --delta 0.2")["routes"]
    assert found["guaranteed_m"] == routes["support"]["m"]
    rows = list(csv.DictReader((tmp_path / "rates.csv").read_text().splitlines()))
    assert [int(row["failures"]) for row in rows] == [each["failures"] for each in found["tallies"]]
    confirmed = [row["m"] for row in rows if (row["stage"], row["passed"]) == ("confirmation", "true")]
    assert (confirmed[0], confirmed[-1]) == ("200", found["m"])
    assert (tmp_path / "rates.png").read_bytes().startswith(b"\x89PNG")
    text = " ".join(pacmdp(RIVER, "--max-m", 200).out.split())
    assert (
        f"estimate for this model {found['m']} guaranteed for f-Rmax {int(found['guaranteed_m'][0]):,}"
        in text
    )
    assert "Mode: counts" in text
    assert "different questions" in text


def test_runs_say_so_and_fit_the_largest_m_to_their_steps():
    found = document(RIVER, "--steps", 4800, "--confidence", "0.9")
    assert (found["mode"], found["steps"], found["max_m"], found["confidence"]) == (
        "runs",
        4800,
        "20",
        "9/10",
    )


@pytest.mark.parametrize(
    ("more", "advice"),
    [("--max-m 1", "larger --max-m"), ("--steps 20 --max-m 50", "more --steps")],
)
def test_no_estimate_is_null_and_comes_with_advice(more, advice):
    assert document(f"{RIVER} {more}")["m"] is None
    assert advice in " ".join(pacmdp(f"{RIVER} {more}").out.split())


def test_dependent_factors_are_learned_as_a_tree_or_flat():
    line = "calibrate tandem-queues --epsilon 1 --delta 0.5 --draws 8 --max-m 2"
    assert "--estimate-rewards or --flat" in refusal(line, "--known-rewards")
    support = document("bound tandem-queues --algorithm f-rmax --epsilon 1 --delta 0.5")["routes"]["support"]
    assert document(line)["guaranteed_m"] == document(line, "--steps", 99)["guaranteed_m"] == support["m"]
    assert len(document(line, "--flat")["guaranteed_m"]) == 1


@pytest.mark.parametrize(
    ("more", "known", "route"),
    [("", False, "support"), ("--flat", False, "support"), ("--known-rewards", True, "tight")],
)
def test_the_report_and_the_guarantee_are_of_the_agent_that_was_tested(more, known, route):
    ask = "needle-bandit:3 --epsilon 0.1 --delta 0.5"
    line = f"calibrate {ask} --draws 8 --max-m 2 {more}"
    found, text = document(line), " ".join(pacmdp(line).out.split())
    routes = document(f"bound {ask} --algorithm f-rmax {more * (not known)}")["routes"]
    assert (found["known_rewards"], found["guaranteed_m"]) == (known, routes[route]["m"])
    assert ("Rewards: known" if known else "Rewards: estimated") in text
    assert ("is told part of what it has to learn" in text) == known


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("riverswim --epsilon 1 --delta 1e-9", "at least 2,995,73"),
        ("riverswim --epsilon 1 --delta 1e-400", "e+400 draws"),
        ("riverswim --epsilon 1 --delta 0.1 --draws 28", "at least 29 draws"),
        ("sysadmin:7 --epsilon 1e-30 --delta 0.1", "too small for floats"),
        ("riverswim --epsilon 0 --delta 0.1", "not positive"),
        (f"riverswim {ASK} --confidence 95", "confidence"),
        (f"riverswim {ASK} --max-m 1e13", "max-m"),
        (f"riverswim {ASK} --workers 0", "workers"),
        (f"riverswim {ASK} --mix", "Add --certify"),
        (f"riverswim {ASK} --fixed-m", "Add --certify"),
        (f"riverswim {ASK} --steps 1e10", "the limit at this size"),
        (f"riverswim {ASK} --steps 10 --reward-range 0 1e30", "too wide"),
        (f"riverswim {ASK} --gamma 0.99999999999999999999", "too near 1"),
        (f"riverswim {ASK} --plot rates.txt", "image format"),
        (f"riverswim {ASK} --csv missing/rates.csv", "folder"),
        (f"sysadmin:10 {ASK} --steps 100", "too many to plan for"),
        (f"sysadmin:40 {ASK}", "smaller model"),
    ],
)
def test_refusals(line, cause):
    assert cause in refusal(f"calibrate {line}")


def test_a_structure_only_model_is_refused():
    assert "structure-only" in refusal(f"calibrate {ASK}", GREENHOUSE)


def test_certify_adds_its_estimate_to_every_output_and_changes_nothing_else(tmp_path):
    line = "calibrate needle-bandit:2 --epsilon 0.1 --delta 0.5 --draws 8 --max-m 1e5"
    plain = document(line)
    found = document(line, "--certify", "--csv", tmp_path / "rates.csv", "--plot", tmp_path / "rates.png")
    certified, trials = found.pop("certified_m"), found.pop("certificate")
    assert found == plain
    assert int(plain["m"]) < int(certified) < int(plain["guaranteed_m"][0])
    rows = list(csv.DictReader((tmp_path / "rates.csv").read_text().splitlines()))
    assert {row["certified_m"] for row in rows} == {certified}
    assert [row["m"] for row in rows if row["mode"] == "certify"] == [each["m"] for each in trials["tallies"]]
    text = " ".join(pacmdp(line, "--certify").out.split())
    assert f"estimate to certify it {int(certified):,}" in text
    assert "`pacmdp certify --delta 0.5`" in text


def test_a_certificate_out_of_reach_is_null_and_is_named_with_its_options():
    line = f"{RIVER} --delta 0.5 --draws 20 --max-m 30 --certify --fixed-m --mix --flat"
    assert document(line)["certified_m"] is None
    text = " ".join(pacmdp(line).out.split())
    assert "`pacmdp certify --delta 0.5 --flat --m M --mix`" in text
    assert "30, did not pass. Try a larger --max-m" in text
