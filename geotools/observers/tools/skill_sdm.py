"""skill-sdm: distribution models with and without observer skill, and their map."""

import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.core.ground import WGS84, centres, is_local
from geotools.core.rows import Rows
from geotools.gis.layers import locate, read_layer
from geotools.observers.distribution import POSITION, Comparison, compare_models, hold_out
from geotools.observers.read.checklists import (
    covered_lists,
    read_checklists,
    read_cover,
    read_pairs,
    read_searches,
    regions_of,
)
from geotools.observers.selection import (
    by_region,
    of_region,
    regional_notes,
    regional_summary,
    stacked,
    usable_searches,
)
from geotools.observers.spec import SkillSdm
from geotools.observers.standard_search import share_columns, standard_day
from geotools.observers.taxa import chosen_species
from geotools.publish.colours import MUTED
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style
from geotools.publish.result import Result
from geotools.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_TEST_DETECTIONS = 20
_MAPPED = 20
_HEADINGS = {
    "region": "Region",
    "species": "Species",
    "auc_without": "AUC without",
    "auc_with": "AUC with",
    "kappa_without": "Kappa without",
    "kappa_with": "Kappa with",
    "test_detections": "Held-out detections",
    "likeness": "Chosen as",
}


def run(options: SkillSdm) -> Result:
    if options.map is not None and options.cells is None:
        raise InputError("--map needs --cells, the places for which to predict.")
    day = standard_day(options.standard_date)
    table, lists, rows = _read_lists(options)
    cells = None if options.cells is None else read_layer(options.cells, "the cells", options)
    sites = None if cells is None else _read_sites(cells, table, lists, options)
    pairs, detection_rows = read_pairs(options.detections, lists)
    lists = covered_lists(table, lists, pairs, rows)
    present = pairs["species"].cat.categories
    species = chosen_species(options.species, present) if options.species else None

    notes = list[str]()
    compare = partial(compare_models, pairs=pairs, species=species, cells=sites, day=day)
    regions = by_region(compare, lists, rows, notes)
    notes += regional_notes({region: own.notes for region, own in regions.items()})
    scores = stacked({region: own.scores for region, own in regions.items()})
    if scores["auc_with"].isna().all():
        raise InputError(
            f"No species could be modelled and scored. {' '.join(notes[-1:])} "
            "Choose commoner --species, or a larger --test-share."
        )
    outputs = {"predictions": stacked({region: own.predictions for region, own in regions.items()})}
    checks, styles = [_test_check(scores)], dict[str, Style]()
    if cells is not None:
        columns, styles = _map_columns(regions, cells, options.prefix)
        outputs["map"] = cells.with_columns(columns, options.prefix)
        checks.append(_cells_check(columns["supported"]))
    summary = _gains(scores) | regional_summary({r: _summary(own) for r, own in regions.items()})
    summary["detections"] = detection_rows.as_dict()
    report = partial(sdm_report, scores, summary, regions, outputs.get("map"), styles)
    first_style = {"map": next(iter(styles.values()))} if styles else {}
    return Result(scores, rows, report, summary, checks, notes, outputs, first_style)


def _read_lists(options: SkillSdm) -> tuple[Table, pd.DataFrame, Rows]:
    table, lists = read_checklists(options, needs_ids=True)
    located = locate(table, options)
    lists = lists.join(read_searches(table, options)).join(_positions(located, located))
    rows = table.rows()
    lists = usable_searches(lists, options, rows)
    faults = {
        "with no checklist id": lists["checklist"].isna(),
        "with no position": lists["latitude"].isna(),
    }
    lists = lists[rows.keep(faults)]
    if lists.empty:
        raise InputError(f"No checklist can be used: {rows.reasons()}.")
    if options.test_field is None:
        held_out = hold_out(lists, options.test_share, options.seed)
    else:
        held_out = table.flags(table.require(options.test_field)).fillna(False).astype(bool)
    return located, lists.assign(held_out=held_out), rows


def _positions(table: Table, checklists: Table) -> pd.DataFrame:
    """Latitude and longitude, the latter running on where the checklists cross 180 degrees."""
    crs = checklists.frame.crs if is_local(checklists.frame.crs) else WGS84
    east, north = centres(table.frame, crs).T
    if not is_local(crs):
        seen = east if table is checklists else centres(checklists.frame, crs)[:, 0]
        seen = seen[np.isfinite(seen)]
        if len(seen) and np.ptp(seen % 360) < np.ptp(seen) - 1:
            east = east % 360
    return pd.DataFrame(np.c_[north, east], table.frame.index, POSITION)


def _read_sites(cells: Table, table: Table, lists: pd.DataFrame, options: SkillSdm) -> pd.DataFrame:
    cover, needed = read_cover(cells), share_columns(lists.dropna(axis=1, how="all"))
    missing = [column for column in needed if column not in cover]
    # Where the cells' own shares sum to 1, a class without a column does not occur in them.
    if missing and not np.allclose(cover[share_columns(cover)].dropna().sum(axis=1), 1, atol=0.03):
        raise InputError(
            f"{cells.name} lacks {listing(missing)}, which the checklists have. "
            "Run landcover on the cells, with the same raster."
        )
    shares = cover.reindex(columns=needed, fill_value=0.0)
    return shares.join(_positions(cells, table)).assign(region=regions_of(cells, options))


