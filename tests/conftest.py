import os
import signal

import pytest
from hypothesis import settings
from systems.skipping import pytest_collection_modifyitems, pytest_terminal_summary  # noqa: F401

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # where the offscreen platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.join(os.environ["WINDIR"], "Fonts"))
# A shell starts a background command with SIGINT ignored, and the tests of Ctrl+C would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def session_home(tmp_path_factory):
    """Keep fixtures that outlive one test away from the user's own history and cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FULLBORE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty history and cache for each test."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("FULLBORE_HOME", str(folder))
    return folder
