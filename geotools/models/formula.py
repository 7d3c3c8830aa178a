"""Read a formula. formulaic expands its terms, and nothing in it is run as Python."""

import ast
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from keyword import iskeyword

from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser.algos import tokenize

from geotools.core.errors import InputError, listing
from geotools.models.expressions import FUNCTIONS, Call, Expression, Variable

_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
# These stand for a term or a response of their own kind, and take settings by keyword.
_SPECIAL = ("C", "s", "rw", "field", "offset", "cbind")
_OF_ONE_VALUE = (*FUNCTIONS, "I", "scale", "center")
_GROUPING = "_grouping_"


@dataclass(frozen=True)
class Piece:
    """One factor of a term, as it is written and as an expression with any settings."""

    name: str
    expression: Expression
    settings: dict[str, Expression] = field(default_factory=dict)

    @property
    def special(self) -> str | None:
        function = getattr(self.expression, "function", None)
        return function if function in _SPECIAL else None


@dataclass(frozen=True)
class Grouping:
    """Such as ``(1 + x | site:year)``."""

    by: list[Piece]
    intercept: bool
    slopes: list[list[Piece]]
    correlated: bool


@dataclass(frozen=True)
class Parsed:
    response: Piece
    terms: list[list[Piece]]
    groupings: list[Grouping]


def parse(formula: str) -> Parsed:
    """Return a formula's parts, with each term as the pieces that it multiplies.

    >>> [[piece.name for piece in term] for term in parse("y ~ a * log(b) + (1 | g)").terms]
    [['a'], ['log(b)'], ['a', 'log(b)']]
    """
    names = _Names()
    try:
        return _parsed(names.hidden(formula), names)
    except (FormulaicError, SyntaxError, RecursionError) as error:
        reason = (error.msg if isinstance(error, SyntaxError) else str(error)).splitlines()[0]
        reason = names.shown(reason.split(". ")[0])
        raise InputError(f"The formula {formula!r} cannot be read: {reason}") from None


class _Names:
    """Stands in for the names that Python would refuse or respell, such as class and µg."""

    def __init__(self) -> None:
        self._written: list[str] = []

    def hidden(self, formula: str) -> str:
        return re.sub(r"""'.*?'|".*?"|`.*?`|[^\W\d][\w.]*""", self._stand_in, formula)

    def shown(self, text: str) -> str:
        return re.sub(r"\b_name(\d+)_\b", lambda found: self._written[int(found[1])], text)

    def column(self, text: str) -> str:
        return self.shown(text).strip("`")

    def _stand_in(self, found: re.Match[str]) -> str:
        word = found[0]
        is_plain = word.isascii() and not (iskeyword(word) or word.startswith(("`", "_")))
        if is_plain or word[0] in "'\"":
            return word
        if word not in self._written:
            self._written.append(word)
        return f"_name{self._written.index(word)}_"


def _parsed(formula: str, names: _Names) -> Parsed:
    groupings: list[Grouping] = []
    # formulaic gives the bar another meaning, so each grouping is read apart from the rest.
    for start, bar, end, symbol in reversed(list(_bars(formula))):
        intercept, slopes = _terms(Formula(formula[start + 1 : bar]), names)
        nested = _terms(Formula(formula[bar + len(symbol) : end]), names)[1]
        if not nested:
            raise InputError("A grouped effect names its groups after the bar, as in '(1 | site)'.")
        groupings[:0] = [Grouping(by, intercept, slopes, symbol == "|") for by in nested]
        formula = formula[:start] + _GROUPING + formula[end + 1 :]
    sides = Formula(formula)
    responses = _terms(sides.lhs, names)[1] if hasattr(sides, "lhs") else []
    if [len(term) for term in responses] != [1]:
        raise InputError("A formula has one response before its '~', as in 'count ~ forest'.")
    intercept, terms = _terms(sides.rhs, names)
    if not intercept:
        raise InputError("Every model has an intercept. Take the '0' or '- 1' out of the formula.")
    terms = [term for term in terms if [piece.name for piece in term] != [_GROUPING]]
    for piece in (piece for term in terms if len(term) > 1 for piece in term):
        if piece.name == _GROUPING or piece.special not in (None, "C"):
            what = "A grouped effect" if piece.name == _GROUPING else repr(piece.name)
            raise InputError(f"{what} cannot be part of an interaction. Add it with '+'.")
    return Parsed(responses[0][0], terms, groupings)


