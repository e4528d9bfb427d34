"""The jobs that could run a user's script, found by reading it."""

import ast
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

SCRIPT_SUFFIXES = (".py", ".sh", ".exe", ".bat")

_MAX_SOURCE_BYTES = 1 << 20
_WORKERS_FLAG = re.compile(r"-j|--(?:n(?:um)?[-_])?(?:workers|jobs|threads|processes)")
_ENVIRONMENTS = (".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe", "venv/Scripts/python.exe")


def jobs_for_script(script: Path) -> list[dict[str, Any]]:
    """Specs, the likeliest first: the script as a command, and any factory in it as a dataset or a kernel."""
    if script.suffix.lower() != ".py":
        shell = [] if os.access(script, os.X_OK) else ["bash"]
        return [{"kind": "command", "command": [*shell, str(script)]}]
    own_python = environment_python(script.parent)
    module = _parse(script)
    flag = next(iter(_workers_flags(module)), None)
    python = own_python or ("python3" if shutil.which("python3") else sys.executable)
    command = {"kind": "command", "command": [python, str(script), *([flag, "{workers}"] if flag else [])]}
    factories = [
        {"kind": kind, "factory": f"{script}:{name}"}
        | ({"python": own_python} if kind == "dataset" and own_python else {})
        for kind, name in _factories(module).items()
    ]
    has_main = any(isinstance(node, ast.If) and "__main__" in ast.unparse(node.test) for node in module.body)
    return [command, *factories] if has_main else [*factories, command]


def environment_python(folder: Path) -> str | None:
    """The Python of a virtual environment in a project's folder."""
    return next((str(path) for name in _ENVIRONMENTS if (path := folder / name).exists()), None)


def _parse(script: Path) -> ast.Module:
    """Empty for what this Python cannot parse, which the script's own Python may."""
    try:
        return ast.parse(script.read_bytes() if script.stat().st_size <= _MAX_SOURCE_BYTES else "")
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse("")


def _workers_flags(module: ast.Module) -> list[str]:
    """Options of argparse or click that look like a worker count."""
    return [
        argument.value
        for call in ast.walk(module)
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") in ("add_argument", "option")
        for argument in call.args
        if isinstance(argument, ast.Constant)
        and isinstance(argument.value, str)
        and _WORKERS_FLAG.fullmatch(argument.value)
    ]


def _factories(module: ast.Module) -> dict[str, str]:
    """For each kind, the first function without required arguments that returns what the kind needs."""
    imports = " ".join(ast.unparse(n) for n in ast.walk(module) if isinstance(n, ast.Import | ast.ImportFrom))
    datasets = {
        node.name
        for node in module.body
        if isinstance(node, ast.ClassDef) and any("Dataset" in ast.unparse(base) for base in node.bases)
    }
    found: dict[str, str] = {}
    for function in module.body:
        if not isinstance(function, ast.FunctionDef) or len(function.args.args) > len(function.args.defaults):
            continue
        returned = [node.value for node in ast.walk(function) if isinstance(node, ast.Return) and node.value]
        called = [ast.unparse(node.func) for node in ast.walk(function) if isinstance(node, ast.Call)]
        if returned and any(
            name in datasets or re.search("Dataset|DataLoader|to_torch", name) for name in called
        ):
            found.setdefault("dataset", function.name)
        elif "numba" in imports and any(isinstance(v, ast.Tuple) and len(v.elts) == 2 for v in returned):
            found.setdefault("kernel", function.name)
    return found
