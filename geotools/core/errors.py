"""Errors that the user can mend. Any other exception is a fault of ours."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or usage. The message names the file, the column or row, and the remedy."""


class FitError(InputError):
    """These data cannot support this model. The message says what to try."""


def listing(values: Iterable[object], most: int = 12) -> str:
    """Return values as a short list for a message.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    quoted = [repr(str(value)) for value in values]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def in_prose(words: list[str]) -> str:
    """Return a list as a sentence has it.

    >>> in_prose(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
