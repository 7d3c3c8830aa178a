"""What each column of a table of visits does in a richness model, and the standard visit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.errors import FitError, InputError, listing
from geotools.core.rows import Rows
from geotools.models.families import (
    Binomial,
    Family,
    NegativeBinomial,
    Poisson,
    Shifted,
    ZeroTruncated,
)
from geotools.models.hyper import Array
from geotools.models.splines import Spline
from geotools.models.terms import Grouped, Linear, Term
from geotools.richness.fitting import X, Y, covariate_terms, in_fixed_order

RESPONSE = " response"
# Whole numbers that stand for the observers, and the month. A visit with no month has NaN.
OBSERVER, SEASON = "observer", "season"
# Whether a visit names no observer. Such visits share one effect.
ANONYMOUS = " anonymous"
# The days that a visit's date spans, and the share of a place that lies in the area.
DAYS, INSIDE = " days", " inside"
# Dates that span up to a month, up to a year, or more make three kinds of visit.
_SPANS = (31, 366)
# A kind can be modelled by itself if it has this many visits, and this share of all.
_FEWEST_OF_A_KIND, _LEAST_OF_A_KIND = 30, 0.1
_LONGER = 1.15
POOLED = "dated too loosely to be one visit"


@dataclass(frozen=True)
class Roles:
    """Columns by their part in the model. ``effort`` is logged; ``exposure`` is an offset."""

    covariates: tuple[str, ...] = ()
    sampling: str | None = None
    effort: tuple[str, ...] = ()
    exposure: str | None = None
    time: str | None = None
    knots: tuple[float, ...] = ()
    observers: bool = False
    season: bool = False
    # Whether a covariate beyond the visits' range counts as its end. For numbers only.
    within_visited: bool = False
    # The values of the standard visit that the user chose.
    at: Mapping[str, str] = field(default_factory=dict)

    @property
    def of_place(self) -> list[str]:
        return [*self.covariates, *filter(None, [self.sampling])]

    @property
    def of_visit(self) -> list[str]:
        return [*self.positive, *filter(None, [self.time])]

    @property
    def positive(self) -> list[str]:
        return [*self.effort, *filter(None, [self.exposure])]

    @property
    def groups(self) -> list[str]:
        """The columns whose effects the map averages over."""
        return [OBSERVER] * self.observers + [SEASON] * self.season

    def at_visit(self, settings: Sequence[str]) -> "Roles":
        """Return the roles with a standard visit, from ``column=value``; a bare value is the time.

        >>> Roles(effort=("collectors",), time="year").at_visit(["1998", "Collectors=2"]).at
        {'year': '1998', 'collectors': '2'}
        """
        columns = {column.casefold(): column for column in [*self.of_visit, *self.covariates]}
        at = {}
        for setting in settings:
            name, _, value = (part.strip() for part in setting.rpartition("="))
            column = columns.get(name.casefold()) if name else self.time
            if column is None:
                raise InputError(
                    f"--at {setting} names no column of the model. Write column=value, for one "
                    f"of: {listing(columns.values()) or 'none here'}."
                )
            at[column] = value
        return replace(self, at=at)

    def terms(self, frame: pd.DataFrame, standard: Mapping[str, Any]) -> list[Term]:
        terms = covariate_terms(frame, [*self.of_place, *self.effort])
        self.check_time(frame, standard)
        if self.time and self.knots:
            terms.append(Spline(self.time, sorted(set(self.knots))))
        elif self.time:
            terms.append(Linear(self.time))
        return [*terms, *map(Grouped, self.groups)]

    def check_time(self, frame: pd.DataFrame, standard: Mapping[str, Any]) -> None:
        if self.time and self.knots:
            _check_spline(frame[self.time], sorted(set(self.knots)), standard[self.time])

    def logged(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(**{column: np.log(frame[column]) for column in self.positive})

    def offset(self, logged: pd.DataFrame) -> Array:
        return logged[self.exposure].to_numpy() if self.exposure else np.zeros(len(logged))


def _check_spline(times: pd.Series, knots: list[float], mapped: float) -> None:
    """Refuse knots beyond the visits' times, and a map for a time at which the curve is free."""
    first, last = times.min(), times.max()
    outside = [f"{knot:g}" for knot in knots if not first < knot < last]
    if outside:
        raise InputError(
            f"--knots {listing(outside)} must lie between the first and last {times.name} "
            f"of the visits, {first:g} and {last:g}."
        )
    if not first <= mapped <= last:
        raise InputError(
            f"A spline says nothing beyond its data: give --at a {times.name} from "
            f"{first:g} to {last:g}."
        )
    before, after = times[times <= mapped].max(), times[times >= mapped].min()
    spans_a_piece = sum(before < knot < after for knot in knots) > 1
    has_too_many_terms = times.nunique() < len(knots) + 4
    if before < after and (spans_a_piece or has_too_many_terms):
        raise InputError(
            f"No visit has a {times.name} between {before:g} and {after:g}, and with these --knots "
            f"the trend is free there. Use fewer knots, or give --at a {times.name} with visits."
        )


