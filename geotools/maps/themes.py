"""A layer's themes, their marks and their order, as the columns' declarations give them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from geotools.maps.columns import Choice
from geotools.publish.breaks import class_limits
from geotools.publish.content import Style
from geotools.publish.wording import is_quantity


@dataclass(frozen=True)
class Themes:
    """The styles with the opening one first, any pair to open on, and any caution."""

    styles: list[Style]
    pair: tuple[str, str] | None = None
    caution: str | None = None


def choose_themes(
    frame: pd.DataFrame, shown: Sequence[Choice], named: Sequence[str], own: Style | None
) -> Themes:
    """Return a theme for each published column. The run that wrote the layer left ``own``."""
    meanings = {choice.column: choice.meaning for choice in shown}
    numbers = frame[list(meanings)].select_dtypes(["number", "bool", "boolean"])
    remembered = {style.column: style for style in (*own.themes, own)} if own else {}
    styles = {
        choice.column: _style(choice, remembered.get(choice.column), numbers)
        for choice in shown
        if choice.column != "cell" or choice.column in named
    }
    measures = [column for column in styles if is_quantity(frame[column])]
    measures.sort(key=lambda column: -meanings[column].answer)
    wanted = dict.fromkeys([*named, *([own.column] if own else []), *measures, *styles])
    order = [column for column in wanted if column in styles]
    if not order:
        return Themes([])
    first, caution = order[0], None
    beside = meanings[first].doubt
    for column in order:
        rival, words = meanings[column].rival or (None, None)
        if rival not in styles or frame[column].equals(frame[rival]):
            continue
        if not own or own.column != column:
            # Only the run knew whether the difference matters.
            caution = words
        elif own.caution:
            breaks = class_limits(frame[[column, rival]])
            styles |= {name: replace(styles[name], breaks=breaks) for name in (column, rival)}
            beside = rival if column == first else beside
    if beside not in styles:
        return Themes([styles[column] for column in order], None, caution)
    paired = dict.fromkeys([first, beside, *order])
    return Themes([styles[column] for column in paired], (first, beside), caution)


def _style(choice: Choice, remembered: Style | None, numbers: pd.DataFrame) -> Style:
    def usable(name: str) -> tuple[str, str] | None:
        mark = getattr(remembered, name, None) or getattr(choice.meaning, name)
        if mark is None or mark[0] not in numbers:
            return None
        is_flag = numbers[mark[0]].dropna().isin([0, 1]).all()
        return (mark[0], mark[1]) if is_flag or name == "blank_unless" else None

    return Style(
        choice.column,
        choice.meaning.label,
        choice.meaning.ramp,
        outline=usable("outline"),
        hatch_unless=usable("hatch_unless"),
        blank_unless=usable("blank_unless"),
    )
