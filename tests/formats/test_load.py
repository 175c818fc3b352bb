import pytest

from pacmdp.formats.load import load
from pacmdp.reference.errors import InputError


def test_a_suffix_is_matched_in_any_case(tmp_path):
    path = tmp_path / "Lamp.TOML"
    path.write_text('state.lit = "bool"\nactions.flip = "bool"')
    assert load(path).name == load(str(path)).name == "Lamp"


def test_a_bare_name_is_a_built_in():
    assert load("sysadmin:5").structure().n == 5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("model.json", "suffix '.json' is not known"),
        ("models/ring", "no suffix"),
        ("sysadmin:2.5", "whole number"),
        ("que", "Did you mean 'queue'"),
        ("", "neither a model file nor a built-in"),
    ],
)
def test_an_unknown_source_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


@pytest.mark.parametrize("source", ["queue", "model.toml", "gym:FrozenLake-v1"])
def test_only_rddl_takes_an_instance(source):
    with pytest.raises(InputError, match="only an RDDL domain"):
        load(source, instance="instance1.rddl")


@pytest.mark.parametrize("name", ["model.toml", "model.npz"])
def test_a_missing_file_and_a_directory_are_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot be read"):
        load(tmp_path / name)
    (tmp_path / name).mkdir()
    with pytest.raises(InputError, match="cannot be read"):
        load(tmp_path / name)


@pytest.mark.parametrize(
    "option", [{"rewards": ""}, {"minimise": True}, {"constants": {"N": 1}}, {"start": 0}]
)
def test_an_option_of_another_format_is_not_ignored(option):
    with pytest.raises(InputError, match="only a PRISM"):
        load("riverswim", **option)
