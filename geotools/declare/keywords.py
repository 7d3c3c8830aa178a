"""Messages name options as the command line does. This respells them for Python."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from geotools.core.errors import InputError
from geotools.declare.param import Parameter
from geotools.declare.tool import TOOLS

# Users' own text stands in quotes, so a quoted part is matched whole and left as it is.
_QUOTED_OR_OPTION = re.compile(
    r"""
    (?<!\w) (['"]) (?:\\.|(?!\1).)* \1 (?!\w)
    | (?<![^\s(]) (?P<option>--[a-z][a-z0-9-]*) (?![\w-]|[./\\]\w)
      (?:[ ] (?P<next>[\w-]+(?:[.:]\d+)?) (?![\w=]|,\d))?
    """,
    re.VERBOSE,
)


def in_keywords(message: str) -> str:
    """Return a message with each option as a keyword, and with any value that follows it.

    >>> in_keywords("Give a larger --cell-size, or --field none. Add --overwrite to replace it.")
    'Give a larger `cell_size`, or `field="none"`. Add `overwrite=True` to replace it.'
    >>> in_keywords("The cells' column '--seed' of my--seed.csv is too few for --folds 5.")
    "The cells' column '--seed' of my--seed.csv is too few for `folds=5`."
    """
    return _QUOTED_OR_OPTION.sub(_respelled, message) if "--" in message else message


@contextmanager
def errors_in_keywords() -> Iterator[None]:
    """Respell the message of any ``InputError`` that leaves the block."""
    try:
        yield
    except InputError as error:
        error.args = (in_keywords(str(error)),)
        raise


def _respelled(found: re.Match[str]) -> str:
    option, word = found["option"], found["next"]
    declared = [p for tool in TOOLS.values() for p in tool.parameters if p.option == option]
    if not declared:
        return found[0]
    name = declared[0].name
    if word and (value := _value(declared, word)):
        return f"`{name}={value}`"
    switch = "=True" if all(parameter.kind == "flag" for parameter in declared) else ""
    return f"`{name}{switch}`" + found[0].removeprefix(option)


def _value(declared: list[Parameter], word: str) -> str | None:
    """Return the word after an option as Python writes it, if it is that option's value."""
    for parameter in declared:
        if parameter.kind in ("number", "integer") and re.fullmatch(r"-?\d+(\.\d+)?", word):
            return word
        is_crs = parameter.kind == "crs" and re.fullmatch(r"local|EPSG:\d+", word)
        if is_crs or word in parameter.choices:
            return f'"{word}"'
    return None
