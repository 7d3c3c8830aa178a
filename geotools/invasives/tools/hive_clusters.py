"""``hive-clusters``: confirmed and uncertain hives, with their radii and ellipses."""

from functools import partial
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import shapely

from geotools.core.blas import one_thread
from geotools.core.errors import InputError
from geotools.invasives.checks import stray_check
from geotools.invasives.clusters import find_clusters
from geotools.invasives.globe import Array, offsets
from geotools.invasives.hives import Hives
from geotools.invasives.shapes import circles, ellipses, hive_layer
from geotools.invasives.sightings import REJECTED, Settings, Sightings, drawn_at, sample_weight
from geotools.invasives.spec import HiveClusters
from geotools.invasives.tools.model_inputs import cluster_notes, read_for_fitting
from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Report, Section, Style
from geotools.publish.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = {"confirmed": colours.CATEGORIES[0], "uncertain": colours.CATEGORIES[1]}
_MOST_DOTS, _MOST_OVALS = 20_000, 300
_HEADINGS = {
    "hive": "Hive",
    "kind": "Kind",
    "reports": "Reports",
    "north_sd": "North–south SD (m)",
    "east_sd": "East–west SD (m)",
    "pooled": "Pooled",
}


@one_thread
def run(options: HiveClusters) -> Result:
    source, settings = read_for_fitting(options)
    sightings, rows = source.sightings, source.rows
    counted = rows.keep(
        {
            "rejected": sightings.verdict == REJECTED,
            "not known to be detected on or after --since": ~sightings.fitted(settings),
        }
    )
    clusters = find_clusters(sightings, settings, options.clusters, options.seed)
    hives = hive_layer(Hives.fit(sightings, clusters.centres, settings), source.ids)
    if hives.empty:
        raise InputError(
            f"{source.table.name} gives no hive: no report is confirmed, and there is no cluster "
            f"of others ({rows.reasons() or '--clusters is 0'})."
        )
    shapes = {"radii": circles(hives, settings.radius), "ellipses": ellipses(hives)}
    style = Style("kind", "Kind of hive", "categories")
    return Result(
        hives,
        rows,
        lambda: hive_report(hives, shapes, sightings[counted], clusters.inertia, settings),
        summary={
            "clusters": len(clusters.centres),
            "confirmed_hives": len(hives) - len(clusters.centres),
            "elbow": [{"k": k, "inertia": value} for k, value in enumerate(clusters.inertia, 1)],
        },
        checks=[stray_check(sightings)],
        notes=source.notes + cluster_notes(options, clusters),
        outputs=shapes,
        styles=dict.fromkeys(["output", *shapes], style),
    )


def hive_report(
    hives: gpd.GeoDataFrame,
    shapes: dict[str, gpd.GeoDataFrame],
    sightings: Sightings,
    inertia: Array,
    settings: Settings,
) -> Report:
    uncertain = int((hives["kind"] == "uncertain").sum())
    radius = f"{settings.radius / 1000:g} km"
    dots = sightings.degrees[drawn_at(sightings.key, sample_weight(len(sightings), _MOST_DOTS))]
    overview = Chart(
        f"Hives, with their radius of {radius} (dashed) and 95% ellipses. Grey dots are the "
        "reports that were not rejected.",
        partial(_draw_hives, hives=hives, shapes=shapes, dots=dots),
        (7.0, 5.0),
        exact_places=True,
    )
    listed = hives[list(_HEADINGS)].round().rename(columns=_HEADINGS)
    blocks: list[Block] = [Listing("The hives.", listed)]
    if len(inertia):
        caption = "The elbow is the point farthest below the dashed chord. The k used is ringed."
        blocks.insert(0, Chart(caption, partial(_draw_elbow, inertia=inertia, k=uncertain), (5, 3)))
    units = "raw degrees" if settings.method == "paper" else "ground metres"
    return Report(
        [
            f"{len(sightings):,} reports that were not rejected give "
            f"{len(hives) - uncertain:,} confirmed and {uncertain} uncertain hives."
        ],
        [Section("Clusters and spread", blocks)],
        caution="An uncertain hive shows where people report. It is no sign of a nest.",
        opening=[overview],
        methods=(
            "Following Shi (2022), each confirmed report was taken as a hive, and the reports "
            f"that were not rejected were clustered by k-means (k = {uncertain}) in {units}. "
            "Each hive was given an uncorrelated normal distribution with the variances of those "
            f"reports within {radius} of it."
        ),
    )


def _draw_hives(
    figure: "Figure", hives: gpd.GeoDataFrame, shapes: dict[str, gpd.GeoDataFrame], dots: Array
) -> None:
    origin = hives[["longitude", "latitude"]].to_numpy()[0]

    def unbroken(degrees: Array) -> Array:
        return (origin + offsets(degrees, origin)).T

    axes = figure.add_subplot(xlabel="Longitude (°)", ylabel="Latitude (°)")
    axes.set_aspect(1 / np.cos(np.radians(origin[1])), adjustable="datalim")
    axes.plot(*unbroken(dots), ".", ms=2, color=colours.NO_VALUE)
    for name, dashes in (("radii", "--"), ("ellipses", "-")):
        ovals = shapes[name].head(_MOST_OVALS)
        for kind, oval in zip(ovals["kind"], ovals.geometry, strict=True):
            ring = unbroken(shapely.get_coordinates(oval))
            axes.plot(*ring, dashes, color=_COLOURS[kind], linewidth=0.6, alpha=0.6)
    for kind, points in hives.groupby("kind"):
        degrees = points[["longitude", "latitude"]].to_numpy()
        axes.plot(*unbroken(degrees), "o", ms=4, color=_COLOURS[kind], label=kind.title())
    figure.legend(loc="outside upper left", ncols=2)


def _draw_elbow(figure: "Figure", inertia: Array, k: int) -> None:
    counts, share = np.arange(1, len(inertia) + 1), inertia / (inertia[0] or 1)
    axes = figure.add_subplot(xlabel="Clusters (k)", ylabel="Inertia, as a share of k = 1")
    axes.set_xticks(counts)
    counts, share = counts[share > 1e-12], share[share > 1e-12]
    if len(counts):
        axes.semilogy(counts, share, "o-", color=colours.ACCENT)
        axes.plot(counts[[0, -1]], share[[0, -1]], "--", color=colours.MUTED, linewidth=1)
        chosen = counts == k
        axes.plot(counts[chosen], share[chosen], "o", ms=13, mfc="none", color=colours.INK)
