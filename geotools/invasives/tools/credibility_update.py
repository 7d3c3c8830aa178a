"""``credibility-update``: put new sightings and changed verdicts into a model, and score them."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.invasives.checks import withdrawal_check
from geotools.invasives.globe import Mask
from geotools.invasives.model import Model
from geotools.invasives.read.ids import refuse_renamed
from geotools.invasives.read.model_file import SavedModel, amend_model, read_model
from geotools.invasives.read.sightings import SightingTable, read_sightings
from geotools.invasives.sightings import rows_by_species
from geotools.invasives.spec import CredibilityUpdate
from geotools.invasives.tools.triage_result import triage_result
from geotools.publish.result import Result


def run(options: CredibilityUpdate) -> Result:
    old = read_model(options.model)
    source = read_sightings(options, old)
    if len(source.table) and not len(source.sightings):
        raise InputError(
            f"No row of {source.table.name} has a usable position or the id of a report in the "
            "model. Name the right columns with --id-field, or --x-field and --y-field."
        )
    earlier, earlier_species = old.matching(source.sightings.key)
    rows = earlier.rows_of(source.sightings.key)
    new = rows < 0
    before, after = earlier[rows[~new]], source.sightings[~new]
    moved = np.zeros(len(rows), bool)
    moved[~new] = earlier_species.array[rows[~new]] != source.species.array[~new]
    differs = new | moved
    differs[~new] |= after.differs(before)
    saved = _with_news(_without(old, source.sightings.key[moved]), source, differs, new | moved)

    result = triage_result(options, source, saved)
    added, changed = np.count_nonzero(new), np.count_nonzero(differs & ~new)
    result.summary["update"] = {"added": added, "changed": changed, "same": np.sum(~differs)}
    result.notes.append(f"The model gained {added:,} reports, and {changed:,} were changed.")
    result.checks.append(withdrawal_check(before, after))
    result.outputs["updated"] = saved
    if isinstance(options.model, Path) and options.updated is None:
        news = source.ids[differs], source.species[differs], source.sightings[differs]
        result.commit = partial(amend_model, options.model, *news, saved.scheme)
    return result


def _without(saved: SavedModel, keys: NDArray[np.uint64]) -> SavedModel:
    """Take out the sightings that are now said to be of another species."""
    models, ids = dict(saved.models), dict(saved.ids)
    for species, model in saved.models.items() if len(keys) else ():
        stays = ~np.isin(model.sightings.key, keys)
        if not stays.all():
            models[species] = Model.fit(model.sightings[stays], model.hives.centres, model.settings)
            ids[species] = ids[species][stays].reset_index(drop=True)
    return SavedModel(models, ids, saved.scheme)


def _with_news(saved: SavedModel, source: SightingTable, differs: Mask, new: Mask) -> SavedModel:
    models, ids = dict(saved.models), dict(saved.ids)
    for species, rows in rows_by_species(source.species).items():
        added = rows[new[rows]]
        added_ids, arrivals = source.ids.take(added), source.sightings[added]
        if species not in models:
            models[species] = Model.fit(arrivals, np.empty((0, 2)), saved.settings)
            ids[species] = added_ids.reset_index(drop=True)
            continue
        model = models[species]
        refuse_renamed(source.table.name, added_ids, arrivals, ids[species], model.sightings)
        models[species] = model.updated(source.sightings[rows[differs[rows]]])
        ids[species] = pd.concat([ids[species], added_ids], ignore_index=True)
    held = sorted(species for species, own in ids.items() if len(own)) or list(ids)
    return SavedModel({s: models[s] for s in held}, {s: ids[s] for s in held}, source.scheme)
