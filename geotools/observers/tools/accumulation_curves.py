"""accumulation-curves: species by number of samples, rarefied and extrapolated."""

import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.progress import track
from geotools.core.rows import Rows
from geotools.observers.accumulation import METHODS, accumulation_curve, total_richness
from geotools.observers.read.checklists import Checklists, require_all_species
from geotools.observers.read.columns import CHECKLIST, OBSERVER, SPECIES_COUNT
from geotools.observers.read.detections import Detections, lacking_detections, read_detections
from geotools.observers.spec import AccumulationCurves
from geotools.publish.colours import CATEGORIES
from geotools.publish.content import Chart, Listing, Report, Section
from geotools.publish.result import Result
from geotools.tables.headers import header_key
from geotools.tables.reading import read_table
from geotools.tables.roles import name_words
from geotools.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_GROUPS = 20_000
_GOOD_COVERAGE = 0.9
_NUMBERED_WITHIN = ("site", "site_id", "plot", "transect", "station", "year")
_PEOPLE = re.compile(
    r"observ(er|ateur|ador)|^obsr?(.?id)?$|recorder|(ed|^).?by( id| name)?$|user|login|collector"
    r"|volunteer|birder|person|surveyor|waarnemer|beobachter|author|owner|reporter|member|e.?mail"
    r"|participant|vrijwilliger|^((full|first|last|sur).?)?(name|naam|nom)$|^who$"
    r"|\b(teller|counter|leader|ringer|diver|student|initials|contributor|spotter)s?\b",
    re.IGNORECASE,
)


def run(options: AccumulationCurves) -> Result:
    detections = read_detections(options.detections, options)
    require_all_species(detections.table)
    samples, found, summary = _samples(detections, options)
    sizes = samples.groupby("group")["sample"].nunique()
    if len(sizes) > MOST_GROUPS:
        raise InputError(
            f"--group-field {options.group_field} makes {len(sizes):,} groups, and the limit is "
            f"{MOST_GROUPS:,}. Choose a column with fewer values."
        )
    incidences = found.groupby(["group", "species"]).size()
    places, counts = incidences.groupby("group").indices, incidences.to_numpy()
    curves, totals = [], {}
    for group, size in track(list(sizes.items()), "Curves"):
        incidence = counts[places.get(group, [])]
        curve = accumulation_curve(incidence, size, options.extrapolate, options.seed)
        curves.append(curve)
        totals[group] = {
            "samples": size,
            "species": len(incidence),
            "coverage": curve["coverage"][curve["samples"] == size].item(),
            "chao2": total_richness(incidence, size),
        }
    table = _as_table(sizes.index, curves)
    names = _shown_names(totals, options)
    shown = table.assign(group=table["group"].map(names))
    totals = {name: totals[group] for group, name in names.items()}
    if options.group_field is None:
        table, summary = table.drop(columns="group"), next(iter(totals.values())) | summary
    else:
        summary = {"groups": totals} | summary
    has_pseudonyms = options.group_field is not None and list(names) != list(names.values())
    if has_pseudonyms:
        table["pseudonym"] = shown["group"]
    report = partial(curves_report, shown, totals, has_pseudonyms)
    return Result(table, detections.rows, report, summary, [_check(totals)])


def _shown_names(totals: dict[str, dict], options: AccumulationCurves) -> dict[str, str]:
    """Return each group's name in the report and the summary. People are numbered by their data.

    They are in that order too, since the order of their ids would hint at their names.
    """
    column = options.group_field or ""
    is_observer = header_key(column) in map(header_key, OBSERVER.usual)
    if options.show_names or not (is_observer or _PEOPLE.search(name_words(column))):
        return {group: group or "All samples" for group in totals}
    ranked = sorted(
        totals, key=lambda group: (-totals[group]["samples"], -totals[group]["species"])
    )
    return {group: f"Group {place}" for place, group in enumerate(ranked, start=1)}


def _as_table(groups: pd.Index, curves: list[dict[str, np.ndarray]]) -> pd.DataFrame:
    columns = {name: np.concatenate([curve[name] for curve in curves]) for name in curves[0]}
    group = groups.repeat([len(curve["samples"]) for curve in curves])
    method = pd.Index(METHODS).take(columns["method"])
    return pd.DataFrame({"group": group, **columns, "method": method})


def _samples(
    detections: Detections, options: AccumulationCurves
) -> tuple[pd.DataFrame, pd.DataFrame, dict]:
    """Return each group's samples, each sample's distinct species, and any count of checklists."""
    field, rows, summary = options.group_field, detections.rows, {}
    found = detections.pairs[detections.found]
    if options.checklists is None:
        source = Checklists.of(detections.table, options, [])
        samples = _described(
            source, detections.pairs["checklist"].where(source.completeness()), field
        )
        if options.sample_field is None:
            _require_own_ids(detections.table, samples)
        found = found.join(samples[["sample", "group"]])
    else:
        samples, list_rows = _listed_samples(found, options)
        summary["checklists"] = list_rows.as_dict()
        found = found.merge(samples, how="left", on="checklist")
    kept = rows.keep(
        {
            "on no complete list": found["sample"].isna(),
            "in no group": found["group"].isna(),
            "repeating a species of its sample": found.duplicated(["group", "sample", "species"]),
        }
    )
    if not kept.any():
        raise InputError(f"No detection of {detections.table.name} is left: {rows.reasons()}.")
    return samples, found[kept], summary


