"""The checkpoint format, which holds only numbers and JSON, so that reading one runs nothing.

fullbore-checkpoint VERSION CRC   a line of text, with the CRC-32 of the next line
{...}                             a line of JSON: the `Header`
arrays                            little-endian float32 in C order, in the order of `Header.arrays`
"""

import math
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from ..errors import FullboreError
from .engine import Audit

VERSION = 1

_MAGIC = b"fullbore-checkpoint "
_LONGEST_HEADER = 1 << 28


class Identity(msgspec.Struct, frozen=True):
    """What must be the same for a training to go on from a checkpoint. The numbers are CRC-32s."""

    settings: dict[str, Any]
    corpus: int
    vocabulary: int


class Progress(msgspec.Struct):
    """The sum of the epochs that are done. `losses` has each one's total, where the engine computes it."""

    audit: Audit
    epochs: int = 0
    training_s: float = 0.0
    losses: list[float] = []


class StoredArray(msgspec.Struct, frozen=True):
    name: str
    shape: tuple[int, ...]
    checksum: int


class Header(msgspec.Struct, frozen=True):
    identity: Identity
    progress: Progress
    random: tuple[list[int], int]  # the key and the position of the model's Mersenne Twister
    arrays: list[StoredArray] = []


def write(path: Path, header: Header, arrays: Mapping[str, np.ndarray]) -> None:
    stored = {name: np.ascontiguousarray(array, "<f4") for name, array in arrays.items()}
    listing = [StoredArray(name, array.shape, _checksum(array)) for name, array in stored.items()]
    line = msgspec.json.encode(msgspec.structs.replace(header, arrays=listing))
    line += b" " * (-(len(line) + len(_first_line(b"")) + 1) % 4) + b"\n"  # so that the arrays are aligned
    with path.open("wb") as file:
        file.writelines([_first_line(line), line, *(array.data for array in stored.values())])


def is_checkpoint(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        return _header(file, path)


def read_arrays(path: Path, header: Header, into: Mapping[str, np.ndarray]) -> None:
    """Fill the arrays in place. Nothing is changed unless the whole file is sound, and still has `header`."""
    with path.open("rb") as file:
        listed = [(array.name, array.shape) for array in header.arrays]
        if _header(file, path) != header or listed != [(name, array.shape) for name, array in into.items()]:
            raise _damaged(path)
        sizes = [math.prod(array.shape) for array in header.arrays]
        if os.fstat(file.fileno()).st_size != file.tell() + 4 * sum(sizes):
            raise _damaged(path)
        parts = np.split(np.memmap(file, "<f4", "r", file.tell()), np.cumsum(sizes)[:-1])
    if list(map(_checksum, parts)) != [array.checksum for array in header.arrays]:
        raise _damaged(path)
    for part, array in zip(parts, into.values(), strict=True):
        array[...] = part.reshape(array.shape)


def _first_line(header_line: bytes) -> bytes:
    return b"%s%d %08x\n" % (_MAGIC, VERSION, zlib.crc32(header_line))


def _header(file: BinaryIO, path: Path) -> Header:
    first = file.readline(64)
    if (version := re.match(_MAGIC + rb"(\d+)", first)) and int(version[1]) > VERSION:
        raise FullboreError(
            f"The checkpoint {path} was written by a newer Fullbore: upgrade to resume from it.",
            field="resume",
        )
    line = file.readline(_LONGEST_HEADER)
    try:
        if first == _first_line(line):
            return msgspec.json.decode(line, type=Header)
    except msgspec.DecodeError:
        pass
    raise _damaged(path)


def _checksum(array: np.ndarray) -> int:
    """The sum of the 32-bit words, modulo 2**32. A CRC would take longer than writing them does."""
    return int(array.view("<u4").sum(dtype=np.uint32))


def _damaged(path: Path) -> FullboreError:
    return FullboreError(f"The checkpoint {path} is damaged: delete it, and train again.", field="resume")
