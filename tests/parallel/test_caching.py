"""Each run is a fresh process, which says what it computed and which functions it had to compile."""

import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import json
import numpy as np
from numba.core import event
from fullbore.core.parallel import library_for, parallel_map
with event.install_recorder("numba:compile") as recorder:
    {statements}
names = {{found.data["dispatcher"].py_func.__name__ for _, found in recorder.buffer}}
print(json.dumps([out.tolist(), sorted(names)]))
"""


@pytest.fixture
def fresh(tmp_path):
    def run(statements):
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "NUMBA_CACHE_DIR": ""}
        command = [sys.executable, "-c", SCRIPT.format(statements=statements)]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    return run


@pytest.fixture
def library(tmp_path):
    package = tmp_path / "library"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "constants.py").write_text("STEP = 1\n")
    (package / "callee.py").write_text(
        "from fullbore.core.parallel import compiled\n"
        "from .constants import STEP\n"
        "@compiled\n"
        "def shifted(i): return i + STEP\n"
    )
    (package / "bodies.py").write_text(
        "from fullbore.core.parallel import compiled\n"
        "from .callee import shifted\n"
        "def times(factor):\n"
        "    @compiled\n"
        "    def body(i, out): out[i] = factor * shifted(i)\n"
        "    return body\n"
    )
    return package


def fill(*factors):
    calls = "; ".join(f"library_for(times({factor}), 2, out[{k}])" for k, factor in enumerate(factors))
    return f"from library.bodies import times; out = np.zeros(({len(factors)}, 2)); {calls}"


def test_library_code_is_compiled_once_and_again_after_an_edit_two_imports_away(fresh, library):
    assert fresh(fill(1))[0] == [[1, 2]]
    assert fresh(fill(10))[0] == [[10, 20]]
    assert fresh(fill(10, 1)) == [[[10, 20], [1, 2]], []]
    files = len(list(library.glob("__pycache__/*")))
    (library / "constants.py").write_text("STEP = 5\n")
    assert fresh(fill(1))[0] == [[5, 6]]
    assert len(list(library.glob("__pycache__/*"))) == files


def test_a_package_that_cannot_be_written_to_is_cached_in_the_home_and_damage_is_mended(fresh, library, home):
    (library / "__pycache__").touch()  # unlike a permission, this stops root too
    assert fresh(fill(1))[0] == [[1, 2]]
    assert fresh(fill(1)) == [[[1, 2]], []]
    files = list(home.glob("cache/*/*.code"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:-100])
    out, compiled = fresh(fill(1))
    assert out == [[1, 2]]
    assert "body" in compiled


def test_with_nowhere_to_write_loops_still_run(fresh, library, monkeypatch):
    (library / "__pycache__").touch()
    monkeypatch.setenv("FULLBORE_HOME", str(library / "__pycache__" / "home"))
    assert fresh(fill(1))[0] == [[1, 2]]


def test_the_loop_around_a_users_kernel_is_cached_and_follows_an_edit_to_what_it_calls(fresh, tmp_path):
    callee = "import numba\n@numba.njit\ndef shifted(x): return x + {}\n"
    (tmp_path / "callee.py").write_text(callee.format(1))
    statements = "from callee import shifted; out = parallel_map(lambda x: 8 / shifted(x), [1, 3])"
    assert fresh(statements)[0] == [4, 2]
    assert fresh(statements) == [[4, 2], ["<lambda>", "shifted"]]
    (tmp_path / "callee.py").write_text(callee.format(-5))
    assert fresh(statements)[0] == [-2, -4]
