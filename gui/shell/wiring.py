"""What each part of the window sets off in the others."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QGuiApplication

from ...core.runs.recording import Recording
from ...core.runs.trial import Trial
from ..queue.waiting import Waiting
from ..widgets.notices import Choice
from .top_bar import VIEWS

if TYPE_CHECKING:
    from .main_window import MainWindow


def connect_frame(window: "MainWindow") -> None:
    rail, queue, panel, notices = window.rail, window.queue, window.queue_panel, window.notices
    window.top_bar.tab_chosen.connect(window.turn_to)
    window.stage.built.connect(partial(_connect_page, window))
    window.run_bar.chosen.connect(partial(_act_on_run, window))
    window.drops.runs_chosen.connect(window.open_runs)
    window.presenter.changed.connect(window.looks.set_presenting)
    window.presenter.moved.connect(partial(_move_on, window))

    rail.ordered.connect(window.submit)
    rail.stop_requested.connect(window.running.stop_current)
    rail.hosts.details_requested.connect(partial(window.turn_to, "machine"))
    rail.hosts.explained.connect(partial(_explain_host, window))
    rail.presets.told.connect(partial(notices.tell, "preset"))
    queue.refused.connect(window.repeating.refuse)
    panel.show_requested.connect(window.open_run)
    panel.stop_requested.connect(window.running.stop)
    panel.start_requested.connect(queue.release)
    panel.remove_requested.connect(queue.remove)
    panel.edit_requested.connect(partial(_edit_waiting, window))

    window.follower.advanced.connect(window.redraw)
    window.follower.changed.connect(window.watcher.refresh)
    for source in (window.follower, window.watcher, queue, rail.hosts):
        source.changed.connect(window.show_state)
    window.stage.turned.connect(window.show_state)
    for topic, source in {
        "form": rail.forms,
        "presets": rail.presets,
        "queue": queue,
        "names": window.watcher,
    }.items():
        source.troubled.connect(partial(notices.tell, topic, is_failure=True))


def _connect_page(window: "MainWindow", name: str, page: Any) -> None:
    if name in ("live", "tune"):
        page.findings.action_chosen.connect(
            lambda changes: window.repeating.again(page.recording.path, changes)
        )
        page.moment_changed.connect(window.show_log)
    if name in ("compare", "history", "demo"):
        page.open_requested.connect(window.open_run)
    if name in ("history", "demo"):
        page.compare_requested.connect(window.compare_runs)
    match name:
        case "tune":
            page.trial_chosen.connect(partial(_open_trial, window))
            page.finding_chosen.connect(lambda finding: window.live.highlight(finding))
            page.resume_requested.connect(window.repeating.resume)
        case "history":
            page.replay_requested.connect(window.running.replay)
            page.again_requested.connect(window.repeating.again)
            page.deleted.connect(partial(_forget, window))
        case "watch":
            page.chosen.connect(window.running.watch)
        case "welcome":
            page.kind_chosen.connect(partial(_choose_kind, window))
            page.demo_chosen.connect(partial(_start_demo, window))
            page.prepare_requested.connect(partial(_start_demo, window, None))
        case "demo":
            page.busy_changed.connect(window.queue.pause)
            page.busy_changed.connect(window.show_state)
            page.closed.connect(lambda: window.stage.turn_to(window.stage.tab))


def _act_on_run(window: "MainWindow", deed: str, recording: Recording) -> None:
    match deed:
        case "reattach":
            window.running.reattach(recording)
        case "resume":
            window.repeating.resume(recording.path)
        case "again":
            window.repeating.again(recording.path)
        case "edit":
            window.repeating.edit_run(recording.path)
        case "compare":
            window.compare.add_runs([recording.path])
            window.turn_to("compare")


def _explain_host(window: "MainWindow", message: str) -> None:
    """Such a message often ends in a command to run."""
    if message:
        copy = Choice("Copy", "Copy this message.", lambda: QGuiApplication.clipboard().setText(message))
        window.notices.tell("host", message, [copy], is_failure=True)
    else:
        window.notices.withdraw("host")


def _open_trial(window: "MainWindow", trial: Trial) -> None:
    assert window.tune.recording
    window.live.show_run(window.tune.recording, trial)
    window.turn_to("live")


def _edit_waiting(window: "MainWindow", entry: Waiting) -> None:
    if window.repeating.edit(entry.order):
        window.queue.remove(entry)


def _forget(window: "MainWindow", run_files: list[Path]) -> None:
    if window.follower.forget(run_files):
        window.stage.start_afresh()
    if (compare := window.stage.pages.get("compare")) and set(compare.run_files) & set(run_files):
        compare.show_runs([path for path in compare.run_files if path not in run_files])


def _choose_kind(window: "MainWindow", kind: str) -> None:
    if kind == "watch":
        window.turn_to("watch")
    else:
        window.rail.show()
        window.rail.choose(kind)


def _start_demo(window: "MainWindow", name: str | None) -> None:
    """With no name, prepare them all."""
    if window.is_occupied(None):
        window.welcome.refuse("A job is running, and a demo would disturb it: stop it, or wait for its end.")
        return
    if name is None:
        window.demo.prepare_all()
    else:
        window.demo.start(name)
    window.turn_to("demos")


def _move_on(window: "MainWindow", steps: int) -> None:
    """A clicker's two buttons."""
    stage = window.stage
    if stage.page_name == "demo":
        window.demo.step(steps)
    elif stage.page_name == "welcome" and steps > 0:
        window.welcome.start_first()
    else:
        stops = ["demos", *(view for view in VIEWS if window.has_content(view))]
        at = stops.index(stage.tab) if stage.tab in stops else 0
        window.turn_to(stops[(at + steps) % len(stops)])
