"""The program that has Storm build a PRISM or JANI model. `prism.py` runs it, and nothing imports it.

Storm prints on stdout, cannot be interrupted, and ends its process on a division by zero, so it gets a
process of its own. The request is JSON on stdin. The reply, a model or a refusal, is JSON in the file that the
request names. Numbers travel as the text of fractions.
"""

import json
import re
import resource
import sys
from pathlib import Path
from typing import Any

import stormpy
from stormpy import developer


class _RefusalError(Exception):
    """Its arguments are the cause and the fix."""


def _described(request: dict[str, Any]) -> tuple[Any, set[str]]:
    """The model with its constants set, and the variables that are no part of the state."""
    if request["jani"]:
        parsed, _ = stormpy.parse_jani_model(request["file"])
        variables = [*parsed.global_variables, *(each for own in parsed.automata for each in own.variables)]
        transient = {each.expression_variable.name for each in variables if each.is_transient}
    else:
        parsed = stormpy.parse_prism_program(request["file"], prism_compatibility=True, simplify=False)
        transient = set()
    if parsed.model_type.name != "MDP":
        raise _RefusalError(f"its model type is {parsed.model_type.name}", "Only an MDP can be read.")
    given, undefined = request["constants"], [each.name for each in parsed.constants if not each.defined]
    if unknown := [name for name in given if name not in undefined]:
        raise _RefusalError(
            f"it leaves no constant {unknown[0]!r} open",
            f"Give values only for {', '.join(undefined)}." if undefined else "Leave out --const.",
        )
    if missing := [name for name in undefined if name not in given]:
        example = ",".join(f"{name}=VALUE" for name in missing)
        raise _RefusalError(
            f"it gives no value for {', '.join(missing)}", f"Pass --const {example} (in Python, constants=)."
        )
    defined, _ = stormpy.instantiate_constants(parsed, ",".join(f"{name}={given[name]}" for name in given))
    _check_rational(
        str(defined), Path(request["file"]).read_text(encoding="utf-8") if request["jani"] else ""
    )
    return developer.SymbolicModelDescription(defined), transient


def _check_rational(printed: str, jani: str) -> None:
    """Storm takes these through floats, even in its exact mode. It has already rounded pi and e in `printed`."""
    function = re.search(r'\b(log|sin|cos)\(|"op": "(log|sin|cos)"', printed)
    if found := function or re.search(r'"constant"\s*:\s*"([^"]*)"', jani):
        raise _RefusalError(
            f"it uses {found[1] or found[2]}, which Storm cannot compute exactly",
            "Write the value as a decimal or a fraction.",
        )


def _built(description: Any, request: dict[str, Any]) -> Any:
    options = stormpy.BuilderOptions()
    options.set_build_all_reward_models()
    options.set_build_state_valuations()
    options.set_build_choice_labels()
    options.set_exploration_checks()  # Without them, a variable that leaves its range wraps round.
    exploration = developer.ExplicitModelBuilderOptions[stormpy.Rational]()
    exploration.exploration_state_limit = request["max_states"] + 1
    exploration.fix_deadlocks = True
    return developer.build_sparse_model[stormpy.Rational](description, options, exploration)


def _rewards(model: Any, name: str | None) -> Any:
    names = sorted(model.reward_models)
    fix = f"Pass --rewards with one of {', '.join(map(repr, names))}." if names else "Leave out --rewards."
    if name is None and len(names) > 1:
        raise _RefusalError(f"it has {len(names)} reward structures", fix)
    if name is not None and name not in names:
        raise _RefusalError(f"it has no reward structure {name!r}", fix)
    if not names:
        return None
    name = names[0] if name is None else name
    own = model.reward_models[name]
    if own.has_transition_rewards:
        raise _RefusalError("it has rewards on pairs of states", "Put them on states or actions.")
    return {
        "name": name,
        "states": list(map(str, own.state_rewards)) if own.has_state_rewards else None,
        "choices": list(map(str, own.state_action_rewards)) if own.has_state_action_rewards else None,
    }


def _reply(request: dict[str, Any]) -> dict[str, Any]:
    description, transient = _described(request)
    model = _built(description, request)
    for what, count in (("states", model.nr_states), ("transitions", model.nr_transitions)):
        if count > request[f"max_{what}"]:
            return {"limit": f"it has more than {request[f'max_{what}']:,} {what}"}
    rewards, valuations, matrix = (
        _rewards(model, request["rewards"]),
        model.state_valuations,
        model.transition_matrix,
    )
    labels = model.choice_labeling if model.has_choice_labeling() else None
    return {
        "rewards": rewards,
        "variables": {
            each.name: [
                own if isinstance(own, int) else str(own) for own in valuations.get_values_states(each)
            ]
            for each in valuations.get_all_variables()
            if each.name not in transient
        },
        "first_choices": list(model.nondeterministic_choice_indices),
        "labels": [
            "" if labels is None else "+".join(sorted(labels.get_labels_of_choice(choice)))
            for choice in range(model.nr_choices)
        ],
        "laws": [
            [(entry.column, str(entry.value)) for entry in matrix.get_row(choice)]
            for choice in range(model.nr_choices)
        ],
        "initial": list(model.initial_states),
        "deadlocks": model.labeling.get_states("deadlock").get_number_of_set_bits(),
    }


def _main() -> None:
    request = json.load(sys.stdin)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _, hard = resource.getrlimit(resource.RLIMIT_CPU)
    seconds = request["max_seconds"]
    resource.setrlimit(resource.RLIMIT_CPU, (seconds if hard < 0 else min(seconds, hard), hard))
    try:
        reply = _reply(request)
    except _RefusalError as refusal:
        reply = {"refusal": refusal.args}
    except (RuntimeError, ValueError, IndexError) as error:  # What Storm's exceptions become.
        reply = {"storm": str(error)}
    Path(request["reply"]).write_text(json.dumps(reply), encoding="utf-8")


if __name__ == "__main__":
    _main()
