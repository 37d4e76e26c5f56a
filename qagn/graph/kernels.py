"""Compiling numba's kernels once, and not in every run."""

from collections.abc import Callable
from typing import Any


def compiled(decorator: Callable[..., Any], *signature: Any, **options: Any) -> Callable[[Any], Any]:
    """`decorator` is numba's njit or cfunc."""

    def decorate(function: Any) -> Any:
        try:
            return decorator(*signature, cache=True, **options)(function)
        except RuntimeError:  # neither the package nor the user's cache folder is writable
            return decorator(*signature, **options)(function)

    return decorate
