"""The tools as Python's users, their editors and their type checkers meet them."""

import datetime
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import folium
import geopandas as gpd
import jedi
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import geotools
from geotools.declare.keywords import in_keywords
from geotools.declare.tool import TOOLS
from geotools.doors.samples import examples
from geotools.doors.values import parse_options
from scripts import write_stubs

PACKAGE = Path(geotools.__file__).parent


@pytest.fixture(scope="module")
def cells(samples):
    area = samples / "limburg_outline.gpkg"
    return geotools.aggregate(samples / "moss_records.csv", "ifbl4km", area=area)


def test_the_stubs_are_current():
    assert write_stubs.TARGET.read_text("utf-8") == write_stubs.stubs(), "run make docs"


def test_mypy_rejects_a_mistyped_option_and_an_unknown_tool(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "site/geotools")
    (tmp_path / "script.py").write_text(
        "import geotools\n"
        "geotools.richness_map('v.csv', 'n', cells='c', at={'year': 2000}, covariates=['lc_2'])\n"
        "geotools.richness_map(visitz='v.csv')\n"
        "geotools.richness_mop('v.csv')\n"
        "geotools.lgcp(field='gauss')\n"
        "geotools.lgcp(cell_size='wide')\n"
    )
    # Skipping leaves the stubs, and spares the checking of every library behind them.
    command = [sys.executable, "-m", "mypy", "--follow-imports=skip", "--no-site-packages"]
    printed = subprocess.run(
        [*command, "--ignore-missing-imports", "script.py"],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    ).stdout
    assert set(re.findall(r"^(\S+): error", printed, re.M)) == {
        f"script.py:{line}" for line in (3, 4, 5, 6)
    }
    assert 'Unexpected keyword argument "visitz"' in printed


def test_jedi_lists_every_tool_with_its_help(tmp_path):
    project = jedi.Project(tmp_path, added_sys_path=[str(PACKAGE.parent)])
    found = {
        c.name: c for c in jedi.Script("import geotools; geotools.", project=project).complete()
    }
    assert {"models", *(tool.function_name for tool in TOOLS.values())} <= set(found)
    assert TOOLS["lgcp"].headline in found["lgcp"].docstring()


def test_a_mistyped_keyword_gets_a_suggestion():
    with pytest.raises(TypeError, match=r"'visitz'\. Did you mean 'visits'"):
        geotools.richness_map(visitz="visits.csv")


def test_an_error_names_keywords_and_leaves_the_users_text(command):
    with pytest.raises(geotools.InputError, match=r"^`field` is one of .*got '--cell-size'\.$"):
        geotools.lgcp(field="--cell-size")
    assert command("lgcp", "--field", "x")[2].startswith("geotools: --field is one of")


@given(st.lists(st.sampled_from(["--seed", "--crs local", " ", "'", '"', "\\", "a", "é"])))
def test_quoted_text_is_never_respelled(parts):
    text = "".join(parts)
    message = f"The cells' column {text!r} needs --seed."
    assert in_keywords(message) == f"The cells' column {text!r} needs `seed`."


def test_dicts_and_lists_stand_for_the_commands_text():
    def parsed(name, **given):
        required = {p.name: "x" for p in TOOLS[name].parameters if p.required}
        return parse_options(TOOLS[name], required | given)

    at = {"year": 2000, "method": "net, by hand", "day": datetime.datetime(2020, 5, 31)}
    assert parsed("richness-map", at=at).at == (
        "year=2000",
        "method=net, by hand",
        "day=2020-05-31",
    )
    merge = {"forest": range(1, 4), "farm": "12+14"}
    assert parsed("landcover", merge=merge).merge == ("forest=1+2+3", "farm=12+14")
    cutoffs = parsed("video-maxn", thresholds={"fox": 0.5, "hare": 0.7}).thresholds
    assert cutoffs.to_dict("list") == {"taxon": ["fox", "hare"], "threshold": [0.5, 0.7]}
    with pytest.raises(geotools.InputError, match="takes one value"):
        parsed("aggregate", grid=["eea1km", "eea10km"])