def _bars(formula: str) -> Iterator[tuple[int, int, int, str]]:
    """Yield the places of each grouping's brackets and bar, and the bar itself."""
    opened: list[int] = []
    bar = None
    for token in tokenize(formula):
        kind, place = token.kind and token.kind.value, token.source_start or 0
        text = token.token
        if kind == "context" and text == "(":
            opened.append(place)
        elif kind == "operator" and text in ("|", "||"):
            if not opened or bar:
                raise InputError("Give each grouped effect its own brackets, as in '(1 | site)'.")
            bar = len(opened), place, text
        elif kind == "context" and text == ")" and opened:
            if bar and bar[0] == len(opened):
                yield opened[-1], bar[1], place, bar[2]
                bar = None
            opened.pop()


def _terms(side: Formula, names: _Names) -> tuple[bool, list[list[Piece]]]:
    """Return whether one side of a formula has an intercept, and its other terms."""
    terms = [term.factors for term in side if str(term) != "1"]
    pieces = [[_piece(f.expr, f.eval_method.value, names) for f in factors] for factors in terms]
    return len(terms) < len(side), pieces


def _piece(source: str, kind: str, names: _Names) -> Piece:
    text = names.shown(source)
    if kind == "lookup":
        return Piece(names.column(source), Variable(names.column(source)))
    if kind == "literal":
        raise InputError(f"The formula has a bare {text}. Put arithmetic in I(), as in 'I(2 * x)'.")
    reader, node = _Reader(text, names), ast.parse(source, mode="eval").body
    if isinstance(node, ast.Call) and (function := _function(node)) in _SPECIAL:
        settings = {str(given.arg): reader.read(given.value) for given in node.keywords}
        return Piece(text, Call(function, [reader.read(given) for given in node.args]), settings)
    return Piece(text, reader.read(node))


def _function(node: ast.Call) -> str:
    name = re.sub(r"^(np|numpy)\.", "", ast.unparse(node.func))
    return "C" if name == "factor" else name


@dataclass(frozen=True)
class _Reader:
    """Turns Python's syntax tree into an expression, and refuses all but arithmetic."""

    text: str
    names: _Names

    def read(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(str(value)):
                return value
            case ast.Constant(int(value) | float(value)):
                return float(value)
            case ast.Name() | ast.Attribute() if re.fullmatch(r"[\w.]+", name := ast.unparse(node)):
                return math.pi if name == "np.pi" else Variable(self.names.column(name))
            case ast.UnaryOp(ast.USub(), operand):
                inner = self.read(operand)
                return -inner if isinstance(inner, float) else Call("-", [0.0, inner])
            case ast.BinOp(
                ast.Name() | ast.Attribute() | ast.Call() as left,
                ast.BitXor(),
                ast.Constant() as right,
            ):
                return Call("**", [self.read(left), self.read(right)])
            case ast.BinOp(op=ast.BitXor()):
                # Python reads 2 * x^2 as (2 * x)^2.
                raise InputError(f"In {self.text!r}, write a power with ** and not with ^.")
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
                type(op) in _OPERATORS
            ):
                return Call(_OPERATORS[type(op)], [self.read(left), self.read(right)])
            case ast.Call(_, [argument], []) if (function := _function(node)) in _OF_ONE_VALUE:
                inner = self.read(argument)
                return inner if function == "I" else Call(function, [inner])
        raise InputError(
            f"The formula's {self.text!r} is not understood. A formula takes arithmetic and "
            f"{listing([*_OF_ONE_VALUE, *_SPECIAL], 30)}. Make anything else a column first."
        )
