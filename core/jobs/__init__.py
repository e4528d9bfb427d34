"""Job specs. Each module in `kinds` defines one kind of job, and is found by its name.

A spec module imports nothing heavy at the top: the command line, the window and the supervisor all load it.
May import the libraries (`training`, `loaders`, `corpus`, `vectors`, `parallel`) from inside `execute`.
"""

from .catalogue import job

__all__ = ["job"]
