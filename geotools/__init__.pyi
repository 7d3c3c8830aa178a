# `make docs` writes this file from the declarations in each subject's spec.py.
# ruff: noqa: E501
# fmt: off
"""Maps and numbers an ecologist can defend, from what volunteers and cameras report.

Each tool is a function, such as ``geotools.atlas`` or ``geotools.richness_map``. It takes paths or
frames and returns a ``Result``. Bad input raises ``geotools.InputError``. ``geotools.models`` fits
a model of your own.
"""

from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from typing import Any, Literal, TypeAlias

from pyproj import CRS

from geotools import models
from geotools.core.errors import FitError, InputError
from geotools.core.version import __version__
from geotools.publish.result import Result

__all__ = ['FitError', 'InputError', 'Result', '__version__', 'accumulation_curves', 'aggregate', 'atlas', 'compare_maps', 'credibility', 'credibility_backtest', 'credibility_update', 'detection_rates', 'distance', 'fuse_surveys', 'hive_clusters', 'import_ebird', 'import_records', 'landcover', 'lgcp', 'make_grid', 'models', 'observer_skill', 'polygon_cover', 'predict', 'richness_map', 'skill_sdm', 'species_maps', 'species_trends', 'survey_priority', 'video_advise', 'video_calibrate', 'video_maxn', 'video_simulate', 'web_map']

File: TypeAlias = str | PathLike[str]
# A file, an earlier result, or the frame, raster, list or model itself.
Input: TypeAlias = File | Result | Any
Text: TypeAlias = File | float | date

