"""The tables that describe a community and a model: species, confusions and calibrations."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError, listing
from geotools.declare.param import Source
from geotools.tables.headers import header_key
from geotools.tables.reading import read_table
from geotools.tables.table import Table
from geotools.tables.text_values import name_key
from geotools.video.calibration import LOSS_LEVELS, overall
from geotools.video.community import Group, species_of
from geotools.video.read.fields import bounded, require_filled

FORMAT_COLUMN = "calibration_format"
FORMAT_VERSION = 1
MOST_SPECIES = 2_000
MOST_IN_A_SCHOOL = 10_000
_NAMES = ("taxon", "species", "scientific_name", "group", "label", "name")
_POOLS = ("pool", "species_in_pool")
_TOTALS = {"all", "sum", "total"}


def read_community(source: Source) -> list[Group]:
    """Read a row for each species, or for each group of ``pool`` species that behave alike."""
    table = read_table(source, "the community")
    if not len(table):
        raise InputError(f"{table.name} has no rows. Give a row for each species.")
    pool = _filled(table, _POOLS, 1, MOST_SPECIES, whole=True, otherwise=np.ones(len(table)))
    if pool.sum() > MOST_SPECIES:
        raise InputError(f"{table.name} has more than the limit of {MOST_SPECIES:,} species.")
    per_video = _filled(table, ("per_video",), 0, MOST_SPECIES, otherwise=pool)
    if (per_video > pool).any():
        raise InputError(
            f"{table.row(int(np.argmax(per_video > pool)))}: per_video is more than the row's "
            "pool of species, which is 1 unless a column pool says otherwise."
        )
    abundance = _filled(table, ("abundance", "maxn"), 1, MOST_IN_A_SCHOOL, whole=True)
    slots = _filled(table, ("slots",), 1, 100_000, whole=True)
    grouped = table.find(*_POOLS) and not table.find(*_NAMES)
    names = [f"group{row + 1}" for row in range(len(table))] if grouped else _unique_names(table)
    rows = zip(names, pool, per_video, abundance, _time_present(table), slots, strict=True)
    groups = [Group(n, int(p), v, int(a), t, int(s)) for n, p, v, a, t, s in rows]
    return sorted(groups, key=lambda group: name_key(group.name))


def read_confusion(
    source: Source, community: list[Group]
) -> tuple[NDArray[np.float64], list[Group]]:
    """Return a confusion table in the order of a community, and that community.

    It gains, as species that no video holds, the labels that only the classifier knows.
    """
    table = read_table(source, "the confusion matrix")
    first = table.find("true_taxon", "true", *_NAMES) or table.frame.columns[0]
    labels = [column for column in table.frame.columns if column != first]
    table = table.where(table.frame[labels].notna().any(axis=1) | (not labels))
    if not labels or len(labels) > MOST_SPECIES or len(table) > MOST_SPECIES:
        raise InputError(
            f"{table.name} needs a first column of true species, and then a column for each "
            f"label, {MOST_SPECIES:,} at most."
        )
    true = _unique_names(table, first)
    cells = np.column_stack([bounded(table, label, 0, 10**12) for label in labels])
    # R writes the header "Parus major" as "Parus.major".
    known = {header_key(name): name for name in species_of(community)}
    if known.keys().isdisjoint(map(header_key, true)) or not np.nansum(cells):
        raise InputError(
            f"{table.name} has no counts for the community's species, which are "
            f"{listing(known.values(), 4)}. Give a --community with the same names."
        )
    if set(map(header_key, true)).isdisjoint(map(header_key, labels)):
        raise InputError(
            f"The columns of {table.name} do not name the species of its rows. Give a row for "
            "each true species and a column for each label."
        )
    names = {header_key(name): name for name in [*labels, *true]}
    extra = sorted(names.keys() - known.keys() - _TOTALS)
    community = [*community, *(Group(names[key], 1, 0, 1, 0, 1) for key in extra)]
    order = [header_key(name) for name in species_of(community)]
    matrix = pd.DataFrame(cells, map(header_key, true), map(header_key, labels))
    matrix = matrix.groupby(level=0).sum().T.groupby(level=0).sum().T
    return matrix.reindex(index=order, columns=order).fillna(0).to_numpy(), community


def read_cutoffs(source: Source) -> dict[str, float]:
    """Read each taxon's score cut-off, under its ``name_key``. A blank one is left out."""
    table = read_table(source, "the cut-offs")
    _check_version(table)
    # A cut-off just above 1 discards even the mistakes that are scored 1.
    values = bounded(table, table.require("threshold", "cutoff"), 0, 1.000001)
    pairs = zip(_unique_names(table), values, strict=True)
    return {name_key(name): value for name, value in pairs if not np.isnan(value)}


def read_calibration(source: Source) -> dict[str, float]:
    """Read the output of video-calibrate as its overall rates, and its losses by column."""
    table = read_table(source, "the calibration")
    if not table.find(FORMAT_COLUMN):
        raise InputError(f"{table.name} is not the --output of video-calibrate. Give that file.")
    _check_version(table)
    counts = ("animals", "found", "boxes", "right", "false")
    columns = {name: _filled(table, (name,), 0, 10**12) for name in counts}
    for name in ("discard", "discarded", "lost", *LOSS_LEVELS):
        columns[name] = bounded(table, table.require(name), 0, 1)
    measured = overall(pd.DataFrame(columns))
    if not all(0 < measured[name] <= 1 for name in ("recall", "precision", "accuracy")):
        raise InputError(f"{table.name} has no usable rates. Run video-calibrate on more frames.")
    return measured | {"discard": columns["discard"][0]}


def _check_version(table: Table) -> None:
    column = table.find(FORMAT_COLUMN)
    if column and (table.numbers(column) != FORMAT_VERSION).any():
        raise InputError(
            f"{table.name} is not in calibration format {FORMAT_VERSION}, which this version "
            "reads. Run video-calibrate again, or update geotools."
        )


def _unique_names(table: Table, column: str | None = None) -> list[str]:
    column = column or table.require(*_NAMES)
    names = table.names(column)
    require_filled(table, column, names.isna())
    if names.duplicated().any():
        position = int(names.duplicated().argmax())
        raise InputError(f"{table.row(position)} repeats {names.iloc[position]!r}. Keep one row.")
    return names.tolist()


def _filled(
    table: Table,
    usual: tuple[str, ...],
    least: float,
    most: float,
    whole: bool = False,
    otherwise: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """Return a column of numbers without blanks; with ``otherwise``, the column may be absent."""
    if otherwise is not None and not table.find(*usual):
        return otherwise
    column = table.require(*usual)
    values = bounded(table, column, least, most, whole)
    require_filled(table, column, np.isnan(values))
    return values


def _time_present(table: Table) -> NDArray[np.float64]:
    """Return shares of a video, written as 0.2 or as 20%."""
    column = table.require("time_present", "occupancy", "presence")
    text = table.text(column)
    per_cent = text.str.endswith("%").to_numpy() | ("%" in column)
    bare = replace(table, frame=text.str.rstrip("% ").to_frame(column))
    shares = _filled(bare, (column,), 0, 100) / np.where(per_cent, 100, 1)
    if (shares > 1).any():
        raise InputError(
            f"{table.row(int(np.argmax(shares > 1)))}: {column} is more than the whole video, so "
            "the community does not fit it. Write a fifth of the time as 0.2 or 20%."
        )
    return shares
