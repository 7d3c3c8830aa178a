"""Read which species were found on which checklists."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geotools.core.errors import InputError
from geotools.core.rows import Rows
from geotools.declare.param import Source
from geotools.observers.read.checklists import Checklists
from geotools.observers.read.columns import CHECKLIST, DETECTION, EBIRD_IDS, OWN_IDS
from geotools.records.read.roles import SCIENTIFIC_NAMES
from geotools.records.read.status import ABSENT
from geotools.records.read.verdicts import verdict_of
from geotools.tables.headers import header_key
from geotools.tables.reading import read_table
from geotools.tables.roles import assign_roles
from geotools.tables.table import Table
from geotools.tables.taxon_columns import whole_names
from geotools.tables.taxon_names import bare_name, is_nothing, species_names


@dataclass(frozen=True)
class Detections:
    """Each row's ``checklist`` and ``species``. ``found`` marks the rows that are detections."""

    table: Table
    pairs: pd.DataFrame
    found: np.ndarray
    rows: Rows


def read_detections(source: Source, options: object) -> Detections:
    """Read detections. The zeros of a zero-filled table are no detections."""
    table = read_table(source, "the detections")
    # auk adds a checklist_id to what it has rolled up.
    if table.find("taxonomic_order") and table.find(*EBIRD_IDS) and not table.find(*OWN_IDS):
        raise InputError(
            f"{table.name} is a raw eBird download, with hybrids, 'sp.' records and incomplete "
            "lists. Run import-ebird, and give its --detections."
        )
    columns = assign_roles(table, [CHECKLIST, *DETECTION], options)
    written = whole_names(table, columns["species"])
    names = _species(written, header_key(columns["species"]) in map(header_key, SCIENTIFIC_NAMES))
    pairs = pd.DataFrame({"checklist": table.text(columns["checklist"]), "species": names})
    absent, rejected = np.zeros((2, len(table)), bool)
    if count := columns.get("count"):
        absent |= table.numbers(count, junk_is_blank=True) == 0
    if found := columns.get("detected"):
        absent |= ~table.flags(found).fillna(True).to_numpy(bool)
    if presence := columns.get("presence"):
        absent |= table.text(presence).str.fullmatch(ABSENT, case=False).to_numpy(bool)
    if verdict := columns.get("verdict"):
        words = table.text(verdict)
        rejected |= words.isin([w for w in words.dropna().unique() if verdict_of(w) == "rejected"])
    rows = table.rows()
    kept = rows.keep(
        {
            "with no checklist id": pairs["checklist"].isna(),
            "with no species": written.isna(),
            "stating an absence": absent,
            "rejected by a validator": rejected,
            "not identified to species": names.isna(),
        }
    )
    if not kept.any():
        raise InputError(f"{table.name} has no detections: {rows.reasons() or 'it has no rows'}.")
    return Detections(table, pairs, kept, rows)


def _species(written: pd.Series, is_scientific: bool) -> pd.Series:
    """Return each row's species. In a table that is mostly of genera or families, those count."""
    codes, distinct = pd.factorize(written)
    names = species_names(distinct.tolist(), is_scientific)
    groups = [None if is_nothing(name) else bare_name(name) for name in distinct]
    if 2 * sum(map(bool, names)) < sum(map(bool, groups)):
        names = groups
    spellings: dict[str, str] = {}
    names = [name and spellings.setdefault(name.casefold(), name) for name in names]
    return pd.Series(pd.array(names, dtype="str").take(codes, allow_fill=True), written.index)


def read_pairs(source: Source, options: object, lists: pd.DataFrame) -> tuple[pd.DataFrame, Rows]:
    """Return the distinct pairs of ``list``, a label of these lists, and ``species``."""
    detections = read_detections(source, options)
    found, rows = detections.pairs[detections.found], detections.rows
    ids = pa.array(lists["checklist"].astype("str"))
    position = pc.index_in(pa.array(found["checklist"]), ids).fill_null(-1).to_numpy()
    species = pd.Categorical(found["species"])
    again = pd.Index(position * np.int64(len(species.categories)) + species.codes).duplicated()
    kept = rows.keep({"on a list that is not used": position < 0, "repeating another row": again})
    if not kept.any():
        raise InputError(
            f"No detection of {detections.table.name} is on these checklists: its ids are like "
            f"{found['checklist'].iloc[0]!r}, theirs like {lists['checklist'].iloc[0]!r}."
        )
    species = species[kept].remove_unused_categories()
    return pd.DataFrame({"list": lists.index[position[kept]], "species": species}), rows


def covered_lists(
    source: Checklists, lists: pd.DataFrame, pairs: pd.DataFrame, rows: Rows
) -> pd.DataFrame:
    """Return the lists that ``read_pairs``' detections cover, and count the others in ``rows``."""
    lacking = lacking_detections(source, pairs["list"].value_counts().reindex(lists.index))
    return lists[rows.keep({"missing from the detections": lacking})]


def lacking_detections(source: Checklists, found: pd.Series) -> pd.Series:
    """Mark the lists that have species but no detection, where the others have all of theirs.

    The detections then cover only some lists, and the rest must not count as absences. ``found``
    is the number of species detected on some of the table's lists, NaN for none.
    """
    stated = pd.Series(source.lengths()[found.index], found.index)
    whole = (found == stated)[found.notna()].mean() > 0.9 and found.mean() >= 2
    return found.isna() & (stated > 0) & whole
