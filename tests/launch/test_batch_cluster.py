"""Tuning unattended, inside a batch scheduler's allocation."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from real_jobs import eventually

from fullbore.core import control, job, usable_cores
from fullbore.core.machine import available_memory_bytes
from fullbore.core.machine.limits import allocation
from fullbore.core.runs.file import RunReader
from fullbore.core.runs.recording import Recording

SLURM = {"SLURM_JOB_ID": "7", "SLURM_CPUS_ON_NODE": "8"}


@pytest.mark.parametrize(
    ("variables", "cores", "mebibytes"),
    [
        (SLURM | {"SLURM_CPUS_PER_TASK": "4", "SLURM_MEM_PER_CPU": "100"}, 4, 400),
        (SLURM | {"SLURM_MEM_PER_NODE": "2048"}, 8, 2048),
        (SLURM | {"SLURM_MEM_PER_NODE": "0", "SLURM_CPUS_PER_TASK": "many"}, 8, None),
        ({"PBS_JOBID": "7.head", "NCPUS": "3"}, 3, None),
        ({"LSB_JOBID": "7", "LSB_DJOB_NUMPROC": "5"}, 5, None),
        ({"SGE_ROOT": "/opt/sge", "NSLOTS": "6"}, 6, None),
        ({"NCPUS": "3", "SLURM_MEM_PER_NODE": "2048"}, None, None),
    ],
)
def test_an_allocation_is_read_from_its_schedulers_variables(variables, cores, mebibytes):
    assert allocation(variables) == (cores, mebibytes and mebibytes * 2**20)


def test_an_allocation_limits_cores_and_memory_but_never_raises_them(monkeypatch):
    cores = usable_cores()
    for name, value in (SLURM | {"SLURM_CPUS_ON_NODE": "9999", "SLURM_MEM_PER_NODE": "1"}).items():
        monkeypatch.setenv(name, value)
    assert (usable_cores(), available_memory_bytes()) == (cores, 0)


@pytest.mark.skipif(usable_cores() < 2, reason="needs a core outside the allocation")
def test_a_sweep_keeps_to_cores_that_nothing_enforces(monkeypatch):
    for name, value in (SLURM | {"SLURM_CPUS_PER_TASK": "1"}).items():
        monkeypatch.setenv(name, value)
    result = control.tune(job("command", "sleep", "0.1", workers_env="N"))  # waiting invites more workers
    assert ({trial.workers for trial in result.trials}, result.usable_cores) == ({1}, 1)


def test_sigterm_to_every_process_closes_the_run_and_blames_no_count(home):
    program = ["sh", "-c", 'test "$0" = 1 || { echo waiting; exec sleep 600; }', "{workers}"]
    command = [Path(sys.executable).with_name("fullbore"), "tune", "command", "--workers", "1,2", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--", *program], env=os.environ | SLURM, text=True, **pipes) as batch:
        [run_file] = eventually(
            lambda: [f for f in home.glob("runs/*.jsonl") if '["waiting"]' in f.read_text()]
        )
        for process in [*reversed(psutil.Process(batch.pid).children(recursive=True)), batch]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()  # the job first, which is the worst order
            time.sleep(0.01)
        output, progress = batch.communicate()
    assert batch.returncode == 130
    assert [trial["status"] for trial in json.loads(output)["trials"]] == ["finished", "cancelled"]
    assert RunReader(run_file).ending().status == "cancelled"
    eventually(lambda: not Recording(run_file).is_live())
    assert list(run_file.parent.glob("*.work")) == []
    assert "1 worker" in progress
    assert not {"\x1b", "\r"} & set(progress)
