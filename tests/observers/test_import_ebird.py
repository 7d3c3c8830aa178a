import gzip
import tarfile
import zipfile
from string import ascii_lowercase

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import geotools
from geotools.core.errors import InputError
from geotools.observers.taxa import species_of
from geotools.observers.tools import import_ebird
from geotools.tables import delimited

USUAL = {
    "id": ("SAMPLING EVENT IDENTIFIER", "S1"),
    "name": ("SCIENTIFIC NAME", "Parus major"),
    "subspecies": ("SUBSPECIES SCIENTIFIC NAME", ""),
    "category": ("CATEGORY", "species"),
    "count": ("OBSERVATION COUNT", "1"),
    "state": ("STATE CODE", "US-WA"),
    "bcr": ("BCR CODE", "5"),
    "latitude": ("LATITUDE", "47.5"),
    "longitude": ("LONGITUDE", "-122.3"),
    "date": ("OBSERVATION DATE", "2020-05-01"),
    "time": ("TIME OBSERVATIONS STARTED", "07:00:00"),
    "observer": ("OBSERVER ID", "obsr1"),
    "protocol": ("PROTOCOL NAME", "Traveling"),
    "minutes": ("DURATION MINUTES", "60"),
    "km": ("EFFORT DISTANCE KM", "1.5"),
    "party": ("NUMBER OBSERVERS", "1"),
    "complete": ("ALL SPECIES REPORTED", "1"),
    "group": ("GROUP IDENTIFIER", ""),
    "approved": ("APPROVED", "1"),
}


def download(*rows):
    cells = [[str(row.get(key, usual)) for key, (_, usual) in USUAL.items()] for row in rows]
    return pd.DataFrame(cells, columns=[name for name, _ in USUAL.values()])


def counts(result, output="detections"):
    found = result.outputs[output]
    return {(c, s): None if pd.isna(n) else n for c, s, n in found.iloc[:, :3].to_numpy()}


def kept(observations, **options):
    return geotools.import_ebird(observations, **options).table["checklist"].tolist()


def literal_species(path):
    """Each complete list's species, by a line-by-line reading of the file."""
    header, *lines = (line.split("\t") for line in path.read_text().splitlines())
    lists = {}
    for row in (dict(zip(header, line, strict=False)) for line in lines):
        if row["ALL SPECIES REPORTED"] == "1":
            species = lists.setdefault(row["SAMPLING EVENT IDENTIFIER"], set())
            if row["CATEGORY"] not in ("spuh", "slash", "hybrid"):
                species.add(row["SCIENTIFIC NAME"])
    return lists


@pytest.mark.parametrize(
    ("name", "is_cut"),
    [
        ("ebd_older_columns", False),
        ("ebd_rollup", True),
        ("ebd_sample", True),
        ("singapore_ebd", True),
    ],
)
def test_real_downloads_match_a_literal_reading(data, name, is_cut):
    path = data / "ebird" / f"{name}.txt"
    expected, result = literal_species(path), geotools.import_ebird(path)
    lists = result.table.set_index("checklist")
    assert lists["species_count"].to_dict() == {key: len(own) for key, own in expected.items()}
    assert set(counts(result)) == {(key, s) for key, own in expected.items() for s in own}
    assert result.summary["rows"]["read"] == len(path.read_text().splitlines()) - 1
    assert (lists["species_subset"] == is_cut).all()
    assert (lists.loc[lists["protocol"] == "stationary", "distance_km"] == 0).all()


def test_real_subspecies_are_summed(data):
    found = counts(geotools.import_ebird(data / "ebird" / "ebd_rollup.txt"))
    assert found["S172058033", "Setophaga coronata"] == 9 + 6 + 8 + 1
    assert found["S162223666", "Columba livia"] == 4


def test_real_sampling_file_gives_the_zeros_but_no_skill(data, tmp_path):
    result = geotools.import_ebird(
        data / "ebird" / "singapore_ebd.txt",
        sampling=data / "ebird" / "singapore_sampling.txt",
        zero_filled=tmp_path / "zeros.csv",
    )
    zeros = pd.read_csv(tmp_path / "zeros.csv")
    assert (len(result.table), (result.table["species_count"] > 0).sum()) == (729, 245)
    assert (len(zeros), zeros["detected"].sum()) == (729 * 3, 283)
    assert zeros.loc[zeros["count"].isna(), "detected"].tolist() == [True] * 22
    with pytest.raises(InputError, match="cut to some species"):
        geotools.observer_skill(result)