def _listed_samples(found: pd.DataFrame, options: AccumulationCurves) -> tuple[pd.DataFrame, Rows]:
    """Return the samples of the table of checklists, which knows those with no species."""
    table = read_table(options.checklists, "the checklists")
    require_all_species(table)
    # The two tables need not call their ids alike.
    named = {"sample_field": options.sample_field and table.find(options.sample_field)}
    source = Checklists.of(table, vars(options) | named, [CHECKLIST, SPECIES_COUNT])
    ids = source.text("checklist")
    lengths = ids.map(found.drop_duplicates()["checklist"].value_counts())
    rows = table.rows()
    faults = {
        "incomplete": ~source.completeness(),
        "with no checklist id": ids.isna(),
        "missing from the detections": lacking_detections(source, lengths),
    }
    samples = _described(
        source, ids.where(rows.keep(faults)), options.group_field
    ).drop_duplicates()
    if samples["checklist"].duplicated().any():
        raise InputError(f"{table.name} gives one checklist two groups. Give each list one row.")
    return samples, rows


def _described(source: Checklists, ids: pd.Series, field: str | None) -> pd.DataFrame:
    """The copies of a shared list are one sample; as several they would hide rare species."""
    group = source.table.names(source.table.require(field)) if field else ""
    described = {
        "checklist": ids,
        "sample": source.text("shared_group").fillna(ids),
        "group": group,
    }
    return pd.DataFrame(described).dropna(subset="checklist")


def _require_own_ids(table: Table, samples: pd.DataFrame) -> None:
    """Visits that are numbered afresh at each site or in each year must not be pooled."""
    for column in filter(None, map(table.find, _NUMBERED_WITHIN)):
        pairs = samples[["group", "checklist"]].assign(within=table.names(column)).dropna()
        again = pairs.drop_duplicates().duplicated(["group", "checklist"])
        if again.any():
            raise InputError(
                f"In {table.name}, sample {pairs['checklist'][again.idxmax()]!r} has more than one "
                f"{column}. Give each sample an id of its own, or add --group-field {column}. If "
                "a sample does span several, name its column with --sample-field."
            )


def _check(totals: dict[str, dict]) -> Check:
    poor = sum(not total["coverage"] >= _GOOD_COVERAGE for total in totals.values())
    if not poor:
        return Check("coverage", "pass", f"Sample coverage is {_GOOD_COVERAGE:.0%} or more.")
    where = f" in {poor:,} of {len(totals):,} groups" if len(totals) > 1 else ""
    return Check(
        "coverage",
        "warn",
        f"Sample coverage is below {_GOOD_COVERAGE:.0%} or unknown{where}, so Chao2 may fall well "
        "short of the true richness. Compare rarefied values, or take more samples.",
    )


def curves_report(curves: pd.DataFrame, totals: dict[str, dict], has_pseudonyms: bool) -> Report:
    groups = sorted(totals, key=lambda group: -totals[group]["samples"])
    drawn = {group: curves[curves["group"] == group] for group in groups[: len(CATEGORIES)]}
    caption = "Species by samples with 95% intervals: rarefied up to the dot, then extrapolated."
    if len(drawn) < len(groups):
        caption += f" The {len(drawn)} groups with the most samples are drawn."
    table = pd.DataFrame(_row(group, totals[group]) for group in groups)
    answer = [_sentence(group, totals[group]) for group in groups[:3]]
    if any(np.isnan(totals[group]["chao2"]["se"]) for group in groups[:3]):
        answer.append(
            "Where no total is given, the samples cannot tell how many species were missed: they "
            "are too few, or hardly any species is in just one of them."
        )
    if len(groups) > 3:
        answer.insert(0, f"There are {len(groups):,} groups. These three have the most samples.")
    pseudonyms = "The groups are people, under pseudonyms. The table of curves holds the key."
    return Report(
        [" ".join(answer)],
        [Section("Total richness", [Listing("Chao2 is a lower bound on the total.", table)])],
        caution=pseudonyms if has_pseudonyms else None,
        opening=[Chart(caption, partial(_draw, drawn))],
        methods="We computed exact sample-based rarefaction and extrapolation of species richness, "
        "Chao2 and sample coverage from incidence data (Chao et al. 2014). The curves' 95% "
        "intervals come from 200 bootstrap surveys of the estimated community.",
    )


def _sentence(name: str, total: dict) -> str:
    chao2 = total["chao2"]
    sentence = f"{name}: {total['species']:,} species in {total['samples']:,} samples."
    if np.isnan(chao2["se"]):
        return sentence
    return (
        f"{sentence} Chao2 puts the total at {chao2['estimate']:.0f} or more "
        f"(95% interval {chao2['lower']:.0f} to {chao2['upper']:.0f})."
    )


def _row(name: str, total: dict) -> dict:
    chao2 = total["chao2"]
    return {
        "Name": name,
        "Samples": total["samples"],
        "Species": total["species"],
        "Coverage": total["coverage"],
        "Chao2": chao2["estimate"],
        "Lower 95%": chao2["lower"],
        "Upper 95%": chao2["upper"],
    }


def _draw(curves: dict[str, pd.DataFrame], figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Samples", ylabel="Species")
    lines = []
    for colour, curve in zip(CATEGORIES, curves.values(), strict=False):
        seen, beyond = (
            curve[curve["method"] != other] for other in ("extrapolation", "rarefaction")
        )
        lines += axes.plot(seen["samples"], seen["richness"], "-o", color=colour, markevery=[-1])
        axes.plot(beyond["samples"], beyond["richness"], "--", color=colour)
        axes.fill_between(
            curve["samples"], curve["lower"], curve["upper"], color=colour, alpha=0.15, linewidth=0
        )
    axes.set(xlim=(0, None), ylim=(0, None))
    if len(curves) > 1:
        axes.legend(lines, list(curves), loc="lower right")
