"""How a job tells its run what it is doing. Every call is harmless outside a run.

`advance`, `phase` and `is_trial` are public. Fullbore's own jobs also use `reporting` and `board`, and its
libraries draw a `bar`. But for that, this package imports only the standard library, and only relatively, so
that it can be loaded by its path into an environment that has no Fullbore.
"""

from .reporting import advance, is_trial, phase

__all__ = ["advance", "is_trial", "phase"]
