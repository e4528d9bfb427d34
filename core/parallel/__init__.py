"""Native loops that balance uneven work over plain threads, with no numba threading layer.

    calls, arguments   the public functions, and what they accept
    kernels, loops     a user's function as machine code, and the loop that is compiled around it
    scheduler, plan    who does which items: the native side, and the memory that it works on
    threads, budget    the threads that run a plan, and keeping libraries from adding their own
    caching            compiled code on disk

Fullbore's own libraries use `compiled` and `library_for`. May import `storage` and the base modules.
"""

from .caching import compiled
from .calls import library_for, parallel_for, parallel_map, parallel_reduce

__all__ = ["compiled", "library_for", "parallel_for", "parallel_map", "parallel_reduce"]
