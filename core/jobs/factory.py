"""`FILE.py:FACTORY`: a function in a user's file that makes what a job works on.

Beyond `errors`, this imports only the standard library.
"""

import ast
import difflib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import FullboreError


def split_factory(reference: str, *, field: str = "factory") -> tuple[Path, str]:
    """The file and the function's name. The last colon divides them, as a Windows path has one of its own."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise FullboreError(
            f"{reference!r} does not name a function in a file: write it as FILE.py:FACTORY.", field=field
        )
    return Path(os.path.expanduser(file)), name


def check_factory(reference: str, *, field: str = "factory") -> None:
    """Refuse a factory that is sure to fail, without running any of its file."""
    path, name = split_factory(reference, field=field)
    module = _parse(path, field)
    names = _names_bound_in(module)
    if name not in names and not names & {"*", "__getattr__"}:
        functions = [node.name for node in module.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        guess = "".join(
            f": did you mean {close}?" for close in difflib.get_close_matches(name, functions, n=1)
        )
        raise FullboreError(f"{path} defines no {name}{guess or '.'}", field=field)
    definitions = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == name]
    if definitions and not definitions[-1].decorator_list and (needed := _required(definitions[-1].args)):
        raise FullboreError(
            f"The factory {name} is called without arguments, but needs {', '.join(needed)}.", field=field
        )


def load_factory(reference: str, *, field: str = "factory") -> Callable[[], Any]:
    """Import the file and return its factory. What the user's own code raises passes through.

    The file can import its neighbours, and child processes can import it, so its classes can be pickled.
    """
    check_factory(reference, field=field)
    path, name = split_factory(reference, field=field)
    factory = getattr(_import(path.absolute()), name, None)
    if not callable(factory):
        problem = "is not defined when the file is imported" if factory is None else "is not a function"
        raise FullboreError(f"{name} in {path} {problem}.", field=field)
    return factory


def _parse(path: Path, field: str) -> ast.Module:
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise FullboreError(f"The factory's file {path} {problem}.", field=field)
        return ast.parse(path.read_bytes(), str(path))
    except OSError as error:
        raise FullboreError(f"Cannot read {path}: {error.strerror}.", field=field) from error
    except (SyntaxError, ValueError) as error:
        place = f" at line {line}" if (line := getattr(error, "lineno", None)) else ""
        reason = getattr(error, "msg", error)
        raise FullboreError(f"{path} is not valid Python{place}: {reason}.", field=field) from error


def _names_bound_in(module: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def _required(arguments: ast.arguments) -> list[str]:
    positional = [*arguments.posonlyargs, *arguments.args]
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    needed = positional[: len(positional) - len(arguments.defaults)]
    return [argument.arg for argument in (*needed, *(name for name, default in keywords if default is None))]


def _import(path: Path) -> Any:
    name = path.stem.replace(".", "_")
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"  # a file called `random.py` must not replace the module of that name
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # From the source: bytecode is trusted by a time in whole seconds, and could miss a quick edit.
        exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module
