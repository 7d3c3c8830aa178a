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
from geotools.richness.forecast import Part

# Probes estimate every place's gain, and the gains of a shortlist are then worked out exactly.
_PROBES, _SHORTLIST = 256, 16


@one_thread
def choose_sites(richness: RichnessMap, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return ``rank`` and ``gain`` under the index of the chosen places, best first.

    ``gain`` is the share of the map's summed variance that the visit removes, after those before.
    A place counts in that sum by its share in the area.
    """
    places = richness.forecast.places
    order = np.lexsort(places[[X, Y]].to_numpy().T)
    index, inside = places.index[order], richness.inside
    # Only a full list tells of the count, and only a visit inside the area tells of anything.
    seen = [inside * richness.forecast.full, inside]
    parts = [
        _Part(part, places.iloc[order], order, inside * slope**2, chance, rng)
        for (part, slope), chance in zip(richness.forecast.slopes(), seen, strict=False)
    ]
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

    The variance of a place's η has this ``weight`` in the sum, and a visit tells of it with the
    chance ``seen``. Both are in the forecast's order, from which ``rows`` picks the places.
    """

    def __init__(
        self,
        part: Part,
        places: pd.DataFrame,
        rows: Indices,
        weight: Array,
        seen: Array,
        rng: np.random.Generator,
    ) -> None:
        fit, eta = part.model.fit, part.expected.predictor.take(rows)
        self.weight, self.variance = weight[rows], eta.variance
        self._covariance = JointCovariance(fit, places, part.model.fields, eta.jacobian)
        # A visit measures η with this variance: the count's own, carried back through the link.
        # Its observer and season add to the count's.
        spread = part.shifts.variance
        counts, step = fit.counts[0], 0.01
        slope = (counts.mean(eta.mean + step, spread) - counts.mean(eta.mean, spread)) / step
        self._noise = counts.variance(eta.mean, spread) / np.maximum(slope**2 * seen[rows], 1e-30)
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


def _probes(points: Array, weight: Array, rng: np.random.Generator) -> sparse.csr_array:
    """Return P with PP' = diag(w) on average, so that row i of CP has the squares Σⱼ wⱼ Cᵢⱼ².

    Places that share a probe lie far apart and have random signs, so they hardly interfere.
    """
    probe = np.argsort(KDTree(points).indices) % _PROBES
    return indicators(probe, probe.max() + 1, np.sqrt(weight) * rng.choice([-1, 1], len(weight)))