def import_records(
    records: Input,
    *,
    area: Input | None = None,
    species_list: Input | None = None,
    first_year: int | None = None,
    last_year: int | None = None,
    max_uncertainty: float | None = None,
    drop_repeats: bool = False,
    species_field: Text | None = None,
    species_name: Text | None = None,
    species_columns: Text | Iterable[Text] | Mapping[str, object] | None = (),
    date_field: Text | None = None,
    end_date_field: Text | None = None,
    observer_field: Text | None = None,
    count_field: Text | None = None,
    presence_field: Text | None = None,
    verdict_field: Text | None = None,
    reject_words: Text | Iterable[Text] | Mapping[str, object] | None = (),
    uncertainty_field: Text | None = None,
    minutes_field: Text | None = None,
    cell_field: Text | None = None,
    area_where: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    rejected: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Turn a download or a spreadsheet into clean species records.

    Leaves out absences, duplicates, captive and obscured records, rows without a usable
    position and rows not identified to species, and gives each of them back with its reason.
    Dates keep their own precision. Other tools clean records in the same way by themselves; use
    this one to see and map what they will use.

    Parameters
    ----------
    records
        Records. A download from GBIF, iNaturalist, Observation.org, iRecord or the NBN Atlas, a
        GBIF cube, a Darwin Core Archive, or any table or layer with species and positions or
        cells.
    area
        Area. Keep only the records in these polygons.
    species_list
        Species list. Keep only the species in this table.
    first_year
        First year. Keep only records from this year on.
    last_year
        Last year. Keep only records up to and including this year.
    max_uncertainty
        Largest uncertainty. Leave out points whose position is less certain than this. On a
        grid, a point less certain than the side of a cell is always left out. In metres.
    drop_repeats
        Drop repeats. Keep only one of the rows that agree in species, place, date, observer and
        count, even if no identifier shows that they are the same record.
    species_field
        Species column. The column of species names, if it has an unusual name; or 'none' if no
        column has them.
    species_name
        Species of all rows. For a table of one species that has no species column: its name.
    species_columns
        Columns of species. For a table with a column for each species: those columns, or the
        first and the last as first:last. A blank, 0 or 'no' in them is no record.
    date_field
        Date column. The column of dates or years, if it has an unusual name; or 'none' if no
        column has them.
    end_date_field
        End date column. The column of the last days of ranges of dates, if it has an unusual
        name; or 'none' if no column has them.
    observer_field
        Observer column. The column of observers, if it has an unusual name; or 'none' if no
        column has them.
    count_field
        Count column. The column of numbers of individuals, if it has an unusual name; or 'none'
        if no column has them.
    presence_field
        Presence column. The column of presences and absences, if it has an unusual name; or
        'none' if no column has them.
    verdict_field
        Verdict column. The column of the validators' verdicts, if it has an unusual name; or
        'none' if no column has them.
    reject_words
        Verdicts that reject. Your scheme's words for a rejected record, beside the usual ones.
        Other words keep it.
    uncertainty_field
        Uncertainty column. The column of position uncertainties in metres, if it has an unusual
        name; or 'none' if no column has them.
    minutes_field
        Duration column. The column of the visits' durations in minutes, if it has an unusual
        name; or 'none' if no column has them.
    cell_field
        Cell column. The column of cell codes. Naming it places the records by code, not by
        coordinates.
    area_where
        Polygons of the area. Take only the polygons of the area that meet an SQL condition such
        as name = 'Limburg'.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Clean records. A point for each record.
    rejected
        Rejected rows. The rows left out, as they were written, with the reason.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        species, date, year, observer, count, uncertainty, cell, repeat, located_by, geoprivacy,
        occurrences, collectors, minutes, id, row, reason.
    """

def make_grid(
    area: Input,
    grid: Text,
    *,
    grid_layer: Input | None = None,
    grid_field: Text | None = None,
    area_where: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    overwrite: bool = False,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Make the cells of a grid that overlap an area.

    Cells are whole, also on the border, and carry their standard codes.

    Parameters
    ----------
    area
        Area. The polygons of the study area.
    grid
        Grid. 'auto' picks a grid that suits the area and the records. Or ifbl1km, ifbl4km,
        eea1km, eea10km (any size), mgrs1km, mgrs10km, bng1km, bng2km, irish1km, qdgc2,
        square:500 or hex:500 (in metres); the path of your own polygons; or 'layer' to use the
        grid layer.
    grid_layer
        Grid layer. Your own polygons, for the grid 'layer'.
    grid_field
        Grid's name column. The column that names your own polygons. Those with one name make
        one cell.
    area_where
        Polygons of the area. Take only the polygons of the area that meet an SQL condition such
        as name = 'Limburg'.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Grid cells. A polygon for each cell.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        cell, inside, area_km2.
    """

def aggregate(
    records: Input,
    grid: Text,
    *,
    area: Input | None = None,
    period: Literal['month', 'year', '5years', 'decade'] | None = None,
    species_list: Input | None = None,
    first_year: int | None = None,
    last_year: int | None = None,
    grid_layer: Input | None = None,
    max_uncertainty: float | None = None,
    drop_repeats: bool = False,
    species_field: Text | None = None,
    species_name: Text | None = None,
    species_columns: Text | Iterable[Text] | Mapping[str, object] | None = (),
    date_field: Text | None = None,
    end_date_field: Text | None = None,
    observer_field: Text | None = None,
    count_field: Text | None = None,
    presence_field: Text | None = None,
    verdict_field: Text | None = None,
    reject_words: Text | Iterable[Text] | Mapping[str, object] | None = (),
    uncertainty_field: Text | None = None,
    minutes_field: Text | None = None,
    cell_field: Text | None = None,
    grid_field: Text | None = None,
    area_where: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    visits: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Count records, visits, observers and species in each cell of a grid.

    A visit is one cell, date and party of observers, or as much of that as the records tell: in
    a cube, a cell and a year. With an area you get all its cells, and an unvisited one has 0
    visits; without, only the cells that hold records. The number of species recorded grows with
    effort, so read it beside the visits and the sample coverage.

    Parameters
    ----------
    records
        Records. A download from GBIF, iNaturalist, Observation.org, iRecord or the NBN Atlas, a
        GBIF cube, a Darwin Core Archive, or any table or layer with species and positions or
        cells.
    grid
        Grid. 'auto' picks a grid that suits the area and the records. Or ifbl1km, ifbl4km,
        eea1km, eea10km (any size), mgrs1km, mgrs10km, bng1km, bng2km, irish1km, qdgc2,
        square:500 or hex:500 (in metres); the path of your own polygons; or 'layer' to use the
        grid layer.
    area
        Area. The polygons of the study area. Points outside it are left out.
    period
        Period. Count each period apart, in a row for each cell and period. One of: month, year,
        5years, decade.
    species_list
        Species list. Keep only the species in this table.
    first_year
        First year. Keep only records from this year on.
    last_year
        Last year. Keep only records up to and including this year.
    grid_layer
        Grid layer. Your own polygons, for the grid 'layer'.
    max_uncertainty
        Largest uncertainty. Leave out points whose position is less certain than this. On a
        grid, a point less certain than the side of a cell is always left out. In metres.
    drop_repeats
        Drop repeats. Keep only one of the rows that agree in species, place, date, observer and
        count, even if no identifier shows that they are the same record.
    species_field
        Species column. The column of species names, if it has an unusual name; or 'none' if no
        column has them.
    species_name
        Species of all rows. For a table of one species that has no species column: its name.
    species_columns
        Columns of species. For a table with a column for each species: those columns, or the
        first and the last as first:last. A blank, 0 or 'no' in them is no record.
    date_field
        Date column. The column of dates or years, if it has an unusual name; or 'none' if no
        column has them.
    end_date_field
        End date column. The column of the last days of ranges of dates, if it has an unusual
        name; or 'none' if no column has them.
    observer_field
        Observer column. The column of observers, if it has an unusual name; or 'none' if no
        column has them.
    count_field
        Count column. The column of numbers of individuals, if it has an unusual name; or 'none'
        if no column has them.
    presence_field
        Presence column. The column of presences and absences, if it has an unusual name; or
        'none' if no column has them.
    verdict_field
        Verdict column. The column of the validators' verdicts, if it has an unusual name; or
        'none' if no column has them.
    reject_words
        Verdicts that reject. Your scheme's words for a rejected record, beside the usual ones.
        Other words keep it.
    uncertainty_field
        Uncertainty column. The column of position uncertainties in metres, if it has an unusual
        name; or 'none' if no column has them.
    minutes_field
        Duration column. The column of the visits' durations in minutes, if it has an unusual
        name; or 'none' if no column has them.
    cell_field
        Cell column. The column of cell codes. Naming it places the records by code, not by
        coordinates.
    grid_field
        Grid's name column. The column that names your own polygons. Those with one name make
        one cell.
    area_where
        Polygons of the area. Take only the polygons of the area that meet an SQL condition such
        as name = 'Limburg'.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Cells. The counts and indices of each cell.
    visits
        Visits. A point for each visit, at its cell's centre.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        cell, period, inside, exposure_km2, records, visits, observers, species, mean_richness,
        species_gini_simpson, shannon, chao2, coverage, enough_visits, year, date, observer,
        richness, date_span_days, collectors, minutes.
    """

def landcover(
    features: Input,
    raster: Input,
    *,
    window: float | Iterable[float] | str | None = (3000.0,),
    radius: float | Iterable[float] | str | None = (),
    band: Text | None = None,
    year_field: str | None = None,
    legend: Text | None = None,
    merge: Text | Iterable[Text] | Mapping[str, object] | None = (),
    statistic: Literal['shares', 'mean'] | None = 'shares',
    name: Text | None = None,
    first_year: int | None = None,
    nearest_year: bool = False,
    nodata: float | Iterable[float] | str | None = (),
    overwrite: bool = False,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    prefix: Text | None = '',
    date_format: Text | None = None,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Measure land-cover shares around points or inside polygons.

    A point's window is a north-aligned square on the ground, or a circle; a polygon is its own
    window. Each pixel counts by its ground area inside the window, in any CRS, and is never
    resampled. Shares are of the valid part of the window, and are empty where there is none.
    With several sizes, each column's name ends in its size, as in lc_2_1000m.

    For a continuous raster, such as elevation, ask for `statistic="mean"`.

    Parameters
    ----------
    features
        Features. Points or polygons, such as visits or grid cells.
    raster
        Raster. A raster of class codes, of any size; a VRT will do.
    window
        Window. The side of the square around each point; several may be given. In metres.
        Default: 3000.
    radius
        Radius. Use circles of this radius in place of squares; several may be given. In metres.
    band
        Band. The band's number, from 1, or its name, such as 2019.
    year_field
        Year column. Years or dates, which choose each row's band.
    legend
        Legend. Names the classes: umd5, umd6, igbp, igbp5, worldcover, corine, nlcd, or the
        path of a table of codes and labels.
    merge
        Merged classes. Classes to count as one, such as forest=1-5,farmland=12+14.
    statistic
        Statistic. The shares of classes, or the mean of a continuous raster. One of: shares,
        mean. Default: shares.
    name
        Name of the mean. The column of the mean; by default the raster's name.
    first_year
        Year of the first band. For yearly bands whose names do not hold their year.
    nearest_year
        Use the nearest year. Give a row whose year has no band the nearest band, in place of
        empty values.
    nodata
        No-data values. Pixel values that mean no data, beside the one that the raster declares.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    output
        Land cover. The features, with the new columns.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        lc_*, gini_simpson, valid_share.
    """

def polygon_cover(
    features: Input,
    polygons: Input,
    name: Text,
    *,
    where: Text | None = None,
    class_field: str | None = None,
    window: float | None = None,
    overwrite: bool = False,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    prefix: Text | None = '',
    jobs: int | None = 1,
    scheduler: Text | None = None,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Measure the share of each feature that polygons cover.

    Overlapping polygons count once and invalid ones are repaired, so a share lies between 0 and
    1. Areas are those on the ground, whatever the two layers' CRSs.

    Parameters
    ----------
    features
        Features. Polygons such as grid cells, or points.
    polygons
        Polygons. What covers them, such as reserves.
    name
        Name. The name of the new column.
    where
        Condition. Count only the polygons that meet this SQL condition, such as: value IN
        ('high', 'top').
    class_field
        Class column. Also give the share of each value of this column, as <name>_<value>.
    window
        Window. For points: the side of the north-aligned square around each. In metres.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    output
        Polygon cover. The features, with the new columns.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        <name>.
    """

def distance(
    features: Input,
    to: Input,
    name: Text,
    *,
    where: Text | None = None,
    measure_from: Literal['centroid', 'edge'] | None = 'centroid',
    overwrite: bool = False,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    prefix: Text | None = '',
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Measure the ground distance to the nearest point, line or polygon.

    Distances run along the Earth's surface, whatever the layers' CRSs, and 0 inside a polygon
    of `to`. A feature that is a polygon or a line is measured from its centroid, unless
    `measure_from` is edge.

    Parameters
    ----------
    features
        Features. The points, lines or polygons to measure from.
    to
        Targets. The points, lines or polygons to measure to.
    name
        Name. The new column: in metres, or in kilometres if the name ends in _km.
    where
        Condition. Use only the targets that meet this SQL condition, such as: kind = 'river'.
    measure_from
        Measure from. A line's or polygon's centroid, or its nearest edge. One of: centroid,
        edge. Default: centroid.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    output
        Distances. The features, with the new columns.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        <name>.
    """

def lgcp(
    *,
    cells: Input | None = None,
    count: str | None = None,
    covariates: str | Iterable[str] | None = (),
    points: Input | None = None,
    area: Input | None = None,
    cell_size: float | None = None,
    rasters: Input | Iterable[Input] | None = (),
    exposure: str | None = None,
    threshold: float | None = None,
    field: Literal['matern', 'exponential', 'none'] | None = 'matern',
    priors: Literal['weak', 'none'] | None = 'weak',
    solver: Literal['auto', 'exact', 'sparse'] | None = 'auto',
    method: Literal['laplace', 'mcml'] | None = 'laplace',
    seed: int | None = 1,
    folds: int | None = None,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    area_where: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    prefix: Text | None = '',
    overwrite: bool = False,
    output: File | None = None,
    model: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Model where visits or other points fall: a log-Gaussian Cox process.

    Give cells with a count, or points with an area and a cell size. The log of the intensity is
    the covariates' effects plus a spatial field. For sampling effort count visits, not records:
    twenty species on one walk are one choice of place. Intensities are per km².

    Parameters
    ----------
    cells
        Cells. Cells with a count, zeros included.
    count
        Count. The cells' column of counts.
    covariates
        Covariates. The cells' columns of numbers or classes. With rasters, the default is all
        of them.
    points
        Points. Instead of cells: the points to count.
    area
        Area. With points: the polygons in which they were sought.
    cell_size
        Cell size. With points: the side of the square cells. In metres.
    rasters
        Rasters. Continuous covariates. Each is averaged over the cell, and named after its
        file.
    exposure
        Exposure. The cells' column with the area searched, in km². The default is the whole
        cell.
    threshold
        Threshold. The intensity whose chance of being exceeded is mapped. The default is the
        area's mean. In points per km².
    field
        Field. The correlation function of the spatial field. The Matérn has κ = 1. One of:
        matern, exponential, none. Default: matern.
    priors
        Priors. 'weak' keeps small or unruly data from giving wild estimates. 'none' fits the
        paper's own model by plain maximum likelihood, as glmmTMB does: one kind of visit, and
        the sampling field as it is. One of: weak, none. Default: weak.
    solver
        Solver. The exact route suits up to a few thousand places, the sparse one any number.
        'auto' is exact up to 250. One of: auto, exact, sparse. Default: auto.
    method
        Method. 'mcml' refines the Laplace fit by Monte Carlo maximum likelihood. It is slower,
        and matters for the variances of sparse counts. One of: laplace, mcml. Default: laplace.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    folds
        Cross-validation folds. Hide the data in this many sets of blocks, one set at a time,
        and compare the map there with a flat one. Five is usual.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    area_where
        Polygons of the area. Take only the polygons of the area that meet an SQL condition such
        as name = 'Limburg'.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Sampling intensity. The cells with the modelled intensity.
    model
        Fitted model. For predict. It holds each fitted row's place and count, and no name.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        count, intensity, intensity_cv, intensity_lower, intensity_upper, exceedance, field,
        field_sd, field_loo.
    """

def richness_map(
    visits: Input,
    response: str,
    *,
    cells: Input | None = None,
    covariates: str | Iterable[str] | None = (),
    sampling: str | None = None,
    effort: str | Iterable[str] | None = (),
    time: str | None = None,
    at: Text | Iterable[Text] | Mapping[str, object] | None = (),
    exposure: str | None = None,
    observer_field: str | None = None,
    knots: float | Iterable[float] | str | None = (),
    family: Literal['auto', 'poisson', 'truncated-poisson', 'negative-binomial', 'truncated-negative-binomial', 'shifted-negative-binomial', 'binomial'] | None = 'auto',
    trials: int | None = None,
    field: Literal['matern', 'exponential', 'none'] | None = 'exponential',
    no_nugget: bool = False,
    priors: Literal['weak', 'none'] | None = 'weak',
    solver: Literal['auto', 'exact', 'sparse'] | None = 'auto',
    method: Literal['laplace', 'mcml'] | None = 'laplace',
    seed: int | None = 1,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    prefix: Text | None = '',
    no_observer: bool = False,
    no_season: bool = False,
    folds: int | None = None,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    model: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Map the species expected on a standard visit, and how sure that is.

    A geostatistical model of each visit's count, with covariates, effort, a time trend and a
    spatial field. It allows for casual records among full lists, and for the observer and the
    season if the visits have the columns observer and date. The map gives species per visit,
    not the total in a cell.

    Parameters
    ----------
    visits
        Visits. A row for each visit, with a position or the code of a cell.
    response
        Species count. The column with each visit's number of species.
    cells
        Cells. Where to predict, with the covariates. Without it you get a row for each visited
        site.
    covariates
        Covariates. Columns of numbers, or of classes (words, or codes such as 01). Those that
        the visits lack are taken from their cells.
    sampling
        Sampling field. The column with the field of lgcp, usually 'field', to allow for where
        people like to go.
    effort
        Effort. Columns such as collectors or minutes. Each enters as its logarithm.
    time
        Time. A column of years or dates, for a trend.
    at
        Standard visit. The visit to predict, such as year=1998,collectors=2. The default is the
        median visit.
    exposure
        Exposure. A column, such as seconds, to which the count is proportional.
    observer_field
        Observer column. Gives each observer an effect. The map is the mean over them, each
        counting once. The default is a column named observer.
    knots
        Knots. Years at which a cubic spline of time bends. Without them the trend is straight.
    family
        Family. The distribution of the counts. 'auto' mixes full lists, which are Poisson and
        zero-truncated if no count is 0, with as many casual or barren visits as the data show.
        Any other choice has full lists alone. One of: auto, poisson, truncated-poisson,
        negative-binomial, truncated-negative-binomial, shifted-negative-binomial, binomial.
        Default: auto.
    trials
        Species pool. For the binomial family: how many species a visit could find.
    field
        Field. The correlation function of the spatial field. The Matérn has κ = 1. One of:
        matern, exponential, none. Default: exponential.
    no_nugget
        No nugget. Leave out the random effect that each visit has of its own.
    priors
        Priors. 'weak' keeps small or unruly data from giving wild estimates. 'none' fits the
        paper's own model by plain maximum likelihood, as glmmTMB does: one kind of visit, and
        the sampling field as it is. One of: weak, none. Default: weak.
    solver
        Solver. The exact route suits up to a few thousand places, the sparse one any number.
        'auto' is exact up to 250. One of: auto, exact, sparse. Default: auto.
    method
        Method. 'mcml' refines the Laplace fit by Monte Carlo maximum likelihood. It is slower,
        and matters for the variances of sparse counts. One of: laplace, mcml. Default: laplace.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    no_observer
        No observer effect. Treat all observers as alike, though they are named.
    no_season
        No season effect. Treat all months as alike, though visits have dates.
    folds
        Cross-validation folds. Hide the data in this many sets of blocks, one set at a time,
        and compare the map there with a flat one. Five is usual.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Richness map. The cells with the predictions.
    model
        Fitted model. For predict. It holds each fitted row's place and count, and no name.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        richness, cv, lower, upper, informed, richness_even, rate, richness_recorded, hot_spot.
    """

def compare_maps(
    first: Input,
    second: Input,
    *,
    first_summary: Input | None = None,
    second_summary: Input | None = None,
    first_field: str | None = None,
    second_field: str | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    overwrite: bool = False,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Map the relative difference between two richness maps.

    Cells are compared only where both maps are informed by a nearby visit, and like with like:
    a map of visits that record a species is never set against one of all visits. Each
    difference has an interval, which takes the two maps to come from different visits.

    Parameters
    ----------
    first
        First map. An output of richness-map, atlas or fuse-surveys.
    second
        Second map. Another, on the same cells.
    first_summary
        First summary. Its summary, to set the coefficients side by side.
    second_summary
        Second summary. The other's.
    first_field
        First map's column. Such as new_richness, where `prefix` has put several maps in one
        layer.
    second_field
        Second map's column. The other's.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Relative difference. The cells with both values and their difference.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        first, second, rd, rd_lower, rd_upper, differs, informed.
    """

def fuse_surveys(
    citizen: Input,
    survey: Input,
    cells: Input,
    response: str,
    *,
    covariates: str | Iterable[str] | None = (),
    sampling: str | None = None,
    effort: str | Iterable[str] | None = (),
    time: str | None = None,
    at: Text | Iterable[Text] | Mapping[str, object] | None = (),
    knots: float | Iterable[float] | str | None = (),
    family: Literal['auto', 'poisson', 'truncated-poisson', 'negative-binomial', 'truncated-negative-binomial', 'shifted-negative-binomial', 'binomial'] | None = 'auto',
    trials: int | None = None,
    field: Literal['matern', 'exponential', 'none'] | None = 'exponential',
    no_nugget: bool = False,
    priors: Literal['weak', 'none'] | None = 'weak',
    solver: Literal['auto', 'exact', 'sparse'] | None = 'auto',
    method: Literal['laplace', 'mcml'] | None = 'laplace',
    seed: int | None = 1,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    prefix: Text | None = '',
    overwrite: bool = False,
    output: File | None = None,
    model: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Make one richness map from citizens' visits and a designed survey.

    Both share the covariates' effects and a spatial field. The citizens have their own level,
    effort and sampling terms, bias field and nugget, and the map is on the survey's scale.

    Parameters
    ----------
    citizen
        Citizens' visits. A row for each opportunistic visit.
    survey
        Survey visits. A row for each visit of the designed survey.
    cells
        Cells. Where to predict, with the covariates.
    response
        Species count. The column with each visit's number of species.
    covariates
        Covariates. Columns of numbers, or of classes (words, or codes such as 01). Those that
        the visits lack are taken from their cells.
    sampling
        Sampling field. The column with the field of lgcp, usually 'field', to allow for where
        people like to go.
    effort
        Effort. Columns such as collectors or minutes. Each enters as its logarithm.
    time
        Time. A column of years or dates, for a trend.
    at
        Standard visit. The visit to predict, such as year=1998,collectors=2. The default is the
        median visit.
    knots
        Knots. Years at which a cubic spline of time bends. Without them the trend is straight.
    family
        Family. The distribution of the counts. 'auto' mixes full lists, which are Poisson and
        zero-truncated if no count is 0, with as many casual or barren visits as the data show.
        Any other choice has full lists alone. One of: auto, poisson, truncated-poisson,
        negative-binomial, truncated-negative-binomial, shifted-negative-binomial, binomial.
        Default: auto.
    trials
        Species pool. For the binomial family: how many species a visit could find.
    field
        Field. The correlation function of the spatial field. The Matérn has κ = 1. One of:
        matern, exponential, none. Default: exponential.
    no_nugget
        No nugget. Leave out the random effect that each visit has of its own.
    priors
        Priors. 'weak' keeps small or unruly data from giving wild estimates. 'none' fits the
        paper's own model by plain maximum likelihood, as glmmTMB does: one kind of visit, and
        the sampling field as it is. One of: weak, none. Default: weak.
    solver
        Solver. The exact route suits up to a few thousand places, the sparse one any number.
        'auto' is exact up to 250. One of: auto, exact, sparse. Default: auto.
    method
        Method. 'mcml' refines the Laplace fit by Monte Carlo maximum likelihood. It is slower,
        and matters for the variances of sparse counts. One of: laplace, mcml. Default: laplace.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Fused map. The cells with the predictions.
    model
        Fitted model. For predict. It holds each fitted row's place and count, and no name.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        richness, cv, lower, upper, informed, richness_even, rate, richness_recorded, hot_spot,
        bias.
    """

def survey_priority(
    visits: Input,
    response: str,
    *,
    sites: int | None = 20,
    cells: Input | None = None,
    covariates: str | Iterable[str] | None = (),
    sampling: str | None = None,
    effort: str | Iterable[str] | None = (),
    time: str | None = None,
    at: Text | Iterable[Text] | Mapping[str, object] | None = (),
    exposure: str | None = None,
    observer_field: str | None = None,
    knots: float | Iterable[float] | str | None = (),
    family: Literal['auto', 'poisson', 'truncated-poisson', 'negative-binomial', 'truncated-negative-binomial', 'shifted-negative-binomial', 'binomial'] | None = 'auto',
    trials: int | None = None,
    field: Literal['matern', 'exponential', 'none'] | None = 'exponential',
    no_nugget: bool = False,
    priors: Literal['weak', 'none'] | None = 'weak',
    solver: Literal['auto', 'exact', 'sparse'] | None = 'auto',
    method: Literal['laplace', 'mcml'] | None = 'laplace',
    seed: int | None = 1,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    prefix: Text | None = '',
    no_observer: bool = False,
    no_season: bool = False,
    folds: int | None = None,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Choose the cells whose next visits would sharpen the map most.

    Fits the model of richness-map, then picks cells one after the other: each is the one where
    a standard visit most lowers the map's summed variance, given those already picked.

    Parameters
    ----------
    visits
        Visits. A row for each visit, with a position or the code of a cell.
    response
        Species count. The column with each visit's number of species.
    sites
        Sites. How many cells to choose. Default: 20.
    cells
        Cells. Where to predict, with the covariates. Without it you get a row for each visited
        site.
    covariates
        Covariates. Columns of numbers, or of classes (words, or codes such as 01). Those that
        the visits lack are taken from their cells.
    sampling
        Sampling field. The column with the field of lgcp, usually 'field', to allow for where
        people like to go.
    effort
        Effort. Columns such as collectors or minutes. Each enters as its logarithm.
    time
        Time. A column of years or dates, for a trend.
    at
        Standard visit. The visit to predict, such as year=1998,collectors=2. The default is the
        median visit.
    exposure
        Exposure. A column, such as seconds, to which the count is proportional.
    observer_field
        Observer column. Gives each observer an effect. The map is the mean over them, each
        counting once. The default is a column named observer.
    knots
        Knots. Years at which a cubic spline of time bends. Without them the trend is straight.
    family
        Family. The distribution of the counts. 'auto' mixes full lists, which are Poisson and
        zero-truncated if no count is 0, with as many casual or barren visits as the data show.
        Any other choice has full lists alone. One of: auto, poisson, truncated-poisson,
        negative-binomial, truncated-negative-binomial, shifted-negative-binomial, binomial.
        Default: auto.
    trials
        Species pool. For the binomial family: how many species a visit could find.
    field
        Field. The correlation function of the spatial field. The Matérn has κ = 1. One of:
        matern, exponential, none. Default: exponential.
    no_nugget
        No nugget. Leave out the random effect that each visit has of its own.
    priors
        Priors. 'weak' keeps small or unruly data from giving wild estimates. 'none' fits the
        paper's own model by plain maximum likelihood, as glmmTMB does: one kind of visit, and
        the sampling field as it is. One of: weak, none. Default: weak.
    solver
        Solver. The exact route suits up to a few thousand places, the sparse one any number.
        'auto' is exact up to 250. One of: auto, exact, sparse. Default: auto.
    method
        Method. 'mcml' refines the Laplace fit by Monte Carlo maximum likelihood. It is slower,
        and matters for the variances of sparse counts. One of: laplace, mcml. Default: laplace.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    no_observer
        No observer effect. Treat all observers as alike, though they are named.
    no_season
        No season effect. Treat all months as alike, though visits have dates.
    folds
        Cross-validation folds. Hide the data in this many sets of blocks, one set at a time,
        and compare the map there with a flat one. Five is usual.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Priority sites. The chosen cells, best first.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        rank, gain.
    """

def predict(
    model: Input,
    cells: Input,
    *,
    at: Text | Iterable[Text] | Mapping[str, object] | None = (),
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    prefix: Text | None = '',
    overwrite: bool = False,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Map a fitted model for a new year, area or land use, without fitting it again.

    The columns are those of the tool that made the model. For a scenario, change the cells'
    covariates. Far from the data, a map follows the covariates alone, and is marked as a guess.

    Parameters
    ----------
    model
        Fitted model. A file that `model` of lgcp, richness-map or fuse-surveys wrote.
    cells
        Cells. Where to predict, with the model's covariates and any sampling field.
    at
        Values to hold. Values for every cell, such as year=2030. The default is the first map's
        standard visit.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Prediction. The cells with the predictions.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        richness, cv, lower, upper, informed, richness_even, rate, richness_recorded, hot_spot,
        bias, intensity, intensity_cv, intensity_lower, intensity_upper, exceedance, field,
        field_sd, field_loo, mean, sd.
    """

def atlas(
    area: Input,
    records: Input,
    grid: Text,
    *,
    landcover: Input | None = None,
    polygons: Input | None = None,
    home: Input | None = None,
    title: Text | None = None,
    species_list: Input | None = None,
    first_year: int | None = None,
    last_year: int | None = None,
    grid_layer: Input | None = None,
    no_sampling: bool = False,
    no_total: bool = False,
    folds: int | None = None,
    covariates: Text | Iterable[Text] | Mapping[str, object] | None = (),
    legend: Text | None = None,
    band: Text | None = None,
    at: Text | Iterable[Text] | Mapping[str, object] | None = (),
    sites: int | None = 20,
    max_uncertainty: float | None = None,
    drop_repeats: bool = False,
    species_field: Text | None = None,
    species_name: Text | None = None,
    species_columns: Text | Iterable[Text] | Mapping[str, object] | None = (),
    date_field: Text | None = None,
    end_date_field: Text | None = None,
    observer_field: Text | None = None,
    count_field: Text | None = None,
    presence_field: Text | None = None,
    verdict_field: Text | None = None,
    reject_words: Text | Iterable[Text] | Mapping[str, object] | None = (),
    uncertainty_field: Text | None = None,
    minutes_field: Text | None = None,
    cell_field: Text | None = None,
    grid_field: Text | None = None,
    area_where: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    priors: Literal['weak', 'none'] | None = 'weak',
    solver: Literal['auto', 'exact', 'sparse'] | None = 'auto',
    method: Literal['laplace', 'mcml'] | None = 'laplace',
    seed: int | None = 1,
    no_observer: bool = False,
    no_season: bool = False,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    map: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Go from records to maps of effort, richness and uncertainty.

    Counts visits on a grid, measures covariates, models where people went and then the species
    per visit, and picks where to go next. It tests the map on cells that were hidden from it,
    and says first if it is no better there than a flat one.

    Parameters
    ----------
    area
        Area. The polygons of the study area.
    records
        Records. A download from GBIF, iNaturalist, Observation.org, iRecord or the NBN Atlas, a
        GBIF cube, a Darwin Core Archive, or any table or layer with species and positions or
        cells.
    grid
        Grid. 'auto' picks a grid that suits the area and the records. Or ifbl1km, ifbl4km,
        eea1km, eea10km (any size), mgrs1km, mgrs10km, bng1km, bng2km, irish1km, qdgc2,
        square:500 or hex:500 (in metres); the path of your own polygons; or 'layer' to use the
        grid layer.
    landcover
        Land cover. A raster of land-cover or land-use classes.
    polygons
        Polygons. Areas, such as reserves, whose share is a covariate.
    home
        Home. Where the observers set out from. Its distance may explain effort.
    title
        Title. The heading of the map and the report.
    species_list
        Species list. Keep only the species in this table.
    first_year
        First year. Keep only records from this year on.
    last_year
        Last year. Keep only records up to and including this year.
    grid_layer
        Grid layer. Your own polygons, for the grid 'layer'.
    no_sampling
        No sampling term. Do not let richness follow where people like to go.
    no_total
        No total. Save time by not estimating the species that live in each cell.
    folds
        Cross-validation folds. Test the map on this many sets of hidden blocks, in place of
        single cells hidden in thirds. 0 leaves the test out.
    covariates
        Covariates. Such as lc_2,polygon_share. The default is the polygon share, and each
        land-cover class with a mean share of 5% or more but the commonest.
    legend
        Legend. The land cover's legend, as for landcover.
    band
        Band. The land cover's band, if it has several.
    at
        Standard visit. The visit to predict, such as year=2020,collectors=2. The default is the
        median visit.
    sites
        Priority sites. How many cells to propose for the next visits. Default: 20.
    max_uncertainty
        Largest uncertainty. Leave out points whose position is less certain than this. On a
        grid, a point less certain than the side of a cell is always left out. In metres.
    drop_repeats
        Drop repeats. Keep only one of the rows that agree in species, place, date, observer and
        count, even if no identifier shows that they are the same record.
    species_field
        Species column. The column of species names, if it has an unusual name; or 'none' if no
        column has them.
    species_name
        Species of all rows. For a table of one species that has no species column: its name.
    species_columns
        Columns of species. For a table with a column for each species: those columns, or the
        first and the last as first:last. A blank, 0 or 'no' in them is no record.
    date_field
        Date column. The column of dates or years, if it has an unusual name; or 'none' if no
        column has them.
    end_date_field
        End date column. The column of the last days of ranges of dates, if it has an unusual
        name; or 'none' if no column has them.
    observer_field
        Observer column. The column of observers, if it has an unusual name; or 'none' if no
        column has them.
    count_field
        Count column. The column of numbers of individuals, if it has an unusual name; or 'none'
        if no column has them.
    presence_field
        Presence column. The column of presences and absences, if it has an unusual name; or
        'none' if no column has them.
    verdict_field
        Verdict column. The column of the validators' verdicts, if it has an unusual name; or
        'none' if no column has them.
    reject_words
        Verdicts that reject. Your scheme's words for a rejected record, beside the usual ones.
        Other words keep it.
    uncertainty_field
        Uncertainty column. The column of position uncertainties in metres, if it has an unusual
        name; or 'none' if no column has them.
    minutes_field
        Duration column. The column of the visits' durations in minutes, if it has an unusual
        name; or 'none' if no column has them.
    cell_field
        Cell column. The column of cell codes. Naming it places the records by code, not by
        coordinates.
    grid_field
        Grid's name column. The column that names your own polygons. Those with one name make
        one cell.
    area_where
        Polygons of the area. Take only the polygons of the area that meet an SQL condition such
        as name = 'Limburg'.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    priors
        Priors. 'weak' keeps small or unruly data from giving wild estimates. 'none' fits the
        paper's own model by plain maximum likelihood, as glmmTMB does: one kind of visit, and
        the sampling field as it is. One of: weak, none. Default: weak.
    solver
        Solver. The exact route suits up to a few thousand places, the sparse one any number.
        'auto' is exact up to 250. One of: auto, exact, sparse. Default: auto.
    method
        Method. 'mcml' refines the Laplace fit by Monte Carlo maximum likelihood. It is slower,
        and matters for the variances of sparse counts. One of: laplace, mcml. Default: laplace.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    no_observer
        No observer effect. Treat all observers as alike, though they are named.
    no_season
        No season effect. Treat all months as alike, though visits have dates.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Atlas. The cells with every column.
    map
        Web map. One page that opens offline.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        cell, inside, exposure_km2, records, visits, observers, species, mean_richness,
        species_gini_simpson, shannon, chao2, coverage, enough_visits, date_span_days, lc_*,
        gini_simpson, valid_share, polygon_share, home_km, intensity, intensity_cv,
        intensity_lower, intensity_upper, exceedance, field, field_sd, field_loo, richness, cv,
        lower, upper, informed, richness_even, rate, richness_recorded, hot_spot, rank, gain,
        total_richness, total_lower, total_upper.
    """

def species_trends(
    records: Input,
    grid: Text,
    *,
    area: Input | None = None,
    period: Literal['year', '5years', 'decade'] | None = None,
    method: Literal['auto', 'occupancy', 'sparta', 'frescalo'] | None = 'auto',
    species: Text | Iterable[Text] | Mapping[str, object] | None = (),
    sensitive: Text | Iterable[Text] | Mapping[str, object] | None = (),
    sensitive_list: Input | None = None,
    species_list: Input | None = None,
    first_year: int | None = None,
    last_year: int | None = None,
    grid_layer: Input | None = None,
    weights: Input | None = None,
    max_uncertainty: float | None = None,
    drop_repeats: bool = False,
    species_field: Text | None = None,
    species_name: Text | None = None,
    species_columns: Text | Iterable[Text] | Mapping[str, object] | None = (),
    date_field: Text | None = None,
    end_date_field: Text | None = None,
    observer_field: Text | None = None,
    count_field: Text | None = None,
    presence_field: Text | None = None,
    verdict_field: Text | None = None,
    reject_words: Text | Iterable[Text] | Mapping[str, object] | None = (),
    uncertainty_field: Text | None = None,
    minutes_field: Text | None = None,
    cell_field: Text | None = None,
    grid_field: Text | None = None,
    area_where: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    index: File | None = None,
    indicator: File | None = None,
    changes: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Tell which species increase and which decline, allowing for changes in recording.

    Give the records of a whole group that people record together, such as bees: a visit that
    lists other species shows where one was looked for and missed. You get each species' change
    in % a year with a verdict, its occupancy in each year, an indicator over all species, and
    each cell's gains and losses. The trends describe the cells that people visit.

    Parameters
    ----------
    records
        Records. A download from GBIF, iNaturalist, Observation.org, iRecord or the NBN Atlas, a
        GBIF cube, a Darwin Core Archive, or any table or layer with species and positions or
        cells.
    grid
        Grid. 'auto' picks a grid that suits the area and the records. Or ifbl1km, ifbl4km,
        eea1km, eea10km (any size), mgrs1km, mgrs10km, bng1km, bng2km, irish1km, qdgc2,
        square:500 or hex:500 (in metres); the path of your own polygons; or 'layer' to use the
        grid layer.
    area
        Area. The polygons of the study area. Records outside it are left out.
    period
        Period. The step of the series. The default is a year or, if most records are dated only
        to a run of years, those runs. One of: year, 5years, decade.
    method
        Method. auto takes occupancy where cells were visited again within a period or year
        after year, and otherwise frescalo. sparta is the occupancy model of British recording
        schemes. One of: auto, occupancy, sparta, frescalo. Default: auto.
    species
        Species to report. The default is all. The other species' records still show where and
        how hard people looked.
    sensitive
        Sensitive species. Species whose places no map or table may show.
    sensitive_list
        List of sensitive species. A table of more such species. It may name species that the
        records lack.
    species_list
        Species list. Keep only the species in this table.
    first_year
        First year. Keep only records from this year on.
    last_year
        Last year. Keep only records up to and including this year.
    grid_layer
        Grid layer. Your own polygons, for the grid 'layer'.
    weights
        Neighbourhood weights. For frescalo: a table of cell, neighbour and weight. Without it,
        a cell's neighbours are the near cells with the most similar species.
    max_uncertainty
        Largest uncertainty. Leave out points whose position is less certain than this. On a
        grid, a point less certain than the side of a cell is always left out. In metres.
    drop_repeats
        Drop repeats. Keep only one of the rows that agree in species, place, date, observer and
        count, even if no identifier shows that they are the same record.
    species_field
        Species column. The column of species names, if it has an unusual name; or 'none' if no
        column has them.
    species_name
        Species of all rows. For a table of one species that has no species column: its name.
    species_columns
        Columns of species. For a table with a column for each species: those columns, or the
        first and the last as first:last. A blank, 0 or 'no' in them is no record.
    date_field
        Date column. The column of dates or years, if it has an unusual name; or 'none' if no
        column has them.
    end_date_field
        End date column. The column of the last days of ranges of dates, if it has an unusual
        name; or 'none' if no column has them.
    observer_field
        Observer column. The column of observers, if it has an unusual name; or 'none' if no
        column has them.
    count_field
        Count column. The column of numbers of individuals, if it has an unusual name; or 'none'
        if no column has them.
    presence_field
        Presence column. The column of presences and absences, if it has an unusual name; or
        'none' if no column has them.
    verdict_field
        Verdict column. The column of the validators' verdicts, if it has an unusual name; or
        'none' if no column has them.
    reject_words
        Verdicts that reject. Your scheme's words for a rejected record, beside the usual ones.
        Other words keep it.
    uncertainty_field
        Uncertainty column. The column of position uncertainties in metres, if it has an unusual
        name; or 'none' if no column has them.
    minutes_field
        Duration column. The column of the visits' durations in minutes, if it has an unusual
        name; or 'none' if no column has them.
    cell_field
        Cell column. The column of cell codes. Naming it places the records by code, not by
        coordinates.
    grid_field
        Grid's name column. The column that names your own polygons. Those with one name make
        one cell.
    area_where
        Polygons of the area. Take only the polygons of the area that meet an SQL condition such
        as name = 'Limburg'.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Trends. A row for each species.
    index
        Yearly occupancy. A row for each species and year.
    indicator
        Indicator. A row for each year.
    changes
        Gains and losses. Each cell's expected gains and losses of species.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        species, change, lower, upper, verdict, q_value, records, cells, year, period,
        occupancy, time_factor, time_factor_sd, indicator, cell, gains, losses, net_change,
        periods_visited.
    """

def species_maps(
    records: Input,
    *,
    grid: Text | None = 'auto',
    area: Input | None = None,
    landcover: Input | None = None,
    polygons: Input | None = None,
    rasters: Input | Iterable[Input] | None = (),
    cells: Input | None = None,
    covariates: str | Iterable[str] | None = (),
    sites: int | None = 20,
    species: Text | Iterable[Text] | Mapping[str, object] | None = (),
    sensitive: Text | Iterable[Text] | Mapping[str, object] | None = (),
    sensitive_list: Input | None = None,
    species_list: Input | None = None,
    first_year: int | None = None,
    last_year: int | None = None,
    grid_layer: Input | None = None,
    band: Text | None = None,
    max_uncertainty: float | None = None,
    drop_repeats: bool = False,
    species_field: Text | None = None,
    species_name: Text | None = None,
    species_columns: Text | Iterable[Text] | Mapping[str, object] | None = (),
    date_field: Text | None = None,
    end_date_field: Text | None = None,
    observer_field: Text | None = None,
    count_field: Text | None = None,
    presence_field: Text | None = None,
    verdict_field: Text | None = None,
    reject_words: Text | Iterable[Text] | Mapping[str, object] | None = (),
    uncertainty_field: Text | None = None,
    minutes_field: Text | None = None,
    cell_field: Text | None = None,
    grid_field: Text | None = None,
    area_where: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    occupancy: File | None = None,
    ranges: File | None = None,
    map: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Map where each species lives, and how many species live in each cell.

    Tells a rich place from a long search by the names on the lists: a long search in a poor
    place finds the same species again and again. Also gives each species' range size, and the
    cells that together hold most species. Give the records of the whole group, dated or not.
    Without repeat visits it ranks the cells for each species, and gives no total.

    Parameters
    ----------
    records
        Records. A download from GBIF, iNaturalist, Observation.org, iRecord or the NBN Atlas, a
        GBIF cube, a Darwin Core Archive, or any table or layer with species and positions or
        cells.
    grid
        Grid. As for aggregate, such as eea1km, bng10km or hex:5000. Leave it if you give the
        cells. Default: auto.
    area
        Area. The polygons of the study area. Without it or the cells, only visited cells are
        mapped.
    landcover
        Land cover. A raster of classes, whose shares are covariates.
    polygons
        Polygons. Areas, such as reserves, whose share is a covariate.
    rasters
        Rasters. Continuous rasters, such as elevation, whose means are covariates.
    cells
        Cells. Any polygons to map, in place of a grid.
    covariates
        Covariates. Columns of the cells: numbers, or classes as text.
    sites
        Sites to protect. How many cells to rank. Default: 20.
    species
        Species to report. The default is all. The other species' records still show where and
        how hard people looked.
    sensitive
        Sensitive species. Species whose places no map or table may show.
    sensitive_list
        List of sensitive species. A table of more such species. It may name species that the
        records lack.
    species_list
        Species list. Keep only the species in this table.
    first_year
        First year. Keep only records from this year on.
    last_year
        Last year. Keep only records up to and including this year.
    grid_layer
        Grid layer. Your own polygons, for the grid 'layer'.
    band
        Band. The land cover's band, if it has several.
    max_uncertainty
        Largest uncertainty. Leave out points whose position is less certain than this. On a
        grid, a point less certain than the side of a cell is always left out. In metres.
    drop_repeats
        Drop repeats. Keep only one of the rows that agree in species, place, date, observer and
        count, even if no identifier shows that they are the same record.
    species_field
        Species column. The column of species names, if it has an unusual name; or 'none' if no
        column has them.
    species_name
        Species of all rows. For a table of one species that has no species column: its name.
    species_columns
        Columns of species. For a table with a column for each species: those columns, or the
        first and the last as first:last. A blank, 0 or 'no' in them is no record.
    date_field
        Date column. The column of dates or years, if it has an unusual name; or 'none' if no
        column has them.
    end_date_field
        End date column. The column of the last days of ranges of dates, if it has an unusual
        name; or 'none' if no column has them.
    observer_field
        Observer column. The column of observers, if it has an unusual name; or 'none' if no
        column has them.
    count_field
        Count column. The column of numbers of individuals, if it has an unusual name; or 'none'
        if no column has them.
    presence_field
        Presence column. The column of presences and absences, if it has an unusual name; or
        'none' if no column has them.
    verdict_field
        Verdict column. The column of the validators' verdicts, if it has an unusual name; or
        'none' if no column has them.
    reject_words
        Verdicts that reject. Your scheme's words for a rejected record, beside the usual ones.
        Other words keep it.
    uncertainty_field
        Uncertainty column. The column of position uncertainties in metres, if it has an unusual
        name; or 'none' if no column has them.
    minutes_field
        Duration column. The column of the visits' durations in minutes, if it has an unusual
        name; or 'none' if no column has them.
    cell_field
        Cell column. The column of cell codes. Naming it places the records by code, not by
        coordinates.
    grid_field
        Grid's name column. The column that names your own polygons. Those with one name make
        one cell.
    area_where
        Polygons of the area. Take only the polygons of the area that meet an SQL condition such
        as name = 'Limburg'.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Cells. Each cell's total and rank.
    occupancy
        Occupancy. A row for each cell and species, with the chance that it lives there.
    ranges
        Range sizes. A row for each species.
    map
        Web map. One page that opens offline, with a species picker.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        cell, visits, species_recorded, total_richness, total_lower, total_upper, informed,
        protect_rank, protect_gain, species, occupancy, lower, upper, recorded, aoo_km2,
        eoo_km2, coarse_records, modelled_km2, modelled_lower_km2, modelled_upper_km2.
    """

def import_ebird(
    observations: Input,
    *,
    sampling: Input | None = None,
    region: Text | Iterable[Text] | Mapping[str, object] | None = (),
    area: Input | None = None,
    since: Text | None = None,
    until: Text | None = None,
    protocols: Text | Iterable[Text] | Mapping[str, object] | None = (),
    best_practices: bool = False,
    species: Text | Iterable[Text] | Mapping[str, object] | None = (),
    shared: Literal['copies', 'once'] | None = 'copies',
    max_minutes: float | None = None,
    max_distance_km: float | None = None,
    max_party_size: int | None = None,
    keep_incomplete: bool = False,
    download: Literal['auto', 'all-species', 'some-species'] | None = 'auto',
    area_where: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    detections: File | None = None,
    zero_filled: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Turn an eBird download into tables of checklists and detections.

    Reads the Basic Dataset, with or without its sampling file, and personal exports
    (MyEBirdData.csv), compressed or not. The file may be larger than memory. Subspecies count
    as their species; hybrids, uncertain identifications and records that failed review are left
    out. Only complete lists are kept, since only they show that a species was not found.

    Parameters
    ----------
    observations
        Observations. The Basic Dataset or a personal export, or the archive that holds it.
    sampling
        Sampling file. The sampling events of the same release. It adds the lists on which none
        of the download's species was found.
    region
        Region codes. Keep these countries, states or counties, such as US-WA, or BCR5 for a
        Bird Conservation Region.
    area
        Area. Keep the checklists inside these polygons.
    since
        First day. The first day to keep, as YYYY-MM-DD, or a year.
    until
        Last day. The last day to keep, as YYYY-MM-DD, or a year.
    protocols
        Protocols. Keep these, such as stationary,traveling.
    best_practices
        eBird's recommended effort. Keep stationary and traveling lists of at most 6 hours, 10
        km, 100 km/h and 10 people.
    species
        Species. Write the detections of these scientific names only. Lists keep their whole
        length.
    shared
        Shared checklists. Keep each member's copy, for observer skill, or merge them and count
        the list once, for maps. One of: copies, once. Default: copies.
    max_minutes
        Longest duration. Leave out longer checklists. In minutes.
    max_distance_km
        Longest distance. Leave out checklists that went farther. In km.
    max_party_size
        Largest party. Leave out checklists by more people. In people.
    keep_incomplete
        Keep incomplete lists. Keep incomplete lists too. They are marked, and never give a
        zero.
    download
        Species in the download. Whether you asked eBird for all species or for some. By default
        it is judged from the taxa that it holds, the length of the lists and the gaps in their
        record numbers. One of: auto, all-species, some-species. Default: auto.
    area_where
        Polygons of the area. Take only the polygons of the area that meet an SQL condition such
        as name = 'Limburg'.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Checklists. One row per checklist.
    detections
        Detections. One row per checklist and species found; count is empty for an X.
    zero_filled
        Zero-filled detections. One row per complete list and species, found or not.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        checklist, observer, date, start_time, minutes, distance_km, protocol, party_size,
        latitude, longitude, species_count, checklist_number, complete, shared, shared_group,
        state, bcr, species_subset.
    """

def observer_skill(
    checklists: Input,
    *,
    standard_date: Text | None = None,
    method: Literal['places', 'paper'] | None = 'places',
    region_field: Text | None = None,
    regions: Input | None = None,
    max_minutes: float | None = None,
    max_distance_km: float | None = None,
    max_party_size: int | None = None,
    show_names: bool = False,
    family: Literal['auto', 'quasi-poisson', 'poisson', 'negative-binomial'] | None = 'auto',
    earliest_start: Text | None = '05:00',
    latest_start: Text | None = '20:00',
    count_field: str | None = None,
    minutes_field: str | None = None,
    place_field: str | None = None,
    priors: Literal['weak', 'none'] | None = 'weak',
    observer_field: str | None = None,
    sample_field: str | None = None,
    complete_field: str | None = None,
    date_field: str | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    prefix: Text | None = '',
    jobs: int | None = 1,
    scheduler: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    curves: File | None = None,
    scored: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Score each observer by the species they would list in a standard hour.

    The species accumulation curve (SAC) index is the number of species that an observer is
    expected to report in one hour from 07:00, travelling 1 km, alone, at their 100th checklist.
    It comes from a mixed model that allows for place, effort, season, time of day and land
    cover.

    The checklists need observer, date, minutes and species_count. The model also uses a site or
    a position, start_time, distance_km, protocol, party_size, lc_<code> and gini_simpson where
    they are there. Without a site or a position it cannot tell skill from a rich home patch.

    Parameters
    ----------
    checklists
        Checklists. One row per complete list, from import-ebird or from any other scheme.
    standard_date
        Standard date. The day of the standard search as MM-DD. By default 09-01, or the median
        day of the checklists where they miss that season.
    method
        Method. 'places' allows for where each list was made. 'paper' fits the models of Kelling
        et al. (2015), which take a rich home patch for skill and cannot map a local species.
        One of: places, paper. Default: places.
    region_field
        Region column. The column that names the region: of the checklists, or of the polygons
        if you give them.
    regions
        Regions. Polygons, each analysed on its own.
    max_minutes
        Longest duration. Leave out longer checklists. In minutes.
    max_distance_km
        Longest distance. Leave out checklists that went farther. In km.
    max_party_size
        Largest party. Leave out checklists by more people. In people.
    show_names
        Show names. Show observers' own ids in the report and summary, not pseudonyms.
    family
        Distribution of counts. 'auto' is the quasi-Poisson, which estimates how much counts
        vary; with the paper's method it is the Poisson. One of: auto, quasi-poisson, poisson,
        negative-binomial. Default: auto.
    earliest_start
        Earliest start. Leave out lists begun before this time. Default: 05:00.
    latest_start
        Latest start. Leave out lists begun after this time. Default: 20:00.
    count_field
        Species count column. The number of species on each list, if it has an unusual name.
    minutes_field
        Duration column. The length of each search in minutes, if it has an unusual name.
    place_field
        Place column. The site of each list, if it has an unusual name. Without one, or with
        'none', a place is a 1 km square.
    priors
        Priors. 'weak' keeps small or unruly data from giving wild estimates. 'none' gives plain
        maximum likelihood, as the paper's method always does. One of: weak, none. Default:
        weak.
    observer_field
        Observer column. The column of observers, if it has an unusual name.
    sample_field
        Checklist column. The column of checklist ids, in each table, if it has an unusual name.
    complete_field
        Complete column. The column that marks complete lists, if it has an unusual name; 'none'
        if all are.
    date_field
        Date column. The column of dates, if it has an unusual name.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Skill. One row per observer and region.
    curves
        Curves. Each observer's expected species by duration, to their longest list.
    scored
        Scored checklists. The checklists with their observer's sac_index, log_sac_index and
        quartile.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        region, observer, sac_index, lower, upper, quartile, distinct, checklists,
        shared_places, pseudonym.
    """

def detection_rates(
    checklists: Input,
    detections: Input,
    skill: Input,
    *,
    region_field: Text | None = None,
    regions: Input | None = None,
    min_rate: float | None = 0.01,
    resamples: int | None = 200,
    species_field: str | None = None,
    observer_field: str | None = None,
    sample_field: str | None = None,
    complete_field: str | None = None,
    date_field: str | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    seed: int | None = 1,
    overwrite: bool = False,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Compare how often the least and most skilled observers list each species.

    Gives the share of complete checklists that report a species, in the lowest and in the
    highest quartile of the SAC index. The intervals come from resampling observers, not
    checklists.

    Parameters
    ----------
    checklists
        Checklists. One row per complete list, from import-ebird or from any other scheme.
    detections
        Detections. One row per checklist and species: checklist, species.
    skill
        Skill. The table that observer-skill wrote.
    region_field
        Region column. The column that names the region: of the checklists, or of the polygons
        if you give them.
    regions
        Regions. Polygons, each analysed on its own.
    min_rate
        Rarest species. Compare the species that are on at least this share of the checklists.
        Default: 0.01.
    resamples
        Bootstrap samples. How often the observers are resampled. Default: 200.
    species_field
        Species column. The column of species, if it has an unusual name.
    observer_field
        Observer column. The column of observers, if it has an unusual name.
    sample_field
        Checklist column. The column of checklist ids, in each table, if it has an unusual name.
    complete_field
        Complete column. The column that marks complete lists, if it has an unusual name; 'none'
        if all are.
    date_field
        Date column. The column of dates, if it has an unusual name.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Detection rates. One row per species.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        region, species, rate_low, rate_low_lower, rate_low_upper, rate_high, rate_high_lower,
        rate_high_upper, rate, ratio, likeness.
    """

def skill_sdm(
    checklists: Input,
    detections: Input,
    *,
    species: Text | Iterable[Text] | Mapping[str, object] | None = (),
    cells: Input | None = None,
    standard_date: Text | None = None,
    method: Literal['places', 'paper'] | None = 'places',
    region_field: Text | None = None,
    regions: Input | None = None,
    max_minutes: float | None = None,
    max_distance_km: float | None = None,
    max_party_size: int | None = None,
    test_share: float | None = 0.1,
    splits: int | None = None,
    species_field: str | None = None,
    test_field: str | None = None,
    earliest_start: Text | None = '05:00',
    latest_start: Text | None = '20:00',
    count_field: str | None = None,
    minutes_field: str | None = None,
    place_field: str | None = None,
    priors: Literal['weak', 'none'] | None = 'weak',
    observer_field: str | None = None,
    sample_field: str | None = None,
    complete_field: str | None = None,
    date_field: str | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    prefix: Text | None = '',
    seed: int | None = 1,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    map: File | None = None,
    predictions: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Test whether observer skill improves species distribution models.

    Fits each species' presence on a checklist to effort, season, land cover and a spatial
    field, with and without the observer's SAC index, and scores both on checklists that are
    held out in turn. Skill is estimated here, from the training part alone. With cells, it also
    maps the chance that a skilled observer lists the species in a standard search.

    Parameters
    ----------
    checklists
        Checklists. One row per complete list, from import-ebird or from any other scheme.
    detections
        Detections. One row per checklist and species: checklist, species.
    species
        Species. By default the 10 that the lowest and highest quartiles report most alike, and
        the 10 least alike.
    cells
        Cells to map. The places to map, with the same land-cover columns as the checklists.
    standard_date
        Standard date. The day of the standard search as MM-DD. By default 09-01, or the median
        day of the checklists where they miss that season.
    method
        Method. 'places' allows for where each list was made. 'paper' fits the models of Kelling
        et al. (2015), which take a rich home patch for skill and cannot map a local species.
        One of: places, paper. Default: places.
    region_field
        Region column. The column that names the region: of the checklists, or of the polygons
        if you give them.
    regions
        Regions. Polygons, each analysed on its own.
    max_minutes
        Longest duration. Leave out longer checklists. In minutes.
    max_distance_km
        Longest distance. Leave out checklists that went farther. In km.
    max_party_size
        Largest party. Leave out checklists by more people. In people.
    test_share
        Held-out share. The share of checklists kept for scoring in each split. Default: 0.1.
    splits
        Splits. How many shares to hold out in turn. By default enough for 4,000 lists and at
        least three; with the paper's method, one. No list is held out twice.
    species_field
        Species column. The column of species, if it has an unusual name.
    test_field
        Held-out column. A yes-or-no column that marks your own held-out checklists.
    earliest_start
        Earliest start. Leave out lists begun before this time. Default: 05:00.
    latest_start
        Latest start. Leave out lists begun after this time. Default: 20:00.
    count_field
        Species count column. The number of species on each list, if it has an unusual name.
    minutes_field
        Duration column. The length of each search in minutes, if it has an unusual name.
    place_field
        Place column. The site of each list, if it has an unusual name. Without one, or with
        'none', a place is a 1 km square.
    priors
        Priors. 'weak' keeps small or unruly data from giving wild estimates. 'none' gives plain
        maximum likelihood, as the paper's method always does. One of: weak, none. Default:
        weak.
    observer_field
        Observer column. The column of observers, if it has an unusual name.
    sample_field
        Checklist column. The column of checklist ids, in each table, if it has an unusual name.
    complete_field
        Complete column. The column that marks complete lists, if it has an unusual name; 'none'
        if all are.
    date_field
        Date column. The column of dates, if it has an unusual name.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Scores. One row per species.
    map
        Map. The cells with each species' encounter rate.
    predictions
        Predictions. Both models' chances for each held-out checklist and species.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        region, species, auc_without, auc_with, auc_gain, auc_gain_*, kappa_without, kappa_with,
        test_detections, likeness, encounter_*, lower_*, upper_*, supported.
    """

def accumulation_curves(
    detections: Input,
    *,
    checklists: Input | None = None,
    group_field: Text | None = None,
    show_names: bool = False,
    extrapolate: float | None = 2.0,
    sample_field: str | None = None,
    species_field: str | None = None,
    complete_field: str | None = None,
    seed: int | None = 1,
    overwrite: bool = False,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Show how the number of species grows with the number of samples.

    Gives the exact expected richness of any smaller number of samples (rarefaction),
    extrapolates to more, and estimates the total richness (Chao2) and the sample coverage.
    Groups, such as sites or observers, can so be compared at equal effort.

    Parameters
    ----------
    detections
        Detections. One row per checklist and species: checklist, species.
    checklists
        Checklists. Adds the samples in which nothing was found, and may hold the group column.
    group_field
        Group column. Draw a curve for each value of this column.
    show_names
        Show names. Show observers' own ids in the report and summary, not pseudonyms.
    extrapolate
        Extrapolate to. A multiple of the number of samples. Beyond 2, the curve is unreliable.
        Default: 2.
    sample_field
        Sample column. The column of sample ids, if it has an unusual name.
    species_field
        Species column. The column of species, if it has an unusual name.
    complete_field
        Complete column. The column that marks complete lists, if it has an unusual name; 'none'
        if all are.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Curves. One row per number of samples.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        group, samples, richness, lower, upper, coverage, method, pseudonym.
    """

def hive_clusters(
    reports: Input,
    *,
    since: Text | None = None,
    clusters: int | None = None,
    radius: float | None = 30000.0,
    method: Literal['learned', 'paper'] | None = 'learned',
    positive: Text | Iterable[Text] | Mapping[str, object] | None = (),
    negative: Text | Iterable[Text] | Mapping[str, object] | None = (),
    unchecked: Text | Iterable[Text] | Mapping[str, object] | None = (),
    id_field: str | None = None,
    status_field: str | None = None,
    date_field: str | None = None,
    submission_field: str | None = None,
    verdict_date_field: str | None = None,
    species_field: str | None = None,
    one_species: bool = False,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    seed: int | None = 1,
    overwrite: bool = False,
    output: File | None = None,
    radii: File | None = None,
    ellipses: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Find the confirmed and the uncertain hives behind public reports.

    Every confirmed report is a hive. The reports that were not rejected are clustered by
    k-means, and each centre is an uncertain hive. A hive's spread is that of the reports within
    its radius. An uncertain hive shows where people report, which is often a town: it is no
    place to search.

    Parameters
    ----------
    reports
        Reports. One row for each report: its id, place, dates and status.
    since
        Fit from. Learn only from reports detected on or after this date, as YYYY-MM-DD.
    clusters
        Uncertain hives. How many clusters to find. By default, the number at the elbow.
    radius
        Radius. How far the species spreads from a hive in a year. A report beyond it is in a
        new area. In metres. Default: 30000.
    method
        Method. 'learned' takes the season from the confirmed reports and clusters in metres.
        'paper' takes the season of hornets in Washington and clusters raw degrees, as Shi
        (2022) does. One of: learned, paper. Default: learned.
    positive
        Words for confirmed. Your scheme's status words for a report that was confirmed.
    negative
        Words for rejected. Your scheme's status words for a report that was found to be
        mistaken.
    unchecked
        Words for unchecked. Your scheme's status words for a report that has no verdict.
    id_field
        Id column. The column of report ids, if it has an unusual name.
    status_field
        Status column. The column of status words, if it has an unusual name.
    date_field
        Detection date column. The column of the dates of the sightings, if it has an unusual
        name.
    submission_field
        Submission date column. The column of the dates of the reports, if it has an unusual
        name.
    verdict_date_field
        Verdict date column. The column of the dates of the verdicts, if it has an unusual name.
    species_field
        Species column. The column of the species that was reported, if it has an unusual name.
    one_species
        One species. Take all reports to be of one species, whatever a column says. By default
        each species is scored by itself.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Hives. A point for each hive.
    radii
        Radii. The circle that each hive reaches.
    ellipses
        Ellipses. The ellipse that holds 95% of each hive's normal distribution.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        hive, species, kind, report_id, latitude, longitude, reports, latitude_variance,
        longitude_variance, north_sd, east_sd, pooled.
    """

def credibility(
    reports: Input,
    *,
    since: Text | None = None,
    clusters: int | None = None,
    radius: float | None = 30000.0,
    method: Literal['learned', 'paper'] | None = 'learned',
    positive: Text | Iterable[Text] | Mapping[str, object] | None = (),
    negative: Text | Iterable[Text] | Mapping[str, object] | None = (),
    unchecked: Text | Iterable[Text] | Mapping[str, object] | None = (),
    id_field: str | None = None,
    status_field: str | None = None,
    date_field: str | None = None,
    submission_field: str | None = None,
    verdict_date_field: str | None = None,
    species_field: str | None = None,
    one_species: bool = False,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    seed: int | None = 1,
    queue_size: int | None = 100,
    date: Text | None = None,
    cell_size: float | None = None,
    prefix: Text | None = '',
    overwrite: bool = False,
    model: File | None = None,
    output: File | None = None,
    queue: File | None = None,
    map: File | None = None,
    surface: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Rank public reports of an invasive species by their chance of being real.

    Each report gets the season, location and credibility indices of Shi (2022), and a
    probability that is learned from the verdicts so far. Reports that would extend the known
    range are marked, and form a queue of their own. With few verdicts there is an order but no
    probability, and with none the order follows the credibility index. Each species is scored
    by itself.

    Parameters
    ----------
    reports
        Reports. One row for each report: its id, place, dates and status.
    since
        Fit from. Learn only from reports detected on or after this date, as YYYY-MM-DD.
    clusters
        Uncertain hives. How many clusters to find. By default, the number at the elbow.
    radius
        Radius. How far the species spreads from a hive in a year. A report beyond it is in a
        new area. In metres. Default: 30000.
    method
        Method. 'learned' takes the season from the confirmed reports and clusters in metres.
        'paper' takes the season of hornets in Washington and clusters raw degrees, as Shi
        (2022) does. One of: learned, paper. Default: learned.
    positive
        Words for confirmed. Your scheme's status words for a report that was confirmed.
    negative
        Words for rejected. Your scheme's status words for a report that was found to be
        mistaken.
    unchecked
        Words for unchecked. Your scheme's status words for a report that has no verdict.
    id_field
        Id column. The column of report ids, if it has an unusual name.
    status_field
        Status column. The column of status words, if it has an unusual name.
    date_field
        Detection date column. The column of the dates of the sightings, if it has an unusual
        name.
    submission_field
        Submission date column. The column of the dates of the reports, if it has an unusual
        name.
    verdict_date_field
        Verdict date column. The column of the dates of the verdicts, if it has an unusual name.
    species_field
        Species column. The column of the species that was reported, if it has an unusual name.
    one_species
        One species. Take all reports to be of one species, whatever a column says. By default
        each species is scored by itself.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    queue_size
        Queue size. The most reports in each of the two queues, on the spreadsheet and the map.
        Default: 100.
    date
        Date of the surface. The day of the sighting that the surface scores, as YYYY-MM-DD. By
        default, the day of the latest report.
    cell_size
        Pixel size of the surface. The side of the surface's pixels. By default a thirtieth of
        the radius, or more for a large region. In metres.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    model
        Model. The model, for credibility-update. It holds every report's place: keep it as
        private.
    output
        Scored reports. The reports with their scores.
    queue
        Queue. The unchecked reports to visit first, as a sheet for the field.
    map
        Field map. An offline web map of the queue. It shows exact places: keep it within the
        team.
    surface
        Surface. The credibility and probability of a sighting at each place.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        season_score, location_score, credibility, error, probability, rank, new_area,
        confirmed_km, reason, date_flag.
    """

def credibility_update(
    model: Input,
    reports: Input,
    *,
    positive: Text | Iterable[Text] | Mapping[str, object] | None = (),
    negative: Text | Iterable[Text] | Mapping[str, object] | None = (),
    unchecked: Text | Iterable[Text] | Mapping[str, object] | None = (),
    id_field: str | None = None,
    status_field: str | None = None,
    date_field: str | None = None,
    submission_field: str | None = None,
    verdict_date_field: str | None = None,
    species_field: str | None = None,
    one_species: bool = False,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    queue_size: int | None = 100,
    date: Text | None = None,
    cell_size: float | None = None,
    prefix: Text | None = '',
    overwrite: bool = False,
    updated: File | None = None,
    output: File | None = None,
    queue: File | None = None,
    map: File | None = None,
    surface: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Add new reports and changed verdicts to a saved model.

    Reports are matched by id, so the same file can be fed twice, and a list of ids and verdicts
    is enough for reports that the model has. The table scores and ranks the reports given; the
    queue and the field map cover the whole model. The model's own file is changed, all at once
    or not at all, unless you name another for the updated model.

    Parameters
    ----------
    model
        Model. A model that the credibility tool saved.
    reports
        Reports. One row for each report: its id, place, dates and status.
    positive
        Words for confirmed. Your scheme's status words for a report that was confirmed.
    negative
        Words for rejected. Your scheme's status words for a report that was found to be
        mistaken.
    unchecked
        Words for unchecked. Your scheme's status words for a report that has no verdict.
    id_field
        Id column. The column of report ids, if it has an unusual name.
    status_field
        Status column. The column of status words, if it has an unusual name.
    date_field
        Detection date column. The column of the dates of the sightings, if it has an unusual
        name.
    submission_field
        Submission date column. The column of the dates of the reports, if it has an unusual
        name.
    verdict_date_field
        Verdict date column. The column of the dates of the verdicts, if it has an unusual name.
    species_field
        Species column. The column of the species that was reported, if it has an unusual name.
    one_species
        One species. Take all reports to be of one species, whatever a column says. By default
        each species is scored by itself.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    queue_size
        Queue size. The most reports in each of the two queues, on the spreadsheet and the map.
        Default: 100.
    date
        Date of the surface. The day of the sighting that the surface scores, as YYYY-MM-DD. By
        default, the day of the latest report.
    cell_size
        Pixel size of the surface. The side of the surface's pixels. By default a thirtieth of
        the radius, or more for a large region. In metres.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    updated
        Updated model. Write the updated model here, and leave the old one as it is.
    output
        Scored reports. The reports with their scores.
    queue
        Queue. The unchecked reports to visit first, as a sheet for the field.
    map
        Field map. An offline web map of the queue. It shows exact places: keep it within the
        team.
    surface
        Surface. The credibility and probability of a sighting at each place.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        season_score, location_score, credibility, error, probability, rank, new_area,
        confirmed_km, reason, date_flag.
    """

def credibility_backtest(
    reports: Input,
    *,
    verdict_delay: int | None = 0,
    since: Text | None = None,
    clusters: int | None = None,
    radius: float | None = 30000.0,
    method: Literal['learned', 'paper'] | None = 'learned',
    positive: Text | Iterable[Text] | Mapping[str, object] | None = (),
    negative: Text | Iterable[Text] | Mapping[str, object] | None = (),
    unchecked: Text | Iterable[Text] | Mapping[str, object] | None = (),
    id_field: str | None = None,
    status_field: str | None = None,
    date_field: str | None = None,
    submission_field: str | None = None,
    verdict_date_field: str | None = None,
    species_field: str | None = None,
    one_species: bool = False,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    date_format: Text | None = None,
    seed: int | None = 1,
    overwrite: bool = False,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Replay the reports to see which score would have found the real ones.

    Each checked report is scored from the reports and verdicts of earlier days alone: by the
    credibility index, by the distance to the nearest confirmed report, by the probability, and
    by the index exactly as Shi (2022) gives it.

    Parameters
    ----------
    reports
        Reports. One row for each report: its id, place, dates and status.
    verdict_delay
        Verdict delay. How long a verdict takes after submission. A later verdict date in the
        file counts. In days. Default: 0.
    since
        Fit from. Learn only from reports detected on or after this date, as YYYY-MM-DD.
    clusters
        Uncertain hives. How many clusters to find. By default, the number at the elbow.
    radius
        Radius. How far the species spreads from a hive in a year. A report beyond it is in a
        new area. In metres. Default: 30000.
    method
        Method. 'learned' takes the season from the confirmed reports and clusters in metres.
        'paper' takes the season of hornets in Washington and clusters raw degrees, as Shi
        (2022) does. One of: learned, paper. Default: learned.
    positive
        Words for confirmed. Your scheme's status words for a report that was confirmed.
    negative
        Words for rejected. Your scheme's status words for a report that was found to be
        mistaken.
    unchecked
        Words for unchecked. Your scheme's status words for a report that has no verdict.
    id_field
        Id column. The column of report ids, if it has an unusual name.
    status_field
        Status column. The column of status words, if it has an unusual name.
    date_field
        Detection date column. The column of the dates of the sightings, if it has an unusual
        name.
    submission_field
        Submission date column. The column of the dates of the reports, if it has an unusual
        name.
    verdict_date_field
        Verdict date column. The column of the dates of the verdicts, if it has an unusual name.
    species_field
        Species column. The column of the species that was reported, if it has an unusual name.
    one_species
        One species. Take all reports to be of one species, whatever a column says. By default
        each species is scored by itself.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    date_format
        Date format. Needed only where the dates cannot tell day from month, for example
        %d/%m/%Y.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Scores. How well each score did.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        score, auc, auc_*, average_precision, average_precision_*, top50, top50_*.
    """

def video_simulate(
    *,
    recall: float | Iterable[float] | str | None = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99),
    precision: float | Iterable[float] | str | None = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99),
    accuracy: float | Iterable[float] | str | None = (),
    videos: int | None = 10,
    fps: float | Iterable[float] | str | None = (0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0),
    discard: float | Iterable[float] | str | None = (0.0, 0.8, 0.85, 0.9, 0.95, 0.99),
    community: Input | None = None,
    annotations: Input | Iterable[Input] | None = (),
    minutes: float | None = 10.0,
    confusion: Input | None = None,
    threshold: float | None = None,
    method: Literal['fast', 'literal'] | None = 'fast',
    recurring: float | None = 0.0,
    spots: int | None = 3,
    seed: int | None = 1,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    classes: Input | None = None,
    video_fps: float | None = None,
    sample: Literal['auto', 'file', 'folder', 'period'] | None = 'auto',
    video_field: Text | None = None,
    frame_field: Text | None = None,
    species_field: Text | None = None,
    count_field: Text | None = None,
    score_field: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    detectability: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Show how a detector's faults distort abundance, richness and diversity.

    Simulates videos of a known community, runs every combination of the settings on each, and
    gives the mean of five metrics. The defaults are the 14,406 pipelines of Fleuré et al.
    (2025) on their reef, whose true abundance is 65, richness 15 and Hill diversity 8.71.

    Parameters
    ----------
    recall
        Recall. The share of animals in a frame that get a box. Default:
        0.6,0.7,0.8,0.85,0.9,0.95,0.99.
    precision
        Precision. The share of boxes that hold an animal. Default:
        0.6,0.7,0.8,0.85,0.9,0.95,0.99.
    accuracy
        Accuracy. The share of boxed animals that get the right label. By default that of
        `confusion`, or else the same seven levels as for recall.
    videos
        Videos. How many replicate videos to simulate. Default: 10.
    fps
        Frame rates. The frames processed a second. Default: 0.25,0.5,1,2,5,10,30.
    discard
        Discard levels. The shares of wrong labels that post-processing removes. These are not
        score cut-offs: video-calibrate finds the cut-off that reaches a level. Default:
        0,0.8,0.85,0.9,0.95,0.99.
    community
        Community. A row for each species, with species, abundance, time_present and slots. By
        default the paper's reef.
    annotations
        Annotations. Videos annotated at least once a second, in any format that video-maxn
        reads, from which the community is estimated.
    minutes
        Length of a video. How long each video is. In minutes. Default: 10.
    confusion
        Confusion matrix. A row for each true species and a column for each label, as
        video-calibrate writes. By default all species are confused alike.
    threshold
        Least box confidence. Weaker boxes are left out. By default MegaDetector's own, 0.2 for
        other JSON files, which hold very weak boxes, and none for other formats.
    method
        Method. 'fast' draws MaxN from its distribution; 'literal' simulates every box, far more
        slowly. One of: fast, literal. Default: fast.
    recurring
        Share of false boxes that recur. The share of false boxes that come from fixed spots,
        such as a sponge, each always given the same label. Default: 0.
    spots
        Deceptive spots. How many spots of a video give the recurring false boxes. Default: 3.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    classes
        Class names. For YOLO, its data.yaml or classes.txt. For COCO results, their annotation
        file.
    video_fps
        Frame rate of the videos. How many frame numbers make a second, where the file does not
        say.
    sample
        What counts as one video. What counts as one video: by default a video file, a folder of
        still images, a deployment or an EventMeasure OpCode. 'file' and 'folder' apply to JSON
        formats, and 'period' to diver transects. One of: auto, file, folder, period. Default:
        auto.
    video_field
        Video column. A table's column of videos, if it has an unusual name.
    frame_field
        Frame column. A table's column of frames, if it has an unusual name. Naming a column of
        events or sequences takes the largest group of any event in place of MaxN.
    species_field
        Taxon column. A table's column of taxa, if it has an unusual name.
    count_field
        Count column. A table's column of counts, if it has an unusual name; 'none' if each row
        is one animal.
    score_field
        Score column. A table's column of scores, if it has an unusual name; 'none' to use no
        scores.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Pipelines. A row for each pipeline.
    detectability
        Detectability. What a faultless model would see at each frame rate.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are fps,
        recall, precision, accuracy, discard, abundance, richness, hill, jaccard, bray_curtis,
        abundance_se, richness_se, hill_se, jaccard_se, bray_curtis_se.
    """

def video_advise(
    *,
    recall: float | None = None,
    precision: float | None = None,
    accuracy: float | None = None,
    calibration: Input | None = None,
    metric: Literal['all', 'abundance', 'richness', 'hill', 'jaccard', 'bray_curtis'] | None = 'all',
    videos: int | None = 20,
    fps: float | Iterable[float] | str | None = (0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0),
    discard: float | Iterable[float] | str | None = (0.0, 0.8, 0.85, 0.9, 0.95, 0.99),
    community: Input | None = None,
    annotations: Input | Iterable[Input] | None = (),
    minutes: float | None = 10.0,
    confusion: Input | None = None,
    threshold: float | None = None,
    recurring: float | None = 0.0,
    spots: int | None = 3,
    seed: int | None = 1,
    jobs: int | None = 1,
    scheduler: Text | None = None,
    classes: Input | None = None,
    video_fps: float | None = None,
    sample: Literal['auto', 'file', 'folder', 'period'] | None = 'auto',
    video_field: Text | None = None,
    frame_field: Text | None = None,
    species_field: Text | None = None,
    count_field: Text | None = None,
    score_field: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Find the frame rate and discard level that suit your model.

    Give the model's recall, precision and accuracy, or the output of video-calibrate. The
    settings are ranked by their expected error on simulated videos. The summary and the report
    also say which of the three rates is most worth improving.

    Parameters
    ----------
    recall
        Recall. The share of animals in a frame that get a box.
    precision
        Precision. The share of boxes that hold an animal.
    accuracy
        Accuracy. The share of boxed animals that get the right label.
    calibration
        Calibration. The output of video-calibrate: the three rates, and what each discard level
        costs in right labels.
    metric
        Metric. Whose error to make least; 'all' takes the mean of the five. One of: all,
        abundance, richness, hill, jaccard, bray_curtis. Default: all.
    videos
        Videos. How many replicate videos to simulate. Default: 20.
    fps
        Frame rates. The frames processed a second. Default: 0.25,0.5,1,2,5,10,30.
    discard
        Discard levels. The shares of wrong labels that post-processing removes. These are not
        score cut-offs: video-calibrate finds the cut-off that reaches a level. Default:
        0,0.8,0.85,0.9,0.95,0.99.
    community
        Community. A row for each species, with species, abundance, time_present and slots. By
        default the paper's reef.
    annotations
        Annotations. Videos annotated at least once a second, in any format that video-maxn
        reads, from which the community is estimated.
    minutes
        Length of a video. How long each video is. In minutes. Default: 10.
    confusion
        Confusion matrix. A row for each true species and a column for each label, as
        video-calibrate writes. By default all species are confused alike.
    threshold
        Least box confidence. Weaker boxes are left out. By default MegaDetector's own, 0.2 for
        other JSON files, which hold very weak boxes, and none for other formats.
    recurring
        Share of false boxes that recur. The share of false boxes that come from fixed spots,
        such as a sponge, each always given the same label. Default: 0.
    spots
        Deceptive spots. How many spots of a video give the recurring false boxes. Default: 3.
    seed
        Random seed. The same seed gives the same result. Default: 1.
    jobs
        Processes. How many processes share the work. Default: 1.
    scheduler
        Dask scheduler. The address of a Dask scheduler whose workers share the work.
    classes
        Class names. For YOLO, its data.yaml or classes.txt. For COCO results, their annotation
        file.
    video_fps
        Frame rate of the videos. How many frame numbers make a second, where the file does not
        say.
    sample
        What counts as one video. What counts as one video: by default a video file, a folder of
        still images, a deployment or an EventMeasure OpCode. 'file' and 'folder' apply to JSON
        formats, and 'period' to diver transects. One of: auto, file, folder, period. Default:
        auto.
    video_field
        Video column. A table's column of videos, if it has an unusual name.
    frame_field
        Frame column. A table's column of frames, if it has an unusual name. Naming a column of
        events or sequences takes the largest group of any event in place of MaxN.
    species_field
        Taxon column. A table's column of taxa, if it has an unusual name.
    count_field
        Count column. A table's column of counts, if it has an unusual name; 'none' if each row
        is one animal.
    score_field
        Score column. A table's column of scores, if it has an unusual name; 'none' to use no
        scores.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Ranking. A row for each setting, best first.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        rank, fps, discard, frames, error, error_se, abundance_error, richness_error,
        hill_error, jaccard_error, bray_curtis_error.
    """

def video_maxn(
    detections: Input | Iterable[Input],
    *,
    fps: float | None = None,
    thresholds: Input | None = None,
    min_frames: int | None = None,
    deployments: Input | None = None,
    zeros: bool = False,
    by_stage: bool = False,
    threshold: float | None = None,
    format: Literal['auto', 'eventmeasure', 'camtrap-dp', 'megadetector', 'speciesnet', 'pytorch-wildlife', 'viame', 'yolo', 'coco', 'table'] | None = 'auto',
    classes: Input | None = None,
    video_fps: float | None = None,
    sample: Literal['auto', 'file', 'folder', 'period'] | None = 'auto',
    video_field: Text | None = None,
    frame_field: Text | None = None,
    species_field: Text | None = None,
    count_field: Text | None = None,
    score_field: Text | None = None,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    prefix: Text | None = '',
    overwrite: bool = False,
    output: File | None = None,
    metrics: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Count MaxN, abundance, richness and diversity from detector output.

    MaxN is the most individuals of a taxon in one frame. The main output has a row for each
    taxon seen in each video. `metrics` has a row for each video, with 0 for an empty one and no
    value for a failed one; given coordinates, it is a layer for richness-map and web-map.

    Parameters
    ----------
    detections
        Detections. EventMeasure points, a Camtrap DP folder or zip, an export of Wildlife
        Insights or AddaxAI, JSON from MegaDetector, SpeciesNet, PytorchWildlife or COCO, VIAME
        CSV, a folder of YOLO labels, or a table of video, frame and taxon.
    fps
        Frames to use a second. How many frames of each second to count; by default all.
    thresholds
        Cut-offs by taxon. A table of taxon and threshold, such as the output of
        video-calibrate.
    min_frames
        Least frames. A taxon counts in a video only if it is in this many of the frames used.
        By default what the calibration in `thresholds` chose, scaled to those frames, or else
        1.
    deployments
        Deployments. A row for each video, empty ones too, with any coordinates and covariates.
        A column successful_count marks failed videos with No.
    zeros
        Add zeros. Give every video a row for every taxon: 0 if unseen, no value if it failed.
    by_stage
        Count each stage apart. Give a MaxN for each life stage of EventMeasure, Camtrap DP or
        Wildlife Insights. The metrics by video still pool the stages.
    threshold
        Least box confidence. Weaker boxes are left out. By default MegaDetector's own, 0.2 for
        other JSON files, which hold very weak boxes, and none for other formats.
    format
        Format. Needed only if the format is not recognised. One of: auto, eventmeasure,
        camtrap-dp, megadetector, speciesnet, pytorch-wildlife, viame, yolo, coco, table.
        Default: auto.
    classes
        Class names. For YOLO, its data.yaml or classes.txt. For COCO results, their annotation
        file.
    video_fps
        Frame rate of the videos. How many frame numbers make a second, where the file does not
        say.
    sample
        What counts as one video. What counts as one video: by default a video file, a folder of
        still images, a deployment or an EventMeasure OpCode. 'file' and 'folder' apply to JSON
        formats, and 'period' to diver transects. One of: auto, file, folder, period. Default:
        auto.
    video_field
        Video column. A table's column of videos, if it has an unusual name.
    frame_field
        Frame column. A table's column of frames, if it has an unusual name. Naming a column of
        events or sequences takes the largest group of any event in place of MaxN.
    species_field
        Taxon column. A table's column of taxa, if it has an unusual name.
    count_field
        Count column. A table's column of counts, if it has an unusual name; 'none' if each row
        is one animal.
    score_field
        Score column. A table's column of scores, if it has an unusual name; 'none' to use no
        scores.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    prefix
        Prefix. Text put before the name of each new column, to keep it apart from the input's.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        MaxN. A row for each video and taxon.
    metrics
        Metrics by video. Abundance, richness and Hill diversity of each video.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        video, taxon, stage, maxn, richness, abundance, hill, outcome.
    """

def video_calibrate(
    detections: Input | Iterable[Input],
    truth: Input | Iterable[Input],
    *,
    discard: float | None = 0.95,
    labelled: Literal['frames', 'videos'] | None = 'frames',
    threshold: float | None = None,
    overlap: float | None = 0.5,
    classes: Input | None = None,
    video_fps: float | None = None,
    sample: Literal['auto', 'file', 'folder', 'period'] | None = 'auto',
    video_field: Text | None = None,
    frame_field: Text | None = None,
    species_field: Text | None = None,
    count_field: Text | None = None,
    score_field: Text | None = None,
    overwrite: bool = False,
    output: File | None = None,
    confusion: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Measure a model on labelled frames, and find each taxon's cut-off.

    Gives recall, precision and accuracy, the score under which a chosen share of wrong labels
    falls, and the least number of frames that keeps false species out. These are judged on
    videos that were held out in turn. The output serves as `thresholds` of video-maxn and
    `calibration` of video-advise.

    Parameters
    ----------
    detections
        Detections. The model's output for the whole of the labelled videos, with scores:
        EventMeasure points, a Camtrap DP folder or zip, an export of Wildlife Insights or
        AddaxAI, JSON from MegaDetector, SpeciesNet, PytorchWildlife or COCO, VIAME CSV, a
        folder of YOLO labels, or a table of video, frame and taxon.
    truth
        Truth. Every animal in a sample of frames, in any of the same formats. In a table, a row
        without a taxon marks an empty frame.
    discard
        Discard level. The share of wrong labels that post-processing removes. Default: 0.95.
    labelled
        What was labelled. The frames that the truth lists, or every frame of the videos that it
        lists. One of: frames, videos. Default: frames.
    threshold
        Least box confidence. Weaker boxes are left out. By default MegaDetector's own, 0.2 for
        other JSON files, which hold very weak boxes, and none for other formats.
    overlap
        Least overlap. The intersection over union at which a box is on an animal. With 0, or
        without boxes in both inputs, each frame's counts are compared. Default: 0.5.
    classes
        Class names. For YOLO, its data.yaml or classes.txt. For COCO results, their annotation
        file.
    video_fps
        Frame rate of the videos. How many frame numbers make a second, where the file does not
        say.
    sample
        What counts as one video. What counts as one video: by default a video file, a folder of
        still images, a deployment or an EventMeasure OpCode. 'file' and 'folder' apply to JSON
        formats, and 'period' to diver transects. One of: auto, file, folder, period. Default:
        auto.
    video_field
        Video column. A table's column of videos, if it has an unusual name.
    frame_field
        Frame column. A table's column of frames, if it has an unusual name. Naming a column of
        events or sequences takes the largest group of any event in place of MaxN.
    species_field
        Taxon column. A table's column of taxa, if it has an unusual name.
    count_field
        Count column. A table's column of counts, if it has an unusual name; 'none' if each row
        is one animal.
    score_field
        Score column. A table's column of scores, if it has an unusual name; 'none' to use no
        scores.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    output
        Calibration. A row for each taxon.
    confusion
        Confusion matrix. True taxa by label, for video-simulate and video-advise.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        taxon, threshold, count_threshold, pooled, recall, precision, accuracy, discard,
        animals, found, boxes, right, false, discarded, lost, loss_*, min_frames, min_frames_at,
        min_frames_growth, richness_ratio, richness_lower, richness_upper, richness_videos,
        calibration_format.
    """

def web_map(
    layers: Input | Iterable[Input],
    *,
    fields: Text | Iterable[Text] | Mapping[str, object] | None = (),
    title: Text | None = None,
    caution: Text | None = None,
    exact_points: bool = False,
    cell_size: float | None = None,
    overwrite: bool = False,
    x_field: Text | None = None,
    y_field: Text | None = None,
    crs: str | int | CRS | None = None,
    output: File | None = None,
    summary: File | None = None,
    report: File | None = None,
) -> Result:
    """Publish any result or layer as one web page that needs no network.

    The page has a legend for each column, popups, a scale bar and a side-by-side view. It can
    be sent by mail and opened on a phone, and it contacts no server until its reader turns on a
    base map.

    It is safe to pass on by default. It holds measures and classes, but no names, identifiers,
    free text or coordinates, and points are counted in cells of at least 1 km. Name any other
    column that you want to show. The report lists what was published and what was withheld.

    Parameters
    ----------
    layers
        Layers. Results, other layers or small GeoTIFFs. The map opens on the first.
    fields
        Columns to add. Columns to show besides the safe ones. The map opens on the first.
    title
        Title. The heading of the page. By default, the layers' names.
    caution
        Caution. What the reader must know first, shown above the map.
    exact_points
        Show exact points. Publish each point, circle and ellipse where it is. They can give
        away a home or a rare species' site.
    cell_size
        Cell size for points. The width of the cells that points are counted in. By default it
        suits their spread. In metres.
    overwrite
        Overwrite. Replace outputs that exist, once the new ones are whole.
    x_field
        X column. The column of longitudes or eastings, if it has an unusual name.
    y_field
        Y column. The column of latitudes or northings, if it has an unusual name.
    crs
        CRS of inputs that have none. For example EPSG:31370, or 'local' for plain metres.
        Longitude and latitude need none.
    output
        Web map. The map, as one HTML file.
    summary
        Summary. The figures, checks and parameters of the run, as JSON.
    report
        Report. A self-contained HTML report of the run.

    Returns
    -------
    Result
        With .table, .summary, .checks, .plot() and .explore(). The table's own columns are
        layer, column, published, why.
    """
