"""Open a raster, choose its bands, and read it a block at a time."""

import logging
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from geotools.core.errors import InputError, listing
from geotools.core.parallel import placed
from geotools.declare.common import Located
from geotools.declare.param import Source
from geotools.gis.pixel_grid import PixelGrid
from geotools.gis.raster_fills import guessed_fills
from geotools.gis.raster_sources import require_local
from geotools.tables.fill_values import FILL_VALUES, LARGEST_VALUE
from geotools.tables.geometry_text import parse_crs

# Gives the masked pixels of a block from its column, row, width and height.
Reader = Callable[[int, int, int, int], np.ma.MaskedArray]
log = logging.getLogger(__name__)

_MODIS_RADIUS = 6371007.181
_CACHE_BYTES = 256 * 2**20
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?=(?:\d{3,4})?(?!\d))")


@dataclass(frozen=True)
class Raster:
    """A raster that is not yet read. ``source`` is its path, or the caller's open dataset."""

    source: Any
    name: str
    grid: PixelGrid
    # Each band's name by its number, without any band that only holds transparency.
    bands: dict[int, str]
    declared_nodata: float | None
    has_palette: bool
    # Each band's fill values that the file does not declare, once they have been looked for.
    _fills: dict[int, list[float]] = field(default_factory=dict, repr=False, compare=False)

    @contextmanager
    def kept_open(self, shared: bool) -> Iterator["Raster"]:
        """Give the raster open, to be read in this process; unless other processes can share it."""
        if shared and isinstance(self.source, Path):
            # Workers have a current folder of their own.
            yield replace(self, source=self.source.absolute())
        else:
            with _opened(self.source, self.name) as dataset, placed(1, None):
                yield replace(self, source=dataset)

    def band(self, wanted: str | None) -> int:
        """Return the number of the band that the user named, or of the only one."""
        if wanted is None and len(self.bands) == 1:
            return next(iter(self.bands))
        if wanted is None:
            raise InputError(
                f"{self.name} has {len(self.bands)} bands ({self.band_list()}). "
                "Choose one with --band, or each row's own with --year-field."
            )
        for spelling in (str, self.bands.get, self._year):
            matches = [n for n in self.bands if str(spelling(n)).lower() == wanted.strip().lower()]
            if len(matches) == 1:
                return matches[0]
        raise InputError(f"--band: {self.name} has no band {wanted!r}; it has {self.band_list()}.")

    def band_of_rows(self, years: np.ndarray, first_year: int | None, nearest: bool) -> np.ndarray:
        """Return the band of each year, or 0 where there is none. A tie goes to the earlier."""
        known, bands = np.array(sorted(self._bands_by_year(first_year).items())).T
        closest = np.searchsorted((known[:-1] + known[1:]) / 2, years)
        return np.where(
            np.isfinite(years) if nearest else known[closest] == years, bands[closest], 0
        )

    @contextmanager
    def reading(
        self, band: int, nodata: tuple[float, ...] = (), classes: Collection[int] = ()
    ) -> Iterator[Reader]:
        """Give a function that reads a block, in its real units, with no-data pixels masked.

        No code among ``classes`` is taken for a fill value on the evidence of the other pixels.
        """
        with _opened(self.source, self.name) as dataset:
            if band not in self._fills:
                read = partial(_read_stored, dataset, band, nodata)
                self._fills[band] = guessed_fills(read, dataset.width, dataset.height)
            guessed = [value for value in self._fills[band] if value not in classes]
            yield partial(_read, dataset, band, (*nodata, *guessed))

    def _bands_by_year(self, first_year: int | None) -> dict[int, int]:
        """Return each year's band, from the bands' names unless the first one's year is given."""
        if first_year is not None:
            return dict(enumerate(self.bands, start=first_year))
        years = {self._year(number): number for number in self.bands}
        if None in years or len(years) < len(self.bands):
            raise InputError(
                f"The bands of {self.name} ({self.band_list()}) are not each named after a year "
                "of their own. If there is one band a year, give --first-year; or else --band."
            )
        return years  # type: ignore[return-value]

    def _year(self, band: int) -> int | None:
        years = set(_YEAR.findall(self.bands[band]))
        return int(years.pop()) if len(years) == 1 else None

    def band_list(self) -> str:
        return listing(name or number for number, name in self.bands.items())


