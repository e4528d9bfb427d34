"""`Corpus`: documents that are read once and then serve any number of models, runs and trials."""

import dataclasses
import errno
import functools
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import FullboreError
from ..progress import reporting
from ..storage import cache
from . import sources, text
from .documents import Document, Reading, Tag, Tokenizer
from .encoded import MANIFEST, VERSION, Encoded, encode

_MOST_ANNOUNCEMENTS = 20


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
    ) -> None:
        tag_columns = (tag_columns,) if isinstance(tag_columns, str) else tuple(tag_columns or ())
        self.encoded = Encoded(_stage(source, Reading(text_column, tag_columns, encoding, tokenizer)))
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


def _stage(source: Any, reading: Reading) -> cache.Entry:
    are_paths, items = sources.peek(source.shared_path() if isinstance(source, Corpus) else source)
    files = sources.find_files(items) if are_paths else []
    staged = are_paths and files[0].name == MANIFEST
    if (staged or not are_paths) and (reading.columns or reading.encoding or (staged and reading.tokenizer)):
        raise FullboreError("These documents are already read, so options for reading files cannot apply.")
    if staged:
        if entry := cache.hold(files[0].parent):
            return entry
        raise FullboreError(f"{files[0]} is no longer in the cache: stage the corpus again.", field="corpus")
    read = (
        functools.partial(sources.read_files, files)
        if files
        else functools.partial(sources.read_memory, items)
    )
    build = functools.partial(_build, read, reading)
    if not files or reading.tokenizer:
        return cache.Cache().temporary("corpus", build)
    return cache.Cache().fetch(
        "corpus",
        build,
        sources=[*files, *filter(Path.exists, map(text.tags_file, files))],
        key=[
            VERSION,
            [file.name for file in files],
            reading.text_column,
            reading.tag_columns,
            reading.encoding,
        ],
    )


def _build(read: Callable[[Reading], Iterable[Document]], reading: Reading, folder: Path) -> None:
    announcements: list[str] = []

    def announce(message: str) -> None:
        if len(announcements) <= _MOST_ANNOUNCEMENTS:
            last = len(announcements) == _MOST_ANNOUNCEMENTS
            announcements.append("More notes like these are left out." if last else message)

    try:
        with reporting.phase("reading", unit="words"):
            encode(read(dataclasses.replace(reading, announce=announce)), folder, announcements)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise  # from the user's own iterable
        raise FullboreError(
            f"There is no room for the corpus in {folder.parent}: free some, or set FULLBORE_HOME."
        ) from error
    finally:
        reporting.release_slot()


def _link(files: Sequence[Path], folder: Path) -> None:
    for file in files:
        try:
            os.link(file, folder / file.name)
        except OSError:
            shutil.copy(file, folder)
