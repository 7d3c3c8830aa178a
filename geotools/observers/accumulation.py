"""Sample-based rarefaction and extrapolation of species richness (Chao et al. 2014).

Everything follows from a species' incidence: the number of samples in which it was found.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from geotools.core.diversity import missed_again, unseen_species
from geotools.models.fitted import Z95

METHODS = ("rarefaction", "observed", "extrapolation")
_RESAMPLES = 200
_FEWEST_FOR_LIMITS = 3
# A curve has a row for every number of samples up to here, and then thins out.
_EVERY_SIZE_UP_TO = 20_000
# The standard error changes slowly along the curve, so it is resampled at so many sizes only.
_ERROR_KNOTS = 80


class Surveys:
    """One or more surveys of so many samples, from a row of incidences for each."""

    def __init__(self, incidences: NDArray, samples: int) -> None:
        self.samples = samples
        # The incidences that occur, after 0, 1 and 2, and each survey's species with each.
        occurs = np.bincount(incidences.ravel("K"), minlength=3) > 0
        occurs[:3] = True
        self._values = np.flatnonzero(occurs)
        shape = len(incidences), len(self._values)
        cells = (occurs.cumsum() - 1)[incidences] + shape[1] * np.arange(shape[0])[:, None]
        self._tallies = np.bincount(cells.ravel("K"), minlength=shape[0] * shape[1]).reshape(shape)
        absent, self.once, self.twice = self._tallies.T[:3]
        self.seen = incidences.shape[1] - absent
        self.unseen = np.nan_to_num(unseen_species(self.once, self.twice, np.array(samples)))
        self.fading = missed_again(self.unseen, self.once, samples)

    def richness(self, sizes: NDArray) -> NDArray[np.float64]:
        """Return the species that each survey expects in each of the ascending sizes.

        Two samples share one species and have one each of their own, so either holds two:

        >>> Surveys(np.array([[2, 1, 1]]), samples=2).richness(np.array([1, 2]))
        array([[2., 3.]])
        """
        rarefied = self._tallies @ (1 - self._missed(sizes[sizes <= self.samples]))
        further = sizes[sizes > self.samples] - self.samples
        gained = self.unseen[:, None] * (1 - self.fading[:, None] ** further)
        return np.hstack([rarefied, self.seen[:, None] + gained])

    def coverage(self, sizes: NDArray) -> NDArray[np.float64]:
        """Return the first survey's sample coverage at each of the ascending sizes."""
        samples, detections = self.samples, self._values * self._tallies[0]
        if samples == 1 or not detections.any():
            return np.full(len(sizes), np.nan)
        fewer, more = sizes[sizes < samples], sizes[sizes >= samples]
        uncovered = (
            detections @ self._missed(fewer) * samples / (samples - fewer),
            self.once[0] * self.fading[0] ** (more - samples + 1),
        )
        return 1 - np.concatenate(uncovered) / detections.sum()

    def _missed(self, sizes: NDArray) -> NDArray[np.float64]:
        """The hypergeometric chance that a species of each incidence is in none of so many."""
        samples, without = self.samples, (self.samples - self._values)[:, None]
        # gammaln is infinite at 0, which gives the chance 0 where too few samples lack it.
        ways = gammaln(np.maximum(without, 0) + 1) - gammaln(np.maximum(without - sizes + 1, 0))
        return np.exp(ways - (gammaln(samples + 1) - gammaln(samples - sizes + 1)))


def total_richness(incidence: NDArray, samples: int) -> dict[str, float]:
    """Return Chao2 with its standard error and log-normal 95% interval.

    One sample gives no estimate. With two, or where no species is estimated to be missing, the
    formula's spread means nothing, and is NaN.
    """
    survey, k = Surveys(incidence[None], samples), (samples - 1) / samples
    seen, once, twice = len(incidence), survey.once.item(), survey.twice.item()
    unseen = survey.unseen.item()
    if unseen == 0 or samples < _FEWEST_FOR_LIMITS:
        estimate = seen + unseen if samples > 1 else np.nan
        return {"estimate": estimate, "se": np.nan, "lower": np.nan, "upper": np.nan}
    if twice:
        ratio = once / twice
        variance = twice * (k / 2 * ratio**2 + k**2 * ratio**3 + k**2 / 4 * ratio**4)
    else:
        variance = unseen + k**2 / 4 * (once * (2 * once - 1) ** 2 - once**4 / (seen + unseen))
    factor = np.exp(Z95 * np.sqrt(np.log1p(variance / unseen**2)))
    return {
        "estimate": seen + unseen,
        "se": np.sqrt(variance),
        "lower": seen + unseen / factor,
        "upper": seen + unseen * factor,
    }


def accumulation_curve(
    incidence: NDArray, samples: int, extrapolate: float, seed: int
) -> dict[str, NDArray]:
    """Return the expected richness and sample coverage, from 1 sample to a multiple of all.

    ``method`` is a position in ``METHODS``. One sample is not extrapolated. The limits are NaN
    where the samples are too few or too alike to show how samples vary.
    """
    survey = Surveys(incidence[None], samples)
    sizes = _sizes(samples, round(samples * extrapolate) if samples > 1 else 1)
    richness, knots = survey.richness(sizes)[0], _knots(sizes, samples)
    resampled = _resampled(np.sort(incidence), survey, np.random.default_rng(seed))
    error = np.interp(sizes, knots, resampled.richness(knots).std(axis=0, ddof=1))
    error[(error < 1e-9) | (samples < _FEWEST_FOR_LIMITS)] = np.nan
    return {
        "samples": sizes,
        "richness": richness,
        "lower": np.maximum(richness - Z95 * error, 0),
        "upper": richness + Z95 * error,
        "coverage": survey.coverage(sizes),
        "method": np.sign(sizes - samples) + 1,
    }


def _sizes(samples: int, last: int) -> NDArray[np.int_]:
    every = np.arange(1, min(last, _EVERY_SIZE_UP_TO) + 1)
    if last <= _EVERY_SIZE_UP_TO:
        return every
    return np.unique(np.r_[every, samples, np.linspace(every[-1], last, 1000).round().astype(int)])


def _knots(sizes: NDArray, samples: int) -> NDArray[np.int_]:
    if len(sizes) <= _ERROR_KNOTS:
        return sizes
    spaced = np.geomspace(1, sizes[-1], _ERROR_KNOTS), np.linspace(1, sizes[-1], _ERROR_KNOTS)
    return np.unique(np.r_[samples, *spaced].round().astype(int))


def _resampled(incidence: NDArray, survey: Surveys, rng: np.random.Generator) -> Surveys:
    """Survey again a community that holds the species seen and those estimated to be missing."""
    samples = survey.samples
    chance = incidence / samples
    if missing := int(np.ceil(survey.unseen[0])):
        # The chances of the species seen are too high, by what belongs to the missing ones.
        owed = survey.once[0] / samples * survey.fading[0]
        excess = chance * (1 - chance) ** samples
        chance = np.append(chance - owed * excess / excess.sum(), np.full(missing, owed / missing))
    # Species by species, since the generator prepares anew whenever the chance changes.
    drawn = rng.binomial(samples, np.clip(chance, 0, 1)[:, None], (len(chance), _RESAMPLES))
    return Surveys(drawn.T, samples)
