"""Compiling a worker for one variant of the settings, and keeping its machine code in the cache."""

import contextlib
import ctypes
import functools
import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import FullboreError
from ...progress import reporting
from ...storage.cache import Cache
from .state import Variant

Code = Callable[[int, int], int]  # see `loop.write_worker`. It runs without the GIL

_NAME = "run_worker"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_compiling = threading.Lock()


@functools.cache
def worker_code(variant: Variant) -> Code:
    """From the cache, or else compiled as a phase. A cache that is damaged or full costs only time."""
    import llvmlite

    @functools.cache
    def compiled() -> bytes:
        from .loop import write_worker

        with reporting.phase("compiling"):
            return machine_code(functools.partial(write_worker, variant, vector_lanes()))

    def store(folder: Path) -> None:
        (folder / _NAME).write_bytes(hashlib.sha256(compiled()).digest() + compiled())

    key, stored = [_source_digest(), llvmlite.__version__, _processor(), variant], b""
    with _compiling:
        with contextlib.suppress(OSError, FullboreError), Cache().fetch("engine", store, key=key) as entry:
            stored = (entry.path / _NAME).read_bytes()
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return load(code if checksum == hashlib.sha256(code).digest() else compiled())


def machine_code(write: Callable[..., None]) -> bytes:
    """An object file with the function that `write` writes. See `codegen.module_of`."""
    from llvmlite import binding

    from .codegen import module_of

    machine = _target_machine()
    module = binding.parse_assembly(str(module_of(_NAME, write)))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # The code is inlined and vectorised as written, so LLVM's slow passes would find nothing to do.
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(2)))
    return machine.emit_object(module)


def load(code: bytes) -> Code:
    from llvmlite import binding

    machine = _target_machine()
    linker = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    linker.add_object_file(binding.ObjectFileRef.from_data(code))
    linker.finalize_object()
    signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)
    function: Any = signature(linker.get_function_address(_NAME))
    function.linker = linker  # which owns the code's memory
    return function


def vector_lanes() -> int:
    features = _processor()[2].split(",")
    return 16 if "+avx512f" in features else 8 if "+avx" in features else 4


@functools.cache
def _processor() -> tuple[str, str, str]:
    """The target, the processor and its features. numba's variables can name another than this machine's."""
    from llvmlite import binding

    name, features = os.environ.get("NUMBA_CPU_NAME"), ""
    with contextlib.suppress(RuntimeError):  # LLVM cannot tell them on every system
        features = "" if name == "generic" else binding.get_host_cpu_features().flatten()
    features = os.environ.get("NUMBA_CPU_FEATURES", features)
    return binding.get_process_triple(), name or binding.get_host_cpu_name(), features


def _target_machine() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    triple, name, features = _processor()
    return binding.Target.from_triple(triple).create_target_machine(name, features, opt=2, jit=True)


@functools.cache
def _source_digest() -> str:
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), Path(reporting.__file__).with_name("board.py")]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
