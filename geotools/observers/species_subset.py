"""Tell whether an eBird download was cut to some species, which the file itself does not say."""

from typing import Literal

import numpy as np
import pandas as pd

from geotools.observers.download import Sightings, Taxon
from geotools.observers.taxa import species_of

Extent = Literal["whole", "doubtful", "cut"]
# Fifty complete lists from one garden hold more.
_FEWEST_SPECIES = 15
# A longer step between record numbers leads to a record that was added to the list later.
_LONGEST_GAP = 5
_ENOUGH_STEPS = 30
# The share of steps with a gap is 0.003 in a whole download, and 0.4 with half its species.
_DOUBTFUL_GAPS, _TELLING_GAPS = 0.03, 0.2


def judge_extent(sightings: Sightings, taxa: list[Taxon], numbered: pd.DataFrame) -> Extent:
    """Judge by gaps in the lists, by too few or too select species, and by too short lists."""
    gaps, has_rarities = gap_share(numbered), _has_rarities(sightings)
    lengths = sightings.lengths[sightings.lists["complete"]]
    signs = [
        gaps >= _TELLING_GAPS,
        _lacks_uncertain_records(taxa) and not has_rarities,
        len(lengths) >= 50 and len(sightings.species) < _FEWEST_SPECIES,
        len(lengths) and (lengths.mean() < 2 or np.mean(lengths == 0) > 0.2),
    ]
    if any(signs):
        return "cut"
    return "doubtful" if gaps >= _DOUBTFUL_GAPS or not has_rarities else "whole"


def gap_share(numbered: pd.DataFrame) -> float:
    """Return how often a few ``record`` numbers are missing between two of one list's ``serial``.

    eBird numbers a list's records in one run, so a record that was taken out leaves a gap.
    The share is NaN where there are too few numbers to tell.
    """
    steps = numbered.sort_values("record").groupby("serial")["record"].diff()
    steps = steps[steps.between(1, _LONGEST_GAP)]
    return float((steps > 1).mean()) if len(steps) >= _ENOUGH_STEPS else np.nan


def _has_rarities(sightings: Sightings) -> bool:
    """Many lists of a whole avifauna have some species just once or twice."""
    lists_with = np.bincount(sightings.counts.indices, minlength=len(sightings.species))
    return len(sightings.lists) < 100 or bool((lists_with <= 2).any())


def _lacks_uncertain_records(taxa: list[Taxon]) -> bool:
    """Tell whether there are subspecies but no "sp.", slash or hybrid: a cut by species does that.

    A file with no subspecies either may only have been rolled up.
    """
    identified = all(species_of(name, rank) for name, _, rank in taxa)
    return identified and any(subspecies for _, subspecies, _ in taxa)
