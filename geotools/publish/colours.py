"""The colours of every map and figure. Ramps darken steadily, so colour-blind readers keep them."""

import numpy as np
from numpy.typing import ArrayLike

INK = "#1d2a30"
MUTED = "#5b6b73"
RULE = "#d8dee1"
ACCENT = "#17706e"
# A plain grey that no ramp comes near, so that an empty cell cannot pass for a zero.
NO_VALUE = "#c4c4c4"
NOT_VISITED = "#dcdcdc"
UNKNOWN = "#26232e"
OUTLINE = "#e6194b"
# Okabe and Ito's set, and a dark grey for whatever does not fit in it.
CATEGORIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
OTHER = "#555555"

RAMPS = {
    "sequential": ("#faf8c0", "#bfe28a", "#62c08a", "#23928d", "#2d6090", "#35296b"),
    "effort": ("#fff3cf", "#fdcb7a", "#f5923e", "#d1541f", "#8f2a1c", "#4d1416"),
    # Ranked features lie scattered, where a pale one would be lost.
    "rank": ("#fdcb7a", "#f5923e", "#d1541f", "#8f2a1c", "#4d1416"),
    "uncertainty": ("#feeef3", "#efb4d8", "#c986c4", "#9457a8", "#5e3488", "#2e1a55"),
    "diverging": ("#8c4a0b", "#d98f35", "#f8d9a0", "#fbfaf0", "#a9d3ee", "#5598c8", "#1c4f8f"),
}


def shades(count: int) -> tuple[str, ...]:
    """Return colours for the lines of rising levels, from pale to dark."""
    return along("sequential", np.linspace(1, 0.25, count)[::-1])


def along(ramp: str, positions: ArrayLike) -> tuple[str, ...]:
    """Return a ramp's colours at positions from 0 to 1.

    >>> along("diverging", [0, 0.5])
    ('#8c4a0b', '#fbfaf0')
    """
    anchors = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMPS[ramp]])
    stops = np.linspace(0, 1, len(anchors))
    channels = [np.interp(np.asarray(positions, float), stops, channel) for channel in anchors.T]
    return tuple("#" + bytes(rgb).hex() for rgb in np.rint(channels).astype(int).T.tolist())
