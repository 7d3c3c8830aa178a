"""The ``fuse-surveys`` tool."""

import pandas as pd

from geotools.core.ground import ground_crs
from geotools.gis.cell_tables import read_cells
from geotools.publish.result import Result
from geotools.richness.fusion import fuse, survey_roles
from geotools.richness.spec import FuseSurveys
from geotools.richness.tools.model_inputs import (
    counting_of,
    place_frame,
    roles_of,
    settings_of,
    visit_frame,
)
from geotools.richness.tools.richness_map import map_result
from geotools.richness.tools.saved_models import RichnessModel, with_model


def run(options: FuseSurveys) -> Result:
    roles = roles_of(options)
    cells = read_cells(options.cells, "the cells", options)
    crs = ground_crs(cells.frame)
    citizen = read_cells(options.citizen, "the citizens' visits", options, cells)
    survey = read_cells(options.survey, "the survey", options, cells)
    shared = survey_roles(roles, bool(roles.time and survey.find(roles.time)))
    citizen_frame = visit_frame(citizen, cells, crs, roles, options)
    survey_frame = visit_frame(survey, cells, crs, shared, options, like=citizen_frame)
    mapped = fuse(
        citizen_frame,
        survey_frame,
        citizen.rows() + survey.rows(),
        place_frame(
            cells, crs, roles, pd.concat([citizen_frame, survey_frame]), settings_of(options)
        ),
        roles,
        counting_of(options),
        settings_of(options),
    )
    model = RichnessModel.of(mapped, crs, "fuse-surveys")
    return with_model(map_result(cells, mapped, options.prefix), model, options.model)