def usable_visits(visits: pd.DataFrame, roles: Roles, rows: Rows) -> pd.DataFrame:
    """Return the visits that have all that the model needs, and count the others in ``rows``."""
    columns = [*roles.of_place, *roles.of_visit]
    faults = {
        POOLED: pools_visits(visits),
        "no position": visits[[X, Y]].isna().any(axis=1),
        "missing response": visits[RESPONSE].isna(),
        **{f"missing {column}": visits[column].isna() for column in columns},
        **{f"{column} not above 0": visits[column] <= 0 for column in roles.positive},
    }
    kept = rows.keep(faults)
    if not kept.any():
        raise InputError(
            f"No visit can be used. Left out: {rows.reasons() or 'the table is empty'}."
        )
    return in_fixed_order(
        visits.loc[kept, [X, Y, RESPONSE, *columns, *roles.groups, *[ANONYMOUS] * roles.observers]]
    )


def pools_visits(visits: pd.DataFrame) -> np.ndarray:
    """Tell which rows lump several visits into one, as records dated 2010/2019 may.

    Such a kind of row is dated more loosely than the finest kind of which there are enough, and
    has clearly longer lists.

    >>> visits = pd.DataFrame({DAYS: [1] * 30 + [365, 3652], RESPONSE: [5] * 31 + [20]})
    >>> pools_visits(visits)[-3:].tolist()
    [False, False, True]
    """
    kind = np.searchsorted(_SPANS, visits.get(DAYS, pd.Series(1, visits.index)).fillna(1))
    counts = np.bincount(kind, minlength=1)
    enough = min(max(_FEWEST_OF_A_KIND, _LEAST_OF_A_KIND * len(visits)), counts.max())
    finest, lengths = np.argmax(counts >= enough), visits[RESPONSE]
    is_long = lengths.groupby(kind).transform("mean") > _LONGER * lengths[kind == finest].mean()
    return (kind > finest) & is_long.to_numpy()


def visit_weights(visits: pd.DataFrame) -> pd.Series:
    """Return weights under which each observer counts once, or else each visit.

    The anonymous count as the number of typical observers who would make their visits.
    """
    if ANONYMOUS not in visits or visits[ANONYMOUS].all():
        return pd.Series(1.0, visits.index)
    made, anonymous = visits.groupby(OBSERVER)[OBSERVER].transform("size"), visits[ANONYMOUS]
    return (1 / made).mask(anonymous, (1 / made[~anonymous]).mean())


def with_groups(
    visits: pd.DataFrame,
    roles: Roles,
    observers: pd.Series | None,
    dates: pd.DataFrame | None,
    season: bool,
) -> tuple[pd.DataFrame, Roles]:
    """Add the observers' and the months' effects, each if it varies.

    ``dates`` has the ``start`` and ``end`` of each visit's date.
    """
    if observers is not None:
        # Numbers, so that no model holds a name.
        numbers = pd.factorize(observers.astype("str"), sort=True)[0]
        if len(np.unique(numbers)) > 1:
            visits, roles = (
                visits.assign(**{OBSERVER: numbers, ANONYMOUS: numbers < 0}),
                replace(roles, observers=True),
            )
    if dates is not None:
        span = dates["end"] - dates["start"]
        visits = visits.assign(**{DAYS: span.dt.days.to_numpy() + 1})
        month = (dates["start"] + span / 2).dt.month.where(span.dt.days < _SPANS[0])
        if season and month.nunique() > 1:
            visits, roles = (
                visits.assign(**{SEASON: month.to_numpy(float)}),
                replace(roles, season=True),
            )
    return visits, roles


