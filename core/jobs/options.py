"""The fields of a spec, described once for validation, flags and forms."""

import functools
import math
import numbers
import os
import types
import typing
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import msgspec

from ..errors import FullboreError

PathRole = Literal["input", "output"]

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Hints:
    """Describes a field, under the name `option`: `Annotated[int, option("...", at_least=1)]`.

    The type is bool, int, float, str or a `Literal` of strings, which may be optional or a `tuple[T, ...]`.
    `main` fields are always in sight in the form. A `path` gets a file picker. `unset` says in a few words
    what None means. `flag` and `label` replace those that the field's name would give.
    """

    help: str
    _: KW_ONLY
    main: bool = False
    positional: bool = False
    path: PathRole | None = None
    unset: str = ""
    metavar: str | None = None
    flag: str | None = None
    label: str = ""
    words: Mapping[str, str] | None = None  # what the form calls each choice
    is_mode: bool = False  # it decides what the other fields mean, so the form has it first
    is_column: bool = False  # it names columns of the job's table
    caution: str = ""  # what the form says while the field is empty
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None


option = Hints


@dataclass(frozen=True)
class Option:
    name: str
    hints: Hints
    scalar: type
    choices: tuple[str, ...]
    many: bool
    optional: bool
    required: bool
    default: Any

    @property
    def flag(self) -> str:
        return self.hints.flag or "--" + self.name.replace("_", "-")

    @property
    def negated_flag(self) -> str:
        return "--no-" + self.flag.removeprefix("--")

    @property
    def is_program(self) -> bool:
        """Whether the values are a program and its arguments, which stand after `--`."""
        return (self.hints.metavar or "").startswith("-- ")

    @property
    def is_switch(self) -> bool:
        """Whether it is on or off: a bool, or one of gensim's options that are 0 or 1."""
        return self.scalar is bool or (self.hints.metavar == "0|1" and not self.hints.words)

    @property
    def label(self) -> str:
        if self.hints.label:
            return self.hints.label
        name = self.name.removesuffix("_s") + " in seconds" if self.name.endswith("_s") else self.name
        return name.replace("_", " ").capitalize().replace("Blas", "BLAS")

    def accept(self, value: Any) -> Any:
        """`value` in the field's own type, parsed if it is text. Raises `FullboreError` if it cannot be."""
        if value is None and self.optional:
            return None
        if self.required and (value is None or (isinstance(value, str | list | tuple) and not value)):
            raise FullboreError(f"No {self.label.lower()} was given.", field=self.name)
        if self.many:
            return tuple(map(self._accept_one, value if isinstance(value, list | tuple) else [value]))
        return self._accept_one(value)

    def at_home(self, value: Any) -> Any:
        """An accepted value, with a path's leading `~` as this machine's home folder."""
        if not self.hints.path or value is None:
            return value
        return tuple(map(os.path.expanduser, value)) if self.many else os.path.expanduser(value)

    def _accept_one(self, value: Any) -> Any:
        if self.choices and value not in self.choices:
            raise self._refusal(f"one of {', '.join(self.choices)}", value)
        if self.scalar is bool:
            value = _TRUTHS.get(value.lower(), value) if isinstance(value, str) else value
            if value not in (0, 1):
                raise self._refusal("true or false", value)
            return bool(value)
        if self.scalar is not str:
            return self._accept_number(value)
        if isinstance(value, os.PathLike | numbers.Real):
            value = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        if not isinstance(value, str) or "\0" in value or any("\ud800" <= c <= "\udfff" for c in value):
            raise self._refusal("a path" if self.hints.path else "text", value)
        return value

    def _accept_number(self, value: Any) -> float:
        wanted = "a whole number" if self.scalar is int else "a number"
        try:
            number = self.scalar(value)
        except (TypeError, ValueError, OverflowError):
            raise self._refusal(wanted, value) from None
        if not abs(number) < math.inf or (
            self.scalar is int and not isinstance(value, str) and number != value
        ):
            raise self._refusal(wanted, value)
        hints = self.hints
        if hints.at_least is not None and number < hints.at_least:
            raise self._refusal(f"at least {hints.at_least:,}", number)
        if hints.above is not None and number <= hints.above:
            raise self._refusal(f"above {hints.above:,}", number)
        if hints.at_most is not None and number > hints.at_most:
            raise self._refusal(f"at most {hints.at_most:,}", number)
        if abs(number) >= 2**63:
            raise self._refusal("a smaller number", value)
        return number

    def _refusal(self, wanted: str, value: Any) -> FullboreError:
        return FullboreError(f"{self.label} must be {wanted}, not {value!r:.60}.", field=self.name)


@functools.cache
def options_of(spec_type: type[msgspec.Struct]) -> tuple[Option, ...]:
    """The fields of a kind: its positional ones first, then the main ones, then the rest."""
    annotations = typing.get_type_hints(spec_type, include_extras=True)
    options = [_describe(field, annotations[field.name]) for field in msgspec.structs.fields(spec_type)]
    positional = sorted((o for o in options if o.hints.positional), key=lambda o: o.many)
    flags = (o for o in options if not o.hints.positional)
    return (
        *positional,
        *sorted(flags, key=lambda o: (not o.hints.main, o.name in ("workers", "blas_threads", "stacks"))),
    )


def _describe(field: msgspec.structs.FieldInfo, annotation: Any) -> Option:
    kind, hints = typing.get_args(annotation)
    optional = typing.get_origin(kind) in (typing.Union, types.UnionType)
    if optional:
        kind = typing.get_args(kind)[0]
    many = typing.get_origin(kind) is tuple
    if many:
        kind = typing.get_args(kind)[0]
    choices = typing.get_args(kind)
    default = None if field.required else field.default
    return Option(
        field.name, hints, str if choices else kind, choices, many, optional, field.required, default
    )