def test_zeros_of_a_cut_download_need_its_sampling_file(data, tmp_path):
    with pytest.raises(InputError, match="`sampling`"):
        geotools.import_ebird(data / "ebird" / "singapore_ebd.txt", zero_filled=tmp_path / "z.csv")


def test_real_personal_export(data):
    result = geotools.import_ebird(data / "ebird" / "MyEBirdData.csv", keep_incomplete=True)
    lists = result.table.set_index("checklist")
    assert len(lists) == 84
    assert lists.loc["S68380965", ["start_time", "minutes"]].tolist() == ["17:00", 90]
    assert set(lists["protocol"]) == {"traveling", "stationary", "incidental", "historical"}
    assert not (lists["minutes"] == 0).any()
    assert result.summary["rows"]["dropped"] == {"not identified to species": 1}
    assert "Anser cygnoides" in set(result.outputs["detections"]["species"])
    with pytest.raises(InputError, match="one observer"):
        geotools.observer_skill(result)


@pytest.mark.parametrize(
    ("name", "species"),
    [
        ("Quiscalus quiscula quiscula/stonei", "Quiscalus quiscula"),
        ("Sturnella magna [magna Group]", "Sturnella magna"),
        ("Myiornis [undescribed form]", "Myiornis [undescribed form]"),
        ("Accipiter striatus/Astur cooperii", None),
        ("Anser sp. (Domestic type)", None),
        ("Anser anser (Domestic type) x Branta canadensis", None),
        ("", None),
    ],
)
def test_rank_from_the_name(name, species):
    assert species_of(name) == species


def test_an_x_is_a_detection_and_makes_the_total_unknown():
    rows = download({"count": "X"}, {"subspecies": "newtoni"}, {"name": "Pica pica", "count": 3})
    expected = {("S1", "Parus major"): None, ("S1", "Pica pica"): 3}
    assert counts(geotools.import_ebird(rows)) == expected


def test_rejected_and_repeated_records_do_not_count():
    result = geotools.import_ebird(download({}, {}, {"name": "Pica pica", "approved": 0}))
    assert counts(result) == {("S1", "Parus major"): 1}
    assert result.rows.dropped == {"not accepted by review": 1, "repeating another row": 1}


def test_shared_lists_are_rolled_up_by_copy_then_kept_or_merged():
    other = {"id": "S9", "observer": "obsr2", "group": "G1"}
    rows = download(
        other | {"count": 20},
        other | {"name": "Pica pica"},
        {"id": "S10", "group": "G1", "count": 2},
        {"id": "S10", "group": "G1", "count": 3, "subspecies": "newtoni"},
    )
    copies = geotools.import_ebird(rows).table
    assert copies[["species_count", "shared"]].to_numpy().tolist() == [[2, True], [1, True]]
    once = geotools.import_ebird(rows, shared="once")
    assert counts(once) == {("G1", "Parus major"): 5, ("G1", "Pica pica"): 1}
    assert once.table[["observer", "species_count"]].to_numpy().tolist() == [["obsr1", 2]]


def test_only_a_stationary_list_gets_a_distance_of_zero():
    rows = download({"km": "", "protocol": "eBird - Stationary Count"}, {"id": "S2", "km": ""})
    assert kept(rows, max_distance_km=5) == ["S1"]


def test_zeros_come_from_complete_lists_only(tmp_path):
    rows = download({}, {"id": "S2", "name": "Pica pica", "complete": 0})
    options = {"keep_incomplete": True, "download": "all-species"}
    result = geotools.import_ebird(rows, zero_filled=tmp_path / "z.csv", **options)
    assert counts(result, "zero_filled") == {("S1", "Parus major"): 1, ("S1", "Pica pica"): 0}


def test_filters_reach_both_files_and_strays_are_counted():
    sampling = download({}, {"id": "S2"}, {"id": "S3", "minutes": 400})
    records = download({}, {"id": "S3"}, {"id": "S4"})
    result = geotools.import_ebird(records, sampling=sampling, max_minutes=300)
    assert result.table["species_count"].tolist() == [1, 0]
    assert sorted(result.rows.dropped.values()) == [1, 1]
    assert {check.name: check.verdict for check in result.checks}["same_release"] == "warn"


