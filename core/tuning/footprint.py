"""Forecasting the memory that a worker count would need, from the counts that have run."""

from collections.abc import Sequence

from .observations import Observation


def forecast_bytes(observations: Sequence[Observation], workers: int) -> int | None:
    """A straight line through the smallest and largest count so far. From one count, the worst case."""
    peaks: dict[int, int] = {}
    for seen in observations:
        if seen.peak_memory_bytes and (count := seen.candidate.workers):
            peaks[count] = max(peaks.get(count, 0), seen.peak_memory_bytes)
    if not peaks or workers <= max(peaks):
        return None
    low, high = min(peaks), max(peaks)
    each_bytes = (peaks[high] - peaks[low]) / (high - low) if high > low else peaks[high] / high
    return round(peaks[high] + max(0, each_bytes) * (workers - high))
