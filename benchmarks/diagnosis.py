"""The diagnosis on the ordinary scripts in `planted/`, each with one cause planted in it, or none.

Each script goes through `command`: tuned at 1 and 2 workers within a budget of 16 s, and run once with 2.
The score is whether the sweep's first finding is the planted cause. A single run cannot show `contention`,
so its score is given beside the target. The scripts are sized for two cores, so the benchmark confines
itself to two. A quota or a memory limit is set in a cgroup of its own, which needs root.

Usage: python benchmarks/diagnosis.py [--score] [SCRIPT...]
`--score` diagnoses the run files of the last measurement again, and runs nothing.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measuring import DATA, Targets

from fullbore.core import read_run
from fullbore.core.machine.cgroups import locate_process

PLANTED = Path(__file__).parent / "planted"
KEPT = DATA / "diagnosis"
FULLBORE = str(Path(sys.executable).with_name("fullbore"))
WAYS = {"tune": ["--workers", "1,2", "--budget", "16"], "run": ["--workers", "2"]}


@contextlib.contextmanager
def conditions(settings: dict[str, Any]) -> Iterator[list[str]]:
    """Set up what a script's entry asks for, and yield the words that start a command under it."""
    with contextlib.ExitStack() as cleanup:
        for _ in range(settings.get("other_busy_cores", 0)):
            other = cleanup.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            cleanup.callback(other.kill)
        own = locate_process()
        if quota := settings.get("quota_cores"):
            parent, limits = (
                own.cpu[0],
                {"cpu.max": round(quota * 1e5), "cpu.cfs_quota_us": round(quota * 1e5)},
            )
        elif megabytes := settings.get("memory_limit_mb"):
            parent, limits = (
                own.memory[0],
                dict.fromkeys(("memory.max", "memory.limit_in_bytes"), megabytes << 20),
            )
        else:
            yield []
            return
        group = parent / f"fullbore-benchmark-{os.getpid()}"
        group.mkdir()
        cleanup.callback(group.rmdir)
        next(group / name for name in limits if (group / name).exists()).write_text(str(max(limits.values())))
        yield ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(group / "cgroup.procs")]


def measure(name: str, settings: dict[str, Any]) -> None:
    program = [sys.executable, str(PLANTED / f"{name}.py"), "{workers}"]
    with conditions(settings) as confined:
        for way, flags in WAYS.items():
            subprocess.run([FULLBORE, way, "command", *flags, "--", *confined, *program], capture_output=True)
            shutil.copy(str(read_run("last").run_file), KEPT / f"{name}.{way}.jsonl")


def first_cause(name: str, way: str) -> str:
    return next((finding.cause for finding in read_run(KEPT / f"{name}.{way}.jsonl").findings), "none")


def print_confusion(pairs: list[tuple[str, str]]) -> None:
    print("\n| Planted | Scripts | First finding |\n|---|---|---|")
    for planted in sorted({cause for cause, _ in pairs}):
        found = Counter(first for cause, first in pairs if cause == planted)
        print(
            f"| `{planted}` | {found.total()} | {', '.join(f'`{c}` {n}' for c, n in found.most_common())} |"
        )


def main(*words: str) -> None:
    scripts = tomllib.loads((PLANTED / "causes.toml").read_text())
    names = [word for word in words if word in scripts] or list(scripts)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    os.environ["FULLBORE_HOME"] = str(KEPT / "home")
    KEPT.mkdir(parents=True, exist_ok=True)
    for name in names:
        if "--score" not in words:
            measure(name, scripts[name])
        found = "  ".join(f"{way}: {first_cause(name, way):<15}" for way in WAYS)
        print(f"{name:<24} planted: {scripts[name]['cause']:<15} {found}", flush=True)

    pairs = {way: [(scripts[name]["cause"], first_cause(name, way)) for name in names] for way in WAYS}
    right = {way: 100 * sum(a == b for a, b in own) / len(own) for way, own in pairs.items()}
    accused = sum(a == "scales" and b not in ("scales", "unknown") for own in pairs.values() for a, b in own)
    targets = Targets()
    targets.at_least(f"First finding right, of {len(names)} sweeps", right["tune"], 90, "%")
    targets.figure("First finding right, of as many single runs", right["run"], "%")
    targets.at_most("Healthy scripts accused, in sweeps and in single runs", accused, 0, "")
    print_confusion(pairs["tune"])
    targets.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
