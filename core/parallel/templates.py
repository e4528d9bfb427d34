"""The source of the loop around a kernel. It is written for each call's shape, so that it compiles to what
a programmer would have written by hand, with the kernel inlined and vectorised where it can be.
"""

import itertools
from typing import NamedTuple

from .results import Results


class Form(NamedTuple):
    """`kind` is `for`, `for-worker`, `map`, `sum`, `min` or `max`."""

    kind: str
    is_ordered: bool = False

    @property
    def is_for(self) -> bool:
        return self.kind.startswith("for")

    @property
    def role(self) -> str:
        """What the call names its function."""
        return "body" if self.is_for else "kernel"

    @property
    def parameter(self) -> str:
        """What the call names the function's inputs."""
        return "args" if self.is_for else "arrays"


_LOOP = """\
def loop(lane_address, worker, {parameters}):
    lane = cells_at(lane_address)
    plan = cells_at(lane[PLAN])
    order = cells_at(plan[ORDER])
    {borrowing}
    while next_piece(lane):
        position, stop = natural(lane[START]), natural(lane[STOP])
        while position < stop:
            i = {item}
            {work}
            position += 1
            if {is_uneven} and peek(lane, ATTENTION):
                lane[STOP] = position
                break
"""

# A position of a reduction is a block of `stride` items, which is always folded in the same order.
_BLOCK = """\
block, i = i, natural(i * stride)
end = natural(min(i + stride, len(a0)))
result = {call}
{begin}
i += 1
while i < end and not ({is_uneven} and peek(plan, LIMIT) == 0):
    result = {call}
    {fold}
    i += 1
{store}"""

_FOLDS = {
    "sum": "total{k} += {value}",
    "min": "total{k} = {value} if {value} < total{k} or {value} != {value} else total{k}",
    "max": "total{k} = {value} if {value} > total{k} or {value} != {value} else total{k}",
}

_STORE_ROW = """\
if {value}.shape != out{k}.shape[1:]:
    lane[FAILED_ITEM] = i
    raise ValueError("The kernel returned an array of another shape than the rows of the output")
{row}"""


def loop_source(form: Form, borrowable: list[bool], results: Results | None, *, is_even: bool) -> str:
    """`loop(lane_address, worker, a0, ..., out0, ..., [stride])`, which knows the kernel as `call`."""
    inputs, outputs = array_names(len(borrowable), results)
    if results is None:
        leading = ["i", "worker"] if form.kind == "for-worker" else ["i"]
        work = f"call(lane, i, ({', '.join(leading + inputs)},))"
    elif form.kind == "map":
        work = map_source(inputs, results)
    else:
        work = _block(form.kind, _call(inputs), _values(results), is_even)
    lent = [name for name, can in zip(inputs, borrowable, strict=True) if can] + outputs
    return _LOOP.format(
        parameters=", ".join(inputs + outputs + ["stride"] * (form.kind in _FOLDS)),
        borrowing="; ".join(f"{name} = borrowed({name})" for name in lent),
        item="natural(order[position])" if form.is_ordered else "position",
        work=work.replace("\n", "\n" + " " * 12),
        is_uneven=not is_even,
    )


def array_names(inputs: int, results: Results | None) -> tuple[list[str], list[str]]:
    return [f"a{k}" for k in range(inputs)], [f"out{k}" for k in range(len(results.dtypes) if results else 0)]


def map_source(inputs: list[str], results: Results) -> str:
    """The statements that do item `i` of a map."""
    stores = map(_store, itertools.count(), _values(results), results.dimensions)
    return "\n".join([f"result = {_call(inputs)}", *stores])


def _call(inputs: list[str]) -> str:
    return f"call(lane, i, ({', '.join(f'{name}[i]' for name in inputs)},))"


def _values(results: Results) -> list[str]:
    return [f"result[{k}]" for k in range(len(results.dtypes))] if results.is_tuple else ["result"]


def _store(k: int, value: str, dimensions: int) -> str:
    if dimensions == 0:
        return f"out{k}[i] = {value}"
    # numba takes seconds to compile the assignment of a whole row.
    row = f"for at in ndindex({value}.shape): out{k}[i][at] = {value}[at]"
    return _STORE_ROW.format(k=k, value=value, row=row)


def _block(op: str, call: str, values: list[str], is_even: bool) -> str:
    def for_each(statement: str) -> str:
        return "; ".join(statement.format(k=k, value=value) for k, value in enumerate(values))

    return _BLOCK.format(
        call=call,
        begin=for_each("out{k}[block] = {value}; total{k} = out{k}[block]"),
        fold=for_each(_FOLDS[op]),
        store=for_each("out{k}[block] = total{k}"),
        is_uneven=not is_even,
    )
