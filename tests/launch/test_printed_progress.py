import io
import logging
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_jobs import script
from tqdm import tqdm

from fullbore.core import job, progress, run
from fullbore.core.launch.printed_progress import PrintedProgress

EVERY_STEP = {"mininterval": 0, "miniters": 1}


def counted(text, pattern=None, piece=1 << 20):
    printed, data = PrintedProgress(pattern), text.encode()
    for start in range(0, len(data), piece):
        printed.feed(data[start : start + piece])
    return printed.items, list(dict.fromkeys((phase.name, phase.unit) for _, phase in printed.phases))


@given(st.integers(1, 300))
def test_a_bar_counts_the_same_however_the_output_is_cut(piece):
    out = io.StringIO()
    for _ in tqdm(range(20), desc="Scoring", unit="doc", file=out, **EVERY_STEP):
        pass
    assert counted(out.getvalue(), piece=piece) == (20, [("scoring", "doc")])


def test_a_bar_with_no_total_counts():
    out = io.StringIO()
    for _ in tqdm(iter(range(15)), file=out, **EVERY_STEP):
        pass
    assert counted(out.getvalue()) == (15, [("running", "items")])


def test_an_outer_bar_does_not_disturb_the_inner_ones():
    out = io.StringIO()
    for epoch in tqdm(range(3), desc="epochs", file=out, **EVERY_STEP):
        for _ in tqdm(range(50), desc=f"Epoch {epoch}", leave=False, file=out, **EVERY_STEP):
            pass
    items, phases = counted(out.getvalue())
    assert items == pytest.approx(150, abs=1)
    assert phases[-1] == ("epoch", "items")


def test_bars_of_several_workers_that_look_alike_add_up():
    out = io.StringIO()
    bars = [tqdm(total=30, file=out, **EVERY_STEP) for _ in range(3)]
    for steps in [(7, 4, 2), (6, 7, 7), (8, 8, 8), (9, 10, 11)]:
        for bar, step in zip(bars, steps, strict=True):
            bar.update(step)
    for bar in bars:
        bar.close()
    assert counted(out.getvalue())[0] == 30 + 29 + 28


def test_a_bar_that_is_redrawn_or_abandoned_is_not_counted_twice():
    out = io.StringIO()
    for _ in range(2):
        with tqdm(total=100, file=out, **EVERY_STEP) as bar:
            for step in range(10):
                bar.set_postfix(loss=step)
                bar.update()
    assert counted(out.getvalue())[0] == 20


@pytest.mark.parametrize(
    ("options", "step", "unit"),
    [
        ({"unit": "B", "unit_scale": True, "unit_divisor": 1024}, 2**25, "bytes"),
        ({"unit": "B", "unit_scale": True, "unit_divisor": 1024, "total": None}, 2**24 - 2**14, "bytes"),
        ({"unit": "B", "unit_scale": True}, 2**25, "bytes"),
        ({"unit_scale": True}, 30_000, "items"),
        ({"ncols": 0}, 3, "items"),
        ({"desc": "train | fold 1"}, 3, "items"),
        ({"unit": "Tokens"}, 3, "Tokens"),
        ({"unit": "Tokens", "total": None}, 3, "Tokens"),
        ({"unit": "Tokens", "unit_scale": True}, 30_000, "Tokens"),
        ({"unit": "MB"}, 3, "MB"),
        ({"unit": "MB", "total": None}, 3, "MB"),
    ],
)
def test_a_bar_of_any_style_gives_the_true_count(options, step, unit):
    out = io.StringIO()
    with tqdm(**{"total": 64 * step} | options, file=out, **EVERY_STEP) as bar:
        for _ in range(64):
            bar.update(step)
    items, [(_, counted_unit)] = counted(out.getvalue())
    assert (items, counted_unit) == (pytest.approx(64 * step, rel=0.005), unit)


def test_a_total_that_grows_loses_no_steps():
    out = io.StringIO()
    with tqdm(total=5, file=out, **EVERY_STEP) as bar:
        for _ in range(40):
            bar.total += 1
            bar.update()
    assert counted(out.getvalue())[0] == 40


def test_any_language_can_count_through_the_progress_file():
    source = """
        report() { echo "$@" >> "${FULLBORE_PROGRESS_FILE:-/dev/null}"; }
        report phase reading; report advance 100; report phase scoring 8 big rows
        report advance & report advance 7 & wait; report nonsense
    """
    assert subprocess.run(["sh", "-c", source], capture_output=True, check=True).stderr == b""
    result = run(job("command", source, shell=True))
    assert (result.items, result.item_unit, "reading" in result.phases) == (8, "big rows", True)
    assert "nonsense" in result.notes[0]


def test_progress_needs_none_of_fullbores_dependencies(tmp_path):
    (tmp_path / "fullbore").mkdir()
    (tmp_path / "fullbore" / "core").symlink_to(Path(progress.__file__).parents[1])
    source = "from fullbore.core import progress as p; p.phase('a'); p.advance(4); assert not p.is_trial()"
    assert run(job("command", sys.executable, "-S", "-c", source, env=f"PYTHONPATH={tmp_path}")).items == 4


def test_gensims_log_gives_its_effective_words(caplog):
    from gensim.models import Word2Vec

    model = Word2Vec(min_count=1, sample=0, vector_size=4, workers=1)
    sentences = [["a", "b", "c"]] * 200
    model.build_vocab(sentences)
    with caplog.at_level(logging.INFO):
        effective, _ = model.train(sentences, total_examples=200, epochs=3, report_delay=0)
    printed = PrintedProgress()
    for message in caplog.messages:
        printed.feed(f"INFO : {message}\n".encode(), now=0)
    assert printed.items == effective == 1800


def test_gensims_rate_within_an_epoch_becomes_a_count():
    printed = PrintedProgress()
    printed.feed(b"training model with 3 workers on 9 vocabulary\n", now=10)
    printed.feed(b"EPOCH 0 - PROGRESS: at 9.50% examples, 5000 words/s, in_qsize 5, out_qsize 0\n", now=12)
    assert printed.items == 10_000


@pytest.mark.parametrize(
    ("pattern", "items"),
    [(r"step ([\d,]+)", 1_500 + 20), (r"^step", 3), (r"never", 0)],
    ids=["count", "lines", "none"],
)
def test_a_pattern_gives_a_running_count_or_counts_lines(pattern, items):
    assert counted("step 10\nnoise\nstep 1,500\nstep 20\n", pattern)[0] == items


def test_counts_that_workers_print_out_of_order_are_not_new_starts():
    order = [n + (1 if n % 2 else -1) for n in range(1, 201)]
    assert counted("".join(f"item {n}\n" for n in order), r"item (\d+)")[0] == 200


def test_a_bar_whose_title_changes_is_one_bar():
    out = io.StringIO()
    for name in (bar := tqdm("abcdefgh", file=out, **EVERY_STEP)):
        bar.set_description(f"Processing {name}")
    assert counted(out.getvalue())[0] == 8


def test_a_command_gets_its_throughput_from_tqdm_unless_it_counts_for_itself():
    bar = "from tqdm import tqdm\nfrom fullbore.core import progress\nfor _ in tqdm(range(40), unit='file'): "
    printed, exact = run(script(bar + "pass")), run(script(bar + "progress.advance(3)"))
    assert (printed.items, printed.item_unit) == (40, "file")
    assert exact.items == 120
