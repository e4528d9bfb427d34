"""Writing a mapped file from a stream of blocks, with only the keys held in memory."""

import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO
from zlib import crc32

import numpy as np

from ..files import open_binary
from . import bulk_copy
from .compact import axis_of, code_width, compact, is_worth_compacting, norms_of
from .keys import KeyIndex, Packed, pack_keys, unpack_keys
from .layout import ALIGNMENT, BUCKET, CODE, COUNT, FLOAT, HEADER, MAGIC, VERSION, MappedFile
from .meter import Meter
from .ngrams import Ngrams

Locate = Callable[[int], str]  # says where a row stood in the source

_BLOCK_BYTES = 4 << 20
_CACHED_BYTES = 512 << 10  # a block that is worked on many times stays in a core's cache
_ROWS_NAMED = 5


def row_number(row: int) -> str:
    return f"row {row + 1:,}"


class Writer:
    """A reader gives it each table's sections in turn, then ends the table with its keys."""

    def __init__(self, file: BinaryIO, meter: Meter, workers: int) -> None:
        self.meter = meter
        self.workers = workers
        self._file = file
        self._contents: dict[str, Any] = {"sections": {}, "warnings": []}
        self._sections = self._contents["sections"]
        self._norms: dict[str, list[np.ndarray]] = {}
        self._end = HEADER.size
        self._copier = ThreadPoolExecutor(1)
        self._copies: list[Future[None]] = []
        self._is_open = True

    def warn(self, message: str) -> None:
        self._contents["warnings"].append(message)

    def set_doc2vec_mode(self, mode: str) -> None:
        self._contents["doc2vec_mode"] = mode

    def warn_of_rows(
        self, problem: str, rows: Sequence[Any] | np.ndarray, describe: Callable[[Any], str]
    ) -> None:
        if len(rows):
            more = f" and {len(rows) - _ROWS_NAMED:,} more" if len(rows) > _ROWS_NAMED else ""
            self.warn(f"{problem}: {'; '.join(map(describe, rows[:_ROWS_NAMED]))}{more}.")

    def add_matrix(self, name: str, width: int, blocks: Iterable[np.ndarray]) -> None:
        """Write a section of float32 rows. The norms of a table's `vectors` are taken as they pass."""
        table, _, section = name.partition(".")
        self._begin(name, FLOAT, [0, width])
        for block in blocks:
            block = np.ascontiguousarray(block, FLOAT)
            self._end += self._file.write(block.data)
            self._sections[name]["shape"][0] += len(block)
            if section == "vectors":
                self._norms.setdefault(table, []).append(norms_of(block))

    def copy_matrix(self, name: str, matrix: np.ndarray) -> None:
        step = max(1, _BLOCK_BYTES // (4 * matrix.shape[1]))
        blocks = (matrix[first : first + step] for first in range(0, len(matrix), step))
        self.add_matrix(name, matrix.shape[1], self.meter.counting(blocks))

    def copy_fasttext(self, table: str, own_vectors: np.ndarray, ngrams: Ngrams) -> None:
        """Begin to copy what FastText's vectors are made from, while the reader goes on to make them."""
        self._contents.update(min_n=ngrams.min_n, max_n=ngrams.max_n)
        for name, matrix in (("own_vectors", own_vectors), ("ngrams", ngrams.vectors)):
            self._end += -self._end % bulk_copy.PAGE_BYTES + bulk_copy.lead_bytes(matrix)
            self._begin(f"{table}.{name}", FLOAT, list(matrix.shape))
            arguments = matrix, Path(self._file.name), self._end, self._count_copied
            self._copies.append(self._copier.submit(bulk_copy.copy_matrix, *arguments))
            self._end += 4 * matrix.size
            self._end += -self._end % bulk_copy.PAGE_BYTES
        if ngrams.pruning:
            self._contents["buckets"] = ngrams.pruning.buckets
            self._add_array(f"{table}.ngram_buckets", ngrams.pruning.kept.astype(BUCKET))

    def copy_mapped(self, source: Path) -> None:
        """Begin with all of a mapped file, which `finish` brings up to date."""
        with open_binary(source) as original:
            shutil.copyfileobj(original, self._file, 1 << 20)
        self._file.flush()
        self._contents = MappedFile(Path(self._file.name), shown_as=source).contents
        self._sections = self._contents["sections"]
        self._file.seek(0)
        self._end = HEADER.unpack(self._file.read(HEADER.size))[3]

    def end_table(
        self,
        table: str,
        keys: Packed,
        *,
        counts: np.ndarray | None = None,
        locate: Locate = row_number,
    ) -> None:
        """Index the keys. Of rows with equal keys, only the first stays."""
        index = KeyIndex.build(*keys)
        norms = np.concatenate([np.empty(0, FLOAT), *self._norms.pop(table, [])])
        self.warn_of_rows(
            "Some vectors hold NaN, or numbers too large to compare",
            np.flatnonzero(~np.isfinite(norms)),
            lambda row: f"{index[row]!r:.40} in {locate(row)}",
        )
        if repeats := index.repeats():
            self.warn_of_rows(
                "Some keys are repeated, and only the first of each is kept",
                repeats,
                lambda pair: f"{index[pair[0]]!r:.40} in {locate(pair[0])} repeats {locate(pair[1])}",
            )
            kept = np.ones(len(index), bool)
            kept[[row for row, _ in repeats]] = False
            for name in {f"{table}.vectors", f"{table}.own_vectors"} & self._sections.keys():
                self._keep_rows(name, kept)
            index = KeyIndex.build(
                *pack_keys(key for key, keep in zip(unpack_keys(*keys), kept, strict=True) if keep)
            )
            norms, counts = norms[kept], None if counts is None else counts[kept]
        arrays = {"norms": norms, **{f"keys.{name}": array for name, array in index.arrays.items()}}
        if counts is not None:
            arrays["counts"] = counts.astype(COUNT)
        for name, array in arrays.items():
            self._add_array(f"{table}.{name}", array)

    def finish(self) -> None:
        for table in ("words", "documents"):
            if f"{table}.vectors" in self._sections and f"{table}.compact.codes" not in self._sections:
                self._add_compact(table)
        self._await_copies()
        text = json.dumps(self._contents).encode()
        self._file.seek(self._end)
        self._file.write(text)
        self._file.truncate()
        version = VERSION if "buckets" in self._contents else 1
        self._file.seek(0)
        self._file.write(HEADER.pack(MAGIC, version, crc32(text), self._end, len(text)))

    def close(self) -> None:
        """Stop any copying, so that a failed conversion's file can be removed."""
        self._is_open = False
        self._copier.shutdown(cancel_futures=True)

    def _begin(self, name: str, dtype: str, shape: list[int]) -> None:
        self._end = self._file.seek(self._end + -self._end % ALIGNMENT)
        self._sections[name] = {"offset": self._end, "dtype": dtype, "shape": shape}

    def _add_array(self, name: str, array: np.ndarray) -> None:
        self._begin(name, array.dtype.str, list(array.shape))
        self._end += self._file.write(array.data)

    def _map(self, name: str) -> np.ndarray:
        """A section that has been written."""
        self._file.flush()
        offset, dtype, shape = (self._sections[name][fact] for fact in ("offset", "dtype", "shape"))
        return np.asarray(np.memmap(self._file, dtype, "r", offset, tuple(shape)))

    def _add_compact(self, table: str) -> None:
        if not all(self._sections[f"{table}.vectors"]["shape"]):
            return
        vectors, norms = self._map(f"{table}.vectors"), self._map(f"{table}.norms")
        if not is_worth_compacting(vectors, norms):
            return
        axis, terms = axis_of(vectors, norms), np.empty((len(vectors), 4), FLOAT)
        step = max(1, _CACHED_BYTES // vectors[0].nbytes)

        def codes_at(first: int) -> np.ndarray:
            rows = slice(first, first + step)
            _, codes, terms[rows] = compact(vectors[rows], norms[rows], axis)
            return codes

        self._begin(f"{table}.compact.codes", CODE, [len(vectors), code_width(len(axis))])
        with ThreadPoolExecutor(self.workers) as pool:
            starts = range(0, len(vectors), step)
            for k in range(0, len(starts), 32 * self.workers):  # only so many blocks wait in memory
                for codes in pool.map(codes_at, starts[k : k + 32 * self.workers]):
                    self._end += self._file.write(codes.data)
        self._add_array(f"{table}.compact.axis", axis)
        self._add_array(f"{table}.compact.terms", terms)

    def _count_copied(self, rows: int) -> bool:
        self.meter.advance(rows)
        return self._is_open

    def _await_copies(self) -> None:
        for copy in self._copies:
            copy.result()

    def _keep_rows(self, name: str, kept: np.ndarray) -> None:
        """Close up a section where it lies. No row is overwritten before it has been moved."""
        self._await_copies()
        section, matrix = self._sections[name], self._map(name)
        row_bytes, first_gap = 4 * matrix.shape[1], int(kept.argmin())
        step = max(1, _BLOCK_BYTES // row_bytes)
        self._file.seek(section["offset"] + first_gap * row_bytes)
        for first in range(first_gap, len(kept), step):
            self._file.write(matrix[first : first + step][kept[first : first + step]].data)
        section["shape"][0] = int(kept.sum())
