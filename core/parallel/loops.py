"""A kernel with its loop compiled around it, once for each set of argument types."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock

from ..progress import reporting
from . import intrinsics, scheduler
from .arguments import (
    Inputs,
    check_fits,
    has_contiguous_rows,
    is_plain_data,
    item_type,
    narrowed,
    types_key,
    types_of,
    worker_count,
)
from .blas import single_threaded_blas
from .caching import DiskCache, compiled, digest, keep_on_disk, source_digest
from .kernels import compile_kernel, dispatcher_of
from .machine_code import traits_of
from .plan import Plan
from .results import Results
from .templates import Form, loop_source
from .threads import LoopRun, is_nested

# So few items of a kernel without loops are done before another thread could wake.
_FEW_EVEN_ITEMS = 500
_VERSION = source_digest(Path(__file__))


class Loop:
    """`is_quiet` loops are Fullbore's own: they begin no phase, and leave errors as they are."""

    def __init__(self, dispatcher: Any, form: Form, inputs: tuple[Any, ...], *, is_quiet: bool) -> None:
        self._dispatcher, self.form, self._is_quiet = dispatcher, form, is_quiet
        self._inputs = types_of(inputs, form.parameter)
        if form.is_for:
            given = (types.int64,) * (2 if form.kind == "for-worker" else 1) + self._inputs
        else:
            given = tuple(map(item_type, inputs, self._inputs))
        with self._compiling():
            self.kernel = compile_kernel(dispatcher, given, form.role)
        # A kernel that is given a container could keep an array in it, beyond the end of the loop.
        self._may_keep = not all(map(is_plain_data, given))
        self._narrowed = narrowed(given, self.kernel.signature.args)
        self._signatures = list(dispatcher.overloads.items())
        self._traits = traits_of(self.kernel)
        self.uses_prange = self._traits.uses_prange
        self._entries: dict[Any, Callable[..., None]] = {}

    @functools.cached_property
    def results(self) -> Results:
        return Results.of(self.kernel.signature.return_type)

    def is_current(self) -> bool:
        """False after the kernel's `recompile()`."""
        return all(self._dispatcher.overloads.get(args) is code for args, code in self._signatures)

    def check_values(self, inputs: tuple[Any, ...], n: int) -> None:
        """Refuse values that the kernel's explicit signature would change."""
        for k, dtype in self._narrowed:
            if self.form.is_for:
                check_fits(inputs[k - 1] if k else max(n - 1, 0), dtype, f"args[{k - 1}]" if k else "n")
            else:
                check_fits(inputs[k], dtype, f"arrays[{k}]")

    def entry(self, outputs: tuple[Any, ...]) -> Callable[..., None]:
        """The compiled loop that writes to such outputs."""
        key = types_key(outputs, "out")
        if key not in self._entries:
            with self._compiling():
                self._entries[key] = self._compile(tuple(map(numba.typeof, outputs)))
        return self._entries[key]

    def run(
        self, plan: Plan, inputs: tuple[Any, ...], outputs: tuple[Any, ...], *, counted: bool, stride: int = 1
    ) -> None:
        """Do the plan's items, and raise what the first of them to fail raised."""
        loop_run = LoopRun(self.entry(outputs), inputs + outputs, plan, counted=counted, stride=stride)
        with self.thread_budget():
            failures = loop_run.run()
        if failures:
            item = min(failures)
            try:
                raise failures[item] if self._is_quiet or item < 0 else _with_item_index(failures[item], item)
            finally:
                failures.clear()  # or this frame and the exception would keep each other, and the arrays

    def call(self, inputs: Inputs, item: int) -> tuple[Any, ...]:
        """The results of one item, done on this thread."""
        try:
            with self.thread_budget():
                returned = self.kernel.entry_point(*inputs.item(item))
                return returned if self.results.is_tuple else (returned,)
        except Exception as error:
            _with_item_index(error, item)
            raise

    def workers_for(self, n: int, wanted: int | None) -> int:
        count = worker_count(wanted)
        if self.uses_prange:
            return 1  # it has threads already, and some threading layers abort on two callers
        return 1 if wanted is None and self._traits.is_even and n <= _FEW_EVEN_ITEMS else count

    def namespace(self) -> dict[str, Any]:
        """The names that the source from `templates` uses."""
        call = intrinsics.caller_of(self.kernel, scheduler.FAILED_ITEM)
        return {
            **vars(scheduler),
            **vars(intrinsics),
            "ndindex": np.ndindex,
            "call": call,
            "__name__": __name__,
        }

    def thread_budget(self) -> contextlib.AbstractContextManager[None]:
        return single_threaded_blas() if self._traits.may_call_blas else contextlib.nullcontext()

    @contextlib.contextmanager
    def _compiling(self) -> Iterator[None]:
        # numba's lock is taken first, so that two threads cannot leave each other's phase behind.
        with global_compiler_lock, contextlib.ExitStack() as phase:
            if not (self._is_quiet or is_nested()):
                phase.enter_context(reporting.phase("compiling"))
            yield

    def _compile(self, outputs: tuple[Any, ...]) -> Callable[..., None]:
        borrowable = [isinstance(kind, types.Array) and not self._may_keep for kind in self._inputs]
        results = None if self.form.is_for else self.results
        source = loop_source(self.form, borrowable, results, is_even=self._traits.is_even)
        signature = (types.int64, types.int64, *self._inputs, *outputs)
        namespace = self.namespace()
        exec(source, namespace)
        identity = digest([self.kernel.fndesc.modname, self.kernel.fndesc.qualname, source])
        version = digest([self._traits.digest, _VERSION])
        namespace["loop"].__qualname__ = f"loop_{digest([identity, version])}"  # its symbol must be its own
        loop = compiled(namespace["loop"])
        if self._traits.is_self_contained and not self._may_keep:
            cache = self._dispatcher._cache
            keep_on_disk(
                loop, identity, version, beside=cache.beside if isinstance(cache, DiskCache) else None
            )
        return loop.compile(signature)


def loop_for(kernel: Any, form: Form, inputs: tuple[Any, ...], *, is_quiet: bool = False) -> Loop:
    dispatcher = dispatcher_of(kernel, form.role)
    loops = vars(dispatcher).setdefault("_fullbore_loops", {})  # they live as long as the kernel does
    key = (
        form,
        is_quiet,
        types_key(inputs, form.parameter),
        form.is_for or tuple(map(has_contiguous_rows, inputs)),
    )
    loop = loops.get(key)
    if loop is None or not loop.is_current():
        loop = loops[key] = Loop(dispatcher, form, inputs, is_quiet=is_quiet)
    return loop


def _with_item_index(error: BaseException, item: int) -> BaseException:
    """The kernel's own exception, with the item in its message and as `item_index`."""
    vars(error)["item_index"] = item
    message = f"{error} (at item {item})".lstrip()
    if error.args in ((), (str(error),)) and type(error).__str__ is BaseException.__str__:
        error.args = (message,)
    else:
        error.add_note(f"Raised at item {item}")
    return error
