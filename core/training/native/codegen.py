"""Writing native code as Python, with llvmlite.

A function here runs once, while the engine compiles, and leaves LLVM instructions behind. So Python's own
`if` and `for` choose what is written, and `when`, `count` and `as_long_as` are the branches and loops of the
written code. Every call is inlined, and what a setting turns off is never compiled.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, get_args

import numpy as np
from llvmlite import ir

from .state import CELL_BYTES, cell_offsets

FLOAT: Any = ir.FloatType()
DOUBLE: Any = ir.DoubleType()
INT: Any = ir.IntType(32)
LONG: Any = ir.IntType(64)
POINTER: Any = ir.PointerType()
_BIT: Any = ir.IntType(1)
_ELEMENTS = {np.float32: FLOAT, np.int8: ir.IntType(8), np.int32: INT, np.int64: LONG, np.uintp: POINTER}
_MOST_UNROLLED = 8

_builder: ContextVar[Any] = ContextVar("builder")


def module_of(name: str, write: Callable[["Value", "Value"], None]) -> Any:
    """A module with the C function `int64 name(void *, int64)`, whose body `write` writes."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(LONG, [POINTER, LONG]), name)
    function.attributes.add("nounwind")
    token = _builder.set(ir.IRBuilder(function.append_basic_block()))
    try:
        write(*map(Value, function.args))
    finally:
        _builder.reset(token)
    return module


def _operator(for_integers: str, for_floats: str = "", *, reflected: bool = False) -> Any:
    def apply(self: "Value", other: Any) -> "Value":
        left, right = _alike(self, other)[:: -1 if reflected else 1]
        if _is_integer(left.type):
            return Value(getattr(_builder.get(), for_integers)(left, right))
        # Fusing a multiplication with an addition is allowed, and reordering is not.
        return Value(getattr(_builder.get(), for_floats)(left, right, flags=["contract"]))

    return apply


def _comparison(sign: str) -> Any:
    def apply(self: "Value", other: Any) -> "Value":
        left, right = _alike(self, other)
        compare = _builder.get().fcmp_ordered if left.type in (FLOAT, DOUBLE) else _builder.get().icmp_signed
        is_vector = isinstance(left.type, ir.VectorType)
        return Value((_builder.get().fcmp_ordered if is_vector else compare)(sign, left, right))

    return apply


class Value:
    """A number, or a vector of them in lanes. Beside a vector, a number stands for as many.

    `>>` shifts zeros in, `//` and `%` are for numbers from 0 up, and a truth counts as 0 or 1.
    """

    __add__, __radd__ = _operator("add", "fadd"), _operator("add", "fadd", reflected=True)
    __sub__, __rsub__ = _operator("sub", "fsub"), _operator("sub", "fsub", reflected=True)
    __mul__, __rmul__ = _operator("mul", "fmul"), _operator("mul", "fmul", reflected=True)
    __truediv__, __rtruediv__ = _operator("", "fdiv"), _operator("", "fdiv", reflected=True)
    __floordiv__, __mod__, __lshift__, __rshift__ = map(_operator, ("udiv", "urem", "shl", "lshr"))
    __and__, __or__, __xor__ = map(_operator, ("and_", "or_", "xor"))
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_comparison, ("<", "<=", ">", ">=", "==", "!="))

    def __init__(self, instruction: Any) -> None:
        self._instruction = instruction

    def __bool__(self) -> bool:
        raise TypeError("This value is not known until the code runs: use `when` or `where`.")

    @property
    def instruction(self) -> Any:
        return self._instruction

    def to(self, kind: Any) -> Any:
        """An integer or a double as FLOAT or DOUBLE."""
        value, builder = self.instruction, _builder.get()
        return Value((builder.sitofp if _is_integer(value.type) else builder.fptrunc)(value, kind))

    def view(self, element: Any) -> Any:
        """The same bits, as lanes of another type."""
        value = self.instruction
        return Value(_builder.get().bitcast(value, ir.VectorType(element, value.type.count)))

    def lanes(self, chosen: Sequence[int], other: "Value | None" = None) -> Any:
        """The chosen lanes, counted through these and then the other's, or else zeros."""
        value, mask = self.instruction, ir.Constant(ir.VectorType(INT, len(chosen)), list(chosen))
        second = value.type(None) if other is None else other.instruction
        return Value(_builder.get().shuffle_vector(value, second, mask))

    def repeated(self, width: int) -> Any:
        value = self.instruction
        lone = _builder.get().insert_element(ir.VectorType(value.type, 1)(None), value, INT(0))
        return Value(lone).lanes([0] * width)


class Variable(Value):
    """A value that a loop or a branch changes. It stays in a register."""

    def __init__(self, initial: Any) -> None:
        builder, value = _builder.get(), _instruction(initial)
        with builder.goto_entry_block():
            self._cell = builder.alloca(value.type)
        builder.store(value, self._cell)

    def __iadd__(self, other: Any) -> "Variable":
        self.set(self + other)
        return self

    @property
    def instruction(self) -> Any:
        return _builder.get().load(self._cell)

    def get(self) -> Any:
        """What it holds now, which later changes leave alone."""
        return Value(self.instruction)

    def set(self, value: Any) -> None:
        _builder.get().store(_alike(self, value)[1], self._cell)


class Part(NamedTuple):
    """Neighbouring items of an array, which are read and written as one vector. They need not be aligned."""

    start: Any
    width: int


