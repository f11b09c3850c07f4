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
_LONG_FLOAT = re.compile(r"(?<![\w.])-?\d\.\d{13,}(?:e[+-]\d+)?(?![\w.])")
_TAG_LINE = re.compile(r"^[ \t]*(\{%(?:(?!%\}).)*?)(-?%\})[ \t]*(\r?\n)", re.MULTILINE)
_RARE_SPACES = "\u2028\u2029\u205f\u1680\u2000\u2001"


def _write(value: Any) -> str:
    """What a placeholder's value looks like in the deck."""
    if isinstance(value, float | complex):
        return free_format(value)  # type: ignore[arg-type]
    if not isinstance(value, int | str | list | tuple | Undefined):
        raise TypeError(f"a placeholder must give a number or a text, not {value!r:.60}")
    # `~`, `join` and lists spell out their floats before they get here.
    return _LONG_FLOAT.sub(_shorten, str(value))


def _shorten(match: re.Match[str]) -> str:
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
    """Bytes outside the tags pass through unchanged, whatever their encoding and line ends."""

    def __init__(self, label: str, source: bytes, variables: Collection[str]) -> None:
        """`variables` are the names that it may use, as the config spells them. `uses` says which it does."""
        self._label = label
        self._lines = b"\n" in source
        text = source.decode(errors="surrogateescape")
        # A blank line is a card in some decks, so a line with just a {% tag %} has its line end moved into the tag.
        text = _TAG_LINE.sub(r"\1\3\2", text)
        # Jinja would rewrite line ends. It leaves other white space alone.
        self._return = next(space for space in _RARE_SPACES if space not in text)
        try:
            tree = _ENVIRONMENT.parse(text.replace("\r", self._return))
            self._refuse_unknown_features(tree)
            self.uses = self._find_variables(tree, variables)
            self._template = _ENVIRONMENT.from_string(tree)
        except TemplateSyntaxError as error:
            raise SimjuryError(
                f"{self._place(error.lineno)}: {error.message} "
                "(put text that is no placeholder between {% raw %} and {% endraw %})"
            ) from error

    def render(self, values: Mapping[str, float]) -> bytes:
        context = _FUNCTIONS | {placeholder(name): value for name, value in values.items()}
        try:
            text = self._template.render(context)
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
            cause = f"{self._place(frames[-1].lineno if frames else None)}: {error}"
            if isinstance(error, ArithmeticError | ValueError):  # these depend on the point
                raise SolverFailure(cause) from error
            raise SimjuryError(cause) from error
        return text.replace(self._return, "\r").encode(errors="surrogateescape")

    def _place(self, line: int | None) -> str:
        return f"{self._label}, line {line}" if self._lines and line else self._label

    def _refuse_unknown_features(self, tree: nodes.Template) -> None:
        """Jinja itself would wait until a run reaches them."""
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
        known = {placeholder(name): name for name in variables}
        free = meta.find_undeclared_variables(tree)
        mentions = list(tree.find_all(nodes.Name))
        assigned = {node.name for node in mentions if node.ctx == "store"}  # if in a branch, it counts as free too
        for node in mentions:
            if node.name in free and node.name not in {*known, *assigned, *_FUNCTIONS}:
                split = [name for name in variables if re.split(r"[-.]", name)[0] == node.name]
                remedy = f"write '{split[0]}' as {placeholder(split[0])}" if split else suggest(node.name, known)
                raise SimjuryError(f"{self._place(node.lineno)}: the placeholder '{node.name}' is undefined; {remedy}")
        return {known[name] for name in free & known.keys()}
