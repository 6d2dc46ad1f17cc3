"""Numba, as every compiled loop of the package uses it."""

from collections.abc import Callable
from typing import Any

import numba

_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, without the interpreter lock, and cache the code wherever Numba may write."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install folder nor the user's cache folder can be written
        return numba.njit(**_OPTIONS)(function)
