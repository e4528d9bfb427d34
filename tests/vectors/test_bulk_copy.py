import errno
import os

import numpy as np
import pytest

from fullbore.core import FullboreError, convert
from fullbore.core.vectors.bulk_copy import PAGE_BYTES, copy_matrix, lead_bytes


@pytest.mark.parametrize("shape", [(1, 1), (8, 128), (300_000, 7)])
@pytest.mark.parametrize("refusals", [0, 1], ids=["direct", "direct writes refused"])
def test_a_matrix_lands_at_its_offset_and_every_row_is_reported(tmp_path, monkeypatch, shape, refusals):
    offset, write, errors = PAGE_BYTES, os.write, [OSError(errno.EINVAL, "unaligned")] * refusals

    def choosy_write(descriptor, data):
        if errors:
            raise errors.pop()
        return write(descriptor, data)

    monkeypatch.setattr(os, "write", choosy_write)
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
    with pytest.raises(FullboreError, match="no room for"):
        convert(fasttext, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("width", [1, 100, 1024])
def test_a_mapped_matrix_written_from_where_it_lies_arrives_whole(tmp_path, monkeypatch, width):
    monkeypatch.setattr("fullbore.core.vectors.bulk_copy._CHUNK_BYTES", 5 * PAGE_BYTES)
    np.save(tmp_path / "source.npy", np.random.default_rng(0).random((30_001 // width, width), np.float32))
    matrix, path = np.load(tmp_path / "source.npy", mmap_mode="r"), tmp_path / "copy"
    path.write_bytes(b"x" * PAGE_BYTES)
    assert lead_bytes(matrix) == 128
    copy_matrix(matrix, path, PAGE_BYTES + 128, lambda rows: True)
    assert path.read_bytes().rstrip(b"\0") == b"x" * PAGE_BYTES + bytes(128) + matrix.tobytes()
