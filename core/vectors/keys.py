"""A hash index from keys to rows, in four flat arrays, so that opening maps it and builds nothing.

Needs numpy alone. docs/vectors.md specifies the arrays.
"""

import contextlib
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, overload
from zlib import crc32

import numpy as np

from ..errors import FullboreError

Key = str | int
# Keys end to end, and the offsets at which each starts and the last ends.
Packed = tuple[np.ndarray, np.ndarray]

ARRAYS = {"text": "|u1", "offsets": "<i8", "entries": "<u8", "buckets": "<u4"}
MAX_KEYS = 2**32 - 1

_INTEGER_MARK = b"\xff"  # never a byte of UTF-8
_STEP = 1 << 16


def encode_key(key: Any) -> bytes:
    """Raises TypeError for anything but text and whole numbers."""
    if isinstance(key, str):
        return key.encode("utf-8", "surrogatepass")
    return _INTEGER_MARK + b"%d" % operator.index(key)


def decode_key(raw: bytes) -> Key:
    return int(raw[1:]) if raw.startswith(_INTEGER_MARK) else raw.decode("utf-8", "surrogatepass")


def pack_keys(keys: Iterable[bytes]) -> Packed:
    text, lengths, rest = bytearray(), [np.zeros(1, np.int64)], iter(keys)
    while some := list(itertools.islice(rest, _STEP)):
        text += b"".join(some)
        lengths.append(np.fromiter(map(len, some), np.int64, len(some)))
    return np.frombuffer(text, np.uint8), np.concatenate(lengths).cumsum()


def encode_keys(keys: Sequence[Any]) -> Packed:
    """`pack_keys` of each key's `encode_key`, but several times quicker if all are text without a NUL."""
    with contextlib.suppress(TypeError):
        joined = encode_key("\0".join(keys))
        breaks = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
        if len(breaks) == len(keys) - 1:
            text = np.frombuffer(bytearray(joined).replace(b"\0", b""), np.uint8)
            return text, np.concatenate([[0], breaks - np.arange(len(breaks)), [len(text)]])
    return pack_keys(map(encode_key, keys))


def join_packed(parts: Sequence[Packed]) -> Packed:
    lengths = np.concatenate([[0], *(np.diff(offsets) for _, offsets in parts)], dtype=np.int64)
    return np.concatenate([np.empty(0, np.uint8), *(text for text, _ in parts)]), lengths.cumsum(out=lengths)


def unpack_keys(text: np.ndarray, offsets: np.ndarray) -> Iterator[bytes]:
    def some(first: int) -> Iterator[bytes]:
        bounds = offsets[first : first + _STEP + 1]
        piece, cuts = text[bounds[0] : bounds[-1]].tobytes(), (bounds - bounds[0]).tolist()
        return map(piece.__getitem__, map(slice, cuts, cuts[1:]))

    return itertools.chain.from_iterable(map(some, range(0, len(offsets) - 1, _STEP)))


