"""Flat models from PRISM and JANI files. Storm parses them and lists their states, in exact arithmetic."""

import importlib.util
import json
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pacmdp.formats.array_values import MAX_TRANSITIONS
from pacmdp.formats.files import read_text
from pacmdp.reference.errors import InputError, LimitError, MissingExtraError, ModelError, located, quoted
from pacmdp.reference.exact import Number, exact, fraction_text
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.variables import MAX_VALUES, label

MAX_CHARACTERS = 50_000_000
MAX_STATES = MAX_VALUES
MAX_SECONDS = 30
_SMALLER = "Use a smaller model, or smaller constants."


def read_prism(
    path: Path,
    *,
    rewards: str | None = None,
    minimise: bool = False,
    constants: Mapping[str, Number | bool] | None = None,
    start: str | int | None = None,
) -> TableModel:
    """The states that the MDP in a PRISM or .jani file can reach. The keywords are those of `load`."""
    if importlib.util.find_spec("stormpy") is None:
        raise MissingExtraError.of("prism", "stormpy", str(path))
    text = read_text(path, max_characters=MAX_CHARACTERS)
    with located(str(path)):
        jani = path.suffix.lower() == ".jani"
        built = _ask_storm(text, jani=jani, rewards=rewards, constants=_constant_texts(constants or {}))
        states = _state_names(built["variables"], len(built["first_choices"]) - 1)
        table, actions = _table(built, -1 if minimise else 1)
        return TableModel(
            table,
            start=_start(start, built["initial"], states),
            name=path.stem,
            notes=_notes(built, minimise, jani),
            state_names=states,
            action_names=actions,
        )


def _constant_texts(constants: Mapping[str, Number | bool]) -> dict[str, str]:
    if not isinstance(constants, Mapping):
        raise InputError("constants", f"{quoted(constants)} is not a mapping", 'Write it as {"N": 3}.')
    texts = {}
    for name, value in constants.items():
        truth = str(value).lower()
        texts[name] = (
            truth if truth in ("true", "false") else fraction_text(exact(value, f"constant {quoted(name)}"))
        )
    return texts


def _ask_storm(text: str, **request: object) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        file, answer = Path(folder, "model"), Path(folder, "reply.json")
        file.write_text(text, encoding="utf-8")
        request.update(
            file=str(file),
            reply=str(answer),
            max_states=MAX_STATES,
            max_transitions=MAX_TRANSITIONS,
            max_seconds=MAX_SECONDS,
        )
        ended = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("storm_process.py")],
            input=json.dumps(request).encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        if ended.returncode:
            raise _failure(ended.returncode, ended.stderr.decode(errors="replace"))
        reply: dict[str, Any] = json.loads(answer.read_text(encoding="utf-8"))
    if "limit" in reply:
        raise LimitError("", reply["limit"], _SMALLER)
    if "refusal" in reply:
        raise ModelError("", *map(_one_line, reply["refusal"]))
    if "storm" in reply:
        said = re.sub(r"^\w+Exception: ", "", reply["storm"]).replace(str(file), "the file")
        raise ModelError(
            "", f"Storm refuses it: {_one_line(said).rstrip('.^ ')}", "Correct that, and try again."
        )
    return reply


def _failure(status: int, errors: str) -> InputError:
    if status == -signal.SIGXCPU:
        return LimitError("", f"Storm needs more than {MAX_SECONDS} CPU seconds to build it", _SMALLER)
    if status == -signal.SIGFPE:
        return ModelError(
            "", "Storm stopped at a division by zero", "Guard the command or reward that divides."
        )
    last = errors.strip().rpartition("\n")[2] or f"status {status}"
    return ModelError(
        "", f"Storm stopped ({_one_line(last)})", "Check that stormpy itself can build the file."
    )


def _one_line(text: str) -> str:
    line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return line if len(line) <= 400 else line[:397] + "..."


def _state_names(variables: Mapping[str, Sequence[object]], count: int) -> list[str] | None:
    """Such as "busy=true & x=2". If Storm's variables do not tell the states apart, they keep their indices."""
    order = sorted(variables)
    names = [
        " & ".join(f"{name}={label(variables[name][state])}" for name in order) for state in range(count)
    ]
    return names if len(set(names)) == count and all(name and name.isprintable() for name in names) else None


def _table(built: Mapping[str, Any], sign: int) -> tuple[list[dict[int, Any]], list[str]]:
    """A `TableModel`'s rows and the names of its actions. The second `go` of one state is `go#2`."""
    fraction = cache(Fraction)
    rewards = built["rewards"] or {}
    of_states, of_choices = rewards.get("states"), rewards.get("choices")
    actions: dict[tuple[str, int], int] = {}
    table = []
    for state, (first, end) in enumerate(pairwise(built["first_choices"])):
        row, seen = {}, Counter[str]()
        for choice in range(first, end):
            name = built["labels"][choice]
            seen[name] += 1
            paid = fraction(of_states[state] if of_states else 0) + fraction(
                of_choices[choice] if of_choices else 0
            )
            action = actions.setdefault((name, seen[name]), len(actions))
            row[action] = [(fraction(p), after, sign * paid) for after, p in built["laws"][choice]]
        table.append(row)
    return table, [(_one_line(name) or "[]") + (f"#{turn}" if turn > 1 else "") for name, turn in actions]


def _start(
    start: str | int | None, initial: Sequence[int], names: Sequence[str] | None
) -> dict[int, Fraction]:
    if start == "uniform" or (start is None and len(initial) == 1):
        return dict.fromkeys(initial, Fraction(1, len(initial)))
    shown = [str(state) if names is None else names[state] for state in initial]
    fix = f"Pass --start uniform, or name one, as in --start {quoted(shown[0], 200)}."
    if start is None:
        raise ModelError("", f"it has {len(initial):,} initial states, and no law over them", fix)
    wanted = set(re.split("[,&]", str(start).replace(" ", "")))
    for state, name in zip(initial, shown, strict=True):
        if wanted == set(name.split(" & ")):
            return {state: Fraction(1)}
    raise InputError("--start", f"{quoted(start)} is not an initial state", fix)


def _notes(built: Mapping[str, Any], minimise: bool, jani: bool) -> list[str]:
    if built["rewards"] is None:
        notes = ["The file has no reward structure, so every reward is 0."]
    else:
        name = built["rewards"]["name"]
        structure = f"The reward structure {quoted(name)}" if name else "The unnamed reward structure"
        notes = [
            f"{structure} is a cost, so it is negated. A value is minus an expected cost."
            if minimise
            else f"{structure} is maximised. If it is a cost, pass --minimise."
        ]
        if jani and built["rewards"]["choices"]:
            notes.append("An edge pays the mean of the rewards on its destinations.")
    if count := built["deadlocks"]:
        states = "1 state has" if count == 1 else f"{count:,} states have"
        notes.append(
            f"{states} no choice. As in Storm, such a state loops and pays 0, whatever its state reward."
        )
    return notes
