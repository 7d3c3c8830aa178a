"""Where to go next: each time, the place whose visit most lowers the map's summed variance."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import blas
from scipy.spatial import KDTree

from geotools.core.blas import one_thread
from geotools.core.progress import track
from geotools.core.threads import slices
from geotools.models.covariance import JointCovariance
from geotools.models.hyper import Array, Indices
from geotools.models.terms import indicators
from geotools.richness.finished_map import RichnessMap
from geotools.richness.fitting import X, Y

# Probes estimate every place's gain, and the gains of a shortlist are then worked out exactly.
_PROBES, _SHORTLIST = 256, 16


@one_thread
def choose_sites(richness: RichnessMap, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return ``rank`` and ``gain`` under the index of the chosen places, best first.

    ``gain`` is the share of the map's summed variance that the visit removes, after those before.
    """
    points = richness.places[[X, Y]][richness.columns["richness"].notna()[richness.places.index]]
    index = points.index[np.lexsort(points.to_numpy().T)]
    parts = _parts(richness, index, rng)
    total = sum(part.weight @ part.variance for part in parts)
    chosen: list[int] = []
    gains = []
    for _ in track(range(min(count, len(index))), "Choosing sites"):
        estimate = np.sum([part.estimated_gains() for part in parts], axis=0)
        estimate[chosen] = -np.inf
        shortlist = np.argsort(-estimate, kind="stable")[
            : min(_SHORTLIST, len(index) - len(chosen))
        ]
        updates = {part: part.updates(shortlist) for part in parts}
        exact = np.sum([part.weight @ update**2 for part, update in updates.items()], axis=0)
        best = int(np.argmax(exact))
        for part, update in updates.items():
            part.visit(update[:, best])
        chosen.append(int(shortlist[best]))
        gains.append(exact[best] / total)
    return pd.DataFrame({"rank": np.arange(1, len(chosen) + 1), "gain": gains}, index[chosen])


class _Part:
    """One model's share of the map's variance, as visits are added.

    The map is its prediction times ``factor``, and a visit tells of it with the chance ``seen``.
    """

    def __init__(
        self,
        mapped: RichnessMap,
        index: pd.Index,
        rng: np.random.Generator,
        factor: Array | float = 1.0,
        seen: Array | float = 1.0,
    ) -> None:
        fit, eta = mapped.model.fit, mapped.expected.predictor
        rows = mapped.places.index.get_indexer(index)
        places, slope = mapped.places.iloc[rows], mapped.expected.slope[rows]
        self.weight, self.variance = (factor * slope) ** 2, eta.variance[rows]
        self._covariance = JointCovariance(fit, places, mapped.model.fields, eta.jacobian[rows])
        # A visit measures η with this variance: the count's own, carried back through the link.
        self._noise = fit.counts[0].variance(eta.mean[rows]) / slope**2 / seen
        self._probes = _probes(places[[X, Y]].to_numpy(), self.weight, rng)
        self._echoes = np.empty(self._probes.shape, order="F")
        for some in slices(self._probes.shape[1], 32):
            self._echoes[:, some] = self._covariance.times(self._probes[:, some].toarray())
        # The covariance after the visits so far is the first one less VV'.
        self._lowered = np.zeros((len(places), 0))

    def estimated_gains(self) -> Array:
        return np.einsum("ij,ij->i", self._echoes, self._echoes) / (self.variance + self._noise)

    def updates(self, shortlist: Indices) -> Array:
        """Return the column that a visit to each of these places would add to V."""
        columns = self._covariance.times(indicators(shortlist, len(self.weight)).T.toarray())
        columns -= self._lowered @ self._lowered[shortlist].T
        return columns / np.sqrt(columns[shortlist].diagonal() + self._noise[shortlist])

    def visit(self, update: Array) -> None:
        echo = update @ self._probes
        self._echoes = blas.dger(-1.0, update, echo, a=self._echoes, overwrite_a=True)
        self.variance = self.variance - update**2
        self._lowered = np.column_stack([self._lowered, update])


def _parts(richness: RichnessMap, index: pd.Index, rng: np.random.Generator) -> list[_Part]:
    if richness.chance is None:
        return [_Part(richness, index, rng)]
    chance = richness.chance.columns["richness"][index].to_numpy()
    excess = richness.expected.mean[richness.places.index.get_indexer(index)]
    return [_Part(richness, index, rng, chance, chance), _Part(richness.chance, index, rng, excess)]


def _probes(points: Array, weight: Array, rng: np.random.Generator) -> sparse.csr_array:
    """Return P with PP' = diag(w) on average, so that row i of CP has the squares Σⱼ wⱼ Cᵢⱼ².

    Places that share a probe lie far apart and have random signs, so they hardly interfere.
    """
    probe = np.argsort(KDTree(points).indices) % _PROBES
    return indicators(probe, probe.max() + 1, np.sqrt(weight) * rng.choice([-1, 1], len(weight)))
