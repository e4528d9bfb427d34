"""The ways to call a loop. docs/loops.md is their manual."""

from collections.abc import Callable
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import FullboreError
from ..limits import check_integer
from ..progress import reporting
from .arguments import Inputs, checked_inputs, make_plan, worker_count
from .loops import Loop, loop_for
from .templates import Form
from .threads import is_nested

Schedule = Literal["dynamic", "guided", "split"]
Op = Literal["sum", "min", "max"]
Array = NDArray[Any]
_Number = complex | np.generic

# A reduction folds at most this many blocks of neighbouring items, and then folds their results. The blocks
# depend only on the number of items and the size of a result, so the rounding does too.
MOST_BLOCKS = 2**16
# Each block of an array result has its own array. There are as many as fit in so many bytes, within limits.
_ARRAY_BLOCKS_BYTES, _FEWEST_ARRAY_BLOCKS, _MOST_ARRAY_BLOCKS = 64 << 20, 16, 1024
_REDUCERS = {"sum": np.add, "min": np.minimum, "max": np.maximum}


@overload
def parallel_map(
    kernel: Callable[..., _Number | Array],
    *arrays: Any,
    workers: int | None = None,
    schedule: Schedule = "dynamic",
    costs: ArrayLike | None = None,
    out: Any = None,
) -> Array: ...
@overload
def parallel_map(
    kernel: Callable[..., tuple[Any, ...]],
    *arrays: Any,
    workers: int | None = None,
    schedule: Schedule = "dynamic",
    costs: ArrayLike | None = None,
    out: Any = None,
) -> tuple[Array, ...]: ...
def parallel_map(
    kernel: Callable[..., Any],
    *arrays: Any,
    workers: int | None = None,
    schedule: Schedule = "dynamic",
    costs: ArrayLike | None = None,
    out: Any = None,
) -> Any:
    """`out[i] = kernel(a[i], b[i], ...)` for each item of the arrays, on `workers` threads.

    An array may be a typed list, whose rows can differ in length, or a scalar, which every item gets.
    `kernel` is an `@njit` function, or a plain one that numba can compile. If it returns a tuple, the result
    and `out` are tuples of arrays. `schedule` is `dynamic`, `guided` or `split`. `costs` holds a number for
    each item, and the costliest start first. A kernel's exception is raised here, with its `item_index`.
    """
    return Map(kernel, arrays, workers, schedule, costs, out).run()


def parallel_for(
    body: Callable[..., Any],
    n: int,
    *args: Any,
    workers: int | None = None,
    schedule: Schedule = "dynamic",
    costs: ArrayLike | None = None,
) -> None:
    """`body(i, *args)` for each `i` below `n`, in no fixed order. The options are `parallel_map`'s."""
    n = check_integer("n", n, at_least=0, at_most=2**50 - 1)
    loop = loop_for(body, Form("for", costs is not None), args)
    loop.check_values(args, n)
    plan = make_plan(n, loop.workers_for(n, workers), schedule, costs)
    loop.run(plan, args, (), counted=not is_nested())


@overload
def parallel_reduce(
    kernel: Callable[..., _Number],
    *arrays: Any,
    op: Op = "sum",
    workers: int | None = None,
    schedule: Schedule = "dynamic",
    costs: ArrayLike | None = None,
) -> np.number[Any]: ...
@overload
def parallel_reduce(
    kernel: Callable[..., Array],
    *arrays: Any,
    op: Op = "sum",
    workers: int | None = None,
    schedule: Schedule = "dynamic",
    costs: ArrayLike | None = None,
) -> Array: ...
@overload
def parallel_reduce(
    kernel: Callable[..., tuple[Any, ...]],
    *arrays: Any,
    op: Op = "sum",
    workers: int | None = None,
    schedule: Schedule = "dynamic",
    costs: ArrayLike | None = None,
) -> tuple[Any, ...]: ...
def parallel_reduce(
    kernel: Callable[..., Any],
    *arrays: Any,
    op: Op = "sum",
    workers: int | None = None,
    schedule: Schedule = "dynamic",
    costs: ArrayLike | None = None,
) -> Any:
    """The `sum`, `min` or `max` of `kernel(a[i], b[i], ...)`, or a tuple of them if it returns a tuple.

    The result is the same to the last bit for any `workers`, `schedule` and `costs`, which are as in
    `parallel_map`. Sums are taken in 64 bits. A NaN makes the result NaN. Arrays of one shape are
    reduced element by element.
    """
    if not isinstance(op, str) or op not in _REDUCERS:
        raise FullboreError(f"The op must be one of {', '.join(_REDUCERS)}, not {op!r:.60}.", field="op")
    inputs = checked_inputs(arrays)
    n = inputs.size
    if n == 0 and op != "sum":
        raise FullboreError(f"The arrays are empty, so there is no {op}.", field="arrays")
    loop = loop_for(kernel, Form(op, costs is not None, inputs.are_scalars), inputs.values)
    loop.check_values(inputs.values, n)
    stride, blocks = _blocks(loop, inputs, op)
    counts = np.diff(np.arange(0, n, stride), append=n) if stride > 1 and reporting.is_counted() else None
    plan = make_plan(n, loop.workers_for(n, workers), schedule, costs, stride=stride, counts=counts)
    loop.run(plan, inputs.values, (*blocks, stride), counted=not is_nested(), stride=stride)
    totals = tuple([_REDUCERS[op].reduce(block) for block in blocks])
    return totals if loop.results.is_tuple else totals[0]


