"""Hives and scores as things to map: points, circles, ellipses and a surface."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from affine import Affine
from pyproj import Geod, Transformer

from geotools.core.errors import InputError
from geotools.core.ground import WGS84, ground_crs
from geotools.core.surface import Surface
from geotools.invasives.globe import Array, metres_per_degree, offsets
from geotools.invasives.hives import UNCERTAIN, Hives
from geotools.invasives.model import Model
from geotools.invasives.pools import STEPS_PER_RADIUS
from geotools.invasives.sightings import Sightings

_BEARINGS = np.linspace(360, 0, 72, endpoint=False)
# A two-dimensional normal has 95% of its mass within this many standard deviations.
_ELLIPSE_95 = np.sqrt(-2 * np.log(0.05))
_USUAL_PIXELS, _MOST_PIXELS = 250_000, 4_000_000


def points_layer(frame: pd.DataFrame) -> gpd.GeoDataFrame:
    """Return a frame with WGS 84 ``longitude`` and ``latitude`` as points."""
    points = shapely.points(frame[["longitude", "latitude"]].to_numpy())
    return gpd.GeoDataFrame(frame, geometry=points, crs=WGS84)


def hive_table(hives: Hives, ids: pd.Series) -> pd.DataFrame:
    """Return a row for each hive: the uncertain ones, then the confirmed by id."""
    in_degrees = hives.variance / metres_per_degree(hives.degrees) ** 2
    frame = pd.DataFrame(
        {
            "kind": np.where(hives.row == UNCERTAIN, "uncertain", "confirmed"),
            "report_id": ids.array.take(hives.row, allow_fill=True),
            "latitude": hives.degrees[:, 1],
            "longitude": hives.degrees[:, 0],
            "reports": hives.moments.count[:, 0].astype(np.int64),
            "latitude_variance": in_degrees[:, 1],
            "longitude_variance": in_degrees[:, 0],
            "north_sd": np.sqrt(hives.variance[:, 1]),
            "east_sd": np.sqrt(hives.variance[:, 0]),
            "pooled": hives.pooled,
        }
    )
    return frame.sort_values("report_id", na_position="first", kind="stable")


def circles(hives: gpd.GeoDataFrame, radius: float) -> gpd.GeoDataFrame:
    """Return the hives as circles of a radius in ground metres."""
    lengths = np.full((len(hives), 1), radius)
    return _ovals(hives, lengths, lengths)


def ellipses(hives: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return the hives as the ellipses that hold 95% of their normal distributions."""
    east, north = (_ELLIPSE_95 * hives[[name]].to_numpy() for name in ("east_sd", "north_sd"))
    return _ovals(hives, east, north)


def score_surface(models: dict[str, Model], day: float, cell_size: float | None) -> Surface:
    """Return the scores of a new sighting on a day, at each pixel around the sightings.

    With several species, each band's name ends in that of its species.
    """
    radius = next(iter(models.values())).settings.radius
    seen = np.vstack([model.sightings.degrees for model in models.values()])
    places = gpd.GeoSeries(shapely.points(_outermost(seen)), crs=WGS84)
    crs = ground_crs(places)
    to_ground = Transformer.from_crs(WGS84, crs, always_xy=True)
    x, y = to_ground.transform(*seen.T)
    width, height = np.ptp(x) + 2 * radius, np.ptp(y) + 2 * radius
    area = width * height * len(models)
    size = cell_size or max(radius / STEPS_PER_RADIUS, np.sqrt(area / _USUAL_PIXELS))
    if not area / size**2 <= _MOST_PIXELS:
        raise InputError(
            f"A surface of {width / 1000:,.0f} by {height / 1000:,.0f} km would have more than "
            f"{_MOST_PIXELS:,} pixels over all species. Give a larger --cell-size."
        )
    transform = Affine(size, 0, x.min() - radius, 0, -size, y.max() + radius)
    row, column = np.indices((int(np.ceil(height / size)), int(np.ceil(width / size)))) + 0.5
    pixels = transform.c + size * column.ravel(), transform.f - size * row.ravel()
    degrees = np.column_stack(to_ground.transform(*pixels, direction="INVERSE"))
    on_earth = np.isfinite(degrees).all(axis=1)
    bands = {}
    for species, model in models.items():
        scores = model.score(_sightings(degrees[on_earth], day))._asdict()
        for name in ["credibility"] + ["probability"] * model.is_calibrated:
            band = np.full(row.shape, np.nan, dtype=np.float32)
            band.ravel()[on_earth] = scores[name]
            bands[f"{name} {species}" if len(models) > 1 else name] = band
    return Surface(bands, transform, crs)


def _outermost(degrees: Array) -> Array:
    apart = offsets(degrees, degrees[np.lexsort(degrees.T)[len(degrees) // 2]])
    return degrees[np.r_[apart.argmin(axis=0), apart.argmax(axis=0)]]


def _sightings(degrees: Array, day: float) -> Sightings:
    count = len(degrees)
    days, never = np.full(count, day, np.float32), np.full(count, np.nan, np.float32)
    return Sightings(
        np.zeros(count, np.uint64), degrees, days, days, never, np.zeros(count, np.int8)
    )


def _ovals(hives: gpd.GeoDataFrame, east_axis: Array, north_axis: Array) -> gpd.GeoDataFrame:
    """Longitudes run on past 180°, so that an oval on the antimeridian stays in one piece."""
    east = east_axis * np.sin(np.radians(_BEARINGS))
    north = north_axis * np.cos(np.radians(_BEARINGS))
    centres = hives[["longitude", "latitude"]].to_numpy()[:, None].repeat(len(_BEARINGS), axis=1)
    bearing, length = np.degrees(np.arctan2(east, north)), np.hypot(east, north)
    rim = Geod(ellps="WGS84").fwd(centres[..., 0], centres[..., 1], bearing, length)[:2]
    rings = centres + offsets(np.stack(rim, axis=-1), centres)
    return hives.set_geometry(shapely.polygons(rings), crs=WGS84)
