"""Small real programs as jobs, and waiting for things that happen in other processes."""

import sys
import textwrap
import time

import psutil

from fullbore.core import job


def script(source, *arguments, **options):
    return job("command", sys.executable, "-c", textwrap.dedent(source), *arguments, **options)


def counting_script(seconds_per_item, **options):
    """Counts items for ever. It only sleeps, so its rate holds on a busy machine. `n` is the worker count."""
    source = f"""
        import sys, time
        from fullbore.core import progress
        n, began, counted = int(sys.argv[1]), time.monotonic(), 0
        while True:
            time.sleep(0.01)
            due = int((time.monotonic() - began) / ({seconds_per_item}))
            progress.advance(due - counted)
            counted = due
    """
    return script(source, "{workers}", **options)


def eventually(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
