"""What a kernel's optimised LLVM code says about it."""

import graphlib
import re
from typing import Any, NamedTuple

from .caching import digest

_REMARKS = re.compile(r"^(; |source_filename = |attributes #).*\n| +; preds = .*", re.MULTILINE)
_ADDRESS_IN_NAME = re.compile(r"(?<=\.const\.pickle)(data|buf)\.\d+\b")


class Traits(NamedTuple):
    # Changes with the code of the kernel or of anything that it calls, and with every frozen constant.
    digest: str
    # It has no loop and no call, so every item takes nanoseconds.
    is_even: bool
    may_call_blas: bool
    uses_prange: bool
    # Its code would mean the same in another process.
    is_self_contained: bool


def traits_of(kernel: Any) -> Traits:
    """`kernel` is one of numba's compile results."""
    module = kernel.library._get_module_for_linking()
    called = " ".join(function.name for function in module.functions if function.is_declaration)
    # Through a pointer or from object mode, a kernel can reach anything.
    calls_unknown_code = kernel.library.has_dynamic_globals or "PyObject_Call" in called
    uses_prange = "numba_parallel_for" in called
    return Traits(
        digest=digest(_canonical(str(module))),
        is_even=_is_straight(str(module.get_function(kernel.fndesc.llvm_func_name))),
        may_call_blas=bool(re.search(r"\bnumba_(x|ez_|raw_)", called)) or calls_unknown_code,
        uses_prange=uses_prange,
        is_self_contained=not (calls_unknown_code or uses_prange),
    )


def _canonical(text: str) -> str:
    """The code without what differs between processes: comments, inferred attributes, addresses in names."""
    numbers: dict[str, int] = {}
    text = _REMARKS.sub("", text).strip()
    return _ADDRESS_IN_NAME.sub(lambda found: str(numbers.setdefault(found[0], len(numbers))), text)


def _is_straight(function: str) -> bool:
    if re.search(r"\bcall (?!.*@llvm\.)", function):
        return False
    blocks = re.findall(r"^(\S+):\s+; preds = (.*)$", function, re.MULTILINE)
    try:
        graphlib.TopologicalSorter({f"%{name}": before.split(", ") for name, before in blocks}).prepare()
    except graphlib.CycleError:
        return False
    return True
