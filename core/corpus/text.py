"""Plain text, one document a line, and the file of tags that `Corpus.write` leaves beside it.

That file is JSON Lines: a header with the text's checksum, and then, if there are tags, a list for each line.
"""

import contextlib
import hashlib
import itertools
import os
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Annotated, TextIO

import msgspec

from ..errors import FullboreError
from ..files import content_suffix, open_text
from ..files.lines import limited_lines
from ..storage.atomic import check_writable, replacing
from .documents import BLOCK, Batch, batches, text_batches
from .encoded import Encoded
from .reading import ReadOptions

TAGS_SUFFIX = ".fullbore-tags"
TAGS_VERSION = 1

# gensim's corpus_file code skips a blank line without moving on to the next tag. It takes a no-break space
# for an unknown word, and so stays in step, while to Python the line is still blank.
_EMPTY_LINE = "\u00a0"
_MARK = "\ufeff"


class _Header(msgspec.Struct):
    version: int
    sha256: str = ""
    tagged: bool = True


def tags_file(path: Path) -> Path:
    return Path(os.path.realpath(path) + TAGS_SUFFIX)


@contextlib.contextmanager
def _opened(path: Path, reading: ReadOptions, encoding: str | None) -> Iterator[TextIO]:
    with open_text(path, encoding, announce=reading.noticed.announce) as file:
        reading.noticed.detected.append(file.encoding.removesuffix("-sig"))
        yield file


@contextlib.contextmanager
def opened_lines(path: Path, reading: ReadOptions, encoding: str | None = None) -> Iterator[Iterator[str]]:
    encoding = encoding or reading.encoding
    with _opened(path, reading, encoding) as file:
        yield limited_lines(file, path, encoding)


def read_lines(path: Path, reading: ReadOptions, encoding: str | None = None) -> Generator[Batch, None, None]:
    if reading.tokenizer is None:
        with _opened(path, reading, encoding or reading.encoding) as file:
            yield from text_batches(_blocks(file), reading, path)
    else:
        with opened_lines(path, reading, encoding) as lines:
            documents = ((line.removeprefix(_MARK).rstrip("\r\n"), None) for line in lines)
            yield from batches(documents, reading, path)


def _blocks(file: TextIO) -> Iterator[str]:
    """The text, with a line end after the last line, and without the marks that joining files leaves."""
    is_line_start = True
    while block := file.read(BLOCK):
        yield (block.removeprefix(_MARK) if is_line_start else block).replace("\n" + _MARK, "\n")
        is_line_start = block[-1] == "\n"
    if not is_line_start:
        yield "\n"


def read_written(path: Path, reading: ReadOptions) -> Generator[Batch, None, None]:
    source = tags_file(path)
    try:
        with source.open("rb") as file:
            header = msgspec.json.decode(file.readline(), type=_Header)
            if header.version > TAGS_VERSION:
                raise FullboreError(f"{source} was written by a newer Fullbore: upgrade to read it.")
            if header.sha256 != checksum(path):
                raise FullboreError(
                    f"{path} has changed since its tags were written: write it again, "
                    f"or delete {source.name} to tag the documents by line."
                )
            decoder = msgspec.json.Decoder(list[str | Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]])
            for batch in read_lines(path, reading, "utf-8"):
                tags = (decoder.decode(file.readline()) for _ in range(batch.documents))
                yield batch._replace(tags=list(tags)) if header.tagged else batch
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise FullboreError(f"{source} is damaged: write the corpus again.") from None


def write(corpus: Encoded, path: Path) -> None:
    check_writable(path)
    if content_suffix(path) != path.suffix.lower():
        raise FullboreError(f"A corpus_file cannot be compressed: leave {path.suffix} off its name.")
    if odd := [word for word in map(str, corpus.words) if not re.fullmatch(r"[^\s\ufeff]\S*", word)]:
        raise FullboreError(
            f"The word {odd[0]!r:.60} would not be read back from a corpus_file, where white space "
            "separates words: join phrases with underscores, and leave out empty words."
        )
    with replacing(path) as draft:
        with draft.open("w", encoding="utf-8", newline="") as file:
            previous = None
            for document, words in corpus.pieces(BLOCK):
                if previous is not None:
                    file.write(" " if document == previous else "\n")
                file.write(
                    " ".join(map(str, words) if corpus.spellings.are_integers else words) or _EMPTY_LINE
                )
                previous = document
            file.write("\n")
        header = _Header(TAGS_VERSION, checksum(draft), corpus.is_tagged)
        with tags_file(draft).open("wb") as file:
            rows = itertools.chain([header], corpus.tag_lists() if corpus.is_tagged else ())
            file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
