"""Where checklists and cells lie, in degrees and in ground metres."""

import numpy as np
import pandas as pd

from geotools.core.earth import METRES_PER_DEGREE
from geotools.core.ground import WGS84, centres, is_local
from geotools.tables.table import Table


def positions(table: Table, checklists: Table) -> pd.DataFrame:
    """Return ``latitude``, ``longitude``, ``x`` and ``y``, for two tables that have been located.

    Longitudes run on where the checklists cross 180 degrees. ``x`` and ``y`` are metres on a plain
    map that is true at the checklists' middle latitude, which is enough to tell near from far.
    """
    crs = checklists.frame.crs if is_local(checklists.frame.crs) else WGS84
    points = centres(table.frame, crs)
    seen = points if table is checklists else centres(checklists.frame, crs)
    seen, metres = seen[np.isfinite(seen).all(axis=1)], np.ones(2)
    if len(seen) and not is_local(crs):
        if np.ptp(seen[:, 0] % 360) < np.ptp(seen[:, 0]) - 1:
            points[:, 0] %= 360
        middle = np.radians(np.median(seen[:, 1]).round())
        metres = METRES_PER_DEGREE * np.array([np.cos(middle), 1])
    names = ["longitude", "latitude", "x", "y"]
    return pd.DataFrame(np.c_[points, points * metres], table.frame.index, names)
