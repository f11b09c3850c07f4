"""The `[committee]` table of a config. Importing it does not import JAX."""

from dataclasses import dataclass
from typing import Literal

# Each new size of table is compiled anew, and on a GPU these two steps took far longer than the training.
# Tuning by the clock could also choose other kernels, and so other round-off, in the next run.
GPU_FLAGS = "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"


@dataclass(frozen=True)
class CommitteeSettings:
    trainer: Literal["default", "paper", "adam"] = "default"
    members: int = 32
    hidden: tuple[int, ...] | None = None  # this and `steps` are the trainer's choice unless given
    steps: int | None = None
    soap_steps: int | None = None  # in place of `steps`, where the default trainer has many rows

    def __post_init__(self) -> None:
        if not 2 <= self.members <= 100_000:
            raise ValueError(f"members must lie between 2 and 100,000, not {self.members}")
        if self.hidden is not None and not (0 < len(self.hidden) <= 16 and all(0 < n <= 1024 for n in self.hidden)):
            raise ValueError("hidden must list 1 to 16 widths, each between 1 and 1,024")
        for name in ("steps", "soap_steps"):
            steps = getattr(self, name)
            if steps is not None and not 1 <= steps <= 10**7:
                raise ValueError(f"{name} must lie between 1 and 10,000,000, not {steps}")
