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
from geotools.richness.intensity_columns import FROM_OTHERS
from geotools.richness.spec import RichnessModel, VisitModel
from geotools.richness.visit_model import Counting
from geotools.richness.visits import (
    INSIDE,
    OBSERVER,
    RESPONSE,
    SEASON,
    Roles,
    in_years,
    with_groups,
)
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
    return Settings(options.field, options.solver, options.method, options.priors, options.seed)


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
            values = _of_place(cells, name, roles, settings_of(options), known.get(name))
            frame[name] = values.reindex(rows).set_axis(frame.index)
    for name in roles.of_place:
        if name not in lacking:
            frame[name] = _of_place(visits, name, roles, settings_of(options), known.get(name))
    for name in roles.positive:
        frame[name] = measurements(visits, visits.require(name))
    if roles.time:
        frame[roles.time] = _years(visits, visits.require(roles.time), options.date_format)
    return frame


def _of_place(
    table: Table, name: str, roles: Roles, settings: Settings, like: pd.Series | None
) -> pd.Series:
    if name != roles.sampling:
        return covariate(table, name, like)
    column = table.require(name, option="--sampling")
    safer = settings.has_priors and table.find(f"{column}{FROM_OTHERS}")
    return pd.Series(measurements(table, safer or column))


def with_observers_and_seasons(
    visits: Table, frame: pd.DataFrame, roles: Roles, options: VisitModel, notes: list[str]
) -> tuple[pd.DataFrame, Roles]:
    """Add the observers that were asked for, and what the columns observer and date tell."""
    if options.observer_field and options.no_observer:
        raise InputError("Give --observer-field or --no-observer, not both.")
    used = {header_key(name) for name in [*roles.of_place, *roles.of_visit]}
    is_usual = options.priors != "none"
    names = dates = None
    if options.observer_field:
        names = visits.names(visits.require(options.observer_field, option="--observer-field"))
    elif is_usual and not options.no_observer and OBSERVER not in used and visits.find(OBSERVER):
        names = visits.names(visits.require(OBSERVER))
    if is_usual and visits.find("date"):
        try:
            dates = visits.dates(visits.require("date"), options.date_format)
        except InputError as error:
            notes.append(f"The model has no season, since the dates cannot be read. {error}")
    season = not options.no_season and SEASON not in used
    return with_groups(frame, roles, names, dates, season)


def place_frame(
    cells: Table, crs: CRS, roles: Roles, visits: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """Return the cells' centres, and those of the model's covariates that they have."""
    frame = placed(cells, crs)
    for name in roles.of_place:
        if name == roles.sampling or cells.find(name):
            frame[name] = _of_place(cells, name, roles, settings, visits[name])
    if (inside := cells.find("inside")) and not _holds_classes(cells, inside):
        frame[INSIDE] = cells.numbers(inside, junk_is_blank=True)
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
