"""From a slow script to its line, its fix and the gain, in the real window."""

import os
import re
import sys

import msgspec
from driving import click, press, until, until_idle, visible_text
from simulated_runs import run_file, sample, thread, trial

from fullbore.core import read_run
from fullbore.core.machine.description import this_machine, thread_settings
from fullbore.core.runs import events as e
from fullbore.core.storage.folders import make_private, runs_folder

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


GENSIM = """\
from gensim.models import Word2Vec

print(len(Word2Vec([["river", "sea", "stone"]] * 50, workers=2).wv))
"""


def test_a_finding_about_stock_gensim_runs_the_job_patched_and_compares_the_two(qtbot, window, tmp_path):
    (script := tmp_path / "topics.py").write_text(GENSIM)
    found = e.Finding(cause="gil", message="Slow.", evidence={}, advice="", action={"patch_gensim": True})
    *events, end = trial([sample([thread(100, 1)])] * 4000)  # a made-up stock run, of 1,000 s
    spec = {"kind": "command", "command": [sys.executable, str(script)]}
    lines = run_file(tmp_path, [*events[:8], e.Found(t=2, finding=found), end], spec=spec).read_bytes()
    header, rest = lines.split(b"\n", 1)
    here = {"folder": os.getcwd(), "machine": this_machine(), "thread_settings": thread_settings()}
    (stock := make_private(runs_folder()) / "stock.jsonl").write_bytes(
        msgspec.json.encode(msgspec.json.decode(header) | here) + b"\n" + rest
    )
    window.open_run(stock)
    answer = window.live.answer
    until(qtbot, answer.button.isVisible)
    click(answer, "Speed up gensim")
    click(window.notices, "Run")  # this window did not see the first run, so it asks
    until(qtbot, answer.change.isVisible)
    assert read_run("last").details["gensim_patched"]
    assert "x faster than the last run" in answer.change.sentence.text()
    assert "Speed up gensim: no → yes" in visible_text(answer.change)
    until_idle(qtbot, window)
