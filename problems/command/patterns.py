r"""Catch a pattern whose group is narrower than the numbers that the solver writes, such as `([\d.]+)`."""

import re
from functools import cache

from simjury.problems.command.numerals import parse_number

_TOKEN = re.compile(rb"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<\w+>|\(\?|[()]", re.DOTALL)  # all that affects brackets
_FIXED_WIDTH = re.compile(rb"\{\d+\}")
_UNUSUAL_VALUE = rb"(?i:[-+]?(?:nan|inf|infinity)\b|\*{3,}|-\.?\d[\d.]*(?:[ed][-+]?\d+)?|\d[\d.]*[ed][-+]?\d+)"
_EXPONENT = re.compile(rb"[ED][+-]?\d", re.IGNORECASE)
_DIGITS_BEFORE = re.compile(rb"[\d.]*\Z")
_DIGITS_AFTER = re.compile(rb"(?:\.?\d)*(?:\.?[ED][+-]?\d+)?", re.IGNORECASE)
_LONGEST_NUMBER = 64  # bytes


def whole_number(match: re.Match[bytes]) -> float:
    """The number in the match's group. A `ValueError` says so if that is only a part of the number in the text."""
    text = (match[1] or b"").decode(errors="replace")
    value = parse_number(text)
    start, end = match.span(1)
    before = match.string[max(start - _LONGEST_NUMBER, 0) : start]
    after = match.string[end : end + _LONGEST_NUMBER]
    if _EXPONENT.match(after) or before.endswith(b"-"):
        raise ValueError(rf"the pattern's group leaves out the sign or exponent of {text.strip()}; use (\S+)")
    touches_digits = before[-1:].isdigit() or before.endswith(b".") or after[:1].isdigit() or after.startswith(b".")
    if touches_digits and not _FIXED_WIDTH.search(match.re.pattern):  # columns of a fixed width may touch
        written = _digits_around(before, text, after)
        if _is_another_number(written, value):
            raise ValueError(rf"the pattern's group takes only {text.strip()} of {written}; use (\S+)")
    return value


def require_no_later_value(last: re.Match[bytes]) -> None:
    """Raise a `ValueError` if, after its `last` match, the pattern passed over a value that its group cannot take.

    That is a NaN, an infinity, Fortran's asterisks, or a number with a sign or an exponent. Without this check a run
    that diverged would give the value of an earlier increment.
    """
    unusual = _with_unusual_values(last.re)
    if unusual is None:
        return
    for match in unusual.finditer(last.string, last.end()):
        value = match[1] or b""
        is_banner = value.startswith(b"*") and match[0].strip() == value
        if value and not is_banner:
            raise ValueError(rf"its last value is {value.decode():.40}, which the pattern's group misses; use (\S+)")


@cache
def _with_unusual_values(pattern: re.Pattern[bytes]) -> re.Pattern[bytes] | None:
    """The pattern with unusual values in place of its one group, or None if that takes any word already."""
    source = pattern.pattern
    span = _group_span(source)
    if span is None:
        return None
    start, end = span
    if source[start:end] == rb"\S+":
        return None
    try:
        return re.compile(source[:start] + _UNUSUAL_VALUE + source[end:], pattern.flags)
    except re.error:  # a bracket in a comment was taken for the group
        return None


def _group_span(source: bytes) -> tuple[int, int] | None:
    """Where the inside of a pattern's first capturing group starts and ends."""
    start = None
    depth = 0  # of the brackets within the group
    for token in _TOKEN.finditer(source):
        if start is None:
            if token[0] == b"(" or token[0].startswith(b"(?P<"):
                start = token.end()
        elif token[0].startswith(b"("):
            depth += 1
        elif token[0] == b")":
            if not depth:
                return start, token.start()
            depth -= 1
    return None


def _digits_around(before: bytes, text: str, after: bytes) -> str:
    """The group's `text` with the digits, points and exponent that touch it on either side."""
    head = _DIGITS_BEFORE.findall(before)[0]
    tail = _DIGITS_AFTER.findall(after)[0]
    if head == b"." and before[-2:-1].isalpha():  # the point ends an abbreviation, as in "max.12"
        head = b""
    return f"{head.decode()}{text}{tail.decode()}"


def _is_another_number(written: str, value: float) -> bool:
    try:
        return parse_number(written) != value
    except ValueError:
        return False
