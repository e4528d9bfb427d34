"""Dataclasses that compiled code reads through a single address.

numba passes an array as seven values, and compiles a function again for each kind of array. A record of bare
pointers is one value of one type, so a single, quick compilation serves every model.
"""

import dataclasses
import functools
from typing import Annotated, Any, get_args

import numba
import numpy as np
from numba import extending, types
from numba.core.datamodel import models

from ...parallel.intrinsics import Native, intrinsic

Floats = Annotated[np.ndarray, np.float32]
Doubles = Annotated[np.ndarray, np.float64]
Bytes = Annotated[np.ndarray, np.uint8]
Ints = Annotated[np.ndarray, np.int32]
Longs = Annotated[np.ndarray, np.int64]

LINE_BYTES = 64
# Apple's cache lines are this long, and x86 fetches its lines in pairs.
_APART_BYTES = 128
_CELL_BYTES = 8


def own_lines(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start a cache line, and share none with anything else."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 2 * _APART_BYTES, np.uint8)
    start = -memory.ctypes.data % _APART_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


def pack(record: Any) -> np.ndarray:
    """The record as compiled code reads it. It points into the record's arrays, which must outlive it."""
    values = _cells(record)
    cells = own_lines(len(values), np.int64)
    cells[:] = values
    return cells


def reader_of(kind: type) -> Native:
    """A function for compiled code, from the address of what `pack` made to a record of this kind."""
    record = _record_type(kind)

    def read(typing: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(record))

        return record(types.int64), generate

    return intrinsic(read)


def _cells(record: Any) -> list[int]:
    cells = []
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if dataclasses.is_dataclass(value):
            cells += _cells(value)
        elif annotations := get_args(field.type):
            if value.dtype != annotations[1] or not value.flags.c_contiguous:
                raise TypeError(f"{field.name} must be a contiguous array of {annotations[1].__name__}")
            cells.append(value.ctypes.data)
        else:
            cells.append(int(np.float64(value).view(np.int64) if field.type is float else value))
    return cells


class _Record(types.Record):
    @property
    def dtype(self) -> Any:
        return np.dtype((np.void, self.size))  # numpy has no pointers


extending.register_model(_Record)(models.RecordModel)


@functools.cache
def _record_type(kind: Any) -> Any:
    fields, offset = [], 0
    for field in dataclasses.fields(kind):
        if dataclasses.is_dataclass(field.type):
            member = _record_type(field.type)
        elif annotations := get_args(field.type):
            member = types.CPointer(numba.from_dtype(np.dtype(annotations[1])))
        else:
            member = types.float64 if field.type is float else types.int64
        fields.append((field.name, {"type": member, "offset": offset}))
        offset += getattr(member, "size", _CELL_BYTES)
    return _Record(fields, offset, True)
