"""Compile a function with numba, and keep the machine code on disk where that is possible."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compile_cached(function: _Function, **options: Any) -> _Function:
    """`numba.njit(cache=True, **options)`, except that a cache which cannot be used only costs time.

    numba looks in `NUMBA_CACHE_DIR`, beside the source, and in the user's own cache folder. If it can write to none,
    each process compiles for itself. There is no fallback to a temporary folder with a known name: a cache holds code,
    and another user could put theirs there.
    """
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # no folder can be written to
        cache = _OptionalCache(function)
        if not cache.cache_path.startswith("~"):  # a user with no home would get a folder "~" in the current one
            compiled._cache = cache  # as `enable_caching` does
    return compiled


class _OptionalCache(FunctionCache):
    """A cache that ignores its own failures.

    A folder that takes an empty file may still be over its quota, or hold files that are cut short or another user's.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(sig, target_context)
        with suppress(OSError):
            self.flush()  # so that the damaged entry is replaced
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)
