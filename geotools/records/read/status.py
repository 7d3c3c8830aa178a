"""How a row says that its species was absent, or that its position is hidden."""

import numpy as np
from numpy.typing import NDArray

from geotools.tables.table import Table

# Whole cells, in any letter case. These mean absence in whatever column they stand.
PLAINLY_ABSENT = "absente?|absence|afwezig|not.?(detected|present|found|seen|observed)"
# And these in a column that says whether the species was there. A term may be given as its URI.
ABSENT = (
    f"(.*[/#])?({PLAINLY_ABSENT}|excluded)|0([.,]0+)?|f|false|onwaar|faux|falsch|n|no|non|nee|nein"
)
# iNaturalist's columns by role, also as a shapefile cuts them.
PRIVACY = {
    "obscured": ("coordinates_obscured",),
    "privacy": ("geoprivacy",),
    "taxon_privacy": ("taxon_geoprivacy", "taxon_geop"),
}
# The diagonal of iNaturalist's 0.2° cell at the equator.
OBSCURED_METRES = 31_400


def is_obscured(table: Table) -> NDArray[np.bool_]:
    """Tell which rows iNaturalist has moved or hidden, by any of its columns."""
    hidden = np.zeros(len(table), bool)
    flag, *settings = (table.find(*usual) for usual in PRIVACY.values())
    if flag:
        hidden |= table.flags(flag).to_numpy(bool, na_value=False)
    for column in filter(None, settings):
        hidden |= table.text(column).str.lower().isin(["obscured", "private"]).to_numpy()
    return hidden
