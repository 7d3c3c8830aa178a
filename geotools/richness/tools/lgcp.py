"""The ``lgcp`` tool."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from geotools.core.errors import InputError
from geotools.core.ground import ground_crs, to_crs
from geotools.core.rows import Rows
from geotools.gis.cell_tables import read_cells
from geotools.gis.layers import read_area, read_layer
from geotools.grids.cells import cells_over
from geotools.grids.grid import ground_km2
from geotools.grids.lattice import Squares
from geotools.publish.result import Result
from geotools.richness.intensity import IntensityMap, map_intensity
from geotools.richness.spec import Lgcp
from geotools.richness.tools.intensity_report import intensity_report, intensity_style
from geotools.richness.tools.model_inputs import check_names, counts, covariate, placed, settings_of
from geotools.richness.tools.saved_models import IntensityModel, with_model
from geotools.tables.fill_values import measurements
from geotools.tables.table import Table


def run(options: Lgcp) -> Result:
    _check_inputs(options)
    notes: list[str] = []
    point_rows = None
    if options.points is None:
        cells, count = read_cells(options.cells, "the cells", options), str(options.count)
        km2 = _areas(cells, options.exposure, notes)
    else:
        cells, point_rows = _counted_cells(options, notes)
        count, km2 = "count", cells.numbers("exposure_km2")
    rasters = _raster_means(cells, options)
    names = list(options.covariates or rasters.columns)
    check_names(count, names)
    if len(rasters.columns):
        cells = Table(cells.with_columns(rasters), cells.name, has_types=True, footer=cells.footer)
    frame = placed(cells, crs := ground_crs(cells.frame))
    for name in names:
        frame[name] = covariate(cells, name)
    observed = counts(cells, count, "--count")
    mapped = map_intensity(
        frame,
        cells.rows(),
        observed,
        km2,
        names,
        settings_of(options),
        options.threshold,
        options.folds,
    )

    result = intensity_result(cells, mapped, options.prefix)
    if point_rows:
        result.rows = point_rows
        point_rows.drop("missing covariate", observed[mapped.columns["intensity"].isna()].sum())
    result.notes[:0] = notes
    return with_model(result, IntensityModel.of(mapped, crs), options.model)


def intensity_result(cells: Table, mapped: IntensityMap, prefix: str) -> Result:
    table = cells.with_columns(mapped.columns, prefix)
    notes = list(mapped.model.notes)
    if blank := (mapped.columns["intensity"].isna() & mapped.columns["field"].notna()).sum():
        notes.append(
            f"{blank:,} cells without a count have no prediction: they lie in a class that no "
            "counted cell does, or would be far above any intensity that was observed."
        )
    return Result(
        table,
        mapped.rows,
        partial(intensity_report, mapped, mapped.columns.set_geometry(table.geometry)),
        summary=mapped.summary(),
        checks=list(mapped.model.checks),
        notes=notes,
        styles={"output": intensity_style(prefix)},
    )


def _check_inputs(options: Lgcp) -> None:
    from_cells = [value is not None for value in (options.cells, options.count)]
    from_points = [value is not None for value in (options.points, options.area, options.cell_size)]
    if all(from_cells) and not any(from_points):
        return
    if not all(from_points) or any(from_cells) or options.exposure:
        raise InputError(
            "lgcp needs either --cells with --count (and perhaps --exposure), or --points with "
            "--area and --cell-size."
        )


def _areas(cells: Table, exposure: str | None, notes: list[str]) -> np.ndarray:
    whole = ground_km2(cells.frame.geometry)
    if exposure is None:
        if not (whole > 0).any():
            raise InputError(
                f"{cells.name} holds no polygons, so its cells have no area. Name a column of "
                "areas in km² with --exposure."
            )
        return whole
    column = cells.require(exposure, option="--exposure")
    if column == "inside" and (whole > 0).any():
        notes.append("The exposure is each cell's area times its share 'inside'.")
        return whole * measurements(cells, column)
    notes.append(f"The exposure {column!r} is taken to be in km².")
    return measurements(cells, column)


def _counted_cells(options: Lgcp, notes: list[str]) -> tuple[Table, Rows]:
    """Return square cells over the area with the count of points in each."""
    area = read_area(options.area, "the area", options)
    points = read_layer(options.points, "the points", options)
    grid = Squares(float(options.cell_size or 0), ground_crs(area))
    cells = cells_over(grid, area)
    spots = placed(points, grid.crs).to_numpy()
    outline = to_crs(area, grid.crs).iloc[0]
    inside = shapely.intersects_xy(outline, *spots.T)
    cell = cells.index.get_indexer(grid.keys_at(*spots.T))
    # A point on the area's north or east edge belongs to a cell beyond it; it counts in the last.
    for nudge in ([1, 0], [0, 1], [1, 1]):
        lost = inside & (cell < 0)
        cell[lost] = cells.index.get_indexer(
            grid.keys_at(*(spots[lost] - 1e-6 * grid.side * np.array(nudge)).T)
        )
    rows = points.rows()
    kept = rows.keep(
        {"no position": np.isnan(spots[:, 0]), "outside the area": ~inside | (cell < 0)}
    )
    if not kept.any():
        raise InputError(
            f"No point of {points.name} lies in the area. Check that each has the right CRS."
        )
    if (distinct := len(np.unique(spots[kept] @ [1, 1j]))) < kept.sum() / 2:
        notes.append(
            f"The {kept.sum():,} points lie at only {distinct:,} places, and each was counted. If "
            "they are species records, count visits instead: use aggregate, then --cells."
        )
    cells["exposure_km2"] = cells["inside"] * cells.pop("area_km2")
    cells["count"] = np.bincount(cell[kept], minlength=len(cells))
    return Table(cells.reset_index(drop=True), "the cells", has_types=True), rows


def _raster_means(cells: Table, options: Lgcp) -> pd.DataFrame:
    means = pd.DataFrame(index=range(len(cells)))
    if not options.rasters:
        return means
    # Rasterio takes a tenth of a second to import, and most runs have no raster.
    from geotools.covariates.read.legends import column_word
    from geotools.covariates.sampling import is_classified
    from geotools.covariates.spec import Landcover
    from geotools.covariates.tools import landcover
    from geotools.gis.rasters import open_raster

    outlines = cells.frame.geometry.to_frame()
    for raster in options.rasters:
        name = column_word(Path(str(getattr(raster, "name", raster))).stem)
        if name in means:
            raise InputError(f"Two of the --rasters are named {name!r}. Rename one of the files.")
        asked = Landcover(
            features=outlines, raster=raster, statistic="mean", name=name, crs=options.crs
        )
        means[name] = landcover.run(asked).table[name]
        covered = outlines.geometry[means[name].notna().to_numpy()]
        if is_classified(opened := open_raster(raster, options), covered.to_numpy(), covered.crs):
            raise InputError(
                f"{opened.name} seems to hold class codes, whose mean says nothing. Add each "
                "class's share to the cells with landcover (or, if these are amounts, their "
                "--statistic mean), and give the result as --cells."
            )
    return means
