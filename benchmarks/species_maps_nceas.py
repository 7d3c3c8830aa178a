"""``species-maps`` on the presence-only records of Elith et al. (2020), scored on their plots.

Each region's records go through the tool in one run, with a tiny cell for each site and each plot.
maxnet is slow, so it fits every eighth species, with the other species' sites as background.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from sklearn.metrics import roc_auc_score

import geotools
from benchmarks.harness import DATA, RSCRIPT, record

# Each region's CRS, and the side of its cells in that CRS.
REGIONS = {"AWT": (28355, 10), "CAN": (4326, 1e-4), "NSW": (4326, 1e-4), "SA": (4326, 1e-4)}
CLASSES = ("ontveg", "vegsys")
MAXNET = Path(__file__).parent / "r" / "species_maxnet.R"


def read(region):
    """Return the records, and the plots with their covariates and 0 or 1 for species sought."""
    folder = DATA / "nceas"
    records = pd.read_csv(folder / f"{region}train_po.csv.gz")
    plots = pd.concat(
        [
            pd.read_csv(path).join(pd.read_csv(str(path).replace("_env", "_pa")).iloc[:, 4:])
            for path in sorted(folder.glob(f"{region}test_env*"))
        ],
        ignore_index=True,
    )
    for table in (records, plots):
        for name in table.columns.intersection(CLASSES):
            table[name] = "class " + table[name].astype(str)
    return records, plots, list(records.columns[6:])


def ours(region, records, plots, covariates):
    """Return the tool's CPU seconds, and each species' value at each plot."""
    crs, side = REGIONS[region]
    # A plot's cell lies beside any record's at the same place, so that no record is its own test.
    places = pd.concat([records.assign(shift=0), plots.assign(shift=0.5)], ignore_index=True)
    x, y = (places["x"] // side + places["shift"]) * side, places["y"] // side * side
    places["cell"] = pd.MultiIndex.from_arrays([x, y]).factorize()[0].astype(str)
    boxes = shapely.box(x, y, x + side / 4, y + side / 4)
    cells = gpd.GeoDataFrame(places[["cell", *covariates]], geometry=boxes, crs=crs)
    points = shapely.centroid(boxes[: len(records)])
    presences = gpd.GeoDataFrame({"species": records["spid"]}, geometry=points, crs=crs)
    start = time.process_time()
    result = geotools.species_maps(
        records=presences, cells=cells.drop_duplicates("cell"), covariates=covariates
    )
    seconds = time.process_time() - start
    wide = result.outputs["occupancy"].pivot(index="cell", columns="species", values="occupancy")
    return seconds, wide.loc[places["cell"][len(records) :]].reset_index(drop=True)


def maxnet(records, plots, covariates, species):
    """As ``ours``, for some species."""
    by_site = records.groupby(["x", "y"])
    listed = pd.crosstab([records["x"], records["y"]], records["spid"]).clip(upper=1)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("sites.csv", "plots.csv", "predicted.csv")]
        by_site[covariates].first().join(listed[species]).to_csv(files[0], index=False)
        known = plots[covariates].copy()
        for name in known.columns.intersection(CLASSES):
            known[name] = known[name].where(
                known[name].isin(records[name]), records[name].mode()[0]
            )
        known.to_csv(files[1], index=False)
        done = subprocess.run([RSCRIPT, MAXNET, *files], stdout=subprocess.PIPE, check=True)
        return float(done.stdout), pd.read_csv(files[2])


def areas_under_curve(plots, predicted):
    return pd.Series(
        {
            name: roc_auc_score(plots[name].dropna(), predicted[name][plots[name].notna()])
            for name in predicted
        }
    )


def main(with_maxnet=True):
    scores, peer, seconds, peer_seconds = {}, [], 0.0, 0.0
    for region in REGIONS:
        records, plots, covariates = read(region)
        taken, predicted = ours(region, records, plots, covariates)
        scores[region], seconds = areas_under_curve(plots, predicted), seconds + taken
        if with_maxnet:
            taken, predicted = maxnet(records, plots, covariates, list(predicted)[::8])
            peer.append(areas_under_curve(plots, predicted))
            peer_seconds += taken * len(scores[region]) / predicted.shape[1]
    every = pd.concat(scores.values())
    figures = {
        "species": len(every),
        "auc": every.mean(),
        "auc_by_region": {region: own.mean() for region, own in scores.items()},
        "cpu_seconds": seconds,
    }
    if not with_maxnet:
        return print(figures)
    peer = pd.concat(peer)
    return record(
        "species_maps_nceas",
        **figures,
        maxnet_species=len(peer),
        maxnet_auc=peer.mean(),
        auc_of_those_species=np.mean(every[peer.index]),
        maxnet_cpu_seconds_scaled=peer_seconds,
        times_faster=peer_seconds / seconds,
    )


if __name__ == "__main__":
    main("--alone" not in sys.argv)
