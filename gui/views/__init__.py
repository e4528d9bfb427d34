"""The window's views. A new one is a subclass of `view.View`, and a line in `VIEWS`."""

import importlib
from typing import Any, NamedTuple


class ViewEntry(NamedTuple):
    name: str
    target: str  # MODULE:CLASS in this package, imported on first use so that the window comes up at once
    key: str = ""  # a view with no key has no tab
    tip: str = ""
    is_minor: bool = False  # its tab stands apart, and is dropped when the window is narrow
    placeholder: str = ""  # the view that is shown while this one has no content

    @property
    def title(self) -> str:
        return self.name.title()

    def load(self) -> Any:
        module, _, name = self.target.partition(":")
        return getattr(importlib.import_module(f".{module}", __name__), name)


_ENTRIES = (
    ViewEntry("live", "live.live_view:LiveView", "Ctrl+1", "One run, core by core", placeholder="welcome"),
    ViewEntry("tune", "tune.tune_view:TuneView", "Ctrl+2", "A sweep, and the right number of workers"),
    ViewEntry("compare", "compare.compare_view:CompareView", "Ctrl+3", "Runs or sweeps side by side"),
    ViewEntry("history", "history.history_view:HistoryView", "Ctrl+4", "Every run so far"),
    ViewEntry("code", "code.code_view:CodeView", "Ctrl+5", "The lines that leave the cores idle"),
    ViewEntry("model", "model.model_view:ModelView", "Ctrl+6", "Nearest words and documents of a model"),
    ViewEntry("demos", "demos.demo_view:DemoView", "Ctrl+D", "The first screen", True, placeholder="welcome"),
    ViewEntry("watch", "watch:WatchView", "Ctrl+P", "Diagnose a process that is already running", True),
    ViewEntry("machine", "machine:MachineView", "Ctrl+M", "Cores, memory and the cache", True),
    ViewEntry("help", "help:HelpView"),
    ViewEntry("welcome", "welcome.welcome_view:Welcome"),
)
VIEWS = {entry.name: entry for entry in _ENTRIES}
TABS = [entry for entry in _ENTRIES if entry.key]
