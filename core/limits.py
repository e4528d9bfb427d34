"""The largest inputs that Fullbore takes. docs/limits.md says what happens past each.

They are well above real use, and are there so that a wrong or damaged file is refused at once.
"""

from .errors import FullboreError

MAX_TOKEN_BYTES = 1 << 20  # a word of a corpus, or the key of a vector or a record
MAX_ROW_BYTES = 1 << 28  # a line that is held whole: of a table, a record file or a relevance file
MAX_VECTOR_SIZE = 1 << 20
MAX_VECTOR_LINE_BYTES = 32 * MAX_VECTOR_SIZE  # a row of a text model
MAX_WORKERS = 4096
MAX_NESTING = 64  # lists and objects inside one another


def check_workers(workers: int, *, field: str = "workers") -> int:
    if workers > MAX_WORKERS:
        raise FullboreError(f"Workers must be at most {MAX_WORKERS:,}, not {workers:,}.", field=field)
    return workers
