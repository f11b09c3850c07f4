"""How kernels are compiled.

The machine code is cached on disk, so only the first process on a machine waits for it. numba renews that cache when
the kernel's own file changes, so a kernel calls none in another file.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from simjury.engine.compiling import compile_cached

_Function = TypeVar("_Function", bound=Callable[..., Any])
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}  # all of fast-math but the assumption that nothing is NaN


def kernel(function: _Function) -> _Function:
    """Compile `function` with numba. As in NumPy, a division by zero gives a value that is not finite."""
    return compile_cached(function, fastmath=_FAST_MATH, error_model="numpy")
