"""import-ebird on a 5 GB Basic Dataset, against an awk filter followed by a pandas read.

All keep the complete lists within eBird's recommended effort, and pandas parses only the columns
that are needed. In a second, leaner pipeline awk also cuts the rows to those columns. Only geotools
goes on to roll up, number and write its tables.
Give another size in GB as the argument for a quick look, which is not recorded.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import GEOTOOLS, measured, record
from geotools.observers.sample import basic_dataset
from geotools.observers.simulation import simulate_birders, simulate_detections

GIGABYTES = 5
# The columns of the 2025 releases, with a typical value for those that are not simulated.
COLUMNS = {
    "GLOBAL UNIQUE IDENTIFIER": "URN:CornellLabOfOrnithology:EBIRD:OBS1957237392",
    "LAST EDITED DATE": "2025-08-24 05:12:38.758041",
    "TAXONOMIC ORDER": "21181",
    "CATEGORY": "",
    "TAXON CONCEPT ID": "avibase-69A6E32F",
    "COMMON NAME": "Simulated Warbler",
    **dict.fromkeys(
        ["SCIENTIFIC NAME", "SUBSPECIES COMMON NAME", "SUBSPECIES SCIENTIFIC NAME"], ""
    ),
    **dict.fromkeys(["EXOTIC CODE", "OBSERVATION COUNT", "BREEDING CODE", "BREEDING CATEGORY"], ""),
    **dict.fromkeys(["BEHAVIOR CODE", "AGE/SEX"], ""),
    "COUNTRY": "Netherlands",
    "COUNTRY CODE": "NL",
    "STATE": "Noord-Brabant",
    "STATE CODE": "",
    "COUNTY": "Bergeijk",
    "COUNTY CODE": "NL-NB-BE",
    **dict.fromkeys(["IBA CODE", "BCR CODE", "USFWS CODE", "ATLAS BLOCK"], ""),
    "LOCALITY": "A simulated nature reserve--north pond",
    "LOCALITY ID": "L1262094",
    "LOCALITY TYPE": "H",
    **dict.fromkeys(["LATITUDE", "LONGITUDE", "OBSERVATION DATE", "TIME OBSERVATIONS STARTED"], ""),
    **dict.fromkeys(["OBSERVER ID", "OBSERVER ORCID ID", "SAMPLING EVENT IDENTIFIER"], ""),
    "OBSERVATION TYPE": "Traveling",
    "PROTOCOL NAME": "",
    "PROTOCOL CODE": "P22",
    **dict.fromkeys(["PROJECT NAMES", "PROJECT IDENTIFIERS", "DURATION MINUTES"], ""),
    **dict.fromkeys(["EFFORT DISTANCE KM", "EFFORT AREA HA", "NUMBER OBSERVERS"], ""),
    **dict.fromkeys(["ALL SPECIES REPORTED", "GROUP IDENTIFIER"], ""),
    "HAS MEDIA": "0",
    "APPROVED": "",
    "REVIEWED": "0",
    "REASON": "",
    "CHECKLIST COMMENTS": 'Overcast, with a light wind after 1" of rain',
    "SPECIES COMMENTS": "",
    "": "",
}
NEEDED = [4, 7, 9, 11, 19, 23, 29, 30, 31, 32, 33, 35, 37, 41, 42, 44, 45, 46]
FILTER = """BEGIN { FS = OFS = "\\t" }
NR == 1 || ($45 == 1 && $48 == 1 && ($37 == "Traveling" || $37 == "Stationary") && $41 <= 360 &&
            $42 + 0 <= 10 && $42 * 60 <= 100 * $41 && $44 <= 10)"""
PEERS = {
    "awk_pandas": FILTER,
    "awk_cut_pandas": f"{FILTER} {{ print {', '.join(f'${number}' for number in NEEDED)} }}",
}
PIPELINE = """
import subprocess, sys, pandas
program, download, filtered, *columns = sys.argv[1:]
with open(filtered, "w") as file:
    subprocess.run(["awk", program, download], stdout=file, check=True)
counts = {"OBSERVATION COUNT": str}
print(len(pandas.read_csv(filtered, sep="\\t", quoting=3, usecols=columns, dtype=counts)))
"""


def write_download(path, gigabytes):
    """Repeat a block of lists under new ids. As in eBird's files, a list's rows lie far apart."""
    birders = simulate_birders(20_000, 2_000, seed=1)
    species = [f"Avis simulata{k}" for k in range(300)]
    rows = basic_dataset(birders.checklists, simulate_detections(birders, species, 1), seed=1)
    numbers = rows["SAMPLING EVENT IDENTIFIER"].str[1:].str.zfill(5)
    rows["SAMPLING EVENT IDENTIFIER"] = "S@@@" + numbers
    rows = rows.assign(**{name: text for name, text in COLUMNS.items() if name not in rows})
    rows = rows.iloc[np.random.default_rng(1).permutation(len(rows))][list(COLUMNS)]
    header, block = rows.to_csv(sep="\t", index=False, quoting=3).encode().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(header + b"\n")
        for copy in range(100, 100 + int(np.ceil(gigabytes * 1e9 / len(block)))):
            file.write(block.replace(b"@@@", b"%d" % copy))
        # Otherwise the first contender shares the machine with the writing of this file.
        file.flush()
        os.fsync(file.fileno())


def main(gigabytes):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        download, summary = folder / "ebd.txt", folder / "summary.json"
        write_download(download, gigabytes)
        ours = measured(
            [
                *(*GEOTOOLS, "import-ebird", "--observations", download, "--best-practices"),
                *("--output", folder / "lists.parquet", "--summary", summary),
                *("--detections", folder / "detections.parquet"),
            ]
        )
        rows = json.loads(summary.read_text())["rows"]
        figures = {
            "gigabytes": download.stat().st_size / 1e9,
            "records": rows["read"],
            "records_kept": rows["used"],
            "geotools": {"seconds": ours.seconds, "megabytes": ours.megabytes},
        }
        paths = download, folder / "filtered.txt"
        columns = [list(COLUMNS)[number - 1] for number in NEEDED]
        for label, program in PEERS.items():
            peer = measured([sys.executable, "-c", PIPELINE, program, *paths, *columns])
            assert rows["used"] == int(peer.stdout), "The two kept different records."
            figures[label] = {
                "seconds": peer.seconds,
                "megabytes": peer.megabytes,
                "speedup": peer.seconds / ours.seconds,
            }
    if gigabytes == GIGABYTES:
        record("observers_import", **figures)
    else:
        print(figures)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else GIGABYTES)
