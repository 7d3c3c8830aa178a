"""What release 0.1.0 wrote of a richness map is still read back, whole."""

import json
from pathlib import Path

import geopandas as gpd
import pytest

import geotools
from geotools.publish.content import Style
from geotools.publish.qgis_style import read_style

STORED = Path(__file__).with_name("stored_0_1_0")
LAYER, SUMMARY = STORED / "survey.parquet", STORED / "survey.json"


def test_the_layer_and_its_summary_open_in_compare_maps():
    first = gpd.read_parquet(LAYER)
    result = geotools.compare_maps(
        LAYER, first.assign(richness=2 * first["richness"]), first_summary=SUMMARY
    )
    assert result.rows.used == len(first) == len(result.table)
    stored = json.loads(SUMMARY.read_bytes())
    model = result.summary["models"]["first"]
    assert model["hyperparameters"] == stored["hyperparameters"]
    assert model["coefficients"]["intercept"]["estimate"] == pytest.approx(1.405778613)


def test_the_style_names_the_theme_that_a_web_map_opens_on():
    assert read_style(LAYER) == Style("richness", "Modelled species per visit")
    assert "Modelled species per visit" in geotools.web_map(LAYER).outputs["output"]
