"""Choose the rows of a table by an SQL condition."""

import numpy as np
import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.tables.table import Table


def rows_where(table: Table, condition: str | None, option: str = "--where") -> Table:
    """Return the rows that meet a condition. It is one expression, and can reach no file."""
    if condition is None:
        return table
    import duckdb

    frame = pd.DataFrame(table.typed().select_dtypes(exclude="geometry"))
    settings = {"enable_external_access": False, "python_enable_replacements": False}
    try:
        with duckdb.connect(config=settings) as database:  # type: ignore[arg-type]
            answer = database.from_df(frame).select(duckdb.SQLExpression(condition))
            if answer.types != ["BOOLEAN"]:
                raise InputError(f"{option} {condition!r} is not true or false for each row.")
            met = np.ma.filled(next(iter(answer.fetchnumpy().values())), False)
    except duckdb.Error as error:
        raise InputError(
            f"{option} {condition!r} cannot be applied to {table.name}, which has the columns "
            f"{listing(frame.columns, 30)}: {str(error).splitlines()[0]} "
            "Write it in SQL, with text in single quotes."
        ) from None
    if len(met) != len(table) or not met.any():
        raise InputError(
            f"No row of {table.name} meets {option} {condition!r}. Check its spelling and case."
        )
    return table.where(met)
