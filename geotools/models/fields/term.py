"""A spatial field as a term of a model, on the route that suits its sites."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from geotools.core.errors import FitError, InputError
from geotools.core.nearest import nearest
from geotools.models.fields.correlation import Kind
from geotools.models.fields.exact import ExactField
from geotools.models.fields.kriging import krige
from geotools.models.fields.lattice import LatticeField, find_lattice
from geotools.models.fields.neighbours import NEIGHBOURS, NeighbourField
from geotools.models.hyper import MOST_VARIANCE, Array, Hyper, variance
from geotools.models.priors import LogNormal
from geotools.models.terms import Effect, Parts, Term, indicators

Solver = Literal["auto", "exact", "sparse"]
# Beyond this the sparse routes give the same fit several times faster.
EXACT_UP_TO = 250
MOST_SITES = {"exact": 6_000, "nearest neighbours": 150_000, "lattice": 1_200_000}
_FEWEST_SITES = 5
# Beyond this many pairs of a place and a site, an exact fit too predicts from the nearest sites.
_MOST_WEIGHTS = 10_000_000


@dataclass(frozen=True)
class Field(Term):
    """A stationary Gaussian field over the columns ``x`` and ``y``, in ground metres.

    With ``where``, it acts only on rows in which that column is true. A model's second field
    needs a ``prefix`` for the names of its parameters.
    """

    x: str
    y: str
    kind: Kind = "matern"
    solver: Solver = "auto"
    where: str | None = None
    prefix: str = ""
    most_variance: float = MOST_VARIANCE

    @property
    def reads(self) -> list[str]:
        return [self.x, self.y, *filter(None, [self.where])]

    def parts(self, frame: pd.DataFrame) -> Parts:
        return Parts(effects=[FieldEffect(self, frame)])


class FieldEffect(Effect):
    """A field's values at its nodes, which are the distinct sites or a lattice around them."""

    prior: ExactField | LatticeField | NeighbourField

    def __init__(self, term: Field, frame: pd.DataFrame) -> None:
        self.term, self.name = term, f"{term.prefix}field"
        active = self.active(frame)
        self._origin = frame[[term.x, term.y]].to_numpy(float)[active].min(axis=0)
        spots, site = np.unique(self.points(frame)[active] @ [1, 1j], return_inverse=True)
        self.sites = np.column_stack([spots.real, spots.imag])
        if len(spots) < _FEWEST_SITES:
            raise FitError(
                f"A spatial field needs at least {_FEWEST_SITES} distinct places, and these data "
                f"have {len(spots)}. Use a finer grid, or a model with no field."
            )
        self.route, self.prior = _route(term, self.sites)
        node = np.full(len(frame), -1)
        node[active] = nearest(self._nodes, self.sites)[1][site]
        self.design = indicators(node, self.prior.size)
        self._latest: tuple[tuple[Any, ...], tuple[sparse.csr_array, Array]] | None = None
        self._site_tree = KDTree(self.sites)
        self.spacing = float(np.median(nearest(self._site_tree, self.sites, [2])[0]))
        self.diameter = float(np.hypot(*np.ptp(self.sites, axis=0)))
        start = np.sqrt(self.spacing * self.diameter) / 3
        self.hypers = (
            variance(f"{term.prefix}variance", 0.3, term.most_variance),
            Hyper(
                f"{term.prefix}scale",
                start,
                min(self.spacing, start) / 10,
                3 * self.diameter,
                LogNormal(start, 1.0),
            ),
        )

    def active(self, frame: pd.DataFrame) -> np.ndarray:
        where = self.term.where
        return np.ones(len(frame), bool) if where is None else frame[where].to_numpy(bool)

    def points(self, frame: pd.DataFrame) -> Array:
        """Return rows' places from the field's own origin, to a millimetre.

        So the fit is the same wherever the user's coordinates start.
        """
        return (frame[[self.term.x, self.term.y]].to_numpy(float) - self._origin).round(3)

    def distance_to_data(self, frame: pd.DataFrame) -> Array:
        return nearest(self._site_tree, self.points(frame))[0]

    def at(self, frame: pd.DataFrame, scale: float) -> tuple[sparse.csr_array, Array]:
        # A map asks about the same places several times.
        asked: tuple[Any, ...] = self.points(frame), self.active(frame), scale
        if not (self._latest and all(map(np.array_equal, self._latest[0], asked))):
            self._latest = asked, self._weights(*asked)
        return self._latest[1]

    def _weights(
        self, points: Array, active: np.ndarray, scale: float
    ) -> tuple[sparse.csr_array, Array]:
        distance, node = nearest(self._nodes, points)
        on_node = distance <= (0.2 * self.spacing if self.route == "lattice" else 0.0)
        design = indicators(np.where(on_node & active, node, -1), self.prior.size)
        left = np.zeros(len(points))
        between = np.flatnonzero(~on_node & active)
        if between.size:
            weights, left[between] = self._krige(points[between], scale)
            design += indicators(between, len(points)).T @ weights
        return design, left

    def _krige(self, points: Array, scale: float) -> tuple[sparse.csr_array, Array]:
        if isinstance(self.prior, ExactField) and len(points) * self.prior.size <= _MOST_WEIGHTS:
            return self.prior.krige(points, scale)
        count = min(NEIGHBOURS[self.term.kind] + 5, self.prior.size)
        nodes = nearest(self._nodes, points, range(1, count + 1))[1]
        return krige(self.term.kind, points, self.prior.locations, nodes, scale)

    @cached_property
    def _nodes(self) -> KDTree:
        return KDTree(self.prior.locations)


def _route(term: Field, sites: Array) -> tuple[str, ExactField | LatticeField | NeighbourField]:
    if term.solver == "exact" or (term.solver == "auto" and len(sites) <= EXACT_UP_TO):
        return _allowed("exact", sites), ExactField(term.kind, sites)
    if term.kind == "matern" and (lattice := find_lattice(sites)):
        return _allowed("lattice", sites), LatticeField(lattice)
    return _allowed("nearest neighbours", sites), NeighbourField(term.kind, sites)


def _allowed(route: str, sites: Array) -> str:
    most = MOST_SITES[route]
    if len(sites) > most:
        coarser = f"a grid whose cells are {np.ceil(np.sqrt(len(sites) / most)):.0f} times as wide"
        remedy = "--solver sparse" if route == "exact" else coarser
        raise InputError(
            f"The field has {len(sites):,} distinct places, and its {route} route takes at most "
            f"{most:,}. Use {remedy}."
        )
    return route
