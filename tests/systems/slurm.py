"""Run the batch scripts of docs/servers.md on a real one-node Slurm: a sweep, the time limit, and a resume.

Usage: sudo python tests/systems/slurm.py

It needs Debian's slurmctld, slurmd and slurm-client, and takes about three minutes. The daemons run in
namespaces of their own, where there is only loopback, no cgroup and no other process, and they end with it.
"""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONFIGURATION = """
ClusterName=test
SlurmctldHost={node}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MpiDefault=none
MailProg=/bin/true
SlurmdTimeout=0
MessageTimeout=100
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
NodeName={node} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=all Nodes={node} Default=YES State=UP
"""
# The first trial is quick. The others wait until the script has seen the time limit strike.
SLOW = "if [ -e began ]; then until [ -e struck ]; do sleep 1; done; fi; touch began; sleep 1 # $0"


def submit(script, minutes):
    """The job's final state. The flags take the place of the script's own, which ask for a larger node."""
    flags = ["--parsable", "--wait", "--cpus-per-task=2", "--mem=2G", f"--time={minutes}", "--output=log"]
    number = subprocess.run(
        ["sbatch", *flags], input=script, text=True, stdout=subprocess.PIPE
    ).stdout.strip()
    state = re.search(
        r"JobState=(\w+)", subprocess.check_output(["scontrol", "show", "job", number], text=True)
    )
    while subprocess.check_output(["squeue", "--noheader"]):
        time.sleep(1)
    print(f"Job {number}: {state[1]}\n{Path('log').read_text()}", flush=True)
    return state[1]


def last_run():
    home = {"FULLBORE_HOME": f"{os.getcwd()}/fullbore"}
    return json.loads(subprocess.check_output(["fullbore", "show", "last", "--json"], env=os.environ | home))


def check():
    first, later = re.findall(
        r"```sh\n(#!/bin/bash.*?)```", (ROOT / "docs/servers.md").read_text(), re.DOTALL
    )
    lines = (" ".join(f"w{line * word % 997}" for word in range(1, 40)) for line in range(5000))
    Path("corpus.txt").write_text("\n".join(lines))
    assert submit(first, 30) == "COMPLETED"
    result = json.loads(Path("tuning.json").read_text())
    assert (result["status"], result["machine"]["memory_limit_bytes"]) == ("finished", 2 << 30)
    assert result["recommended_workers"] in (1, 2) and Path("tuning.html").stat().st_size

    slow = f"command --workers 1,2 --json -- sh -c {shlex.quote(SLOW)} {{workers}} >"
    assert submit(re.sub("doc2vec .* >", slow, first), 1) in ("TIMEOUT", "COMPLETING")
    cut = last_run()
    assert [cut["status"], *(trial["status"] for trial in cut["trials"])] == [
        "cancelled",
        "finished",
        "cancelled",
    ]
    assert json.loads(Path("tuning.json").read_text())["status"] == "cancelled"

    Path("struck").touch()
    assert submit(later, 30) == "COMPLETED"
    whole = last_run()
    assert (whole["id"], whole["status"], whole["complete"]) == (cut["id"], "finished", True)
    assert whole["trials"][0]["wall_s"] == cut["trials"][0]["wall_s"]
    print("All checks passed")


def main():
    if os.getpid() != 1:
        namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        os.execvp("unshare", ["unshare", *namespaces, sys.executable, os.path.abspath(__file__)])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # With 127.0.0.1 alone, glibc takes the machine to have no IPv4, and Slurm can resolve no address.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/sys/fs/cgroup"], check=True)
    os.chdir(folder := tempfile.mkdtemp(prefix="fullbore-slurm-"))
    print(f"Logs and results are in {folder}", flush=True)
    Path("slurm.conf").write_text(
        CONFIGURATION.format(node=socket.gethostname().split(".")[0], folder=folder)
    )
    Path("cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # slurmd loads one, though nothing uses it
    path = f"{Path(sys.executable).parent}:/usr/sbin:{os.environ['PATH']}"
    os.environ |= {"SLURM_CONF": f"{folder}/slurm.conf", "SCRATCH": folder, "PATH": path}
    for daemon in ("slurmctld", "slurmd"):
        subprocess.run([daemon], check=True)
    check()


if __name__ == "__main__":
    main()
