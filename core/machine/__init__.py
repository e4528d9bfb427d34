"""What this process may really use: cores and memory, after affinity and cgroup limits.

Imports no other part of Fullbore.
"""

from .limits import allowed_cores, available_memory_bytes, memory_limit_bytes, usable_cores

__all__ = ["allowed_cores", "available_memory_bytes", "memory_limit_bytes", "usable_cores"]
