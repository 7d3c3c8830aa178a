"""polygon-cover against GeoPandas overlay: 200,000 polygons on 14,000 cells of 1 km.

Three kinds of layer: patches that never meet, a mosaic like a habitat map, and patches that
overlap. Only for the last must GeoPandas dissolve, since its sums would count overlaps twice; the
time of its bare overlay is recorded too.
"""

import geopandas as gpd
import numpy as np

import geotools
from benchmarks.harness import record, timed
from geotools.covariates.workload import layers


def overlay(cells, polygons):
    return gpd.overlay(cells.reset_index(names="cell"), polygons, keep_geom_type=True)


def shares(pieces, cells, dissolve):
    areas = pieces.dissolve("cell").area if dissolve else pieces.area.groupby(pieces["cell"]).sum()
    return areas.reindex(cells.index, fill_value=0) / cells.area


def compare(cells, polygons, dissolve):
    seconds, result = timed(lambda: geotools.polygon_cover(cells, polygons, "share"), repeats=2)
    overlay_seconds, pieces = timed(lambda: overlay(cells, polygons), repeats=2)
    sum_seconds, theirs = timed(lambda: shares(pieces, cells, dissolve))
    difference = np.abs(result.table["share"] - theirs).max()
    assert difference < 1e-6, difference
    return {
        "polygons": len(polygons),
        "cells": len(cells),
        "geotools_seconds": seconds,
        "geopandas_seconds": overlay_seconds + sum_seconds,
        "bare_overlay_seconds": overlay_seconds,
        "speedup": (overlay_seconds + sum_seconds) / seconds,
        "largest_difference": difference,
    }


if __name__ == "__main__":
    cells, kinds = layers()
    figures = {name: compare(cells, kind, name == "overlapping") for name, kind in kinds.items()}
    record("covariates_polygon_cover", **figures)
