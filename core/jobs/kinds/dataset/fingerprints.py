"""Reducing a sample to a digest of each of its fields, so that passes can be compared in little memory."""

import dataclasses
import hashlib
import pickle
from collections.abc import Iterator, Mapping
from typing import Any

# A digest for each field, by a path such as `['image']` or `[0]`.
Row = dict[str, int]

_MOST_FIELDS = 16  # a longer list is one field


def fingerprint(sample: Any) -> Row:
    return {path: digest(value) for path, value in _fields(sample, "")}


def array_bytes(sample: Any) -> int:
    return sum(getattr(value, "nbytes", 0) for _, value in _fields(sample, "") if _is_array(value))


def rows_of(sample: Any) -> list[Any]:
    """The rows of a sample that may be a batch: a list of rows, or columns of one length."""
    if isinstance(sample, list) and not (sample and all(map(_is_array, sample))):
        return sample
    columns = dict(_fields(sample, "", split_lists=False))
    lengths = {
        len(value) if isinstance(value, list) or _is_array(value) else -1 for value in columns.values()
    }
    if len(lengths) != 1 or -1 in lengths:
        return [sample]
    return [
        dict(zip(columns, row, strict=True)) for row in zip(*map(_iterable, columns.values()), strict=True)
    ]


def digest(value: Any) -> int:
    return int.from_bytes(hashlib.blake2b(_content(value), digest_size=8).digest(), "little")


def _fields(value: Any, path: str, *, split_lists: bool = True) -> Iterator[tuple[str, Any]]:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        parts = value.items()
    elif isinstance(value, tuple) or (isinstance(value, list) and (split_lists or not path)):
        parts = enumerate(value) if len(value) <= _MOST_FIELDS else None
    else:
        parts = None
    if parts is None:
        yield path, value
    else:
        for key, part in parts:
            yield from _fields(part, f"{path}[{key!r}]", split_lists=split_lists)


def _is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and getattr(value, "ndim", 0) > 0


def _iterable(column: Any) -> Any:
    return column.tolist() if getattr(column, "ndim", 0) == 1 else column


def _content(value: Any) -> bytes:
    """Bytes that depend on the value alone. A pickle of a tensor holds its address."""
    if isinstance(value, str | bytes | int | float | None):
        return repr(value).encode()
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return b"[%s]" % b",".join(map(_content, value))
    if hasattr(value, "detach"):
        value = value.detach().cpu().to_dense()
        try:
            value = value.numpy()
        except (TypeError, RuntimeError):  # numpy lacks the type, or is not installed
            return _content(value.tolist())
    if getattr(getattr(value, "dtype", None), "hasobject", False):
        return _content(value.tolist())
    if hasattr(value, "tobytes"):  # arrays and images
        return value.tobytes()
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError):
        return type(value).__name__.encode()
