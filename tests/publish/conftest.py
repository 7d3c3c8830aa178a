import geopandas as gpd
import numpy as np
import pytest
import shapely

from benchmarks import browsers
from tests.publish.reader import Reader


@pytest.fixture
def cells():
    """Three rows of three 1 km cells, from the south-west; the last has no value."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(3), np.arange(3)))
    east, north = 4000 + x, 3100 + y
    columns = {
        "cell": [f"1kmE{e}N{n}" for e, n in zip(east, north, strict=True)],
        "visits": [0, 1, 2, 3, 4, 5, 6, 7, np.nan],
        "richness": np.linspace(1.5, 9.5, 9),
        "cv": np.linspace(0.1, 0.9, 9),
        "informed": x < 2,
    }
    squares = shapely.box(*(1000 * np.array([east, north, east + 1, north + 1])))
    return gpd.GeoDataFrame(columns, geometry=squares, crs=3035)


@pytest.fixture
def awkward():
    """Text that a page, a template, a script or a figure might take for its own."""
    return (
        "Cetti's Warbler <b>x</b> `a` ${b} {{ x }} {% y %} "
        '</script><!-- "q" \\n &amp; $\\c$ Žluťásek'
    )


@pytest.fixture(scope="session", params=browsers.NAMES)
def reader(request, tmp_path_factory):
    if not all(browsers.programs(request.param)):
        pytest.skip(f"{request.param} or its driver is not installed: see .ci/run")
    downloads = tmp_path_factory.mktemp("downloads")
    with browsers.launch(request.param, downloads) as browser:
        yield Reader(browser, downloads)


@pytest.fixture
def visit(reader, tmp_path):
    """Open a page from a file. A request or an error fails the test."""

    def open_page(html, **window):
        file = tmp_path / "page.html"
        file.write_text(html, encoding="utf-8")
        return reader.open(file.as_uri(), **window)

    reader.forget()
    yield open_page
    assert reader.errors == []
    assert reader.requested == []
