"""Files as detectors and platforms really write them, each with relatives of its kind."""

import shutil

import pandas as pd
import pytest

import geotools
from geotools.video.read.exports import EXPORTS
from tests.video.test_detectors import POINTS, box, counts, saved

DEER = "id;mammalia;cetartiodactyla;cervidae;capreolus;capreolus;roe deer"
CERVIDAE = "id;mammalia;cetartiodactyla;cervidae;;;deer family"
CANIDAE = "id;mammalia;carnivora;canidae;;;canine family"
MAMMAL = "id;mammalia;;;;;mammal"
BIRD = "id;aves;;;;;bird"
HUMAN = "id;mammalia;primates;hominidae;homo;sapiens;human"
FOX = "Vulpes vulpes"


def metrics(detections, **options):
    table = geotools.video_maxn(detections, **options).outputs["metrics"]
    return table[["abundance", "richness"]].to_numpy().tolist()


def megadetector(tmp_path, boxes, **header):
    content = {"images": [{"file": "s1/a.jpg", "detections": boxes}], **header}
    return saved(tmp_path / "md.json", content)


def speciesnet(tmp_path, *images):
    predictions = [
        {"filepath": f"cam1/{n}.jpg", "prediction": label, "detections": boxes}
        for n, (label, boxes) in enumerate(images)
    ]
    return saved(tmp_path / "predictions.json", {"predictions": predictions})


def test_each_known_export_names_its_source():
    assert all("/" in export.source or ".org" in export.source for export in EXPORTS)


@pytest.mark.parametrize("named", ["auto", "megadetector"])
@pytest.mark.parametrize("found", [box(), {"category": "animal", "confidence": 0.9}])
def test_a_bare_list_of_images(tmp_path, named, found):
    path = saved(tmp_path / "results.json", [{"file": "cam1/a.jpg", "detections": [found]}])
    assert counts(path, format=named) == {("cam1", "animal"): 1}


@pytest.mark.parametrize("named", ["megadetector", "speciesnet", "pytorch-wildlife"])
def test_a_file_of_another_layout_is_never_an_empty_success(tmp_path, named):
    path = saved(tmp_path / "x.json", {"results": [{"file": "a.jpg"}], "categories": []})
    with pytest.raises(geotools.InputError, match="lists no image or video"):
        counts(path, format=named)


@pytest.mark.parametrize(
    ("files", "videos"),
    [
        (["images/a.jpg", "images/b.jpg"], ["cam1", "cam2"]),
        (["x/a.jpg", "y/b.jpg"], ["x", "y"]),
    ],
)
def test_coco_camera_traps_are_counted_by_location(tmp_path, files, videos):
    content = {
        "images": [
            {"id": n, "file_name": file, "location": f"cam{n + 1}"} for n, file in enumerate(files)
        ],
        "categories": [{"id": 0, "name": "deer"}, {"id": 1, "name": "fox"}],
        "annotations": [{"image_id": n, "category_id": n} for n in range(2)],
    }
    assert list(counts(saved(tmp_path / "in.json", content))) == [
        (videos[0], "deer"),
        (videos[1], "fox"),
    ]


@pytest.mark.parametrize("name", ["number_of_objects", "Number of animals", "n_fish", "GroupSize"])
def test_a_count_under_another_name_is_used(name):
    table = pd.DataFrame({"site_name": ["d1"], "photo": "i1", "genus": "Sus", "species": "scrofa"})
    assert counts(table.assign(**{name: 6}), video_field="site_name") == {("d1", "Sus scrofa"): 6}


def test_a_count_beside_boxes_may_be_the_pictures_total():
    table = pd.DataFrame({"video": "a", "frame": 1, "taxon": "cod", "x": [1, 5], "fish_count": 2})
    table = table.assign(y=1, w=2, h=2)
    with pytest.raises(geotools.InputError, match=r"may be in 'fish_count'.*count_field"):
        counts(table)
    assert counts(table, count_field="none") == {("a", "cod"): 2}


def test_a_reviewers_rejection_is_left_out():
    table = pd.DataFrame({"video": "a", "frame": 1, "taxon": ["cod", "eel"]})
    assert counts(table.assign(validation=["accepted", "Rejected"])) == {("a", "cod"): 1}


