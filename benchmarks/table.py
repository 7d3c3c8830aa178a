"""Rewrite the generated parts of docs/performance.md from the recorded results."""

import math
import re
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import recorded
from benchmarks.targets import GIGABYTE, TARGETS
from geotools.declare.tool import TOOLS

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
SIZES = ("small", "usual", "tenfold")
NOT_MEASURED = "not measured"
VERDICTS = {True: "met", False: "**SHORTFALL**", None: ""}
# The national run. These are round assumptions, not eBird's figures.
GIGABYTES, CHECKLISTS, SPECIES, WORKERS = 100, 15_000_000, 200, 16


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def number(value):
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def target_row(target):
    unit = target.unit if target.unit in ("×", "") else f" {target.unit}"
    bound = "at least" if unit == "×" else "under"
    limit = "none" if target.limit is None else f"{bound} {target.limit:g}{unit}"
    if (judged := target.judged()) is None:
        return [target.what, target.peer, limit, NOT_MEASURED, ""]
    figure, remark, met = judged
    measured = f"{number(figure)}{unit}" + (f" ({remark})" if remark else "")
    return [target.what, target.peer, limit, measured, VERDICTS[met]]


def hardware():
    names = defaultdict(list)
    for name in dict.fromkeys(target.source.split(".")[0] for target in TARGETS):
        if result := recorded(name):
            names[result.get("machine", "a machine that was not recorded")].append(f"`{name}`")
    if len(names) == 1:
        return next(iter(names))
    return "; ".join(f"{machine} ({', '.join(listed)})" for machine, listed in names.items())


def targets():
    table = markdown(["What", "Peer", "Target", "Measured", ""], map(target_row, TARGETS))
    return f"{table}\n\nMeasured by `make bench` on {hardware()}."


def door_row(tool, figures):
    if figures is None:
        return [f"`{tool}`", NOT_MEASURED, *[""] * 6]
    keys = ("baseline_seconds", "python_seconds", "command_seconds", "qgis_seconds", "megabytes")
    return [
        f"`{tool}`",
        figures["usual_size"],
        *(" / ".join(number(figures[size][key]) for size in SIZES) for key in keys),
        f"{figures['time_exponent']:.2f}, {figures['memory_exponent']:.2f}",
    ]


def doors():
    tools = recorded("doors").get("tools", {})
    header = ["Tool", "Usual size", "Baseline (s)", "Python (s)", "Command (s)", "QGIS (s)"]
    header += ["Memory (MB)", "Exponents of time, memory"]
    if not tools:
        return f"These times are {NOT_MEASURED}."
    return markdown(header, (door_row(tool, tools.get(tool)) for tool in TOOLS))


def national():
    names = ("observers_import", "covariates_landcover", "observers_skill", "observers_sdm")
    download, cover, skill, sdm = results = [recorded(name) for name in names]
    if not all(results):
        return f"The figures that this needs are {NOT_MEASURED}."
    cover, skill, sdm = cover["modis"], skill["largest"], sdm["smallest_region"]
    regions = math.ceil(CHECKLISTS / skill["checklists"])
    # For each step: what was measured, its seconds, how many of those the run holds, its workers.
    steps = {
        "import-ebird": (
            f"{download['gigabytes']:.1f} GB",
            download["geotools"]["seconds"],
            GIGABYTES / download["gigabytes"],
            1,
        ),
        "landcover": (
            f"{cover['points']:,} points",
            cover["geotools_seconds"],
            CHECKLISTS / cover["points"],
            1,
        ),
        "observer-skill": (
            f"a region of {skill['checklists']:,} checklists",
            skill["geotools_seconds"],
            regions,
            WORKERS,
        ),
        "skill-sdm": (
            f"{sdm['species']} species on {sdm['checklists']:,} checklists",
            sdm["geotools_seconds"],
            SPECIES / sdm["species"] * CHECKLISTS / sdm["checklists"],
            WORKERS,
        ),
    }
    rows = (
        [
            *(f"`{tool}`", f"{number(seconds)} s for {unit}", f"× {times:,.0f}"),
            number(seconds * times / 60),
            number(seconds * times / 60 / workers) if workers > 1 else "the same",
        ]
        for tool, (unit, seconds, times, workers) in steps.items()
    )
    header = ["Step", "Measured", "Scaled", "Minutes on one machine", f"On {WORKERS} workers"]
    importing = download["geotools"]["megabytes"] / GIGABYTE * steps["import-ebird"][2]
    region = skill["geotools_megabytes"] / GIGABYTE
    return (
        f"Assume a download of {GIGABYTES} GB with {CHECKLISTS:,} checklists in {regions} equal "
        f"regions, and {SPECIES} species.\n\n{markdown(header, rows)}\n\n"
        f"If all of its memory grew with the file, the import would need {importing:.0f} GB. "
        f"Scoring one region's observers needs {region:.1f} GB on a worker, and the machine that "
        f"holds all the regions at most {regions} times that: {regions * region:.0f} GB."
    )


def main():
    page = PAGE.read_text(encoding="utf-8")
    for part in (targets, doors, national):
        start, end = f"<!-- generated: {part.__name__} -->", "<!-- end -->"
        before, after = re.split(f"{start}.*?{end}", page, maxsplit=1, flags=re.DOTALL)
        page = f"{before}{start}\n\n{part()}\n\n{end}{after}"
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
