"""skill-sdm: distribution models with and without observer skill, and their map."""

import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.gis.layers import locate, read_layer
from geotools.models.interface import Model
from geotools.observers.distribution import NEVER, Comparison, compare_models, hold_out
from geotools.observers.read.checklists import Checklists, read_cover, read_searches, regions_of
from geotools.observers.read.detections import covered_lists, read_pairs
from geotools.observers.read.positions import positions
from geotools.observers.scores import mean_gains
from geotools.observers.selection import (
    by_region,
    of_region,
    regional_notes,
    regional_summary,
    stacked,
    usable_searches,
)
from geotools.observers.skill import Method
from geotools.observers.spec import SUPPORTED, SkillSdm
from geotools.observers.standard_search import share_columns
from geotools.observers.taxa import chosen_species
from geotools.publish.colours import MUTED
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style
from geotools.publish.result import Result
from geotools.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_TEST_DETECTIONS = 20
_MAPPED = 20
_VERDICTS = {
    "improves": "Observer skill improves these models.",
    "worsens": "Observer skill makes these models worse.",
    "cannot tell": "These checklists cannot tell whether observer skill improves the models.",
}
_HEADINGS = {
    "region": "Region",
    "species": "Species",
    "auc_gain": "Gain in AUC",
    "auc_gain_lower": "Lower 95%",
    "auc_gain_upper": "Upper 95%",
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
    method = Method.of(options)
    source, located, lists, rows = _read_lists(options)
    cells = None if options.cells is None else read_layer(options.cells, "the cells", options)
    sites = None if cells is None else _read_sites(cells, located, lists, options)
    pairs, detection_rows = read_pairs(options.detections, options, lists)
    lists = covered_lists(source, lists, pairs, rows)
    present = pairs["species"].cat.categories
    species = chosen_species(options.species, present) if options.species else None

    notes = list[str]()
    compare = partial(compare_models, pairs=pairs, species=species, cells=sites, method=method)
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
    influence = pd.concat([own.influence for own in regions.values()], axis=1)
    summary = mean_gains(scores, influence)
    summary |= regional_summary({region: _summary(own) for region, own in regions.items()})
    summary["detections"] = detection_rows.as_dict()
    report = partial(sdm_report, scores, summary, regions, outputs.get("map"), styles, method)
    first_style = {"map": next(iter(styles.values()))} if styles else {}
    fits = {
        f"{region}: " * bool(region) + name: fit
        for region, own in regions.items()
        for name, fit in own.fits.items()
    }
    model = Model(fits, checks, notes, rows, tool="skill-sdm")
    return Result(scores, rows, report, summary, checks, notes, outputs, first_style, model)


def _read_lists(options: SkillSdm) -> tuple[Checklists, Table, pd.DataFrame, Rows]:
    source, lists = read_searches(options, needs_ids=True)
    table, located = source.table, locate(source.table, options)
    rows = table.rows()
    lists = usable_searches(lists.join(positions(located, located)), options, rows)
    faults = {
        "with no checklist id": lists["checklist"].isna(),
        "with no position": lists["latitude"].isna(),
    }
    lists = lists[rows.keep(faults)]
    if lists.empty:
        raise InputError(f"No checklist can be used: {rows.reasons()}.")
    if options.test_field is None:
        splits = options.splits or (1 if options.method == "paper" else None)
        split = hold_out(lists, options.test_share, splits, options.seed)
    else:
        held_out = table.flags(table.require(options.test_field)).fillna(False).astype(bool)
        split = held_out.map({True: 0, False: NEVER})
    return source, located, lists.assign(split=split), rows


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
    return shares.join(positions(cells, table)).assign(region=regions_of(cells, options))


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
            hatch_unless=(prefix + SUPPORTED[0], SUPPORTED[1]),
        )
    if not columns:
        raise InputError(f"No cell of {cells.name} has a position, land cover and a fitted region.")
    beyond = pd.concat(own.extrapolated for own in regions.values())
    supported = ~beyond.reindex(cells.frame.index, fill_value=True)
    return pd.DataFrame(columns, cells.frame.index).assign(supported=supported), styles


def _summary(comparison: Comparison) -> dict:
    return {
        "splits": comparison.splits,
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
        "scores are noisy and their intervals rough.",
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
    method: Method,
) -> Report:
    table = scores.filter(list(_HEADINGS)).dropna(axis=1, how="all").round(3)
    listing = Listing(
        "Each species' models, on the held-out lists.", table.rename(columns=_HEADINGS)
    )
    sections = [Section("Scores", [listing])]
    if layer is not None:
        sections.append(Section("Encounter rates", _maps(regions, layer, list(styles.values()))))
    return Report(
        [_answer(scores, summary, max(region.splits for region in regions.values()))],
        sections,
        opening=[
            Chart(
                "Accuracy on the held-out checklists. Above the line, skill improves the model.",
                partial(_draw_scores, scores),
                (7.0, 3.7),
            )
        ],
        methods=_methods(regions, method),
    )


def _answer(scores: pd.DataFrame, summary: dict, splits: int) -> str:
    gain = summary["auc_gain"]
    limits = f" (95% interval {gain['lower']:+.4f} to {gain['upper']:+.4f})"
    return (
        f"{_VERDICTS[summary['verdict']]} Over {summary['models']:,} models and "
        f"{f'{splits} splits' if splits > 1 else 'one split'} of the checklists, it changes the "
        f"AUC by {gain['estimate']:+.4f} on average{limits * bool(np.isfinite(gain['lower']))}. "
        f"It clearly helps {(scores['auc_gain_lower'] > 0).sum():,} of the models, and clearly "
        f"harms {(scores['auc_gain_upper'] < 0).sum():,}. The AUC is the chance that a list with "
        "the species is ranked above one without."
    )


def _methods(regions: dict[str, Comparison], method: Method) -> str:
    used = {name for own in regions.values() for name in own.search.values}
    has_cover = any(name.startswith("lc_") for name in used)
    optional = "start time, " * ("start" in used) + "land cover, " * has_cover
    has_field = any(fit.fields for own in regions.values() for fit in own.fits.values())
    training = sum(region.training for region in regions.values())
    held_out = sum(region.held_out for region in regions.values())
    splits = max(region.splits for region in regions.values())
    repeats = (
        f" This was done for {splits} splits, which held out different lists and kept the first "
        "one's variances and scales."
    )
    return (
        f"{'Extending' if method.has_places else 'Following'} Kelling et al. (2015), we fitted "
        f"binomial additive models of each species' presence on a checklist, with effort, "
        f"{optional}season and position{' as a plane and a Matérn field' * has_field}, with and "
        f"without a spline of the observer's SAC index, to {training:,} checklists, and predicted "
        f"{held_out:,} others.{repeats * (splits > 1)} The index and kappa's threshold were "
        "estimated from the training checklists alone. The intervals of the gain in AUC take the "
        "observers as the sample (Obuchowski 1997)."
    )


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
