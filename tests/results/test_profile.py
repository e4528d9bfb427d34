"""Places as they are shown: in the terminal, the report, speedscope's format, the lanes and an editor."""

import json
import os
from collections import Counter

import msgspec
import pytest
from simulated_runs import STAGED_SOURCE, run_file, sample, staged_run, thread, trial

from fullbore.core import FullboreError
from fullbore.core.charts.timeline import Timeline
from fullbore.core.cli.main import main
from fullbore.core.control.editor import editor_command
from fullbore.core.results.profile import Profile, whole_file
from fullbore.core.results.result import read_recording
from fullbore.core.runs import events as e


def with_a_fix(path):
    finding = e.Finding(
        cause="serial", message="Slow.", evidence={}, advice="Do so.", snippet="a = <b>\nb = 2"
    )
    lines = path.read_text().splitlines()
    lines.insert(-2, msgspec.json.encode(e.Found(t=7, trial=0, finding=finding)).decode())
    path.write_text("\n".join(lines) + "\n")
    return str(path)


def test_the_terminal_and_the_report_show_the_top_places_and_the_fix_as_text(tmp_path, capfd):
    path = with_a_fix(staged_run(tmp_path))
    assert main(["show", path]) == main(["report", path, "--output", str(tmp_path / "r.html")]) == 0
    printed, page = capfd.readouterr().out, (tmp_path / "r.html").read_text()
    assert "2.00 core-s  parse() at job.py:2 (inside json.loads)" in printed
    assert "2 >     return json.loads(text)  # <b>slow</b> [red]" in printed
    assert "    a = <b>\n    b = 2" in printed
    assert "healthy()" not in printed + page
    assert '<span class="marked"><i>2</i>    return json.loads(text)  # &lt;b&gt;slow&lt;/b&gt; [red]' in page
    assert "a = &lt;b&gt;\nb = 2" in page


def test_speedscopes_profiles_add_up_to_the_runs_time(tmp_path, capfd):
    output = tmp_path / "run.speedscope.json"
    assert main(["report", str(staged_run(tmp_path)), "--output", str(output)]) == 0
    document = json.loads(output.read_text())
    frames, totals = document["shared"]["frames"], []
    for profile in document["profiles"]:
        totals.append(total := Counter())
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            total[frames[stack[-1]]["name"]] += weight
        assert (profile["type"], profile["endValue"]) == ("sampled", total.total())
    assert totals == [{"loads": 2, "straggle": 1, "<module>": 0.5}, {"loads": 2, "healthy": 8, "straggle": 1}]

    without = run_file(tmp_path, trial([sample([thread(100, 1)])]))
    assert main(["report", str(without), "--output", str(output)]) == 2
    assert "holds no stacks" in capfd.readouterr().err
    assert json.loads(output.read_text()) == document


def test_a_stretch_has_its_own_places_lines_and_calls(tmp_path):
    profile = Profile(read_recording(staged_run(tmp_path)).trials[0], 2, (1.5, 7))
    assert profile.lines == {"/work/job.py": {6: 1, 2: 0.5}}
    assert (
        profile.headline() == "From 1.50 s to 7 s, straggle() at job.py:6 leaves 9% of the cores' time idle."
    )
    assert {call.name: call.seconds for call in profile.calls.children.values()} == {
        "job.py": 0.5,
        "job.py worker": 1,
    }


def test_lanes_carry_the_names_of_threads_and_processes(tmp_path):
    threads = [thread(100, 1), thread(101, 1), thread(102, 1), thread(103, 1), thread(7, 1, pid=7)]
    names = e.Named(
        processes={7: e.Process("gzip", 100, False)}, threads={101: "scorer", 102: "Thread-4 (fetch)"}
    )
    first, *rest = trial([sample(threads)] * 4)
    recording = read_recording(run_file(tmp_path, [first, names, *rest]))
    timeline = Timeline(recording.trials[0], recording.header.machine)
    timeline.catch_up()
    assert {"main", "scorer", "fetch", "gzip"} < set(timeline.lane_names)


def test_the_whole_file_is_shown_only_while_it_is_the_one_that_ran(tmp_path):
    (script := tmp_path / "job.py").write_text("\n".join(STAGED_SOURCE))
    source = {str(script): {2: STAGED_SOURCE[1]}}
    assert list(whole_file(source, str(script)).values()) == STAGED_SOURCE
    script.write_text("import json\n" + script.read_text())
    assert whole_file(source, str(script)) is None


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.delenv("EDITOR", raising=False)
    return lambda *names: [(tmp_path / name).touch(mode=0o755) for name in names]


@pytest.mark.parametrize(
    ("installed", "chosen", "expected"),
    [
        (["xdg-open", "kate", "code"], "", ["code", "--goto", "{file}:7"]),
        (["mine", "code"], "mine --wait", ["mine", "--wait", "{file}"]),
        (["vim", "xterm"], "vim", ["xterm", "-e", "vim", "+7", "{file}"]),
        (["vim", "gedit"], "vim", ["gedit", "+7", "{file}"]),
    ],
)
def test_a_line_opens_in_the_users_editor(tmp_path, monkeypatch, programs, installed, chosen, expected):
    programs(*installed, name := "a b; $(c) {line}.py")
    monkeypatch.setenv("EDITOR", chosen)
    command = [word.replace(f"{tmp_path}{os.sep}", "") for word in editor_command(str(tmp_path / name), 7)]
    assert command == [word.format(file=name) for word in expected]


def test_nothing_but_an_editor_is_ever_given_a_file_and_only_one_that_is_here(tmp_path, programs):
    programs("xdg-open", "open", "job.py")
    with pytest.raises(FullboreError, match="No editor was found"):
        editor_command(str(tmp_path / "job.py"), 1)
    programs("code")
    for file in ("--help", "job.py", f"/{tmp_path}/job.py", str(tmp_path), "<string>", "/a\0b"):
        with pytest.raises(FullboreError, match="not on this machine"):
            editor_command(file, 1)
