"""Routes and lessons for a notebook, with their mathematics set."""

from collections.abc import Iterable, Iterator
from html import escape

from sympy import Sum
from sympy.printing.latex import LatexPrinter

from pacmdp.api.explain import Explanation
from pacmdp.api.verify import ClaimResult, Verification
from pacmdp.bounds import symbols
from pacmdp.bounds.route import Definition, Route
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.render.bound_latex import SYMBOL_NAMES
from pacmdp.render.explanation import COPY_ONLY
from pacmdp.render.mathematics import html_formula, html_text, terminal_text
from pacmdp.render.text import blocks, paragraph
from pacmdp.render.verification import verification_text
from pacmdp.render.work_text import formula_text


class _EquationPrinter(LatexPrinter):  # type: ignore[misc]
    def _print_Sum(self, total: Sum) -> str:
        return rf"\sum_{{i}} \left({self._print(total.function)}\right)"


def preformatted(text: str) -> str:
    """`text` as it is. A wide table scrolls, so that no number is wrapped."""
    return f'<pre style="white-space:pre;overflow-x:auto;line-height:1.3">{escape(text)}</pre>'


def _route_heading(route: Route) -> str:
    basis = route.basis if route.guaranteed else "shape only, no guarantee"
    return f"{ALGORITHMS[route.algorithm].title}, {route.name} route ({basis})"


def _route_note(route: Route) -> str:
    note = "Rewards are scaled to [0, 1]."
    if route.defines(symbols.r_i):
        note += r" $m_i$ is the least positive integer with $m_i \geq r_i$."
    if route.defines(symbols.b_max):
        note += r" The bonus $\beta_i / \sqrt{m_i}$ must stay below $b_{\max}$."
    return note


def route_text(route: Route) -> str:
    """Each step on a line, above its meaning."""
    steps = (
        f"  {step.symbol} = {formula_text(step.expression)}\n{paragraph(f'{step.meaning} [{step.claim}]', ' ' * 6)}"
        for step in route.steps
    )
    return blocks([_route_heading(route), "\n".join(steps), paragraph(terminal_text(_route_note(route)))])


def _equation(step: Definition) -> str:
    printer = _EquationPrinter({"symbol_names": SYMBOL_NAMES, "ln_notation": True})
    return html_formula(f"{printer.doprint(step.symbol)} = {printer.doprint(step.expression)}")


def route_html(route: Route) -> str:
    """Each step as an equation, under its meaning and the claim that justifies it."""
    steps = (
        f"<li>{escape(step.meaning)} (<code>{escape(step.claim)}</code>)"
        f'<div style="overflow-x:auto;padding:0.5em">{_equation(step)}</div></li>'
        for step in route.steps
    )
    return f"<h4>{escape(_route_heading(route))}</h4><ol>{''.join(steps)}</ol><p>{html_text(_route_note(route))}</p>"


def claim_text(claim: ClaimResult) -> str:
    """One claim, as `pacmdp verify` reports it."""
    return verification_text(Verification((claim,), effort=1, seed=0), detailed=True)


def _list(tag: str, items: Iterable[str]) -> str:
    return f"<{tag}>{''.join(f'<li>{item}</li>' for item in items)}</{tag}>"


def _labelled(label: str, body: str) -> str:
    return f"<p><b>{escape(label)}.</b> {body}</p>"


def _lesson(found: Explanation) -> Iterator[str]:
    claim = found.claim
    yield f"<h3>{escape(f'{claim.id}: {claim.title} ({claim.status})')}</h3>"
    yield _labelled("Statement", escape(claim.statement)) + _list("ul", map(escape, claim.hypotheses))
    if found.formula:
        yield html_formula(found.formula)
    yield _labelled("Idea", html_text(found.idea))
    if found.steps:
        yield _labelled("Proof", "") + _list("ol", map(html_text, found.steps))
    if example := found.example:
        says = escape(f"{example.left} {example.relation} {example.right}")
        inputs = f"<code>{escape(example.inputs)}</code>"
        yield _labelled("Worked example", f"{escape(example.statement)} On {inputs} it says {says}.")
    if found.tight:
        yield _labelled("Tight case", html_text(found.tight))
    for each in found.errata:
        printed = f"False: {each.printed} {COPY_ONLY * each.copy_only}"
        yield _labelled(f"Erratum {each.name}", escape(each.title))
        yield _list(
            "ul", map(escape, [printed, f"Case: {each.counterexample}", f"Repaired: {each.repaired}"])
        )


def _context(found: Explanation) -> Iterator[str]:
    claim = found.claim
    yield _labelled("Basis", escape(claim.basis))
    outcome = "no check failed, which is not a proof" if claim.passed else "a check FAILED"
    yield f"<details><summary>Evidence: {outcome}</summary>{preformatted(claim_text(claim))}</details>"
    for label, ids in {"Uses": claim.uses, "Used by": found.used_by}.items():
        if ids:
            yield _labelled(label, escape(", ".join(ids)))
    if exercise := found.exercise:
        yield _labelled("Exercise", f"{html_text(exercise.task)} Edit these numbers, which do not work yet:")
        yield preformatted(f"pacmdp.mark_exercise({claim.id!r}, {exercise.start!r})")
        yield f"<details><summary>Hint</summary>{escape(exercise.hint)}</details>"


def explanation_html(found: Explanation) -> str:
    """From the statement to the exercise. The evidence and the hint are folded away."""
    return "".join([*_lesson(found), *_context(found)])
