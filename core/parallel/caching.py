"""Compiled code on disk, found by a digest of everything that went into it.

numba's own cache looks only at the file of the function itself, so it serves stale code after an edit to a
function that it calls. It also fails when it finds no folder to write to.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core import caching, compiler, config, serialize
from numba.core.runtime.nrt import rtsys

from ..errors import FullboreError
from ..storage.atomic import replacing
from ..storage.cache import Cache

_RELATIVE_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# The last two come from unpickling a type whose class has moved.
_UNUSABLE = (OSError, FullboreError, ImportError, AttributeError)
_MOST_FILES = 1000
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def compiled(function: Any = None, /, *, internal: bool = False, **options: Any) -> Any:
    """`numba.njit(nogil=True, **options)` for Fullbore's own code, cached without ever going stale.

    The cache follows edits to the function's file and to all that it imports, and tells closures apart by
    their values: numbers, text, tuples and other `compiled` functions. An `internal` function is called
    only from compiled code, which makes it quicker to compile.
    """
    if function is None:
        return functools.partial(compiled, internal=internal, **options)
    options = {"nogil": True, "no_cfunc_wrapper": True, "no_cpython_wrapper": internal, **options}
    if function.__closure__:
        # Symbols are named after the function, and two closures from the cache must not share a name.
        function.__qualname__ += "_" + digest(
            [_identity(cell.cell_contents) for cell in function.__closure__]
        )
    dispatcher = numba.njit(**options)(function)
    source = Path(function.__code__.co_filename)
    if not internal and source.is_file():
        name = f"{function.__module__}.{function.__qualname__}"
        identity = digest([name, sorted(map(repr, options.items()))])
        keep_on_disk(dispatcher, identity, source_digest(source), beside=source)
    return dispatcher


def keep_on_disk(dispatcher: Any, identity: str, version: str, *, beside: Path | None) -> None:
    """Cache a dispatcher's code `beside` a source file if that can be written, or else in the one cache."""
    dispatcher._cache = DiskCache(identity, version, beside)


def is_on_disk(dispatcher: Any, signature: tuple[Any, ...]) -> bool:
    """Whether a `compiled` function can be loaded for these argument types, and so needs no compiling."""
    cache = dispatcher._cache
    return isinstance(cache, DiskCache) and cache.holds(signature, dispatcher.targetctx)


class DiskCache(caching.NullCache):
    """One file for each signature. One that is missing, damaged or cannot be written costs only time."""

    def __init__(self, identity: str, version: str, beside: Path | None) -> None:
        self.beside = beside
        self._identity, self._version = identity, version

    def holds(self, sig: Any, target_context: Any) -> bool:
        with contextlib.suppress(*_UNUSABLE), self._file(sig, target_context) as path:
            return path.is_file()
        return False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(*_UNUSABLE), self._file(sig, target_context) as path:
            content = path.read_bytes()
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(payload).digest():
                symbols, state = pickle.loads(payload)
                rtsys.initialize(target_context)
                # Loading all of numba's implementations takes far longer than loading the code.
                if not all(map(llvmlite.binding.address_of_symbol, symbols)):
                    target_context.refresh()
                return compiler.CompileResult._rebuild(target_context, *state)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.lifted or cres.library.has_dynamic_globals:
            return  # it holds addresses, which mean nothing to another process
        module = cres.library._get_module_for_linking()
        outside = [
            value.name for value in (*module.functions, *module.global_variables) if value.is_declaration
        ]
        payload = serialize.dumps(
            ([name for name in outside if not name.startswith("llvm.")], cres._reduce())
        )
        with contextlib.suppress(OSError, FullboreError), self._file(sig, cres.target_context) as path:
            for outdated in self._outdated_by(path):
                outdated.unlink(missing_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)

    def _outdated_by(self, path: Path) -> list[Path]:
        if self.beside:
            return list(path.parent.glob(path.name.rpartition("-")[0] + "-*"))
        # Users' kernels share names, such as `<lambda>`, so only age says which are no longer wanted.
        return sorted(path.parent.glob("*.code"), key=os.path.getmtime)[:-_MOST_FILES]

    @contextlib.contextmanager
    def _file(self, sig: Any, target_context: Any) -> Iterator[Path]:
        machine = [sys.implementation.cache_tag, target_context.codegen().magic_tuple()]
        tools = [numba.__version__, llvmlite.__version__, np.__version__]
        settings = [repr(getattr(config, name, None)) for name in ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE")]
        name = (
            f"{digest([self._identity, str(sig), machine])}-{digest([self._version, tools, settings])}.code"
        )
        if self.beside and (folder := _bytecode_folder(self.beside.parent)):
            yield folder / name
        else:
            with Cache().fetch("compiled", lambda folder: None) as entry:
                yield entry.path / name


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


def source_digest(source: Path) -> str:
    """A digest of a file and of every file that it reaches through relative imports."""
    digests: dict[Path, str] = {}
    pending = [source]
    while pending:
        if (path := pending.pop()) not in digests:
            status = os.stat(path)
            digests[path], imported = _read_source(path, status.st_mtime_ns, status.st_size)
            pending += imported
    return digest(list(digests.values()))


@functools.cache
def _read_source(path: Path, *state: int) -> tuple[str, list[Path]]:
    text = path.read_bytes()
    modules = []
    for dots, module, names in _RELATIVE_IMPORT.findall(text):
        base = path.parents[len(dots) - 1].joinpath(*module.decode().split("."))
        modules += [base, *(base / name.decode() for name in re.findall(rb"\w+", names) if base.is_dir())]
    files = [file for module in modules for file in (module.with_suffix(".py"), module / "__init__.py")]
    return hashlib.sha256(text).hexdigest(), [file for file in files if file.is_file()]


@functools.cache
def _bytecode_folder(package: Path) -> Path | None:
    """Where a package's compiled code belongs, if that can be written."""
    chosen = getattr(config, "CACHE_DIR", "")
    folder = Path(chosen, "fullbore") if chosen else package / "__pycache__"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _identity(value: Any) -> Any:
    """A closure's value in a form that is the same in every process."""
    if isinstance(value, tuple):
        return [_identity(item) for item in value]
    if value is None or isinstance(
        value, int | float | str | bytes | np.generic | np.dtype | numba.types.Type
    ):
        return repr(value)
    function: Callable[..., Any] | None = getattr(value, "py_func", None) or getattr(value, "_defn", None)
    if function is None:
        raise TypeError(f"A compiled closure cannot be cached by the value {value!r}")
    cells = [_identity(cell.cell_contents) for cell in function.__closure__ or ()]
    return [function.__qualname__, source_digest(Path(function.__code__.co_filename)), cells]
