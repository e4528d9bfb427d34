"""Checking the numbers that the loaders are given."""

import numbers
from typing import Any

from ..errors import FullboreError


def whole_number(value: Any, name: str, *, at_least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < at_least:
        raise FullboreError(
            f"{name} must be a whole number of at least {at_least:,}, not {value!r:.60}.", field=name
        )
    return int(value)
