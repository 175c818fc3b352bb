"""Our lessons' text, with LaTeX between dollar signs, for a terminal and for a web page."""

import html
import re
from functools import cache
from typing import Any

from latex2mathml.converter import convert
from pylatexenc import latex2text

_TERMINAL_FORMS = {
    r"\lVert": "||",
    r"\rVert": "||",
    r"\Vert": "||",
    r"\Pr": "P",
    r"\mid": "|",
    r"^\prime": "'",
}
_GREEK = "alpha beta gamma delta epsilon zeta theta kappa lambda pi rho Theta"
_ASCII_FORMS = [("<=", "≤"), (">=", "≥"), (r"sqrt(?=\()", "√")] + [
    (rf"(?<![A-Za-z]){name}(?![A-Za-z])", html.unescape(f"&{name};")) for name in _GREEK.split()
]


def _fraction(node: Any, l2tobj: latex2text.LatexNodes2Text) -> str:
    above, below = (l2tobj.nodelist_to_text([part]).strip() for part in node.nodeargd.argnlist)
    return "/".join(part if re.fullmatch(r"[\w|]+", part) else f"({part})" for part in (above, below))


@cache
def _converter() -> latex2text.LatexNodes2Text:
    context = latex2text.get_default_latex_context_db()
    context.add_context_category("pacmdp", macros=[latex2text.MacroTextSpec("frac", _fraction)], prepend=True)
    return latex2text.LatexNodes2Text(context, strict_latex_spaces="based-on-source")


def terminal_formula(latex: str) -> str:
    """Unicode on one line. A long exponent or subscript keeps its brackets."""
    for macro, text in _TERMINAL_FORMS.items():
        latex = latex.replace(macro, text)
    bracketed = re.sub(r"([\^_])\{((?:[^{}]|\{[^{}]*\}){2,})\}", _script, latex)
    return " ".join(re.sub("([≤≥⇒⟶·])", r" \1 ", _converter().latex_to_text(bracketed)).split())


def _script(match: re.Match[str]) -> str:
    one_word = re.fullmatch(r"\\(mathrm\{\w+\}|\w+)", match[2])
    return match[0] if one_word else f"{match[1]}({match[2]})"


def terminal_text(text: str) -> str:
    """Prose with its formulas in Unicode."""
    return "".join(terminal_formula(part) if k % 2 else part for k, part in enumerate(text.split("$")))


def html_formula(latex: str, *, block: bool = True) -> str:
    """MathML, which browsers set with no script and no download."""
    return str(convert(latex, display="block" if block else "inline"))


def html_text(text: str) -> str:
    """Escaped prose with its formulas in MathML."""
    parts = enumerate(text.split("$"))
    return "".join(html_formula(part, block=False) if k % 2 else html.escape(part) for k, part in parts)


def html_ascii_mathematics(text: str) -> str:
    """The ledger's plain prose, escaped, with its Greek letters, relations and simple scripts set."""
    for pattern, replacement in _ASCII_FORMS:
        text = re.sub(pattern, replacement, text)
    return re.sub(
        r"(?<=\w)_([^\W_]+)", r"<sub>\1</sub>", re.sub(r"\^([^\W_]+)", r"<sup>\1</sup>", html.escape(text))
    )
