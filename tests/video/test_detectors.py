import itertools
import json
import shutil
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geotools
from geotools.video import spec as specs
from geotools.video.read import json_entries

BBOX = [0.1, 0.1, 0.2, 0.2]
PLACES = itertools.count(0, 1e-6)
LION = "id;mammalia;carnivora;felidae;panthera;leo;lion"
POINTS = "OpCode\tFilename\tFrame\tPeriod\tFamily\tGenus\tSpecies\tNumber\tStage\n"
OBSERVATIONS = (
    "deploymentID,mediaID,observationLevel,observationType,scientificName,count,"
    "classificationMethod,classifiedBy,classificationProbability\n"
)


def saved(path, content, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
    return path


def counts(detections, **options):
    table = geotools.video_maxn(detections, **options).table
    return {(video, taxon): maxn for video, taxon, maxn in table.itertuples(index=False)}


def box(category="1", conf=0.9, **more):
    """Each box lies elsewhere, since equal ones are one animal."""
    return {"category": category, "conf": conf, "bbox": [next(PLACES), *BBOX[1:]], **more}


def test_eventmeasure_matches_checkem(data):
    result = geotools.video_maxn(data / "video/eventmeasure_points.txt")
    table = result.table
    assert (len(table), table["maxn"].sum()) == (461, 5216)
    named = table[~table["taxon"].isin(result.summary["unidentified"])]
    assert (len(named), named["maxn"].sum()) == (451, 3907)
    assert result.outputs["metrics"]["richness"].sum() == 451
    assert result.summary["rows"]["dropped"] == {"no family": 16}


def test_eventmeasure_frames_restart_stages_pool_and_periods_bound(tmp_path):
    rows = [
        "d1\ta.MP4\t5\tT1\tLabridae\tCoris\tspp\t2\tAD",
        "d1\ta.MP4\t5\tT1\tLabridae\tCoris\t\t3\tJ",
        "d1\tb.MP4\t5\tT2\tLabridae\tCoris\tspp\t4\tAD",
        "d1\tb.MP4\t9\t\tLabridae\tCoris\tspp\t50\tAD",
        "d1\tb.MP4\t5\tT2\tSparidae\t\tspp\t1\tAD",
    ]
    path = saved(tmp_path / "x_Points.TXT", POINTS + "\n".join(rows))
    assert counts(path) == {("d1", "Labridae Coris spp"): 5, ("d1", "Sparidae Unknown spp"): 1}
    assert counts(tmp_path, sample="period")["d1_T2", "Labridae Coris spp"] == 4
    staged = geotools.video_maxn(path, by_stage=True)
    assert staged.table[["stage", "maxn"]].values.tolist() == [["AD", 4], ["J", 3], ["AD", 1]]
    assert staged.outputs["metrics"][["abundance", "richness"]].values.tolist() == [[6, 2]]
    assert geotools.video_maxn(path, by_stage=True, zeros=True).table.equals(
        staged.table.astype({"maxn": "Int64"})
    )


def test_a_header_only_eventmeasure_file_gives_zeros(tmp_path):
    path = saved(tmp_path / "x_Points.txt", POINTS)
    result = geotools.video_maxn(path, deployments=pd.DataFrame({"opcode": ["d1"]}))
    assert result.table.empty
    assert result.outputs["metrics"]["richness"].tolist() == [0]
    assert "1 empty" in result.report_html()


@pytest.mark.parametrize("entry", ["", "datapackage.json", "observations.csv"])
def test_camtrap_dp_uses_media_rows_alone(data, entry):
    result = geotools.video_maxn(data / "video/camtrap_dp" / entry)
    assert (len(result.table), result.table["maxn"].sum()) == (11, 25)
    assert result.outputs["metrics"].geometry.y.iloc[0] == 51.496


@pytest.mark.parametrize("folder", [".", "package"])
def test_a_zipped_package_reads_as_its_folder_does(data, tmp_path, folder):
    shutil.copytree(data / "video/camtrap_dp", tmp_path / "in" / folder, dirs_exist_ok=True)
    result = geotools.video_maxn(shutil.make_archive(tmp_path / "camtrap", "zip", tmp_path / "in"))
    assert (len(result.table), result.table["maxn"].sum()) == (11, 25)
    assert result.outputs["metrics"].geometry.y.iloc[0] == 51.496


def test_camtrap_dp_keeps_people_s_labels_and_one_classifier(tmp_path):
    rows = [
        "d1,m1,media,animal,Anas,2,human,,NA",
        "d1,m1,media,animal,Anas,1,human,,",
        "d1,m1,media,animal,Anas,9,machine,net,0.99",
        "d1,m2,media,animal,Ardea,1,machine,net,0.3",
        "d1,,event,animal,Anas,20,human,,",
        "d2,m3,media,blank,,,human,,",
        "d3,m4,media,unclassified,,,,,",
        "d4,,event,animal,Anas,20,human,,",
    ]
    path = saved(tmp_path / "observations.csv", OBSERVATIONS + "\n".join(rows))
    assert counts(path, threshold=0.9) == {("d1", "Anas"): 3}
    outcomes = geotools.video_maxn(path).outputs["metrics"]["outcome"]
    assert outcomes.tolist() == ["counted", "empty", "failed", "failed"]
    with pytest.raises(geotools.InputError, match="events only"):
        counts(saved(path, OBSERVATIONS + rows[-1]))


def test_a_package_is_read_from_its_own_folder_only(tmp_path):
    saved(tmp_path / "other.csv", OBSERVATIONS)
    resources = {"resources": [{"name": "observations", "path": "../other.csv"}]}
    with pytest.raises(geotools.InputError, match="outside its folder"):
        counts(saved(tmp_path / "package/datapackage.json", resources))


def test_megadetector_tells_empty_from_failed(tmp_path):
    deer = {"classifications": [["8", 0.1], ["7", 0.8]]}
    boxes = [box(frame_number=n, **deer) for n in (0, 0, 30)] + [box(conf=0.01, frame_number=0)]
    boxes += [box("2", frame_number=0), box("9", frame_number=0)]
    content = {
        "images": [
            {"file": "a.mp4", "frame_rate": 30, "detections": boxes, "failure": None},
            {"file": "b.mp4", "detections": []},
            {"file": "c.mp4", "failure": "Failure video access", "detections": None},
            {"file": "site\\1.jpg", "detections": [box(), box()]},
            {"file": "site\\2.jpg", "detections": [box()]},
        ],
        "detection_categories": {"1": "animal", "2": "person"},
        "classification_categories": {"7": "deer", "8": "elk"},
    }
    path = saved(tmp_path / "md.json", content)
    assert counts(path, fps=1) == {("a.mp4", "deer"): 2, ("site", "animal"): 2}
    assert counts(path, sample="file")["site/2.jpg", "animal"] == 1
    cutoffs = pd.DataFrame({"taxon": ["deer"], "threshold": [0.85]})
    assert ("a.mp4", "deer") not in counts(path, thresholds=cutoffs)
    result = geotools.video_maxn(path)
    assert (result.summary["empty_videos"], result.summary["failed_videos"]) == (
        ["b.mp4"],
        ["c.mp4"],
    )
    assert set(result.rows.dropped.values()) == {1}
    assert (result.rows.read, len(result.rows.dropped)) == (11, 4)
    assert [check.name for check in result.checks] == ["uncalibrated"]


def test_megadetector_with_one_frame_a_category_is_a_lower_bound(tmp_path):
    images = [{"file": "a.avi", "detections": [box(frame_number=7), box("2", frame_number=9)]}]
    _, check = geotools.video_maxn(saved(tmp_path / "md.json", {"images": images})).checks
    assert "lower bound" in check.message


@pytest.mark.parametrize(
    ("info", "maxn"),
    [
        ({"detector_metadata": {"typical_detection_threshold": 0.8}}, 1),
        ({"detector": "md_v4.1.0.pb"}, 1),
        ({"detector": "megadetector_v3"}, 1),
        ({"detector": "md_v5a.0.0.pt"}, 2),
    ],
)
def test_megadetector_s_own_threshold_is_the_default(tmp_path, info, maxn):
    content = {"info": info, "images": [{"file": "a.jpg", "detections": [box(), box(conf=0.5)]}]}
    assert counts(saved(tmp_path / "md.json", content)) == {("a.jpg", "animal"): maxn}


@pytest.mark.parametrize(("seconds", "stated"), [(3, True), (20, False)])
def test_videos_that_were_sampled_at_different_steps_keep_their_frames(tmp_path, seconds, stated):
    images = []
    for rate in (29.97, 25):
        frames = [int(rate) * second for second in range(seconds)]
        boxes = [box(frame_number=frame) for frame in (*frames, frames[2])]
        images.append({"file": f"{rate}.mp4", "frame_rate": rate, "detections": boxes})
        images[-1] |= {"frames_processed": frames} if stated else {}
    assert list(counts(saved(tmp_path / "md.json", {"images": images}), fps=1).values()) == [2, 2]


def test_speciesnet_s_label_for_no_answer_is_no_species(tmp_path):
    label = "id" + ";no cv result" * 6
    entry = {"filepath": "a.jpg", "detections": [box()], "prediction": label}
    result = geotools.video_maxn(saved(tmp_path / "net.json", {"predictions": [entry]}))
    assert result.outputs["metrics"][["abundance", "richness"]].values.tolist() == [[1, 0]]


def test_blanks_and_people_are_no_taxa_in_any_format():
    table = pd.DataFrame({"video": list("abb"), "frame": 1, "taxon": ["Empty", "person", "fox"]})
    assert geotools.video_maxn(table).outputs["metrics"]["richness"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ([{"file": "a.jpg", "detections": [box()]}] * 2, "counted twice"),
        ([{"file": "a.mp4", "detections": [box(), box()]}], "image 1, .* lacks 'frame_number'"),
        ([{"file": "a.jpg", "detections": [box(conf=87)]}], "score 87 is not between"),
    ],
)
def test_megadetector_files_that_would_miscount_are_refused(tmp_path, images, message):
    with pytest.raises(geotools.InputError, match=message):
        counts(saved(tmp_path / "md.json", {"images": images}))


