"""The peak memory of the commands aggregate and import-records on a GBIF download of 5 GB."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.harness import GEOTOOLS, measured, record
from geotools.records.workload import AREA, simulated

ROWS_PER_BLOCK = 500_000
CONSTANT = {
    "datasetKey": "00000000-0000-4000-8000-000000000000",
    "kingdom": "Plantae",
    "phylum": "Tracheophyta",
    "class": "Magnoliopsida",
    "order": "Simulatales",
    "family": "Simulataceae",
    "genus": "Simulata",
    "taxonRank": "SPECIES",
    "scientificName": "Simulata exempli (Auct.) Auct., 1900",
    "verbatimScientificName": "Simulata exempli",
    "countryCode": "BE",
    "locality": "A meadow beside the old canal, north of the lock",
    "occurrenceStatus": "PRESENT",
    "individualCount": "1",
    "publishingOrgKey": "00000000-0000-4000-8000-000000000001",
    "coordinateUncertaintyInMeters": "25.0",
    "basisOfRecord": "HUMAN_OBSERVATION",
    "institutionCode": "Simulated records",
    "license": "CC_BY_4_0",
    "lastInterpreted": "2024-01-01T00:00:00.000Z",
    "establishmentMeans": "native",
    "issue": "COORDINATE_ROUNDED;CONTINENT_DERIVED_FROM_COORDINATES",
}


def block(number):
    """Return rows as wide as real ones, each with its own identifiers and time of day."""
    table = simulated(ROWS_PER_BLOCK, seed=number)
    ids = pa.array(4_000_000_000 + number * ROWS_PER_BLOCK + np.arange(len(table))).cast("string")
    times = pa.array(
        np.random.default_rng(number).integers(86_400, size=len(table), dtype=np.int32),
        pa.time32("s"),
    )
    dates = table["eventDate"]
    return pa.table(
        {
            "gbifID": ids,
            "occurrenceID": pc.binary_join_element_wise("simulated:observation", ids, ":"),
            **{name: pa.repeat(text, len(table)) for name, text in CONSTANT.items()},
            **dict(zip(table.column_names, table.columns, strict=True)),
            "eventDate": pc.binary_join_element_wise(dates, times.cast("string"), "T"),
            "year": pc.utf8_slice_codeunits(dates, 0, 4),
            "month": pc.utf8_slice_codeunits(dates, 5, 7),
            "day": pc.utf8_slice_codeunits(dates, 8, 10),
            "speciesKey": pc.utf8_slice_codeunits(table["species"], 8),
        }
    )


def write_download(path, size):
    plain = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("wb") as file:
        number = 0
        while file.tell() < size:
            table = block(number)
            if not number:
                file.write("\t".join(table.column_names).encode() + b"\n")
            pyarrow.csv.write_csv(table, file, plain)
            number += 1


def main(gigabytes=5.0):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_download(folder / "download.csv", gigabytes * 2**30)
        AREA.to_file(folder / "area.gpkg")
        inputs = ["--records", "download.csv", "--area", "area.gpkg", "--grid", "eea1km"]
        outputs = ["--output", "cells.gpkg", "--summary", "summary.json"]
        run = measured([*GEOTOOLS, "aggregate", *inputs, *outputs], cwd=folder)
        record(
            "records_memory",
            file_gigabytes=(folder / "download.csv").stat().st_size / 2**30,
            rows=json.loads((folder / "summary.json").read_text())["rows"]["read"],
            seconds=run.seconds,
            peak_megabytes=run.megabytes,
        )
        command = [*GEOTOOLS, "import-records", *inputs[:2], "--output", "clean.gpkg"]
        run = measured(command, cwd=folder)
        record("records_memory_import", seconds=run.seconds, megabytes=run.megabytes)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
