"""import-ebird: an eBird download as tables of checklists and detections."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.core.progress import track
from geotools.core.rows import Rows
from geotools.declare.tool import TOOLS
from geotools.observers.download import NUMBERED_LISTS, UNSAMPLED, Download, Sightings
from geotools.observers.effort import (
    beyond_best_practices,
    beyond_limits,
    clock_text,
    protocol_name,
)
from geotools.observers.read.ebird import EbirdFile, in_archive
from geotools.observers.spec import ImportEbird
from geotools.observers.species_subset import Extent, judge_extent
from geotools.observers.taxa import chosen_species
from geotools.publish.colours import ACCENT
from geotools.publish.content import Chart, Listing, Report, Section
from geotools.publish.result import Result
from geotools.tables.reading import joined
from geotools.tables.table import Table

if TYPE_CHECKING:
    import geopandas as gpd
    from matplotlib.figure import Figure

MOST_ZERO_FILLED_ROWS = 50_000_000
_BATCHES_AT_ONCE = 8
Judge = Callable[[pd.DataFrame], dict[str, ArrayLike]]


def run(options: ImportEbird) -> Result:
    observations, sampling = _files(options)
    download = _gather(observations, sampling, options)
    sightings = download.sightings()
    extent: Extent = "cut" if options.download == "some-species" else "whole"
    if options.download == "auto" and not observations.is_personal:
        extent = judge_extent(sightings, observations.taxa, pd.concat(download.numbered))
    is_cut = extent == "cut"
    if options.shared == "once":
        copies, sightings = len(sightings.lists), sightings.merged()
        download.list_rows.drop("merged with another copy", copies - len(sightings.lists))
    table = _checklist_table(sightings, is_cut)
    if options.species:
        sightings = sightings.of_species(chosen_species(options.species, sightings.species))

    outputs = {"detections": sightings.detections()}
    if options.zero_filled is not None:
        outputs["zero_filled"] = _zero_filled(sightings, is_cut and sampling is None)
    if is_cut:
        outputs = {name: pairs.assign(species_subset=True) for name, pairs in outputs.items()}
    if options.output and options.output.suffix.lower() not in (".csv", ".xlsx", ".parquet"):
        outputs["output"] = _as_points(table)
    summary = {
        "checklists": download.list_rows.as_dict(),
        "observers": table["observer"].nunique(),
        "species": len(sightings.species),
        "detections": len(outputs["detections"]),
    }
    checks = [_species_check(extent, sampling is not None)]
    notes = []
    if sampling is not None:
        checks.append(_sampling_check(download))
        notes.append(f"The checklists are those of the sampling file, {sampling.name}.")
    if in_archive(options.observations, "unvetted") and in_archive(
        options.observations, "observations"
    ):
        notes.append("The archive's unvetted records have not passed review, and are not read.")
    if observations.is_personal:
        notes.append("A personal export is one observer's, so it cannot compare observers.")
    report = partial(import_report, table, outputs["detections"], summary)
    return Result(table, download.rows, report, summary, checks, notes, outputs)


def _files(options: ImportEbird) -> tuple[EbirdFile, EbirdFile | None]:
    """Open the observations, and the sampling file that was named or lies in their archive."""
    if options.sampling is None:
        sampling = in_archive(options.observations, "sampling")
    else:
        sampling = in_archive(options.sampling, "sampling") or options.sampling
    source = in_archive(options.observations, "observations") or options.observations
    opened = partial(EbirdFile, regions=options.region)
    observations = opened(source, "the observations", lists=sampling is None, records=True)
    if sampling is None:
        return observations, None
    return observations, opened(sampling, "the sampling file", lists=True, records=False)


def _gather(observations: EbirdFile, sampling: EbirdFile | None, options: ImportEbird) -> Download:
    judge = partial(_faults, options, _period(options), _area(options))
    download = Download()
    if sampling is not None:
        _read(sampling, download, Rows(), judge, options.date_format)
    _read(observations, download, download.rows, judge, options.date_format)
    if not download.rows.read:
        raise InputError(f"{observations.name} has no records.")
    if not download.list_rows.used or download.rows.dropped.get(UNSAMPLED) == download.rows.read:
        raise InputError(
            f"No checklist of {observations.name} is left. Its records: {download.rows.reasons()}. "
            "Loosen the filters, or check that the files belong together."
        )
    return download


def _read(
    file: EbirdFile, download: Download, rows: Rows, judge: Judge, date_format: str | None
) -> None:
    """Add a file's lists and records. Lists are parsed many batches at a time, which is cheaper."""
    batches = track(file.batches(), f"Reading {file.name}")
    while parts := [_digest(file, b, download, rows) for b in islice(batches, _BATCHES_AT_ONCE)]:
        if new := [lists for lists, _ in parts if lists is not None]:
            lists = file.lists(joined(new), date_format)
            download.add_lists(lists, judge(lists))
        if file.gives_records:
            download.add_records(pd.concat(records for _, records in parts), file.taxa)


