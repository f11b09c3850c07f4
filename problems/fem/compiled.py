"""How kernels are compiled.

The machine code is cached on disk, so only the first process on a machine waits for it. numba renews that cache when
the kernel's own file changes, so a kernel calls none in another file.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from simjury.engine.compiling import compile_cached

_Function = TypeVar("_Function", bound=Callable[..., Any])
_FAST = {"contract", "reassoc", "arcp", "nsz"}  # all of fast-math but the assumption that nothing is NaN


def kernel(function: _Function) -> _Function:
    return compile_cached(function, fastmath=_FAST, error_model="numpy")
