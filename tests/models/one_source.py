"""The engine's fit for rows that all have one family."""

from geotools.models.model import fit_sources
from geotools.models.priors import NO_PRIORS
from geotools.models.sources import Source


def fit_model(frame, response, family, terms, nugget=False, priors=NO_PRIORS):
    return fit_sources(frame, response, [Source(slice(None), family, nugget)], terms, priors=priors)