def _digest(
    file: EbirdFile, batch: Table, download: Download, rows: Rows
) -> tuple[Table | None, pd.DataFrame]:
    """Reduce a batch to a row for each list not met before, and its records as numbers."""
    ids = file.ids(batch)
    rows.read += len(batch)
    outside = file.outside_regions(batch)
    kept = np.flatnonzero(
        rows.keep({"with no checklist id": ids < 0, "outside the region": outside})
    )
    serials, new = download.meet(ids[kept], enrol=file.gives_lists)
    columns = file.records(batch) if file.gives_records else {}
    if file.gives_records:
        first = (serials > 0) & (serials <= NUMBERED_LISTS)
        numbers = file.record_numbers(batch, kept[first])
        download.numbered.append(pd.DataFrame({"serial": serials[first], "record": numbers}))
    records = pd.DataFrame({"serial": serials} | {name: c[kept] for name, c in columns.items()})
    return batch.take(kept[new]) if len(new) else None, records


def _faults(
    options: ImportEbird,
    period: tuple[pd.Timestamp, pd.Timestamp],
    area: "gpd.GeoSeries | None",
    lists: pd.DataFrame,
) -> dict[str, ArrayLike]:
    faults: dict[str, ArrayLike] = {
        "with no date": lists["date"].isna(),
        "outside the dates": ~lists["date"].between(*period),
    }
    if area is not None:
        from geotools.core.ground import to_crs

        inside = to_crs(_as_points(lists), area.crs).sindex.query(area.iloc[0], "intersects")
        faults["outside the area"] = ~np.isin(np.arange(len(lists)), inside)
    if not options.keep_incomplete:
        faults["on an incomplete list"] = ~lists["complete"]
    if options.protocols:
        wanted = [protocol_name(protocol) for protocol in options.protocols]
        faults["of another protocol"] = ~lists["protocol"].isin(wanted)
    if options.best_practices:
        faults["beyond eBird's recommended effort"] = beyond_best_practices(lists)
    return faults | beyond_limits(lists, options)


def _period(options: ImportEbird) -> tuple[pd.Timestamp, pd.Timestamp]:
    first = _days(options.since or "1000", "--since")[0]
    last = _days(options.until or "9998", "--until")[1]
    if first > last:
        raise InputError(f"--since {options.since} is after --until {options.until}.")
    return first, last


