"""What the jobs that read a corpus share: the options for reading it, and its preview."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ...errors import FullboreError
from ...storage.atomic import check_writable
from ..options import option
from ..spec import JobSpec

if TYPE_CHECKING:
    from ...corpus import Corpus, Preview

CorpusPaths = Annotated[
    tuple[str, ...],
    option(
        "Files, folders or globs: text with one document a line, CSV, TSV, JSON Lines or parquet.",
        main=True,
        positional=True,
        path="input",
    ),
]

_TABLE_OPTIONS = ("text_column", "tag_columns", "lowercase", "split")
# Corpora that `job()` staged. Holding them keeps them in the cache until their jobs have started.
_staged: dict[str, Any] = {}


class CorpusJob(JobSpec, frozen=True, kw_only=True):
    """Its fields are `Corpus`'s keywords. Each kind adds `corpus`, in its own place among the arguments."""

    if TYPE_CHECKING:
        corpus: CorpusPaths

    text_column: Annotated[
        str | None,
        option(
            "The column of a table that holds the text.",
            metavar="NAME",
            unset="text",
            is_column=True,
            main=True,
        ),
    ] = None
    tag_columns: Annotated[
        tuple[str, ...],
        option(
            "A column of Doc2Vec tags. Repeatable.",
            flag="--tag-column",
            metavar="NAME",
            is_column=True,
            unset="row numbers",
        ),
    ] = ()
    lowercase: Annotated[bool, option("Put the words in lower case.")] = False
    split: Annotated[
        Literal["whitespace", "words"],
        option(
            "What divides the text. words keeps runs of letters and digits, and drops punctuation.",
            label="Split into",
            words={"whitespace": "Pieces between spaces", "words": "Letters and digits"},
        ),
    ] = "whitespace"
    file_format: Annotated[
        Literal["auto", "text", "csv", "tsv", "jsonl", "parquet"],
        option(
            "How to read the files, if their names and contents mislead.",
            flag="--format",
            words={
                "auto": "Detected",
                "text": "Plain text",
                "csv": "CSV",
                "tsv": "TSV",
                "jsonl": "JSON Lines",
                "parquet": "Parquet",
            },
        ),
    ] = "auto"
    delimiter: Annotated[
        str | None, option("What divides a table's columns: a character, or tab.", unset="detected")
    ] = None
    encoding: Annotated[
        str | None, option("The files' encoding. utf-8+cp1252 mends stray bytes.", unset="detected")
    ] = None

    def check_portable(self) -> None:
        if any(path in _staged for path in self.corpus):
            raise FullboreError(
                "A corpus from memory cannot go to another machine: copy it there, and give its path.",
                field="corpus",
            )

    def preview(self, *, documents: int = 5, words: int = 60) -> "Preview":
        from ...corpus import preview

        return preview(self.corpus, documents=documents, words=words, **self._reading())

    def check_corpus(self, *, output: str | None) -> None:
        """Refuse a corpus that cannot be read, and an output that cannot be written or would destroy it."""
        from ...corpus import check_files

        files = check_files(self.corpus, **self._reading())
        if output is not None:
            check_writable(Path(output), field="output")
            check_apart(output, files, "part of the corpus")

    def read_corpus(self, workers: int) -> "Corpus":
        from ...corpus import Corpus

        return Corpus(self.corpus, workers=workers, **self._reading())

    def _reading(self) -> dict[str, Any]:
        names = set(CorpusJob.__struct_fields__) - set(JobSpec.__struct_fields__)
        return {name: getattr(self, name) for name in names}


def check_apart(output: str, inputs: Sequence[Path], what: str) -> None:
    if os.path.exists(output) and any(file.samefile(output) for file in inputs):
        raise FullboreError(f"The output {output} is {what}.", field="output")


def corpus_paths(inputs: Sequence[Any], options: dict[str, Any]) -> Sequence[Any]:
    """The corpus that `job()` was given, as paths. One that is in memory is staged in the cache."""
    if not inputs and options.get("corpus") is not None:
        inputs = [options.pop("corpus")]
    if len(inputs) != 1 or isinstance(inputs[0], str | os.PathLike):
        return inputs
    from ...corpus import Corpus, frames, sources

    corpus = inputs[0]
    if frames.is_table(corpus):
        reading = {name: options.pop(name) for name in _TABLE_OPTIONS if name in options}
        corpus = Corpus(corpus, **reading)
    elif not isinstance(corpus, Corpus):
        are_paths, items = sources.peek(corpus)
        if are_paths:
            return list(items)
        corpus = Corpus(items)
    _staged[str(corpus.shared_path())] = corpus
    return [corpus.shared_path()]
