"""The mistake bounds of PEL and D-PEL."""

from fractions import Fraction

from pacmdp.bounds import symbols
from pacmdp.bounds.evaluation import Evaluator, Values
from pacmdp.bounds.records import Question, RouteBound
from pacmdp.bounds.route import Route


def count_mistakes(route: Route, question: Question, epsilon: Fraction) -> RouteBound:
    """The policy-mistake bound of `route`."""
    assert route.premises.tester is not None
    sizes = route.premises.tester.tested_sets(question.structure.parameter_sets)
    wrong_values = sum(sizes) - len(sizes)
    # With one parameter the agent is optimal from the start. A formula in log(k) has no value there.
    if epsilon >= question.value_span or (wrong_values == 0 and route.reads(symbols.k)):
        return RouteBound(route.name, route.basis, epsilon, 0)
    inputs: Values = {
        symbols.gamma: question.gamma,
        symbols.epsilon: question.unit_epsilon(epsilon),
        symbols.delta: question.delta,
        symbols.S: sum(sizes),
        symbols.k: wrong_values,
        symbols.b_min: question.b_min,
    }
    at = Evaluator(route, inputs, max_bits=question.max_bits)
    work = at.input_lines() + at.step_lines(route.steps)
    mistakes = at.integer(symbols.mistakes)
    return RouteBound(route.name, route.basis, epsilon, mistakes, settled=not at.unsettled, work=tuple(work))
