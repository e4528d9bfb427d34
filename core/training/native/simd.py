"""Writing vector code once, for any processor.

The arithmetic in `steps` runs while numba compiles, and leaves LLVM vector instructions behind. LLVM makes
those AVX-512, AVX2, SSE or NEON. All that depends on the processor is how many lanes are taken at a time.
"""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ...parallel.intrinsics import Native, intrinsic

FLOAT: Any = ir.FloatType()
INT: Any = ir.IntType(32)
LONG: Any = ir.IntType(64)
_QUAD = 4  # every instruction set shuffles cheaply within four lanes


class Lanes:
    """Several float32 or int32 values, with arithmetic on all at once. A plain number stands for as many."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value, self.width = builder, value, value.type.count

    def __add__(self, other: Any) -> "Lanes":
        return self._apply("fadd" if self.value.type.element == FLOAT else "add", other)

    def __sub__(self, other: Any) -> "Lanes":
        return self._apply("fsub" if self.value.type.element == FLOAT else "sub", other)

    def __mul__(self, other: Any) -> "Lanes":
        return self._apply("fmul", other)

    def __truediv__(self, other: Any) -> "Lanes":
        return self._apply("fdiv", other)

    def __lshift__(self, other: Any) -> "Lanes":
        return self._apply("shl", other)

    def __rshift__(self, other: Any) -> "Lanes":
        return self._apply("lshr", other)

    def __getitem__(self, lanes: Sequence[int]) -> "Lanes":
        return self.mixed(self, lanes)

    def mixed(self, other: "Lanes", lanes: Sequence[int]) -> "Lanes":
        """The chosen lanes, of these and then the other's."""
        chosen = ir.Constant(ir.VectorType(INT, len(lanes)), list(lanes))
        return Lanes(self.builder, self.builder.shuffle_vector(self.value, other.value, chosen))

    def padded(self, width: int) -> "Lanes":
        """With zeros after it."""
        return self.mixed(self._like(0), [min(lane, self.width) for lane in range(width)])

    def where(self, comparison: str, bound: Any, then: Any, otherwise: Any) -> "Lanes":
        holds = self.builder.fcmp_ordered(comparison, self.value, self._like(bound).value)
        chosen = self.builder.select(holds, self._like(then).value, self._like(otherwise).value)
        return Lanes(self.builder, chosen)

    def view(self, element: Any) -> "Lanes":
        return Lanes(self.builder, self.builder.bitcast(self.value, ir.VectorType(element, self.width)))

    def _apply(self, operation: str, other: Any) -> "Lanes":
        # Fusing a multiplication with an addition is allowed, and reordering is not.
        flags = ["contract"] if operation.startswith("f") else []
        result = getattr(self.builder, operation)(self.value, self._like(other).value, flags=flags)
        return Lanes(self.builder, result)

    def _like(self, other: Any) -> "Lanes":
        if isinstance(other, Lanes):
            return other
        if isinstance(other, int | float):
            return Lanes(self.builder, ir.Constant(self.value.type, [other] * self.width))
        lone = self.builder.insert_element(ir.VectorType(other.type, 1)(None), other, INT(0))
        return Lanes(self.builder, lone)[[0] * self.width]


class Variable:
    """Lanes that a loop changes. They start as zeros, and stay in a register."""

    def __init__(self, builder: Any, width: int) -> None:
        kind = ir.VectorType(FLOAT, width)
        self._builder, self._width, self._cell = builder, width, cgutils.alloca_once(builder, kind)
        builder.store(kind(None), self._cell)

    def get(self) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._cell))

    def add(self, lanes: Lanes) -> None:
        self._builder.store((self.get() + lanes).value, self._cell)


class Part:
    """The same few neighbouring columns of any row. A row is given by its address, aligned or not."""

    def __init__(self, builder: Any, start: Any, width: int, element: Any = FLOAT) -> None:
        self._builder, self._start, self._element, self.width = builder, start, element, width

    def __getitem__(self, row: Any) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._pointer(row), align=4))

    def __setitem__(self, row: Any, lanes: Lanes) -> None:
        self._builder.store(lanes.value, self._pointer(row), align=4)

    def _pointer(self, row: Any) -> Any:
        first = self._builder.gep(self._builder.inttoptr(row, self._element.as_pointer()), [self._start])
        return self._builder.bitcast(first, ir.VectorType(self._element, self.width).as_pointer())


