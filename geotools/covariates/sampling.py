"""Tell a raster of classes from one of amounts, by a sample of its pixels."""

from functools import partial

import numpy as np
import shapely
from pyproj import CRS

from geotools.core.earth import Floats, Geometries
from geotools.covariates.windows import Window
from geotools.covariates.zonal import TILE, Band
from geotools.gis.pixel_grid import PixelGrid
from geotools.gis.rasters import Raster

# More codes than this are a continuous raster's, unless a legend or a palette says otherwise.
USUAL_CLASSES = 64
_BLOCKS = 9
# The share of changes that go one step, above which a few values form an ordered scale.
_STEPWISE = 0.9


def block_near(features: Geometries, crs: CRS, grid: PixelGrid, band: Band) -> np.ma.MaskedArray:
    """Return a block of pixels around the median feature."""
    x, y = shapely.bounds(features)[:, :2].T
    median = np.argpartition(x, len(x) // 2)[[len(x) // 2]]
    outline = Window(1).outline(x[median], y[median], crs, grid)
    middle = np.array([outline.x0.mean(), outline.y0.mean()]) if len(outline.x0) else np.zeros(2)
    size = np.minimum([grid.width, grid.height], TILE)
    corner = np.clip(middle - size / 2, 0, [grid.width, grid.height] - size).astype(int)
    with band() as read:
        return read(*corner, *size)


def holds_classes(features: Geometries, crs: CRS, grid: PixelGrid, band: Band) -> bool:
    """Tell whether the pixels near features are a few whole codes that follow in no order.

    Two codes are a mask, whose mean is a share.
    """
    groups = np.array_split(features, min(_BLOCKS, len(features)))
    blocks = [block_near(group, crs, grid, band) for group in groups]
    gap = np.ma.masked_all_like(blocks[0][:1])
    pixels = np.ma.vstack([rows for block in blocks for rows in (block, gap)])
    codes = np.unique(pixels.compressed())
    if not 2 < len(codes) <= USUAL_CLASSES or np.any(codes != np.round(codes)):
        return False
    first, second = changes(pixels, codes)
    is_scale = np.sum(np.abs(first - second) == 1) > _STEPWISE * len(first)
    return not (is_scale or is_gradual(first, second))


def is_classified(raster: Raster, features: Geometries, crs: CRS) -> bool:
    """Tell whether a raster's only band holds class codes near some features, and not amounts."""
    return raster.has_palette or holds_classes(
        features, crs, raster.grid, partial(raster.reading, raster.band(None))
    )


def is_gradual(first: Floats, second: Floats) -> bool:
    """Tell whether ``changes`` are far smaller than between the same pixels paired at random."""
    by_chance = np.abs(first - np.random.default_rng(0).permutation(second)).sum()
    return bool(np.abs(first - second).sum() < by_chance / 4)


def changes(pixels: np.ma.MaskedArray, codes: np.ndarray) -> tuple[Floats, Floats]:
    """Return the ranks, among the pixels' sorted codes, of each pair of unequal neighbours."""
    ranks = np.searchsorted(codes, pixels.data)
    ranks = np.where(np.ma.getmaskarray(pixels), np.nan, ranks)
    first = np.r_[ranks[1:].ravel(), ranks[:, 1:].ravel()]
    second = np.r_[ranks[:-1].ravel(), ranks[:, :-1].ravel()]
    unequal = np.abs(first - second) > 0
    return first[unequal], second[unequal]
