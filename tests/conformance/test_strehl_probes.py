import pytest

from pacmdp.conformance.hypotheses import FAULTS, faults_of
from pacmdp.conformance.strehl.probe_search import allowed_sets, first_separation
from pacmdp.conformance.strehl.probes import crafted
from pacmdp.reference.algorithms import ALGORITHMS


@pytest.mark.parametrize("flat", [True, False], ids=["flat", "factored"])
@pytest.mark.parametrize("algorithm", ["f-rmax", "f-ie", "f-ie0"])
def test_every_fault_is_turned_into_a_forbidden_action(algorithm, flat):
    probes = [probe for probe in crafted(ALGORITHMS[algorithm]) if len(probe.m) == 1 or not flat]
    tagged = {name for probe in probes for name in probe.catches}
    assert tagged == {fault.id for fault in faults_of(ALGORITHMS[algorithm], flat=flat, exact=False)}


@pytest.mark.parametrize("algorithm", ["f-rmax", "f-ie", "f-ie0"])
def test_each_probe_catches_what_it_says(algorithm):
    for probe in crafted(ALGORITHMS[algorithm]):
        correct = allowed_sets(probe, algorithm, [])
        for name in probe.catches:
            faulty = allowed_sets(probe, algorithm, FAULTS[name].forms[:1])
            assert first_separation(correct, faulty) is not None, (probe.name, name)
