"""`--patch-gensim`: the patch for a program that is not edited."""

import json
import shlex
import subprocess
import sys
import venv
from pathlib import Path

from fullbore import job, run

PROGRAM = """
import importlib.util, multiprocessing, sys

def train():
    assert "fullbore" not in sys.modules and importlib.util.find_spec("gensim")
    from gensim.models.word2vec import Word2Vec
    Word2Vec([["a", "b"] * 10] * 5, epochs=3, workers=1)

if __name__ == "__main__":
    child = multiprocessing.get_context("spawn").Process(target=train)
    child.start()
    child.join()
    sys.exit(child.exitcode)
"""


def test_a_child_process_trains_through_fullbore(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    words = ["run", "--patch-gensim", "--no-stacks", "--json", "--", sys.executable, "program.py"]
    command = [Path(sys.executable).with_name("fullbore"), *words]
    result = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
    assert (result["status"], result["items"], result["item_unit"]) == ("finished", 300, "words")
    assert result["details"] == {"gensim_patched": True}


def test_a_python_without_fullbore_runs_stock_and_is_given_the_command(tmp_path):
    venv.create(tmp_path / "bare env", symlinks=sys.platform != "win32")
    [python] = (tmp_path / "bare env").glob("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    (tmp_path / "gensim.py").write_text("")
    (tmp_path / "program.py").write_text("import gensim")
    result = run(job("command", python, tmp_path / "program.py", patch_gensim=True))
    [note] = [note for note in result.notes if "gensim" in note]
    *command, source = shlex.split(note.partition("run: ")[2].replace("\\", "/"))
    assert (result.status, command) == ("finished", [python.as_posix(), "-m", "pip", "install"])
    assert Path(source).samefile(Path(__file__).parents[2])


def test_a_run_that_met_no_gensim_says_so():
    result = run(job("command", sys.executable, "-c", "pass", patch_gensim=True))
    assert any("patch_gensim=True had no effect" in note for note in result.notes)
