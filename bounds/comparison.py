"""Every route of an algorithm on one model, side by side, and the one to recommend."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from pacmdp.bounds import guarantee, symbols
from pacmdp.bounds.catalogue import routes_of
from pacmdp.bounds.facts import ModelFacts, has_sample_sizes
from pacmdp.bounds.records import AlgorithmBound, Question, RouteBound, Unstructured
from pacmdp.bounds.route import Route
from pacmdp.bounds.route_numbers import invert, mistakes_only, numbers_of
from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.algorithms.pel import PEL
from pacmdp.reference.algorithms.strehl import FRmax
from pacmdp.reference.errors import InputError, ModelError
from pacmdp.reference.exact import whole
from pacmdp.reference.intervals import MAX_BITS
from pacmdp.reference.settings import PerFactor, per_factor

# A flat model can have thousands of digits in its bound, and only its size is of interest.
_COMPARISON_BITS = 1024
_FLAT_TITLES: dict[type[Algorithm], str] = {FRmax: "flat R-max"}


def rank(found: RouteBound) -> tuple[Fraction, int]:
    """The least epsilon is best, and then the fewest mistakes. Choosing is free, because it uses no data."""
    return found.epsilon or Fraction(0), found.mistakes or 0


def best_of(routes: Iterable[RouteBound]) -> RouteBound | None:
    """The best of those with a guarantee."""
    return min((each for each in routes if each.guaranteed), key=rank, default=None)


class Comparison:
    """The routes at one setting. With `m` and no `epsilon`, each gives the least epsilon that `m` guarantees."""

    def __init__(
        self,
        facts: ModelFacts,
        gamma: Fraction,
        delta: Fraction,
        epsilon: Fraction | None,
        m: PerFactor | None = None,
        max_bits: int = MAX_BITS,
    ) -> None:
        self._facts, self._gamma, self._delta = facts, gamma, delta
        self._epsilon, self._m, self._max_bits = epsilon, m, max_bits

    def of(self, algorithm: type[Algorithm]) -> AlgorithmBound:
        """The numbers of each route that applies. If none does, raises the reason why the first does not."""
        asked, left_out = self._questions(algorithm)
        if not asked:
            raise next(iter(left_out.values()))
        routes = {route.name: self._answer(route, question) for route, question in asked}
        best = best_of(each for each in routes.values() if not each.given_unknown_means)
        first, question = asked[0]
        sizes, tester = question.structure, first.premises.tester
        sets = tester.tested_sets(sizes.parameter_sets) if tester else ()
        distances = [own.b_min for route, own in asked if route.reads(symbols.b_min)]
        return AlgorithmBound(
            algorithm=algorithm.name,
            structure=sizes,
            n=len(sets) or sizes.n,
            N=sum(sets) or sizes.N,
            reward_range=question.scale,
            routes=routes,
            recommended=None if best is None else best.route,
            guarantee=guarantee.sentence(algorithm, question, best, flat=self._facts.flat)
            if best
            else guarantee.why_none_is_recommended(algorithm, question, routes.values()),
            conditions=(best or routes[first.name]).conditions,
            notes=tuple(self._notes(algorithm, question, routes, left_out)),
            b_min=next(iter(distances), None),
            uses_b_min=bool(distances),
            left_out=left_out,
        )

    def question(self, route: Route) -> Question:
        """What `route` needs of the model. Raises an `InputError` if that cannot be had."""
        facts, premises, b_min = self._facts, route.premises, None
        if premises.tester:
            sizes = facts.parameter_sets()
        else:
            sizes = facts.factors() if premises.knows_mean_rewards else facts.supports
        scale = facts.scale(means=premises.knows_mean_rewards)
        if premises.tester and route.reads(symbols.b_min):
            b_min = facts.b_min(joint=not premises.tester.decomposed)
        can_terminate = None if facts.problem is None else facts.problem.can_terminate
        return Question(sizes, self._gamma, self._delta, scale, b_min, can_terminate, self._max_bits)

    def _questions(
        self, algorithm: type[Algorithm]
    ) -> tuple[list[tuple[Route, Question]], dict[str, InputError]]:
        if not self._facts.suits(algorithm):
            needs, option = (
                ("state factors", "a model, or --factors")
                if has_sample_sizes(algorithm)
                else (
                    "a family with unknown parameters",
                    "a model whose [parameters] list their values, or --parameters",
                )
            )
            raise ModelError(self._facts.name, f"{algorithm.title} needs {needs}", f"Give {option}.")
        asked, left_out = [], {}
        for route in routes_of(algorithm):
            try:
                question = self.question(route)
                if self._m is not None:
                    self._sample_sizes(question)
            except InputError as error:
                left_out[route.name] = error
            else:
                asked.append((route, question))
        return asked, left_out

    def _sample_sizes(self, question: Question) -> tuple[int, ...]:
        assert self._m is not None
        return per_factor(self._m, question.structure.n, "m", lambda size: whole(size, "m", least=1))

    def _gives_answer_away(self, route: Route) -> bool:
        return route.premises.knows_mean_rewards and self._facts.means_are_unknown

    def _answer(self, route: Route, question: Question) -> RouteBound:
        route = replace(route, basis=guarantee.basis_of(route, question))
        if self._epsilon is None:
            found = invert(route, question, self._sample_sizes(question))
        else:
            found = numbers_of(route, question, self._epsilon)
        return replace(
            found,
            structure=question.structure,
            premises=route.premises,
            conditions=guarantee.conditions(route, question),
            given_unknown_means=self._gives_answer_away(route),
        )

    def _notes(
        self,
        algorithm: type[Algorithm],
        question: Question,
        routes: Mapping[str, RouteBound],
        left_out: Mapping[str, InputError],
    ) -> Iterator[str]:
        if any(each.given_unknown_means for each in routes.values()):
            yield guarantee.UNKNOWN_MEANS
        means = any(
            each.premises.knows_mean_rewards and not each.given_unknown_means for each in routes.values()
        )
        yield from guarantee.range_notes(
            question.scale, self._facts.narrowest_scale(means=means), means=means
        )
        for cause in dict.fromkeys(error.cause for error in left_out.values()):
            *others, last = (name for name, error in left_out.items() if error.cause == cause)
            names = f"{', '.join(others)} or {last}" if others else last
            yield f"There is no {names} route for {algorithm.title}: {cause}."
        if not all(each.settled for each in routes.values()):
            yield "A rounding could not be decided and was taken upwards: the numbers hold, but may not be least."

    def unstructured(self, algorithm: type[Algorithm], own: AlgorithmBound) -> Unstructured | None:
        """The best bound that could be recommended if the structure were ignored, if there is any to ignore."""
        facts, best, epsilon = self._facts, own.best, self._epsilon
        if best is None or epsilon is None or facts.flat:
            return None
        flat = Comparison(
            facts if best.premises.tester else facts.flattened,
            self._gamma,
            self._delta,
            epsilon,
            None,
            _COMPARISON_BITS,
        )
        if best.premises.tester:
            pel = flat.of(PEL).best if own.n > 1 else None
            return None if pel is None else Unstructured(PEL.title, pel.route, pel.mistakes or 0)
        if best.structure.n == 1 and best.structure.N >= facts.flattened.factors().N:
            return None
        counts = [
            (mistakes_only(route, question, epsilon), route.name)
            for route, question in flat._questions(algorithm)[0]
            if route.guaranteed and not self._gives_answer_away(route)
        ]
        if not counts:
            return None
        mistakes, name = min(counts, key=lambda count: count[0])
        title = _FLAT_TITLES.get(algorithm, f"flat {algorithm.title}")
        return Unstructured(title + ("" if facts.actions else " with only one action"), name, mistakes)
