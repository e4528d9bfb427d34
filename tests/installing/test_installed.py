"""Fullbore as a user installs it: from a wheel or a git URL, with only its declared dependencies."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ("core", "docs", "gui", "resources")

pytestmark = pytest.mark.timeout(500)

# Opens the window as the command does, and takes its picture in place of waiting for a user.
WINDOW = """
import importlib, pkgutil, sys
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMainWindow
import fullbore.gui
from fullbore.core.cli.main import main

def look(*_):
    [window] = [w for w in QApplication.topLevelWidgets() if isinstance(w, QMainWindow) and w.isVisible()]
    QTest.qWait(500)
    window.grab().save("window.png")
    window.commands["keys"].trigger()
    assert "Ctrl+Enter" in window.view("help").text.toPlainText()
    window.close()
    return 0

QApplication.exec = look
status = main(["open", "last"])
for module in pkgutil.walk_packages(fullbore.gui.__path__, "fullbore.gui."):
    importlib.import_module(module.name)
sys.exit(status)
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The source as it is now, committed in a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "src", folder / "src", symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Source"]):
        call(*git, *words)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    install(folder, wheel)
    return folder


def install(environment, *words):
    python = environment / "bin" / "python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *words)


@pytest.fixture
def user(environment, tmp_path):
    """Runs a program of the environment: read-only, with no display, in a project with its own `core`."""
    for name in PACKAGES:
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "PYTHONPATH", "VIRTUAL_ENV")
    variables = {name: value for name, value in os.environ.items() if name not in hidden}
    variables["PYTHONPYCACHEPREFIX"] = str(environment.parent / "bytecode")
    # Permissions do not stop root, so the folder is mounted read-only where that can be done.
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -o bind,ro "$0" "$0" && exec "$@"', environment]
    can_mount = not subprocess.run([*mounted, "true"], capture_output=True).returncode

    def execute(program, *words, **more):
        command = [*(mounted if can_mount else []), environment / "bin" / program, *words]
        return call(*command, cwd=tmp_path, env=variables | more)

    before = set(environment.rglob("*"))
    yield execute
    assert set(environment.rglob("*")) == before


def test_the_wheel_has_every_source_file_and_claims_one_name(wheel, repository):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    tracked = call("git", "-C", repository, "ls-files", *PACKAGES).stdout.splitlines()
    wanted = {"__init__.py", "py.typed", *tracked} - {"docs/screenshots.py"}
    assert packed == {f"fullbore/{name}" for name in wanted}


def test_the_wheel_trains_reports_and_opens_the_window(user, tmp_path):
    (tmp_path / "corpus.txt").write_text("the river runs to the sea\nthe sea is wide\n" * 50)
    trained = user("fullbore", "run", "word2vec", "corpus.txt", "--output", "words.model", "--json")
    result = json.loads(trained.stdout)
    assert (result["details"]["engine"], result["audit"]["missed"]) == ("numba", 0)
    assert (tmp_path / "words.model").stat().st_size > 0
    user("fullbore", "report", "last", "--output", "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert "Traceback" not in user("python", "-c", WINDOW, QT_QPA_PLATFORM="offscreen").stderr
    assert (tmp_path / "window.png").stat().st_size > 10_000


def test_a_git_url_installs_too(environment, repository, tmp_path):
    install(environment, "--no-deps", "--force-reinstall", f"git+{repository.as_uri()}")
    assert "vcs_info" in next(environment.rglob("fullbore-*/direct_url.json")).read_text()
    done = call(environment / "bin" / "fullbore", "run", "command", "--json", "--", "true", cwd=tmp_path)
    assert json.loads(done.stdout)["status"] == "finished"
