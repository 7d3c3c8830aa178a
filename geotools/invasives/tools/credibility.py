"""``credibility``: fit a model to the sightings, and score and rank them."""

from geotools.invasives.checks import stray_check
from geotools.invasives.model import Model
from geotools.invasives.read.model_file import SavedModel
from geotools.invasives.spec import Credibility
from geotools.invasives.tools.model_inputs import cluster_notes, read_for_fitting, species_clusters
from geotools.invasives.tools.triage_result import triage_result
from geotools.publish.result import Result


def run(options: Credibility) -> Result:
    source, settings = read_for_fitting(options)
    models, ids = {}, {}
    for species, own_ids, sightings, clusters in species_clusters(options, source, settings):
        models[species], ids[species] = Model.fit(sightings, clusters.centres, settings), own_ids
    saved = SavedModel(models, ids, source.scheme)
    result = triage_result(options, source, saved)
    result.outputs["model"] = saved
    result.checks.append(stray_check(source.sightings))
    result.notes += cluster_notes(options, [len(own.hives.centres) for own in models.values()])
    return result
