"""What this process may really use: cores and memory, after affinity, cgroups and a batch allocation.

Imports no other part of Fullbore.
"""

from .limits import allowed_cores, available_memory_bytes, memory_limit_bytes, usable_cores

__all__ = ["allowed_cores", "available_memory_bytes", "memory_limit_bytes", "usable_cores"]
