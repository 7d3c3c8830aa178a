"""What gets passed on gives away no home, no person and no folder."""

import base64
import html
import json
import re
import zlib
from contextlib import suppress
from types import SimpleNamespace

import pytest

import geotools
from geotools.declare.tool import TOOLS
from geotools.doors.summary import WITHHELD, shown_parameters
from tests.example_runs import EXAMPLES, HOME_FILE, NAME

_PACKED = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}")


def readable(text):
    """Return a page's text, with all that it packs into compressed strings."""
    parts = [html.unescape(_PACKED.sub(lambda found: found[0][:60], text))]
    for packed in _PACKED.findall(text):
        with suppress(ValueError, zlib.error):
            parts.append(zlib.decompress(base64.b64decode(packed), 47).decode(errors="ignore"))
    return "\n".join(parts)


def leaks(text, runs):
    """Return each secret that a text holds, with its surroundings."""
    lonlat = runs.home.to_crs(4326)[0]
    # Both coordinates close together, to 100 m or better, in degrees or in the file's metres.
    places = [
        [re.escape(f"{value:.6f}"[:-3]) for value in (lonlat.x, lonlat.y)],
        [f"{value // 1000:.0f},?{value % 1000 // 10:02.0f}" for value in runs.home[0].coords[0]],
    ]
    homes = [rf"\b{a}.{{0,40}}\b{b}" for pair in places for a, b in (pair, pair[::-1])]
    folders = ["Zwartkop", re.escape(runs.folder.parent.name), "sample_data[/\\\\]"]
    secret = re.compile("|".join([NAME, *homes, *folders]), re.IGNORECASE | re.DOTALL)
    text = readable(text)
    return [text[max(it.start() - 40, 0) : it.end() + 20] for it in secret.finditer(text)][:3]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.tool)
def test_no_report_summary_style_or_map_holds_a_home_a_name_or_a_path(example, example_runs):
    texts = {"figures": example_runs.run(example)}
    for output in example_runs.outputs(example).values():
        for file in (output, output.with_suffix(".qml")):
            if file.suffix in (".html", ".json", ".qml") and file.exists():
                texts[file.name] = file.read_text(encoding="utf-8")
    assert len(texts) >= 3
    found = {name: leaks(text, example_runs) for name, text in texts.items()}
    assert not any(found.values()), [f"{name}: {it}" for name, it in found.items() if it]

    takes_home = {name for name, value in example.options.items() if value.endswith(HOME_FILE)}
    assert takes_home <= {p.name for p in TOOLS[example.tool].parameters if p.private}


def test_the_search_finds_what_a_user_chooses_to_publish(example_runs):
    records = example_runs.folder / "sample_data" / "moss_records.csv"
    page = geotools.web_map(records, fields=["observer"]).outputs["output"]
    assert leaks(page, example_runs)
    home = example_runs.home.to_crs(4326)[0]
    assert leaks(f"{home.x:.5f},{home.y:.5f}", example_runs)
    assert leaks(json.dumps({"records": str(records)}), example_runs)


def test_a_private_value_is_withheld_however_it_is_typed():
    private = [(tool, p) for tool in TOOLS.values() for p in tool.parameters if p.private]
    assert private
    for tool, parameter in private:
        given = dict.fromkeys(p.name for p in tool.parameters) | {parameter.name: "5.231,51.021"}
        assert shown_parameters(tool, SimpleNamespace(**given))[parameter.name] == WITHHELD
