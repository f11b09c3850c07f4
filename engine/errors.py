"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class SimjuryError(Exception):
    """Something that the user can put right. The text is one line that names the cause and the remedy."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely name, or else all of them."""
    names = list(known)
    if close := get_close_matches(word, names, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(names)}" if names else "remove it"
