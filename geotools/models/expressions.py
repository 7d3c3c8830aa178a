"""Arithmetic on columns, as data. Only the functions listed here are ever run."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from geotools.core.errors import InputError


@dataclass(frozen=True)
class Variable:
    column: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: Sequence["Expression"]


Expression: TypeAlias = Variable | Call | float | str

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
}
_ARITHMETIC: dict[str, Callable[..., Any]] = FUNCTIONS | {
    "number": operator.pos,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def evaluate(expression: Expression, frame: pd.DataFrame) -> pd.Series:
    """Return the value for each row, missing where a column that it needs is.

    >>> evaluate(Call("**", [Variable("x"), 2.0]), pd.DataFrame({"x": [3, None]})).tolist()
    [9.0, nan]
    """
    if isinstance(expression, Variable):
        return frame[expression.column].infer_objects()
    if not isinstance(expression, Call):
        return pd.Series(expression, frame.index)
    values = [evaluate(argument, frame) for argument in expression.arguments]
    if expression.function == "labels":
        first, *others = map(labels, values)
        return first.str.cat(others, sep=":") if others else first
    known = pd.concat(values, axis=1).notna().all(axis=1)
    if expression.function in _COMPARISONS:
        is_text = any(isinstance(argument, str) for argument in expression.arguments)
        sides = map(labels if is_text else numbers, values)
        return _COMPARISONS[expression.function](*sides).astype(float).where(known)
    with np.errstate(all="ignore"):
        return _ARITHMETIC[expression.function](*map(numbers, values)).where(known).rename(None)


def variables(*expressions: Expression) -> list[str]:
    """Return the columns that expressions need."""
    found = []
    for expression in expressions:
        if isinstance(expression, Variable):
            found.append(expression.column)
        elif isinstance(expression, Call):
            found += variables(*expression.arguments)
    return list(dict.fromkeys(found))


def is_sound(expression: Expression) -> bool:
    """Tell whether ``evaluate`` knows every function of an expression."""
    if not isinstance(expression, Call):
        return isinstance(expression, Variable | float | str)
    known = expression.function in {"labels", *_ARITHMETIC, *_COMPARISONS}
    return known and all(map(is_sound, expression.arguments))


def is_numeric(values: pd.Series) -> bool:
    return (
        pd.api.types.is_numeric_dtype(values) or values.dropna().map(pd.api.types.is_number).all()
    )


def numbers(values: pd.Series) -> pd.Series:
    if not is_numeric(values):
        raise InputError(
            f"The model needs numbers in {values.name!r}, which holds values such as "
            f"{str(values.dropna().iloc[0])!r}. Turn them into numbers first."
        )
    return pd.Series(values.to_numpy(float, na_value=np.nan), values.index, name=values.name)


def labels(values: pd.Series) -> pd.Series:
    """Return values as text, so that 7, 7.0 and "7" are one class. Blank text is missing.

    >>> labels(pd.Series([7, 7.0, "7", " ", None])).tolist()
    ['7', '7', '7', nan, nan]
    """
    code, distinct = pd.factorize(values)
    texts = [str(int(v)) if isinstance(v, float) and v.is_integer() else str(v) for v in distinct]
    known = pd.array([*(text.strip() or None for text in texts), None], dtype="str")
    return pd.Series(known.take(code), values.index)
