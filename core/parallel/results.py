"""What a kernel returns for an item, and the arrays that take it."""

from typing import Any, NamedTuple, cast

import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype

from ..errors import FullboreError
from .arguments import Inputs, bad_argument

_SCALARS = (types.Number, types.Boolean, types.NPDatetime, types.NPTimedelta)


class Results(NamedTuple):
    """The dtype and the number of dimensions of each value that a kernel returns."""

    dtypes: tuple[np.dtype, ...]
    dimensions: tuple[int, ...]
    is_tuple: bool

    @classmethod
    def of(cls, returned: Any) -> "Results":
        is_tuple = isinstance(returned, types.BaseTuple) and len(returned) > 0
        values = [types.unliteral(value) for value in (cast(Any, returned) if is_tuple else [returned])]
        if not all(isinstance(value, (*_SCALARS, types.Array)) for value in values):
            advice = (
                "use parallel_for" if returned == types.none else "return numbers or arrays on every path"
            )
            raise FullboreError(f"The kernel returns {returned}: {advice}.", field="kernel")
        dtypes = tuple(as_dtype(getattr(value, "dtype", value)) for value in values)
        return cls(dtypes, tuple(getattr(value, "ndim", 0) for value in values), is_tuple)

    def checked_outputs(self, out: Any, inputs: Inputs) -> tuple[np.ndarray, ...]:
        """The arrays of a caller's `out`, if they can take the results of these inputs."""
        outputs = tuple(out) if isinstance(out, tuple | list) else (out,)
        arrays = [value for value in inputs.values if isinstance(value, np.ndarray)]
        if len(outputs) != len(self.dtypes):
            raise bad_argument("out", f"needs an array for each of the kernel's {len(self.dtypes)} results")
        for k, (output, dtype, ndim) in enumerate(zip(outputs, self.dtypes, self.dimensions, strict=True)):
            if not isinstance(output, np.ndarray) or not output.flags.writeable:
                raise bad_argument("out", "must be a numpy array that can be written, or a tuple of them")
            if output.ndim != 1 + ndim or len(output) != inputs.size:
                raise bad_argument(
                    "out", f"has shape {output.shape}, but must be {1 + ndim}-D, of length {inputs.size}"
                )
            are_integers = dtype.kind in "iu" and output.dtype.kind in "iu"
            if not (are_integers or np.can_cast(dtype, output.dtype, "same_kind")):
                raise bad_argument("out", f"holds {output.dtype}, but the kernel returns {dtype}")
            if any(_crosses(output, other) for other in (*arrays, *outputs[:k])):
                raise bad_argument("out", "shares memory with other items of an argument: pass a copy")
        return outputs

    def accumulators(self, op: str) -> tuple[np.dtype, ...]:
        """The dtypes in which to reduce. Sums are 64 bits wide, whatever they are sums of."""
        allowed = "biufcm" if op == "sum" else "biufmM"
        for dtype in self.dtypes:
            if dtype.kind not in allowed:
                raise FullboreError(
                    f"The kernel returns {dtype} values, of which no {op} can be taken.", field="kernel"
                )
        wide = {"b": np.int64, "i": np.int64, "u": np.uint64, "f": np.float64, "c": np.complex128}
        return tuple(np.dtype(wide.get(dtype.kind, dtype)) if op == "sum" else dtype for dtype in self.dtypes)


def _crosses(output: np.ndarray, other: np.ndarray) -> bool:
    """Whether writing one item of `output` could change a different item of `other`."""
    if output is other or len(output) < 2 or not np.shares_memory(output, other):
        return False
    in_step = output.strides[0] == other.strides[0]
    return not in_step or np.shares_memory(output[:1], other[1:]) or np.shares_memory(output[1:], other[:1])
