"""``credibility-backtest``: how each score would have done, had it been used each morning."""

import numpy as np
import pandas as pd

from geotools.core.errors import InputError
from geotools.invasives.backtest import SCORES, replay
from geotools.invasives.checks import replay_check
from geotools.invasives.globe import Array
from geotools.invasives.metrics import METRICS, Ranking, calibration, resampled_metrics
from geotools.invasives.reports import CONFIRMED, REJECTED
from geotools.latent.threads import one_thread
from geotools.publish.reports.credibility_backtest import backtest_report
from geotools.specs.invasives import CredibilityBacktest
from geotools.tools.report_fitting import read_for_fitting
from geotools.tools.result import Result


@one_thread
def run(options: CredibilityBacktest) -> Result:
    source, settings = read_for_fitting(options)
    arrived = source.reports.arrived
    faults = {
        "with no usable date": np.isnan(arrived),
        # These would all meet a model that has learned nothing.
        "submitted before --since": arrived < (settings.since or -np.inf),
    }
    reports = source.reports[source.rows.keep(faults)]
    confirmed, rejected = reports.count(CONFIRMED), reports.count(REJECTED)
    if not confirmed or not rejected:
        raise InputError(
            f"A replay needs both confirmed and rejected reports with dates; {source.table.name} "
            f"has {confirmed:,} and {rejected:,}. See --status-field and --submission-field."
        )
    scored = replay(reports, settings, options.verdict_delay, options.clusters, options.seed)
    real, days = scored["confirmed"].to_numpy(), scored["day"].to_numpy()
    rankings = {score: Ranking.by(scored[score].to_numpy(), real) for score in SCORES}
    estimates = np.array([ranking.metrics() for ranking in rankings.values()])
    samples = resampled_metrics(list(rankings.values()), days, options.seed)
    table = _with_intervals(list(SCORES), estimates, samples)
    gain = estimates[-1] - estimates[:-1], samples[:, -1:] - samples[:, :-1]
    gains = _with_intervals(list(SCORES[:-1]), *gain)
    classes = calibration(scored["probability"].to_numpy(), real, days)
    notes = list(source.notes)
    if unsent := np.count_nonzero(np.isnan(reports.submitted)):
        notes.append(
            f"{unsent:,} reports have no submission date and are replayed by their detection "
            "date, which flatters the scores if they came later. See --submission-field."
        )
    return Result(
        table,
        source.rows,
        lambda: backtest_report(table, gains, rankings, classes, days, options.verdict_delay),
        summary={
            "confirmed": confirmed,
            "rejected": rejected,
            "scores": table,
            "gain_of_probability_over": gains,
            "calibration": classes,
        },
        checks=[replay_check(confirmed)],
        notes=notes,
    )


def _with_intervals(scores: list[str], estimates: Array, samples: Array) -> pd.DataFrame:
    lower, upper = np.quantile(samples, [0.025, 0.975], axis=0)
    columns = {
        metric + suffix: values[:, position]
        for position, metric in enumerate(METRICS)
        for suffix, values in (("", estimates), ("_lower", lower), ("_upper", upper))
    }
    return pd.DataFrame({"score": scores, **columns})
