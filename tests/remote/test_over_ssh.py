"""Runs through a real sshd. The far machine is this one, with a home and a history of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from real_jobs import eventually, is_gone, script

from fullbore.core import FullboreError, control, job, read_run, run, start, usable_cores
from fullbore.core.cli.main import main
from fullbore.core.jobs.sweep_options import sweep_options_from
from fullbore.core.results.history import list_runs
from fullbore.core.runs.recording import Recording

CHATTER = """
    import itertools, os, sys, time
    for number in itertools.count():
        print(number)
        time.sleep(0.02)
        if os.path.exists(sys.argv[1]):
            break
"""


def recorded(path):
    recording = Recording(Path(path))
    recording.refresh()
    return recording


def log_of(path):
    return [line for trial in recorded(path).trials for line in trial.log]


def events_of(path):
    return Path(path).read_bytes().partition(b"\n")[2]


def relay_of(handle):
    for child in psutil.Process().children():
        if not is_gone(child.pid) and str(handle.run_file) in [file.path for file in child.open_files()]:
            return child


@pytest.fixture
def chatter(far, tmp_path):
    """A far run that prints until a file appears, that file, and the far run file."""
    handle = start(script(CHATTER, tmp_path / "enough"), host="far")
    eventually(lambda: log_of(handle.run_file))
    return handle, tmp_path / "enough", far.runs / handle.run_file.name


def test_a_far_run_gets_its_arguments_as_typed_and_joins_the_history(far, capfd):
    far.install(f"printf 'a login script talks'; {far.real}")
    (far.home / "my project").mkdir()
    words = ["two words", "$(touch x)", "'\"\\", "*", "~", "", "é\n;", "-x"]
    source = "import json, os, sys; print(json.dumps([os.getcwd(), *sys.argv[1:]]))"
    command = ["run", "command", "--host", "behind-jump:my project", "--json", "--", sys.executable, "-c"]
    assert main([*command, source, *words]) == 0
    result = json.loads(capfd.readouterr().out)
    assert json.loads(*log_of(result["run_file"])) == [str(far.home / "my project"), *words]
    assert [(entry.id, entry.status) for entry in list_runs()] == [(result["id"], "finished")]
    assert Recording(Path(result["run_file"])).header.host == "behind-jump:my project"
    assert events_of(result["run_file"]) == events_of(far.runs / f"{result['id']}.jsonl")
    assert Path(result["run_file"]).stat().st_mode & 0o077 == 0


def test_a_far_run_has_stacks_and_never_becomes_the_master_of_the_users_sessions(far, tmp_path):
    config = far.folder / "config"
    before = config.read_text()
    with tempfile.TemporaryDirectory() as sockets:  # a socket's path must be short
        try:
            config.write_text(f"{before}ControlMaster auto\nControlPath {sockets}/master\n")
            handle = start(script("import time\ndef nap(): time.sleep(600)\nnap()"), host="far")
            eventually(lambda: '"nap"' in handle.run_file.read_text())
            eventually(lambda: len(recorded(handle.run_file).trials[0].samples) >= 3)
            masters = os.listdir(sockets)
        finally:
            config.write_text(before)
        assert (handle.stop().places[0].function, masters) == ("nap", [])


def test_paths_name_files_there(far, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "only-here.txt").write_text("some words\n")
    with pytest.raises(FullboreError, match=f"On far: .*{far.home}/only-here.txt") as refusal:
        start(job("word2vec", "~/only-here.txt"), host="far")
    assert refusal.value.field == "corpus"
    assert not list_runs()


def test_the_machine_is_described_within_its_own_limits(far, capfd):
    far.install(f"export SLURM_JOB_ID=1 SLURM_CPUS_PER_TASK=1 SLURM_MEM_PER_NODE=100; {far.real}")
    assert main(["machine", "--host", "far", "--json"]) == 0
    machine = json.loads(capfd.readouterr().out)
    assert (machine["usable_cores"], machine["memory_limit_bytes"]) == (1, 100 * 2**20)
    assert control.machine_of(None).usable_cores == usable_cores()


def test_a_far_sweep_is_stopped_and_resumed_there(far, tmp_path):
    # One worker is slow and two are quick, but they hang until a file appears.
    source = 'if [ "$0" = 1 ]; then sleep 1; else until [ -e "$1" ]; do echo hung; sleep 1; done; fi'
    spec = job("command", "sh", "-c", source, "{workers}", tmp_path / "go")
    handle = control.start_sweep(spec, sweep_options_from({"counts": [1, 2]}), host="far")
    eventually(lambda: log_of(handle.run_file))
    assert handle.stop().status == "cancelled"
    (tmp_path / "go").touch()
    result = control.resume(handle.run_file).wait()
    assert (result.status, result.recommended_workers) == ("finished", 2)
    assert [trial.status for trial in result.trials[:3]] == ["finished", "cancelled", "finished"]
    assert events_of(handle.run_file) == events_of(far.runs / handle.run_file.name)


def test_a_cut_connection_loses_and_doubles_nothing(far, chatter):
    handle, enough, original = chatter
    for is_last in (False, True):
        far.wire.cut()
        assert "goes on there" in eventually(lambda: control.link_problem(Recording(handle.run_file)))
        eventually(lambda: len(log_of(original)) > len(log_of(handle.run_file)))
        if is_last:
            enough.touch()
            eventually(lambda: read_run(original).status == "finished")
        assert read_run(handle.run_file).status == "running"
        far.wire.mend()
        eventually(lambda: not control.link_problem(Recording(handle.run_file)))
    assert handle.wait().status == "finished"
    assert events_of(handle.run_file) == events_of(original)
    assert log_of(handle.run_file) == [str(number) for number in range(len(log_of(original)))]


def test_a_stop_waits_for_the_connection_and_says_so(far, chatter, monkeypatch):
    handle, _, original = chatter
    monkeypatch.setattr(control.handle, "STOP_PATIENCE_S", 0.1)
    far.wire.cut()
    with pytest.raises(FullboreError, match="as soon as it can be reached"):
        handle.stop()
    far.wire.mend()
    assert handle.wait().status == read_run(original).status == "cancelled"
    assert is_gone(recorded(original).trials[0].started.pid)


@pytest.mark.parametrize("then", ["resume", "stop"])
def test_a_run_is_picked_up_after_this_machine_went_down(chatter, then):
    handle, enough, original = chatter
    relay_of(handle).kill()
    assert handle.wait().status == "interrupted"
    os.truncate(handle.run_file, handle.run_file.stat().st_size - 7)
    assert read_run(original).status == "running"
    if then == "resume":
        again = control.resume(handle.run_file)
        enough.touch()
        assert again.wait().status == "finished"
    else:
        assert control.RunHandle(handle.run_file).stop().status == "cancelled"
    assert events_of(handle.run_file) == events_of(original)


def test_a_far_supervisor_that_dies_shows_as_interrupted(chatter):
    handle, _, original = chatter
    os.kill(Recording(original).header.supervisor_pid, signal.SIGKILL)
    assert handle.wait().status == "interrupted"
    assert events_of(handle.run_file) == events_of(original)


def test_the_host_in_someone_elses_run_file_is_never_contacted(far, tmp_path):
    result = run(job("command", "true"), host="far")
    foreign = Path(shutil.copy(result.run_file, tmp_path))
    os.truncate(foreign, foreign.stat().st_size - 7)
    log_before = (far.folder / "sshd.log").read_text().count("Accepted")
    assert control.RunHandle(foreign).stop().status == "interrupted"
    with pytest.raises(FullboreError, match="not started from here"):
        control.resume(foreign)
    assert (far.folder / "sshd.log").read_text().count("Accepted") == log_before


def test_a_home_that_both_machines_share_keeps_one_run_file(far, home):
    far.install(f"export FULLBORE_HOME={home}; {far.real}")
    result = run(job("command", "echo", "once"), host="far")
    assert (result.status, log_of(result.run_file), len(list_runs())) == ("finished", ["once"], 1)


@pytest.mark.parametrize(
    ("host", "complaint"),
    [
        ("closed", "Cannot reach closed: .*refused"),
        ("silent", "Cannot reach silent: .*timed out"),
        ("locked", "refused your key.*ssh-copy-id locked"),
        ("changed", "host key of changed has changed"),
        ("unknown", "not known yet: run `ssh unknown`"),
        ("far:2222", "Cannot work in the folder 2222.*A port goes"),
    ],
)
def test_a_host_that_cannot_be_used_is_explained(far, host, complaint):
    with pytest.raises(FullboreError, match=complaint) as refusal:
        start(job("command", "true"), host=host)
    assert refusal.value.field == "host"
    assert not list_runs()


@pytest.mark.parametrize(
    ("program", "complaint"),
    [
        ("echo \"No such command 'far-end'.\" >&2; exit 2", "does not work with this one.*No such command"),
        ("""echo 'fullbore-far-end {"release":"9.0","link_version":2,"run_format":1}'; cat""", "is 9.0"),
        ("""echo 'fullbore-far-end {"release":"9.1","link_version":1,"run_format":9}'; cat""", "is 9.1"),
    ],
)
def test_another_release_is_refused_with_the_command_that_replaces_it(far, program, complaint):
    far.install(program)
    with pytest.raises(FullboreError, match=f"{complaint}.*pip install"):
        control.machine_of("far")


def test_the_command_for_a_missing_install_carries_the_source_there(far, tmp_path):
    far.program.unlink()
    with pytest.raises(FullboreError, match="not installed on far") as refusal:
        control.machine_of("far")
    # Only venv and pip are stood in for, as they would fetch every dependency again.
    pip = far.home / ".fullbore-venv" / "bin" / "pip"
    pip.parent.mkdir(parents=True)
    pip.write_text(
        f'#!/bin/sh\ncp "$2/pyproject.toml" "$2/core/control/__init__.py" {tmp_path}; rm -r "$PWD"\n'
    )
    pip.chmod(0o755)
    command = re.sub("python3 -m venv", "test -d", str(refusal.value).partition("run: ")[2])
    subprocess.run(command, shell=True, check=True)
    assert (tmp_path / "__init__.py").read_text() == Path(control.__file__).read_text()
