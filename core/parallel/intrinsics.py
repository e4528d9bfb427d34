"""What numba has no words for: raw cells, atomics on them, clocks, and arrays without reference counts."""

import ctypes
import sys
import time
from typing import Any, Protocol, cast

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils, imputils


class Native(Protocol):
    """A function for compiled code only. Its first parameter is numba's, and is not passed."""

    def __call__(self, *args: Any) -> Any: ...


def intrinsic(definition: Any) -> Native:
    return cast(Native, extending.intrinsic(definition))


CELLS = types.CPointer(types.int64)
_INT32: Any = ir.IntType(32)
_INT64: Any = ir.IntType(64)

# CPython's own clock needs no GIL and exists on every system. Called by name, it can be cached on disk.
_CLOCK_TAKES_POINTER = sys.version_info >= (3, 13)
_clock = ctypes.pythonapi["PyTime_PerfCounterRaw" if _CLOCK_TAKES_POINTER else "_PyTime_GetPerfCounter"]
binding.add_symbol("fullbore_clock", ctypes.cast(_clock, ctypes.c_void_p).value)


@intrinsic
def now_ns(typing: Any) -> Any:
    """The same as `time.perf_counter_ns()`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not _CLOCK_TAKES_POINTER:
            kind = ir.FunctionType(_INT64, [])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, "fullbore_clock"), [])
        reading = cgutils.alloca_once(builder, _INT64)
        kind = ir.FunctionType(_INT32, [reading.type])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "fullbore_clock"), [reading])
        return builder.load(reading)

    return types.int64(), generate


@intrinsic
def thread_cpu_ns(typing: Any) -> Any:
    """The same as `time.thread_time_ns()`. Windows counts that too coarsely, and gets `now_ns` instead."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if sys.platform == "win32":
            return context.compile_internal(builder, lambda: now_ns(), signature, [])
        reading = cgutils.alloca_once(builder, _INT64, size=2)
        kind = ir.FunctionType(_INT32, [_INT32, reading.type])
        clock = cgutils.get_or_insert_function(builder.module, kind, "clock_gettime")
        builder.call(clock, [_INT32(time.CLOCK_THREAD_CPUTIME_ID), reading])
        seconds, nanoseconds = (builder.load(builder.gep(reading, [_INT64(k)])) for k in range(2))
        return builder.add(builder.mul(seconds, _INT64(10**9)), nanoseconds)

    return types.int64(), generate


@intrinsic
def cells_at(typing: Any, address: Any) -> Any:
    """The int64 cells that begin at an address."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(CELLS))

    return CELLS(types.int64), generate


@intrinsic
def peek(typing: Any, cells: Any, index: Any) -> Any:
    """Read a cell that another thread writes. It costs a plain load, but is never hoisted out of a loop."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(builder.gep(args[0], [args[1]]), "monotonic", 8)

    return types.int64(CELLS, types.intp), generate


@intrinsic
def publish(typing: Any, cells: Any, index: Any, value: Any) -> Any:
    """Write a cell that another thread reads, after everything that this thread wrote before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store_atomic(args[2], builder.gep(args[0], [args[1]]), "release", 8)

    return types.none(CELLS, types.intp, types.int64), generate


def _atomic(operation: str) -> Native:
    def update(typing: Any, cells: Any, index: Any, value: Any) -> Any:
        """Change a cell in one indivisible step, and return what it held."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.atomic_rmw(operation, builder.gep(args[0], [args[1]]), args[2], "acq_rel")

        return types.int64(CELLS, types.intp, types.int64), generate

    return intrinsic(update)


fetch_add = _atomic("add")
exchange = _atomic("xchg")


@intrinsic
def natural(typing: Any, index: Any) -> Any:
    """An index, masked so that LLVM knows it is neither negative nor about to overflow.

    Otherwise numba's wrapping of negative indices stays in the loop, and defeats SIMD.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.and_(args[0], _INT64(2**52 - 1))

    return types.int64(types.int64), generate


@intrinsic
def borrowed(typing: Any, array: Any) -> Any:
    """The array without its reference count, which would cost two atomic steps for each row or call.

    The result must not outlive the original.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()

    return array(array), generate


def caller_of(kernel: Any, blame_cell: int) -> Native:
    """`call(cells, i, args)` for one compiled signature. If it raises, `i` is left in `cells[blame_cell]`.

    Only the failing path stores anything, so a kernel that cannot fail is still vectorised.
    """
    wanted = kernel.signature

    def call(typing: Any, cells: Any, item: Any, given: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = zip(cgutils.unpack_tuple(builder, args[2]), given, wanted.args, strict=True)
            # An array's layout and flags are only in its type, which the caller has already checked.
            passed = [
                value if isinstance(to, types.Array) else context.cast(builder, value, kind, to)
                for value, kind, to in values
            ]
            context.add_linking_libs([kernel.library])
            status, result = context.call_internal_no_propagate(builder, kernel.fndesc, wanted, passed)
            with cgutils.if_unlikely(builder, status.is_error):
                builder.store(args[1], builder.gep(args[0], [_INT64(blame_cell)]))
                context.call_conv.return_status_propagate(builder, status)
            return imputils.fix_returning_optional(context, builder, wanted, status, result)

        return wanted.return_type(CELLS, types.int64, given), generate

    return intrinsic(call)


@intrinsic
def prefetch(typing: Any, address: Any) -> Any:
    """Start bringing an address into the cache. It need not be a valid one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit_prefetch(builder, args[0])

    return types.void(types.int64), generate


def emit_prefetch(builder: Any, address: Any, *, to_write: bool = False, level: int = 1) -> None:
    """The same for code that is being generated. `level` is that of the nearest cache to fill."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    pointer, locality, as_data = builder.inttoptr(address, cgutils.voidptr_t), _INT32(4 - level), _INT32(1)
    builder.call(hint, [pointer, _INT32(int(to_write)), locality, as_data])