def test_an_eventmeasure_folder_with_its_other_exports(tmp_path):
    saved(tmp_path / "x_Points.txt", POINTS + "op1\tL.MP4\t10\t1\tLabridae\tCoris\tjulis\t2\tAD\n")
    stereo = "OpCode\tFilenameLeft\tFrameLeft\tFamily\tGenus\tSpecies\tNumber\n"
    for name in ("x_3DPoints.txt", "x_Lengths.txt"):
        saved(tmp_path / name, stereo + "op1\tL.MP4\t10\tLabridae\tCoris\tjulis\t1\n")
    saved(tmp_path / "x_Metadata.csv", "opcode,depth\nop1,12\n")
    result = geotools.video_maxn(tmp_path)
    assert result.table.to_numpy().tolist() == [["op1", "Labridae Coris julis", 2]]
    assert any("passed over 'x_3DPoints.txt'" in note for note in result.notes)


@pytest.mark.parametrize(
    ("labels", "richness"),
    [
        ([DEER, CERVIDAE, MAMMAL], 1),
        ([CERVIDAE, MAMMAL], 1),
        ([DEER, CANIDAE, BIRD], 3),
    ],
)
def test_a_fall_back_label_is_no_species_beside_its_own(tmp_path, labels, richness):
    path = speciesnet(tmp_path, *((label, [box()]) for label in labels))
    assert len(counts(path)) == len(labels)
    assert metrics(path) == [[len(labels), richness]]
    classes = {str(n): label.split(";")[-1] for n, label in enumerate(labels)}
    header = {"classification_category_descriptions": dict(zip(classes, labels, strict=True))}
    boxes = [box(classifications=[[number, 0.9]]) for number in classes]
    converted = megadetector(tmp_path, boxes, classification_categories=classes, **header)
    assert metrics(converted) == [[len(labels), richness]]


@pytest.mark.parametrize(
    ("column", "taxa", "richness"),
    [
        ("taxon", ["Cervus elaphus", "Cervus sp.", "Cervidae"], 1),
        ("taxon", ["herring gull", "gull sp.", "duck sp."], 2),
        ("taxon", ["fox", "fox squirrel"], 2),
        ("scientificName", ["Ardea", "Ardea cinerea", "Martes"], 2),
        ("taxon", ["cod", "Unidentified fish"], 1),
    ],
)
def test_fall_back_labels_in_a_table(column, taxa, richness):
    table = pd.DataFrame({"video": "a", "frame": 1, column: taxa})
    assert metrics(table) == [[len(taxa), richness]]


def test_a_fall_back_label_counts_in_a_video_without_its_species():
    table = pd.DataFrame(
        {"video": ["a", "b"], "frame": 1, "taxon": ["Cervus sp.", "Cervus nippon"]}
    )
    assert metrics(table) == [[1, 1], [1, 1]]


def test_eventmeasures_spp_is_a_taxon_of_its_own(tmp_path):
    rows = [f"op1\tL.MP4\t10\t1\tLabridae\tCoris\t{name}\t1\tAD" for name in ("julis", "spp")]
    assert metrics(saved(tmp_path / "x_Points.txt", POINTS + "\n".join(rows))) == [[2, 2]]


def test_coordinates_are_taken_from_the_detections():
    table = pd.DataFrame({"deploymentID": ["d1", "d1", "d2"], "sequenceID": ["s1", "s2", "s3"]})
    table = table.assign(species=FOX, count=[3, 1, 1], north=50.9, east=[None, 5.63, 5.61])
    options = {"x_field": "east", "y_field": "north", "crs": "EPSG:4326"}
    with pytest.raises(geotools.InputError, match=r"events only.*sequenceID"):
        counts(table, **options)
    layer = geotools.video_maxn(table, frame_field="sequenceID", **options).outputs["metrics"]
    assert (layer.geometry.x.tolist(), layer["abundance"].tolist()) == ([5.63, 5.61], [3, 1])


def test_labels_for_nothing_and_for_people_are_no_animals(tmp_path):
    labels = ["red fox", "false detection", "bait", "none", "vide", "homo species", "Non-animal"]
    boxes = [box(classifications=[[str(n), 0.9]]) for n in range(len(labels))]
    path = megadetector(tmp_path, boxes, classification_categories=dict(enumerate(labels)))
    assert counts(path) == {("s1", "red fox"): 1}
    assert geotools.video_maxn(path).rows.dropped == {"not an animal": 6}


def test_one_name_however_it_is_typed():
    taxa = ["cod", "cod.", "Cod", "cod (juvenile)"]
    assert metrics(pd.DataFrame({"video": "v1", "frame": 1, "taxon": taxa})) == [[4, 1]]


