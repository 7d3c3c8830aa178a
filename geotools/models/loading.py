"""Open a saved model of any kind."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from geotools.core.errors import InputError
from geotools.declare.tool import TOOLS

# A saved model may hold any term, so each must be imported before a file is read.
from geotools.models import slopes, splines, walks  # noqa: F401
from geotools.models.interface import Model
from geotools.models.model_file import read_model
from geotools.models.occupancy.interface import OccupancyModel


def load(path: str | os.PathLike[str]) -> Model | OccupancyModel:
    """Open a saved model. Nothing in the file is run, and nothing is fitted again."""
    file = Path(path).expanduser()
    try:
        content = read_model(file)
        if tool := content.get("tool"):
            import_module(TOOLS[tool].module)
        kinds: list[Any] = [Model, OccupancyModel, *Model.__subclasses__()]
        model = {kind.__name__: kind for kind in kinds}[content["class"]].restored(content)
        # An estimate that cannot be shown is a fault of the file, to be told now.
        repr(model)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{file.name} cannot be read: {error}.") from error
    except Exception as error:
        # A file can be wrong in more ways than could be listed.
        raise InputError(
            f"{file.name} is damaged, or was changed after it was saved. Copy it again, or fit "
            "the model again."
        ) from error
    return model
