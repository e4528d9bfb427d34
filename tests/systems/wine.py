"""Run the tests on a Windows CPython under Wine, on Linux.

Usage: python3 tests/systems/wine.py [PYTEST_ARGUMENT...]
       python3 tests/systems/wine.py --run PROGRAM [ARG...]     such as: --run fullbore machine

It needs Wine, binutils, and micromamba to fetch that Python from conda-forge. The first run sets it all up in
`.wine` at the top of the repository. Delete that folder to start afresh.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / ".wine"
DRIVE = FOLDER / "prefix" / "drive_c"
PYTHON = "3.11"
# pip reads a requirement's markers for the system that it runs on, so it would miss what only Windows needs.
ONLY_ON_WINDOWS = ["colorama", "tzdata"]
LOADS_UNDER_WINE = ["PySide6-Essentials==6.8.3"]  # later ones need parts of Windows that Wine 8 lacks
EDITABLE_INSTALL = ["editables"]  # which hatchling asks for only once it is building
TEST_TOOLS = ("fsspec", "hypothesis", "joblib", "polars", "pytest", "testfixtures")

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "PYTHON"))}
ENVIRONMENT |= {
    "LC_ALL": "C.UTF-8",  # or Wine cannot name a file outside ASCII
    "PYTHONPYCACHEPREFIX": r"C:\pycache",  # compiled files hold their source's path, which differs here
    "WINEDEBUG": "-all",
    # No dialog offers to install Mono or Gecko or to debug a crash, and the C runtime is Microsoft's own.
    "WINEDLLOVERRIDES": "mscoree,mshtml=;winemenubuilder.exe=d;ucrtbase=n,b;winedbg.exe=d",
    "WINEPATH": r"C:\venv\Scripts",
    "WINEPREFIX": str(DRIVE.parent),
}


def wine(*command):
    """Run a Windows program and return its status. It gets pipes: Python fails on Wine's other handles."""
    with subprocess.Popen(
        ["wine", *map(str, command)],
        cwd=Path.cwd(),
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as program:
        while printed := os.read(program.stdout.fileno(), 1 << 16):
            os.write(1, printed)
    return program.returncode


def quietly(*command):
    """Wine's services outlive the command that starts them, and would hold a pipe open."""
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.call(command, env=ENVIRONMENT, **nowhere)


def must(status, doing):
    if status:
        sys.exit(f"Could not {doing}. The reason is above.")


def start_wine():
    DRIVE.parent.mkdir(parents=True, exist_ok=True)
    quietly("wineserver", "--persistent=30")
    quietly("wineboot")


def install_fonts():
    """Wine's folder of them is empty, and Qt's offscreen platform looks nowhere else."""
    for font in Path("/usr/share/fonts").rglob("DejaVuSans*.ttf"):
        shutil.copy(font, DRIVE / "windows/Fonts")


def install_random_numbers():
    """py-spy needs one function that Wine 8 lacks. This DLL only forwards it to an older one."""
    if not (library := DRIVE / "windows/system32/bcryptprimitives.dll").exists():
        (exports := FOLDER / "exports.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        must(subprocess.call(["ld", "-mi386pep", "--shared", "-e0", "-o", library, exports]), "link a DLL")


def install_python():
    if (DRIVE / "venv/Scripts/pip.exe").exists():
        return
    print("Installing Python for Windows.", flush=True)
    quietly("wine", "winecfg", "-v", "win10")
    home = DRIVE / "python"
    shutil.rmtree(home, ignore_errors=True)
    create = ["micromamba", "create", "-qy", "--always-copy", "-p", home, "--platform", "win-64"]
    must(subprocess.call([*create, "-c", "conda-forge", f"python={PYTHON}"]), "fetch Python")
    shutil.rmtree(home / "lib", ignore_errors=True)  # micromamba's own, which would hide `Lib`
    for symbols in home.rglob("*.pdb"):  # Wine crashes on them when py-spy looks a name up
        symbols.unlink()
    must(wine(r"C:\python\python.exe", "-m", "venv", r"C:\venv"), "make a virtual environment")


def install_fullbore():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    tools = [name for name in project["optional-dependencies"]["check"] if name.startswith(TEST_TOOLS)]
    wanted = [*settings["build-system"]["requires"], *project["dependencies"], *tools]
    wanted += EDITABLE_INSTALL + ONLY_ON_WINDOWS + LOADS_UNDER_WINE
    stamp = FOLDER / "installed"
    digest = repr([wanted, project["scripts"], project["entry-points"], settings["tool"]["hatch"]])
    if stamp.exists() and stamp.read_text() == digest:
        return
    print("Installing Fullbore and its dependencies.", flush=True)
    download = [sys.executable, "-m", "pip", "download", "-q", "--dest", DRIVE / "wheels"]
    for_windows = ["--platform=win_amd64", f"--python-version={PYTHON}", "--only-binary=:all:"]
    must(subprocess.call([*download, *for_windows, *wanted]), "download the dependencies")
    install = ["pip", "install", "-q", "--no-index", r"--find-links=C:\wheels", "--no-compile"]
    must(wine(*install, *wanted), "install them")
    must(wine(*install, "--no-deps", "--no-build-isolation", "--editable", f"Z:{ROOT}"), "install Fullbore")
    stamp.write_text(digest)


def main(arguments):
    if missing := [program for program in ("wine", "ld", "micromamba") if not shutil.which(program)]:
        sys.exit(f"Install {' and '.join(missing)} first. On Debian, Wine is the packages wine and wine64.")
    start_wine()
    install_fonts()
    install_random_numbers()
    install_python()
    install_fullbore()
    if arguments[:1] == ["--run"]:
        return wine(*arguments[1:])
    os.chdir(ROOT)
    return wine("python", "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
