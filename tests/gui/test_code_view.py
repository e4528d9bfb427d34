import pytest
from driving import until
from PySide6.QtCore import QPoint, Qt
from simulated_runs import STAGED_SOURCE, run_file, sample, staged_run, thread, trial

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "job.py").write_text("\n".join([*STAGED_SOURCE, "# the end"]))
    return path


def code_view(qtbot, window, path, words):
    window.open_run(path)
    until(qtbot, lambda: window.follower.recording is not None and window.follower.recording.is_over)
    window.turn_to("code")
    until(qtbot, lambda: words in window.view("code").verdict.text())
    return window.view("code")


def current_line(view):
    return view.source.numbers[view.source.currentRow()]


def test_a_stretch_filters_the_source_and_the_flame_chart_and_a_box_leads_to_its_line(qtbot, window, script):
    view = code_view(qtbot, window, staged_run(script.parent, script=str(script)), "parse() at job.py:2")
    assert {line: words for line, (words, _) in view.source.costs.items()} == {
        2: "2.00 core-s",
        6: "1.00 core-s",
        10: "0.500 core-s",
    }
    assert (current_line(view), view.source.item(10).text()) == (2, "# the end")

    box = next(box for box in view.flame.boxes if "straggle" in box.call.name)
    qtbot.mouseClick(view.flame, LEFT, pos=view.flame.rect_of(box).center().toPoint())
    assert (current_line(view), view.places.currentRow()) == (6, 1)
    assert [box.width for box in view.flame.boxes] == [1, 1, 1]
    qtbot.keyClick(view.flame, Qt.Key.Key_Up)
    qtbot.keyClick(view.flame, Qt.Key.Key_Left)
    assert view.flame.boxes[1].call.name == "job.py"
    qtbot.keyClick(view.flame, Qt.Key.Key_Up)

    strip = view.plots.strip(3, 6.8)
    start, end = (QPoint(round(x), round(strip.center().y())) for x in (strip.left(), strip.right()))
    qtbot.mousePress(view.plots.viewport(), LEFT, pos=start)
    qtbot.mouseRelease(view.plots.viewport(), LEFT, pos=end)
    assert (list(view.source.costs), current_line(view)) == ([6], 6)
    assert [box.call.name for box in view.flame.boxes] == ["all", "job.py worker", "straggle() at job.py:6"]

    window.appearance.choose_theme("dark")
    view = window.view("code")
    assert view.verdict.text().startswith("From 3")
    qtbot.mouseClick(view.whole_button, LEFT)
    qtbot.mouseClick(view.toggles["cpu_s"], LEFT)
    assert view.verdict.text() == "healthy() at job.py:4 takes 73% of the CPU time."


def test_a_click_on_a_line_gives_the_file_to_the_editor_and_never_runs_it(qtbot, window, script, monkeypatch):
    (editor := script.with_name("gedit")).write_text(
        '#!/bin/sh\necho "$@" > "$0.part"; mv "$0.part" "$0.told"'
    )
    editor.chmod(0o755)
    monkeypatch.setenv("VISUAL", str(editor))
    script.write_text(f"#!/bin/sh\ntouch {script}.ran")
    script.chmod(0o755)
    view = code_view(qtbot, window, staged_run(script.parent, script=str(script)), "parse()")
    assert "The file has changed" in view.source_notice.text()
    assert view.source.item(1).text() == STAGED_SOURCE[1]
    qtbot.mouseClick(
        view.source.viewport(), LEFT, pos=view.source.visualItemRect(view.source.item(3)).center()
    )
    qtbot.waitUntil(editor.with_suffix(".told").exists)
    assert editor.with_suffix(".told").read_text() == f"+4 {script}\n"
    assert not script.with_suffix(".py.ran").exists()


def test_a_run_without_stacks_says_so(qtbot, window, tmp_path):
    view = code_view(qtbot, window, run_file(tmp_path, trial([sample([thread(100, 1)])] * 4)), "no stacks")
    assert (view.hint.text(), view.places.isVisible()) == ("This run was recorded without them.", False)
