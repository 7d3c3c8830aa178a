"""What the reports of landcover, polygon-cover and distance show."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd

from geotools.publish.content import Chart, Listing, Maps, Report, Section, Style

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def landcover_report(
    table: gpd.GeoDataFrame, labels: Mapping[str, str], main: Style, raster: str, window: str
) -> Report:
    """Report class shares, or with no labels the mean of a continuous raster."""
    values = table[main.column].dropna()
    measured = f"{raster} was measured for {len(values):,} of {len(table):,} features."
    weighting = (
        f"The window was {window}. Each pixel of {raster} was weighted by its ground area inside "
        "the window, without resampling, and no-data pixels were left out."
    )
    if not labels:
        spread = f"Their means run from {values.min():,.5g} to {values.max():,.5g}."
        return Report(
            [f"{measured} {spread}"],
            [_histogram(values, main)],
            opening=[Maps("The mean in each window.", table, [main])],
            methods=weighting,
        )
    means = table[list(labels)].mean().sort_values(ascending=False)
    commonest = Style(means.index[0], f"Share: {labels[means.index[0]]}")
    return Report(
        [
            f"{measured} The commonest class is {labels[commonest.column]}, with "
            f"{means.iloc[0]:.0%} of the average window."
        ],
        [_shares(table, labels)],
        opening=[Maps("The commonest class, and the diversity of all.", table, [commonest, main])],
        methods=f"{weighting} Diversity is the Gini-Simpson index of the shares, 1 − Σp².",
    )


def cover_report(
    table: gpd.GeoDataFrame, labels: Mapping[str, str], style: Style, polygons: str
) -> Report:
    shares = table[style.column].dropna()
    return Report(
        [
            f"The polygons reach {(shares > 0).sum():,} of {len(shares):,} features, "
            f"and cover {shares.mean():.1%} of the average one."
        ],
        [_shares(table, labels) if len(labels) > 1 else _histogram(shares, style)],
        opening=[Maps("The share of each feature that is covered.", table, [style])],
        methods=f"The polygons of {polygons} were repaired and dissolved, and the ground area of "
        "each feature that they cover was divided by that feature's whole area.",
    )


def distance_report(table: gpd.GeoDataFrame, style: Style, unit: str, private: bool) -> Report:
    """It has no map, since the distances would draw rings round their target."""
    distances = table[style.column].dropna()
    methods = (
        "Distances were measured on the ground to the nearest part of any target, and are 0 "
        "inside a target that is a polygon."
    )
    if private:
        answer = (
            f"The distance of {len(distances):,} features was measured. The figures are in the "
            "output alone: the targets are a few small places, such as a home or a nest, and "
            "the distances would give them away."
        )
        return Report([answer], methods=methods)
    decimals = 2 if unit == "km" else 0
    least, median, most = (f"{d:,.{decimals}f} {unit}" for d in distances.quantile([0, 0.5, 1]))
    answer = (
        f"The median distance of {len(distances):,} features is {median}. "
        f"The distances run from {least} to {most}."
    )
    return Report([answer], [_histogram(distances, style)], methods=methods)


def _shares(table: gpd.GeoDataFrame, labels: Mapping[str, str]) -> Section:
    shares = table[list(labels)]
    listed = pd.DataFrame(
        {
            "Column": list(labels),
            "Class": list(labels.values()),
            "Mean share (%)": 100 * shares.mean().to_numpy(),
            "Largest share (%)": 100 * shares.max().to_numpy(),
            "Features with any": (shares > 0).sum().to_numpy(),
        }
    )
    return Section("Classes", [Listing("Shares over all the features.", listed.round(1))])


def _histogram(values: pd.Series, style: Style) -> Section:
    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.hist(values.round(8), bins=30)
        axes.set(xlabel=style.label, ylabel="Features")

    return Section("Spread", [Chart("How the values are spread over the features.", draw, (7, 3))])
