"""The files that a command problem needs, beyond those that its config declares."""

import os
import re
from collections.abc import Iterator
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


def needed_files(settings: Settings, folder: Path) -> set[Path]:
    """Relative to `folder`. A file that the command merely mentions is left out: it may be an old result."""
    for source in settings.decks:
        if not (folder / source).is_file():
            raise SimjuryError(f"problem.template: there is no file {folder / source}; paths start at the config")
    written = settings.products | set(settings.decks.values())
    named = {path for path in _named(settings) - written if not path.is_absolute() and (folder / path).is_file()}
    needed = {path for path in named if path == _normal(settings.command[0]) or _is_program(folder / path)}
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


def _named(settings: Settings) -> set[Path]:
    """Arguments, and their words: those of `sh -c "a && b"` or `job=beam`. CalculiX and Abaqus add the `.inp`."""
    words = {word for argument in settings.command for word in (argument, *re.split(r"""[\s=;&|<>()'"]+""", argument))}
    return {_normal(word + suffix) for word in words if 0 < len(word.encode()) < 250 for suffix in ("", ".inp")}


def _is_program(path: Path) -> bool:
    """Not by the executable bit, which some file systems give to every file."""
    return path.suffix.lower() in _SCRIPTS or mapped(path)[:4].startswith(_PROGRAM_STARTS)


def _includes_a_template(deck: Path, settings: Settings, folder: Path) -> bool:
    names = {_normal(include.name) for include in find_includes(mapped(folder / deck))}
    return any({name, _normal(deck.parent / name)} & set(settings.decks.values()) for name in names)


def _with_includes(main: Path, settings: Settings, folder: Path) -> set[Path]:
    found = {main}
    waiting = [main]
    search = [Path(), main.parent]
    while waiting:
        for path in _included(waiting.pop(), search, settings, folder):
            if path in found:
                continue
            if path not in settings.decks and (match := _PLACEHOLDER.search(mapped(folder / path))):
                raise SimjuryError(f"{path} holds {match[0].decode(errors='replace'):.60}; add it to problem.template")
            found.add(path)
            waiting.append(path)
    return found


def _included(deck: Path, search: list[Path], settings: Settings, folder: Path) -> Iterator[Path]:
    """Solvers differ in where they look, so each place counts. The deck may add places to `search`."""
    if settings.decks.get(deck, deck).suffix.lower() in _SCRIPTS + _FORTRAN:
        return
    written = settings.products | set(settings.decks.values())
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