class KeyIndex(Sequence[Key]):
    """The keys of a table in row order, as a read-only list in which finding a key takes constant time."""

    def __init__(self, arrays: dict[str, np.ndarray], *, origin: object = "An index") -> None:
        self.arrays = arrays
        self._origin = origin
        # A memoryview gives plain integers, several times faster than an array gives its scalars.
        self._text, self._offsets, self._entries, self._buckets = (arrays[name].data for name in ARRAYS)
        self._length = len(self._entries)

    @classmethod
    def build(cls, text: np.ndarray, offsets: np.ndarray) -> Self:
        """Index keys packed as by `pack_keys`. Of equal keys, the first is the one that will be found."""
        count = len(offsets) - 1
        if count > MAX_KEYS:
            raise FullboreError(f"An index holds at most {MAX_KEYS:,} keys, not {count:,}.")
        entries = np.fromiter(map(crc32, unpack_keys(text, offsets)), np.uint64, count)
        buckets = np.zeros(count + 1, np.uint32)
        buckets[1:] = np.bincount((entries * np.uint64(count) >> 32).view(np.int64), minlength=count).cumsum()
        entries <<= 32
        entries |= np.arange(count, dtype=np.uint32)
        entries.sort()
        return cls({"text": text, "offsets": offsets, "entries": entries, "buckets": buckets})

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Map what `save` wrote."""
        arrays = {name: np.asarray(np.load(folder / f"keys.{name}.npy", mmap_mode="r")) for name in ARRAYS}
        return cls(arrays, origin=folder)

    def save(self, folder: Path) -> None:
        for name, array in self.arrays.items():
            np.save(folder / f"keys.{name}.npy", array)

    def find(self, key: object) -> int:
        """The row of `key`, or -1."""
        try:
            raw = encode_key(key)
        except TypeError:
            return -1
        if not self._length:
            return -1
        code = crc32(raw)
        bucket = code * self._length >> 32
        for entry in self._entries[self._buckets[bucket] : self._buckets[bucket + 1]]:
            if entry >> 32 == code and self._raw(row := entry & MAX_KEYS) == raw:
                return row
        return -1

    def find_prefix(self, prefix: str) -> int:
        """The first row whose key starts with `prefix`, or -1. This looks at every key."""
        raw, text, offsets = encode_key(prefix), self.arrays["text"], self.arrays["offsets"]
        rows = np.flatnonzero(np.diff(offsets) >= len(raw))
        for place, byte in enumerate(raw):
            if not len(rows):
                break
            rows = rows[text.take(offsets[rows] + place, mode="clip") == byte]
        return int(rows[0]) if len(rows) else -1

    def repeats(self) -> list[tuple[int, int]]:
        """Each row whose key stands in an earlier row too, with the first such row, in row order."""
        entries = self.arrays["entries"]
        alike = np.flatnonzero((entries[1:] ^ entries[:-1]) <= MAX_KEYS)
        suspects = np.unique(entries[np.concatenate([alike, alike + 1])] & np.uint64(MAX_KEYS))
        firsts: dict[bytes, int] = {}
        pairs = ((row, firsts.setdefault(self._raw(row), row)) for row in suspects.tolist())
        return [(row, first) for row, first in pairs if row != first]

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, row: int) -> Key: ...
    @overload
    def __getitem__(self, row: slice) -> list[Key]: ...
    def __getitem__(self, row: int | slice) -> Key | list[Key]:
        rows = range(self._length)[row]
        if isinstance(rows, range):
            return [self[one] for one in rows]
        try:
            return decode_key(self._raw(rows))
        except ValueError:
            raise self._damage(rows) from None

    def __iter__(self) -> Iterator[Key]:
        for row, raw in enumerate(unpack_keys(self.arrays["text"], self.arrays["offsets"])):
            try:
                yield decode_key(raw)
            except ValueError:
                raise self._damage(row) from None

    def __contains__(self, key: object) -> bool:
        return self.find(key) >= 0

    def index(self, value: object, start: int = 0, stop: int | None = None) -> int:
        if (row := self.find(value)) not in range(self._length)[start:stop]:
            raise ValueError(f"{value!r} is not in list")
        return row

    def copy(self) -> list[Key]:
        return list(self)

    def __add__(self, other: "list[Any] | KeyIndex") -> list[Key]:
        return [*self, *other] if isinstance(other, list | KeyIndex) else NotImplemented

    def __radd__(self, other: list[Any]) -> list[Key]:
        return [*other, *self] if isinstance(other, list) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | KeyIndex):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:8]))}{', ...' if len(self) > 8 else ''}]"

    def _raw(self, row: int) -> bytes:
        if row < self._length:
            start, end = self._offsets[row], self._offsets[row + 1]
            if 0 <= start <= end <= len(self._text):
                return bytes(self._text[start:end])
        raise self._damage(row)

    def _damage(self, row: int) -> FullboreError:
        return FullboreError(f"{self._origin} is damaged at the key of row {row + 1:,}: make it again.")


class KeyRows(Mapping[Key, int]):
    """The row of each key, as a read-only dict."""

    def __init__(self, keys: KeyIndex) -> None:
        self._keys = keys

    def __getitem__(self, key: Key) -> int:
        if (row := self._keys.find(key)) < 0:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def copy(self) -> dict[Key, int]:
        return dict(zip(self._keys, itertools.count()))

    def __or__(self, other: Mapping[Any, Any]) -> dict[Any, Any]:
        return {**self.copy(), **other}

    def __ror__(self, other: Mapping[Any, Any]) -> dict[Any, Any]:
        return {**other, **self.copy()}

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, zip(self._keys, itertools.count())


# `json.dumps` and other code that insists on a real list or dict give only the class's name in their errors.
# To subclass those would be worse: native code would read their own storage, and find it empty.
KeyIndex.__name__ = "KeyIndex (pass list(keys) instead)"
KeyRows.__name__ = "KeyRows (pass dict(key_to_index) instead)"
