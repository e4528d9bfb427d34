"""The bar of a library call, as a person sees it: in a real terminal, and from a real Jupyter kernel."""

import contextlib
import os
import re
import subprocess
import sys

import pytest
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from fullbore import Corpus, convert, infer, open_vectors, train
from fullbore.core.progress import bar, reporting

TRAINING_BAR = r"Training +\d+%\|.*\| [\d:]+ left, [\d.]+[kM]? words/s, loss [\d.]+"
SETUP = """
from gensim.models import Word2Vec
from fullbore import train
text = [[f"w{(line * 7 + n) % 500}" for n in range(20)] for line in range(5000)]
model = Word2Vec(vector_size=16)
"""
ENDLESS = "train(model, text, epochs=10**6)"
TEXT = [[f"w{(line * 7 + n) % 50}" for n in range(20)] for line in range(200)]


def last_line(shown):
    """What a terminal shows in the end."""
    line = ""
    for piece in shown.rpartition("\n")[2].split("\r"):
        line = piece + line[len(piece) :]
    return line.strip()


def test_a_terminal_shows_time_left_and_loss_and_is_left_clean():
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    program = f"{SETUP}\ntry: {ENDLESS}\nexcept KeyboardInterrupt: pass"
    with subprocess.Popen([sys.executable, "-c", program], stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        try:
            while not re.search(TRAINING_BAR, shown.decode(errors="ignore")):
                shown += os.read(ours, 4096)
        finally:
            process.send_signal(2)
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert (process.returncode, last_line(shown.decode())) == (0, "")


def test_a_jupyter_kernel_shows_the_bar_and_is_interrupted_cleanly(tmp_path, monkeypatch):
    start_new_kernel = pytest.importorskip("jupyter_client.manager").start_new_kernel

    for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    manager, client = start_new_kernel(startup_timeout=200)

    def run_cell(code):
        shown, interrupted = [""], []

        def watch(message):
            shown[0] += message["content"].get("text", "")
            if not interrupted and re.search(TRAINING_BAR, shown[0]):
                interrupted.append(manager.interrupt_kernel())

        return client.execute_interactive(code, output_hook=watch, timeout=200)["content"], shown[0]

    try:
        run_cell(f"{SETUP}import threading\nbefore = set(threading.enumerate())")
        reply, shown = run_cell(ENDLESS)
        assert (reply["ename"], last_line(shown)) == ("KeyboardInterrupt", "")
        reply, shown = run_cell(
            "left = [t for t in set(threading.enumerate()) - before if 'tqdm' not in type(t).__module__]\n"
            "words = train(model, text, epochs=1, progress=False).words\n"
            "print(left, len(model.wv.most_similar('w1')), words)"
        )
        assert shown == "[] 10 100000\n"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def drawn_at_each_report(monkeypatch):
    """So that a call need not be slow to be seen."""
    post = bar._Bar.post

    def post_and_draw(self, event, **fields):
        post(self, event, **fields)
        with self._drawing:
            self._quiet_until = 0
        self._redraw()

    monkeypatch.setattr(bar._Bar, "post", post_and_draw)


@pytest.mark.usefixtures("drawn_at_each_report")
@pytest.mark.parametrize("progress", [True, None, False])
def test_each_long_call_draws_only_if_asked_when_nobody_is_looking(progress, capsys, tmp_path):
    model = Doc2Vec(vector_size=8, epochs=1)
    calls = {
        "Training": lambda: train(model, TEXT, progress=progress),
        "Inferring": lambda: infer(model, TEXT, progress=progress),
        "Reading": lambda: convert(model, tmp_path / "model.txt", to="word2vec-text", progress=progress),
        "Preparing": lambda: open_vectors(tmp_path / "model.txt", progress=progress),
    }
    for phase, call in calls.items():
        call()
        shown = capsys.readouterr().err
        assert (phase in shown and last_line(shown) == "") if progress else shown == ""
    assert not reporting.is_counted()


@pytest.mark.usefixtures("drawn_at_each_report")
def test_a_callback_prints_on_a_clean_line_and_its_own_calls_do_not_count(capsys):
    other = Doc2Vec(Corpus(TEXT).tagged(), vector_size=8, epochs=1)
    seen = []

    class Printing(CallbackAny2Vec):
        def on_epoch_end(self, model):
            infer(other, TEXT)
            seen.append(capsys.readouterr().err)

    train(Word2Vec(vector_size=8), TEXT, epochs=2, callbacks=[Printing()], progress=True)
    assert [last_line(shown) for shown in seen] == ["", ""]
    assert re.findall(r"(\w+) +(\d+)%", seen[1])[-1] == ("Training", "100")
    assert "Inferring" not in "".join(seen)
