"""Feed damaged input to the parsers that we wrote. Any error but a message to the user is a fault.

Run as ``python -m benchmarks.fuzz [CASES]``, with the number of cases for each parser.
"""

import json
import logging
import random
import re
import sys
import tempfile
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import pandas as pd

import geotools
from benchmarks.harness import record
from geotools.core.errors import InputError
from geotools.core.ground import WGS84
from geotools.declare.common import Located
from geotools.gis.layers import locate
from geotools.records.placing import decode
from geotools.tables.reading import read_header, read_table
from geotools.tables.table import Table

CASES = 1000
TOKENS = [
    *"\"',;\t\n\r |/-.:#()[]{}\0\ufeffé²٣",
    *("", "NA", "null", "true", "nan", "inf", "-1", "0", "1e999", "1e30", "9" * 30, "[]", "{}"),
    *('"x"', "0.5", "1,234", "2024", "sep=;\n", "Total", "may"),
]
VALUES = [None, True, -1, 0, 1e300, 10**30, float("nan"), "", "x", "1", [], {}, [[]], [None, 1]]
BOX = {"category": "1", "conf": 0.9, "bbox": [0.1, 0.1, 0.2, 0.2]}
CELLS = {
    "dates": ["2024-03-05T10:00Z/2024-04", "13/02/24 8:00", "Tue 5th March 2024", "45356", "2023"],
    "numbers": ["1.234,5", "-0,5", "1 000", "1e-3", "12"],
    "times": ["05:00 PM", "7h30", "0730", "0.25"],
    "grid codes": [
        *("1kmE4283N2672", "CRS3035RES1000mN2672000E4283000", "31UES7418", "ES7418"),
        *("E010N52CB", "SO892437", "TL29S", "TL29NE", "d6-25-13"),
    ],
}
TABLES = [
    'Title\n\nid;lon;lat;date;note\n007;4,5;51,2;13/02/2024;"a;\nb"\n8;4,6;51,3;NA;\n',
    'id\tlon\tlat\tdate\t\n1\t4.5\t51\t"x\t\n2\t4\n',
    '"","geometry","geometry_crs"\n"1","POLYGON ((0 0, 1 0, 1 1, 0 0))","EPSG:31370"\n',
]
DETECTIONS = {
    "megadetector.json": {
        "detection_categories": {"1": "animal"},
        "classification_categories": {"0": "fox"},
        "images": [
            {"file": "a/1.jpg", "detections": [BOX | {"classifications": [["0", 0.8]]}]},
            {"file": "b.mp4", "frame_rate": 25, "detections": [BOX | {"frame_number": 3}]},
            {"file": "a/2.jpg", "failure": "unreadable"},
        ],
    },
    "speciesnet.json": {
        "predictions": [
            {
                "filepath": "a/1.jpg",
                "detections": [BOX | {"label": "animal"}],
                "prediction": "id;mammalia;carnivora;canidae;vulpes;vulpes;red fox",
                "prediction_score": 0.9,
            },
            {"filepath": "a/2.jpg", "failures": ["DETECTOR"]},
        ]
    },
    "coco.json": {
        "images": [{"id": 1, "file_name": "a/1.jpg"}],
        "categories": [{"id": 2, "name": "fox"}],
        "annotations": [{"image_id": 1, "category_id": 2, "bbox": [1, 2, 3, 4], "score": 0.9}],
    },
    "viame.csv": "# 1: Detection or Track-id\n# metadata,fps: 5\n"
    "1,a.mp4,0,1,2,3,4,0.9,-1,cod,0.8,ling,0.1,(atr) x 1\n2,a.mp4,1,1,2,3,4,0.9,0\n",
    "yolo_12.txt": "0 0.5 0.5 0.1 0.1 0.9\n1 0.2 0.2 0.1 0.1 0.4\n",
    "eventmeasure_Points.txt": "OpCode\tPointIndex\tFilename\tFrame\tTime\tPeriod\tFamily\tGenus\t"
    "Species\tNumber\n10\t0\ta.MP4\t11\t0.5\t1\tLabridae\tCoris\tjulis\t2\n",
    "camtrap.csv": "observationID,deploymentID,mediaID,eventID,observationLevel,observationType,"
    "scientificName,count,classificationProbability\n1,d,m,e,media,animal,Vulpes vulpes,2,0.9\n",
    "table.csv": "video,frame,taxon,count,score\na,1,cod,2,0.9\nb,0,,,\n",
    "wildlife.json": {
        "annotations": [
            {"img_id": "a/1.jpg", "bbox": [[1, 1, 9, 9]], "det_category": [0]}
            | {"det_confidence": [0.9], "clf_category": [0], "clf_confidence": [0.8]}
        ],
        "det_categories": {"0": "animal"},
        "clf_categories": {"0": "fox"},
    },
}


