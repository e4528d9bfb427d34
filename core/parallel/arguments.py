"""The arguments that every loop takes: their checks, their numba types, and the plan made from them."""

import functools
import time
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from numba import _dispatcher, types  # pyright: ignore[reportAttributeAccessIssue]
from numba.core.errors import NumbaError
from numba.typed.typedlist import List

from ..errors import FullboreError
from ..limits import check_workers
from ..machine import usable_cores
from .plan import Plan
from .scheduler import SCHEDULES
from .threads import is_nested

_SEQUENCES = (np.ndarray, List)


class Inputs(NamedTuple):
    """What a map or a reduction is given. A scalar goes to every item, and the rest have `size` items."""

    values: tuple[Any, ...]
    are_scalars: tuple[bool, ...]
    size: int

    def item(self, i: int) -> list[Any]:
        pairs = zip(self.values, self.are_scalars, strict=True)
        return [value if is_scalar else value[i] for value, is_scalar in pairs]


def checked_inputs(given: tuple[Any, ...]) -> Inputs:
    """Arrays, typed lists and scalars. Lists, ranges and pandas columns are converted."""
    values = tuple([v if type(v) is np.ndarray and v.ndim else _converted(v, k) for k, v in enumerate(given)])
    are_scalars = tuple([not isinstance(value, _SEQUENCES) for value in values])
    if all(are_scalars):
        raise FullboreError("No array was given: the kernel needs at least one.", field="arrays")
    first = are_scalars.index(False)
    size = len(values[first])
    for k, value in enumerate(values):
        if not are_scalars[k] and len(value) != size:
            raise bad_argument(
                f"arrays[{k}]", f"has length {len(value)}, but arrays[{first}] has length {size}"
            )
    return Inputs(values, are_scalars, size)


def worker_count(workers: int | None) -> int:
    """A loop inside a kernel stays on its thread, as the outer loop already uses the cores."""
    count = _usable_cores(int(time.monotonic())) if workers is None else check_workers(workers)
    return 1 if is_nested() else count


