"""Find a table between any titles and notes, and give each column a name of its own."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from geotools.core.errors import InputError

MAX_COLUMNS = 20_000
_LEADING_ROWS = 60
_TOTALS = ("total", "totals", "grandtotal", "totaal", "eindtotaal", "gesamt", "summe")
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[-+\d.,/: TZ]*")
# "Source: our survey", or "* Seen once".
_NOTE = re.compile(r"[^\W\d][\w ]*: |[*†‡#]")

Cells = Sequence[str]


def header_key(name: object) -> str:
    """Return a column name without its case, spaces and punctuation.

    >>> header_key(" Decimal_Latitude ")
    'decimallatitude'
    """
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def filled(row: Cells) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def is_blank(row: Cells) -> bool:
    return not any(map(str.strip, row))


def words(row: Cells) -> list[str]:
    """Return the cells that are neither blank, a number nor a date."""
    return [cell for cell in filled(row) if not _NUMBER_OR_DATE.fullmatch(cell)]


def is_total(row: Cells) -> bool:
    """Say whether a row is the sums that people put under a table.

    >>> is_total(["", "Total:", "12"]), is_total(["Total", "Radula", "12"])
    (True, False)
    """
    labels = words(row)
    return len(labels) == 1 < len(filled(row)) and header_key(labels[0]) in _TOTALS


def footer_length(rows: Sequence[Cells], width: int) -> int:
    """Return how many of a table's last rows are blank, its total, or notes under either.

    >>> footer_length([["oak", "2"], ["Total", "2"], [], ["Source: our survey"]], width=2)
    3
    >>> footer_length([["oak", "2"], ["wych elm", ""]], width=2)
    0
    >>> footer_length([["oak", "2"], ["```"]], width=2)
    1
    """
    length = 0
    for count, row in enumerate(reversed(rows), start=1):
        if is_total(row):
            return count
        # A table copied out of Markdown may end in its fence.
        if is_blank(row) or filled(row) == ["```"]:
            length = count
        elif not _is_note(row, width):
            break
    return length


def footer_text(rows: Iterable[Cells]) -> tuple[str, ...]:
    """Return the rows of a footer that are not blank, as a message shows them."""
    return tuple(" ".join(filled(row))[:80] for row in rows if not is_blank(row))


def _is_note(row: Cells, width: int) -> bool:
    """A remark, alone in a row that has room for more. Any other text may be a species' name."""
    cells = filled(row)
    return len(cells) == 1 < width and bool(_NOTE.match(cells[0].strip()))


def find_header(rows: Sequence[Cells]) -> int | None:
    """Return the position of the first row that is as full as the data, or has the most words.

    >>> find_header([["Moss survey"], ["Year", "2024"], [], ["site", "x", "y"], ["a", "1", "2"]])
    3
    """
    used = ((at, row) for at, row in enumerate(rows) if not is_blank(row) and row[0][:2] != "# ")
    leading = dict(itertools.islice(used, _LEADING_ROWS))
    if not leading:
        return None
    widths = sorted(len(filled(row)) for row in leading.values())
    usual_width = widths[len(widths) * 3 // 4]
    most_words = max(2, *(len(words(row)) for row in leading.values()))
    first = next(
        position
        for position, row in leading.items()
        if len(filled(row)) >= usual_width or len(words(row)) >= most_words
    )
    # Above a narrow table, lines such as "Year, 2024" are as full as the data. A gap ends them.
    gaps = [position for position in leading if position > first and position - 1 not in leading]
    above = [len(words(leading[p])) for p in leading if gaps and first <= p < gaps[0]]
    if 0 < len(above) < 10 and len(words(leading[gaps[0]])) == most_words > max(above):
        return gaps[0]
    return first


def column_names(header: Cells, rows: Sequence[Cells], name: str) -> list[str]:
    """Return a name for each column, or "" for a nameless one that holds no data.

    A nameless first column of whole numbers is the row numbers that R and pandas write.
    """
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns, which is the limit.")
    names = [" ".join(cell.split()) for cell in header]
    for position in (position for position, given in enumerate(names) if not given):
        cells = filled([row[position] for row in rows if position < len(row)])
        if cells and not (position == 0 and all(cell.isdigit() for cell in cells)):
            names[position] = f"column_{position + 1}"
    return names


def positions_of(names: Cells, wanted: Collection[str] | None) -> list[int]:
    """Return the positions of the wanted columns, or with None of all that have a name."""
    keys = None if wanted is None else {header_key(name) for name in wanted}
    return [
        position
        for position, name in enumerate(names)
        if name and (keys is None or header_key(name) in keys)
    ]


def numbered(names: Iterable[object]) -> list[str]:
    """Return the names with each repeat numbered.

    >>> numbered(["count", "site", "count"])
    ['count', 'site', 'count (2)']
    """
    seen: Counter[str] = Counter()
    distinct = []
    for name in map(str, names):
        while seen[name]:
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] = 1
        distinct.append(name)
    return distinct
