"""Tables in memory, from pandas, polars, Arrow and Hugging Face. None of those is imported to tell them."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..errors import FullboreError
from .documents import Batch, batches
from .reading import ReadOptions
from .tables import IN_MEMORY, arrow_rows, document_of, wanted_columns

_ROWS_AT_ONCE = 1024

# A table's column names, and a function that gives the rows of the columns at some positions.
Opened = tuple[Sequence[Any], Callable[[list[int]], Iterable[Sequence[Any]]]]


def is_table(source: Any) -> bool:
    return _opener(source) is not None


def read_table(table: Any, reading: ReadOptions) -> Generator[Batch, None, None]:
    opener = _opener(table)
    assert opener is not None
    names, rows_of = opener(table)
    columns = wanted_columns([*map(str, names)], IN_MEMORY, reading)
    distinct = list(dict.fromkeys(columns))  # the text may be a tag as well
    places = [distinct.index(column) for column in columns]
    documents = (
        document_of([plain(row[place]) for place in places], reading, (IN_MEMORY, "row", number))
        for number, row in enumerate(rows_of(distinct))
    )
    yield from batches(documents, reading, IN_MEMORY)


def plain(cell: Any) -> Any:
    """A cell as Python's own value, and None for each library's missing value."""
    if type(cell) is str:
        return cell
    for method in ("as_py", "tolist", "to_list"):
        if hasattr(cell, method):
            cell = getattr(cell, method)()
            break
    is_missing = type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, float) and cell != cell)
    return None if is_missing else list(cell) if type(cell) is tuple else cell


def _opener(source: Any) -> Callable[[Any], Opened] | None:
    kinds = ((kind.__module__.partition(".")[0], kind.__name__) for kind in type(source).__mro__)
    return next((_OPENERS[kind] for kind in kinds if kind in _OPENERS), None)


def _open_pandas(frame: Any) -> Opened:
    """A named index counts as a column."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [*(column for _, column in frame.items()), *map(frame.index.get_level_values, levels)]
    return [*frame.columns, *levels], lambda wanted: zip(*(columns[at] for at in wanted), strict=True)


def _open_polars(frame: Any) -> Opened:
    names = frame.lazy().collect_schema().names()
    return names, lambda wanted: frame.lazy().select(names[at] for at in wanted).collect().iter_rows()


def _open_arrow(table: Any) -> Opened:
    names = table.schema.names

    def rows_of(wanted: list[int]) -> Iterator[Sequence[Any]]:
        columns = [names[at] for at in wanted]
        if hasattr(table, "scanner"):
            return arrow_rows(table.to_batches(columns=columns, batch_size=_ROWS_AT_ONCE), columns)
        if hasattr(table, "read_next_batch"):
            return arrow_rows(table, columns)
        starts = range(0, len(table), _ROWS_AT_ONCE)
        return arrow_rows((table.slice(start, _ROWS_AT_ONCE) for start in starts), columns)

    return names, rows_of


def _open_hugging_face(dataset: Any) -> Opened:
    """Through its own iteration, as the Arrow table inside knows nothing of a shuffle or a filter."""
    if isinstance(dataset, Mapping):
        split = next(iter(dataset), "train")
        raise FullboreError(f"Choose one split of the dataset, as in dataset[{split!r}].", field="corpus")
    if dataset.column_names is None or getattr(dataset, "format", {}).get("type") == "custom":
        rest = iter(dataset)  # only its rows can tell what a transform makes
        first = list(itertools.islice(rest, 1))
        made = list(first[0]) if first else []
        return made, lambda wanted: ([row[made[at]] for at in wanted] for row in itertools.chain(first, rest))

    def rows_of(wanted: list[int]) -> Iterator[Sequence[Any]]:
        columns = [dataset.column_names[at] for at in wanted]
        for batch in dataset.with_format(None).select_columns(columns).iter(_ROWS_AT_ONCE):
            yield from zip(*(batch[name] for name in columns), strict=True)

    return dataset.column_names, rows_of


_OPENERS = {
    (package, kind): opener
    for package, kinds, opener in (
        ("pandas", ("DataFrame",), _open_pandas),
        ("polars", ("DataFrame", "LazyFrame"), _open_polars),
        ("pyarrow", ("Table", "RecordBatch", "RecordBatchReader", "Dataset"), _open_arrow),
        (
            "datasets",
            ("Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict"),
            _open_hugging_face,
        ),
    )
    for kind in kinds
}
