from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geotools
from benchmarks import species_maps_nceas
from geotools.records.read.placed import read_placed
from geotools.records.spec import Aggregate
from geotools.species.totals import TOTALS, total_richness

SAMPLE = Path(__file__).parents[2] / "sample_data"
AREA = SAMPLE / "limburg_outline.gpkg"
BEES = pd.read_csv(SAMPLE / "bee_records.csv")
RARE = "Andrena ficteca"


def mapped(records=BEES, **options):
    return geotools.species_maps(records=records, **{"grid": "eea2km"} | options)


@pytest.fixture(scope="module")
def bees():
    return mapped(area=AREA)


def test_the_sample_totals_follow_the_truth_and_the_raw_counts_do_not(bees):
    cells = bees.table.merge(pd.read_csv(SAMPLE / "bee_truth_cells.csv"))
    assert cells["total"].corr(cells["total_richness"]) > 0.65
    assert cells["total"].corr(cells["species_recorded"]) < 0
    assert cells["total_richness"].mean() == pytest.approx(cells["total"].mean(), rel=0.1)
    assert cells["total"].between(cells["total_lower"], cells["total_upper"]).mean() > 0.9


def test_the_total_is_the_sum_of_the_chances_and_the_first_site_is_the_richest(bees):
    cells = bees.table.set_index("cell")
    summed = bees.outputs["occupancy"].groupby("cell")["occupancy"].sum()
    assert summed[cells.index].to_numpy() == pytest.approx(cells["total_richness"], abs=1e-3)
    assert cells["protect_rank"].idxmin() == cells["total_richness"].idxmax()


def test_other_tools_get_the_same_totals(bees):
    options = Aggregate(records=BEES, grid="eea2km")
    placed = read_placed(options, options, AREA)
    cells, position = placed.cells()
    columns = total_richness(placed.records, position, cells, []).columns
    assert columns.to_numpy() == pytest.approx(bees.table[TOTALS].to_numpy())


def test_naming_a_species_reports_it_alone_with_the_same_chances(bees):
    alone, every = mapped(area=AREA, species=[RARE]).outputs, bees.outputs["occupancy"]
    assert alone["ranges"]["species"].tolist() == [RARE]
    expected = every.loc[every["species"] == RARE, "occupancy"].to_numpy()
    assert alone["occupancy"]["occupancy"].to_numpy() == pytest.approx(expected)


def test_a_sensitive_species_leaves_no_trace_of_its_places(tmp_path):
    lone = {"date": "2020-06-01", "longitude": 5.0, "latitude": 50.0, "species": RARE}
    records = pd.concat([BEES, pd.DataFrame([lone])], ignore_index=True)
    hidden = mapped(records, sensitive=[RARE], map=tmp_path / "map.html")
    without = mapped(BEES[BEES["species"] != RARE], map=tmp_path / "without.html")
    pd.testing.assert_frame_equal(hidden.table, without.table)
    pd.testing.assert_frame_equal(hidden.outputs["occupancy"], without.outputs["occupancy"])
    assert hidden.outputs["map"] == without.outputs["map"]
    assert hidden.outputs["ranges"].set_index("species").loc[RARE, "aoo_km2"] > 0


def test_an_obscured_record_counts_only_in_a_cell_as_coarse_as_itself():
    records = BEES.assign(coordinates_obscured=BEES["species"] == RARE)
    fine, coarse = mapped(records), mapped(records, grid="eea50km")
    assert RARE not in set(fine.outputs["occupancy"]["species"])
    assert fine.summary["rows"]["dropped"] == {"obscured": (BEES["species"] == RARE).sum()}
    assert np.isnan(coarse.outputs["ranges"].set_index("species").loc[RARE, "aoo_km2"])


def test_range_sizes_worked_out_by_hand():
    rows = [
        # A right-angled triangle with sides of 10 km, whose corner has two records in one tetrad.
        *[("Aus bus", code) for code in ("SU0000", "SU1000", "SU0010", "SU0101")],
        *[("Aus cus", code) for code in ("SU0000", "SU0400")],
        ("Aus dus", "SU0000"),
    ]
    records = pd.DataFrame(rows, columns=["species", "grid_reference"])
    ranges = mapped(records, grid="bng1km").outputs["ranges"]
    assert ranges["aoo_km2"].tolist() == [12, 8, 4]
    assert ranges["eoo_km2"].to_numpy() == pytest.approx([50, 8, 4], rel=0.002)


