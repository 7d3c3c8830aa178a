"""The coefficients of the sighting probability in three kinds of simulated scheme: their priors.

These seeds helped to choose the method. ``invasives_study`` judges it on others.
"""

import numpy as np

from benchmarks.harness import record
from benchmarks.invasives_lattice import lattice_invasion
from benchmarks.invasives_study import as_sightings
from geotools.invasives.evidence import TERMS
from geotools.invasives.learner import Learner
from geotools.invasives.regression import fit_logistic
from geotools.invasives.sightings import CONFIRMED, Settings
from geotools.invasives.simulation import simulate_invasion


def invasions(seeds, least_visible, most_visible):
    visibilities = np.geomspace(least_visible, most_visible, len(seeds))
    for seed, visibility in zip(seeds, visibilities, strict=True):
        yield simulate_invasion(seed, visibility=visibility)


def pooled_coefficients(schemes):
    """Fit each regression to all the invasions at once.

    A fit to each invasion would take the luck of its few nests for a difference between schemes.
    """
    terms, confirmed = {"foresight": [], "hindsight": []}, []
    for invasion in schemes:
        learner = Learner.fit(as_sightings(invasion), Settings())
        evidence, examples = learner.evidence, learner.examples
        # Examples that were sampled would need an offset of their own.
        if not learner.offset:
            terms["foresight"].append(evidence.earlier_terms(examples, learner.on_arrival))
            terms["hindsight"].append(evidence.terms(examples, evidence.neighbours(examples)))
            confirmed.append(examples.verdict == CONFIRMED)
    vague = np.zeros(len(TERMS)), np.full(len(TERMS), np.sqrt(10))
    return {
        name: fit_logistic(np.vstack(rows), np.hstack(confirmed), *vague)[0].round(2).tolist()
        for name, rows in terms.items()
    }


if __name__ == "__main__":
    record(
        "invasives_prior",
        terms=TERMS,
        seldom_seen=pooled_coefficients(invasions(range(3000, 3240), 0.1, 0.35)),
        often_seen=pooled_coefficients(invasions(range(3300, 3400), 0.35, 2)),
        unwatched=pooled_coefficients(map(lattice_invasion, range(3400, 3500))),
    )
