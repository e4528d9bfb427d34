import configparser
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from fullbore.core.cli.main import main


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are Linux's")
def test_the_entry_starts_this_install_and_has_its_icon(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "my data"))
    assert not main(["desktop-entry"])
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(tmp_path / "my data/applications/fullbore.desktop")
    entry = parser["Desktop Entry"]
    assert "<svg" in Path(entry["Icon"]).read_text()
    *command, files = shlex.split(entry["Exec"])
    assert files == "%F"
    assert "fullbore open" in subprocess.check_output([*command, "--help"], text=True)
