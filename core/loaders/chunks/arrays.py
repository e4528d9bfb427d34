"""Arrow columns as numpy arrays, and those as batches."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..tables.files import has_huge_integers, is_list, nesting_levels
from ..tables.schemas import Tensor

Batch = dict[str, Any]


def to_numpy(column: pa.Array, *, has_nulls: bool, is_huge: bool) -> np.ndarray:
    """A writable array, which for plain numbers is a view of the column.

    The flags describe the whole dataset, so that a column has the same dtype in every batch.
    """
    levels = list(nesting_levels(column))
    leaf = levels[-1]
    is_exact = pa.types.is_integer(leaf.type) or pa.types.is_boolean(leaf.type)
    is_numeric = is_exact or pa.types.is_floating(leaf.type)
    if is_numeric and all(pa.types.is_fixed_size_list(level.type) for level in levels[:-1]):
        if not is_exact or not (has_nulls or any(level.null_count for level in levels)):
            return _rectangular(column, None)
        if not (is_huge or has_huge_integers(leaf)):
            return _rectangular(column, pa.float64())
    elif len(levels) == 1 and not pa.types.is_nested(column.type):
        return column.to_numpy(zero_copy_only=False, writable=True)
    elif is_numeric and len(levels) == 2 and not (is_exact and leaf.null_count):
        return _ragged(column, leaf)
    return np.fromiter(column.to_pylist(), object, len(column))


def _numbers(column: pa.Array) -> np.ndarray:
    kind = column.type
    if column.null_count or kind == pa.bool_() or not len(column):
        return column.to_numpy(zero_copy_only=False, writable=True)
    # pyarrow's own conversion imports pandas, which each DataLoader worker would pay for in every epoch.
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    dtype = np.dtype(f"{letter}{kind.byte_width}")
    view = np.frombuffer(column.buffers()[1], dtype, len(column), column.offset * dtype.itemsize)
    return view if view.flags.writeable else view.copy()


def _rectangular(column: pa.Array, kind: pa.DataType | None) -> np.ndarray:
    """Numbers, or lists of a fixed size, with NaN for what is missing."""
    if not is_list(column.type):
        return _numbers(column.cast(kind) if kind else column)
    present = column.drop_null() if column.null_count else column
    items = _rectangular(present.flatten(), kind)
    items = items.reshape(len(present), column.type.list_size, *items.shape[1:])
    if not column.null_count:
        return items
    rows = np.full((len(column), *items.shape[1:]), np.nan, items.dtype)
    rows[column.is_valid().to_numpy(zero_copy_only=False)] = items
    return rows


def _ragged(column: pa.Array, items: pa.Array) -> np.ndarray:
    """An array of arrays, with None for a missing list. pyarrow's own would be read-only."""
    values = _numbers(items)
    edges = [0, *np.cumsum(column.value_lengths().fill_null(0).to_numpy()).tolist()]
    rows = np.fromiter(map(values.__getitem__, map(slice, edges, edges[1:])), object, len(column))
    rows[column.is_null().to_numpy(zero_copy_only=False)] = None
    return rows


def folded(rows: np.ndarray, tensor: Tensor) -> np.ndarray:
    """The flat rows of a tensor column, in their own shape."""
    if rows.ndim == 1:  # objects, which keep long integers beside nulls
        return rows
    return np.ascontiguousarray(rows.reshape(-1, *tensor.shape).transpose(0, *np.add(tensor.axes, 1)))


def cut(columns: Mapping[str, np.ndarray], batch_size: int | None) -> Iterator[Batch]:
    """Batches that are views of the columns, or single rows. Only the last batch can be short."""
    rows = len(next(iter(columns.values())))
    count, rest = divmod(rows, batch_size or 1)
    # Iterating over an array makes its views much faster than slicing does.
    stacks = [
        array[: rows - rest].reshape(count, batch_size, *array.shape[1:]) if batch_size else array
        for array in columns.values()
    ]
    yield from map(dict, map(zip, itertools.repeat(list(columns)), zip(*stacks, strict=True)))
    if rest:
        yield {name: array[-rest:] for name, array in columns.items()}
