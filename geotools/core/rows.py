"""The count of rows read, used and left out, which every summary carries."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass
class Rows:
    """How many rows were read, and why some were left out."""

    read: int = 0
    dropped: dict[str, int] = field(default_factory=dict)

    @property
    def used(self) -> int:
        return self.read - sum(self.dropped.values())

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(self.read + other.read, dict(Counter(self.dropped) + Counter(other.dropped)))

    def drop(self, reason: str, count: int) -> None:
        """Count rows as left out."""
        if count:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(count)

    def keep(self, faults: Mapping[str, ArrayLike]) -> NDArray[np.bool_]:
        """Return which rows have no fault, counting each other row under its first one.

        >>> rows = Rows(3)
        >>> rows.keep({"no date": [True, False, False], "no place": [True, True, False]})
        array([False, False,  True])
        >>> rows.as_dict()
        {'read': 3, 'used': 1, 'dropped': {'no date': 1, 'no place': 1}}
        """
        kept: Any = True
        for reason, fault in faults.items():
            faulty = np.asarray(fault, dtype=bool)
            self.drop(reason, int(np.count_nonzero(kept & faulty)))
            kept = kept & ~faulty
        return kept

    def reasons(self) -> str:
        """Return the rows left out as words, for a message."""
        return "; ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())

    def as_dict(self) -> dict[str, Any]:
        return {"read": self.read, "used": self.used, "dropped": dict(self.dropped)}
