"""Writing a corpus into a cache entry, in the layout that `encoded` describes."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from ..errors import FullboreError
from ..progress import reporting
from .counting import Counter, Numbered, PlainCounter
from .documents import Batch, Tags, Text
from .encoded import MANIFEST, VERSION, Manifest
from .reading import ReadOptions
from .spellings import Spellings

# Less text than this is counted in Python sooner than numba is imported, let alone anything compiled.
NATIVE_FROM_CHARACTERS = 8 << 20


def store(batches: Iterator[Batch], reading: ReadOptions, workers: int | None, folder: Path) -> None:
    """Fill an empty folder. Memory grows only with the distinct words and text tags."""
    counter, everything = _choose_counter(batches, reading.split, workers)
    with contextlib.ExitStack() as stack:
        arrays = _Arrays(folder, stack)
        stretches = counter.number(everything)
        stack.callback(stretches.close)
        for stretch in stretches:
            arrays.append(stretch)
            reporting.advance(len(stretch.tokens))
    spellings, counts = counter.vocabulary()
    if not len(counts):
        raise FullboreError("The corpus is empty: it has no words.", field="corpus")
    _write_texts(spellings, folder / "words", "word")
    _write_texts(Spellings.of(list(arrays.tag_codes)), folder / "tag_names", "tag")
    (folder / "counts").write_bytes(counts.data)
    manifest = Manifest(VERSION, arrays.is_tagged, reading.noticed.notes, spellings.are_integers)
    (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest))


def _choose_counter(
    batches: Iterator[Batch], split: str, workers: int | None
) -> tuple[Counter, Iterable[Batch]]:
    """The quicker counter for a corpus, judged by its start, and all of its batches."""
    start, size = [], 0
    while size < NATIVE_FROM_CHARACTERS and (batch := next(batches, None)) is not None:
        start.append(batch)
        size += batch.size
        if not isinstance(batch, Text):
            break  # words that are Python's objects already are quickest in its own dictionary
    everything = itertools.chain(iter(start), batches)
    if size < NATIVE_FROM_CHARACTERS or not isinstance(start[-1], Text):
        return PlainCounter(split), everything
    from .native_counting import NativeCounter

    return NativeCounter(split, workers), everything


class _Arrays:
    """The files that grow with the corpus."""

    def __init__(self, folder: Path, stack: contextlib.ExitStack) -> None:
        self.tag_codes: dict[str, int] = defaultdict(itertools.count(-1, -1).__next__)
        self.is_tagged = False
        self._n_tokens = self._n_documents = self._n_tags = 0
        self._tokens, self._offsets, self._tags, self._tag_offsets = (
            stack.enter_context((folder / name).open("wb"))
            for name in ("tokens", "offsets", "tags", "tag_offsets")
        )
        for file in (self._offsets, self._tag_offsets):
            file.write(np.zeros(1, np.int64).data)

    def append(self, stretch: Numbered) -> None:
        self._tokens.write(stretch.tokens.data)
        self._offsets.write((stretch.ends + self._n_tokens).data)
        self._n_tokens += len(stretch.tokens)
        for documents, tags in stretch.tags:
            codes, ends = self._coded(documents, tags)
            self._tags.write(codes.data)
            self._tag_offsets.write((ends + self._n_tags).data)
            self._n_documents += documents
            self._n_tags += len(codes)

    def _coded(self, documents: int, tags: Tags) -> tuple[np.ndarray, np.ndarray]:
        """The tags of the next documents as numbers, and where those of each end."""
        first, names = self._n_documents, self.tag_codes
        if tags is None or tags.count(None) == documents:
            numbers = np.arange(documents, dtype=np.int64)
            return first + numbers, numbers + 1
        self.is_tagged = True
        lists = [(number,) if own is None else own for number, own in enumerate(tags, first)]
        codes = [names[tag] if isinstance(tag, str) else tag for own in lists for tag in own]
        return np.array(codes, np.int64), np.cumsum(list(map(len, lists)), dtype=np.int64)


def _write_texts(texts: Spellings, path: Path, noun: str) -> None:
    try:
        str(texts.text.data, "utf-8")
    except UnicodeDecodeError as error:
        number = np.searchsorted(texts.starts, error.start, "right") - 1
        text = texts.text[texts.starts[number] : texts.starts[number + 1] - 1].tobytes()
        shown = text.decode("utf-8", "surrogatepass")
        raise FullboreError(f"The {noun} {shown!r:.40} is not valid Unicode.") from None
    path.write_bytes(texts.text.data)
    path.with_suffix(".starts").write_bytes(texts.starts.data)
