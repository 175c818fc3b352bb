"""From a file to its blocks, by pyRDDLGym's grammar.

The grammar is left as it is, so precedence is pyRDDLGym's. Some of its actions are replaced, because
they forget line numbers, let a repeated section overwrite the first, or print.
"""

import copy
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

from pacmdp.formats.files import reading
from pacmdp.formats.rddl.limits import MAX_CHARACTERS
from pacmdp.formats.rddl.syntax import Block, Entry, Tree, operation
from pacmdp.formats.rddl.tokens import tokens
from pacmdp.reference.errors import LimitError, MissingExtraError, ModelError, located, quoted
from pacmdp.reference.exact import show

_STATEMENTS = {"type_def", "pvar_def", "cpf_def", "objects_def", "pvar_inst_def"}
_DRAWS = {"Bernoulli", "KronDelta", "DiracDelta"}


def parse(path: Path) -> list[Block]:
    """The blocks of one file."""
    # Published domains have Latin-1 bytes in their comments. Anywhere else the lexer refuses them.
    with reading(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise LimitError(str(path), f"it has more than {MAX_CHARACTERS:,} characters", "Use a smaller file.")
    try:
        shared_lexer, shared_parser = _grammar()
    except ImportError:
        raise MissingExtraError.of("rddl", "pyRDDLGym", str(path)) from None
    lexer, parser = shared_lexer.clone(), copy.copy(shared_parser)
    lexer.input(text)
    lexer.lineno, lexer.path = 1, path
    stream = tokens(lexer)

    def next_token() -> Any:
        with located(str(path)):
            return next(stream, None)

    parser.errorfunc = partial(_refuse_token, path)
    blocks: list[Block] = parser.parse(lexer=lexer, tokenfunc=next_token, tracking=True)
    return blocks


@cache
def _grammar() -> tuple[Any, Any]:
    from ply import yacc
    from pyRDDLGym.core.parser.parser import RDDLParser

    original = RDDLParser()
    original.build(write_tables=False, debug=False, errorlog=yacc.NullLogger())
    actions: dict[str, Callable[[Any], object]] = {
        "rddl": lambda parts: parts[1],
        "rddl_block": _blocks,
        "domain_block": _block,
        "nonfluent_block": _block,
        "instance_block": _block,
        "policy_block": _block,
        "domain_list": _sections,
        "nonfluent_list": _sections,
        "instance_list": _sections,
        "term_list_item": _expression,
        "expr": _expression,
        "pyfunction_expr": lambda parts: (f"the external function ${parts[2]}",),
        "randomvector_expr": lambda parts: Tree("unsupported", parts[1], _place(parts)),
    }
    for production in original._parser.productions:
        if production.name in actions:
            production.callable = partial(_reduce, actions[production.name])
        elif production.name in _STATEMENTS:
            production.callable = partial(_statement, production.callable)
    lexer = original.lexer._lexer
    # The original rule for a newline counts on the shared lexer, and not on its clone.
    for _, rules in lexer.lexre:
        rules[:] = [(_count_lines, "newline") if rule and rule[1] == "newline" else rule for rule in rules]
    return lexer, original._parser


def _count_lines(token: Any) -> None:
    token.lexer.lineno += len(token.value)


def _refuse_token(path: Path, token: Any) -> NoReturn:
    if token is None:
        raise ModelError(str(path), "the file ends inside a block", "Close every bracket and block.")
    text = token.value if isinstance(token.value, str) else show(token.value)
    fix = "Look there and just before for a missing ';' or bracket, or a misspelt keyword."
    if token.type == "INTEGER":
        fix += " A discount needs a decimal point."
    raise ModelError(f"{path}: line {token.lineno}", f"there is a syntax error at {quoted(text)}", fix)


def _place(parts: Any, position: int = 1) -> str:
    return f"{parts.lexer.path}: line {parts.lineno(position)}"


def _reduce(action: Callable[[Any], object], parts: Any) -> None:
    parts[0] = action(parts)


def _statement(original: Callable[[Any], None], parts: Any) -> None:
    original(parts)
    parts[0] = Entry(parts[0], _place(parts))


def _blocks(parts: Any) -> list[Block]:
    blocks: list[Block] = parts[1] or []
    blocks += parts[2:]
    return blocks


def _block(parts: Any) -> Block:
    if parts[1] == "policy":
        raise ModelError(_place(parts), "a policy block is not supported", "Remove it.")
    return Block(parts[1], parts[2], parts[len(parts) - 2], _place(parts))


def _sections(parts: Any) -> dict[str, Entry]:
    sections: dict[str, Entry] = parts[1] or {}
    for key, content in parts[2:]:
        if key in sections:
            raise ModelError(
                _place(parts, 2), f"it repeats the section at {sections[key].place}", "Merge the two."
            )
        sections[key] = Entry(content, _place(parts, 2))
    return sections


def _expression(parts: Any) -> Tree:
    rule, place = parts.slice[1].type, _place(parts)
    if rule == "group_expr":
        grouped: Tree = parts[1]
        return grouped
    head, body = parts[1][0], parts[1][-1]
    if rule in ("quantifier_expr", "aggregation_expr", "argmaxmin_expr"):
        return _aggregate(head, body[:-1], body[-1], place)
    if rule == "randomvar_from_pvar_expr":
        return _aggregate(body[0].removesuffix("(p)"), body[1][:-1], body[1][-1][0], place)
    if head in ("number", "boolean"):
        return Tree("constant", "", place, value=body)
    if head == "pvar_expr":
        # A name with its arguments is a leaf, unless they have arguments of their own.
        arguments = list(body[1] or ())
        depth = max((1 + each.depth for each in arguments if each.operands), default=0)
        return Tree("name", body[0], place, arguments, depth=depth).within_limit()
    if head == "func" or (head == "randomvar" and body[0] in _DRAWS):
        return Tree("operator", body[0], place).adopt(*body[1])
    if head == "randomvar":
        return _distribution(body[0], body[1], place)
    if head == "switch":
        return _switch(body[0], body[1:], place)
    if head == "if" or rule in ("relational_expr", "boolean_expr", "numerical_expr"):
        return operation(head, list(body), place)
    return Tree("unsupported", head, place)


def _aggregate(name: str, variables: Any, body: Tree, place: str) -> Tree:
    return Tree("aggregate", name, place, variables=tuple(pair for _, pair in variables)).adopt(body)


def _distribution(name: str, arguments: Any, place: str) -> Tree:
    if name not in ("Discrete", "UnnormDiscrete"):
        return Tree("unsupported", f"the distribution {name}", place)
    cases, chances = zip(*(case for _, case in arguments[1:]), strict=True)
    if not all(isinstance(chance, Tree) for chance in chances):
        return Tree("unsupported", "'otherwise'", place)
    return Tree("discrete", name, place, cases=cases, type_name=arguments[0][1]).adopt(*chances)


def _switch(tested: Tree, written: Any, place: str) -> Tree:
    if any(kind == "case" and case[0].operands for kind, case in written):
        return Tree("unsupported", "a case that is not a single value", place)
    cases, branches = zip(
        *((case[0].text, case[1]) if kind == "case" else (None, case) for kind, case in written), strict=True
    )
    return Tree("switch", "switch", place, cases=cases).adopt(tested, *branches)