def test_speciesnet_s_example(data):
    assert counts(data / "video/speciesnet.json") == {
        ("african_elephants.jpg", "Loxodonta africana"): 6,
        ("bear.jpg", "Ursus americanus"): 1,
    }


def test_speciesnet_uses_the_final_label_of_either_layout(tmp_path):
    lion = {"processed_classification": {"class": LION, "score": 0.9}}
    older = {"classifications": {"classes": [LION]}, "prediction": "id;mammalia;;;;;mammal"}
    predictions = [
        {"filepath": "a.jpg", "detections": [box(), box(), box("2")], **older},
        {"filepath": "b.jpg", "detections": [box("0", 1.0, **lion), box(**lion)]},
        {"filepath": "c.jpg", "detections": [box()], "prediction": "id;;;;;;blank"},
        {"filepath": "d.jpg", "failures": ["DETECTOR"]},
    ]
    path = saved(tmp_path / "net.json", {"predictions": predictions})
    assert counts(path) == {("a.jpg", "Mammalia"): 2, ("b.jpg", "Panthera leo"): 1}
    summary = geotools.video_maxn(path).summary
    assert (summary["empty_videos"], summary["failed_videos"]) == (["c.jpg"], ["d.jpg"])


@pytest.mark.parametrize("classes", [[1, 1], [1, 0, 1]])
def test_pytorch_wildlife_gives_its_classes_to_the_boxes_that_were_classified(tmp_path, classes):
    def image(name, kinds, classes):
        places = [[at, 1, 9, 9] for at in range(len(kinds))]
        boxes = {"bbox": places, "det_confidence": [0.9] * len(kinds)}
        labels = {"clf_category": classes, "clf_confidence": [0.8] * len(classes)}
        return {"img_id": name, "det_category": kinds, **boxes, **labels}

    content = {
        "annotations": [image("a/1.jpg", [0, 1, 0], classes), image("b/1.jpg", [], [])],
        "det_categories": {"0": "animal", "1": "person"},
        "clf_categories": {"0": "Cuniculus", "1": "Pecari"},
    }
    result = geotools.video_maxn(saved(tmp_path / "pw.json", content))
    assert result.table.values.tolist() == [["a", "Pecari", 2]]
    assert (result.summary["empty_videos"], result.rows.dropped) == (["b"], {"not an animal": 1})
    content["annotations"].append(image("c/1.jpg", [0, 0], [1]))
    with pytest.raises(geotools.InputError, match=r"image 3, .* 1 classes for 2 animals"):
        counts(saved(tmp_path / "pw.json", content))


