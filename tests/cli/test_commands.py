import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from real_jobs import eventually

from fullbore.core import usable_cores
from fullbore.core.cli.main import main
from fullbore.core.jobs.catalogue import kind_names
from fullbore.core.results.history import find_run
from fullbore.core.runs.recording import Recording

FULLBORE = Path(sys.executable).with_name("fullbore")
RUN_KEYS = {
    *(
        "schema_version",
        "status",
        "run_file",
        "workers",
        "wall_s",
        "cpu_s",
        "peak_memory_bytes",
        "memory_basis",
    ),
    *("items", "item_unit", "items_per_s", "phases", "audit", "findings", "error"),
}
TUNE_KEYS = {"schema_version", "status", "run_file", "recommended_workers", "trials", "findings"}


def fullbore(*words, **options):
    return subprocess.run([FULLBORE, *map(str, words)], capture_output=True, text=True, **options)


def answer(*words, status=0):
    done = fullbore(*words)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def test_a_run_is_listed_and_shown_as_it_was_reported():
    first = answer("run", "command", "--json", "--workers", 3, "--", "echo", "not json {workers}")
    second = answer("run", "command", "--json", "--", "false", status=1)
    assert first.keys() >= RUN_KEYS
    assert (first["status"], first["workers"], first["items"]) == ("finished", 3, None)
    listed = answer("runs", "--json")["runs"]
    assert [(run["id"], run["status"]) for run in listed] == [
        (second["id"], "failed"),
        (first["id"], "finished"),
    ]
    assert answer("show", first["id"], "--json") == answer("show", first["run_file"], "--json") == first


def test_tuning_a_command_warns_first_and_ends_on_a_count():
    done = fullbore("tune", "command", "--workers", "1,9", "--", "sleep", "0.{workers}")
    assert done.stderr.startswith("Tuning runs the command many times")
    assert done.stdout.startswith("Use 1 worker")
    lines = [line for line in done.stderr.splitlines() if line[0].isdigit()]
    assert ["Best so far" in line for line in lines[:3]] == [False, True, True]
    assert "Output not checked" in done.stdout
    assert "sleep 0.1" in done.stdout
    shown = answer("show", "last", "--json")
    assert shown.keys() >= TUNE_KEYS | RUN_KEYS
    assert all(trial.keys() >= {"workers", "wall_s", "items_per_s"} for trial in shown["trials"])
    assert answer("resume", "last", "--json")["trials"] == shown["trials"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "doc2vec", "missing.txt"], "missing.txt"),
        (["run", "doc2vec", __file__, "--vector-size", "big"], "whole number"),
        (["run", "doc2vec", __file__, "--workers", "-1"], "workers must be"),
        (["run", "doc2vec", __file__, "--no-such-flag"], "No such option"),
        (["run", "doc2vec"], "No corpus"),
        (["run", "nothing"], "no job kind"),
        (["tune", "sleep", "1"], "fullbore tune -- sleep"),
        (["run", "command", "no-such-program"], "not found"),
        (["tune", "command", "N=1", "true"], "--env"),
        (["tune", "command", "echo", "{workers}", "--workers", "1,x"], "whole number"),
        (["show", "nothing"], "no run"),
        (["watch", "999999999"], "No process"),
    ],
)
def test_bad_input_gets_one_sentence_and_status_2(words, complaint):
    done = fullbore(*words, "--json")
    record = json.loads(done.stdout)
    assert (done.returncode, done.stderr.count("\n"), record["status"]) == (2, 1, "failed")
    assert complaint in record["error"] == done.stderr.strip()
    assert record.keys() >= (TUNE_KEYS if words[0] == "tune" else RUN_KEYS)


@pytest.mark.parametrize("early", [[], ["--json"], ["--json", "--workers", "1", "--env", "A=b"]])
def test_a_program_needs_no_kind(early):
    assert fullbore("run", *early, "--", "echo", "--json").returncode == 0
    assert Recording(find_run("last")).header.spec["command"] == ["echo", "--json"]


def test_dashes_before_a_kind_still_name_the_kind():
    assert "No corpus" in fullbore("run", "--", "doc2vec").stderr


def test_input_and_output_that_the_program_would_not_get_are_warned_of(tmp_path):
    with open(tmp_path / "o.gz", "w") as file:
        command = [FULLBORE, "run", "--", "gzip", "-c"]
        told = subprocess.run(command, input=b"rows", stdout=file, stderr=subprocess.PIPE).stderr
    assert b"--stdin" in told
    assert b"--stdout" in told
    assert "Warning" not in fullbore("run", "--", "true", input="").stderr


@pytest.mark.parametrize("how", ["stop", signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_exits_with_130(how):
    command = [FULLBORE, "run", "command", "--json", "--", "sleep", "600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        [listed] = eventually(lambda: answer("runs", "--json")["runs"])
        assert listed["status"] == "running"
        if how == "stop":
            assert answer("stop", listed["id"], "--json")["status"] == "cancelled"
        else:
            process.send_signal(how)
        assert json.loads(process.stdout.read())["status"] == "cancelled"
    assert process.returncode == 130


def test_a_terminal_gets_a_bar_with_time_left_core_meters_and_a_summary():
    source = (
        "import time; from fullbore.core import progress\n"
        "print('[bold]plain'); progress.phase('work', total=30)\n"
        "for _ in range(30): time.sleep(0.05); progress.advance()"
    )
    screen, terminal = os.openpty()
    command, shown = [FULLBORE, "run", "command", "--", sys.executable, "-c", source], b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with open(screen, "rb", buffering=0) as reader, pytest.raises(OSError):
            while chunk := reader.read(4096):
                shown += chunk
    for words in ("━", " left", "core ", "[bold]plain", "Finished in", "Peak memory"):
        assert words in shown.decode()


def test_a_summary_prints_in_an_ascii_locale():
    sample = Path(__file__).parents[1] / "diagnosis" / "recorded" / "gil_loops.jsonl"
    done = fullbore("show", sample, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "gil: " in done.stdout) == (0, True)


def test_machine_reports_the_usable_cores():
    assert answer("machine", "--json")["usable_cores"] == usable_cores()
    assert "Usable cores" in fullbore("machine").stdout


def test_every_kind_has_help(capsys):
    for kind in kind_names():
        assert main(["tune", kind, "--help"]) == 0
        assert "--budget" in capsys.readouterr().out


def test_the_window_says_so_when_there_is_no_display():
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    done = fullbore(env={name: value for name, value in os.environ.items() if name not in names})
    assert (done.returncode, "no display" in done.stderr) == (2, True)
