"""The targets of speed and memory, and where each one's figure is found in the results."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from benchmarks.harness import recorded
from geotools.declare.tool import TOOLS

GIGABYTE = 1024
# Sorting, and factorising a sparse matrix of places, grow a little faster than their input.
LINEAR = 1.15


@dataclass(frozen=True)
class Target:
    """A limit on a figure: ratios (×) must reach it, and anything else must stay under it.

    With no limit, the figure is only reported.

    ``source`` is a result's name and the keys inside it, with dots between. ``pick`` takes what is
    found there to the figure and a remark. ``valid`` names a key of the result that must be true.
    """

    what: str
    peer: str
    source: str
    limit: float | None
    unit: str
    pick: Callable = lambda figure: (figure, "")
    valid: str | None = None

    def judged(self):
        """Return the figure, a remark, and whether the target is met; None without a result."""
        name, *keys = self.source.split(".")
        result = recorded(name)
        if not result or (keys and keys[0] not in result):
            return None
        figure, remark = self.pick(reduce(dict.__getitem__, keys, result))
        if self.limit is None:
            return figure, remark, None
        met = figure >= self.limit if self.unit == "×" else figure < self.limit
        if self.valid and not result[self.valid]:
            return figure, f"{remark}; less accurate", False
        return figure, remark, met


def faster(what, peer, source, times):
    return Target(what, peer, source, times, "×")


def race(what, peer, name, times):
    """Return a target that counts only if our error is within 2% of the best peer's."""

    def pick(result):
        return result["ratio"], result["peer"]

    return Target(what, peer, name, times, "×", pick, "ours_within_2_percent")


def against_release(what, tool, times):
    def pick(run):
        return run["speedup"], f"{run['seconds']:.1f} s against {run['release_seconds']:.1f}"

    return Target(what, "geotools 0.1.0", f"first_release.{tool}", times, "×", pick)


def memory(what, source, gigabytes, key="megabytes"):
    def pick(run):
        return run[key] / GIGABYTE, f"in {run['seconds']:.0f} s" if "seconds" in run else ""

    return Target(what, "", source, gigabytes, "GB", pick)


def worst(key):
    """Return a picker of the largest figure among tools, with that tool's name."""
    return lambda tools: max((figures[key], f"`{tool}`") for tool, figures in tools.items())


def growth(what, key):
    def pick(tools):
        figure, tool = worst(key)(tools)
        missing = len(TOOLS) - len(tools)
        return figure, f"{tool}; {missing} tools not measured" if missing else tool

    return Target(f"Exponent of {what}, the worst tool", "", "doors.tools", LINEAR, "", pick)


def fastest_peer(result):
    peers = (figures for figures in result.values() if isinstance(figures, dict))
    return min(peer["speedup"] for peer in peers if "speedup" in peer), "the faster of two ways"


def slowest_update(result):
    updates = (figures for figures in result.values() if isinstance(figures, dict))
    return min(update["times_as_fast"] for update in updates if "times_as_fast" in update), ""


def update_by_command(tools):
    refit, update = (tools[name]["tenfold"] for name in ("credibility", "credibility-update"))
    return refit["command_seconds"] / update["command_seconds"], ""


_SJOIN, _OVERLAY = "GeoPandas `sjoin` and `groupby`", "GeoPandas `overlay`"
_GLMER, _BAM = "lme4 `glmer(nAGQ = 0)`", "mgcv `bam(discrete = TRUE)`"
_RECORDS = {"csv": "CSV", "frame": "a frame", "projected_layer": "a projected layer in memory"}
_SKILL = {"smallest": "35,755", "largest": "312,987"}
_DETECTORS = {"table": "a table", "viame": "VIAME CSV", "megadetector": "MegaDetector JSON"}

