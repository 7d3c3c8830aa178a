"""Turn a formula and its table into the engine's terms, and the recipe of their columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any, get_args

import numpy as np
import pandas as pd
import shapely

from geotools.core.errors import InputError, listing
from geotools.core.ground import ground_crs
from geotools.core.rows import Rows
from geotools.models.expressions import (
    Call,
    Expression,
    Variable,
    evaluate,
    is_numeric,
    labels,
    numbers,
    variables,
)
from geotools.models.fields.correlation import Kind
from geotools.models.fields.term import Field, Solver
from geotools.models.formula import Grouping, Parsed, Piece
from geotools.models.recipe import (
    EAST,
    NORTH,
    OFFSET,
    Recipe,
    Span,
    classes,
    is_known,
    located,
    require_columns,
)
from geotools.models.slopes import CorrelatedGrouped
from geotools.models.splines import Smooth
from geotools.models.terms import Grouped, Product, Term
from geotools.models.walks import Walk

MOST_COEFFICIENTS, _MOST_DF = 300, 100
# Each special function's arguments in order, with their defaults; ``...`` marks a required one.
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "C": {"x": ..., "reference": None},
    "s": {"x": ..., "df": 10.0, "period": None, "k": None},
    "rw": {"x": ...},
    "offset": {"x": ...},
    "field": {"kind": "matern", "x": None, "y": None, "solver": "auto"},
    "cbind": {"successes": ..., "failures": ...},
}


@dataclass(frozen=True)
class Statement:
    """A model as the engine takes it. The series have a value for each row of the frame."""

    terms: list[Term]
    recipe: Recipe
    frame: pd.DataFrame
    response: pd.Series
    trials: pd.Series | None
    rows: Rows


def state(parsed: Parsed, table: pd.DataFrame, trials: float | str | None) -> Statement:
    """Leave out the rows that lack a value, and state the model of the others."""
    response, tried = _outcome(parsed.response, trials)
    pieces = [piece for term in parsed.terms for piece in term]
    for grouping in parsed.groupings:
        pieces += [*grouping.by, *(piece for slope in grouping.slopes for piece in slope)]
    fields = [_arguments(piece) for piece in pieces if piece.special == "field"]
    places = [_column(given[axis]) for given in fields for axis in "xy" if given[axis]]
    plain = [piece.expression for piece in pieces if piece.special != "field"]
    names = variables(response, tried or 0.0, *plain, *places)
    require_columns(table, names)
    faults = {f"missing {name}": _is_missing(table[name]) for name in names}
    if any(given["x"] is None for given in fields):
        shapes = located(table).geometry.array
        faults["no position"] = ~np.isfinite(shapely.bounds(shapes)).all(axis=1)
    rows = Rows(len(table))
    table = table[rows.keep(faults)]
    if table.empty:
        raise InputError(f"No row can be used. Left out: {rows.reasons() or 'the table is empty'}.")
    labels_of_rows, table = table.index, table.reset_index(drop=True)
    builder = _Builder(table)
    terms = [*builder.terms(parsed.terms), *(t for g in parsed.groupings for t in builder.of(g))]
    recipe = builder.recipe()
    frame = recipe.applied(table, [*recipe.columns, EAST])
    counts = numbers(evaluate(response, table))
    for name, values in [(parsed.response.name, counts), *frame.items()]:
        if not (known := is_known(values)).all():
            raise InputError(
                f"{str(name).strip()!r} is not a finite number in {(~known).sum():,} rows, first "
                f"in row {labels_of_rows[~known][0]}. Leave them out, or change the formula."
            )
    totals = None if tried is None else numbers(evaluate(tried, table))
    return Statement(terms, recipe, frame, counts, totals, rows)


def _is_missing(values: pd.Series) -> pd.Series:
    return values.isna() if pd.api.types.is_numeric_dtype(values) else labels(values).isna()


def _outcome(piece: Piece, trials: float | str | None) -> tuple[Expression, Expression | None]:
    """Return the count, and the number of trials if there is one."""
    if piece.special is None:
        return piece.expression, None if trials is None else _column(trials)
    if piece.special != "cbind" or trials is not None:
        raise InputError("The response is a column, or cbind(successes, failures) with no trials.")
    given = _arguments(piece)
    return given["successes"], Call("+", list(given.values()))


def _column(given: Any) -> Expression:
    return Variable(given) if isinstance(given, str) else given


def _arguments(piece: Piece) -> dict[str, Any]:
    defaults = _ARGUMENTS[str(piece.special)]
    in_order = getattr(piece.expression, "arguments", ())
    given = defaults | dict(zip(defaults, in_order, strict=False)) | piece.settings
    if len(in_order) > len(defaults) or len(given) > len(defaults) or ... in given.values():
        raise InputError(f"In {piece.name!r}, {piece.special}() takes {listing(defaults)}.")
    return given


class _Builder:
    """Makes terms, and gathers the columns that they read."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table
        self._columns: dict[str, Expression] = {}
        self._groups: list[str] = []
        self._as_classes: list[str] = []
        self._crs: str | None = None

    def recipe(self) -> Recipe:
        shown = variables(*(e for name, e in self._columns.items() if name not in self._groups))
        spans = {name: Span.of(self._table[name], name in self._as_classes) for name in shown}
        return Recipe(self._columns, self._groups, self._crs, spans)

    def terms(self, terms: list[list[Piece]]) -> Iterator[Term]:
        plain = [term for term in terms if term[0].special in (None, "C")]
        present = [set(), *({piece.name for piece in term} for term in plain)]
        products = [self._product(term, present) for term in plain]
        size = sum(prod(max(len(each) - 1, 1) for each in p.levels.values()) for p in products)
        if size > MOST_COEFFICIENTS:
            widest = max(products, key=lambda term: prod(map(len, term.levels.values())))
            raise InputError(
                f"The formula has over {size - 1:,} coefficients, and the limit is "
                f"{MOST_COEFFICIENTS}. If {':'.join(widest.columns)!r} holds numbers, turn it into "
                "numbers; if it holds groups, write it as in '(1 | site)'."
            )
        yield from products
        for piece, *_ in (term for term in terms if term not in plain):
            given = _arguments(piece)
            match piece.special:
                case "s":
                    yield self._smooth(piece, given)
                case "rw":
                    yield Walk(self._number(given["x"]))
                case "field":
                    yield self._field(piece, given)
                case "offset":
                    total = [self._columns.get(OFFSET, 0.0), self._fixed(given["x"])]
                    self._columns[OFFSET] = Call("+", total)
                case _:
                    raise InputError(f"{piece.name!r} belongs before the formula's '~'.")

    def of(self, grouping: Grouping) -> Iterator[Term]:
        name = ":".join(piece.name for piece in grouping.by)
        slopes = [self._slope(term) for term in grouping.slopes]
        if any(piece.special not in (None, "C") for piece in grouping.by):
            raise InputError(f"{name!r} cannot name groups. Put a column after the '|'.")
        by = [_arguments(p)["x"] if p.special else p.expression for p in grouping.by]
        # The space sets it apart from the same column as a number, as in year + (1 | year).
        column = f" {name}"
        self._columns[column] = Call("labels", by)
        self._groups.append(column)
        if grouping.correlated and grouping.intercept + len(slopes) > 1:
            if not grouping.intercept or len(slopes) > 1:
                raise InputError(
                    f"Only one slope by {name!r} can be correlated, and only with the intercept. "
                    "Write || in place of | for independent slopes."
                )
            yield CorrelatedGrouped(column, slopes[0], name=name)
            return
        if grouping.intercept:
            yield Grouped(column, name=name)
        yield from (Grouped(column, slope, intercept=False, name=name) for slope in slopes)

    def _slope(self, term: list[Piece]) -> str:
        if len(term) > 1 or term[0].special:
            written = ":".join(piece.name for piece in term)
            raise InputError(f"A grouped slope is on one column of numbers, not on {written!r}.")
        return self._number(term[0].expression, term[0].name)

    def _product(self, term: list[Piece], present: list[set[str]]) -> Product:
        levels = {}
        for piece in term:
            given = _arguments(piece) if piece.special else {"x": piece.expression}
            expression = self._fixed(given["x"])
            values = evaluate(expression, self._table)
            if piece.special or not (is_numeric(values) or values.dtype.kind in "mM"):
                levels[piece.name] = _reference_first(classes(values), given.get("reference"))
            elif isinstance(values.dtype, pd.CategoricalDtype):
                levels[piece.name] = classes(values)
            else:
                self._number(expression, piece.name)
                continue
            self._columns[piece.name] = Call("labels", [expression])
            self._as_classes += [expression.column] if isinstance(expression, Variable) else []
        names = [piece.name for piece in term]
        # As in R: a factor keeps its first level where the term without it is not in the model.
        return Product(names, levels, [n for n in levels if set(names) - {n} not in present])

    def _smooth(self, piece: Piece, given: dict[str, Any]) -> Smooth:
        size, period = given["k"] or given["df"], given["period"]
        if not (isinstance(size, float) and size.is_integer() and 4 <= size <= _MOST_DF):
            raise InputError(
                f"In {piece.name!r}, df is a whole number from 4 to {_MOST_DF}. A smooth is of "
                "one column."
            )
        if period is not None and not (isinstance(period, float) and period > 0):
            raise InputError(f"In {piece.name!r}, the period is a number above 0.")
        return Smooth(self._number(given["x"]), int(size), period)

    def _field(self, piece: Piece, given: dict[str, Any]) -> Field:
        for name, choices in ("kind", get_args(Kind)), ("solver", get_args(Solver)):
            if given[name] not in choices:
                raise InputError(f"In {piece.name!r}, the {name} is one of {listing(choices)}.")
        if (given["x"] is None) != (given["y"] is None):
            raise InputError(f"In {piece.name!r}, give both x and y, or neither.")
        if given["x"] is None:
            self._crs, (x, y) = ground_crs(self._table).to_wkt(), (EAST, NORTH)
        else:
            x, y = (self._number(_column(given[axis])) for axis in "xy")
        return Field(x, y, given["kind"], given["solver"])

    def _number(self, expression: Expression, name: str | None = None) -> str:
        name = name or _written(expression)
        self._columns[name] = Call("number", [self._fixed(expression)])
        return name

    def _fixed(self, expression: Expression) -> Expression:
        """Write out scale() and center() with these rows' figures, which new rows then share."""
        if not isinstance(expression, Call):
            return expression
        arguments = [self._fixed(argument) for argument in expression.arguments]
        if expression.function not in ("scale", "center"):
            return replace(expression, arguments=arguments)
        values = numbers(evaluate(arguments[0], self._table))
        centred = Call("-", [arguments[0], float(values.mean())])
        spread = float(values.std()) if expression.function == "scale" else 1.0
        return Call("/", [centred, spread or 1.0])


def _reference_first(levels: list[str], reference: Any) -> list[str]:
    if reference is None:
        return levels
    first = labels(pd.Series([reference])).iloc[0]
    if first not in levels:
        raise InputError(f"The reference {first!r} is not among the classes {listing(levels)}.")
    return [first, *(level for level in levels if level != first)]


def _written(expression: Expression) -> str:
    if isinstance(expression, Variable):
        return expression.column
    if not isinstance(expression, Call):
        return expression if isinstance(expression, str) else f"{expression:g}"
    parts = [_written(argument) for argument in expression.arguments]
    if len(parts) == 1:
        return f"{expression.function}({parts[0]})"
    return f"({parts[0]} {expression.function} {parts[1]})"
