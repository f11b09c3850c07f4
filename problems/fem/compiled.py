"""How kernels are compiled.

The machine code is cached on disk, so only the first process on a machine waits for it. numba renews that cache when
the kernel's own file changes, so a kernel calls none in another file.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])
_FAST = {"contract", "reassoc", "arcp", "nsz"}  # all of fast-math but the assumption that nothing is NaN


def kernel(function: _Function) -> _Function:
    return numba.njit(cache=True, fastmath=_FAST, error_model="numpy")(function)  # type: ignore[return-value]
