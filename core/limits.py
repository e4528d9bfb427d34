"""The largest inputs that Fullbore takes, and the checks of counts. docs/limits.md has the limits.

The limits are well above real use, and are there so that a wrong or damaged file is refused at once.
"""

import math
import operator
from typing import Any

from .errors import FullboreError
from .machine import usable_cores

MAX_TOKEN_BYTES = 1 << 20  # a word of a corpus, or the key of a vector or a record
MAX_ROW_BYTES = 1 << 28  # a line that is held whole: of a table, a record file or a relevance file
MAX_VECTOR_SIZE = 1 << 20
MAX_VECTOR_LINE_BYTES = 32 * MAX_VECTOR_SIZE  # a row of a text model
MAX_WORKERS = 4096
MAX_INT32 = 2**31 - 1  # a setting that gensim keeps in a C int
MAX_NESTING = 64  # lists and objects inside one another


def check_integer(
    name: str, value: Any, *, at_least: int = 1, at_most: float = math.inf, field: str | None = None
) -> int:
    """The argument `name` as an int. numpy's integers pass, and floats and text do not."""
    try:
        if at_least <= (number := operator.index(value)) <= at_most:
            return number
    except TypeError:
        pass
    span = f"from {at_least:,} " + ("up" if at_most == math.inf else f"to {at_most:,}")
    raise FullboreError(f"{name} must be a whole number {span}, not {value!r:.60}.", field=field or name)


def check_workers(workers: Any, *, at_least: int = 1, field: str = "workers") -> int:
    """A worker count as an int. None gives the usable cores."""
    if workers is None:
        return usable_cores()
    return check_integer("workers", workers, at_least=at_least, at_most=MAX_WORKERS, field=field)
