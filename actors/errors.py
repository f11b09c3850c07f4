"""Tell a user's error from the death of an actor."""

from simjury.engine.errors import SimjuryError


def raise_if_users(error: BaseException) -> None:
    """Ray wraps an exception for each actor that it passes through."""
    while (cause := getattr(error, "cause", None)) is not None:
        error = cause
    if isinstance(error, SimjuryError):
        raise error from None
