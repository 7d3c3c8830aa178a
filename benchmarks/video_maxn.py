"""``video-maxn`` on ten million detections, as a table, as VIAME CSV and as MegaDetector JSON.

The JSON is of still images with three boxes each, which is its most wasteful form. Each result is
checked against counts that were kept while the file was written.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import GEOTOOLS, measured, record
from geotools.video.workload import BOXES_A_FRAME, TAXA, rows, videos, write_table

THRESHOLD = 0.2


def expected_maxn(detections):
    expected = {}
    for name, frame, taxon, score in videos(detections):
        cells = (frame * TAXA + taxon)[score >= THRESHOLD]
        maxn = np.bincount(cells, minlength=(frame[-1] + 1) * TAXA).reshape(-1, TAXA).max(axis=0)
        expected |= {(name, f"taxon{t}"): maxn[t] for t in np.flatnonzero(maxn)}
    return expected


def write_viame(file, detections):
    for name, *columns in videos(detections):
        file.writelines(
            f"{n},{name}.mp4,{f},10{n % BOXES_A_FRAME},200,180,260,{s},-1,taxon{t},{s},other,0.01\n"
            for n, (f, t, s) in enumerate(rows(*columns))
        )


def write_megadetector(file, detections):
    file.write('{"images": [')
    for number, (name, _, taxon, score) in enumerate(videos(detections)):
        boxes = [
            f'{{"category":"1","conf":{s},"bbox":[0.{n % BOXES_A_FRAME},0.2,0.3,0.4],'
            f'"classifications":[["{t}",0.9]]}}'
            for n, (t, s) in enumerate(rows(taxon, score))
        ]
        images = (
            f'{{"file":"{name}/{n}.jpg","detections":[{",".join(boxes[n : n + BOXES_A_FRAME])}]}}'
            for n in range(0, len(boxes), BOXES_A_FRAME)
        )
        file.write(("," if number else "") + ",\n".join(images))
    classes = ",".join(f'"{t}":"taxon{t}"' for t in range(TAXA))
    file.write(f'], "classification_categories": {{{classes}}}}}')


WRITERS = {
    "table.csv": write_table,
    "viame.csv": write_viame,
    "megadetector.json": write_megadetector,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detections", type=int, default=10_000_000)
    detections = parser.parse_args().detections
    expected, figures = expected_maxn(detections), {}
    for name, write in WRITERS.items():
        with tempfile.TemporaryDirectory() as folder:
            path, output = Path(folder) / name, Path(folder) / "maxn.csv"
            with path.open("w") as file:
                write(file, detections)
            options = ["--detections", path, "--threshold", THRESHOLD, "--output", output]
            run = measured([*GEOTOOLS, "video-maxn", "--quiet", *options])
            counts = pd.read_csv(output).replace({"video": {r"\.mp4$": ""}}, regex=True)
            if counts.set_index(["video", "taxon"])["maxn"].to_dict() != expected:
                raise SystemExit(f"The counts from {name} are wrong.")
            figures[path.stem] = {
                "file_megabytes": path.stat().st_size / 2**20,
                "seconds": run.seconds,
                "megabytes": run.megabytes,
            }
    record("video_maxn", detections=detections, **figures)


if __name__ == "__main__":
    main()
