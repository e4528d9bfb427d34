"""Integrates driven pendulums from many starting angles with numba's prange; nothing is wrong."""

import sys

import numba
import numpy as np

STEPS = 100_000


@numba.njit(parallel=True, cache=True)
def swing(angles: np.ndarray) -> np.ndarray:
    final = angles.copy()
    for i in numba.prange(len(angles)):
        angle, speed = angles[i], 0.0
        for step in range(STEPS):
            speed += 0.001 * (1.2 * np.cos(0.00067 * step) - 0.5 * speed - np.sin(angle))
            angle += 0.001 * speed
        final[i] = angle
    return final


numba.set_num_threads(min(int(sys.argv[1]), numba.config.NUMBA_NUM_THREADS))
print(swing(np.linspace(-3, 3, 1440)).std())
