"""What run files say, as records for programs and as words for the terminal and the window.

Reads run files and nothing else. May import `jobs`, `tuning` and `runs`.
"""

from .result import read_run

__all__ = ["read_run"]
