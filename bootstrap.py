"""Set Fullbore up in `.venv` beside this file, then open the window or run every check.

Usage: python3 bootstrap.py open | check [PYTEST_ARGUMENT...]

It needs only Python, and skips whatever is already in place.
"""

import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")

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


def install_fullbore(extra: str) -> None:
    stamp = VENV / f"installed-{extra or 'app'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not shutil.which("pip", path=PROGRAMS) and call(sys.executable, "-m", "venv", VENV):
        sys.exit("Python could not make a virtual environment. On Debian: sudo apt-get install python3-venv")
    print("Installing the dependencies, which takes a few minutes the first time.")
    # The checks use little of torch, so Python compiles what they do use, when they use it.
    what = ["--no-compile", "--editable", f".[{extra}]"] if extra else ["--editable", "."]
    if call(PROGRAMS / "python", "-m", "pip", "install", "--quiet", *what):
        sys.exit("pip could not install the dependencies: its reason is above.")
    stamp.write_text(wanted)


def check(pytest_arguments: "list[str]") -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process of each test would compile its imports
    checks = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["pyright"],
        ["lint-imports"],
        ["pytest", "-q", "--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder", *pytest_arguments],
    ]
    failed = [program for program, *arguments in checks if call(PROGRAMS / program, *arguments)]
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


def main(action: str = "", *arguments: str) -> int:
    if action not in ("open", "check"):
        sys.exit(__doc__)
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"Fullbore needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}.")
    if sys.platform == "linux":
        on_x11 = action == "open" and os.environ.get("DISPLAY")
        install_system_libraries(QT_LIBRARIES | (X11_LIBRARIES if on_x11 else {}))
    install_fullbore("check" if action == "check" else "")
    if action == "check":
        return check(list(arguments))
    return subprocess.call([PROGRAMS / "fullbore", "open", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
