"""Arguments as numba sees them."""

from typing import Any, cast

import numba
import numpy as np
from numba import _dispatcher, types  # pyright: ignore[reportAttributeAccessIssue]
from numba.core.errors import NumbaError

from ..errors import FullboreError
from .templates import Form


def types_key(values: tuple[Any, ...], form: Form) -> Any:
    """Equal for values of equal types. `typeof` takes many times as long as numba's native shortcut."""
    try:
        return _dispatcher.compute_fingerprint(values)
    except (NotImplementedError, ValueError):
        return types_of(values, form)


def types_of(values: tuple[Any, ...], form: Form) -> tuple[Any, ...]:
    names = (f"{'args' if form.is_for else 'arrays'}[{k}]" for k in range(len(values)))
    return tuple(map(_type_of, values, names))


def has_contiguous_rows(array: np.ndarray) -> bool:
    """True also of some columns of a matrix, which are not contiguous as a whole."""
    return array.ndim > 1 and array[:1].flags.c_contiguous


def item_type(array: np.ndarray, kind: Any) -> Any:
    """The type of `array[i]` in a direct call."""
    if array.ndim == 1:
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
        raise _refusal(name, f"has values that do not fit the {dtype} in the function's signature")


def _type_of(value: Any, name: str) -> Any:
    try:
        kind = numba.typeof(value)
    except (ValueError, NumbaError):
        kind = None
    if isinstance(kind, types.List | types.Set):
        # Each thread would get a copy of its own, and write it back over the others'.
        raise _refusal(name, f"is a Python {type(value).__name__}: pass an array")
    if isinstance(value, np.random.Generator):
        raise _refusal(name, "is a Generator, which threads cannot share: use np.random.seed(i)")
    if kind is None or getattr(kind, "dtype", None) in (types.pyobject, types.float16):
        what = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"
        raise _refusal(name, f"is {what}, which numba cannot use")
    return kind


def _refusal(name: str, problem: str) -> FullboreError:
    return FullboreError(f"The argument {name} {problem}.", field=name)
