"""The source of the loop around a kernel. It is written for each call's shape, so that it compiles to what
a programmer would have written by hand, with the kernel inlined and vectorised where it can be.
"""

from typing import NamedTuple

from .results import Results


class Form(NamedTuple):
    """`kind` is `for`, `for-worker`, `map`, `sum`, `min` or `max`.

    `are_scalars` says of each input of a map or a reduction whether every item gets it whole.
    """

    kind: str
    is_ordered: bool = False
    are_scalars: tuple[bool, ...] = ()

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
end = natural(min(i + stride, len({array})))
result = {call}
{begin}
i += 1
while i < end and not ({is_uneven} and peek(plan, LIMIT) == 0):
    result = {call}
    {fold}
    i += 1
{store}"""

# Arrays are folded where they lie, into blocks that the caller has filled. The caller has done item 0.
_ARRAY_BLOCK = """\
block, i = i, natural(i * stride)
end = natural(min(i + stride, len({array})))
i = max(i, 1)
while i < end and peek(plan, LIMIT) != 0:
    result = {call}
    {fold}
    i += 1"""

_FOLDS = {
    "sum": "{total} += {value}",
    "min": "{total} = {value} if {value} < {total} or {value} != {value} else {total}",
    "max": "{total} = {value} if {value} > {total} or {value} != {value} else {total}",
}

# numba takes seconds to compile an operation on a whole row, and far less for a loop over it.
_FOR_ROW = """\
if {value}.shape != out{k}.shape[1:]:
    lane[FAILED_ITEM] = i
    raise ValueError("The kernel returned an array of another shape than the rows of the output")
row{k} = out{k}[{index}]
for at in ndindex({value}.shape): {statement}"""


def loop_source(form: Form, borrowable: list[bool], results: Results | None, *, is_even: bool) -> str:
    """`loop(lane_address, worker, a0, ..., out0, ..., [stride])`, which knows the kernel as `call`."""
    inputs, outputs = array_names(len(borrowable), results)
    if results is None:
        leading = ["i", "worker"] if form.kind == "for-worker" else ["i"]
        work = f"call(lane, i, ({', '.join(leading + inputs)},))"
    elif form.kind == "map":
        work = map_source(form, results)
    else:
        work = _block(form, results, is_even)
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


def map_source(form: Form, results: Results) -> str:
    """The statements that do item `i` of a map."""
    return f"result = {_call(form)}\n" + _updates("{total} = {value}", "i", results)


def _call(form: Form) -> str:
    items = (f"a{k}" if is_scalar else f"a{k}[i]" for k, is_scalar in enumerate(form.are_scalars))
    return f"call(lane, i, ({', '.join(items)},))"


def _values(results: Results) -> list[str]:
    return [f"result[{k}]" for k in range(len(results.dtypes))] if results.is_tuple else ["result"]


def _updates(statement: str, index: str, results: Results) -> str:
    """`statement` for each number of a result as `value`, with its place in the outputs as `total`."""
    lines = []
    for k, (value, dimensions) in enumerate(zip(_values(results), results.dimensions, strict=True)):
        if dimensions:
            each = statement.format(total=f"row{k}[at]", value=f"{value}[at]")
            lines.append(_FOR_ROW.format(k=k, value=value, index=index, statement=each))
        else:
            lines.append(statement.format(total=f"out{k}[{index}]", value=value))
    return "\n".join(lines)


def _block(form: Form, results: Results, is_even: bool) -> str:
    call, array = _call(form), f"a{form.are_scalars.index(False)}"
    if any(results.dimensions):
        fold = _updates(_FOLDS[form.kind], "block", results).replace("\n", "\n    ")
        return _ARRAY_BLOCK.format(call=call, array=array, fold=fold)

    def for_each(statement: str) -> str:
        values = enumerate(_values(results))
        return "; ".join(statement.format(k=k, total=f"total{k}", value=value) for k, value in values)

    return _BLOCK.format(
        call=call,
        array=array,
        begin=for_each("out{k}[block] = {value}; {total} = out{k}[block]"),
        fold=for_each(_FOLDS[form.kind]),
        store=for_each("out{k}[block] = {total}"),
        is_uneven=not is_even,
    )
