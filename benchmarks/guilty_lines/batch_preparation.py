"""A training loop whose batches are prepared in Python between threaded transforms."""

import numpy as np
from scipy import fft

signal = np.random.default_rng(0).random((512, 8192))
for step in range(20):
    labels = sum(len(str(n * step)) for n in range(500_000))  # guilty
    for _ in range(8):
        spectrum = fft.rfft(signal, workers=2)
