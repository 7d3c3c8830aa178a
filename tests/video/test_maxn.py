from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geotools
from geotools.doors.cli import main
from geotools.video import sample as reef

BOXES = pd.DataFrame(
    [
        ("007", 0, "Côris julis", 0.9),
        ("007", 0, "Côris julis", 0.7),
        ("007", 25, "côris  julis", 0.8),
        ("007", 30, "goby", 0.4),
        ("007", 30, "unknown", 0.9),
        ("b", 25, "goby", 0.3),
        ("b", 50, "goby", 0.6),
    ],
    columns=["video", "frame", "taxon", "score"],
)
COUNTS = [["007", "Côris julis", 2], ["007", "goby", 1], ["007", "unknown", 1], ["b", "goby", 1]]
DEPLOYMENTS = pd.DataFrame(
    {
        "sample": ["b.MP4", "007", "empty", "flooded"],
        "longitude": [3.1, 3.2, 3.3, 3.4],
        "latitude": [42.1, 42.2, 42.3, 42.4],
        "status": ["fished"] * 4,
        "successful_count": ["Yes", "Yes", "Yes", "No"],
    }
)


def counts(detections=BOXES, **options):
    return geotools.video_maxn(detections, **options).table.to_numpy().tolist()


def test_maxn_sums_within_a_frame_and_never_across():
    result = geotools.video_maxn(BOXES)
    assert list(result.table) == ["video", "taxon", "maxn"]
    assert result.table.to_numpy().tolist() == COUNTS


def test_unidentified_animals_count_towards_abundance_alone():
    first = geotools.video_maxn(BOXES).outputs["metrics"].iloc[0]
    assert first[["abundance", "richness"]].tolist() == [4, 2]
    assert first["hill"] == pytest.approx(3 / 2 ** (2 / 3))


def test_an_empty_video_gives_0_and_a_failed_one_no_value():
    result = geotools.video_maxn(BOXES, deployments=DEPLOYMENTS, zeros=True)
    layer = result.outputs["metrics"].set_index("video")
    assert layer["outcome"].tolist() == ["counted", "counted", "empty", "failed"]
    assert layer.loc["empty", ["abundance", "richness", "hill"]].tolist() == [0, 0, 0]
    assert layer.loc["flooded", ["abundance", "richness", "hill"]].isna().all()
    assert layer.geometry.x["b"] == 3.1
    maxn = result.table.set_index("video")["maxn"]
    assert maxn["empty"].tolist() == [0, 0, 0]
    assert maxn["flooded"].isna().all()


def test_a_row_without_a_taxon_marks_an_empty_or_failed_video():
    table = pd.concat([BOXES, pd.DataFrame({"video": ["c", "d"], "status": ["ok", "Failed"]})])
    summary = geotools.video_maxn(table).summary
    assert (summary["empty_videos"], summary["failed_videos"]) == (["c"], ["d"])


def test_deployments_under_other_names_give_no_false_zeros():
    with pytest.raises(geotools.InputError, match="names may not match"):
        geotools.video_maxn(BOXES, deployments=DEPLOYMENTS.replace("007", "7"))
    result = geotools.video_maxn(BOXES, deployments=DEPLOYMENTS[:1])
    assert result.outputs["metrics"].geometry.isna().tolist() == [False, True]
    assert result.checks[-1].name == "videos_not_deployed"


def test_a_box_at_the_threshold_counts():
    assert counts(threshold=0.7) == [COUNTS[0], COUNTS[2]]


def test_a_taxons_cutoff_replaces_the_threshold():
    cutoffs = pd.DataFrame({"taxon": ["GOBY", "Côris julis"], "threshold": [0.35, 0.75]})
    assert counts(threshold=0.95, thresholds=cutoffs) == [["007", "Côris julis", 1], *COUNTS[1::2]]


def test_a_taxon_needs_enough_frames():
    result = geotools.video_maxn(BOXES, min_frames=2)
    assert result.table.to_numpy().tolist() == [COUNTS[0], COUNTS[3]]
    assert result.summary["rows"] == {
        "read": 7,
        "used": 5,
        "dropped": {"taxon in too few frames": 2},
    }


