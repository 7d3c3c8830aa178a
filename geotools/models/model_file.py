"""The file of a saved model: a zip of ``model.json`` and the NumPy arrays that it names.

Opening one runs nothing that it holds. Its JSON may name only the engine's own dataclasses, and
its arrays only numbers.
"""

import dataclasses
import hashlib
import io
import json
import math
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.rows import Rows
from geotools.core.version import __version__
from geotools.models.expressions import Call, Variable
from geotools.models.families import Family
from geotools.models.fitted import KeptFit
from geotools.models.priors import ParameterPrior, Priors
from geotools.models.recipe import Recipe, Span
from geotools.models.snapshot import Snapshot
from geotools.models.sources import Source
from geotools.models.terms import Term

FORMAT, VERSION = "geotools model", 1
_HEADER = "model.json"
_MOST_BYTES = 4 * 2**30
# These and the engine's subclasses of them are all that a file can ask for.
_KINDS = (
    *(Term, Family, ParameterPrior, Priors, Source, Snapshot, KeptFit),
    *(Recipe, Span, Call, Variable, Check, Rows),
)


def write_model(path: Path, content: Mapping[str, Any]) -> None:
    """Write plain values, arrays, frames and the engine's dataclasses, nested in any way.

    The file replaces any other only once it is whole.
    """
    arrays: dict[str, bytes] = {}
    header = {"format": FORMAT, "version": VERSION, "written_by": f"geotools {__version__}"}
    header |= {name: _encoded(value, arrays) for name, value in content.items()}
    text = json.dumps(header, indent=1, ensure_ascii=False, allow_nan=False)
    try:
        with tempfile.TemporaryDirectory(prefix=".geotools-", dir=path.parent) as folder:
            with zipfile.ZipFile(whole := Path(folder, "model"), "w") as archive:
                for name, data in {_HEADER: text.encode(), **arrays}.items():
                    # With no date of its own, the same model gives the same bytes.
                    archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 1)
            whole.replace(path)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}.") from error


def read_model(path: Path) -> dict[str, Any]:
    """Return what was written. A fault in a file that is ours may raise any exception."""
    if not path.is_file():
        raise InputError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}.")
    foreign = InputError(
        f"{path.name} is not a saved geotools model, or it is cut short. Give a file that a "
        "model's save() or a mapping tool wrote."
    )
    if not zipfile.is_zipfile(path):
        raise foreign
    with zipfile.ZipFile(path) as archive:
        if _HEADER not in archive.namelist():
            raise foreign
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise InputError(f"{path.name} unpacks to over 4 GB, which is the limit for a model.")
        header = json.loads(archive.read(_HEADER))
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise foreign
        if header["version"] > VERSION:
            raise InputError(
                f"{path.name} is in format {header['version']}, and geotools {__version__} reads "
                f"up to format {VERSION}. Upgrade geotools."
            )
        return _Decoder(archive).decoded(header)


def _kinds() -> dict[str, type]:
    kinds: list[Any] = list(_KINDS)
    for kind in kinds:
        kinds += [sub for sub in kind.__subclasses__() if sub.__module__.startswith("geotools.")]
    return {kind.__name__: kind for kind in kinds}


def _encoded(value: Any, arrays: dict[str, bytes]) -> Any:
    """Return JSON in which an object with the key "@" stands for something else."""
    match value:
        case np.generic():
            return _encoded(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"@": "float", "text": str(value)}
        case None | str() | int() | float():
            return value
        case list() | tuple():
            return [_encoded(item, arrays) for item in value]
        case Mapping() if all(isinstance(key, str) and key != "@" for key in value):
            return {key: _encoded(item, arrays) for key, item in value.items()}
        case np.ndarray():
            np.save(buffer := io.BytesIO(), value, allow_pickle=False)
            # Named by its content, so that fits of the same rows share them.
            name = f"arrays/{hashlib.sha256(buffer.getbuffer()).hexdigest()[:20]}.npy"
            arrays[name] = buffer.getvalue()
            return {"@": "array", "file": name}
    kind, parts = _taken_apart(value)
    return {"@": kind} | {name: _encoded(part, arrays) for name, part in parts.items()}


def _taken_apart(value: Any) -> tuple[str, dict[str, Any]]:
    match value:
        case Mapping():
            return "dict", {"items": list(value.items())}
        case slice():
            return "slice", {"start": value.start, "stop": value.stop}
        case pd.DataFrame():
            return "frame", {"rows": len(value), "columns": dict(value.items())}
        case pd.Series() if isinstance(value.dtype, np.dtype) and value.dtype != object:
            return "column", {"values": value.to_numpy()}
        case pd.Series() if pd.api.types.is_numeric_dtype(value):
            return "column", {"values": value.to_numpy(float, na_value=np.nan)}
        case pd.Series():
            # A categorical column's order decides that of the groups and classes.
            ordered = value.astype("category").cat.remove_unused_categories().cat
            levels, is_text = ordered.categories.tolist(), value.dtype != "category"
            return "labels", {"codes": ordered.codes.to_numpy(), "levels": levels, "text": is_text}
    kind = type(value)
    if _kinds().get(kind.__name__) is not kind:
        raise TypeError(f"A model's file cannot hold a {kind.__name__}.")
    if not dataclasses.is_dataclass(value):
        return kind.__name__, vars(value)
    given = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
    return kind.__name__, {field.name: part for field, part in given if part is not field.default}


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._kinds = archive, _kinds()

    def decoded(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decoded(item) for item in value]
        if not isinstance(value, dict):
            return value
        parts = {name: self.decoded(part) for name, part in value.items()}
        match kind := parts.pop("@", None):
            case None:
                return parts
            case "float":
                return float(parts["text"])
            case "array":
                return np.load(io.BytesIO(self._archive.read(parts["file"])), allow_pickle=False)
            case "dict":
                return dict(parts["items"])
            case "slice":
                return slice(parts["start"], parts["stop"])
            case "frame":
                return pd.DataFrame(parts["columns"], pd.RangeIndex(parts["rows"]))
            case "column":
                return pd.Series(parts["values"])
            case "labels":
                labels = pd.Series(pd.Categorical.from_codes(parts["codes"], parts["levels"]))
                return labels.astype(object).infer_objects() if parts["text"] else labels
        return self._kinds[kind](**parts)
