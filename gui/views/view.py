"""What every view is, and what it may ask of the window."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from PySide6.QtWidgets import QWidget

from ...core.errors import FullboreError
from ...core.runs.recording import Recording
from ..forms.host_picker import HostPicker
from ..runs.follower import RunFollower
from ..runs.watcher import HistoryWatcher
from ..theme import Theme
from ..widgets.notices import Notices

if TYPE_CHECKING:
    from ..export.exporter import Exporter


class Window(Protocol):
    follower: RunFollower  # the run on show, and the last sweep
    watcher: HistoryWatcher
    hosts: HostPicker
    notices: Notices

    @property
    def exporter(self) -> "Exporter": ...

    def view(self, name: str) -> Any:
        """Another view, by its name in `VIEWS`. It is built if need be, but not brought into sight."""

    def turn_to(self, name: str) -> None: ...
    def open_run(self, run_file: Path) -> None: ...
    def open_model(self, path: Path) -> None: ...
    def replay_run(self, run_file: Path) -> None: ...
    def compare_runs(self, run_files: Sequence[Path]) -> None: ...
    def run_again(self, run_file: Path, changes: dict[str, Any] | None = None) -> None: ...
    def resume_run(self, run_file: Path, budget: str = "") -> None: ...
    def forget_runs(self, run_files: list[Path]) -> None: ...

    def choose_job(self, kind: str, inputs: Mapping[str, Any] | None = None) -> None:
        """Show a job's form. With no `inputs`, the chooser of its first file opens."""

    def watch(
        self,
        pid: int,
        duration_s: float | None,
        failed: Callable[[FullboreError], Any],
        *,
        stacks: bool = True,
    ) -> None: ...
    def is_occupied(self, host: str | None) -> bool: ...
    def show_log(self) -> None: ...

    def show_state(self) -> None:
        """To be called when a view's `is_busy` or `recording` has changed by the view's own doing."""


class View(QWidget):
    """A page of the window. A subclass is built from the theme alone, and overrides what it needs."""

    # Plots take their colours and sizes when they are built. A view that has them is built anew for
    # another theme, and gets `take_over`. Any other gets `set_theme`.
    rebuilt_for_theme: ClassVar[bool] = False
    hides_form: ClassVar[bool] = False

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.recording: Recording | None = None  # the run that it shows, which the run bar then acts on
        self.first_control: QWidget | None = None  # takes the focus when the user turns to the view
        self.is_busy = False  # it is using the cores itself, so jobs wait, and Stop calls `stop`

    @property
    def has_content(self) -> bool:
        """If not, a clicker passes over it, and its entry's placeholder stands in for it."""
        return self.recording is not None

    def attach(self, window: Window) -> None:
        """Called once, before anything else. Connect the view's signals to the window here."""

    def show_run(self, recording: Recording) -> None:
        """The window follows another run. A view that is built later is given those being followed."""

    def redraw(self) -> None:
        """The run has grown. Only the view in sight is told."""

    def forget_runs(self, run_files: list[Path]) -> None:
        """These were deleted. A view whose `recording` was among them is built anew instead."""

    def set_theme(self, theme: Theme) -> None: ...

    def take_over(self, other: Any) -> None:
        """Show what `other` shows, which is of the same class and about to go."""

    def toggle_freeze(self) -> None: ...

    def step(self, direction: int) -> bool:
        """A clicker's 1 or -1. False leaves it to the window, which turns to the next view."""
        return False

    def stop(self) -> None: ...

    def shut_down(self) -> None:
        """Stop every timer, and wait for any thread."""
