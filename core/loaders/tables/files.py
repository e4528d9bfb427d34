"""What every format of table file offers."""

import bisect
import contextlib
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import FullboreError
from ...files.dialect import Dialect
from ...files.hints import Hints
from ...files.remote import AnyPath, RemotePath, describe
from ...files.tables import find_columns, folded
from ...limits import MAX_NESTING
from ...storage.changes import Stamp

LARGEST_EXACT_FLOAT = 2**53
LARGE_CELL_BYTES = 8192  # the mean from which a column is treated as one of images or audio
# What pyarrow raises for a damaged file.
UNREADABLE = (pa.ArrowException, OSError, ValueError, OverflowError, RecursionError)


class Request(msgspec.Struct, frozen=True):
    """What the user asked for, as far as it shapes a survey."""

    columns: tuple[str, ...] | None
    as_text: tuple[str, ...]  # columns whose type is not to be guessed
    hints: Hints
    retyped: tuple[str, ...] = ()  # columns that were given a type, but for times in nanoseconds
    partitions: tuple[str, ...] = ()  # columns that a file need not hold
    filter_text: str = ""

    def wants_text(self, name: str) -> bool:
        return folded(name) in map(folded, self.as_text)

    def is_retyped(self, name: str) -> bool:
        return folded(name) in map(folded, self.retyped)

    def is_in_filter(self, name: str) -> bool:
        """Whether the filter's text names the column. pyarrow does not tell which an expression needs."""
        return name in self.filter_text and bool(
            re.search(rf'(?<![\w"]){re.escape(name)}(?![\w"(])', self.filter_text)
        )

    def choose(self, names: Sequence[str], path: AnyPath) -> dict[str, int]:
        """The columns to read, by the names that batches give them, with their positions among `names`."""
        given = self.columns or [name for name in names if not name.startswith("__index_level_")]
        wanted = [name for name in given if name not in self.partitions or name in names]
        wanted += filter(self.is_in_filter, names) if self.filter_text else ()
        wanted = list(dict.fromkeys(wanted or (names[:1] if self.columns else ())))  # one, to count rows by
        return dict(zip(wanted, find_columns(names, wanted, path=str(path), field="columns"), strict=True))


class Survey(msgspec.Struct):
    """A file's wanted columns and its segments: the row groups, record batches or blocks of lines."""

    packed_schema: bytes = b""
    rows: list[int] = []
    sizes_bytes: list[int] = []  # once decoded
    offsets: list[int] = []  # where the segments start in the file, and where the last one ends
    with_nulls: set[str] = set()
    with_huge_integers: set[str] = set()  # which a float64 would round
    positions: list[int] = []  # of the wanted columns among the file's own
    own_names: list[str] = []  # of those columns, in a JSON file
    only_missing: set[str] = set()  # text columns with nothing but `NA` and the like, which may mean null
    dialect: Dialect | None = None  # of a CSV file, as are the next two
    irregular: set[int] = set()  # the segments that pyarrow cannot split
    forms: list[str] = []
    notes: list[str] = []
    with_large_cells: set[str] = set()
    text_keys: list[str] = []  # of a JSON file, whose values are turned into text before they are parsed

    @property
    def schema(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(self.packed_schema))

    def set_schema(self, schema: pa.Schema) -> None:
        self.packed_schema = schema.serialize().to_pybytes()

    def add(self, segment: pa.Table) -> None:
        """Take in one decoded segment."""
        self.rows.append(segment.num_rows)
        # A bit or a null grows to at least a byte on its way to numpy.
        self.sizes_bytes.append(sum(max(column.nbytes, len(column)) for column in segment.columns))
        for name, column in zip(segment.column_names, segment.columns, strict=True):
            levels = list(nesting_levels(column))
            if any(level.null_count for level in levels):
                self.with_nulls.add(name)
            if has_huge_integers(levels[-1]):
                self.with_huge_integers.add(name)
            if column.nbytes > LARGE_CELL_BYTES * len(column) > 0:
                self.with_large_cells.add(name)


