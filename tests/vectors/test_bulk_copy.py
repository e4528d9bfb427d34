import errno
import os

import numpy as np
import pytest

from fullbore.core import FullboreError, convert
from fullbore.core.vectors.bulk_copy import PAGE_BYTES, copy_matrix


@pytest.mark.parametrize("shape", [(1, 1), (8, 128), (300_000, 7)])
@pytest.mark.parametrize("offset", [PAGE_BYTES, 100])  # a direct write refuses the second
def test_a_matrix_lands_at_its_offset_and_every_row_is_reported(tmp_path, shape, offset):
    matrix, path, reports = np.random.default_rng(0).random(shape), tmp_path / "file", []
    path.write_bytes(b"x" * offset)
    copy_matrix(matrix, path, offset, lambda rows: not reports.append(rows))
    content = matrix.astype("<f4").tobytes()
    assert path.read_bytes() == b"x" * offset + content + bytes(-len(content) % PAGE_BYTES)
    assert sum(reports) == len(matrix)


def test_a_full_disk_during_the_copy_fails_the_conversion(fasttext, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("fullbore.core.vectors.bulk_copy._write", refuse)
    with pytest.raises(FullboreError, match="No space left"):
        convert(fasttext, tmp_path / "out")
    assert not list(tmp_path.iterdir())
