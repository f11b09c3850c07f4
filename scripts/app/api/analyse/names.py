"""Arguments that name inputs, outputs or kernels."""

from collections.abc import Collection, Sequence

from simjury.engine.errors import SimjuryError, suggest

Names = str | Sequence[str]  # a list, or one text with commas


def split_names(names: Names) -> list[str]:
    """The names as a list, with each of them once."""
    parts = names.split(",") if isinstance(names, str) else names
    return list(dict.fromkeys(name.strip() for name in parts if name.strip()))


def known_names(names: Names, known: Collection[str], keyword: str) -> list[str]:
    """`split_names`, but a name that is not `known` is refused. The message blames the argument `keyword`."""
    listed = split_names(names)
    for name in listed:
        if name not in known:
            raise SimjuryError(f"{keyword}: there is no '{name}'; {suggest(name, known)}")
    return listed


def known_columns(names: Names, known: Collection[str], keyword: str) -> list[int]:
    """`known_names`, as their positions among the `known` ones."""
    return [list(known).index(name) for name in known_names(names, known, keyword)]
