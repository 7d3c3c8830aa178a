"""The tables that describe a community and a model: species, confusions and calibrations."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError, listing
from geotools.declare.param import Source
from geotools.tables.headers import header_key
from geotools.tables.reading import read_table
from geotools.tables.table import Table
from geotools.tables.taxon_names import bare_name
from geotools.tables.text_values import name_key
from geotools.video.calibration import LOSS_LEVELS, Calibration, overall
from geotools.video.community import Group, species_of
from geotools.video.intervals import Estimate
from geotools.video.least_frames import LeastFrames
from geotools.video.read.fields import bounded, require_filled

FORMAT_COLUMN = "calibration_format"
FORMAT_VERSION = 2
MOST_SPECIES = 2_000
MOST_IN_A_SCHOOL = 10_000
_NAMES = ("taxon", "species", "scientific_name", "group", "label", "name")
_POOLS = ("pool", "species_in_pool")
_TOTALS = {"all", "sum", "total"}
# Format 2 added these, with one value for the whole model.
_LEAST = ("min_frames", "min_frames_at", "min_frames_growth")
_RICHNESS = ("richness_ratio", "richness_lower", "richness_upper", "richness_videos")


@dataclass(frozen=True)
class Cutoffs:
    """Score cut-offs by ``name_key``, and what else a calibration says about counting.

    ``others`` serves any label that the calibration never met, and is None for a user's own table.
    ``for_counting`` are the lower ones for a taxon that has passed its own in enough frames.
    """

    by_taxon: dict[str, float]
    others: float | None = None
    for_counting: "Cutoffs | None" = None
    least: LeastFrames | None = None
    richness: Estimate | None = None
    videos: int = 0

    def of(self, taxa: Iterable[str]) -> dict[str, float]:
        """Return the cut-off of each taxon that has one."""
        found = {taxon: self.by_taxon.get(name_key(taxon), self.others) for taxon in taxa}
        return {taxon: cutoff for taxon, cutoff in found.items() if cutoff is not None}


def calibration_table(calibration: Calibration) -> pd.DataFrame:
    """Return the table that video-calibrate writes, and that is read back here."""
    least, error = calibration.least, calibration.richness
    values = (least.frames, least.usual, least.growth, *error.ratio, error.videos, FORMAT_VERSION)
    names = (*_LEAST, *_RICHNESS, FORMAT_COLUMN)
    return calibration.table.assign(**dict(zip(names, values, strict=True)))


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


def read_cutoffs(source: Source) -> Cutoffs:
    """Read each taxon's score cut-off. A blank one is left out."""
    table = read_table(source, "the cut-offs")
    version = _version(table)
    strict = _cutoffs(table, table.require("threshold", "cutoff"), bool(version))
    if version < FORMAT_VERSION or not strict.by_taxon:
        return strict
    counting = _cutoffs(table, table.require("count_threshold"), calibrated=True)
    frames = _filled(table, _LEAST[:1], 1, 10**9, whole=True).max()
    usual, growth = _filled(table, _LEAST[1:2], 1, 10**12)[0], _filled(table, _LEAST[2:], 0, 1)[0]
    *limits, videos = (bounded(table, table.require(name), 0, 10**9)[0] for name in _RICHNESS)
    least = LeastFrames(int(frames), usual, growth)
    richness, measured_on = Estimate(*limits), int(np.nan_to_num(videos))
    return replace(
        strict, for_counting=counting, least=least, richness=richness, videos=measured_on
    )


def _cutoffs(table: Table, column: str, calibrated: bool) -> Cutoffs:
    # A cut-off just above 1 discards even the mistakes that are scored 1.
    values = bounded(table, column, 0, 1.000001)
    pairs = zip(_unique_names(table), values, strict=True)
    by_taxon = {name_key(bare_name(name)): value for name, value in pairs if not np.isnan(value)}
    if not (calibrated and by_taxon):
        return Cutoffs(by_taxon)
    pooled = table.flags(flags).fillna(False) if (flags := table.find("pooled")) else []
    return Cutoffs(by_taxon, float(np.nanmedian(values[pooled] if any(pooled) else values)))


def read_calibration(source: Source) -> dict[str, float]:
    """Read the output of video-calibrate as its overall rates, and its losses by column."""
    table = read_table(source, "the calibration")
    if not _version(table):
        raise InputError(f"{table.name} is not the --output of video-calibrate. Give that file.")
    counts = ("animals", "found", "boxes", "right", "false")
    columns = {name: _filled(table, (name,), 0, 10**12) for name in counts}
    for name in ("discard", "discarded", "lost", *LOSS_LEVELS):
        columns[name] = bounded(table, table.require(name), 0, 1)
    measured = overall(pd.DataFrame(columns))
    if not all(0 < measured[name] <= 1 for name in ("recall", "precision", "accuracy")):
        raise InputError(f"{table.name} has no usable rates. Run video-calibrate on more frames.")
    return measured | {"discard": columns["discard"][0]}


def _version(table: Table) -> int:
    """Return the format of a calibration, or 0 for any other table."""
    column = table.find(FORMAT_COLUMN)
    versions = set(table.numbers(column)) if column else set()
    if len(versions) > 1 or not versions <= {1, FORMAT_VERSION}:
        raise InputError(
            f"{table.name} is not in calibration format 1 or {FORMAT_VERSION}, which this version "
            "reads. Run video-calibrate again, or update geotools."
        )
    return int(next(iter(versions), 0))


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