def standard_visit(visits: pd.DataFrame, places: pd.DataFrame, roles: Roles) -> dict[str, Any]:
    """Return the values that are the same all over the map: the user's, else the visits' median.

    They are those of the visit itself, and of any covariate that the places do not have.
    """
    held = [*roles.of_visit, *(column for column in roles.covariates if column not in places)]
    weights = visit_weights(visits)
    typical = {column: _typical(visits[column], weights) for column in held}
    return typical | chosen_values(visits, roles)


def chosen_values(visits: pd.DataFrame, roles: Roles) -> dict[str, Any]:
    return {column: _chosen(text, visits[column], roles) for column, text in roles.at.items()}


def in_words(standard: Mapping[str, Any]) -> str:
    """Return a standard visit for a sentence.

    >>> in_words({"year": 1998.0, "method": "net"})
    'year = 1998, method = net'
    """
    return ", ".join(
        f"{column} = {value if isinstance(value, str) else format(value, '.6g')}"
        for column, value in standard.items()
    )


def in_years(days: pd.Series) -> Array:
    """Return the middle of each day as a year with a fraction."""
    return (days.dt.year + (days.dt.day_of_year - 0.5) / 365.25).to_numpy(float)


def _chosen(text: str, values: pd.Series, roles: Roles) -> Any:
    if not pd.api.types.is_numeric_dtype(values):
        levels = {level.casefold(): level for level in sorted(values.unique())}
        if text.casefold() in levels:
            return levels[text.casefold()]
        wanted = f"one of {listing(levels.values())}"
    else:
        number, positive = (
            float(pd.to_numeric(text, errors="coerce")),
            values.name in roles.positive,
        )
        if np.isfinite(number) and (number > 0 or not positive):
            return number
        wanted = "a number above 0" if positive else "a number"
        if values.name == roles.time:
            with suppress(ValueError):
                return float(in_years(pd.Series([pd.Timestamp(date.fromisoformat(text))]))[0])
            wanted = "a year, or a date such as 1998-06-30"
    raise InputError(f"--at {values.name} must be {wanted}; got {text!r}.")


def _typical(values: pd.Series, weights: pd.Series) -> Any:
    shares = weights.groupby(values.to_numpy()).sum()
    if pd.api.types.is_numeric_dtype(values):
        # A value that occurs: a whole year, or a whole number of collectors.
        return float((shares.cumsum() >= shares.sum() / 2 - 1e-9).idxmax())
    return shares.idxmax()


def family_of(name: str, counts: pd.Series, trials: int | None) -> Family:
    """Return the named family. Counts with no zero get a truncated one by default."""
    if name == "auto":
        name = "binomial" if trials else "poisson" if (counts == 0).any() else "truncated-poisson"
    if name == "binomial":
        if counts.max() > (trials or 1):
            raise InputError(
                f"A count is {counts.max():g}, so the binomial family needs --trials of at least "
                "that: the number of species that a visit could find."
            )
        return Binomial(trials or 1)
    if trials:
        raise InputError(f"--trials is for the binomial family, not for {name}.")
    family = Poisson() if name.endswith("poisson") else NegativeBinomial()
    if name == family.name:
        return family
    if (counts == 0).any():
        raise InputError(f"{(counts == 0).sum():,} counts are 0, which --family {name} rules out.")
    if (counts > 1).sum() < min(3, len(counts)):
        raise FitError(
            f"{(counts == 1).sum():,} of {len(counts):,} visits recorded exactly one species, so "
            "these records cannot show how richness varies. Use records of a whole group of "
            "species, or map where this one is reported with lgcp."
        )
    return Shifted(family) if name.startswith("shifted") else ZeroTruncated(family)
