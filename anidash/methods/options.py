"""Checks on the values of a method's options."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from anidash.errors import InputError


def check_count(name: str, value: Any, lowest: int = 1, highest: int = 1_000_000) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not lowest <= int(value) <= highest
    ):
        raise InputError(
            f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r}."
        )


def check_amount(name: str, value: Any, zero: bool = True) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf or (value == 0 and not zero):
        raise InputError(
            f"{name} must be a number {'from 0 up' if zero else 'above 0'}, not {value!r}."
        )


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if not np.isscalar(value) or value not in choices:
        raise InputError(
            f"{name} cannot be {value!r}; choose from {', '.join(map(repr, choices))}."
        )


def layer_sizes(hidden: Any) -> tuple[int, ...]:
    """``hidden`` as a tuple; one number means one layer."""
    sizes = tuple(hidden) if isinstance(hidden, list | tuple | np.ndarray) else (hidden,)
    for size in sizes:
        check_count("Each size in hidden", size, 1, 1024)
    return tuple(map(int, sizes))
