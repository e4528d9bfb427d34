"""The jobs that suit dropped files, judged by their first bytes. Nothing in them is run or unpickled."""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import FullboreError
from ..files import expand_paths, open_binary, open_text
from ..files.formats import format_of
from ..runs.events import FORMAT
from ..vectors.archives import needs_extracting
from ..vectors.detection import NUMBER, SIZES, Format, detect_format, models_in_archive
from .catalogue import kind_names
from .scripts import SCRIPT_SUFFIXES, jobs_for_script

_TRAINING = ("doc2vec", "word2vec", "fasttext")
_HEAD_BYTES = 1 << 16
_FILES_JUDGED = 20
_PROSE = re.compile(r"(?:[^\W\d]+[,.]? ){4}\w")  # five words in a row
_TEXT_COLUMN = re.compile(r"(?i)text|body|content|document|review|sentence|abstract")


class Proposal(NamedTuple):
    seen: str  # what the files are, such as "a text corpus"
    jobs: list[dict[str, Any]]  # specs with their inputs filled in, the likeliest first
    run_files: Sequence[Path] = ()  # to open, in place of any job


def propose(paths: Sequence[Path]) -> Proposal:
    """Raises `FullboreError` if no job takes these files, or no one job takes them all."""
    files = expand_paths(paths)
    if len(files) == 1 and needs_extracting(files[0]) and (members := models_in_archive(files[0])):
        model, output = str(members[0]), _unused(files[0].with_suffix(".fbv"))
        jobs = [{"kind": "load", "model": model}, {"kind": "convert", "model": model, "output": output}]
        return Proposal(f"an archive that holds the embedding model {members[0].name}", jobs)
    judged = {file: _nature(file) for file in files[:: max(1, len(files) // _FILES_JUDGED)]}
    natures, names = set(judged.values()), [str(path) for path in paths]
    if natures == {"run"}:
        return Proposal("a run file", [], files)
    if "columnar" in natures and all(path.is_dir() for path in paths):
        natures = {"columnar"}  # a data set's folder often holds a README too
    if natures <= {"columnar", "table", "prose table"}:
        table = next(file for file, nature in judged.items() if nature in natures)
        return _for_tables(names, table, is_prose="prose table" in natures)
    if natures <= {"text", "prose table"}:
        return Proposal("a text corpus", [{"kind": kind, "corpus": names} for kind in _TRAINING])
    models = [file for file, nature in judged.items() if nature == "model"]
    if len(models) == 1 and natures <= {"model", "array"}:
        return _for_model(models[0])
    if len(files) > 1:
        raise FullboreError("No one job takes all of these files: drop files of one kind, or one at a time.")
    return _for_file(files[0], natures.pop())


def _for_file(file: Path, nature: str) -> Proposal:
    if nature == "script":
        return Proposal("a program", jobs_for_script(file))
    if nature == "records":
        return Proposal("a file of records", [{"kind": "records", "file": str(file)}])
    if nature == "array" and (model := _model_of_array(file)):
        return _for_model(model)
    raise FullboreError(f"{file.name} is no corpus, model, table, record file, script or run file.")


def _for_model(model: Path) -> Proposal:
    jobs: list[dict[str, Any]] = [
        {"kind": "load", "model": str(model)},
        {"kind": "convert", "model": str(model), "output": _unused(model.with_suffix(".fbv"))},
    ]
    if b"gensim.models.doc2vec" in _head(model) and "infer" in kind_names():
        jobs.append({"kind": "infer", "model": str(model)})
    if detect_format(model) is Format.TEXT:
        jobs.append({"kind": "records", "file": str(model)})
    return Proposal("an embedding model", jobs)


def _for_tables(names: list[str], table: Path, *, is_prose: bool) -> Proposal:
    streaming = {"kind": "chunks", "paths": names}
    training: list[dict[str, Any]] = [{"kind": kind, "corpus": names} for kind in _TRAINING]
    if is_prose:
        return Proposal("a table with text", [*training, streaming])
    column = _parquet_text_column(table)
    return Proposal("a table", [streaming, *(job | {"text_column": column} for job in training if column)])


def _parquet_text_column(table: Path) -> str | None:
    import pyarrow
    import pyarrow.parquet

    try:
        names = pyarrow.parquet.read_schema(table).names
    except (OSError, pyarrow.ArrowException):
        return None
    return next((name for name in names if _TEXT_COLUMN.fullmatch(name.strip())), None)


def _nature(file: Path) -> str:
    head = _head(file)
    if re.match(rb'(\xef\xbb\xbf)?\{\s*"format":\s*"' + FORMAT.encode() + b'"', head):
        return "run"
    if (found := format_of(file)) in ("parquet", "arrow"):
        return "columnar"
    if head.startswith(b"\x93NUMPY"):
        return "array"
    is_program = head.startswith((b"\x7fELF", b"\xcf\xfa\xed\xfe")) and os.access(file, os.X_OK)
    if is_program or head.startswith(b"#!") or file.suffix.lower() in SCRIPT_SUFFIXES:
        return "script"
    if not head.strip():
        raise FullboreError(f"{file.name} is empty.")
    try:
        if detect_format(file) is not Format.TEXT:
            return "model"
    except FullboreError:
        pass  # it is no model, but may be something else
    try:
        with open_text(file, announce=lambda _: None) as text:
            pieces = itertools.islice(iter(lambda: text.readline(_HEAD_BYTES), ""), 30)
            lines = [line.strip() for line in pieces if line.strip()]
    except FullboreError:
        return "unknown"
    vectors = [line for line in lines if _is_vector(line)]
    if vectors and 2 * len(vectors) >= len(lines):
        if all(re.fullmatch(r"[^\t]+\t[^\t]+", line) for line in vectors):
            return "records"
        if SIZES.match(head) or not any(
            re.search(r"[\t,;]", line.partition(" ")[2] or line) for line in vectors
        ):
            return "model"
    if found == "text":
        return "text"
    return "prose table" if any(map(_PROSE.search, lines[1:] or lines)) else "table"


def _is_vector(line: str) -> bool:
    """A key and then numbers. Whole numbers alone are more likely a corpus of word ids."""
    values = re.split(r"[\s,;]+", line)[1:]
    return len(values) > 1 and "." in line and all(NUMBER.fullmatch(value.encode()) for value in values[:50])


def _head(file: Path) -> bytes:
    with open_binary(file) as stream:
        return stream.read(_HEAD_BYTES)


def _model_of_array(array: Path) -> Path | None:
    """gensim saves the arrays of MODEL as MODEL.wv.vectors.npy and the like."""
    parts = array.name.split(".")
    paths = (array.with_name(".".join(parts[:n]) or array.name) for n in range(len(parts) - 1, 0, -1))
    return next((path for path in paths if path.is_file() and _nature(path) == "model"), None)


def _unused(path: Path) -> str:
    paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in itertools.count(1))
    return str(next(path for path in paths if not os.path.lexists(path)))