def _blocks(loop: Loop, inputs: Inputs, op: Op) -> tuple[int, list[np.ndarray]]:
    """How many items a block has, and for each of the kernel's results an array with a row for each block."""
    n, dtypes = inputs.size, loop.results.accumulators(op)
    if not any(loop.results.dimensions):
        stride = max(1, -(-n // MOST_BLOCKS))
        return stride, [np.empty(-(-n // stride), dtype) for dtype in dtypes]
    if n == 0:
        raise FullboreError("The arrays are empty, so the shape of their sum is unknown.", field="arrays")
    # Only a call reveals the shapes, so item 0 is done here.
    firsts = list(map(np.asarray, loop.call(inputs, 0), dtypes))
    fitting = _ARRAY_BLOCKS_BYTES // max(1, sum(first.nbytes for first in firsts))
    stride = -(-n // min(max(fitting, _FEWEST_ARRAY_BLOCKS), _MOST_ARRAY_BLOCKS))
    blocks = [np.zeros((-(-n // stride), *first.shape), first.dtype) for first in firsts]
    for block, first in zip(blocks, firsts, strict=True):
        block[: 1 if op == "sum" else None] = first  # a minimum or maximum may see it any number of times
    return stride, blocks


def library_for(
    body: Callable[..., Any],
    n: int,
    *args: Any,
    workers: int | None = None,
    counts: int | np.ndarray | None = None,
    pass_worker: bool = False,
) -> None:
    """`parallel_for` for Fullbore's own loops: it begins no phase, and leaves exceptions as they are.

    The run sees nothing of it, unless `counts` says how much each item counts for: one number, or one for
    each item. With `pass_worker` the call is `body(i, worker, *args)`, and no two threads have the same
    `worker`, which is below `workers`.
    """
    loop = loop_for(body, Form("for-worker" if pass_worker else "for"), args, is_quiet=True)
    each = np.broadcast_to(counts, n) if counts is not None and reporting.is_counted() else None
    plan = make_plan(int(n), worker_count(workers), "dynamic", None, counts=each)
    loop.run(plan, args, (), counted=each is not None)


class Map:
    """A call of `parallel_map`, checked and ready to run, with its loop, its plan and its outputs."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        arrays: tuple[Any, ...],
        workers: int | None,
        schedule: str,
        costs: ArrayLike | None = None,
        out: Any = None,
    ) -> None:
        self.inputs = inputs = checked_inputs(arrays)
        self.size = inputs.size
        self.loop = loop_for(kernel, Form("map", costs is not None, inputs.are_scalars), inputs.values)
        self.loop.check_values(inputs.values, self.size)
        self.plan = make_plan(self.size, self.loop.workers_for(self.size, workers), schedule, costs)
        self._is_one_done = False
        results = self.loop.results
        if out is not None:
            self.outputs = results.checked_outputs(out, self.inputs)
        elif self.size and any(results.dimensions):
            self.outputs = self._outputs_like_first()
        else:
            shapes = [(self.size,) * (1 + dimensions) for dimensions in results.dimensions]
            self.outputs = tuple(map(np.empty, shapes, results.dtypes))

    def run(self) -> Any:
        counted = not is_nested()
        if counted and self._is_one_done:
            reporting.advance()
        self.loop.run(self.plan, self.inputs.values, self.outputs, counted=counted)
        return self.outputs if self.loop.results.is_tuple else self.outputs[0]

    def _outputs_like_first(self) -> tuple[np.ndarray, ...]:
        """Only a call reveals the shape of the arrays that a kernel returns, so one item is done here."""
        item, results = self.plan.take_first(), self.loop.results
        values = self.loop.call(self.inputs, item)
        outputs = tuple(map(np.empty, [(self.size, *np.shape(value)) for value in values], results.dtypes))
        for output, value in zip(outputs, values, strict=True):
            output[item] = value
        self._is_one_done = True
        return outputs
