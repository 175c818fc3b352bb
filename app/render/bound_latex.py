"""--latex: the table of bounds and the recommended route's formulas. It needs only amsmath."""

import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from sympy import latex

from pacmdp.api.bound import BoundResult
from pacmdp.bounds import formula, symbols
from pacmdp.bounds.records import AlgorithmBound
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.reference.exact import show, show_count
from pacmdp.render.bound_text import (
    basis_text,
    factor_kinds,
    labelled_conditions,
    notes,
    sample_size_text,
    settings_line,
)
from pacmdp.render.text import printable

_ESCAPES = str.maketrans(
    {each: "\\" + each for each in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_MATHEMATICS = {r"beta\_i": r"$\beta_i$", r"m\_i": "$m_i$", r"d\_i": "$d_i$", "Vmax": r"$V_{\max}$"} | {
    name: f"$\\{name}$" for name in ("epsilon", "delta")
}
_POWERS = re.compile(r"\b\d[\d.]*e[-+]\d+")
SYMBOL_NAMES = {
    symbols.mistakes: r"\mathrm{mistakes}",
    symbols.b_min: r"b_{\min}",
    symbols.b_max: r"b_{\max}",
}


def bound_latex(result: BoundResult) -> str:
    """A fragment to paste into a document."""
    lines = [f"% {printable(settings_line(result))}", *_table(result)]
    # In someone else's paper, "our own proof" would otherwise read as theirs.
    lines.append(_escaped(f"Computed by pacmdp {result.version}; ``our'' and ``us'' refer to that project."))
    lines += map(_prose, notes(result))
    for own in result.algorithms.values():
        row = ALGORITHMS[own.algorithm].title + (f", {own.recommended} route" if own.recommended else "")
        shown = own.conditions if own.recommended else ()
        lines += ["", rf"\textbf{{{row}.}}", _prose(own.guarantee)]
        lines += [*map(_prose, [*shown, *labelled_conditions([own], shown)]), *_formulas(own)]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES).replace("--", "-{}-")


def _prose(text: str) -> str:
    """Our own sentences, with their symbols set as mathematics."""
    escaped = _escaped(text)
    for word, symbol in _MATHEMATICS.items():
        escaped = escaped.replace(word, symbol)
    return _POWERS.sub(lambda found: f"${_number(found[0])}$", escaped)


def _number(text: str) -> str:
    mantissa, _, exponent = text.replace(",", r"\,").partition("e")
    return mantissa + (rf" \cdot 10^{{{int(exponent)}}}" if exponent else "")


def _cell(value: int | Fraction | None) -> str:
    if value is None:
        return "--"
    return f"${_number(show_count(value) if isinstance(value, int) else show(value))}$"


def _table(result: BoundResult) -> Iterator[str]:
    rows = [["algorithm", "route", "factors", "$m_i$", r"$\beta_i$", r"$\epsilon$", "mistakes", "basis"]]
    for name, own in result.algorithms.items():
        for route in own.routes.values():
            kinds = [
                [
                    _prose(label) if label.startswith("d_i = ") else _escaped(label) or "--",
                    f"${_number(sample_size_text(m))}$",
                    _cell(beta),
                ]
                for label, m, beta in factor_kinds(route)
            ] or [["--"] * 3]
            epsilon = (
                "--" if result.epsilon else _cell(route.epsilon) if route.epsilon is not None else "none"
            )
            rows.append(
                [
                    ALGORITHMS[name].title,
                    route.route,
                    *kinds[0],
                    epsilon,
                    _cell(route.mistakes),
                    basis_text(route),
                ]
            )
            rows += [["", "", *kind, "", "", ""] for kind in kinds[1:]]
    kept = [k for k, column in enumerate(zip(*rows, strict=True)) if set(column[1:]) - {"", "--"}]
    heading, *body = (" & ".join(row[k] for k in kept) + r" \\" for row in rows)
    yield r"\begin{center}\footnotesize\setlength{\tabcolsep}{3pt}"
    # A table wider than the text then spills evenly into both margins.
    yield r"\makebox[\linewidth]{%"
    yield rf"\begin{{tabular}}{{{''.join('lllrrrrl'[k] for k in kept)}}}"
    yield from (heading, r"\hline", *body, r"\end{tabular}}", r"\end{center}")


def _formulas(own: AlgorithmBound) -> Iterator[str]:
    if own.best is None or not own.best.work:
        return
    route = formula(own.algorithm, own.best.route)
    inputs = ", ".join(
        f"${latex(line.symbol, symbol_names=SYMBOL_NAMES)} = "
        + (_number(show(line.value.low)) if line.value else r"\infty")
        + "$"
        for line in own.best.work
        if line.claim == "input"
    )
    if kinds := Counter((factor.values, factor.components) for factor in own.best.structure.factors):
        sizes = (
            rf"${count} \times ({_number(show_count(d))}, {_number(show_count(N))})$"
            for (d, N), count in kinds.items()
        )
        yield f"The factors have $(d_i, N_i)$ = {', '.join(sizes)}."
    yield f"With the rewards mapped from ${own.reward_range}$ to $[0, 1]$, the inputs are {inputs}, and"
    steps = []
    for step in route.steps:
        left, right = (latex(side, symbol_names=SYMBOL_NAMES) for side in (step.symbol, step.expression))
        steps.append(f"  {left} &= {right}")
        if step.symbol == symbols.r_i:
            steps.append(r"  m_{i} &\ge \max(1, r_{i})")
    yield from (r"\begin{align*}", " \\\\\n".join(steps), r"\end{align*}")