def _days(text: str, option: str) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The first and last day of a year, a month or a day."""
    try:
        span = np.datetime64(text.strip())
        days = np.array([span, span + 1], "datetime64[D]")
        if not "1000" <= str(days[0]) < "9999" or days[0] == days[1]:
            raise ValueError(text)
    except ValueError:
        raise InputError(
            f"{option} is a day such as 2020-05-31, or a year; got {text!r}."
        ) from None
    return pd.Timestamp(days[0]), pd.Timestamp(days[1] - 1)


def _area(options: ImportEbird) -> "gpd.GeoSeries | None":
    if options.area is None:
        if options.area_where is not None:
            raise InputError("--area-where needs --area, the polygons to choose from.")
        return None
    from geotools.gis.layers import read_area

    return read_area(options.area, "the area", options)


def _as_points(lists: pd.DataFrame) -> "gpd.GeoDataFrame":
    import geopandas as gpd

    points = gpd.GeoSeries.from_xy(lists["longitude"], lists["latitude"], crs="EPSG:4326")
    placed = lists[["longitude", "latitude"]].notna().all(axis=1)
    return gpd.GeoDataFrame(lists, geometry=points.where(placed))


def _checklist_table(sightings: Sightings, is_cut: bool) -> pd.DataFrame:
    lists = sightings.lists
    table = lists.assign(
        start_time=clock_text(lists["start"]),
        party_size=lists["party_size"].round().astype("Int64"),
        species_count=sightings.lengths,
        shared=lists["shared_group"].notna(),
        species_subset=is_cut,
    )
    return table[list(TOOLS["import-ebird"].columns)]


def _zero_filled(sightings: Sightings, lacks_empty_lists: bool) -> pd.DataFrame:
    if lacks_empty_lists:
        raise InputError(
            "This download is cut to some species, so it lacks the lists on which none was found. "
            "Zero-filling needs them: give --sampling."
        )
    size = int(sightings.lists["complete"].sum()) * len(sightings.species)
    if size > MOST_ZERO_FILLED_ROWS:
        raise InputError(
            f"Zero-filling would write {size:,} rows, and the limit is {MOST_ZERO_FILLED_ROWS:,}. "
            f"Choose among {listing(sightings.species, 3)} with --species."
        )
    return sightings.zero_filled()


def _species_check(extent: Extent, has_sampling: bool) -> Check:
    if extent == "doubtful":
        return Check(
            "all_species",
            "warn",
            "The lists have gaps in their record numbers, or hold no rare species, as when a "
            "download is cut to some species. If this one is, species_count is not list length: "
            "add --download some-species.",
        )
    if extent == "whole":
        return Check("all_species", "pass", "The lists are taken to hold every species reported.")
    absences = " Without --sampling it lacks the lists on which none of them was found."
    return Check(
        "all_species",
        "warn",
        "The download seems cut to some species, so species_count is neither list length nor "
        f"richness, and cannot give skill or curves.{'' if has_sampling else absences} "
        "If it does hold all species, add --download all-species.",
    )


def _sampling_check(download: Download) -> Check:
    strays = download.strays()
    if not strays:
        return Check("same_release", "pass", "The sampling file has the list of every record.")
    return Check(
        "same_release",
        "warn",
        f"The sampling file lacks {len(strays):,} of the lists that have records: "
        f"{listing(strays, 5)}. Their {download.rows.dropped[UNSAMPLED]:,} records were left out. "
        "Use two files of one release, cut in the same way.",
    )


def import_report(lists: pd.DataFrame, detections: pd.DataFrame, summary: dict[str, Any]) -> Report:
    answer = (
        f"{len(lists):,} checklists by {summary['observers']:,} observers, from "
        f"{lists['date'].min():%Y-%m-%d} to {lists['date'].max():%Y-%m-%d}, hold "
        f"{len(detections):,} detections of {summary['species']:,} species."
    )
    if lists["species_subset"].any():
        answer += " The download seems cut to some species, so it cannot tell how long a list was."
    fates = {"kept": len(lists)} | summary["checklists"]["dropped"]
    protocols = lists.groupby(lists["protocol"].fillna("not given").rename("Protocol")).agg(
        **{"Checklists": ("checklist", "size"), "Median minutes": ("minutes", "median")}
    )
    commonest = detections["species"].value_counts().head(20).rename_axis("Species")
    checklists = [
        Listing("Kept and left out.", pd.DataFrame(fates.items(), columns=["Lists", "Number"])),
        Listing("The lists kept, by protocol.", protocols.reset_index()),
    ]
    species = Listing("The species listed most often.", commonest.reset_index(name="Checklists"))
    return Report(
        [answer],
        [Section("Checklists", checklists), Section("Species", [species])],
        opening=[Chart("When the lists were made.", partial(_draw_effort, lists), (7.0, 2.8))],
    )


def _draw_effort(lists: pd.DataFrame, figure: "Figure") -> None:
    years, months = figure.subplots(1, 2)
    for axes, label, values in (
        (years, "Year", lists["date"].dt.year),
        (months, "Month", lists["date"].dt.month),
    ):
        counts = values.value_counts()
        axes.bar(counts.index, counts, color=ACCENT)
        axes.set(xlabel=label, ylabel="Checklists")
        axes.locator_params(integer=True, min_n_ticks=1)
    months.set(xticks=range(1, 13), xlim=(0.4, 12.6))
