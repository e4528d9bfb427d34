"""Set Fullbore up in `.venv` beside this file, then open the window or run every check.

Usage: python3 bootstrap.py open | check [--with-torch] [PYTEST_ARGUMENT...]

It needs only Python, and skips whatever is already in place. `check` installs torch only where pip can get a
build without CUDA. With --with-torch it installs any build, and fails if it cannot.
"""

import ctypes
import hashlib
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
VERSIONS = ("3.13", "3.12", "3.11")
TORCH = "torch==2.13.0"
TORCHDATA = "torchdata"

# What Qt loads on Linux: the library, and its package on Debian and Ubuntu.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}


def call(*command: object) -> int:
    words = [str(word) for word in command]
    print("+", shlex.join(words), flush=True)
    return subprocess.call(words, cwd=ROOT)


def is_missing(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return True
    return False


def install_system_libraries(libraries: "dict[str, str]") -> None:
    missing = [library for library in libraries if is_missing(library)]
    needs_font = not any(path.is_file() for path in Path("/usr/share/fonts").rglob("*"))
    if shutil.which("apt-get"):
        packages = [libraries[library] for library in missing] + ["fonts-dejavu-core"] * needs_font
        steps = [["apt-get", "update"], ["apt-get", "install", "-y", *packages]]
    elif shutil.which("dnf"):
        packages = [f"{library}()(64bit)" for library in missing] + ["dejavu-sans-fonts"] * needs_font
        steps = [["dnf", "install", "-y", *packages]]
    else:
        packages, steps = missing, []
    if not packages:
        return
    if not steps:
        sys.exit(f"Qt needs these libraries. Install them with your package manager: {' '.join(missing)}")
    # sudo is used only where it asks for no password.
    prefix = [] if os.geteuid() == 0 else ["sudo", "-n"] if shutil.which("sudo") else None
    if prefix is None or any(call(*prefix, *step) for step in steps):
        by_hand = " && ".join(shlex.join(["sudo", *step]) for step in steps)
        sys.exit(f"Qt needs some system libraries. Install them, then try again:\n\n    {by_hand}")


def output_of(*command: object) -> str:
    """What a program prints, or nothing if it is missing or fails."""
    try:
        printed = subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(printed).strip()


def candidates() -> "Iterator[str]":
    """This Python, then those on the PATH, then those that Windows' launcher, uv and pyenv know of."""
    yield sys.executable
    for name in [*(f"python{version}" for version in VERSIONS), "python3", "python"]:
        yield from filter(None, (shutil.which(name, path=folder) for folder in os.get_exec_path()))
    for version in VERSIONS:
        yield output_of("py", f"-{version}", "-c", "import sys; print(sys.executable)")
        yield output_of("uv", "python", "find", version)
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(map(str, pyenv.glob("versions/3.*/bin/python")), reverse=True)


def is_suitable(python: object) -> bool:
    """The dependencies have wheels only for 64-bit CPython with a GIL."""
    question = (
        "import sys, sysconfig; print('%d.%d' % sys.version_info[:2], sys.implementation.name,"
        " sys.maxsize > 2**32, not sysconfig.get_config_var('Py_GIL_DISABLED'))"
    )
    return output_of(python, "-c", question) in [f"{version} cpython True True" for version in VERSIONS]


def find_python() -> str:
    for python in filter(None, candidates()):
        if is_suitable(python):
            return python
    why = ""
    if sys.version_info >= (3, 14):
        why = " gensim, which Fullbore needs, has no wheel on PyPI for Python 3.14 or later."
    sys.exit(
        f"Fullbore needs a standard 64-bit Python, {VERSIONS[-1]} to {VERSIONS[0]}, and none was found. "
        f"This one is {platform.python_version()}.{why} Install Python {VERSIONS[0]} beside it, "
        "and run this again."
    )


def make_environment() -> None:
    python = PROGRAMS / "python"
    if is_suitable(python):
        failed = not shutil.which("pip", path=str(PROGRAMS)) and call(
            python, "-m", "ensurepip", "--default-pip"
        )
    elif (VENV / "pyvenv.cfg").exists():
        sys.exit(
            f"The Python of {VENV} is gone, or is not one that Fullbore runs on. Delete that folder first."
        )
    else:
        failed = call(find_python(), "-m", "venv", VENV)
    if failed:
        sys.exit("Python could not make a virtual environment. On Debian: sudo apt-get install python3-venv")


def pip_install(*arguments: str) -> "list[object]":
    """An older wheel is better than a newer source archive, which would need a compiler."""
    return [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--prefer-binary", *arguments]


def install_fullbore(extra: str) -> None:
    stamp = VENV / f"installed-{extra or 'app'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing the dependencies, which takes a few minutes the first time.")
    # The checks use little of each package, so Python compiles what they do use, when they use it.
    what = ["--no-compile", "--editable", f".[{extra}]"] if extra else ["--editable", "."]
    if call(*pip_install(*what)):
        sys.exit("pip could not install the dependencies: its reason is above.")
    stamp.write_text(wanted)


def install_torch(*, any_build: bool) -> bool:
    """Whether torch's tests can run. On Linux, PyPI's build brings 3 GB of CUDA libraries with it."""
    probe = [PROGRAMS / "python", "-c", "import torch, torchdata; print(torch.__version__)"]
    found = output_of(*probe).partition("+")[0]
    if found and (TORCH.endswith(f"=={found}") or not any_build):
        return True
    build = f"{TORCH}+cpu" if sys.platform == "linux" and not any_build else TORCH
    install = pip_install("--no-compile", "--only-binary=torch", build, TORCHDATA)
    if any_build:
        call(*install)
    else:
        print(f"Looking for {build}.", flush=True)
        output_of(*install)
    return bool(output_of(*probe))


def pyright_without_torch() -> "list[str]":
    settings = VENV / "pyright-without-torch.json"
    settings.write_text(json.dumps({"extends": "../pyproject.toml", "reportMissingImports": "none"}))
    return ["pyright", "--project", str(settings)]


def check(arguments: "list[str]") -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process of each test would compile its imports
    needs_torch = "--with-torch" in arguments
    pytest_arguments = [argument for argument in arguments if argument != "--with-torch"]
    has_torch = install_torch(any_build=needs_torch)
    if needs_torch and not has_torch:
        sys.exit(f"{TORCH} could not be installed and imported, so its tests cannot run.")
    checks = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["pyright"] if has_torch else pyright_without_torch(),
        ["lint-imports"],
        ["pytest", "-q", "--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder", *pytest_arguments],
    ]
    failed = [program for program, *arguments in checks if call(PROGRAMS / program, *arguments)]
    if not has_torch:
        print(
            f"The tests that need torch were skipped, because pip found no CPU build of {TORCH}. To run "
            "them, set PIP_EXTRA_INDEX_URL to PyTorch's CPU index, or add --with-torch to take any build."
        )
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


def main(action: str = "", *arguments: str) -> int:
    if action not in ("open", "check"):
        sys.exit(__doc__)
    make_environment()
    if sys.platform == "linux":
        on_x11 = action == "open" and os.environ.get("DISPLAY")
        install_system_libraries({**QT_LIBRARIES, **(X11_LIBRARIES if on_x11 else {})})
    install_fullbore("check" if action == "check" else "")
    if action == "check":
        return check(list(arguments))
    return subprocess.call([PROGRAMS / "fullbore", "open", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
