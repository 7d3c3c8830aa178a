"""aggregate on ten million point records, beside a GeoPandas sjoin and groupby.

Both sides start from the same records and end with the same nine columns for each cell of the EEA
1 km grid. They start from a CSV file of longitudes and latitudes, from that file as a frame, and
from a layer of points that is already in the grid's CRS. The peer is handed its cells ready made.
"""

import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow.csv

import geotools
from benchmarks.harness import record, timed
from geotools.records.workload import AREA, simulated


def as_layer(records):
    points = gpd.points_from_xy(records["decimalLongitude"], records["decimalLatitude"], crs=4326)
    return gpd.GeoDataFrame(records, geometry=points).to_crs(AREA.crs)


def with_geopandas(layer, cells):
    joined = layer.sjoin(cells)
    lists = joined.groupby(["cell", "eventDate", "recordedBy", "species"]).size()
    richness = lists.groupby(["cell", "eventDate", "recordedBy"]).size()
    table = richness.groupby("cell").agg(visits="size", mean_richness="mean")
    table["observers"] = joined.groupby("cell")["recordedBy"].nunique()
    pairs = lists.groupby(["cell", "species"]).agg(records="sum", incidence="size")
    share = pairs["records"] / pairs["records"].groupby("cell").transform("sum")
    sums = (
        pairs.assign(
            species=1,
            squares=share**2,
            shannon=-share * np.log(share),
            once=pairs["incidence"] == 1,
            twice=pairs["incidence"] == 2,
        )
        .groupby("cell")
        .sum()
    )
    visits, once, twice = table["visits"].where(table["visits"] > 1), sums["once"], sums["twice"]
    unseen = (visits - 1) / visits * (once**2 / (2 * twice)).where(twice > 0, once * (once - 1) / 2)
    return table.join(sums[["records", "species", "shannon"]]).assign(
        species_gini_simpson=1 - sums["squares"],
        chao2=sums["species"] + unseen,
        coverage=1 - once / sums["incidence"] * visits * unseen / (visits * unseen + once).clip(1),
    )


def with_geotools(records):
    return geotools.aggregate(records=records, grid="eea1km", area=AREA).table


def main(size=10_000_000):
    cells = geotools.make_grid(area=AREA, grid="eea1km").table[["cell", "geometry"]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "records.csv"
        pyarrow.csv.write_csv(simulated(size), path, pyarrow.csv.WriteOptions(quoting_style="none"))
        from_csv, table = timed(lambda: with_geotools(path), 2)
        reading, frame = timed(lambda: pd.read_csv(path))
    from_frame, _ = timed(lambda: with_geotools(frame), 2)
    projecting, layer = timed(lambda: as_layer(frame))
    from_layer, _ = timed(lambda: with_geotools(layer), 2)
    joining, expected = timed(lambda: with_geopandas(layer, cells))
    ours = table.set_index("cell").query("visits > 0")[expected.columns].sort_index()
    pd.testing.assert_frame_equal(ours.astype(float), expected.astype(float))
    starts = {
        "from_csv": (from_csv, reading + projecting + joining),
        "from_frame": (from_frame, projecting + joining),
        "from_projected_layer": (from_layer, joining),
    }
    figures = {
        name: {"seconds": own, "geopandas_seconds": peer, "ratio": peer / own}
        for name, (own, peer) in starts.items()
    }
    record("records_aggregate", records=size, cells=len(cells), **figures)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
