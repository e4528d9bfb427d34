"""Importing the views once the window is up: half a second, in which the window goes on answering."""

import gc
import importlib
import time
from collections.abc import Callable

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QObject, QTimer

from ..background import Tasks
from ..views import VIEWS

_SETTLED_MS = 150
_SLICE_S = 0.01


class Preloader(QObject):
    def __init__(self, parent: QObject, when_loaded: Callable[[], object]) -> None:
        super().__init__(parent)
        self.is_done = False
        self._when_loaded = when_loaded
        self._classes = [(module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module)]
        QTimer.singleShot(_SETTLED_MS, self, self._make_classes)

    def _make_classes(self) -> None:
        # PySide makes each class on first use, and pyqtgraph uses them all. Were that left to the importing
        # thread, this one could meet a class that is half made.
        deadline = time.perf_counter() + _SLICE_S
        while self._classes and time.perf_counter() < deadline:
            getattr(*self._classes.pop())
        if self._classes:
            QTimer.singleShot(0, self, self._make_classes)
        else:
            Tasks(self).run(_import_views, self._finish, self._finish)

    def _finish(self, _: object) -> None:
        gc.freeze()  # or each full collection would go through all these modules, for 70 ms
        self._when_loaded()
        self.is_done = True


def _import_views() -> None:
    for entry in VIEWS.values():
        entry.load()
    importlib.import_module("..export.exporter", __package__)
    QtGui.QImageReader.supportedImageFormats()  # the first icon would wait 50 ms for these plugins