@pytest.mark.parametrize("time", ["seconds", "timestamp"])
def test_a_burst_of_pictures_in_one_second_is_not_summed(time):
    table = pd.DataFrame({"video": "cam1", time: 1, "image": ["1.JPG", "2.JPG"], "taxon": FOX})
    assert counts(table.assign(count=4)) == {("cam1", FOX): 4}


def test_boxes_that_repeat_elimination_marked_are_left_out(tmp_path):
    result = geotools.video_maxn(megadetector(tmp_path, [box(), box(conf=-0.62)]), threshold=0)
    assert result.table["maxn"].tolist() == [1]
    assert result.rows.dropped == {"marked as a repeat detection": 1}
    assert metrics(speciesnet(tmp_path, (DEER, [box(), box(conf=-0.62)]))) == [[1, 1]]


def test_a_column_option_that_no_input_uses_is_refused(tmp_path):
    with pytest.raises(geotools.InputError, match="would not use"):
        counts(megadetector(tmp_path, [box()]), x_field="east", y_field="north")


def test_a_report_shows_no_folder_above_the_videos():
    names = ["/Users/ann/reef/a/1.mp4", "/Users/ann/reef/b/1.mp4"]
    result = geotools.video_maxn(pd.DataFrame({"video": names, "frame": 1, "taxon": ["cod", None]}))
    assert result.summary["empty_videos"] == ["b/1.mp4"]
    assert result.table["video"].tolist() == names[:1]


@pytest.mark.parametrize(
    ("info", "maxn"),
    [
        ({"format_version": "1.0"}, 1),
        ({"format_version": "1.6"}, 3),
        ({"format_version": "1.1", "detector": "md_v5a.0.0.pt"}, 3),
        ({"detector_metadata": {"megadetector_version": "v4.1.0"}}, 1),
    ],
)
def test_an_old_file_that_names_no_detector_is_of_version_4(tmp_path, info, maxn):
    boxes = [box(conf=conf) for conf in (0.99, 0.45, 0.3)]
    assert counts(megadetector(tmp_path, boxes, info=info)) == {("s1", "animal"): maxn}


def test_speciesnets_one_label_serves_all_boxes_and_says_so(tmp_path):
    result = geotools.video_maxn(speciesnet(tmp_path, (DEER, [box(), box(), box()])))
    assert result.table["maxn"].tolist() == [3]
    assert any("names only the strongest box" in note for note in result.notes)


@pytest.mark.parametrize(
    ("label", "boxes", "expected"),
    [
        (HUMAN, [box("2", 0.95), box()], {("cam1", "animal"): 1}),
        ("id;;;;;;vehicle", [box("3", 0.95), box()], {("cam1", "animal"): 1}),
        (HUMAN, [box()], {}),
    ],
)
def test_an_animal_beside_a_person_is_kept(tmp_path, label, boxes, expected):
    assert counts(speciesnet(tmp_path, (label, boxes))) == expected


def test_a_track_has_one_label(tmp_path):
    rows = "7,f0.png,0,10,10,40,30,0.9,-1,wrasse,0.9\n7,f1.png,1,12,10,42,30,0.6,-1,snapper,0.6\n"
    assert counts(saved(tmp_path / "dive.csv", rows)) == {("dive", "snapper"): 1}
    table = pd.DataFrame({"frame": [0, 1], "taxon": ["wrasse", "snapper"], "score": [0.9, 0.6]})
    assert counts(table.assign(video="a", track_id=7)) == {("a", "wrasse"): 1}
    for frame, line in enumerate(["0 .5 .5 .1 .1 0.9 7", "1 .5 .5 .1 .1 0.6 7"]):
        saved(tmp_path / f"labels/dive_{frame}.txt", line)
    assert counts(tmp_path / "labels") == {("dive", "0"): 1}


def test_an_id_that_stands_twice_in_a_frame_is_no_track(tmp_path):
    rows = "0,,0,10,10,40,30,0.9,-1,wrasse,0.9\n0,,0,50,10,90,30,0.6,-1,snapper,0.6\n"
    assert len(counts(saved(tmp_path / "dive.csv", rows))) == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dive_1.txt", "0 0.5 0.5 0.1 0.1 0.91\n" * 2),
        ("dive_1.txt", "0 0.1 0.1 0.5 0.1 0.5 0.5 0.1 0.5\n" * 2),
        ("dive.csv", "1,,0,1,1,9,9,0.9,-1,cod,0.9\n2,,0,1,1,9,9,0.9,-1,cod,0.9\n"),
        ("t.csv", "video,frame,taxon,xmin,ymin,xmax,ymax\n" + "a,1,cod,1,1,9,9\n" * 2),
        ("md.json", {"images": [{"file": "a.jpg", "detections": [box()] * 2}]}),
    ],
)
def test_a_repeated_box_is_one_animal(tmp_path, name, text):
    result = geotools.video_maxn(saved(tmp_path / name, text))
    assert result.table["maxn"].tolist() == [1]
    assert result.rows.dropped == {"repeat of another box": 1}


