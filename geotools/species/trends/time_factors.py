"""Trends from Frescalo's time factors, for records that tell only the year or the period."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geotools.models.fitted import Z95
from geotools.models.hyper import Array
from geotools.species.frescalo import ExpectedCounts, local_frequencies, neighbourhoods
from geotools.species.trends.periods import History
from geotools.species.trends.series import Series, growth_rate

# On the log factor's level, and on its change from the first period to the last. They keep both
# finite for a species that was recorded in one period only, or at every site.
_PRIOR_PRECISION = np.diag([10.0**-2, 3.0**-2])
# The smoothed factor lies halfway between the trend and a period's own at this many records.
_SMOOTHING_RECORDS = 3.0


@dataclass(frozen=True)
class TimeFactors:
    history: History
    # Species by sites, and periods by sites.
    frequency: Array
    effort: Array

    def __call__(self, species: int) -> Series:
        counts = ExpectedCounts(self.frequency[species], self.effort)
        observed = counts.observed(*self.history.seasons_listing(species))
        factor, factor_sd = counts.time_factors(observed)
        years, rate = self.history.years, counts.thorough_rate

        def chances(factors: Array) -> Array:
            return -np.expm1(-np.outer(factors, rate))

        elapsed = (years - years.mean()) / np.ptp(years)
        line, covariance = _log_linear(counts, observed, elapsed)
        trend = np.exp(line[0] + line[1] * elapsed)
        on_trend = chances(trend)
        slope, gradient = growth_rate(years, on_trend.mean(axis=1))
        rise = trend * ((1 - on_trend) @ rate) / len(rate)
        expected, _, variance = counts.at(trend)
        # Score limits for a count whose variance is a fixed multiple of its mean.
        unit = Z95**2 * variance / expected.clip(1e-12)
        reach = np.sqrt(unit * observed + unit**2 / 4)
        limits = [counts.factors(observed + unit / 2 + side * reach) for side in (-1, 1)]
        occupancy, lower, upper = (chances(each).mean(axis=1) for each in (factor, *limits))
        index = {"occupancy": occupancy, "lower": lower, "upper": upper}
        ratio = (observed + _SMOOTHING_RECORDS) / (expected + _SMOOTHING_RECORDS)
        change = on_trend[-1] - on_trend[0]
        return Series(
            slope,
            float(abs(gradient @ (rise * elapsed)) * np.sqrt(covariance[1, 1])),
            index | {"time_factor": factor, "time_factor_sd": factor_sd},
            chances(trend * ratio).mean(axis=1),
            change.clip(0),
            (-change).clip(0),
            on_trend[-1].copy(),
        )


def _log_linear(counts: ExpectedCounts, observed: Array, elapsed: Array) -> tuple[Array, Array]:
    """Fit a line to the log factors by quasi-likelihood, which takes zeros and uneven effort.

    The covariance grows where the periods scatter more than chance allows.
    """
    columns, line = np.column_stack([np.ones(len(elapsed)), elapsed]), np.zeros(2)
    for _ in range(50):
        factor = np.exp(columns @ line)
        expected, slope, variance = counts.at(factor)
        jacobian, precision = columns.T * slope * factor, 1 / (variance + 1e-9)
        covariance = np.linalg.inv((jacobian * precision) @ jacobian.T + _PRIOR_PRECISION)
        step = covariance @ (
            jacobian @ (precision * (observed - expected)) - _PRIOR_PRECISION @ line
        )
        if np.abs(step).max() < 1e-3:
            break
        line = line + step / max(1, np.abs(step).max())
    spare = np.count_nonzero(variance) - 2
    dispersion = precision @ (observed - expected) ** 2 / spare if spare > 0 else 1
    return line, covariance * max(dispersion, 1)


def frescalo_model(history: History, neighbours: Array | sparse.csr_array) -> TimeFactors:
    """Find each site's frequencies and effort.

    ``neighbours`` is the sites' centres, or the user's weights. Those may go on to further sites,
    at which nothing was recorded.
    """
    sites, listed = len(history.cells), history.visits.listed.tocoo()
    shape = (len(history.season_site), listed.shape[1])
    in_season = sparse.csr_array((listed.data, (history.season[listed.row], listed.col)), shape)
    season, species = in_season.nonzero()
    site, period = history.season_site[season], history.season_period[season]
    recorded = np.zeros((neighbours.shape[0], shape[1]), bool)
    recorded[site, species] = True
    weights = neighbours if sparse.issparse(neighbours) else neighbourhoods(neighbours, recorded)
    local = local_frequencies(recorded, weights)
    effort = local.effort(site, period, species)
    return TimeFactors(history, local.frequency[:sites].T.copy(), effort[:, :sites])