def test_pytorch_wildlife_s_timelapse_export_gives_each_animal_its_own_class(tmp_path):
    every = {"classifications": [["0", 0.6], ["1", 0.9], ["0", 0.7], ["2", 0.8], ["3", 0.5]]}
    content = {
        "detection_categories": {"0": "animal", "1": "person"},
        "classification_categories": {"0": "Coyote", "1": "Moose", "2": "no-species", "3": "other"},
        "images": [{"file": "a/1.jpg", "detections": [box(kind, **every) for kind in "010000"]}],
    }
    result = geotools.video_maxn(saved(tmp_path / "pw.json", content))
    assert result.table.values.tolist() == [
        ["a", "Coyote", 2],
        ["a", "Moose", 1],
        ["a", "other", 1],
    ]
    assert result.outputs["metrics"]["richness"].tolist() == [2]
    content["detection_categories"] = None
    with pytest.raises(geotools.InputError, match="does not name its categories"):
        counts(saved(tmp_path / "pw.json", content))


def test_megadetector_s_runners_up_are_not_dealt_to_other_boxes(tmp_path):
    boxes = [box(classifications=[["7", 0.8], ["8", 0.1]]) for _ in range(2)]
    images = [{"file": "a/1.jpg", "detections": boxes}]
    content = {"images": images, "classification_categories": {"7": "deer", "8": "elk"}}
    assert counts(saved(tmp_path / "md.json", content)) == {("a", "deer"): 2}