class Array(Value):
    """A pointer to items. Integers are read as int64, and pointers as rows of float32."""

    def __init__(self, instruction: Any, element: Any = FLOAT) -> None:
        super().__init__(instruction)
        self._element = element

    def __getitem__(self, index: Any) -> Any:
        builder, element = _builder.get(), self._element
        if isinstance(index, Part):
            vector = ir.VectorType(element, index.width)
            return Value(builder.load(self.at(index.start).instruction, align=4, typ=vector))
        item = builder.load(self.at(index).instruction, typ=element)
        if element is POINTER:
            return Array(item)
        return Value(builder.sext(item, LONG) if _is_integer(element) else item)

    def __setitem__(self, index: Any, value: Any) -> None:
        builder, item = _builder.get(), _instruction(value, self._element)
        if isinstance(item.type, ir.IntType):
            item = builder.trunc(item, self._element)
        builder.store(item, self.at(index.start if isinstance(index, Part) else index).instruction, align=4)

    def at(self, index: Any) -> "Array":
        """The items from `index` on."""
        pointer = _builder.get().gep(self.instruction, [_instruction(index)], source_etype=self._element)
        return Array(pointer, self._element)

    def peek(self, index: Any) -> Any:
        """Read an int64 that another thread writes."""
        return Value(_builder.get().load_atomic(self.at(index).instruction, "monotonic", 8, typ=LONG))

    def fetch_add(self, index: Any, value: Any) -> Any:
        """Add to an int64 in one indivisible step, and return what it held."""
        cell = self.at(index).instruction
        return Value(_builder.get().atomic_rmw("add", cell, _instruction(value), "acq_rel"))

    def prefetch(self, *, to_write: bool = False, level: int = 1) -> None:
        """Start bringing the first item as far as a level of the cache. The address need not be valid."""
        builder, kind = _builder.get(), ir.FunctionType(ir.VoidType(), [POINTER, INT, INT, INT])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [self.instruction, INT(int(to_write)), INT(4 - level), INT(1)])


class Record:
    """A packed dataclass of `state`. Only the fields that have a default may change while the code runs."""

    def __init__(self, kind: type, address: Value, **constants: Any) -> None:
        vars(self).update(constants, _kind=kind, _cells=Array(address.instruction, LONG))

    def __getattr__(self, name: str) -> Any:
        field, builder = self._kind.__dataclass_fields__[name], _builder.get()
        cell, annotations = self._cells.at(cell_offsets(self._kind)[name]), get_args(field.type)
        if dataclasses.is_dataclass(field.type):
            return Record(field.type, cell)  # pyright: ignore[reportArgumentType]
        kind = POINTER if annotations else DOUBLE if field.type is float else LONG
        value = builder.load(cell.instruction, align=CELL_BYTES, typ=kind)
        if field.default is dataclasses.MISSING:
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return Array(value, _ELEMENTS[annotations[1]]) if annotations else Value(value)

    def __setattr__(self, name: str, value: Any) -> None:
        self._cells[cell_offsets(self._kind)[name]] = value


def when(condition: Value, *, likely: bool | None = None) -> contextlib.AbstractContextManager[Any]:
    return _builder.get().if_then(condition.instruction, likely)


def count(start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
    """`range` as a loop. A short one with plain bounds is written out."""
    if isinstance(start, int) and isinstance(stop, int) and stop - start <= _MOST_UNROLLED * step:
        yield from range(start, stop, step)
        return
    index = Variable(start)
    for _ in as_long_as(lambda: index < stop):
        yield index.get()
        index.set(index + step)


def as_long_as(condition: Callable[[], Value]) -> Iterator[None]:
    builder = _builder.get()
    body, after = builder.append_basic_block(), builder.append_basic_block()
    builder.cbranch(condition().instruction, body, after)
    builder.position_at_end(body)
    yield
    builder.cbranch(condition().instruction, body, after)
    builder.position_at_end(after)


def finish(result: int) -> None:
    """Return from the written function."""
    _builder.get().ret(LONG(result))


def where(condition: Any, then: Any, otherwise: Any) -> Any:
    chosen = _builder.get().select(condition.instruction, *_alike(then, otherwise))
    return Array(chosen) if isinstance(then, Array) else Value(chosen)


def minimum(first: Any, second: Any) -> Any:
    return where(first < second, first, second)


def maximum(first: Any, second: Any) -> Any:
    return where(first > second, first, second)


def integer(number: Any) -> Any:
    """A Python int as a value, so that arithmetic on it wraps at 64 bits."""
    return Value(_instruction(number))


def zeros(width: int, element: Any = FLOAT) -> Any:
    return Value(ir.VectorType(element, width)(None))


def call(address: Value) -> Any:
    """What the C function at an address gives, which takes a pointer to an int64 and may write it there."""
    builder, written = _builder.get(), Variable(0)
    kind = ir.FunctionType(LONG, [written._cell.type])
    returned = Value(builder.call(builder.inttoptr(address.instruction, kind.as_pointer()), [written._cell]))
    return where(written != 0, written, returned)


def _is_integer(kind: Any) -> bool:
    return isinstance(getattr(kind, "element", kind), ir.IntType)


def _instruction(value: Any, kind: Any = None) -> Any:
    if isinstance(value, Value):
        return value.instruction
    return _constant(kind or (LONG if isinstance(value, int) else FLOAT), value)


def _constant(kind: Any, number: float) -> Any:
    return ir.Constant(kind, [number] * kind.count if isinstance(kind, ir.VectorType) else number)


def _alike(first: Any, second: Any) -> tuple[Any, Any]:
    """Two operands as instructions of one type."""
    if not isinstance(first, Value) and isinstance(second, Value):
        return _alike(second, first)[::-1]
    left = _instruction(first)
    right = _instruction(second, left.type)
    return _widened(left, right.type), _widened(right, left.type)


def _widened(value: Any, kind: Any) -> Any:
    if isinstance(kind, ir.VectorType) and not isinstance(value.type, ir.VectorType):
        return Value(value).repeated(kind.count).instruction
    return _builder.get().zext(value, kind) if value.type == _BIT and kind != _BIT else value