class Code:
    """The function being written."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.builder = builder
        features = context.codegen().magic_tuple()[2].split(",")
        self.lanes = 16 if "+avx512f" in features else 8 if "+avx" in features else _QUAD

    def parts(self, size: Any, registers: int = 1) -> Iterator[Part]:
        """Loops that cover `size` columns: by several registers, by one, by four lanes, and singly."""
        start = LONG(0)
        for width in sorted({registers * self.lanes, self.lanes, _QUAD, 1}, reverse=True):
            stop = self.builder.and_(size, LONG(-width))
            for column in self.range(start, stop, width):
                yield Part(self.builder, column, width)
            start = stop

    def part(self, start: Any, width: int, element: Any = FLOAT) -> Part:
        return Part(self.builder, LONG(start) if isinstance(start, int) else start, width, element)

    def range(self, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
        """A loop in the compiled code. LLVM may not unroll it, as it turns only a few times."""
        builder, before = self.builder, self.builder.block
        body, after = builder.append_basic_block("turn"), builder.append_basic_block("after")
        builder.cbranch(builder.icmp_signed("<", start, stop), body, after)
        builder.position_at_end(body)
        index = builder.phi(LONG)
        index.add_incoming(start, before)
        yield index
        following = builder.add(index, LONG(step), flags=["nsw"])
        index.add_incoming(following, builder.block)
        again = builder.cbranch(builder.icmp_signed("<", following, stop), body, after)
        again.set_metadata("llvm.loop", _as_written(builder.module))
        builder.position_at_end(after)

    def item(self, address: Any, index: Any, element: Any) -> Any:
        """One value of the array at an address."""
        array = self.builder.inttoptr(address, element.as_pointer())
        return self.builder.load(self.builder.gep(array, [LONG(index) if isinstance(index, int) else index]))

    def variable(self, width: int) -> Variable:
        return Variable(self.builder, width)

    def sums(self, rows: list[Lanes], width: int) -> Lanes:
        """Lane i is the sum of `rows[i]`. They are added side by side, far sooner than one by one."""
        lanes = rows[0].width
        within = [quad + lane for quad in range(0, lanes, _QUAD) for lane in (0, 2, lanes, lanes + 2)]
        for _ in range(2):
            rows = _fold(rows, within, 1)
        between = [quad + lane for quad in range(0, 2 * lanes, 2 * _QUAD) for lane in range(_QUAD)]
        for _ in range((lanes // _QUAD).bit_length() - 1):
            rows = _fold(rows, between, _QUAD)
        while rows[0].width < width:
            rows = [left.mixed(right, range(2 * left.width)) for left, right in _pairs(rows)]
        return rows[0][range(width)]


def step(write: Callable[..., None]) -> Native:
    """A function for compiled code, from one that writes it. It takes `Address`, `Count` or `Number`."""
    _, *parameters = inspect.signature(write).parameters.values()
    signature = types.none(*(parameter.annotation.__metadata__[0] for parameter in parameters))

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        write(Code(context, builder), *args)
        return context.get_dummy_value()

    @functools.wraps(write)
    def define(*_: Any) -> Any:
        return signature, generate

    return intrinsic(define)


def _pairs(rows: list[Lanes]) -> Iterator[tuple[Lanes, Lanes]]:
    return zip(rows[::2], [*rows[1::2], rows[-1]], strict=False)


def _fold(rows: list[Lanes], lanes: list[int], apart: int) -> list[Lanes]:
    others = [lane + apart for lane in lanes]
    return [left.mixed(right, lanes) + left.mixed(right, others) for left, right in _pairs(rows)]


def _as_written(module: Any) -> Any:
    hint = module.add_metadata(["llvm.loop.unroll.disable"])
    node = module.add_metadata([f"loop {len(module.metadata)}"])  # LLVM wants a node for each loop
    node.operands = (node, hint)
    return node
