"""Keep the names of groups, who are often people, out of a saved model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geotools.models.expressions import labels
from geotools.models.fitted import KeptFit
from geotools.models.terms import Grouped, Term


@dataclass(frozen=True)
class GroupKeys:
    """For each column of groups, the hash of each one's name. It finds a group but names none."""

    salt: str
    hashes: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, frame: pd.DataFrame, columns: Sequence[str], response: np.ndarray) -> "GroupKeys":
        # Each model has its own salt, so that two files cannot be joined by their hashes.
        salt = hashlib.sha256(response.tobytes()).hexdigest()[:16]
        levels = {name: pd.Series(pd.factorize(frame[name], sort=True)[1]) for name in columns}
        return cls(salt, {name: _hashed(salt, names) for name, names in levels.items()})

    def numbered(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return rows with the numbers of their groups in place of the names."""
        frame = frame.copy()
        for column in set(self.hashes) & set(frame):
            number = {key: _alias(place) for place, key in enumerate(self.hashes[column])}
            code, names = pd.factorize(frame[column])
            found = [number.get(key) for key in _hashed(self.salt, pd.Series(names))]
            frame[column] = np.array([*found, None], object)[code]
        return frame


def group_columns(terms: Sequence[Term]) -> list[str]:
    """Return the columns that name groups and do nothing else."""
    groups = dict.fromkeys(term.column for term in terms if isinstance(term, Grouped))
    others = {name for term in terms for name in term.reads[isinstance(term, Grouped) :]}
    return [name for name in groups if name not in others]


def without_names(fit: KeptFit) -> KeptFit:
    """Return the fit with its groups numbered, in the same order."""
    frame = fit.snapshot.frame.copy()
    for column in group_columns(fit.snapshot.terms):
        code, levels = pd.factorize(frame[column], sort=True)
        frame[column] = np.array([*map(_alias, range(len(levels))), None], object)[code]
    return replace(fit, snapshot=replace(fit.snapshot, frame=frame))


def _alias(place: int) -> str:
    return f"group {place + 1:07}"


def _hashed(salt: str, names: pd.Series) -> list[str]:
    return [hashlib.sha256(f"{salt}{name}".encode()).hexdigest()[:16] for name in labels(names)]
