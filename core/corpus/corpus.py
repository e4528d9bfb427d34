"""`Corpus`: documents that are read once and then serve any number of models, runs and trials."""

import contextlib
import functools
import os
import shutil
import unicodedata
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from ..errors import FullboreError
from ..limits import check_workers
from ..progress import reporting
from ..storage import cache
from ..storage.changes import unchanging
from . import frames, sources, text
from .documents import Batch, Tag
from .encoded import MANIFEST, VERSION, Encoded
from .reading import FileFormat, ReadOptions, Tokenizer
from .splitting import Split
from .storing import store


class Corpus:
    """Documents for training, from paths, a table, or any iterable of token lists or TaggedDocuments.

    A table is one of pandas, polars, Arrow or Hugging Face. Strings are paths: see `from_texts`.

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
        split: Split = "whitespace",
        file_format: FileFormat = "auto",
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

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[Any],
        tags: Iterable[Any] | None = None,
        *,
        tokenizer: Tokenizer | None = None,
        lowercase: bool = False,
        split: Split = "whitespace",
        workers: int | None = None,
    ) -> Self:
        """A document for each string. `tags` has a tag, or a list of tags, for each of them."""
        source = sources.Texts(texts, tags)
        return cls(source, tokenizer=tokenizer, lowercase=lowercase, split=split, workers=workers)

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

    def tagged(self) -> "TaggedDocuments":
        """The documents as gensim's TaggedDocuments, which can be read any number of times."""
        return TaggedDocuments(self)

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


class TaggedDocuments:
    """Each loop starts at the first document, unless `next` has taken some: then one loop gives the rest."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._begun: Iterator[Any] | None = None

    def __len__(self) -> int:
        return len(self._corpus)

    def __iter__(self) -> Iterator[Any]:
        from gensim.models.doc2vec import TaggedDocument

        begun, self._begun = self._begun, None
        return begun or map(TaggedDocument, self._corpus, self._corpus.encoded.tag_lists())

    def __next__(self) -> Any:
        self._begun = iter(self)
        return next(self._begun)


def as_corpus(source: Any) -> Corpus:
    return source if isinstance(source, Corpus) else Corpus(source)


def _stage(source: Any, reading: ReadOptions, workers: int | None) -> cache.Entry:
    if frames.is_table(source) and reading.concerns_files:
        raise FullboreError("This table is already read, so options for reading files cannot apply.")
    if frames.is_table(source) or isinstance(source, sources.Texts):
        build = functools.partial(_build, sources.read_memory(source, reading), reading, workers, [])
        return cache.Cache().temporary("corpus", build)
    are_paths, items = sources.peek(source.shared_path() if isinstance(source, Corpus) else source)
    files = sources.find_files(items) if are_paths else []
    staged = are_paths and files[0].name == MANIFEST
    changes_words = reading.splits_its_own_way or reading.lowercase
    if ((staged or not are_paths) and (reading.concerns_files or reading.columns)) or (
        staged and changes_words
    ):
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
