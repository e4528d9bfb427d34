"""The largest inputs that Fullbore takes. docs/limits.md says what happens past each.

They are well above real use, and are there so that a wrong or damaged file is refused at once.
"""

from .errors import FullboreError

MAX_TOKEN_BYTES = 1 << 16  # a word of a corpus, or the key of a vector or a record
MAX_LINE_BYTES = 1 << 30  # a line or row of a corpus, a table or a record file
MAX_VECTOR_SIZE = 1 << 20
MAX_WORKERS = 4096
MAX_NESTING = 64  # lists and objects inside one another


def check_workers(workers: int, *, field: str = "workers") -> int:
    if workers > MAX_WORKERS:
        raise FullboreError(f"Workers must be at most {MAX_WORKERS:,}, not {workers:,}.", field=field)
    return workers