def package(folder, rows, file="a.jpg", event_count=None):
    """Write one file's boxes, each given as its left edge and what differs from a model's fox."""
    usual = {"deploymentID": "d1", "mediaID": "m1", "eventID": "e1", "eventStart": "T0"}
    usual |= {"observationLevel": "media", "observationType": "animal", "scientificName": FOX}
    usual |= {"count": 1, "classificationMethod": "machine", "classifiedBy": "model"}
    table = [
        usual | {"bboxX": left, "bboxY": 0.4, "bboxWidth": 0.1, "bboxHeight": 0.1} | changes
        for left, changes in rows
    ]
    if event_count:
        table.append(usual | {"mediaID": None, "observationLevel": "event", "count": event_count})
    pd.DataFrame(table).to_csv(folder / "observations.csv", index=False)
    saved(folder / "media.csv", f"mediaID,deploymentID,filePath\nm1,d1,{file}\n")
    return folder


PERSON = {"classificationMethod": "human"}
THREE = [(0.1, {}), (0.4, {}), (0.7, {})]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(0.1, PERSON), *THREE[1:]], {FOX: 3}),
        ([(0.11, PERSON), *THREE], {FOX: 3}),
        ([(0.1, PERSON | {"scientificName": "Meles meles"}), *THREE], {"Meles meles": 1, FOX: 2}),
        ([(0.1, PERSON | {"observationType": "blank"}), *THREE], {FOX: 2}),
        ([(None, PERSON | {"count": 2}), *THREE], {FOX: 2}),
        ([(0.1, {"classifiedBy": "zoom", "scientificName": None}), (0.1, {})], {FOX: 1}),
    ],
)
def test_confirming_one_box_leaves_the_others(tmp_path, rows, expected):
    assert counts(package(tmp_path, rows)) == {("d1", name): n for name, n in expected.items()}


@pytest.mark.parametrize(("event_count", "maxn"), [(1, 1), (2, 2), (None, 1)])
def test_a_videos_boxes_are_not_summed_over_its_frames(tmp_path, event_count, maxn):
    walk = [(0.1 + 0.02 * frame, {}) for frame in range(5)]
    result = geotools.video_maxn(package(tmp_path, walk, "a.mp4", event_count))
    assert result.table["maxn"].tolist() == [maxn]
    assert [check.name for check in result.checks] == ["frames_unknown"] * (not event_count)


def test_boxes_of_a_video_with_their_own_times_are_in_frames(tmp_path):
    rows = [*THREE[:2], (0.7, {"eventStart": "T1"})]
    assert counts(package(tmp_path, rows, "a.mp4")) == {("d1", FOX): 2}


@pytest.mark.parametrize(
    "level",
    [{"eventID": ["e1", "e1", "e2"], "observationLevel": "event"}, {"sequenceID": [1, 1, 2]}],
)
def test_agoutis_events_are_counted_on_request(level):
    table = pd.DataFrame({"deploymentID": "d1", "mediaID": None, "count": [2, 1, 2], **level})
    table = table.assign(observationType="animal", scientificName=FOX)
    event = next(iter(level))
    with pytest.raises(geotools.InputError, match=f"events only.*{event}"):
        counts(table)
    assert counts(table, frame_field=event) == {("d1", FOX): 3}


