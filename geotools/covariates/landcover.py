"""Class shares and means of a raster inside the windows of features."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geotools.core import earth
from geotools.core.earth import Floats, Geometries, Indices
from geotools.core.errors import InputError
from geotools.core.ground import is_local
from geotools.covariates import integrals
from geotools.covariates.sampling import changes, is_gradual
from geotools.covariates.windows import Window
from geotools.covariates.zonal import NOISE, Band, add_up
from geotools.gis.edges import Edges, batches
from geotools.gis.pixel_grid import PixelGrid

# The edges held in memory at once.
_BATCH = 1_000_000
# A perimeter, in metres.
_VAST = 1e6
# An ordered scale of classes, such as of wetness, has no more steps than this.
_LONGEST_SCALE = 20
_NO_DATA, _VALID, _SUM = "no data", "valid", "sum"


@dataclass(frozen=True)
class Shares:
    """Measures the share of each class. More than ``most`` codes make a raster continuous."""

    raster: str
    most: int

    def tally(
        self, edges: Edges, pixels: np.ma.MaskedArray, areas: Floats, large: bool
    ) -> tuple[list, Floats]:
        valid = ~np.ma.getmaskarray(pixels)
        found, codes = pd.factorize(pixels.data[valid], size_hint=self.most)
        self.check(codes)
        classes = np.full(pixels.shape, len(codes))
        classes[valid] = found
        quick = large and integrals.table_pays(edges, classes)
        amounts = (integrals.by_table if quick else integrals.by_pixel)(edges, classes, areas)
        return [*map(int, codes), _NO_DATA][: amounts.shape[1]], amounts

    def finish(self, amounts: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
        """Return the shares by class code, and the valid share of what was on the raster."""
        codes = sorted(amounts.columns.drop(_NO_DATA, errors="ignore"))
        self.check(np.array(codes))
        floor = NOISE * amounts.to_numpy().sum(axis=1, keepdims=True)
        areas, gap = (amounts.reindex(columns=c, fill_value=0.0) for c in (codes, [_NO_DATA]))
        areas, gap = (np.where(a > np.abs(floor), a, 0.0) for a in (areas.values, gap.values))
        valid = areas.sum(axis=1, keepdims=True)
        shares = pd.DataFrame(_ratio(areas, valid), columns=codes)
        return shares.loc[:, areas.any(axis=0)], _ratio(valid, valid + gap)[:, 0]

    def check(self, codes: np.ndarray) -> None:
        """Refuse the distinct values of a continuous raster."""
        if np.any(codes != np.round(codes)):
            example = codes[codes != np.round(codes)][0]
            raise InputError(
                f"{self.raster} holds values such as {example:g}, so it is continuous and has no "
                "classes. Ask for --statistic mean, or use a raster of whole class codes."
            )
        if len(codes) > self.most:
            self._refuse(f"holds over {self.most} different values")

    def check_block(self, pixels: np.ma.MaskedArray, named: bool) -> None:
        """As ``check``. Unless their classes are named, also refuse pixels that form slopes."""
        codes = np.unique(pixels.compressed())
        self.check(codes)
        if not named and len(codes) > _LONGEST_SCALE and is_gradual(*changes(pixels, codes)):
            self._refuse("changes in small steps from pixel to pixel")

    def _refuse(self, sign: str) -> None:
        raise InputError(
            f"{self.raster} {sign}, so it looks continuous. "
            "Ask for --statistic mean, or, if they are classes, list them in a --legend table."
        )


@dataclass(frozen=True)
class Mean:
    """Measures the area-weighted mean of the valid pixels."""

    def tally(
        self, edges: Edges, pixels: np.ma.MaskedArray, areas: Floats, large: bool
    ) -> tuple[list, Floats]:
        gaps = np.ma.getmaskarray(pixels).astype(np.intp)
        cover = integrals.by_pixel(edges, gaps, areas)
        sums = integrals.by_pixel(edges, np.zeros_like(gaps), areas * pixels.filled(0))
        return [_SUM, _VALID, _NO_DATA][: 1 + cover.shape[1]], np.hstack([sums, cover])

    def finish(self, amounts: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
        """Return the column ``mean``, and the valid share of what was on the raster."""
        total, valid, gap = amounts.reindex(columns=[_SUM, _VALID, _NO_DATA], fill_value=0).values.T
        floor = NOISE * np.abs(valid + gap)
        valid, gap = (np.where(area > floor, area, 0.0) for area in (valid, gap))
        return pd.DataFrame({"mean": _ratio(total, valid)}), _ratio(valid, valid + gap)


def measure(
    features: Geometries,
    crs: CRS,
    window: Window,
    grid: PixelGrid,
    band: Band,
    statistic: Shares | Mean,
) -> tuple[pd.DataFrame, Floats]:
    """Return a statistic for each point's window or polygon, and the valid share of each.

    A feature with no valid pixel has NaN for its values, and a valid share of 0.
    """
    values, valid_share = [], np.zeros(len(features))
    # The raster's map may stretch or cut off such a polygon, so its own area is taken instead.
    is_vast = (shapely.length(features) * earth.unit_metres(crs) > _VAST) & (not is_local(crs))
    for rows, place, outline in _outlines(features, crs, window, grid):
        amounts, on_raster = add_up(outline, place.max() + 1, grid, band, statistic.tally)
        found, valid = statistic.finish(amounts)
        vast = np.flatnonzero((on_raster[place] < 1) & is_vast[rows])
        if len(vast):
            on_it = amounts.iloc[place[vast]].drop(columns=_SUM, errors="ignore").sum(axis=1)
            whole = shapely.area(earth.equal_area(features[rows[vast]], crs))
            on_raster[place[vast]] = np.minimum(on_it * grid.side**2 / whole, 1)
        valid_share[rows] = np.nan_to_num(valid * on_raster)[place]
        values.append(found.take(place).set_axis(rows))
    valid_share[valid_share < NOISE] = 0
    return combine(values, valid_share), valid_share


def combine(values: list[pd.DataFrame], valid_share: Floats) -> pd.DataFrame:
    """Stack the values of sets of rows. A class that one set never met has a share of 0 there."""
    columns = sorted({column for part in values for column in part.columns})
    stacked = np.full((len(valid_share), len(columns)), np.nan)
    for part in values:
        stacked[part.index] = part.reindex(columns=columns, fill_value=0.0)
    stacked[~(valid_share > 0)] = np.nan
    return pd.DataFrame(stacked, columns=columns)


def _outlines(
    features: Geometries, crs: CRS, window: Window, grid: PixelGrid
) -> Iterator[tuple[Indices, Indices, Edges]]:
    """Yield batches of neighbours: their rows, each row's window, and the windows' edges.

    Rows at one place share a window.
    """
    dimensions = shapely.get_dimensions(features)
    west, south = shapely.bounds(features)[:, :2].T
    order = np.argsort(south)
    order = order[np.isfinite(west + south)[order]]

    points = order[dimensions[order] == 0]
    place, places = pd.factorize(west[points] + 1j * south[points])
    for batch in batches(np.full(len(places), len(window.vertices()[0])), _BATCH):
        own = (place >= batch.start) & (place < batch.stop)
        outline = window.outline(places[batch].real, places[batch].imag, crs, grid)
        yield points[own], place[own] - batch.start, outline

    polygons = order[dimensions[order] == 2]
    for batch in batches(shapely.get_num_coordinates(features[polygons]), _BATCH):
        rows = polygons[batch]
        yield rows, np.arange(len(rows)), grid.outline(features[rows], crs)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