def test_frames_are_subsampled_by_time():
    assert counts(fps=1, video_fps=25) == [COUNTS[0], COUNTS[3]]
    seconds = BOXES.assign(frame=BOXES["frame"] / 25).rename(columns={"frame": "seconds"})
    assert counts(seconds, fps=1, video_fps=25) == [COUNTS[0], COUNTS[3]]
    assert counts(seconds) == COUNTS
    with pytest.raises(geotools.InputError, match="Add `video_fps`"):
        counts(fps=1)


@pytest.mark.parametrize(("rate", "stride"), [(30, 1), (29.97, 1), (30, 10), (25, 4)])
def test_subsampling_reaches_its_rate_whichever_frames_were_processed(rate, stride):
    table = pd.DataFrame({"video": "a", "frame": range(0, int(100 * rate), stride), "taxon": "x"})
    assert geotools.video_maxn(table, fps=2, video_fps=rate).rows.used == pytest.approx(200, abs=1)


def test_frames_may_have_names_and_restart_in_each_file():
    named = BOXES.assign(frame="img" + BOXES["frame"].astype(str))
    assert counts(named) == COUNTS
    assert counts(BOXES[:2].assign(filename=["1.mp4", "2.mp4"]))[0][2] == 1


@pytest.mark.parametrize(
    "pictures",
    [
        {"date": ["2024-05-01", "2024-05-02"], "time": "10:00"},
        {"image_name": ["1.jpg", "2.jpg"], "timestamp": "2024-05-01 10:00:00"},
        {"folder": ["100EK", "101EK"], "file": "IMG_0001.JPG"},
        {"camera": ["left", "right"], "frame": 7},
        {"video": ["GOPR1.MP4", "GOPR2.MP4"], "frame": 7},
    ],
)
def test_different_pictures_with_one_time_or_number_are_not_summed(pictures):
    table = pd.DataFrame({"opcode": "a", "taxon": "cod", "count": [3, 2], **pictures})
    assert geotools.video_maxn(table, video_field="opcode").table["maxn"].tolist() == [3]


def test_two_sites_with_one_video_name_are_not_merged():
    table = pd.DataFrame({"site": ["a", "b"], "video": "GOPR1.MP4", "frame": 7, "taxon": "cod"})
    with pytest.raises(geotools.InputError, match="both 'a' and 'b' as its site"):
        counts(table)
    assert geotools.video_maxn(table, video_field="site").table["maxn"].tolist() == [1, 1]


@pytest.mark.parametrize("column", ["Annotator", "model"])
def test_two_labellers_of_one_frame_are_not_summed(column):
    table = pd.DataFrame({"video": "a", "frame": [7, 7, 7, 8], "taxon": "cod"})
    assert counts(table.assign(**{column: ["p", "p", None, "q"]})) == [["a", "cod", 3]]
    with pytest.raises(geotools.InputError, match=f"both 'p' and 'q' as its {column}"):
        counts(table.assign(**{column: ["p", "p", "q", "q"]}))


def test_an_epithet_is_read_with_its_genus():
    ranks = [
        ("Labridae", "Coris", "spp"),
        ("Labridae", "Unknown", "spp"),
        ("Sparidae", "Pagrus", "spp"),
        ("Sparidae", "Pagrus", "Pagrus auratus"),
        ("Sparidae", "Sarpa", None),
        ("Hominidae", "Homo", "sapiens"),
    ]
    table = pd.DataFrame(ranks, columns=["family", "genus", "species"]).assign(video="a", frame=1)
    taxa = geotools.video_maxn(table).table["taxon"].tolist()
    assert taxa == ["Coris spp", "Labridae spp", "Pagrus auratus", "Pagrus spp", "Sarpa"]


def test_notes_under_a_table_are_counted(tmp_path):
    (tmp_path / "boxes.csv").write_text(BOXES.to_csv(index=False) + "\nSource: our survey\n")
    rows = geotools.video_maxn(tmp_path / "boxes.csv").rows
    assert (rows.read, rows.used) == (len(BOXES) + 1, len(BOXES))