def test_one_detector_s_threshold_is_not_applied_to_another(tmp_path):
    for version in ("md_v4.1", "md_v5a"):
        images = [{"file": f"{version}/1.jpg", "detections": [box(), box(conf=0.5)]}]
        saved(tmp_path / f"{version}.json", {"info": {"detector": version}, "images": images})
    with pytest.raises(geotools.InputError, match=r"thresholds run from 0\.2 to 0\.8"):
        counts(tmp_path)
    assert list(counts(tmp_path, threshold=0.4).values()) == [2, 2]


VIAME = """# 1: Detection or Track-id,2: Video or Image Identifier,3: Unique Frame Identifier
# metadata,fps: 5,"exported_by: ""dive\"""
1,00:00:00.0,0,1,1,9,9,0.9,-1,pollock,0.1,séa bass,0.8,(atr) size 3
2,,0,1,1,9,9,0.9,0,séa bass,0.7
4,00:00:00.2,1,1,1,9,9,0.9,-1,pollock,0.9,(kp) head 1 2
3,00:00:01.0,5,1,1,9,9,0.9,-1
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_viame_takes_the_best_pair_and_groups_by_frame(tmp_path, encoding):
    path = saved(tmp_path / "dive.csv", VIAME.replace("\n", "\r\n"), encoding)
    expected = {("dive", "séa bass"): 2, ("dive", "unknown"): 1}
    assert counts(path, fps=1) == expected
    assert counts(path) == expected | {("dive", "pollock"): 1}


def test_viame_saved_by_a_spreadsheet_reads_alike(tmp_path):
    resaved = VIAME.replace(",", ";").replace(";0.", ";0,").replace("\n", ";;\n")
    expected = counts(saved(tmp_path / "dive.csv", VIAME), threshold=0.75)
    assert counts(saved(tmp_path / "dive.csv", resaved), threshold=0.75) == expected


def test_a_folder_of_viame_files_has_a_video_for_each(tmp_path):
    first = saved(tmp_path / "all/a.csv", VIAME)
    saved(tmp_path / "all/b.csv", VIAME.partition("\n")[0])
    assert geotools.video_maxn(tmp_path / "all").summary["empty_videos"] == ["b"]
    with pytest.raises(geotools.InputError, match="counted twice"):
        counts([first, Path(shutil.copy(first, tmp_path))])


@pytest.mark.parametrize(
    ("tails", "maxn"), [((" 0.9", " 0.3"), 1), ((" 1", " 2"), 2), ((" 0.9 1", " 0.3 2"), 1)]
)
def test_yolo_tells_confidences_from_track_ids(tmp_path, tails, maxn):
    saved(
        tmp_path / "labels/my_dive_1.txt",
        "".join(f"1 .{n} .5 .1 .1{t}\n" for n, t in enumerate(tails)),
    )
    saved(tmp_path / "labels/my_dive_10.txt", f"0 .5 .5 .1 .1{tails[0]}0\n")
    names = saved(tmp_path / "data.yaml", "names:\n  0: goby\n  1: no\n")
    options = {"classes": names, "threshold": 0.5}
    assert counts(tmp_path / "labels", **options) == {
        ("my_dive", "goby"): 1,
        ("my_dive", "no"): maxn,
    }
    assert list(counts(tmp_path / "labels", fps=1, video_fps=25, **options)) == [("my_dive", "no")]


def test_a_yolo_project_folder_brings_its_own_names(tmp_path):
    saved(tmp_path / "labels/dive_1.txt", "0 .5 .5 .1 .1\n")
    saved(tmp_path / "README.dataset.txt", "Reef fish\n")
    saved(tmp_path / "data.yaml", "names: [goby]\n")
    assert counts(tmp_path) == {("dive", "goby"): 1}


def test_a_coco_label_of_a_whole_image_keeps_its_count(tmp_path):
    content = {
        "categories": [{"id": 1, "name": "zebra"}],
        "images": [{"id": "x", "file_name": "B04/1.JPG"}],
        "annotations": [{"image_id": "x", "category_id": 1, "count": 7}],
    }
    assert counts(saved(tmp_path / "labels.json", content)) == {("B04", "zebra"): 7}


def test_yolo_labels_may_be_chosen_as_files(tmp_path):
    folder = written_as("yolo", [(0, 1), (0, 1), (5, 1)], tmp_path)["detections"]
    assert counts(list(folder.iterdir())) == {("dive", "wrasse"): 2}


def test_coco_needs_its_annotation_file(tmp_path):
    results = [
        {"image_id": 1, "category_id": 4, "bbox": BBOX, "score": s} for s in (0.9, 0.8, 0.01)
    ]
    path = saved(tmp_path / "results.json", results)
    with pytest.raises(geotools.InputError, match="annotation file with `classes`"):
        counts(path)
    content = {
        "images": [{"id": 1, "file_name": "a/1.jpg"}, {"id": 2, "file_name": "b/1.jpg"}],
        "annotations": [{"image_id": 1, "category_id": 4, "bbox": BBOX}],
        "categories": [{"id": 4, "name": "goby"}],
    }
    truth = saved(tmp_path / "truth.json", content)
    assert counts(path, classes=truth) == {("a", "goby"): 2}
    assert geotools.video_maxn(path, classes=truth).summary["empty_videos"] == ["b"]
    assert geotools.video_calibrate(path, truth, classes=truth).summary["precision"] == 0.5


def test_truncated_json_gets_a_plain_message(tmp_path, command):
    whole = json.dumps({"images": [{"file": "a.jpg", "detections": [box()], "failure": None}]})
    for length in range(len(whole)):
        with pytest.raises(geotools.InputError, match="truncated"):
            counts(saved(tmp_path / "cut.json", whole[:length]))
    status, _, error = command("video-maxn", "--detections", tmp_path / "cut.json")
    assert (status, error.startswith("geotools: cut.json is truncated")) == (2, True)


def test_endless_nesting_is_refused(tmp_path):
    with pytest.raises(geotools.InputError, match="nests too deep"):
        counts(saved(tmp_path / "deep.json", '{"images": ' + "[" * 1_000_000))


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**62), 2**62)
    | st.floats(-1e9, 1e9)
    | st.text(max_size=80),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


@given(st.lists(JSON, max_size=4), JSON, st.integers(8, 60), st.sampled_from([None, 1]))
def test_streamed_json_equals_loaded_json_wherever_chunks_end(images, info, size, indent):
    content = {"images": images, "info": info, "brackets": '\\"[' * 200}
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_entries, "_CHUNK_BYTES", size)
        written = json.dumps(content, indent=indent, ensure_ascii=False)
        path = saved(Path(folder) / "a.json", written, "utf-8-sig")
        assert list(json_entries.entries(path, "images")) == images
        header = json_entries.outer_values(path, ["images"])
    assert header == content | {"images": []}


def test_the_nan_that_python_writes_is_a_missing_value(tmp_path):
    images = [{"file": "a/1.jpg", "detections": [box()], "temperature": float("nan")}]
    assert counts(saved(tmp_path / "md.json", {"images": images})) == {("a", "animal"): 1}


def written_as(format_name, animals, folder):
    """Write animals, given as frame and class of the video "dive", and return the options."""
    names = ["goby", "wrasse"]
    if format_name == "viame":
        rows = (f"{n},,{f},1,1,2,{n + 2},1,0,{names[c]},0.9\n" for n, (f, c) in enumerate(animals))
        return {"detections": saved(folder / "dive.csv", "".join(rows))}
    if format_name == "eventmeasure":
        rows = (f"dive\ta\t{f}\t1\t{names[c]}\tx\ty\t1\tAD\n" for f, c in animals)
        return {"detections": saved(folder / "dive.txt", POINTS + "".join(rows))}
    if format_name == "camtrap-dp":
        rows = (f"dive,m{f},media,animal,{names[c]},1,human,,\n" for f, c in animals)
        return {"detections": saved(folder / "observations.csv", OBSERVATIONS + "".join(rows))}
    frames = {frame: [c for f, c in animals if f == frame] for frame, _ in animals}
    if format_name == "yolo":
        for frame, classes in frames.items():
            saved(
                folder / f"dive_{frame + 1}.txt",
                "".join(f"{c} 0.{n:02} 0.5 1 1\n" for n, c in enumerate(classes)),
            )
        return {"detections": saved(folder / "classes.txt", "goby\nwrasse\n").parent}
    if format_name == "megadetector":
        boxes = [box(str(c), frame_number=f) for f, c in animals]
        content = {"images": [{"file": "dive", "detections": boxes}]}
        content["detection_categories"] = dict(enumerate(names))
    elif format_name == "speciesnet":
        final = [{"processed_classification": {"class": name, "score": 1}} for name in names]
        boxes = {
            f"dive/{f}.jpg": [box(**final[c]) for c in classes] for f, classes in frames.items()
        }
        content = {"predictions": [{"filepath": f, "detections": b} for f, b in boxes.items()]}
    elif format_name == "pytorch-wildlife":
        images = [
            {"img_id": f"dive/{f}.jpg", "category": classes, "confidence": [1] * len(classes)}
            for f, classes in frames.items()
        ]
        content = {"categories": names, "annotations": images}
    else:
        content = {
            "images": [{"id": f, "video_id": "dive", "frame_id": f} for f in frames],
            "annotations": [{"image_id": f, "category_id": c, "score": 1} for f, c in animals],
            "categories": [{"id": c, "name": name} for c, name in enumerate(names)],
        }
    return {"detections": saved(folder / "dive.json", content)}


FORMATS = pytest.mark.parametrize("format_name", specs.FORMATS)
ANIMALS = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 1)), min_size=1, max_size=25)


@FORMATS
@given(ANIMALS)
def test_every_format_gives_the_same_counts(format_name, animals):
    with tempfile.TemporaryDirectory() as folder:
        found = counts(**written_as(format_name, animals, Path(folder)))
    by_class = ([animals.count(a) for a in animals if a[1] == kind] for kind in (0, 1))
    assert list(found.values()) == [max(in_frames) for in_frames in by_class if in_frames]


DAMAGE = st.sampled_from(
    [*b'",\t\n []{}:-#(\0\xff', b"null", b"1e999", b"nan", b"[]", b"{}", b'""', b"9" * 30, b""]
).map(lambda piece: bytes([piece]) if isinstance(piece, int) else piece)


@FORMATS
@given(ANIMALS, st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), DAMAGE), max_size=3))
def test_a_damaged_file_gives_counts_or_a_message(format_name, animals, damage):
    with tempfile.TemporaryDirectory() as folder:
        options = written_as(format_name, animals, Path(folder))
        path = max(Path(folder).iterdir())
        content = path.read_bytes()
        for place, length, piece in damage:
            start = int(place * len(content))
            content = content[:start] + piece + content[start + length :]
        path.write_bytes(content)
        try:
            result = geotools.video_maxn(**options)
        except geotools.InputError:
            assert damage
        else:
            assert (result.table["maxn"] > 0).all()
            assert 0 <= result.rows.used <= result.rows.read
