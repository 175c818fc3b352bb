"""Random models with shared chances, coupling, endings, and rewards that read next values."""

import random

from pacmdp.formats.toml import parse_toml


def random_model(seed, actual=", actual = 0.3"):
    pick = random.Random(seed).choice
    chance = lambda: pick(['"p"', '"q"', "0.25", "1"] if seed % 3 else ["0.5", "0.25", "1"])  # noqa: E731

    def rules(names):
        first = f"{{ when = {{ {pick(names)} = {pick(['true', 'false'])} }}, p = {chance()} }}"
        return (
            f'[ {first}, {{ given = ["{pick(names)}"], table = [[false, {chance()}], [true, {chance()}]] }} ]'
        )

    read = "xyzau" if seed % 2 else "xyza"
    coupling = f'coupling.u = {{ values = "bool", rules = {rules("xya")} }}' if seed % 2 else ""
    terms = [
        "x = true",
        f'{pick(read)} = true, "y\'" = true',
        '"x\'" = false',
        'a = true, "y\'" = true, "z\'" = true',
    ]
    return parse_toml(
        f"""reward = [ {", ".join(f"{{ when = {{ {each} }}, value = {pick([-3, 1, 2])} }}" for each in terms)} ]
        terminal = [ {{ when = {{ {pick("xya")} = true, "x'" = true, "y'" = false }} }} ]
        parameters = {{ p = {{ values = "any"{actual} }}, q = {{ values = "any"{actual} }} }}
        state = {{ x = "bool", y = "bool", z = "bool" }}
        actions = {{ a = "bool" }}
        {coupling}
        next.x = {rules(read)}
        next.y = {rules(read)}
        next.z = {rules(read)}""",
        "random",
    )