class TableFile:
    """One surveyed file. It holds nothing open, so it can be pickled, and read from any thread."""

    segment_noun = "segment"
    has_guessed_types = False
    may_lack_columns = False

    def __init__(self, path: AnyPath, survey: Survey) -> None:
        self.path: Any = path  # only a parquet file can be remote
        self.survey = survey
        self.stamp = path if isinstance(path, RemotePath) else Stamp(path)
        self.starts = [0, *itertools.accumulate(survey.rows)]

    @property
    def is_remote(self) -> bool:
        return isinstance(self.path, RemotePath)

    def first_sizes_bytes(self) -> list[int]:
        """The segments' sizes as the first layout of an epoch estimated them."""
        return self.survey.sizes_bytes

    def read(self, start: int, stop: int, names: Sequence[str]) -> list[tuple[int, pa.Table]]:
        """The rows from `start` to `stop`, in pieces, each with the number of its first row."""
        pieces = []
        for segment in range(
            bisect.bisect_right(self.starts, start) - 1, bisect.bisect_left(self.starts, stop)
        ):
            first = self.starts[segment]
            low, high = max(start - first, 0), min(stop - first, self.survey.rows[segment])
            if low == high:
                continue
            with self.reading(segment, is_last=first + high == stop):
                piece = self.read_segment(segment, low, high, names)
            if piece.num_rows != high - low:
                raise self.damaged(segment, f"{piece.num_rows:,} rows in place of {high - low:,}")
            pieces.append((first + low, piece))
        return pieces

    @contextlib.contextmanager
    def reading(self, segment: int, *, is_last: bool = True) -> Iterator[None]:
        """What the block reads counts only if the file is still the same after the last such block."""
        try:
            yield
        except Exception as error:
            self.stamp.check()
            # Each of fsspec's file systems has errors of its own.
            if isinstance(error, UNREADABLE) or (self.is_remote and not isinstance(error, FullboreError)):
                raise self.damaged(segment, error) from (None if self.is_remote else error)
            raise
        if is_last:
            self.stamp.check()

    def read_segment(self, segment: int, low: int, high: int, names: Sequence[str]) -> pa.Table:
        """Rows of one segment, with at least these columns, which keep no other row in memory."""
        raise NotImplementedError

    def damaged(self, segment: int, problem: object) -> FullboreError:
        rows = f"rows {self.starts[segment] + 1:,} to {self.starts[segment + 1]:,}"
        if self.is_remote:
            return FullboreError(f"Cannot read {rows} of {self.path} ({describe(problem)}).")
        return FullboreError(
            f"{self.path} is damaged in {self.segment_noun} {segment}, {rows} ({one_line(problem)})."
        )


def check_nesting(schema: pa.Schema, path: AnyPath) -> None:
    for field in schema:
        kinds, depth = [field.type], 0
        while kinds and (depth := depth + 1) <= MAX_NESTING:
            kinds = [kind.field(index).type for kind in kinds for index in range(kind.num_fields)]
        if kinds:
            raise FullboreError(f"{path}: the column {field.name!r:.40} is nested over {MAX_NESTING} deep.")


def one_line(problem: object) -> str:
    return "".join(filter(str.isprintable, " ".join(str(problem).split())))[:200].rstrip(".")


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def plain_type(kind: pa.DataType) -> pa.DataType:
    """`kind` without the differences of storage that make no difference to a batch."""
    if pa.types.is_primitive(kind):
        return kind
    if isinstance(kind, pa.BaseExtensionType):
        return plain_type(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(plain_type(kind.value_type), kind.list_size)
    if is_list(kind):
        return pa.large_list(plain_type(kind.value_type))
    if kind in (pa.string(), pa.string_view()):
        return pa.large_string()
    return pa.large_binary() if kind in (pa.binary(), pa.binary_view()) else kind


def nesting_levels(column: pa.Array | pa.ChunkedArray) -> Iterator[pa.Array | pa.ChunkedArray]:
    """The column, then the items of its lists, and so on down."""
    yield column
    while is_list(column.type):
        column = pc.call_function("list_flatten", [column])
        yield column


def has_huge_integers(column: pa.Array | pa.ChunkedArray) -> bool:
    if column.type not in (pa.int64(), pa.uint64()):
        return False
    extremes = pc.call_function("min_max", [column]).as_py().values()
    return any(abs(extreme or 0) > LARGEST_EXACT_FLOAT for extreme in extremes)


def copy_rows(table: pa.Table, low: int, high: int) -> pa.Table:
    """A slice that does not keep the rest of the table alive."""
    columns = [pa.concat_arrays(column.slice(low, high - low).chunks) for column in table.columns]
    return pa.Table.from_arrays(columns, table.column_names)


def first_failure(count: int, attempt: Callable[[int], object]) -> int:
    """The index of the item that makes `attempt(n)`, which tries the first `n` of `count` items, fail."""

    def fails(index: int) -> bool:
        try:
            attempt(index + 1)
        except (pa.ArrowException, ValueError):
            return True
        return False

    return min(bisect.bisect_left(range(count), True, key=fails), count - 1)
