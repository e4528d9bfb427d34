"""Plain text, one document a line, and the file of tags that `Corpus.write` leaves beside it.

That file is JSON Lines: a header with the text's checksum, and then, if there are tags, a list for each line.
"""

import hashlib
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import msgspec

from ..errors import FullboreError
from ..intake import content_suffix, open_text
from ..storage.atomic import check_writable, replacing
from .documents import BLOCK, Document, Reading, Tag
from .encoded import Encoded

TAGS_SUFFIX = ".fullbore-tags"
TAGS_VERSION = 1

# gensim's corpus_file code skips a blank line without moving on to the next tag. It takes a no-break space
# for an unknown word, and so stays in step, while to Python the line is still blank.
_EMPTY_LINE = "\u00a0"


class _Header(msgspec.Struct):
    version: int
    sha256: str = ""
    tagged: bool = True


def tags_file(path: Path) -> Path:
    return Path(os.path.realpath(path) + TAGS_SUFFIX)


def read_lines(path: Path, reading: Reading, encoding: str | None = None) -> Iterator[Document]:
    with open_text(path, encoding or reading.encoding, announce=reading.announce) as file:
        while line := file.readline(BLOCK):
            whole = line[-1] == "\n"
            line = line.removeprefix("\ufeff")  # left by joining files that each had a mark
            yield Document(reading.split(line) if whole else reading.split_blocks(_blocks(line, file)))


def _blocks(first: str, file: TextIO) -> Iterator[str]:
    yield first
    while block := file.readline(BLOCK):
        yield block
        if block[-1] == "\n":
            return


def read_written(path: Path, reading: Reading) -> Iterator[Document]:
    source = tags_file(path)
    if reading.columns:
        raise FullboreError(
            f"{path} is plain text with its own tags, and has no columns.", field="text_column"
        )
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
            tags = msgspec.json.Decoder(list[Tag])
            for document in read_lines(path, reading, "utf-8"):
                yield Document(document.parts, tags.decode(file.readline()) if header.tagged else None)
    except msgspec.DecodeError:
        raise FullboreError(f"{source} is damaged: write the corpus again.") from None


def write(corpus: Encoded, path: Path) -> None:
    check_writable(path)
    if content_suffix(path) != path.suffix.lower():
        raise FullboreError(f"A corpus_file cannot be compressed: leave {path.suffix} off its name.")
    if odd := [word for word in corpus.words if not re.fullmatch(r"[^\s\ufeff]\S*", word)]:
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
                file.write(" ".join(words) or _EMPTY_LINE)
                previous = document
            file.write("\n")
        header = _Header(TAGS_VERSION, checksum(draft), corpus.is_tagged)
        with tags_file(draft).open("wb") as file:
            rows = itertools.chain([header], corpus.tag_lists() if corpus.is_tagged else ())
            file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
