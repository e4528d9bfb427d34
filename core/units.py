"""Numbers as people read them: three significant figures and a unit."""

import math

UNAVAILABLE = "n/a"


def figure(value: float) -> str:
    """`value` to three significant figures, never in exponent form."""
    rounded = abs(float(f"{value:.3g}"))
    decimals = max(0, 2 - math.floor(math.log10(rounded))) if 0 < rounded < math.inf else 0
    return f"{value:.{decimals}f}"


def _scaled(value: float, step: int, suffixes: tuple[str, ...]) -> str:
    index = 0
    while abs(value) >= 999.5 and index < len(suffixes) - 1:
        value /= step
        index += 1
    whole = index == 0 and float(value).is_integer()
    return f"{int(value) if whole else figure(value)}{suffixes[index]}"


def count(value: float | None) -> str:
    return UNAVAILABLE if value is None else _scaled(value, 1000, ("", " k", " M", " G", " T"))


def rate(per_s: float | None, unit: str) -> str:
    if per_s is None:
        return UNAVAILABLE
    return f"{size(per_s)}/s" if unit == "bytes" else f"{count(per_s)} {unit}/s"


def size(n_bytes: float | None) -> str:
    return UNAVAILABLE if n_bytes is None else _scaled(n_bytes, 1000, (" B", " kB", " MB", " GB", " TB"))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNAVAILABLE
    if 0 < seconds < 0.9995:
        return f"{figure(seconds * 1000)} ms"
    if seconds < 59.95:
        return f"{seconds if isinstance(seconds, int) else figure(seconds)} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest:02} s"
    return f"{minutes // 60} h {minutes % 60:02} min"


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def cores(busy: float | None, usable: int) -> str:
    """CPU time comes in ticks, so over a short stretch `busy` can pass `usable` by a rounding error."""
    if busy is None:
        return UNAVAILABLE
    busy = min(busy, usable)
    return f"{busy:.{1 if busy < 99.95 else 0}f} of {plural(usable, 'core')}"
