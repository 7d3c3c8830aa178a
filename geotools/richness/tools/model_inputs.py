"""Turn the tables that the richness tools read into the frames that their models take."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pyproj import CRS

from geotools.core.errors import InputError, listing
from geotools.core.ground import centres
from geotools.gis.cell_tables import cell_rows
from geotools.observers.read.checklists import require_all_species
from geotools.richness.fitting import Settings, X, Y
from geotools.richness.fusion import CITIZEN
from geotools.richness.spec import RichnessModel
from geotools.richness.visit_model import Counting
from geotools.richness.visits import OBSERVER, RESPONSE, Roles, in_years
from geotools.tables.fill_values import measurements
from geotools.tables.headers import header_key
from geotools.tables.table import Table

_MOST_LEVELS = 60
_RESERVED = ("intercept", CITIZEN)


def placed(table: Table, crs: CRS) -> pd.DataFrame:
    """Return a frame of the rows' centres in ground metres, indexed from 0."""
    return pd.DataFrame(centres(table.frame, crs), columns=[X, Y]).replace(np.inf, np.nan)


def counts(table: Table, name: str, option: str) -> np.ndarray:
    column = table.require(name, option=option)
    values = measurements(table, column)
    wrong = (values < 0) | (np.abs(values - values.round()) > 1e-9)
    if wrong.any():
        raise InputError(
            f"{table.row(int(wrong.argmax()))}: {column} is {values[wrong][0]:g}, but {option} "
            "must be a count: a whole number of 0 or more."
        )
    return values.round()


def covariate(table: Table, name: str, like: pd.Series | None = None) -> pd.Series:
    """Return a column as numbers or as classes: of the kind and spelling of ``like``, if given."""
    column = table.require(name, option="--covariates")
    if not (_holds_classes(table, column) if like is None else like.dtype == "str"):
        return pd.Series(measurements(table, column))
    words = table.names(column).reset_index(drop=True)
    if like is not None:
        spelling = {level.casefold(): level for level in like.dropna().unique()}
        return words.str.casefold().map(spelling).astype("str").fillna(words)
    if words.nunique() > _MOST_LEVELS:
        raise InputError(
            f"{column} in {table.name} has {words.nunique():,} classes, and a covariate may have "
            f"{_MOST_LEVELS}. Merge some, or leave it out."
        )
    return words


def _holds_classes(table: Table, column: str) -> bool:
    cells = table.frame[column]
    if cells.dtype == "category":
        return True
    if cells.dtype.kind in "biuf":
        return False
    text = table.text(column)
    if text.str.fullmatch("0[0-9]+").any():
        return True
    # By majority, so that one mistyped number is an error and does not turn a slope into classes.
    return np.isfinite(table.numbers(column, junk_is_blank=True)).sum() * 2 < text.count()


def check_names(response: str, names: Sequence[str], reserved: Sequence[str] = ()) -> None:
    """Refuse a column that has two parts in a model, or that bears the name of one of its terms."""
    uses = Counter(header_key(name) for name in [response, *names])
    twice = [name for name in names if uses[header_key(name)] > 1]
    if twice:
        raise InputError(
            f"The column {twice[0]!r} is given twice. A column has one part in a model."
        )
    taken = [name for name in names if name in (*_RESERVED, *reserved)]
    if taken:
        raise InputError(f"{listing(taken)} is the name of a term of the model. Rename the column.")


def settings_of(options: Any) -> Settings:
    folds = getattr(options, "folds", None)
    return Settings(options.field, options.solver, options.method, folds, options.seed)


def counting_of(options: RichnessModel) -> Counting:
    return Counting(options.family, options.trials, not options.no_nugget)


def roles_of(
    options: RichnessModel, exposure: str | None = None, observer: str | None = None
) -> Roles:
    if options.knots and not options.time:
        raise InputError("--knots needs --time.")
    roles = Roles(
        options.covariates,
        options.sampling,
        options.effort,
        exposure,
        options.time,
        options.knots,
        observer is not None,
    )
    names = [*roles.of_place, *roles.of_visit]
    check_names(options.response, names)
    if observer:
        check_names(observer, names, reserved=[OBSERVER])
    return roles.at_visit(options.at)


def visit_frame(
    visits: Table,
    cells: Table | None,
    crs: CRS,
    roles: Roles,
    options: RichnessModel,
    observer_field: str | None = None,
    like: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return the visits' places, counts and columns; those that they lack are their cells'.

    ``like`` is the frame of other visits in the same model.
    """
    known = {} if like is None else like
    if header_key(options.response) == header_key("species_count"):
        require_all_species(visits)
    frame = placed(visits, crs)
    frame[RESPONSE] = counts(visits, options.response, "--response")
    lacking = [name for name in roles.of_place if cells is not None and not visits.find(name)]
    if cells is not None and lacking:
        for name in lacking:
            if not cells.find(name):
                raise InputError(
                    f"Neither {visits.name} nor {cells.name} has a column {name!r}; the cells "
                    f"have {listing(cells.frame.columns, 30)}."
                )
        rows = cell_rows(visits, cells)
        if (rows < 0).all():
            raise InputError(
                f"No row of {visits.name} lies in a cell of {cells.name}. Check that both are on "
                "the same grid, and in the right CRS."
            )
        for name in lacking:
            frame[name] = (
                covariate(cells, name, known.get(name)).reindex(rows).set_axis(frame.index)
            )
    for name in roles.of_place:
        if name not in lacking:
            frame[name] = covariate(visits, name, known.get(name))
    for name in roles.positive:
        frame[name] = measurements(visits, visits.require(name))
    if roles.time:
        frame[roles.time] = _years(visits, visits.require(roles.time), options.date_format)
    if observer_field:
        frame[OBSERVER] = visits.names(visits.require(observer_field)).set_axis(frame.index)
    return frame


def place_frame(cells: Table, crs: CRS, roles: Roles, visits: pd.DataFrame) -> pd.DataFrame:
    """Return the cells' centres, and those of the model's covariates that they have."""
    frame = placed(cells, crs)
    if roles.sampling:
        frame[roles.sampling] = measurements(
            cells, cells.require(roles.sampling, option="--sampling")
        )
    for name in filter(cells.find, roles.covariates):
        frame[name] = covariate(cells, name, visits[name])
    return frame


def _years(table: Table, column: str, date_format: str | None) -> np.ndarray:
    """Return plain numbers as they are, and dates as years with a fraction."""
    numbers = table.numbers(column, junk_is_blank=True)
    given = np.isfinite(numbers).sum()
    # Such as 19980630, or a spreadsheet's 35976 for the same day.
    are_dates = (numbers > 1e7).any() or np.sum(numbers >= 1e4) > given / 2
    if given == table.text(column).count() and not are_dates:
        numbers = measurements(table, column)
        # Among calendar years, 0 and −1 stand for an unknown one.
        known = numbers[numbers > 0]
        are_years = known.size and known.min() > 1500 and known.max() < 2100
        return np.where(numbers > 0, numbers, np.nan) if are_years else numbers
    dates = table.dates(column, date_format)
    return in_years(dates["start"] + (dates["end"] - dates["start"]) / 2)
