"""A deck, or an argument of the command, with placeholders."""

import math
import re
import traceback
from collections.abc import Collection, Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.sandbox import SandboxedEnvironment

from simjury.engine.errors import SimjuryError, SolverFailure, suggest
from simjury.problems.command.numerals import FREE_WIDTH, field, free_format, whole

_MATHS = ("pi", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "radians")
_LONG_FLOAT = re.compile(r"(?<![\w.])-?\d\.\d{13,}(?:e[+-]\d+)?(?![\w.])")  # that may be wider than FREE_WIDTH
_TAG_LINE = re.compile(r"^[ \t]*(\{%(?:(?!%\}).)*?)(-?%\})[ \t]*(\r?\n)", re.MULTILINE)
_RARE_SPACES = "\u2028\u2029\u205f\u1680\u2000\u2001"  # one of these stands in for each carriage return


def _write(value: Any) -> str:
    """What a placeholder's value looks like in the deck."""
    if isinstance(value, float | complex):
        return free_format(value)  # type: ignore[arg-type]
    if not isinstance(value, int | str | list | tuple | Undefined):
        raise TypeError(f"a placeholder must give a number or a text, not {value!r:.60}")
    # `~`, `join` and lists spell out their floats before they get here.
    return _LONG_FLOAT.sub(_shorten, str(value))


def _shorten(match: re.Match[str]) -> str:
    """Rewrite a number that is too wide, if it is spelt as Python spells a float."""
    text = match[0]
    return free_format(float(text)) if len(text) > FREE_WIDTH and repr(float(text)) == text else text


_ENVIRONMENT = SandboxedEnvironment(
    undefined=StrictUndefined,
    finalize=_write,
    keep_trailing_newline=True,
    comment_start_string="\ud800",  # in no decoded file: `{#` belongs to the deck
)
_ENVIRONMENT.filters |= {"field": field, "whole": whole}
# As globals, these would hide an input of the same name from `find_undeclared_variables`.
_FUNCTIONS = {name: _ENVIRONMENT.globals[name] for name in ("range", "namespace")}
_FUNCTIONS |= {"min": min, "max": max, "abs": abs} | {name: getattr(math, name) for name in _MATHS}
_ENVIRONMENT.globals.clear()


def placeholder(name: str) -> str:
    """An input's name in a template, where `-` and `.` are operators."""
    return re.sub(r"[-.]", "_", name)


class Template:
    """A Jinja template whose bytes outside the tags pass through unchanged, whatever their encoding and line ends.

    Args:
        label: What an error calls it.
        source: Its content.
        variables: The names that it may use, as the config spells them. The attribute `uses` says which it does.
    """

    def __init__(self, label: str, source: bytes, variables: Collection[str]) -> None:
        self._label = label
        self._has_lines = b"\n" in source
        text = source.decode(errors="surrogateescape")
        # A blank line is a card in some decks, so a line with just a {% tag %} has its line end moved into the tag.
        text = _TAG_LINE.sub(r"\1\3\2", text)
        # Jinja would rewrite line ends. It leaves other white space alone.
        self._return_stand_in = next(space for space in _RARE_SPACES if space not in text)
        try:
            tree = _ENVIRONMENT.parse(text.replace("\r", self._return_stand_in))
            self._refuse_unknown_features(tree)
            self.uses = self._find_variables(tree, variables)
            self._template = _ENVIRONMENT.from_string(tree)
        except TemplateSyntaxError as error:
            raise SimjuryError(
                f"{self._place(error.lineno)}: {error.message} "
                "(put text that is no placeholder between {% raw %} and {% endraw %})"
            ) from error

    def render(self, values: Mapping[str, float]) -> bytes:
        """Fill in the placeholders. An error that depends on the values is a `SolverFailure`, and fails one point."""
        context = _FUNCTIONS | {placeholder(name): value for name, value in values.items()}
        try:
            text = self._template.render(context)
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
            line = frames[-1].lineno if frames else None
            cause = f"{self._place(line)}: {error}"
            if isinstance(error, ArithmeticError | ValueError):  # these depend on the point
                raise SolverFailure(cause) from error
            raise SimjuryError(cause) from error
        return text.replace(self._return_stand_in, "\r").encode(errors="surrogateescape")

    def _place(self, line: int | None) -> str:
        """What an error calls a line of the template."""
        return f"{self._label}, line {line}" if self._has_lines and line else self._label

    def _refuse_unknown_features(self, tree: nodes.Template) -> None:
        """Refuse includes, and unknown filters and tests. Jinja itself would wait until a run reaches them."""
        for tag in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
            raise SimjuryError(
                f"{self._place(tag.lineno)}: a template cannot load another; "
                "use the deck's own include, and list both files in problem.template"
            )
        for call in tree.find_all((nodes.Filter, nodes.Test)):
            kind = "test"
            known = _ENVIRONMENT.tests
            if isinstance(call, nodes.Filter):
                kind = "filter"
                known = _ENVIRONMENT.filters
            if call.name not in known:
                raise SimjuryError(f"{self._place(call.lineno)}: no {kind} '{call.name}'; {suggest(call.name, known)}")

    def _find_variables(self, tree: nodes.Template, variables: Collection[str]) -> set[str]:
        """Those of `variables` that the template uses. A placeholder that is undefined is refused."""
        known = {placeholder(name): name for name in variables}
        free = meta.find_undeclared_variables(tree)
        mentions = list(tree.find_all(nodes.Name))
        assigned = {node.name for node in mentions if node.ctx == "store"}  # if in a branch, it counts as free too
        undefined = free - {*known, *assigned, *_FUNCTIONS}
        for node in mentions:
            if node.name in undefined:
                # Jinja reads the input `wall-thickness` as `wall` minus `thickness`.
                meant = [name for name in variables if re.split(r"[-.]", name)[0] == node.name]
                remedy = f"write '{meant[0]}' as {placeholder(meant[0])}" if meant else suggest(node.name, known)
                raise SimjuryError(f"{self._place(node.lineno)}: the placeholder '{node.name}' is undefined; {remedy}")
        return {known[name] for name in free & known.keys()}
