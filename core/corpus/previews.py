"""A quick look at the start of a corpus, through the same readers that fill the cache."""

import contextlib
import copy
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import FullboreError, spell
from ..limits import MAX_ROW_BYTES
from . import sources
from .corpus import Corpus
from .documents import Batch, Tag, Text
from .encoded import MANIFEST
from .reading import Observations, ReadOptions

_CHECKED_FILES = 20


class PreviewDocument(NamedTuple):
    words: list[str]
    tags: list[Tag]
    cut: bool  # whether it has more words than these


class Preview(NamedTuple):
    documents: list[PreviewDocument]
    files: list[Path]
    detected: list[str]  # short facts about the first file, such as "gzip", "CSV" and "semicolons"
    notes: list[str]  # what a run would announce
    columns: list[str]  # of the first file, if it is a table


def preview(paths: Any, *, documents: int = 5, words: int = 60, **options: Any) -> Preview:
    """The first `words` words of the first `documents` documents, as `Corpus(paths, **options)` reads them.

    It reads only the start, and writes nothing to the cache.
    """
    reading, files = ReadOptions(**options), sources.find_files(sources.peek(paths)[1])
    if files[0].name == MANIFEST:
        return Preview(_staged_documents(Corpus(files, **options), documents, words), files, [], [], [])
    with _blaming_the_corpus():
        first = _check_start(files[0], ReadOptions(**options))[1]
        with contextlib.closing(sources.read_files(files, reading)) as batches:
            shown = list(itertools.islice(_documents(batches, reading.split, words), documents))
        if not any(document.words or document.cut for document in shown):
            check_files(files, **options)  # which refuses a corpus with no word at all
    return Preview(shown, files, first.detected, [*map(spell, reading.noticed.notes)], first.columns)


def table_columns(paths: Any, **options: Any) -> list[str]:
    """The columns of the first file, whether or not one of them holds text. Empty if it is no table."""
    with contextlib.suppress(FullboreError):
        reading = ReadOptions(**options)
        with contextlib.suppress(FullboreError):
            _check_start(sources.find_files(paths)[0], reading)
        return reading.noticed.columns
    return []


def check_files(paths: Iterable[Any], **options: Any) -> list[Path]:
    """The files of a corpus, after a look at the start of the first few. Quickly refuses most bad input."""
    reading, files = ReadOptions(**options), sources.find_files(paths)
    if files[0].name == MANIFEST:
        return files
    has_words = False
    with _blaming_the_corpus():
        for index, path in enumerate(files):
            if has_words and index >= _CHECKED_FILES:
                break
            has_words |= _check_start(path, reading)[0]
    if not has_words:
        where = f"{files[0]} has no" if len(files) == 1 else f"none of its {len(files):,} files has any"
        raise FullboreError(f"The corpus is empty: {where} words.", field="corpus")
    return files


@contextlib.contextmanager
def _blaming_the_corpus() -> Iterator[None]:
    try:
        yield
    except FullboreError as error:
        error.field = error.field or "corpus"
        raise


def _check_start(path: Path, reading: ReadOptions) -> tuple[bool, Observations]:
    """Whether a file has a word, and what was noticed on the way to it."""
    with contextlib.closing(sources.reader_of(path, reading)(path, reading)) as batches:
        return any(batch.split(reading.split).words for batch in batches), copy.copy(reading.noticed)


def _documents(batches: Iterable[Batch], split: str, most_words: int) -> Iterator[PreviewDocument]:
    begun: list[str] = []
    number = skipped = 0
    for batch in batches:
        if len(begun) > most_words and isinstance(batch, Text) and "\n" not in batch.text:
            skipped += batch.size
            if skipped > MAX_ROW_BYTES:  # only plain text has such lines, and its tag is its number
                yield PreviewDocument(begun[:most_words], [number], True)
                return
            continue
        words, ends, tags = batch.split(split)
        start = 0
        for end, own in zip(ends, tags or itertools.repeat(None), strict=False):
            begun += words[start:end]
            yield PreviewDocument(
                begun[:most_words], [number] if own is None else list(own), len(begun) > most_words
            )
            begun, start, number = [], end, number + 1
        begun += words[start:]


def _staged_documents(corpus: Corpus, documents: int, most_words: int) -> list[PreviewDocument]:
    pairs = itertools.islice(zip(corpus, corpus.encoded.tag_lists(), strict=True), documents)
    return [PreviewDocument(words[:most_words], tags, len(words) > most_words) for words, tags in pairs]
