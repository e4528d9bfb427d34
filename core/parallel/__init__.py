"""Native loops that balance uneven work over plain threads, with no numba threading layer.

    calls                    the public functions
    arguments, results       what they accept, and what a kernel may return
    kernels, machine_code    a user's function as machine code, and what that code says about it
    templates, loops         the loop that is compiled around a kernel
    scheduler, plan          who does which items: the native side, and the memory that it works on
    threads, blas            the threads that run a plan, and keeping BLAS from adding its own
    caching, intrinsics      compiled code on disk; atomics and clocks

Fullbore's own libraries use `compiled` and `library_for`. May import `storage` and the base modules.
"""

from .caching import compiled
from .calls import library_for, parallel_for, parallel_map, parallel_reduce

__all__ = ["compiled", "library_for", "parallel_for", "parallel_map", "parallel_reduce"]
