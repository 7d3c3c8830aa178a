import geopandas as gpd
import numpy as np
import pytest
import shapely

import geotools
from geotools.maps.layers import publishable
from geotools.publish.content import Style
from tests.publish.reader import texts_of


@pytest.fixture
def grid():
    x, y = 1000.0 * np.mgrid[200:210, 170:180].reshape(2, -1)
    return gpd.GeoDataFrame(geometry=shapely.box(x, y, x + 1000, y + 1000), crs=31370)


def published(layer, **options):
    return list(geotools.web_map(layer, **options).table.query("published")["column"])


def test_ordinary_measures_are_not_taken_for_people_or_places(grid):
    names = [
        *("altitude", "stand_age", "Amplitude", "long_grass", "north_slope", "street_length"),
        *("house_sparrow", "key_species", "residential", "home_range", "birth_rate", "woongebied"),
    ]
    noise = np.random.default_rng(1).random((len(names), len(grid)))
    assert published(grid.assign(**dict(zip(names, noise, strict=True)))) == names


def test_coordinates_and_people_are_withheld_under_ordinary_words_too(grid):
    centres = grid.centroid.to_crs(4326)
    people = ["observer_age", "taxonKey", "house_number", "mobile", "birth_year", "woonplaats"]
    assert not published(
        grid.assign(site_long=centres.x, gps_north=centres.y, **dict.fromkeys(people, 7))
    )


@pytest.mark.parametrize("distance", ["home_km", "d"])
def test_what_was_modelled_on_a_home_is_withheld_with_it(grid, distance):
    noise = np.random.default_rng(1).random(len(grid))
    modelled = grid.assign(intensity=noise, m1_intensity_cv=noise, field=noise, forest=noise)
    assert len(published(modelled)) == 4
    modelled[distance] = grid.centroid.distance(shapely.Point(203_123, 174_456))
    assert published(modelled) == ["forest"]
    assert published(modelled, fields="field") == ["field", "forest"]


def test_a_count_where_nobody_went_is_no_zero_in_a_layer_cut_to_a_few_columns(cells):
    def species(layer):
        return texts_of(geotools.web_map(layer).outputs["output"])["species"].tolist()

    layer = cells[:3][["visits", "geometry"]].assign(species=[0, 0, 4])
    assert species(layer) == ["Not visited", "0", "4"]
    assert species(layer.set_geometry(shapely.points([(4e6, 3e6)] * 3), crs=3035)) == ["2"]


def test_a_run_s_own_word_withholds_a_column_whose_covariate_was_deleted(cells):
    style = Style("richness", "Species", withheld=("cv", "absent"))
    (entry,) = publishable(cells, "cells", [], False, None, style).layers
    assert list(entry.popup) == ["cell", "visits", "richness", "informed"]
