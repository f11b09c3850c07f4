"""The files that a command problem needs, beyond those that its config declares."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.problems.command.includes import find_includes
from simjury.problems.command.scanning import mapped
from simjury.problems.command.settings import Settings
from simjury.problems.python import PythonProblem

_SCRIPTS = (".py", ".sh", ".bash", ".csh", ".jl", ".m", ".r", ".pl", ".rb", ".lua", ".tcl", ".js", ".awk", ".jar")
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # the last two are macOS's
_FORTRAN = (".f", ".for", ".f90")  # whose INCLUDE looks like Nastran's, but names the compiler's files
_DECKS = (".inp", ".bdf", ".nas", ".dat", ".k", ".key", ".dyn", ".cir", ".sp", ".spice", ".net")
_SYMBOL = re.compile(r"^\w{2,}:|\$[\w{(]|%\w+%")  # Nastran's SYMBOL:file, or an environment variable
_PLACEHOLDER = re.compile(rb"\{\{ *[^\W\d][^{}\n]*\}\}")
_BETWEEN_WORDS = re.compile(r"""[\s=;&|<>()'"]+""")
_LONGEST_NAME = 250  # bytes; with a suffix, a longer word is more than a file system allows


def needed_files(settings: Settings, folder: Path) -> set[Path]:
    """The templates, included decks, scripts and programs that a run needs, relative to the config's `folder`.

    A file that the command merely mentions is left out, since it may be an old result.
    """
    for source in settings.decks:
        if not (folder / source).is_file():
            raise SimjuryError(f"problem.template: there is no file {folder / source}; paths start at the config")
    written = _written_by_a_run(settings)
    candidates = _possible_paths(settings.command) - written
    named = {path for path in candidates if not path.is_absolute() and (folder / path).is_file()}
    program = _normal(settings.command[0])
    needed = {path for path in named if path == program or _is_program(folder / path)}
    for source in settings.decks:
        needed |= _with_includes(source, settings, folder)
    # A main deck may leave the placeholders to a deck that it includes. No old result does that.
    for deck in sorted(named - needed):
        if deck.suffix.lower() in _DECKS and _includes_a_template(deck, settings, folder):
            needed |= _with_includes(deck, settings, folder)
    for script in [path for path in needed if path.suffix == ".py"]:
        modules = PythonProblem.files({"python": f"{script}:main"}, folder)
        needed |= {Path(os.path.relpath(module, folder)) for module in modules} - written
    return needed


def _normal(name: str | Path) -> Path:
    return Path(os.path.normpath(name))


def _written_by_a_run(settings: Settings) -> set[Path]:
    """The decks that templates become, and the files that the command writes."""
    return settings.products | set(settings.decks.values())


def _possible_paths(command: Sequence[str]) -> set[Path]:
    """Each argument as a path, and each word within one, as in `sh -c "a && b"` or `job=beam`."""
    paths = set()
    for argument in command:
        for word in (argument, *_BETWEEN_WORDS.split(argument)):
            if 0 < len(word.encode()) < _LONGEST_NAME:
                paths.add(_normal(word))
                paths.add(_normal(f"{word}.inp"))  # CalculiX and Abaqus add this suffix
    return paths


def _is_program(path: Path) -> bool:
    """Whether a file is a script or a binary. The executable bit is no guide: some file systems set it on all."""
    return path.suffix.lower() in _SCRIPTS or mapped(path)[:4].startswith(_PROGRAM_STARTS)


def _includes_a_template(deck: Path, settings: Settings, folder: Path) -> bool:
    names = {_normal(include.name) for include in find_includes(mapped(folder / deck))}
    beside_deck = {_normal(deck.parent / name) for name in names}
    return not (names | beside_deck).isdisjoint(settings.decks.values())


def _with_includes(main: Path, settings: Settings, folder: Path) -> set[Path]:
    """A deck and all that it includes, directly or not. A file with placeholders must be listed as a template."""
    found = {main}
    waiting = [main]
    search = [Path(), main.parent]
    while waiting:
        for path in _included(waiting.pop(), search, settings, folder):
            if path in found:
                continue
            match = None if path in settings.decks else _PLACEHOLDER.search(mapped(folder / path))
            if match:
                raise SimjuryError(f"{path} holds {match[0].decode(errors='replace'):.60}; add it to problem.template")
            found.add(path)
            waiting.append(path)
    return found


def _included(deck: Path, search: list[Path], settings: Settings, folder: Path) -> Iterator[Path]:
    """The files that a deck includes directly. Any folders that it declares are appended to `search`.

    Solvers differ in where they look, so a file counts if it is in any folder of `search`, or beside the deck.
    """
    if settings.decks.get(deck, deck).suffix.lower() in _SCRIPTS + _FORTRAN:
        return
    written = _written_by_a_run(settings)
    for include in find_includes(mapped(folder / deck)):
        if "{{" in include.name or _SYMBOL.search(include.name):  # chosen by the point, or by the solver's settings
            continue
        if include.is_search_path:
            search.append(Path(include.name))
            continue
        if Path(include.name).is_absolute():
            if include.is_optional:
                continue
            raise SimjuryError(
                f"{deck} includes {include.name}, and an absolute path cannot be frozen; "
                "write it relative to the config's folder"
            )
        places = {_normal(base / include.name) for base in (*search, deck.parent) if not base.is_absolute()}
        present = [path for path in places - written if (folder / path).is_file()]
        may_be_installed = include.is_optional or any(base.is_absolute() for base in search)
        if not (present or places & written or may_be_installed):
            raise SimjuryError(
                f"{deck} includes {include.name}, which does not exist; "
                "if the command makes it, list it in problem.generated"
            )
        yield from present
