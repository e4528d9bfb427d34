"""Which rows of a table a dataset keeps: those that pass its filter, and that fall to its part of a split."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...errors import FullboreError
from ...files.tables import listed
from .files import one_line
from .table import Table

# Each run of this many rows is dealt out in the parts' proportions. A change would move rows between parts.
_RUN_ROWS = 1 << 14
_SPLIT_STREAM = 0x5B117  # keeps a split's random numbers apart from those of an epoch with the same seed


def as_expression(given: Any) -> pc.Expression | None:
    """An expression, from one or from the lists of tuples that `pyarrow.parquet.read_table` takes."""
    if given is None or isinstance(given, pc.Expression):
        return given
    try:
        if isinstance(given, list):
            return pq.filters_to_expression(given)
    except (TypeError, ValueError, IndexError, pa.ArrowException):
        pass
    raise FullboreError(
        "filter must be an expression such as pyarrow.compute.field('x') > 0, or a list such as "
        f"[('x', '>', 0)], not {given!r:.60}.",
        field="filter",
    )


class Filter:
    """An expression, with the columns of a table that it needs."""

    def __init__(self, expression: pc.Expression, table: Table) -> None:
        self._expression = expression
        schema = pa.schema([column for column in table.schema if table.request.is_in_filter(column.name)])
        try:
            kind = self.evaluate(schema.empty_table()).type
        except (pa.ArrowException, TypeError) as error:
            problem = one_line(str(error).partition(" in ")[0] if "No match" in str(error) else error)
            types = ", ".join(f"{column.name} is {column.type}" for column in schema).replace("large_", "")
            raise FullboreError(
                f"The filter does not fit the table ({problem}): "
                f"{types or f'its columns are {listed(table.names)}'}.",
                field="filter",
            ) from error
        if kind != pa.bool_():
            raise FullboreError(f"The filter must give true or false, not {kind}.", field="filter")
        self.columns: list[str] = schema.names
        self._files = {index for index in range(len(table.files)) if self._may_pass(table, schema, index)}

    def evaluate(self, columns: pa.Table) -> pa.ChunkedArray:
        import pyarrow.dataset

        scanned = pyarrow.dataset.dataset(columns).to_table({"passes": self._expression}, use_threads=False)
        return scanned["passes"]

    def apply(self, table: Table, file: int, start: int, stop: int) -> tuple[np.ndarray, set[str]]:
        """Which rows of a range pass, and the filter's columns that may have nulls among those."""
        if file not in self._files:
            return np.zeros(stop - start, bool), set()
        pieces = table.read(file, start, stop, self.columns)
        columns = {name: pa.chunked_array(pieces[name]) for name in self.columns}
        try:
            passes = self.evaluate(pa.table(columns or {"": pa.nulls(stop - start)})).fill_null(False)
        except pa.ArrowException as error:
            raise FullboreError(
                f"The filter fails on {table.files[file].path} ({one_line(error)}).", field="filter"
            ) from error
        with_nulls = {
            name
            for name, column in columns.items()
            if pa.types.is_nested(column.type) or (column.null_count and column.filter(passes).null_count)
        }
        return passes.to_numpy(), with_nulls

    def _may_pass(self, table: Table, schema: pa.Schema, file: int) -> bool:
        """False if the file's partition rules out all its rows, which then need not be read."""
        import pyarrow.dataset
        import pyarrow.fs

        known = [
            pc.field(name) == value if value.is_valid else pc.field(name).is_null()
            for name, value in table.constants[file].items()
            if name in schema.names
        ]
        if not known:
            return True
        files = pyarrow.dataset.FileSystemDataset.from_paths(  # which opens nothing
            ["unread"],
            schema,
            pyarrow.dataset.ParquetFileFormat(),
            pyarrow.fs.LocalFileSystem(),
            partitions=[functools.reduce(pc.Expression.__and__, known)],
        )
        try:
            return any(True for _ in files.get_fragments(self._expression))
        except pa.ArrowException:
            return True  # it fails again on the rows, and is reported there


@dataclass(frozen=True)
class Selection:
    """A split gives each row a place from 0 to 1, by its seed and the row's number. A part is a span."""

    filter: Filter | None = None
    spans: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # by seed

    @property
    def keeps_all(self) -> bool:
        return self.filter is None and not self.spans

    def split(self, fractions: Sequence[float], seed: int) -> list[Self]:
        are_shares = len(fractions) > 1 and all(isinstance(f, Real) and f > 0 for f in fractions)
        if not are_shares or not math.isclose(sum(fractions), 1, abs_tol=1e-6):
            raise FullboreError(
                f"split takes two or more fractions that add up to 1, such as 0.9 and 0.1, not {fractions}.",
                field="fractions",
            )
        low, high = self.spans.get(seed, (0.0, 1.0))
        edges = [low + (high - low) * math.fsum(fractions[:n]) for n in range(len(fractions))] + [high]
        return [
            replace(self, spans={**self.spans, seed: (edges[n], edges[n + 1])}) for n in range(len(fractions))
        ]

    def apply(self, table: Table, file: int, start: int, stop: int) -> tuple[np.ndarray, set[str]]:
        """As `Filter.apply`, but only for rows of this part."""
        kept, with_nulls = np.ones(stop - start, bool), set()
        if self.filter:
            kept, with_nulls = self.filter.apply(table, file, start, stop)
        first, end = table.rows_before[file] + start, table.rows_before[file] + stop
        runs = range(first - first % _RUN_ROWS, end, _RUN_ROWS)
        for seed, span in self.spans.items() if kept.any() else ():
            members = [_members(seed, span, run, min(run + _RUN_ROWS, table.num_rows)) for run in runs]
            kept = kept & np.concatenate(members)[first - runs[0] : end - runs[0]]
        return kept, with_nulls


@functools.lru_cache(maxsize=16)  # small files share a run
def _members(seed: int, span: tuple[float, float], start: int, stop: int) -> np.ndarray:
    """Which rows of a run lie in the span. What rounding takes from one run, it gives to the next."""
    keys = np.random.PCG64([seed, _SPLIT_STREAM, start]).random_raw(stop - start)
    ordered = np.sort(keys)
    low, high = (round(edge * stop) - round(edge * start) for edge in span)
    # Two equal keys would fall on one side of an edge together, so parts are always disjoint.
    above = [keys >= ordered[rank] if rank < len(keys) else np.zeros(len(keys), bool) for rank in (low, high)]
    return above[0] & ~above[1]
