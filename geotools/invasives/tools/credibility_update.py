"""``credibility-update``: put new sightings and changed verdicts into a model, and score them."""

from pathlib import Path

import numpy as np
import pandas as pd

from geotools.core.blas import one_thread
from geotools.core.errors import InputError
from geotools.invasives.checks import withdrawal_check
from geotools.invasives.read.ids import refuse_renamed
from geotools.invasives.read.model_file import SavedModel, amend_model, read_model
from geotools.invasives.read.sightings import read_sightings
from geotools.invasives.spec import CredibilityUpdate
from geotools.invasives.tools.triage_result import triage_result
from geotools.publish.result import Result


@one_thread
def run(options: CredibilityUpdate) -> Result:
    old = read_model(options.model)
    source = read_sightings(options, old.scheme, old.model.sightings)
    if len(source.table) and not len(source.sightings):
        raise InputError(
            f"No row of {source.table.name} has a usable position or the id of a report in the "
            "model. Name the right columns with --id-field, or --x-field and --y-field."
        )
    rows = old.model.sightings.rows_of(source.sightings.key)
    new = rows < 0
    refuse_renamed(
        source.table.name, source.ids[new], source.sightings[new], old.ids, old.model.sightings
    )
    before, after = old.model.sightings[rows[~new]], source.sightings[~new]
    differs = new.copy()
    differs[~new] = after.differs(before)
    news = source.sightings[differs]
    ids = pd.concat([old.ids, source.ids[new]], ignore_index=True)
    saved = SavedModel(old.model.updated(news), ids, source.scheme)

    result = triage_result(options, source, saved)
    added, changed = np.count_nonzero(new), np.count_nonzero(differs & ~new)
    result.summary["update"] = {"added": added, "changed": changed, "same": np.sum(~differs)}
    result.notes.append(f"The model gained {added:,} reports, and {changed:,} were changed.")
    result.checks.append(withdrawal_check(before, after))
    result.outputs["updated"] = saved
    if isinstance(options.model, Path) and options.updated is None:
        result.commit = lambda: amend_model(options.model, source.ids[differs], news, saved.scheme)
    return result
