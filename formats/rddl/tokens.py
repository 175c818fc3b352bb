"""pyRDDLGym's tokens, with numbers kept exact and no character skipped."""

import re
from collections.abc import Iterator
from typing import Any, NoReturn

from pacmdp.reference.errors import LimitError, ModelError, quoted
from pacmdp.reference.exact import MAX_CHARACTERS, exact

_EXPONENT = re.compile(r"[eE][-+]?\d+")
_UNDECODABLE = "\N{REPLACEMENT CHARACTER}"


def tokens(lexer: Any) -> Iterator[Any]:
    """The tokens of the text that `lexer` was given."""
    lexer.lexerrorf = _refuse_character
    while token := _next_token(lexer):
        if token.type in ("INTEGER", "DOUBLE"):
            where, text = f"line {token.lineno}", lexer.lexdata[token.lexpos : lexer.lexpos]
            if exponent := _EXPONENT.match(lexer.lexdata, lexer.lexpos):
                raise ModelError(
                    where,
                    f"{quoted(text + exponent[0])} has an exponent, which RDDL's numbers do not allow",
                    "Write it as a plain decimal, such as 0.001.",
                )
            token.value = exact(text, where)
        yield token


def _next_token(lexer: Any) -> Any:
    try:
        return lexer.token()
    except ValueError as error:
        if isinstance(error, ModelError):
            raise
        # The lexer calls int(), which has a limit of its own on digits.
        raise LimitError(
            f"line {lexer.lineno}", "the number has too many digits", f"Use at most {MAX_CHARACTERS}."
        ) from None


def _refuse_character(token: Any) -> NoReturn:
    where, character = f"line {token.lineno}", token.value[0]
    if character in (_UNDECODABLE, "\0"):
        raise ModelError(where, "it is not UTF-8 text", "Save the file as UTF-8.")
    raise ModelError(
        where,
        f"the character {quoted(character)} is not part of RDDL",
        "Write what it means in RDDL's notation; a comment starts with //.",
    )