def open_raster(source: Source, located: Located) -> Raster:
    """Describe a raster from its path or an open dataset. ``--crs`` serves one that has none."""
    if not isinstance(source, Path | rasterio.io.DatasetReaderBase):
        raise InputError(
            f"A raster is a path or an open rasterio dataset; got a {type(source).__name__}."
        )
    name = Path(source.name).name
    if isinstance(source, Path):
        if not source.exists():
            raise InputError(f"{source} does not exist.")
        require_local(source)
    with _opened(source, name) as dataset:
        if not dataset.count:
            raise InputError(f"{name} holds several datasets. Save the one you need as a GeoTIFF.")
        if dataset.transform.is_identity or dataset.transform.is_degenerate:
            raise InputError(f"{name} does not say where its pixels lie. Georeference it first.")
        if not dataset.crs and located.crs is None:
            raise InputError(f"{name} has no CRS. Give --crs, or --crs local for plain metres.")
        crs = CRS.from_user_input(dataset.crs) if dataset.crs else parse_crs(str(located.crs))
        if _is_misstated_modis(crs, dataset.transform):
            log.warning("%s has MODIS's pixels, so it was read on MODIS's sphere.", name)
            crs = CRS(proj="sinu", R=_MODIS_RADIUS)
        bands = zip(dataset.indexes, dataset.descriptions, dataset.colorinterp, strict=True)
        return Raster(
            source,
            name,
            PixelGrid(crs.to_2d(), dataset.transform, dataset.width, dataset.height),
            {number: text or "" for number, text, use in bands if use != ColorInterp.alpha},
            dataset.nodata,
            ColorInterp.palette in dataset.colorinterp,
        )


def _is_misstated_modis(crs: CRS, transform: Affine) -> bool:
    """Some exports put MODIS's own grid on the WGS 84 ellipsoid, which moves it by up to 20 km."""
    method = crs.coordinate_operation.method_name if crs.coordinate_operation else ""
    if "sinusoidal" not in method.lower() or not getattr(crs.ellipsoid, "inverse_flattening", 0):
        return False
    finest = np.pi * _MODIS_RADIUS / 18 / 4800
    steps = np.array([transform.a, transform.e, transform.c, transform.f]) / finest
    return bool(np.allclose(steps, steps.round(), rtol=0, atol=0.001))


@contextmanager
def _opened(source: Any, name: str) -> Iterator[Any]:
    try:
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES), _dataset(source) as dataset:
            yield dataset
    except RasterioError as error:
        raise InputError(
            f"{name} cannot be read as a raster: {error.__cause__ or error} "
            "Check that it is a whole GeoTIFF, or a VRT with all its tiles."
        ) from error


def _dataset(source: Any) -> AbstractContextManager[Any]:
    if not isinstance(source, Path):
        if source.closed:
            raise InputError(f"{source.name} has been closed. Pass its path, or keep it open.")
        return nullcontext(source)
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(source)


def _read(dataset: Any, band: int, nodata: tuple[float, ...], *block: int) -> np.ma.MaskedArray:
    stored = _read_stored(dataset, band, nodata, *block)
    scale, offset = dataset.scales[band - 1], dataset.offsets[band - 1]
    if (scale, offset) == (1, 0):
        return stored
    return np.ma.MaskedArray(stored.data.astype(float) * scale + offset, stored.mask)


def _read_stored(
    dataset: Any, band: int, nodata: tuple[float, ...], *block: int
) -> np.ma.MaskedArray:
    values = dataset.read(band, window=Window(*block))
    declared = dataset.nodatavals[band - 1]
    gaps = np.zeros(values.shape, dtype=bool)
    # A file's mask band replaces its no-data tag in GDAL, but here both count.
    if MaskFlags.per_dataset in dataset.mask_flag_enums[band - 1]:
        gaps |= dataset.read_masks(band, window=Window(*block)) == 0
    fills = FILL_VALUES if values.itemsize > 1 else ()
    with np.errstate(over="ignore"):
        for value in {*nodata, *fills, declared} - {None}:
            gaps |= values == value
    if values.dtype.kind == "f":
        gaps |= ~(np.abs(values) < LARGEST_VALUE)
    return np.ma.MaskedArray(values, gaps)
