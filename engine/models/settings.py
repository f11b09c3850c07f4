"""The `[committee]` table of a config. Importing it imports neither JAX nor pydantic."""

from dataclasses import dataclass, replace
from typing import Annotated

from annotated_types import Interval, Len

from simjury.engine.models import members as member_kinds
from simjury.engine.plugins import require_plugin

# Each new size of table is compiled anew, and on a GPU these two steps take far longer than the training.
# Tuning by the clock could also choose other kernels, and so other round-off, in the next run.
GPU_FLAGS = "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"

USUAL_MEMBERS = 32  # of a committee of one kind

_Width = Annotated[int, Interval(ge=1, le=1024)]
_Steps = Annotated[int, Interval(ge=1, le=10_000_000)]


@dataclass(frozen=True)
class CommitteeSettings:
    """Stores hash the names of these fields, in this order. The bounds are checked when a config is read."""

    trainer: str = "default"  # the name of a module in `models/members/`
    members: Annotated[int, Interval(ge=2, le=100_000)] | None = None  # None is the trainer's choice
    hidden: Annotated[tuple[_Width, ...], Len(1, 16)] | None = None  # the layers' widths; None is the trainer's choice
    steps: _Steps | None = None  # None is the trainer's choice
    soap_steps: _Steps | None = None  # in place of `steps`, where the default trainer has many rows

    def __post_init__(self) -> None:
        require_plugin(member_kinds, self.trainer, "committee.trainer")


def networks_only(settings: CommitteeSettings) -> CommitteeSettings:
    """The settings, with the default jury's networks alone, for a method that looks at each member."""
    return replace(settings, trainer="networks") if settings.trainer == "default" else settings