def make_plan(
    n: int, workers: int, schedule: str, costs: Any, *, stride: int = 1, counts: np.ndarray | None = None
) -> Plan:
    """A plan for `n` items, `stride` to a position. `counts` says what each position counts for in a run."""
    if schedule not in SCHEDULES:
        raise FullboreError(
            f"The schedule must be one of {', '.join(SCHEDULES)}, not {schedule!r:.60}.", field="schedule"
        )
    size = -(-n // stride)
    workers = max(1, min(workers, size))
    order = None if costs is None else _longest_first(_checked_costs(costs, n), stride)
    if order is not None and schedule != "dynamic":
        # These hand out long runs of positions, and the first run must not get all the longest items.
        hands = workers if schedule == "split" else 2 * workers
        order = np.concatenate([order[first::hands] for first in range(hands)])
    if counts is not None:
        counts = np.concatenate(([0], np.cumsum(counts if order is None else counts[order], dtype=np.int64)))
    return Plan(size, workers, schedule, order, counts)


@functools.lru_cache(maxsize=1)
def _usable_cores(second: int) -> int:
    """Reading the limits takes longer than a small loop does, so it is done at most once a second."""
    return usable_cores()


def _checked_costs(costs: Any, n: int) -> np.ndarray:
    try:
        costs = np.asarray(costs, dtype=np.float64)
    except (TypeError, ValueError):
        raise bad_argument("costs", "must hold numbers") from None
    if costs.shape != (n,):
        raise bad_argument("costs", f"has shape {costs.shape}, but there are {n} items")
    if np.isnan(costs).any():
        raise bad_argument("costs", "holds NaN: give every item a cost")
    return costs


def _longest_first(costs: np.ndarray, stride: int) -> np.ndarray:
    if stride > 1:
        costs = np.add.reduceat(costs, np.arange(0, len(costs), stride))
    return np.argsort(-costs, kind="stable").astype(np.int64, copy=False)


def _converted(value: Any, position: int) -> Any:
    name = f"arrays[{position}]"
    if value is None or isinstance(value, int | float | complex | str | np.generic):
        return value
    if isinstance(value, List):
        return value if value._typed else np.empty(0)
    if isinstance(value, np.ma.MaskedArray):
        raise bad_argument(name, "is a masked array, whose mask would be ignored: fill or compress it")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        if isinstance(value, list | tuple) and _are_alike(value):
            return List([np.require(row, requirements=("C", "A", "W")) for row in value])
        raise bad_argument(
            name, "cannot be made into an array: rows of different lengths must be arrays of one dtype"
        ) from None
    if array.ndim == 0 and array.dtype.hasobject:
        raise bad_argument(name, f"is a single {type(value).__name__}: pass an array or a number")
    return array if array.ndim else array[()]


def _are_alike(rows: list[Any] | tuple[Any, ...]) -> bool:
    are_arrays = all(type(row) is np.ndarray and row.dtype.kind in "biufc" for row in rows)
    return are_arrays and len({(row.dtype, row.ndim) for row in rows}) == 1


def types_key(values: tuple[Any, ...], parameter: str) -> Any:
    """Equal for values of equal types. `typeof` takes many times as long as numba's native shortcut."""
    try:
        return _dispatcher.compute_fingerprint(values)
    except (NotImplementedError, ValueError):
        return types_of(values, parameter)


def types_of(values: tuple[Any, ...], parameter: str) -> tuple[Any, ...]:
    return tuple(_type_of(value, f"{parameter}[{k}]") for k, value in enumerate(values))


def has_contiguous_rows(array: Any) -> bool:
    """True also of some columns of a matrix, which are not contiguous as a whole."""
    return type(array) is np.ndarray and array.ndim > 1 and array[:1].flags.c_contiguous


def item_type(array: Any, kind: Any) -> Any:
    """The type of `array[i]` in a direct call, or of a scalar."""
    if not isinstance(array, _SEQUENCES):
        return kind
    if isinstance(array, List) or array.ndim == 1:
        return kind.dtype
    return kind.copy(ndim=array.ndim - 1, layout="C" if has_contiguous_rows(array) else "A")


def is_plain_data(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(is_plain_data, cast(Any, kind)))
    return isinstance(kind, types.Array | types.Number | types.Boolean | types.NoneType | types.UnicodeType)


def narrowed(given: tuple[Any, ...], declared: tuple[Any, ...]) -> list[tuple[int, np.dtype]]:
    """The position and dtype of each integer parameter that is narrower than its argument."""
    return [
        (k, np.dtype(str(wanted)))
        for k, (kind, wanted) in enumerate(zip(given, declared, strict=True))
        if isinstance(wanted, types.Integer)
        and isinstance(kind, types.Integer | types.Float)
        and not np.can_cast(str(kind), str(wanted))
    ]


def check_fits(values: Any, dtype: np.dtype, name: str) -> None:
    """numba would cut such values down to an explicit signature without a word."""
    values, limits = np.asarray(values), np.iinfo(dtype)
    if values.size == 0:
        return
    is_whole = values.dtype.kind != "f" or np.array_equal(values, np.trunc(values))
    if not (is_whole and limits.min <= values.min().item() and values.max().item() <= limits.max):
        raise bad_argument(name, f"has values that do not fit the {dtype} in the function's signature")


def _type_of(value: Any, name: str) -> Any:
    try:
        kind = numba.typeof(value)
    except (ValueError, NumbaError):
        kind = None
    if isinstance(kind, types.List | types.Set):
        # Each thread would get a copy of its own, and write it back over the others'.
        raise bad_argument(name, f"is a Python {type(value).__name__}: pass an array")
    if isinstance(value, np.random.Generator):
        raise bad_argument(name, "is a Generator, which threads cannot share: use np.random.seed(i)")
    if kind is None or getattr(kind, "dtype", None) in (types.pyobject, types.float16):
        what = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"
        raise bad_argument(name, f"is {what}, which numba cannot use")
    return kind


def bad_argument(name: str, problem: str) -> FullboreError:
    return FullboreError(f"The argument {name} {problem}.", field=name)