@pytest.mark.parametrize("kind", [list, set, pd.Series])
def test_a_species_list_may_be_a_list(samples, kind):
    everything = geotools.import_records(samples / "moss_records.csv").table
    wanted = sorted(set(everything["species"]))[:2]
    kept = geotools.import_records(samples / "moss_records.csv", species_list=kind(wanted)).table
    assert kept["species"].tolist() == [name for name in everything["species"] if name in wanted]


def test_every_tools_result_pickles(samples, tmp_path):
    shutil.copytree(samples, tmp_path / "sample_data")
    (tmp_path / "results").mkdir()
    ran = set()
    for example in examples():
        options = example.given(tmp_path)
        options.pop("report", None)
        result = getattr(geotools, TOOLS[example.tool].function_name)(**options)
        again = pickle.loads(pickle.dumps(result))
        pd.testing.assert_frame_equal(again.table, result.table)
        assert (again.summary, again.checks, again.tool) == (
            result.summary,
            result.checks,
            result.tool,
        )
        assert again._repr_html_() == result._repr_html_()
        assert (again.model is None) == (result.model is None)
        ran.add(example.tool)
    assert ran == set(TOOLS)


def test_an_unpickled_result_still_reports_and_feeds_other_tools(cells):
    again = pickle.loads(pickle.dumps(cells))
    pd.testing.assert_frame_equal(again.outputs["visits"], cells.outputs["visits"])
    assert again.report_html().count("<img") == cells.report_html().count("<img") > 0
    assert again.plot().axes
    assert geotools.web_map(again).table.equals(geotools.web_map(cells).table)


def test_a_column_is_drawn_on_the_users_axes_in_the_tables_crs(cells):
    left, right = Figure().subplots(1, 2)
    cells = pickle.loads(pickle.dumps(cells))
    cells.table = cells.table.to_crs(4326)
    assert cells.plot("visits", ax=left) is left
    assert left.dataLim.extents == pytest.approx(cells.table.total_bounds)
    assert left.get_legend().get_texts()
    assert (
        cells.plot("records").axes[0].get_title("left")
        == TOOLS["aggregate"].columns["records"].label
    )
    cells.table = pd.DataFrame(gpd.GeoDataFrame(cells.table).drop(columns="geometry"))
    assert sum(bar.get_height() for bar in cells.plot("visits", ax=right).patches) == len(
        cells.table
    )
    with pytest.raises(geotools.InputError, match="no column 'visitz'"):
        cells.plot("visitz")


def test_explore_gives_a_folium_map_that_can_be_added_to(cells):
    page = cells.explore("records")
    assert isinstance(page, folium.Map)
    assert cells.explore("visits", m=page) is page
    folium.LayerControl().add_to(page)
    shown = page.get_root().render()
    assert shown.count('"type": "Feature"') >= 2 * len(cells.table)
    assert TOOLS["aggregate"].columns["records"].label in shown


def test_explore_keeps_text_as_text_and_private_things_out():
    odd = "<img src=x onerror=alert(1)> {{ 1000 + 337 }} ${1} `</script>"
    records = pd.DataFrame(
        {
            "species": "Radula complanata",
            "longitude": [5.123456, 5.3, 5.4, 5.5],
            "latitude": [51.012345, 51.1, 51.2, 51.3],
            "observer": "Recorder Seven",
            "date": "2020-05-01",
        }
    )
    result = geotools.import_records(records)
    result.table[odd] = odd
    shown = result.explore(odd).get_root().render()
    assert "onerror" in shown
    assert not re.search(r"(<|\\u003c)img|1337\W+\$|\$\{1\}|Recorder|5\.123456|51\.012345", shown)
    assert "&#123;&#123; 1000 + 337" in shown.replace(r"\u0026", "&")
    asked = result.explore(fields=["observer"], exact_points=True).get_root().render()
    assert "Recorder Seven" in asked
    assert "5.123456" in asked
