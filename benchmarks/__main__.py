"""Run the timing benchmarks in turn, or the benchmarks and studies named; then write the table."""

import pkgutil
import subprocess
import sys
from pathlib import Path

TIMINGS = (
    *("startup", "doors", "qgis_overhead", "records_aggregate", "records_memory"),
    *("covariates_landcover", "covariates_polygon_cover", "spatial_models", "spatial_scale"),
    *("observers_import", "observers_skill", "observers_sdm", "invasives_speed"),
    *("video_simulate", "video_maxn", "web_map", "first_release"),
    *("species_maps_nceas", "species_maps_scale", "trends_ants", "trends_scale"),
)


def main(names):
    modules = {module.name for module in pkgutil.iter_modules([Path(__file__).parent])}
    if unknown := set(names) - modules:
        raise SystemExit(f"No such benchmark: {', '.join(sorted(unknown))}.")
    failed = []
    for name in (*(names or TIMINGS), "table"):
        print(f"== {name}", flush=True)
        # Each has a process of its own, so that none inherits another's memory or imports.
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]):
            failed.append(name)
    if failed:
        raise SystemExit(f"Failed, so their figures are old or missing: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