def test_without_repeats_cells_are_ranked_and_there_is_no_total():
    result = mapped(BEES.drop(columns="date"), area=AREA)
    assert result.table[TOTALS].isna().all(axis=None)
    assert result.outputs["ranges"]["modelled_km2"].isna().all()
    assert result.outputs["occupancy"]["occupancy"].between(0, 1).all()
    assert "There is no total" in result.report_html()


def test_one_species_gets_its_records_and_range_and_a_plain_message(tmp_path):
    result = mapped(BEES[BEES["species"] == RARE], area=AREA, map=tmp_path / "map.html")
    occupancy = result.outputs["occupancy"]
    assert occupancy["occupancy"].notna().equals(occupancy["recorded"])
    assert result.outputs["ranges"]["aoo_km2"].item() == 4 * occupancy["recorded"].sum()
    assert "are of one species" in result.report_html()


def test_one_record_of_each_species_gives_no_total():
    result = mapped(BEES.groupby("species").sample(random_state=1))
    assert result.summary["method"] == "frequency"
    assert result.outputs["ranges"]["eoo_km2"].eq(4).all()


def test_one_year_of_dated_visits_gives_a_total_and_a_lone_record_stays_rare():
    year = BEES.assign(date="2021" + BEES["date"].str[4:])
    result = mapped(pd.concat([year, year[:1].assign(species="Andrena unica")]))
    assert result.table["total_richness"].notna().all()
    chances = result.outputs["occupancy"].groupby("species")["occupancy"].mean()
    assert chances.idxmin() == "Andrena unica"


def test_the_users_cells_and_covariates_map_a_species_where_nobody_went():
    rng = np.random.default_rng(0)
    x, y = 1000 * np.indices((20, 20)).reshape(2, -1)
    soil = rng.choice(["sand", "clay"], 400)
    cells = gpd.GeoDataFrame(
        {
            "cell": [f"plot {n}" for n in range(400)],
            "soil": soil,
            "wet": rng.random(400),
            "flat": 1,
        },
        geometry=shapely.box(x, y, x + 1000, y + 1000),
        crs=31370,
    )
    cells.loc[0, "wet"] = np.nan
    homes = {"Aus sandus": soil == "sand", "Aus wettus": cells["wet"] > 0.6, "Aus allus": x >= 0}
    visited = rng.random(400) < 0.6
    records = pd.concat(
        cells.loc[visited & home, ["cell"]].assign(species=name) for name, home in homes.items()
    )
    result = geotools.species_maps(records=records, cells=cells, covariates=["Soil", "wet", "flat"])
    chances = result.outputs["occupancy"].pivot(index="cell", columns="species", values="occupancy")
    for name in ("Aus sandus", "Aus wettus"):
        unvisited = chances.loc[cells["cell"], name].to_numpy()[~visited]
        assert np.mean((unvisited > 0.5) == homes[name][~visited]) > 0.9
    assert any("'flat'" in note for note in result.notes)
    with pytest.raises(geotools.InputError, match="not both"):
        mapped(records, cells=cells)


def test_rasters_and_polygons_become_covariates():
    raster = SAMPLE / "land_use.tif"
    result = mapped(landcover=raster, rasters=[raster], polygons=SAMPLE / "reserves.gpkg")
    assert {"lc_2", "raster_1", "polygon_share"} <= set(result.summary["covariates"])
    methods = result.report().methods
    assert "the shares of land-cover classes" in methods
    assert "_" not in methods
    variances = result.summary["hyperparameters"]
    assert variances["own lc_2"] > variances["own polygon_share"]


def test_a_cubes_repeats_are_its_years(data):
    folder = data / "flanders"
    result = mapped(folder / "liverworts_cube.tsv", grid="eea1km", area=folder / "limburg.gpkg")
    assert (result.summary["visits"], result.summary["species"]) == (692, 71)
    assert result.table["total_richness"].ge(result.table["species_recorded"]).all()
    verdicts = {check.name: check.verdict for check in result.checks}
    assert (verdicts["convergence"], verdicts["repeats"]) == ("pass", "warn")


def test_presences_predict_independent_plots_as_well_as_the_published_ensemble(data):
    records, plots, covariates = species_maps_nceas.read("SA")
    predicted = species_maps_nceas.ours("SA", records, plots, covariates)[1]
    assert species_maps_nceas.areas_under_curve(plots, predicted).mean() > 0.806