def _map_columns(
    regions: dict[str, Comparison], cells: Table, prefix: str
) -> tuple[pd.DataFrame, dict[str, Style]]:
    """Return the cells' new columns, and each species' style."""
    columns, styles = dict[str, pd.Series](), {}
    for species in dict.fromkeys(name for own in regions.values() for name in own.maps):
        name = re.sub(r"\W+", "_", species.lower()).strip("_")
        while f"encounter_{name}" in columns:
            name += "_"
        rates = pd.concat(own.maps[species] for own in regions.values() if species in own.maps)
        columns |= dict(rates.add_suffix(f"_{name}").items())
        styles[species] = Style(
            f"{prefix}encounter_{name}",
            f"{species}: encounter rate",
            hatch_unless=(f"{prefix}supported", "Unlike any checklist"),
        )
    if not columns:
        raise InputError(f"No cell of {cells.name} has a position, land cover and a fitted region.")
    beyond = pd.concat(own.extrapolated for own in regions.values())
    supported = ~beyond.reindex(cells.frame.index, fill_value=True)
    return pd.DataFrame(columns, cells.frame.index).assign(supported=supported), styles


def _gains(scores: pd.DataFrame) -> dict:
    scored = scores.dropna(subset="auc_with")
    gains = {name: scored[f"{name}_with"] - scored[f"{name}_without"] for name in ("auc", "kappa")}
    return {
        "models": len(scored),
        "share_improved": {name: (gain > 0).mean() for name, gain in gains.items()},
        "mean_gain": {name: gain.mean() for name, gain in gains.items()},
    }


def _summary(comparison: Comparison) -> dict:
    return {
        "training_checklists": comparison.training,
        "held_out_checklists": comparison.held_out,
        "standard_search": comparison.search.summary() | {"sac_index": comparison.standard_skill},
    }


def _test_check(scores: pd.DataFrame) -> Check:
    scarce = scores["species"][scores["test_detections"] < _FEWEST_TEST_DETECTIONS].unique()
    if not len(scarce):
        message = f"Each species is on {_FEWEST_TEST_DETECTIONS} held-out lists or more."
        return Check("test_detections", "pass", message)
    return Check(
        "test_detections",
        "warn",
        f"Fewer than {_FEWEST_TEST_DETECTIONS} held-out lists have {listing(scarce, 5)}, so their "
        "scores are noisy. Try another --seed to see how much, or a larger --test-share.",
    )


def _cells_check(supported: pd.Series) -> Check:
    if supported.all():
        return Check("extrapolation", "pass", "All cells lie within the range of the checklists.")
    return Check(
        "extrapolation",
        "warn",
        f"{(~supported).sum():,} of {len(supported):,} cells lack a covariate, or lie beyond the "
        "checklists in position or land cover. Rely only on those marked as supported.",
    )


def sdm_report(
    scores: pd.DataFrame,
    summary: dict,
    regions: dict[str, Comparison],
    layer: pd.DataFrame | None,
    styles: dict[str, Style],
) -> Report:
    models, gain = summary["models"], summary["mean_gain"]
    improved = {name: round(share * models) for name, share in summary["share_improved"].items()}
    table = scores.dropna(axis=1, how="all").round(3).rename(columns=_HEADINGS)
    sections = [Section("Scores", [Listing("Each species' models, on the held-out lists.", table)])]
    if layer is not None:
        sections.append(Section("Encounter rates", _maps(regions, layer, list(styles.values()))))
    training = sum(region.training for region in regions.values())
    held_out = sum(region.held_out for region in regions.values())
    return Report(
        [
            f"Observer skill improves {improved['auc']:,} of {models:,} models by AUC and "
            f"{improved['kappa']:,} by kappa. On average AUC changes by {gain['auc']:+.3f} and "
            f"kappa by {gain['kappa']:+.3f}."
        ],
        sections,
        opening=[
            Chart(
                "Accuracy on the held-out checklists. Above the line, skill improves the model.",
                partial(_draw_scores, scores),
                (7.0, 3.7),
            )
        ],
        methods="Following Kelling et al. (2015), we fitted binomial additive models of each "
        f"species' presence on a checklist, with {_covariates(regions)}, "
        f"with and without a spline of the observer's SAC index, to {training:,} checklists, and "
        f"scored them on {held_out:,} others. The index and kappa's threshold were estimated from "
        "the training checklists alone.",
    )


def _covariates(regions: dict[str, Comparison]) -> str:
    used = {name for own in regions.values() for name in own.search.values}
    has_cover = any(name.startswith("lc_") for name in used)
    optional = "start time, " * ("start" in used) + "land cover, " * has_cover
    return f"effort, {optional}season and position"


def _maps(regions: dict[str, Comparison], layer: pd.DataFrame, styles: list[Style]) -> list[Block]:
    blocks: list[Block] = [
        of_region(
            region,
            f"The maps are for an observer with a SAC index of {own.standard_skill:.1f}, the "
            f"middle of the highest quartile, in a standard search ({own.search.words()}).",
        )
        for region, own in regions.items()
    ]
    caption = "The chance that the species is listed. It is not a probability of occupancy."
    shown = styles[:_MAPPED]
    return blocks + [Maps(caption, layer, shown[k : k + 2]) for k in range(0, len(shown), 2)]


def _draw_scores(scores: pd.DataFrame, figure: "Figure") -> None:
    kinds = scores.groupby(scores["likeness"].fillna("chosen"))
    for axes, (name, title) in zip(
        figure.subplots(1, 2), {"auc": "AUC", "kappa": "Kappa"}.items(), strict=True
    ):
        for kind, own in kinds:
            axes.scatter(own[f"{name}_without"], own[f"{name}_with"], s=18, label=f"Species {kind}")
        limits = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
        axes.plot(limits, limits, color=MUTED, linewidth=0.8, zorder=0)
        axes.set(title=title, xlabel="Without skill", ylabel="With skill", aspect="equal")
    if len(kinds) > 1:
        axes.legend(loc="lower right")
