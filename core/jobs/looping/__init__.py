"""What the `kernel` job does: its workloads, numba's own `prange` with progress, and the verdict on balance.

May import `parallel`. Only the job's own process imports it.
"""
