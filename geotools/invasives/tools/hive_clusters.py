"""``hive-clusters``: confirmed and uncertain hives, with their radii and ellipses."""

from functools import partial
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import shapely

from geotools.core.errors import InputError
from geotools.invasives.checks import stray_check
from geotools.invasives.clusters import Clusters
from geotools.invasives.globe import Array, offsets
from geotools.invasives.hives import Hives
from geotools.invasives.shapes import circles, ellipses, hive_table, points_layer
from geotools.invasives.sightings import REJECTED, Settings, Sightings, drawn_at, sample_weight
from geotools.invasives.spec import HiveClusters
from geotools.invasives.tools.model_inputs import cluster_notes, read_for_fitting, species_clusters
from geotools.invasives.triage import stacked
from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Report, Section, Style
from geotools.publish.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = {"confirmed": colours.CATEGORIES[0], "uncertain": colours.CATEGORIES[1]}
_KINDS = {"confirmed": "Confirmed find", "uncertain": "Centre of a cluster of reports"}
_MARKERS = {"confirmed": "o", "uncertain": "+"}
_MOST_DOTS, _MOST_OVALS, _MOST_ELBOWS = 20_000, 300, 6
_HEADINGS = {
    "hive": "Hive",
    "species": "Species",
    "kind": "Kind",
    "reports": "Reports",
    "north_sd": "North–south SD (m)",
    "east_sd": "East–west SD (m)",
    "pooled": "Pooled",
}


def run(options: HiveClusters) -> Result:
    source, settings = read_for_fitting(options)
    sightings, rows = source.sightings, source.rows
    counted = rows.keep(
        {
            "rejected": sightings.verdict == REJECTED,
            "not known to be detected on or after --since": ~sightings.fitted(settings),
        }
    )
    tables, clusters = {}, {}
    for species, ids, own, found in species_clusters(options, source, settings):
        tables[species] = hive_table(Hives.fit(own, found.centres, settings), ids)
        clusters[species] = found
    hives = points_layer(
        stacked(tables).sort_values("kind", ascending=False, kind="stable", ignore_index=True)
    )
    hives.insert(0, "hive", hives.index + 1)
    if hives.empty:
        raise InputError(
            f"{source.table.name} gives no hive: no report is confirmed, and there is no cluster "
            f"of others ({rows.reasons() or '--clusters is 0'})."
        )
    shapes = {"radii": circles(hives, settings.radius), "ellipses": ellipses(hives)}
    style = Style(
        "kind", "Confirmed find, or uncertain: a centre of reports, not a nest", "categories"
    )
    counts = [len(found.centres) for found in clusters.values()]
    elbows = {
        species: {"elbow": [{"k": k, "inertia": value} for k, value in enumerate(found.inertia, 1)]}
        for species, found in clusters.items()
    }
    return Result(
        hives,
        rows,
        lambda: hive_report(hives, shapes, sightings[counted], clusters, settings),
        summary={"clusters": sum(counts), "confirmed_hives": len(hives) - sum(counts)}
        | ({"species": elbows} if len(elbows) > 1 else next(iter(elbows.values()))),
        checks=[stray_check(sightings)],
        notes=source.notes + cluster_notes(options, counts),
        outputs=shapes,
        styles=dict.fromkeys(["output", *shapes], style),
    )


def hive_report(
    hives: gpd.GeoDataFrame,
    shapes: dict[str, gpd.GeoDataFrame],
    sightings: Sightings,
    clusters: dict[str, Clusters],
    settings: Settings,
) -> Report:
    uncertain = int((hives["kind"] == "uncertain").sum())
    radius = f"{settings.radius / 1000:g} km"
    dots = sightings.degrees[drawn_at(sightings.key, sample_weight(len(sightings), _MOST_DOTS))]
    overview = Chart(
        f"Hives, numbered as in the table where there is room, with their radius of {radius} "
        "(dashed) and 95% ellipses. Grey dots are the reports that were not rejected.",
        partial(_draw_hives, hives=hives, shapes=shapes, dots=dots),
        (7.0, 5.0),
        exact_places=True,
    )
    listed = hives.filter(list(_HEADINGS)).round()
    listed = listed.assign(kind=hives["kind"].map(_KINDS)).rename(columns=_HEADINGS)
    blocks: list[Block] = [Listing("The hives, under their numbers on the map.", listed)]
    for species, found in list(clusters.items())[:_MOST_ELBOWS]:
        caption = f"{species}: " * (len(clusters) > 1) + (
            "The elbow is the point farthest below the dashed chord. The k used is ringed."
        )
        draw = partial(_draw_elbow, inertia=found.inertia, k=len(found.centres))
        blocks += [Chart(caption, draw, (5, 3))] if len(found.inertia) else []
    units = "raw degrees" if settings.method == "paper" else "ground metres"
    return Report(
        [
            f"Of {len(sightings):,} reports that were not rejected, {len(hives) - uncertain:,} "
            f"are confirmed finds. The reports form {uncertain} clusters, whose centres Shi (2022) "
            "calls uncertain hives. These show where people report: they cannot tell where a "
            "nest is, and are no places to search. The credibility tool ranks the reports to visit."
        ],
        [Section("Clusters and spread", blocks)],
        opening=[overview],
        methods=(
            "Following Shi (2022), each confirmed report was taken as a hive, and the reports "
            f"{'of each species ' * (len(clusters) > 1)}that were not rejected were clustered by "
            f"k-means in {units}, into {uncertain} clusters. "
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
        axes.plot(
            *unbroken(degrees), _MARKERS[kind], ms=5, color=_COLOURS[kind], label=_KINDS[kind]
        )
    spots = unbroken(hives[["longitude", "latitude"]].to_numpy()).T
    room = np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1) / 30
    numbered = np.empty((0, 2))
    for number, spot in zip(hives["hive"].head(_MOST_OVALS), spots, strict=False):
        if (np.abs(numbered - spot) > room).any(axis=1).all():
            axes.annotate(str(number), spot, (4, 3), textcoords="offset points", color=colours.INK)
            numbered = np.vstack([numbered, spot])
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