def damaged(text, chance):
    """Replace, repeat or drop a few pieces of a text, and sometimes cut off its end."""
    pieces = re.findall(r'"[^"\n]*"|[0-9.]+|\w+|\W' if chance.random() < 0.6 else r"(?s).", text)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(pieces))
        pieces[at] = chance.choice(
            [*chance.sample(TOKENS, 3), pieces[at] * 2, chance.choice(pieces)]
        )
    return "".join(pieces[: chance.randrange(len(pieces))] if chance.random() < 0.1 else pieces)


def misshapen(node, chance):
    """Return JSON content that is still valid, with some values replaced or left out."""
    if chance.random() < 0.04:
        return chance.choice(VALUES)
    if isinstance(node, dict):
        kept = [key for key in node if chance.random() > 0.03]
        return {key: misshapen(node[key], chance) for key in kept}
    return [misshapen(item, chance) for item in node] if isinstance(node, list) else node


def parse_cells(kind, cells):
    column = pd.Series(cells, dtype="str")
    if kind == "grid codes":
        decode(column, WGS84)
    else:
        getattr(Table(column.to_frame("cell"), "fuzz", ""), kind)("cell")


def parse_table(path, content):
    path.write_bytes(content)
    table = read_table(path, "fuzz")
    if list(table.frame) != list(read_header(path, "fuzz").frame):
        raise AssertionError("The header differs from the table's.")
    table.typed()
    locate(table, Located())


def parse_detections(path, content):
    path.write_bytes(content)
    geotools.video_maxn(path)


def parsers(folder, chance):
    """Yield each parser's name, a function that makes a case, and one that parses it."""

    def cells(seeds):
        return [damaged(seed, chance) for seed in chance.sample(seeds, chance.randint(1, 3))]

    def file(seeds):
        encoding = chance.choice(["utf-8", "utf-8", "utf-16", "cp1252"])
        seed = chance.choice(seeds)
        if seed.startswith("{") and chance.random() < 0.7:
            return json.dumps(misshapen(json.loads(seed), chance)).encode(encoding)
        return damaged(seed, chance).encode(encoding, "replace")

    for kind, seeds in CELLS.items():
        yield kind, partial(cells, seeds), partial(parse_cells, kind)
    yield "tables", partial(file, TABLES), partial(parse_table, folder / "fuzz.csv")
    for name, seed in DETECTIONS.items():
        text = seed if isinstance(seed, str) else json.dumps(seed)
        # A seed that is refused would test nothing but the refusal.
        parse_detections(folder / name, text.encode())
        yield (
            re.split("[._]", name)[0],
            partial(file, [text]),
            partial(parse_detections, folder / name),
        )


def outcome(parse, case, seen):
    try:
        parse(case)
    except InputError:
        return "refused"
    except Exception as error:
        ours = [f for f in traceback.extract_tb(error.__traceback__) if "geotools" in f.filename]
        place = f"{ours[-1].filename}:{ours[-1].lineno}" if ours else ""
        if place not in seen:
            seen.add(place)
            print(f"{place}: {error!r} from {case!r}", file=sys.stderr)
        return "tracebacks"
    return "read"


def main(cases):
    logging.disable()
    seen, figures = set(), {}
    with tempfile.TemporaryDirectory() as folder:
        for name, make, parse in parsers(Path(folder), random.Random(1)):
            counts = Counter(outcome(parse, make(), seen) for _ in range(cases))
            figures[name] = {key: counts[key] for key in ("read", "refused", "tracebacks")}
    record("fuzz", cases_per_parser=cases, parsers=figures)
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else CASES))
