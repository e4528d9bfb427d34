"""Demos that cost next to nothing, for testing how demos are played."""

import textwrap

from fullbore.core.demos.catalogue import Demo, Step

# It only sleeps, and counts by the clock, so its rate holds on a busy machine.
_COUNTER = """
    import sys, time
    from fullbore.core import progress
    rate, total = int(sys.argv[1]), int(sys.argv[2])
    progress.phase("counting", total=total, unit="beans")
    began, counted = time.monotonic(), 0
    while counted < total:
        time.sleep(0.01)
        due = min(total, int((time.monotonic() - began) * rate))
        progress.advance(due - counted)
        counted = due
"""


def python_step(title, source, *arguments, **fields):
    command = ["{python}", "-c", textwrap.dedent(source), *map(str, arguments)]
    return Step(title=title, subject=title, caption=f"Now: {title}.", changes={"command": command}, **fields)


def counting_step(title, rate, seconds=0.3, **fields):
    return python_step(title, _COUNTER, rate, int(rate * seconds), code=f"count({rate})", **fields)


def endless_step(title):
    return counting_step(title, 100, seconds=600)


def demo_of(*steps):
    words = {"name": "beans", "title": "Count beans", "summary": "Beans.", "problem": "Too many beans."}
    return Demo(**words, job={"kind": "command"}, phase="counting", steps=steps)
