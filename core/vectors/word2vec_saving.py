"""Writing word2vec's text and binary formats, which nearly every other program reads."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FullboreError
from ..progress import reporting
from ..storage.atomic import replacing
from .layout import FLOAT
from .mapped import MappedVectors
from .writer import row_number

_BLOCK_NUMBERS = 1 << 18
_SEPARATOR = re.compile(r"[ \n\0]")


def check_word2vec_name(path: Path) -> None:
    if path.suffix.lower() in (".xz", ".zip"):
        raise FullboreError(
            f"Fullbore cannot write {path.suffix}: name the output with .gz, .bz2, .zst or no such ending.",
            field="output",
        )


def save_word2vec(vectors: MappedVectors, path: Path, *, binary: bool, workers: int) -> None:
    """Write the rows in order, compressed if the name ends in `.gz`, `.bz2` or `.zst`."""
    import pyarrow

    spell, step = _binary_rows if binary else _text_rows, max(1, _BLOCK_NUMBERS // vectors.vector_size)

    def block_at(first: int) -> Any:
        keys = [_spelled(vectors, row) for row in range(len(vectors))[first : first + step]]
        rows = spell(keys, np.asarray(vectors.vectors[first : first + step], FLOAT))
        reporting.advance(len(keys))
        return rows

    starts = range(0, len(vectors), step)
    with replacing(path) as draft, pyarrow.output_stream(draft) as file, ThreadPoolExecutor(workers) as pool:
        reporting.phase("writing", total=len(vectors), unit="vectors")
        file.write(b"%d %d\n" % (len(vectors), vectors.vector_size))
        for k in range(0, len(starts), 4 * workers):  # only so many blocks wait in memory
            for rows in pool.map(block_at, starts[k : k + 4 * workers]):
                file.write(rows)
        reporting.phase("saving")


def _spelled(vectors: MappedVectors, row: int) -> bytes:
    key = vectors.index_to_key[row]
    if _SEPARATOR.search(text := str(key)):
        problem = "holds a space, a line break or a NUL, which would end a key there"
    elif isinstance(key, int) and text in vectors.index_to_key:
        problem = "is there both as a number and as text, which would become one key"
    else:
        return text.encode("utf-8", "backslashreplace")
    raise FullboreError(
        f"word2vec's formats cannot hold this model: the key {key!r:.40} in {row_number(row)} {problem}.",
        field="to",
    )


def _binary_rows(keys: list[bytes], matrix: np.ndarray) -> bytes:
    return b"".join([b"%s %s\n" % (key, row.tobytes()) for key, row in zip(keys, matrix, strict=True)])


def _text_rows(keys: list[bytes], matrix: np.ndarray) -> bytes:
    """Each number has the fewest digits that read back as the same float32."""
    import pyarrow
    import pyarrow.compute

    numbers = pyarrow.array(matrix.reshape(-1)).cast(pyarrow.string()).view(pyarrow.binary())
    rows = pyarrow.ListArray.from_arrays(
        np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32), numbers
    )
    lines = pyarrow.compute.call_function("binary_join", [rows, pyarrow.scalar(b" ")]).to_pylist()
    return b"".join([b"%s %s\n" % pair for pair in zip(keys, lines, strict=True)])
