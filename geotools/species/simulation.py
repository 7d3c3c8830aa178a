"""Worlds with a known community, and visits to them that follow popularity."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.special import expit

from geotools.core.earth import Floats
from geotools.species.visits import Visits


@dataclass(frozen=True)
class World:
    """How popularity, a field with a standard deviation of 1, bears on richness and on searches.

    ``abundance`` is the standard deviation of a species' log abundance among its cells, half of
    whose variance follows how well the cell suits it. ``smoothness`` is in cells.
    """

    richer: float
    longer: float
    shared: float = 0.5
    abundance: float = 0.0
    side: int = 30
    species: int = 80
    visits: int = 6000
    smoothness: float = 3.0


WORLDS = {
    "rich": World(0.6, 0.0),
    "rich and searched longer": World(0.5, 0.5),
    "poor and searched longer": World(-0.5, 0.7),
    "even": World(0.0, 0.6, shared=0.0),
}


@dataclass(frozen=True)
class Simulated:
    """The visits, the cells' centres in metres, and the truth for the species that were listed."""

    visits: Visits
    centres: Floats
    popularity: Floats
    lives: NDArray[np.bool_]


def simulate(world: World, seed: int) -> Simulated:
    """Draw a world. Half of the visits report only one of the species that they found."""
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((world.side, world.side, world.species + 2))
    fields = ndimage.gaussian_filter(noise, world.smoothness, mode="wrap", axes=(0, 1))
    fields = fields.reshape(world.side**2, -1)
    fields = (fields - fields.mean(axis=0)) / fields.std(axis=0)
    popularity, shared, own = fields[:, 0], fields[:, 1], fields[:, 2:]
    level = world.richer * popularity + world.shared * shared
    chance = expit(rng.normal(-0.8, 1.3, world.species) + level[:, None] + 0.85 * own)
    lives = rng.random(own.shape) < chance
    abundance = np.exp(world.abundance * (own + rng.standard_normal(own.shape)) / np.sqrt(2))
    rate = lives * abundance * rng.lognormal(-2, 0.8, world.species)

    appeal = np.exp(1.2 * popularity + rng.normal(0, 0.7, len(popularity)))
    cell = np.sort(rng.choice(len(appeal), world.visits, p=appeal / appeal.sum()))
    effort = np.exp(world.longer * popularity[cell] + rng.normal(0, 0.7, world.visits))
    listed = rng.random((world.visits, world.species)) < -np.expm1(-effort[:, None] * rate[cell])
    pick = (listed * rng.random(listed.shape)).argmax(axis=1)
    is_casual = rng.random(world.visits) < 0.5
    listed[is_casual] &= np.arange(world.species) == pick[is_casual, None]
    kept, known = listed.any(axis=1), listed.any(axis=0)
    days = np.datetime64("2000-01-01") + rng.integers(0, 7305, kept.sum())
    visits = Visits(
        pd.Index([f"species {number:03d}" for number in np.flatnonzero(known)]),
        len(appeal),
        cell[kept].astype(np.int32),
        pd.Categorical(days.astype(str)),
        sparse.csr_array(listed[kept][:, known], dtype=np.int32),
    )
    centres = 1000 * np.indices((world.side, world.side), np.float64).reshape(2, -1).T
    return Simulated(visits, centres, popularity, lives[:, known])
