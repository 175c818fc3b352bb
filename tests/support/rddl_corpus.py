"""The domains of rddlrepository, and pyRDDLGym's own reading of them."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ply import yacc
from pyRDDLGym.core.compiler.model import RDDLLiftedModel
from pyRDDLGym.core.parser.parser import RDDLParser
from pyRDDLGym.core.parser.reader import RDDLReader

ARCHIVE = Path(find_spec("rddlrepository").origin).parent / "archive"


@cache
def original_parser():
    parser = RDDLParser()
    parser.build(write_tables=False, debug=False, errorlog=yacc.NullLogger())
    return parser


def lifted(domain, instance):
    """pyRDDLGym ignores state-action-constraints. As preconditions, its simulator evaluates them."""
    tree = original_parser().parse(RDDLReader(domain, instance).rddltxt)
    tree.domain.preconds = [*tree.domain.preconds, *tree.domain.constraints]
    return RDDLLiftedModel(tree)


def with_rational_exp(domain, folder):
    """Wildfire with exp replaced by a power that agrees with it to fifteen digits."""
    path = folder / "domain.rddl"
    path.write_text(domain.read_text().replace("exp[4.5 -", "90.01713130052181 * pow[2.718281828459045, -"))
    return path
