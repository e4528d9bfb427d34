"""A look inside an embedding model, for the window: what is nearest to the text that the user types.

As a program, this module converts the model that it is given into the cache.
"""

import logging
import os
import random
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .. import units
from ..errors import FullboreError
from ..runs.recording import Recording
from .inputs import import_readers

if TYPE_CHECKING:
    from ..vectors.mapped import MappedVectors

Key = str | int

_SAVING_KINDS = ("word2vec", "doc2vec", "fasttext", "convert")
_NEIGHBOURS = 30
_ALIKE_COSINE = 0.99
# Models list their keys from the most frequent down. The first say little, and rare ones are poorly trained.
_EXAMPLE_ROWS = 200, 3000
_REFUSED = 3  # the converter's exit status, when it has printed why
_SEPARATE_SPACES = ("dbow", "dm-concat")  # modes in which a word's vector says nothing of a document's


class Neighbour(NamedTuple):
    key: Key
    cosine: float
    occurrences: int | None


class Answer(NamedTuple):
    """What is nearest to `query` in one table. `remark` says how the text was read, or why nothing is."""

    query: str = ""
    neighbours: tuple[Neighbour, ...] = ()
    remark: str = ""


def model_saved_by(recording: Recording) -> Path | None:
    """The model that a finished run left on this machine, if there is one."""
    header = recording.header
    output = header.spec.get("output")
    is_saved = header.spec.get("kind") in _SAVING_KINDS and recording.status == "finished"
    if not (is_saved and isinstance(output, str)) or header.host or header.sweep or header.simulated:
        return None
    return Path(header.folder, os.path.expanduser(output))


class ModelBrowser:
    """`open` and `nearest` take time, and are for another thread than the window's. `close` is for any."""

    _words: "MappedVectors"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.members: list[Path] = []  # the models of its zip archive, if it is in one
        self._documents: MappedVectors | None = None
        self._converter: subprocess.Popen[bytes] | None = None
        self._is_closed, self._lock = False, threading.Lock()

    def open(self) -> None:
        """Of several models in a zip archive, the first is opened unless the path names one."""
        import_readers()
        from ..vectors.detection import models_in_archive
        from ..vectors.opening import mapped_path, open_vectors

        self.members = models_in_archive(self.path)
        if self.members and self.path.is_file():
            self.path = self.members[0]
        if not mapped_path(self.path):
            self._convert()
        self._words = open_vectors(self.path)
        self._documents = getattr(self._words, "dv", None)

    def close(self) -> None:
        """Stop any conversion. The file is let go with the last search that uses it."""
        with self._lock:
            self._is_closed = True
            if self._converter:
                self._converter.terminate()

    @property
    def has_documents(self) -> bool:
        return self._documents is not None

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._words.warnings

    @property
    def description(self) -> str:
        facts = [units.plural(len(self._words), "word")]
        if self._documents is not None:
            facts.append(units.plural(len(self._documents), "document"))
        facts.append(f"{units.plural(self._words.vector_size, 'number')} each")
        return " · ".join(facts + ["n-grams for unknown words"] * hasattr(self._words, "bucket"))

    def example(self) -> str:
        """A key that is likely to be well trained."""
        table = self._documents if self._documents and self._words.doc2vec_mode == "dbow" else self._words
        low, high = _EXAMPLE_ROWS
        rows = range(min(low, len(table) // 10), min(high, len(table)))
        return str(table.index_to_key[random.choice(rows)]) if rows else ""

    def nearest(self, text: str) -> tuple[Answer, Answer]:
        """The nearest words and documents. The text is keys, and one with a minus sign is subtracted."""
        words, documents, mode = self._words, self._documents, self._words.doc2vec_mode
        if not text.strip() and text not in words.index_to_key:
            return Answer(), Answer()
        if documents is None:
            return _answer(text, [words], "word"), Answer()
        tables = 1 if mode in _SEPARATE_SPACES else 2
        untrained = Answer(remark="This model's words were not trained, as it is DBOW without word vectors.")
        return (
            untrained if mode == "dbow" else _answer(text, [words, documents][:tables], "word"),
            _answer(text, [documents, words][:tables], "document's tag"),
        )

    def _convert(self) -> None:
        """In a process of its own, as reading a pickle holds the GIL for seconds, and cannot be stopped."""
        command = [sys.executable, "-P", "-m", __name__, self.path]
        with self._lock:
            if self._is_closed:
                raise FullboreError(f"{self.path} was closed before it had opened.")
            self._converter = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        refusal = self._converter.communicate()[0].decode(errors="replace")
        if status := self._converter.returncode:
            raise FullboreError(
                refusal if status == _REFUSED else f"Converting {self.path} ended with status {status}."
            )


def _answer(text: str, tables: "list[MappedVectors]", noun: str) -> Answer:
    """The neighbours in the first of the tables. Keys may come from any."""
    target = tables[0]
    typed = [text] if _find(text, tables) else re.sub(r"(?<!\S)([-+]) +(?=\S)", r"\1", text).split()
    terms, weighted, remarks = [], [], []
    for place, term in enumerate(typed, 1):
        sign, found = 1, _find(term, tables)
        if not found and term[0] in "+-":
            sign, term = -1 if term[0] == "-" else 1, term[1:]
            if not term:
                continue
            found = _find(term, tables)
        if not found and place == len(typed) and text.endswith(term):
            found = _complete(term, tables)
            remarks += [f"“{term}” was completed to “{found[1]}”."] if found else []
        if not found and (table := next((table for table in tables if hasattr(table, "bucket")), None)):
            found = table, term
            remarks.append(f"“{term}” is not in the vocabulary, so its vector is made from its n-grams.")
        if not found or not found[0][found[1]].any():
            problem = "has a vector of zeros" if found else f"is not a {noun} in this model"
            return Answer(remark=f"“{term}” {problem}.")
        table, key = found
        terms.append(f"{'-' if sign < 0 else '+'} {key}")
        weighted.append((key if table is target else table.get_vector(key, norm=True), sign))
    if not weighted:
        return Answer()
    neighbours = tuple(
        Neighbour(key, cosine, target.get_vecattr(key, "count") if target.has_counts else None)
        for key, cosine in target.most_similar(weighted, topn=_NEIGHBOURS)
        if cosine == cosine  # a row of zeros has no cosine
    )
    if len(neighbours) == _NEIGHBOURS and neighbours[-1].cosine > _ALIKE_COSINE:
        remarks.append("These all point the same way, which is a sign of too little text or too few epochs.")
    return Answer(" ".join(terms).removeprefix("+ "), neighbours, " ".join(remarks))


def _find(term: str, tables: "list[MappedVectors]") -> "tuple[MappedVectors, Key] | None":
    """The term as typed, as a number, or in lower case."""
    spellings = [term, *([int(term)] if term.isdecimal() and len(term) < 20 else []), term.lower()]
    return next(((table, key) for table in tables for key in spellings if key in table.index_to_key), None)


def _complete(start: str, tables: "list[MappedVectors]") -> "tuple[MappedVectors, Key] | None":
    """The first key, and so the most frequent, that starts with what has been typed so far."""
    for table in tables:
        for spelling in dict.fromkeys([start, start.lower()]):
            if (row := table.index_to_key.find_prefix(spelling)) >= 0:
                return table, table.index_to_key[row]
    return None


if __name__ == "__main__":
    from ..vectors.opening import open_vectors

    logging.disable()  # the window shows the model's warnings itself
    try:
        open_vectors(sys.argv[1])
    except FullboreError as error:
        sys.stdout.buffer.write(error.marked.encode(errors="backslashreplace"))
        sys.exit(_REFUSED)
