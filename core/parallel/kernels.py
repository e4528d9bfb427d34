"""A user's function as machine code for given argument types, or an error that says what is wrong with it."""

import inspect
import linecache
import os
import re
import types
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numba.core import config
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from ..errors import FullboreError

_MOST_REMEMBERED = 256
_FROZEN_ARRAY_BYTES = 10**6  # numba copies a global array up to this size into the code
_ANSI_STYLE = re.compile(r"\x1b\[[\d;]*m")

# Each entry keeps alive the values whose ids are in its key.
_dispatchers: dict[Any, tuple[Any, list[Any]]] = {}


def dispatcher_of(kernel: Any, role: str) -> Any:
    """`kernel` as a numba function. A plain one is compiled anew when a value that it refers to changes."""
    if isinstance(kernel, Dispatcher):
        return kernel
    if not callable(kernel):
        raise FullboreError(f"The {role} must be a function, not {type(kernel).__name__}.", field=role)
    if config.DISABLE_JIT:  # pyright: ignore[reportAttributeAccessIssue]
        raise FullboreError("Parallel loops need numba's compiler: unset NUMBA_DISABLE_JIT.")
    is_plain = isinstance(kernel, types.FunctionType)
    values = list(_outside_values(kernel)) if is_plain else [kernel]
    key = (kernel.__code__ if is_plain else None, *map(_state, values))
    if (known := _dispatchers.get(key)) is None:
        if len(_dispatchers) >= _MOST_REMEMBERED:
            _dispatchers.clear()
        dispatcher = numba.njit(_snapshot(kernel) if is_plain else _forwarder(kernel))
        known = _dispatchers[key] = (dispatcher, values)
    return known[0]


def compile_kernel(dispatcher: Any, given: tuple[Any, ...], role: str) -> Any:
    """numba's compile result for a call with arguments of the `given` types, chosen as numba chooses."""
    function = dispatcher.py_func
    name = getattr(function, "__name__", role)
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        signature.bind(*given)
    except TypeError:
        raise FullboreError(
            f"The {role} {name}({', '.join(signature.parameters)}) cannot take the {len(given)} "
            f"argument{'s' * (len(given) != 1)} that each item gives it.",
            field=role,
        ) from None
    if dispatcher.targetoptions.get("forceobj"):
        raise FullboreError(
            f"The {role} {name} is in object mode, which holds the GIL: use @njit.", field=role
        )
    code = function.__code__
    if code.co_kwonlyargcount:
        raise FullboreError(
            f"The {role} {name} has keyword-only parameters, which numba cannot fill.", field=role
        )
    if code.co_argcount != len(signature.parameters) or code.co_argcount != len(given):
        dispatcher = numba.njit(_fixed_forwarder(dispatcher, len(given)))  # numba fills in the defaults
    try:
        if dispatcher._can_compile:
            dispatcher.compile(given)
            return dispatcher.overloads[given]
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError) as error:
        raise FullboreError(_explain(error, function, role), field=role) from error
    chosen = dispatcher.typingctx.resolve_overload(dispatcher, dispatcher.nopython_signatures, given, {})
    if chosen is None:
        takes = " or ".join(_listed(args) for args in dispatcher.signatures)
        raise FullboreError(f"The {role} {name} takes {takes}, but gets {_listed(given)}.", field=role)
    return dispatcher.overloads[chosen.args]


def _listed(args: tuple[Any, ...]) -> str:
    return f"({', '.join(map(str, args))})"


def _snapshot(function: types.FunctionType) -> types.FunctionType:
    """A copy whose variables stay as they are now, as it may be compiled for other types much later."""
    names = ("__name__", *_names_in(function.__code__))
    variables = {name: function.__globals__[name] for name in names if name in function.__globals__}
    cells = tuple(types.CellType(cell.cell_contents) for cell in function.__closure__ or ())
    copy = types.FunctionType(function.__code__, variables, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _forwarder(function: Any) -> Callable[..., Any]:
    """A Python function for what numba can only call, such as a ufunc."""

    def forward(*args: Any) -> Any:
        return function(*args)

    forward.__name__ = getattr(function, "__name__", type(function).__name__)
    return forward


def _fixed_forwarder(dispatcher: Any, arity: int) -> Callable[..., Any]:
    names = ", ".join(f"a{k}" for k in range(arity))
    return eval(f"lambda {names}: kernel({names})", {"kernel": dispatcher, "__name__": __name__})


def _explain(error: Exception, function: Any, role: str) -> str:
    """One sentence from numba's long report: the innermost line that it blames, and its reason."""
    if function.__code__.co_filename == __file__:
        return f"numba cannot call the {role} {function.__name__} on these items: write it as a function."
    report = _ANSI_STYLE.sub("", str(error))
    path, line = function.__code__.co_filename, function.__code__.co_firstlineno
    places = [found for found in re.finditer(r'File "(.+?)", line (\d+)', report) if _is_users(found[1])]
    if places:
        path, line = places[0][1], int(places[0][2])
        path = os.path.abspath(path) if os.path.exists(path) else path
    elif place := re.search(r"Raised from (.+?) \((\d+)\)", report):
        line = int(place[2])
    reason = re.search(r"^(?!Failed in|- Resolution failure) *(\S.*?)[.:]*$", report, re.MULTILINE)
    call = re.search(r"^ *>>> (.*)", report, re.MULTILINE)
    why = f"it has no {call[1]}" if call else reason[1] if reason else "it gives no reason"
    source = linecache.getline(path, line).strip()
    quoted = f" (`{source}`)" if source else ""
    return f"numba cannot compile the {role} {function.__name__} at line {line} of {path}{quoted}: {why}."


def _is_users(path: str) -> bool:
    return path != "<string>" and not os.path.abspath(path).startswith(
        os.path.dirname(numba.__file__) + os.sep
    )


def _outside_values(function: types.FunctionType) -> Iterator[Any]:
    """What numba would freeze into the code: defaults, closure cells, globals and modules' attributes."""
    names = _names_in(function.__code__)
    pending = [function.__globals__[name] for name in names if name in function.__globals__]
    pending += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    pending += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = set()
    while pending:
        value = pending.pop()
        yield value
        if isinstance(value, tuple):
            pending += value
        elif isinstance(value, types.ModuleType) and value not in modules:
            modules.add(value)
            pending += [vars(value)[name] for name in names if name in vars(value)]


def _names_in(code: types.CodeType) -> tuple[str, ...]:
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return sum(map(_names_in, inner), code.co_names)


def _state(value: Any) -> Any:
    if isinstance(value, int | float | complex | str | np.generic):
        return type(value), repr(value)
    if isinstance(value, np.ndarray) and value.nbytes <= _FROZEN_ARRAY_BYTES:
        return id(value), value.shape, zlib.crc32(value.tobytes())
    return (type(value), len(value)) if isinstance(value, tuple) else id(value)
