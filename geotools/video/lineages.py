"""Where a label stands in the tree of life, and when it adds nothing to a video's richness."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.tables.taxon_names import is_species
from geotools.tables.text_values import name_key
from geotools.video.keys import PAIR, among

RANKS = ("class", "order", "family", "genus")
_CLASS, _ORDER, _FAMILY, _GENUS, _SPECIES = range(5)
_CLASSES = {"mammal": "mammalia", "bird": "aves", "reptile": "reptilia", "amphibian": "amphibia"}
_OTHER_CLASSES = ("actinopterygii", "chondrichthyes", "elasmobranchii", "insecta", "teleostei")
_ORDERS = re.compile(
    r"\w+iformes|\w*(artio|perisso)dactyla|carnivora|chiroptera|eulipotyphla|lagomorpha|primates"
    r"|rodentia|squamata|anura"
)
_SOME_SPECIES = re.compile(r"(.+?) \(?(?:spp?|spec|species|genus|indet|agg)\.?\)?")


@dataclass(frozen=True)
class Lineage:
    """A label, the position of its own rank, and its name at each of ``RANKS``; "" if unknown."""

    label: str
    rank: int
    names: tuple[str, ...]

    def may_hold(self, other: "Lineage") -> bool:
        """Tell whether an animal with this label could be of the other, finer one."""
        if self.rank >= other.rank:
            return False
        if self.rank == _GENUS:
            genus = self.names[_GENUS]
            return genus == other.names[_GENUS] or f" {genus} " in f" {other.label} "
        ranks = zip(self.names[: self.rank + 1], other.names, strict=False)
        return all(own == theirs or not (own and theirs) for own, theirs in ranks)


def lineage(label: str, ranks: Sequence[str] = (), scientific: bool = False) -> Lineage:
    """Return a label's lineage, from the label itself and any names that came with it.

    ``ranks`` follows ``RANKS``, and may end with an epithet, or with "" to say that there is none.
    A lone ``scientific`` word is no species.

    >>> deer = lineage("roe deer", ["Mammalia", "", "Cervidae", "Capreolus", "capreolus"])
    >>> [lineage(name).may_hold(deer) for name in ("Cervidae", "Canidae", "Capreolus sp.", "Roe")]
    [True, False, True, False]
    """
    key = name_key(label)
    rank, own = _rank_of(key, scientific)
    given = [name_key(name) for name in ranks]
    if len(given) > len(RANKS) and any(given):
        rank = max(at for at, name in enumerate(given) if name)
    elif own in given:
        rank = given.index(own)
    names = [own * (at == rank) for at in range(len(RANKS))]
    for at, name in enumerate(given[: len(RANKS)]):
        names[at] = name or names[at]
    return Lineage(key, rank, tuple(names))


def _rank_of(key: str, scientific: bool) -> tuple[int, str]:
    """Return the rank that a label shows, and its name at that rank if it has one."""
    some = _SOME_SPECIES.fullmatch(key)
    stem = some[1] if some else key
    if stem in (*_CLASSES, *_CLASSES.values(), *_OTHER_CLASSES):
        return _CLASS, _CLASSES.get(stem, stem)
    if _ORDERS.fullmatch(stem):
        return _ORDER, stem
    if re.fullmatch(r"\w+idae", stem):
        return _FAMILY, stem
    if not is_species(stem):
        return (_GENUS, stem.split()[0]) if "/" in stem and " " in stem else (_CLASS, "")
    return _GENUS if some or (scientific and " " not in stem) else _SPECIES, stem


def are_fall_backs(pairs: pd.DataFrame, lineages: Mapping[str, Lineage]) -> NDArray[np.bool_]:
    """Tell which rows of ``video`` and ``taxon`` may be a finer taxon of the same video."""
    known = pairs.loc[pairs["taxon"].isin(lineages), PAIR]
    taxa = known["taxon"].unique()
    coarse = [taxon for taxon in taxa if lineages[taxon].rank < _SPECIES]
    holds = [(a, b) for a in coarse for b in taxa if lineages[a].may_hold(lineages[b])]
    if not holds:
        return np.zeros(len(pairs), dtype=bool)
    covered = known.rename(columns={"taxon": "finer"}).merge(
        pd.DataFrame(holds, columns=["taxon", "finer"])
    )
    return among(pairs, covered, PAIR)
