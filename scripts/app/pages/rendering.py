"""Fill a template. Every value is escaped, and numbers are written in one way."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from simjury.engine.percent import percent, percent_at_most


def render(template: str, **values: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("simjury.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "percent_at_most": percent_at_most,
        "duration": duration,
        "counted": counted,
        "grouped": "{:,}".format,
        "exact": "{:.12g}".format,
    }
    made = f"simjury {version('simjury')}, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    return environment.get_template(template).render(made=made, **values).encode(errors="replace")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def time_unit(seconds: float) -> tuple[str, float]:
    """The unit that suits a span of time, and its length in seconds."""
    for name, length in (("days", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= 2 * length:
            return name, length
    return ("s", 1) if seconds >= 0.1 else ("ms", 1e-3)


def duration(seconds: float) -> str:
    """A span of time to three digits, in the unit that suits it."""
    name, length = time_unit(seconds)
    rounded = float(f"{seconds / length:.3g}")
    return f"{rounded:g} {name}"