@pytest.mark.parametrize(
    ("odd", "options"),
    [
        ({"state": "US-OR"}, {"region": "us-wa"}),
        ({"state": "USA"}, {"region": "US"}),
        ({"bcr": 55}, {"region": "BCR5"}),
        ({"date": "2019-12-31"}, {"since": "2020"}),
        ({"date": "2020-05-02"}, {"until": "2020-05-01"}),
        ({"protocol": "Incidental"}, {"protocols": "Travelling,stationary"}),
        ({"party": 3}, {"max_party_size": 2}),
        ({"minutes": 361}, {"best_practices": True}),
        ({"minutes": 3, "km": 6}, {"best_practices": True}),
        ({"complete": 0}, {}),
        ({"latitude": 49}, {"area": gpd.GeoSeries([shapely.box(-123, 47, -122, 48)], crs=4326)}),
    ],
)
def test_each_filter(odd, options):
    assert kept(download({}, {"id": "S2"} | odd), **options) == ["S1"]


def test_lists_are_numbered_before_the_filters_and_keep_their_length():
    rows = download(
        {"id": "S100"},
        {"id": "S100", "name": "Pica pica"},
        {"id": "S99", "minutes": 500},
        {"id": "S200", "time": "06:00:00", "complete": 0},
    )
    result = geotools.import_ebird(rows, max_minutes=300, species="pica PICA")
    assert result.table[["checklist_number", "species_count"]].to_numpy().tolist() == [[3, 2]]
    assert counts(result) == {("S100", "Pica pica"): 1}


@given(
    st.lists(
        st.tuples(
            st.integers(1, 5), st.sampled_from("abc"), st.sampled_from("pq"), st.integers(1, 9)
        ),
        min_size=1,
        unique_by=lambda record: record[:3],
    )
)
def test_roll_up_is_the_sum_in_any_order(records):
    rows = [
        {"id": f"S{k}", "name": f"Avis {s}", "subspecies": u, "count": n} for k, s, u, n in records
    ]
    expected = pd.DataFrame(rows).groupby(["id", "name"])["count"].sum().to_dict()
    assert counts(geotools.import_ebird(download(*rows))) == expected


def test_small_batches_and_shuffled_rows_change_nothing(samples, tmp_path, monkeypatch):
    header, *lines = (samples / "ebird_download.txt").read_text().splitlines(keepends=True)
    whole = geotools.import_ebird(samples / "ebird_download.txt", region="NL")
    (tmp_path / "ebd.txt").write_text(header + "".join(sorted(lines)))
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 3000)
    monkeypatch.setattr(import_ebird, "_BATCHES_AT_ONCE", 3)
    pieces = geotools.import_ebird(tmp_path / "ebd.txt", region="NL")
    pd.testing.assert_frame_equal(pieces.table, whole.table)
    assert (counts(pieces), pieces.rows) == (counts(whole), whole.rows)


def test_archives_as_ebird_sends_them(tmp_path):
    records, sampling = (
        frame.to_csv(sep="\t", index=False) for frame in (download({}), download({}, {"id": "S2"}))
    )
    with zipfile.ZipFile(tmp_path / "ebd.zip", "w") as archive:
        archive.writestr("terms_of_use.txt", "Terms")
        archive.writestr("ebd_US_smp_relMay-2025.txt", records)
        archive.writestr("ebd_US_smp_relMay-2025_sampling.txt", sampling)
    packed = tmp_path / "ebd_relMay-2025.txt.gz"
    packed.write_bytes(gzip.compress(records.encode()))
    with tarfile.open(tmp_path / "ebd.tar", "w") as archive:
        archive.add(packed, packed.name)
        archive.add(packed, "BCRCodes.txt")
    assert kept(tmp_path / "ebd.zip") == ["S1", "S2"]
    assert kept(packed) == kept(tmp_path / "ebd.tar") == ["S1"]


@pytest.mark.parametrize("folder", ["", "ebd_XX/"])
@pytest.mark.parametrize("is_named", [False, True])
def test_unvetted_records_are_passed_over_and_the_sampling_file_is_used(tmp_path, folder, is_named):
    stem = f"{folder}ebd_XX_unv_smp_relJun-2026"
    files = {
        "": download({}),
        "_sampling": download({}, {"id": "S2"}),
        "_unvetted": download({"id": "S2", "approved": 0}),
    }
    with zipfile.ZipFile(tmp_path / "ebd.zip", "w") as archive:
        for ending, rows in files.items():
            archive.writestr(f"{stem}{ending}.txt", rows.to_csv(sep="\t", index=False))
    source = f"{tmp_path / 'ebd.zip'}" + f"|layername={stem}.txt" * is_named
    assert geotools.import_ebird(source).table["species_count"].tolist() == [1, 0]


