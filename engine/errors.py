"""The exceptions that users and problems are meant to see."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from difflib import get_close_matches
from pathlib import Path

_LONGEST_QUOTE = 500  # characters of another program's message


class SimjuryError(Exception):
    """Something that the user can put right. The text is one line that names the cause and the remedy.

    It names an option as Python's keyword argument, in backticks: `store=` or `budget=30`. The command line shows its
    own spelling in their place.
    """


class RunInterrupted(SimjuryError):
    """A signal or a lost cluster ended the run. Nothing is wrong with it, and the same command resumes."""


class DamagedModel(SimjuryError):
    """A model's file is missing, or cannot be read. In a store, the rows that it was trained on can replace it."""


class SolverFailure(Exception):
    """Raised by a problem when one simulation gives no result. The failure is stored, and the campaign goes on.

    Args:
        cause: What went wrong, in one line.
        log: The solver's own log, beyond what it printed.
        signal: The number of the signal that ended the solver, if one did.

    Example:
        >>> if residual > 1e-6:
        ...     raise SolverFailure(f"no convergence: the residual is {residual:.1e}")
    """

    def __init__(self, cause: str, log: str = "", signal: int = 0) -> None:
        super().__init__(cause)
        self.log = log
        self.signal = signal


@contextmanager
def prefixing_errors(place: str) -> Iterator[None]:
    """Put `place` before the text of a user's error, unless it is empty."""
    try:
        yield
    except SimjuryError as error:
        if not place:
            raise
        raise type(error)(f"{place}: {error}") from error


def naming_fidelity(name: str) -> AbstractContextManager[None]:
    """Say under which fidelity the keys that an error names are to be found."""
    return prefixing_errors(f"under fidelities.{name}" if name else "")


def describe_exception(error: BaseException) -> str:
    """One line: an exception from a user's code, and the line that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    message = " ".join(str(error).split())[:_LONGEST_QUOTE]
    text = f"{type(error).__name__}: {message}"
    if not frame.filename.startswith("<"):  # such as "<string>", which is no file
        text += f" ({Path(frame.filename).name}, line {frame.lineno})"
    if isinstance(error, FileNotFoundError | ModuleNotFoundError):
        text += "; if that is a file of your own, list it in problem.files"
    return text


def last_words(said: object) -> str:
    """The end of a long message or a log, as one line."""
    return " ".join(str(said).split())[-_LONGEST_QUOTE:]


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely name, or else all of them."""
    names = list(known)
    close = get_close_matches(word, names, n=1)
    if close:
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(names)}" if names else "remove it"
