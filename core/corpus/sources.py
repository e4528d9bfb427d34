"""What a corpus can be made from: files, or documents in memory."""

import itertools
import numbers
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import FullboreError
from ..files import compression_of, expand_paths
from ..files.formats import FORMATS, format_of
from . import frames, tables, text
from .documents import Batch, Document, Tag, batches
from .encoded import MANIFEST
from .reading import ReadOptions
from .text import TAGS_SUFFIX, tags_file

# A run leaves this beside its output, which may be in the folder of its corpus.
_CHECKPOINT = ".fullbore-checkpoint"
_MOST_WORDS_OF_A_PATH = 10
_MISSING = object()

Reader = Callable[[Path, ReadOptions], Generator[Batch, None, None]]
_TABLE_READERS: dict[str, Reader] = {
    "csv": tables.read_delimited,
    "tsv": tables.read_delimited,
    "jsonl": tables.read_json_lines,
    "parquet": tables.read_parquet,
}


class Texts(NamedTuple):
    """The arguments of `Corpus.from_texts`."""

    texts: Iterable[Any]
    tags: Iterable[Any] | None


def peek(source: Any) -> tuple[bool, Iterable[Any]]:
    """Whether a source is paths, and its items, of which none is lost even if it is a generator."""
    if isinstance(source, str | os.PathLike):
        return True, [source]
    try:
        items = iter(source)
    except TypeError:
        raise FullboreError(
            f"A corpus is paths, or documents that are lists of words, not {source!r:.40}.", field="corpus"
        ) from None
    head = list(itertools.islice(items, 1))
    return bool(head) and isinstance(head[0], str | os.PathLike), itertools.chain(head, items)


def find_files(paths: Iterable[Any]) -> list[Path]:
    files, paths = [], iter(paths)
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise FullboreError("A corpus is either paths or documents, not some of each.", field="corpus")
        try:
            files += expand_paths(path, keep=lambda file: file.suffix != _CHECKPOINT, field="corpus")
        except FullboreError:
            if not _looks_like_text(path, is_one_of_many=not files and next(paths, None) is not None):
                raise
            raise FullboreError(
                f"There is no file {path!r:.60}: if that is a document, use Corpus.from_texts, or give it "
                "as a list of words.",
                field="corpus",
            ) from None
    tags = set(map(tags_file, files))
    files = [file for file in files if not (file.suffix == TAGS_SUFFIX and file.resolve() in tags)]
    if odd := [file for file in files if file.suffix == TAGS_SUFFIX or (file.name == MANIFEST and files[1:])]:
        raise FullboreError(f"{odd[0]} is one of Fullbore's own files, not text.", field="corpus")
    return files


def _looks_like_text(name: Any, *, is_one_of_many: bool) -> bool:
    if not isinstance(name, str) or os.path.exists(name):
        return False
    words = len(name.split())
    if re.search(r"^(~|\.{0,2}|[A-Za-z]:)[/\\]|\.\w{1,8}$|^\S*[/\\*]", name):
        return words > _MOST_WORDS_OF_A_PATH
    return words > 1 or is_one_of_many


def reader_of(path: Path, reading: ReadOptions) -> Reader:
    """For the format that the user gave, or else the one that the file seems to have."""
    name = reading.file_format
    is_written = name in ("auto", "text") and tags_file(path).exists()
    if is_written:
        name = "text"
    elif name == "auto" and (name := format_of(path)) == "text" and (reading.columns or reading.delimiter):
        name = "csv"
    if reading.columns and name == "text":
        raise FullboreError(f"{path} is read as plain text, which has no columns.", field="text_column")
    title = FORMATS[name].title
    if reading.delimiter and name not in ("csv", "tsv"):
        raise FullboreError(f"{path} is read as {title}, which has no delimiter.", field="delimiter")
    reading.noticed.detected, reading.noticed.columns = [*filter(None, [compression_of(path)]), title], []
    return _TABLE_READERS.get(name, text.read_written if is_written else text.read_lines)


def read_files(files: Sequence[Path], reading: ReadOptions) -> Generator[Batch, None, None]:
    examples: dict[bool, Path] = {}
    for path in files:
        read = reader_of(path, reading)
        if (is_plain := read not in _TABLE_READERS.values()) not in examples:
            examples[is_plain] = path
            if len(examples) > 1:  # such as a README among the tables
                reading.noticed.announce(
                    f"The corpus has both plain text ({examples[True]}) and tables ({examples[False]}): "
                    "name the files with a glob if some do not belong to it."
                )
        try:
            yield from read(path, reading)
        except OSError as error:
            if reading.tokenizer:
                raise  # it may be the user's own
            raise FullboreError(f"Cannot read {path}: {error.strerror or error}.", field="corpus") from error


def read_memory(source: Any, reading: ReadOptions) -> Generator[Batch, None, None]:
    """`source` is a table, `Texts`, or documents."""
    if frames.is_table(source):
        yield from frames.read_table(source, reading)
    elif isinstance(source, Texts):
        yield from batches(_text_documents(*source), reading, "The corpus")
    else:
        documents = (_document(item, number, reading) for number, item in enumerate(source))
        yield from batches(documents, reading, "The corpus")


def _text_documents(texts: Iterable[Any], tags: Iterable[Any] | None) -> Iterator[Document]:
    for name, given in (("texts", texts), ("tags", () if tags is None else tags)):
        if frames.is_table(given):
            raise FullboreError(f"{name} must be one column: give a whole table to Corpus.", field=name)
        if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
            raise FullboreError(f"{name} must have an item for each document, not {given!r:.40}.", field=name)
    unused = iter(() if tags is None else tags)
    for number, line in enumerate(map(frames.plain, texts)):
        if not isinstance(line, str | None):
            advice = ": give lists of words to Corpus" * isinstance(line, list)
            raise FullboreError(f"Text {number} must be a str, not {line!r:.40}{advice}.", field="texts")
        if tags is None:
            yield line or "", None
        elif (own := frames.plain(next(unused, _MISSING))) is _MISSING:
            raise FullboreError(f"There are more texts than the {number:,} tags.", field="tags")
        else:
            yield line or "", _tags(own if isinstance(own, list | Set) else [own], number)
    if next(unused, _MISSING) is not _MISSING:
        raise FullboreError("There are more tags than texts.", field="tags")


def _document(item: Any, number: int, reading: ReadOptions) -> Document:
    if type(item) is list:
        return item, None
    tagged = hasattr(item, "words") and hasattr(item, "tags")
    words = item.words if tagged else item
    is_usable = type(words) is list or (isinstance(words, str) and reading.splits_its_own_way)
    if not is_usable and (isinstance(words, str | bytes | Mapping | Set) or not isinstance(words, Iterable)):
        raise FullboreError(f"Document {number} must be a list of words, not {words!r:.40}.")
    return words if is_usable else list(words), _tags(item.tags, number) if tagged else None


def _tags(tags: Any, number: int) -> list[Tag]:
    # gensim would take each letter of a bare string for a tag.
    if isinstance(tags, str | bytes) or not isinstance(tags, Iterable):
        raise FullboreError(f"The tags of document {number} must be a list, such as [{tags!r:.40}].")
    tags = list(tags)
    for tag in tags:
        if not (isinstance(tag, str) or (isinstance(tag, numbers.Integral) and 0 <= int(tag) < 2**63)):
            raise FullboreError(
                f"The tag {tag!r:.40} of document {number} must be a str, or an integer from 0 up."
            )
    return [tag if isinstance(tag, str) else int(tag) for tag in tags]