def test_the_table_reads_back_as_points(samples, tmp_path):
    result = geotools.import_ebird(samples / "ebird_download.txt", output=tmp_path / "lists.gpkg")
    layer = gpd.read_file(tmp_path / "lists.gpkg")
    assert layer.geometry.y.tolist() == result.table["latitude"].tolist()
    assert ">obs0" not in result.report_html()


def test_the_table_goes_straight_into_landcover(data):
    lists = geotools.import_ebird(data / "ebird" / "ebd_sample.txt", region="US-GA")
    raster = data / "modis" / "mcd12q1_umd_georgia_2014_2022.tif"
    covered = geotools.landcover(features=lists, raster=raster, band=1).table
    assert covered.filter(like="lc_").sum(axis=1).tolist() == pytest.approx([1] * len(lists.table))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (download({"id": "list one"}), {}, "row 2: SAMPLING EVENT IDENTIFIER"),
        (download({}, {"id": "S2", "minutes": "long"}), {}, "row 3: DURATION MINUTES"),
        (download({}).drop(columns="SCIENTIFIC NAME"), {}, "no column 'SCIENTIFIC NAME'"),
        (download(), {}, "no records"),
        (download({}), {"region": "NL"}, "1 outside the region"),
        (download({}), {"sampling": download({"id": "S2"})}, "belong together"),
        (download({}), {"since": "May"}, "`since`"),
        (download({}), {"species": "Dodo"}, "Dodo"),
    ],
)
def test_bad_input_is_named(rows, options, message):
    with pytest.raises(InputError, match=message):
        geotools.import_ebird(rows, **options)


@pytest.mark.parametrize(("rarity", "verdict"), [([], "warn"), ([{"name": "Bubo bubo"}], "pass")])
def test_a_download_of_common_species_only_is_doubted(rarity, verdict):
    common = [
        {"id": f"S{k}", "name": f"Avis {name}"} for k in range(100) for name in ascii_lowercase
    ]
    assert geotools.import_ebird(download(*common, *rarity)).checks[0].verdict == verdict


@pytest.mark.parametrize(("commonest", "is_cut"), [(20, True), (50, True), (200, False)])
def test_a_real_download_cut_to_many_common_species_is_noticed(data, commonest, is_cut):
    rows = pd.read_csv(data / "ebird" / "ebd_older_columns.txt", sep="\t", dtype=str, quoting=3)
    wanted = rows["SCIENTIFIC NAME"].value_counts().index[:commonest]
    result = geotools.import_ebird(rows[rows["SCIENTIFIC NAME"].isin(wanted)])
    assert (result.table["species_subset"] == is_cut).all()


def test_a_download_of_a_few_common_species_gives_no_richness():
    few = [{"id": f"S{k}", "name": f"Avis {name}"} for k in range(60) for name in "abcde"]
    result = geotools.import_ebird(download(*few, {"name": "Bubo bubo"}))
    assert result.table["species_subset"].all()
    with pytest.raises(InputError, match="cut to some species"):
        geotools.accumulation_curves(result.outputs["detections"])
    whole = geotools.import_ebird(download(*few), download="all-species")
    assert geotools.accumulation_curves(whole.outputs["detections"]).summary["species"] == 5


@pytest.mark.parametrize(("share", "is_cut"), [(0.5, True), (0.8, False)])
def test_a_real_download_cut_at_random_shows_gaps_in_its_record_numbers(data, share, is_cut):
    rows = pd.read_csv(data / "ebird" / "ebd_older_columns.txt", sep="\t", dtype=str, quoting=3)
    assert geotools.import_ebird(rows).checks[0].verdict == "pass"
    names = rows["SCIENTIFIC NAME"]
    wanted = names.drop_duplicates().sample(frac=share, random_state=1)
    result = geotools.import_ebird(rows[names.isin(wanted)])
    assert result.checks[0].verdict == "warn"
    assert (result.table["species_subset"] == is_cut).all()


def test_the_lists_that_the_sampling_file_lacks_are_counted_and_named():
    records = download({}, {"id": "S7002"}, {"id": "S7002", "name": "Pica pica"})
    message = geotools.import_ebird(records, sampling=download({})).checks[-1].message
    assert "lacks 1 of the lists" in message and "S7002" in message and "2 records" in message