SAVED = {
    "semicolons": {"sep": ";", "decimal": ","},
    "tabs": {"sep": "\t"},
    "bom": {"encoding": "utf-8-sig"},
    "windows": {"encoding": "cp1252", "lineterminator": "\r\n"},
    "utf16": {"encoding": "utf-16", "sep": "\t"},
    "headers": {"header": [" Video ID", "FRAME", "Scientific Name", "Confidence"]},
}


@pytest.mark.parametrize("form", [*SAVED, "title", "xlsx", "ods", "parquet"])
def test_a_table_reads_alike_however_it_was_saved(tmp_path, form):
    path = tmp_path / f"boxes.{form if form in ('xlsx', 'ods', 'parquet') else 'csv'}"
    if form in SAVED:
        BOXES.to_csv(path, index=False, **SAVED[form])
    elif form == "title":
        table = BOXES.assign(note=None).to_csv(index=False, na_rep="NA")
        path.write_text(f"Reef survey\n\n{table},,,,\n", encoding="utf-8")
    elif form == "parquet":
        BOXES.to_parquet(path)
    else:
        BOXES.to_excel(path, index=False, engine={"xlsx": "xlsxwriter", "ods": "odf"}[form])
    assert counts(path, threshold=0.35) == COUNTS


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (BOXES.drop(columns="frame"), "`frame_field`"),
        (BOXES.assign(score=90), "row 2: score is 90, but must be a number from 0 to 1"),
        (BOXES.assign(count=-1), "row 2: count is -1"),
        (BOXES.assign(frame=None), "row 2: frame is blank"),
    ],
)
def test_a_bad_table_gets_a_plain_message(table, message):
    with pytest.raises(geotools.InputError, match=message):
        counts(table)


def test_weak_boxes_and_missing_scores_are_flagged():
    weak = geotools.video_maxn(BOXES.assign(score=0.01))
    unscored = geotools.video_maxn(BOXES.drop(columns="score"), threshold=0.5)
    assert [check.name for check in weak.checks + unscored.checks] == [
        "uncalibrated",
        "weak_boxes",
        "no_scores",
    ]


@given(
    st.lists(
        st.tuples(
            st.sampled_from("abc"), st.integers(0, 3), st.sampled_from("xyz"), st.integers(0, 9)
        )
    )
)
def test_maxn_equals_a_plain_count(rows):
    in_frame, expected = Counter(), Counter()
    for video, frame, taxon, count in rows:
        in_frame[video, frame, taxon] += count
    for (video, _, taxon), count in (+in_frame).items():
        expected[video, taxon] = max(expected[video, taxon], count)
    table = pd.DataFrame(rows, columns=["video", "frame", "taxon", "count"])
    assert counts(table) == [[*pair, maxn] for pair, maxn in sorted(expected.items())]


def test_the_metrics_layer_feeds_the_map_tools(tmp_path):
    rng = np.random.default_rng(0)
    names = [f"v{number}" for number in range(40)]
    boxes = pd.concat(reef.film(name, rng) for name in names[2:])
    places = pd.DataFrame({"video": names, "lon": rng.uniform(3, 3.1, 40)})
    places = places.assign(lat=rng.uniform(42, 42.1, 40), successful_count=[0] + [1] * 39)
    layer = tmp_path / "videos.gpkg"
    geotools.video_maxn(boxes, deployments=places, metrics=layer)
    geotools.web_map(layers=layer, output=tmp_path / "map.html")
    assert "richness" in (tmp_path / "map.html").read_text(encoding="utf-8")
    fitted = geotools.richness_map(visits=layer, response="richness", field="none")
    assert fitted.summary["rows"]["used"] == 39


def test_the_examples_run_and_the_sample_files_are_current(tmp_path, samples):
    for folder in ("sample_data", "results"):
        (tmp_path / folder).mkdir()
    reef.write(tmp_path / "sample_data")
    for file in (tmp_path / "sample_data").iterdir():
        assert file.read_bytes() == (samples / file.name).read_bytes()
    assert [main(example.arguments(tmp_path)) for example in reef.EXAMPLES] == [0] * 4
