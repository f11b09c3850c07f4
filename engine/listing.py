"""A list in a message, which must stay short however many items it has."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def list_first_few(
    items: Sequence[Item], most: int, separator: str, rest: str, describe: Callable[[Item], str] = str
) -> str:
    """Describe the first `most` items. If there are others, `rest` follows, with their number in its braces.

    >>> list_first_few(["a", "b", "c", "d"], 2, ", ", " and {} more")
    'a, b and 2 more'
    """
    shown = separator.join(map(describe, items[:most]))
    if len(items) <= most:
        return shown
    return shown + rest.format(len(items) - most)
