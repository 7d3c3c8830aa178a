"""Leave out the rows that are no sighting in the wild: absences, rejections, captives."""

import re

import numpy as np
from numpy.typing import NDArray

from geotools.core.errors import InputError, listing
from geotools.records.read.status import ABSENT, PLAINLY_ABSENT
from geotools.records.read.values import Values
from geotools.records.read.verdicts import verdict_of
from geotools.records.records import Records, spread
from geotools.records.spec import RecordOptions
from geotools.tables.table import FLAGS
from geotools.tables.text_values import name_key

# Whatever these say of a record, they do not reject it.
_LOOKED_AT = re.compile(
    r"(not (yet )?)?(verified|validated|checked|reviewed)\b.*|ok", re.IGNORECASE
)
_UNSURE = "uncertain|onzeker|false|f|0|no|n|nee"


def reject_non_sightings(
    records: Records, values: Values, none_found: NDArray[np.bool_], options: RecordOptions
) -> None:
    """``none_found`` marks the rows whose count or quantity says that nothing was there."""
    absent = values.matches("presence", ABSENT) | values.matches("any_status", PLAINLY_ABSENT)
    if values.matches("presence", "p").any():
        # Without a P beside it, an A may be "abundant".
        absent |= values.matches("presence", "a")
    # A specimen with a count of 0 was not counted.
    absent |= none_found & ~values.matches("presence", "(.*[/#])?present")
    records.reject("absence", absent | values.says_yes("absent"))
    if "occurrences" in records:
        records.frame["occurrences"] = records.frame["occurrences"].fillna(1)
        records.reject("absence", records["occurrences"] <= 0)
    rejected, accepted = _verdicts(records, values, options)
    records.reject("rejected by a validator", rejected | values.says_yes("rejected"))
    records.reject("doubted by its observer", values.matches("certainty", _UNSURE) & ~accepted)
    records.reject("fossil", values.matches("basis", "fossil.?specimen"))
    records.reject(
        "captive",
        values.is_true("captive")
        | values.matches("basis", "living.?specimen")
        | values.matches("establishment", "captive|cultivated|managed"),
    )


def _verdicts(
    records: Records, values: Values, options: RecordOptions
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return the rows that a validator rejected, and those that one accepted."""
    rejected, accepted = np.zeros((2, values.rows), bool)
    export = values.layout.export
    own = set(map(name_key, [*options.reject_words, *(export.rejected if export else ())]))
    if options.verdict_field and not options.reject_words:
        own |= {word for word, is_yes in FLAGS.items() if not is_yes}
    roles = [role for role in ("verdict", "any_status") if role in values.columns]
    if options.reject_words and not roles:
        raise InputError("--reject-words needs a column of verdicts. Name it with --verdict-field.")
    for role in roles:
        column = values.columns[role]
        listed = own if role == roles[0] and (role == "verdict" or options.reject_words) else ()
        words = column.categories.tolist()
        meanings = np.array(["rejected" if name_key(w) in listed else verdict_of(w) for w in words])
        rejected |= spread(column, meanings == "rejected", False)
        accepted |= spread(column, meanings == "accepted", False)
        if role == "verdict" and not options.reject_words:
            unknown = [word for word, meaning in zip(words, meanings, strict=True) if not meaning]
            _settle_unknown(records, values, unknown)
    return rejected, accepted


def _settle_unknown(records: Records, values: Values, words: list[str]) -> None:
    """A portal passes on the free text of thousands of publishers, so that cannot stop a run."""
    words = [w for w in words if not _LOOKED_AT.fullmatch(w) and not FLAGS.get(name_key(w))]
    if not words:
        return
    doubt = f"the meaning of {listing(words)} in {values.layout.columns['verdict']!r} is not known"
    remedy = "List those that reject a record under --reject-words"
    if values.layout.export is None:
        raise InputError(f"In {records.name}, {doubt}. {remedy}, or give --verdict-field none.")
    records.notes.append(f"Records are kept where {doubt}. {remedy}.")
