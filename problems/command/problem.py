"""An external solver as a campaign sees it."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from simjury.engine.errors import SimjuryError, SolverFailure
from simjury.engine.obstacles import is_full
from simjury.engine.problem import Solver
from simjury.engine.space.variables import Input, Output
from simjury.problems.command.dependencies import needed_files
from simjury.problems.command.processes import run_to_the_end
from simjury.problems.command.results import log_tail, read_outputs, require_readings
from simjury.problems.command.settings import parse_settings
from simjury.problems.command.template import Template, placeholder


class CommandProblem:
    """A problem that fills in a solver's decks, runs its command, and reads the outputs from what that writes.

    Paths are relative to the current folder. When the problem is built, that is the frozen copy of the config's
    folder. During a run, it is the run's own copy of that.
    """

    @staticmethod
    def files(settings: Mapping[str, Any], folder: Path) -> Iterable[Path]:
        """Templates, the decks that they include, and the command's scripts and programs."""
        return [folder / path for path in sorted(needed_files(parse_settings(settings), folder))]

    def __init__(self, settings: Mapping[str, Any], inputs: Mapping[str, Input], outputs: Mapping[str, Output]) -> None:
        self._settings = parse_settings(settings)
        self._outputs = outputs
        require_readings(self._settings, outputs)
        _require_distinct_placeholders(inputs)
        variables = [*inputs, "cores"]
        self._decks = {path: Template(str(path), path.read_bytes(), variables) for path in self._settings.decks}
        self._arguments = [Template("problem.command", os.fsencode(word), variables) for word in self._settings.command]
        templates = [*self._decks.values(), *self._arguments]
        _require_every_input_used(inputs, templates)
        _try_templates(inputs, templates)
        self.solver = Solver(self._identify(self._settings.command[0]))

    def check(self, point: Mapping[str, float]) -> None:
        """Refuse no point, since only the solver can tell whether it will fail."""

    def simulate(self, point: Mapping[str, float]) -> Mapping[str, Any]:
        """Run the solver at one point. Raises `SolverFailure`, with the end of its log, if it gives no outputs."""
        values = _values(point)
        self._prepare_folder(values)
        background = None  # the failure of a process that outlived the command
        try:
            arguments = [os.fsdecode(argument.render(values)) for argument in self._arguments]
            background = run_to_the_end(arguments)
            if is_full(Path()):  # few solvers check that their writes succeed
                raise SolverFailure("the disk is full, so the results may have been cut short")
            return read_outputs(self._settings, self._outputs)
        except SolverFailure as failure:
            cause = f"{failure}; {background}" if background else str(failure)
            raise SolverFailure(cause, log_tail(self._settings.log), (background or failure).signal) from failure

    def _prepare_folder(self, values: Mapping[str, float]) -> None:
        """Delete any old results, and turn each template into its deck."""
        for path in self._settings.products:
            path.unlink(missing_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
        for source, deck in self._settings.decks.items():
            source.replace(deck)  # with its mode, since a script can be a template
            deck.write_bytes(self._decks[source].render(values))

    def _identify(self, program: str) -> str:
        """The solver's version: its program's content, unless that is frozen with the other files."""
        templates = {f"./{deck}": f"./{source}" for source, deck in self._settings.decks.items()}
        found = shutil.which(templates.get(program, program))
        if found is None:
            raise SimjuryError(f"problem.command: cannot find a program '{program}'; {_how_to_provide(program)}")
        if not Path(found).is_absolute():
            return program
        try:
            with Path(found).open("rb") as file:
                return f"{Path(program).name} {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
        except PermissionError:  # some sites install licensed solvers as execute-only
            return f"{Path(program).name} of {Path(found).stat().st_size} bytes"


def _how_to_provide(program: str) -> str:
    """The remedy for a program that cannot be found."""
    if not Path(program).is_file():
        return "install it, put its folder on PATH, or give its path"
    if os.sep in program:
        return f"make it executable with chmod +x {program}"
    return f"write ./{program} for the file beside the config"


def _values(point: Mapping[str, float]) -> dict[str, float]:
    """What the placeholders stand for: the inputs, and the number of cores that the run may use."""
    values = {name: float(value) for name, value in point.items()}
    values["cores"] = int(os.environ.get("SIMJURY_CORES", 1))
    return values


def _require_every_input_used(inputs: Collection[str], templates: Collection[Template]) -> None:
    for name in inputs:
        if not any(name in template.uses for template in templates):
            raise SimjuryError(
                f"inputs.{name} is used nowhere; write {{{{ {placeholder(name)} }}}} "
                "in a file of problem.template or in problem.command, or remove the input"
            )


def _try_templates(inputs: Mapping[str, Input], templates: Collection[Template]) -> None:
    """Render each template at the centre of the inputs, to report now the mistakes that every point would meet."""
    centre = {name: (bounds.min + bounds.max) / 2 for name, bounds in inputs.items()}
    for template in templates:
        with suppress(SolverFailure):  # other points may not fail in that way
            template.render(_values(centre))


def _require_distinct_placeholders(inputs: Collection[str]) -> None:
    taken = {"cores": "the number of cores"}
    for name in inputs:
        other = taken.get(placeholder(name))
        if other:
            raise SimjuryError(f"inputs.{name}: in a template, {placeholder(name)} is {other}; rename the input")
        taken[placeholder(name)] = f"inputs.{name}"
