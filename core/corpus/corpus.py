"""`Corpus`: documents that are read once and then serve any number of models, runs and trials."""

import contextlib
import functools
import os
import shutil
import unicodedata
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import FullboreError
from ..limits import check_workers
from ..progress import reporting
from ..storage import cache
from ..storage.changes import unchanging
from . import sources, text
from .documents import Batch, Tag
from .encoded import MANIFEST, VERSION, Encoded
from .reading import ReadOptions, Tokenizer
from .storing import store


class Corpus:
    """Documents for training, from paths or from any iterable of token lists or TaggedDocuments.

    The source is read at once, and only once, into the cache. Files that have not changed are not read
    again by a later `Corpus`, unless it has a `tokenizer`, whose behaviour cannot be recognised.
    Iterating gives each document as a list of words.
    """

    def __init__(
        self,
        source: Any,
        *,
        text_column: str | None = None,
        tag_columns: str | Sequence[str] = (),
        encoding: str | None = None,
        tokenizer: Tokenizer | None = None,
        lowercase: bool = False,
        split: str = "whitespace",
        file_format: str = "auto",
        delimiter: str | None = None,
        workers: int | None = None,
    ) -> None:
        workers = None if workers is None else check_workers(workers)
        reading = ReadOptions(
            text_column, tag_columns, encoding, tokenizer, lowercase, split, file_format, delimiter
        )
        self.encoded = Encoded(_stage(source, reading, workers))
        for announcement in self.encoded.announcements:
            reporting.note(announcement, warning=True)

    def __len__(self) -> int:
        return len(self.encoded)

    def __iter__(self) -> Iterator[list[str]]:
        return (words for _, words in self.encoded.pieces())

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents and {self.total_words:,} words>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus, (self.shared_path(),)

    @property
    def total_words(self) -> int:
        return len(self.encoded.tokens)

    @property
    def tags(self) -> list[list[Tag]]:
        """The tags of each document. One that was given none has its number, from 0."""
        return list(self.encoded.tag_lists())

    def tagged(self) -> Iterator[Any]:
        """The documents as gensim's TaggedDocuments."""
        from gensim.models.doc2vec import TaggedDocument

        return map(TaggedDocument, self, self.encoded.tag_lists())

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save as a gensim corpus_file. The tags go in a file beside it, where `Corpus(path)` finds them."""
        text.write(self.encoded, Path(path).expanduser())

    def shared_path(self) -> Path:
        """A path by which another process opens this corpus, for as long as the cache has room for it."""
        if self.encoded.folder.name.endswith("temporary"):
            files = sorted(self.encoded.folder.iterdir())
            content = list(map(text.checksum, files))
            self.encoded = Encoded(
                cache.Cache().fetch("corpus", functools.partial(_link, files), key=content)
            )
        return self.encoded.folder / MANIFEST


def as_corpus(source: Any) -> Corpus:
    return source if isinstance(source, Corpus) else Corpus(source)


def _stage(source: Any, reading: ReadOptions, workers: int | None) -> cache.Entry:
    are_paths, items = sources.peek(source.shared_path() if isinstance(source, Corpus) else source)
    files = sources.find_files(items) if are_paths else []
    staged = are_paths and files[0].name == MANIFEST
    changes_words = reading.splits_its_own_way or reading.lowercase
    if ((staged or not are_paths) and reading.concerns_files) or (staged and changes_words):
        raise FullboreError("These documents are already read, so options for reading files cannot apply.")
    if staged:
        if entry := cache.hold(files[0].parent):
            return entry
        raise FullboreError(f"{files[0]} is no longer in the cache: stage the corpus again.", field="corpus")
    batches = sources.read_files(files, reading) if files else sources.read_memory(items, reading)
    inputs = [*files, *filter(Path.exists, map(text.tags_file, files))]
    build = functools.partial(_build, batches, reading, workers, inputs)
    if not files or reading.tokenizer:
        return cache.Cache().temporary("corpus", build)
    # What a letter is, and its lower case, can change with Python's version of Unicode.
    key = [VERSION, [file.name for file in files], reading.key(), unicodedata.unidata_version]
    return cache.Cache().fetch("corpus", build, sources=inputs, key=key)


def _build(
    batches: Generator[Batch, None, None],
    reading: ReadOptions,
    workers: int | None,
    inputs: Sequence[Path],
    folder: Path,
) -> None:
    try:
        with unchanging(inputs), reporting.phase("reading", unit="words"), contextlib.closing(batches):
            store(batches, reading, workers, folder)
    finally:
        reporting.release_slot()


def _link(files: Sequence[Path], folder: Path) -> None:
    for file in files:
        try:
            os.link(file, folder / file.name)
        except OSError:
            shutil.copy(file, folder)