# fmt: off
TARGETS = [
    Target("`geotools --help`", "", "startup.help_seconds", 0.3, "s"),
    Target("A light tool's extra time, the worst", "importing its libraries",
           "startup.tools", 0.5, "s", worst("extra_seconds")),
    Target("The plugin's share of QGIS's start", "", "qgis_overhead.start_seconds", 0.2, "s"),
    Target("A run's extra time in QGIS, the worst", "the command",
           "qgis_overhead.runs", 1, "s", worst("extra_seconds")),
    growth("time", "time_exponent"),
    growth("memory", "memory_exponent"),
    *(faster(f"`aggregate`, 10 million records from {place}", _SJOIN,
             f"records_aggregate.from_{key}.ratio", None) for key, place in _RECORDS.items()),
    memory("`aggregate`, a GBIF download of 5 GB", "records_memory", 2, "peak_megabytes"),
    memory("`import-records`, the same, to a GeoPackage", "records_memory_import", 2),
    faster("`landcover`, 100,000 points, 100 m raster", "exactextract",
           "covariates_landcover.flanders.speedup", 20),
    faster("`landcover`, 100,000 points, MODIS", "exactextract",
           "covariates_landcover.modis.speedup", 5),
    *(faster(f"`polygon-cover`, 200,000 polygons, {kind}", _OVERLAY,
             f"covariates_polygon_cover.{kind}.speedup", 3)
      for kind in ("separate", "mosaic", "overlapping")),
    race("`lgcp`, 2,500 cells", "GPBoost or mgcv `bam`",
         "lgcp_2500", 3),
    race("`lgcp`, 14,400 cells", "GPBoost or mgcv `bam`",
         "lgcp_14400", 10),
    memory("`lgcp`, a million cells", "spatial_scale.lgcp_million_cells", 8),
    race("`richness-map`, 20,000 visits and 14,400 cells", "GPBoost", "richness_20000", 8),
    memory("`richness-map`, 100,000 visits", "spatial_scale.richness_100000_visits", 8),
    Target("`import-ebird`, 5 GB", "awk, then pandas", "observers_import", None, "×", fastest_peer),
    memory("`import-ebird`, 5 GB", "observers_import.geotools", 2),
    *(faster(f"`observer-skill`, {lists} checklists", _GLMER,
             f"observers_skill.{size}.speedup", 20) for size, lists in _SKILL.items()),
    *(faster(f"`observer-skill --method paper`, {lists} checklists", _GLMER,
             f"observers_skill.{size}_paper.speedup", 20) for size, lists in _SKILL.items()),
    memory(f"`observer-skill`, {_SKILL['largest']} checklists",
           "observers_skill.largest", 2, "geotools_megabytes"),
    faster("`skill-sdm --method paper`, 20 species, Western Ghats", _BAM,
           "observers_sdm.western_ghats.speedup", 5),
    faster(f"`skill-sdm --method paper`, 20 species, {_SKILL['smallest']} checklists", _BAM,
           "observers_sdm.smallest_region.speedup", 5),
    Target("`credibility`, a million reports", "", "invasives_speed.refit_seconds", 30, "s"),
    memory("`credibility`, a million reports", "invasives_speed", 2, "peak_megabytes"),
    Target("`credibility-update`, one report, on a model in memory", "that refit",
           "invasives_speed", 100, "×", slowest_update),
    Target("`credibility-update`, 500 reports on 50,000, at the command", "a refit", "doors.tools",
           None, "×", update_by_command),
    Target("`video-simulate`, 14,406 pipelines", "a NumPy loop", "video_simulate", 120, "×",
           lambda result: (result["speedup"], f"loop {result['loop_timing']}")),
    memory("`video-simulate`, 14,406 pipelines", "video_simulate", 1),
    *(memory(f"`video-maxn`, 10 million detections in {form}", f"video_maxn.{key}", 2)
      for key, form in _DETECTORS.items()),
    *(against_release(f"`{tool}`, ten times the usual size", tool, 3)
      for tool in ("fuse-surveys", "credibility-backtest", "video-advise")),
    against_release("`atlas` of all Flanders, with its test and totals", "atlas", 0.5),
    faster("`web-map`, drawing 100,000 cells", "GeoPandas `explore`", "web_map.times_as_fast", 5),
    Target("`web-map`, the file of 100,000 cells", "", "web_map.megabytes", 10, "MB"),
]
# fmt: on