@pytest.mark.parametrize("zipped", [False, True])
def test_a_download_from_wildlife_insights(tmp_path, zipped):
    folder = tmp_path / "download"
    saved(
        folder / "images_2001.csv",
        "deployment_id,image_id,filename,is_blank,identified_by,class,order,family,genus,species,"
        "common_name,number_of_objects,cv_confidence\n"
        "d1,i1,1.JPG,0,Ann,Mammalia,Artiodactyla,Suidae,Sus,scrofa,Wild Boar,6,\n"
        "d1,i2,2.JPG,0,Computer vision,Mammalia,Artiodactyla,Suidae,,,Pig Family,,71\n"
        "d1,i3,3.JPG,0,Computer vision,Aves,,,,,Bird,1,35\n"
        "d1,i4,4.JPG,0,Ann,Mammalia,Primates,Hominidae,Homo,sapiens,Human-Camera Trapper,1,\n"
        "d1,i5,5.JPG,0,Ann,,,,,,Snowmobile,1,\n"
        "d2,i6,1.JPG,1,Ann,,,,,,Blank,1,\n",
    )
    saved(folder / "deployments.csv", "deployment_id,longitude,latitude\nd1,5,51\nd2,6,51\n")
    saved(folder / "cameras.csv", "camera_id,make\nc1,Bushnell\n")
    source = shutil.make_archive(folder, "zip", folder) if zipped else folder
    result = geotools.video_maxn(source)
    assert result.table.set_index("taxon")["maxn"].to_dict() == {
        "Aves": 1,
        "Suidae": 1,
        "Sus scrofa": 6,
    }
    layer = result.outputs["metrics"]
    assert (layer["richness"].tolist(), layer.geometry.x.tolist()) == ([2, 0], [5, 6])
    assert metrics(source, threshold=0.5) == [[7, 1], [0, 0]]


def test_addaxais_detections(tmp_path):
    path = saved(
        tmp_path / "detections.csv",
        "file_id,deployment_id,detection_category,detection_confidence,classification_label,"
        "classification_confidence,is_verified,taxon_class,taxon_family,taxon_genus,taxon_species,"
        "frame_number\n"
        "f1,d1,animal,0.9,red fox,0.8,FALSE,mammalia,canidae,vulpes,vulpes,\n"
        "f1,d1,animal,0.1,red fox,1,TRUE,mammalia,canidae,vulpes,vulpes,\n"
        "f1,d1,animal,0.1,red fox,0.8,FALSE,mammalia,canidae,vulpes,vulpes,\n"
        "f1,d1,person,0.9,,,FALSE,,,,,\n"
        "f2,d1,animal,0.9,false detection,1,TRUE,,,,,\n"
        "f3,d1,animal,0.9,canid,0.7,FALSE,mammalia,canidae,,,0\n"
        "f3,d1,animal,0.9,canid,0.7,FALSE,mammalia,canidae,,,30\n"
        "f4,d1,animal,0.9,,,FALSE,,,,,\n",
    )
    assert counts(path) == {("d1", "animal"): 1, ("d1", "canid"): 1, ("d1", "red fox"): 2}
    assert metrics(path) == [[4, 1]]


def test_addaxais_older_table_has_no_frames_for_its_videos(tmp_path):
    rows = ["cam1\\1.jpg,img,fox,0.9"] * 2 + ["cam1\\2.jpg,img,fox,0.9"] + ["v.mp4,vid,fox,0.9"] * 5
    path = saved(tmp_path / "r.csv", "relative_path,data_type,label,confidence\n" + "\n".join(rows))
    result = geotools.video_maxn(path)
    assert result.table.to_numpy().tolist() == [["cam1", "fox", 2], ["v.mp4", "fox", 1]]
    assert result.checks[-1].name == "frames_unknown"


def test_a_persons_rows_of_a_video_need_their_frames():
    with pytest.raises(geotools.InputError, match="frame_field"):
        counts(pd.DataFrame({"file": "a.mp4", "species": FOX, "count": [2, 3]}))


def test_speciesnets_whole_image_label_names_the_animals(tmp_path):
    whole = {"category": "0", "conf": 1.0, "bbox": [0, 0, 1, 1]}
    whole["processed_classification"] = {"class": DEER, "score": 0.9}
    animals = [{"category": "1", "conf": 0.9, "bbox": [x, 0.1, 0.2, 0.2]} for x in (0.1, 0.6)]
    assert metrics(speciesnet(tmp_path, (None, [whole, *animals]))) == [[2, 1]]


def test_a_site_whose_images_are_all_corrupt_is_not_an_empty_site(tmp_path):
    images = [
        {"id": 1, "file_name": "a/1.jpg"},
        {"id": 2, "file_name": "b/1.jpg", "corrupt": True},
        {"id": 3, "file_name": "c/1.jpg"},
    ]
    labels = [{"id": 1, "image_id": 1, "category_id": 1}]
    content = {"images": images, "annotations": labels, "categories": [{"id": 1, "name": FOX}]}
    table = geotools.video_maxn(saved(tmp_path / "labels.json", content)).outputs["metrics"]
    assert table.set_index("video")["abundance"].dropna().to_dict() == {"a": 1, "c": 0}
