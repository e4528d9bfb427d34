"""How the user wants a corpus read, and what was noticed while reading it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from ..errors import FullboreError
from ..files.formats import FORMATS
from ..files.hints import checked_hints
from .splitting import SPLITS

Tokenizer = Callable[[str], Iterable[str]]
FileFormat = Literal["auto", "text", "csv", "tsv", "jsonl", "parquet"]

_MOST_NOTES = 20


@dataclass
class Observations:
    """`notes` are sentences for the user. `detected` and `columns` describe the file that was opened last."""

    notes: list[str] = field(default_factory=list)
    detected: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)

    def announce(self, message: str) -> None:
        if len(self.notes) < _MOST_NOTES:
            self.notes.append(message)
        elif len(self.notes) == _MOST_NOTES:
            self.notes.append("More notes like these are left out.")


@dataclass
class ReadOptions:
    """The options of `Corpus`, checked."""

    text_column: str | None = None
    tag_columns: Any = ()
    encoding: str | None = None
    tokenizer: Tokenizer | None = None
    lowercase: bool = False
    split: str = "whitespace"
    file_format: str = "auto"
    delimiter: str | None = None
    noticed: Observations = field(default_factory=Observations, init=False)

    def __post_init__(self) -> None:
        tags = () if self.tag_columns is None else self.tag_columns
        self.tag_columns = (tags,) if isinstance(tags, str) or not isinstance(tags, Iterable) else tuple(tags)
        self.lowercase = bool(self.lowercase)
        self.delimiter = checked_hints(
            encoding=self.encoding, delimiter=self.delimiter, ascii_only=False
        ).delimiter
        if not all(isinstance(name, str) for name in self.columns):
            raise FullboreError("Columns are chosen by name, not by number.", field="text_column")
        _check_choice(self.split, SPLITS, "split")
        _check_choice(self.file_format, ("auto", *FORMATS), "file_format")
        if self.tokenizer is not None and not callable(self.tokenizer):
            raise FullboreError("The tokenizer must be a function from a text to its words.")
        if self.tokenizer is not None and self.split != "whitespace":
            raise FullboreError("A tokenizer does its own splitting: leave out split.", field="split")

    @property
    def columns(self) -> tuple[str, ...]:
        return self.tag_columns if self.text_column is None else (self.text_column, *self.tag_columns)

    @property
    def concerns_files(self) -> bool:
        return bool(self.encoding or self.delimiter or self.file_format != "auto")

    @property
    def splits_its_own_way(self) -> bool:
        return self.tokenizer is not None or self.split != "whitespace"

    def key(self) -> dict[str, Any]:
        """What shapes the result, for the cache. That cannot tell one tokenizer from another."""
        return {name: value for name, value in vars(self).items() if name not in ("tokenizer", "noticed")}


def _check_choice(value: Any, choices: tuple[str, ...], name: str) -> None:
    if value not in choices:
        listed = f"{', '.join(choices[:-1])} or {choices[-1]}"
        raise FullboreError(f"{name} must be {listed}, not {value!r:.40}.", field=name)
