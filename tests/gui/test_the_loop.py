"""From a slow script to its line, its fix and the gain, in the real window."""

import re
import sys

from driving import click, press, until, until_idle

SCRIPT = """\
from concurrent.futures import ThreadPoolExecutor


def score(count):
    return sum(number * number for number in range(count))


with ThreadPoolExecutor(2) as pool:
    print(sum(pool.map(score, [1_000_000] * 40)))
"""
SLOW = "sum(number * number for number in range(count))"
QUICK = "(count - 1) * count * (2 * count - 1) // 6"


def test_a_gil_bound_script_is_run_its_line_shown_and_its_fix_measured(qtbot, window, tmp_path):
    (script := tmp_path / "job.py").write_text(SCRIPT)
    window.rail.fill({"kind": "command", "command": [sys.executable, str(script)]})
    click(window.rail, "Run")
    until_idle(qtbot, window)
    answer = window.live.answer
    until(qtbot, lambda: not window.live.analyser.is_busy)
    if answer.headline.text().startswith("Other programs"):  # on a busy machine, that is the true answer
        press(window, "Ctrl+5")
    else:
        assert re.match(r"The GIL .* in score\(\) at job.py:5", answer.headline.text())
        assert ("5  ", f"    return {SLOW}", "blamed") in answer.fix.source.lines
        click(answer, "Show the line")
    source = window.view("code").source
    until(qtbot, lambda: source.isVisible() and source.currentItem())
    assert SLOW in source.currentItem().text()

    script.write_text(SCRIPT.replace(SLOW, QUICK))  # a gain that a busy machine cannot take away
    press(window, "F5")
    until(qtbot, answer.change.isVisible)
    assert "x faster than the last run" in answer.change.sentence.text()
    assert "It printed the same output." in answer.change.sentence.text()
    assert answer.change.edits.toPlainText() == f"job.py:5\n-     return {SLOW}\n+     return {QUICK}"
    assert not answer.headline.isVisible()

    click(answer, "Compare the two")
    until(qtbot, lambda: "as fast as the earlier run" in window.compare.verdict.text())
    until_idle(qtbot, window)
