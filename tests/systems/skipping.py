"""Skipping, with the reasons in `skips.toml`, the tests that make no sense on the system that runs them."""

import ctypes
import fnmatch
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest

GROUPS = tomllib.loads(Path(__file__).with_name("skips.toml").read_text(encoding="utf-8"))["skip"]
SYSTEMS = {{"win32": "windows", "darwin": "macos"}.get(sys.platform)}
if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
    SYSTEMS.add("wine")


def reason_to_skip(node_id):
    """A pattern is a file, a test, or one case of a test. Only `*` is special in it."""
    name = node_id.removeprefix("tests/")
    names = [name, name.partition("[")[0], name.partition("::")[0]]
    for group in GROUPS:
        patterns = (pattern.replace("[", "[[]") for pattern in group["tests"])
        if SYSTEMS & set(group["on"]) and any(fnmatch.filter(names, pattern) for pattern in patterns):
            return group["reason"]
    return None


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := reason_to_skip(item.nodeid):
            item.add_marker(pytest.mark.skip(reason=reason))


def pytest_terminal_summary(terminalreporter):
    """pytest's own list has a line for each test."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count:4} skipped: {reason.removeprefix('Skipped: ')}")
