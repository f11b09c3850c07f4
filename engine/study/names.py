"""What a study's tables, models and files are called in its store."""

from enum import StrEnum

SIMULATIONS = "simulations"  # the table of a problem's own runs
IMPORTED = "imported"  # the table of results from elsewhere
SURROGATE = "surrogate"  # the model that a campaign delivers
INVERSE = "inverse"  # the model that an inverse campaign or a calibration delivers
PROBLEM_FILES = "problem.zip"


class Kind(StrEnum):
    """What a store holds."""

    CAMPAIGN = "campaign"
    ANALYSIS = "analysis"
    INVERSE = "inverse campaign"
    CALIBRATION = "calibration"

    @property
    def is_inverse(self) -> bool:
        """Whether it delivers an inverse model."""
        return self in (Kind.INVERSE, Kind.CALIBRATION)

    @property
    def delivered_model(self) -> str:
        """The name of the model that it delivers, if it delivers one."""
        return INVERSE if self.is_inverse else SURROGATE

    @property
    def with_article(self) -> str:
        article = "an" if self in (Kind.ANALYSIS, Kind.INVERSE) else "a"
        return f"{article} {self}"


def prefixed(level: str, name: str) -> str:
    """The stored name of a level's model or file. The level of a config's own problem has no name, and no prefix."""
    return f"{level}.{name}" if level else name


def level_of(stored_name: str) -> str:
    """The level that a prefixed name belongs to."""
    return stored_name.rpartition(".")[0]


def table_name(kind: Kind, level: str, table: str) -> str:
    """The stored name of a level's table. An inverse campaign's simulations are called after their level alone."""
    if kind == Kind.INVERSE and table == SIMULATIONS:
        return level
    return prefixed(level, table)
