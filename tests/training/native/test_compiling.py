import subprocess
import sys

import numpy as np
from gensim.models import Word2Vec

from fullbore.core import train
from fullbore.core.progress import reporting
from fullbore.core.training.native import compiling

TEXT = [[f"w{line * place % 13}" for place in range(9)] for line in range(30)]


def test_code_is_compiled_once_as_a_phase_and_gives_the_same_vectors_cold_warm_or_damaged(home, monkeypatch):
    def train_anew():
        model, phases = Word2Vec(vector_size=5, sample=0), []
        monkeypatch.setattr(reporting, "_begin", lambda name, *_: phases.append(name))
        train(model, TEXT, workers=1)
        return model.wv.vectors, "compiling" in phases

    monkeypatch.setattr("fullbore.core.training.native.pool.worker_code", compiling.worker_code.__wrapped__)
    results = [train_anew(), train_anew()]
    (code,) = home.rglob("run_worker")
    code.write_bytes(code.read_bytes()[:-99] + bytes(99))
    results.append(train_anew())
    assert [compiled for _, compiled in results] == [True, False, True]
    assert all(np.array_equal(vectors, results[0][0]) for vectors, _ in results)


def test_a_small_training_does_not_wait_for_numba_to_be_imported():
    code = (
        "import sys; from gensim.models import Doc2Vec; from fullbore.core import train;"
        f"train(Doc2Vec(), {TEXT}); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
