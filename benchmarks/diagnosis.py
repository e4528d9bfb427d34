"""The diagnosis on a folder of programs whose causes and places were written down beforehand.

`stock/` holds programs on third-party software, and `planted/` plain scripts with one cause planted in each.
They are sized for two cores, so the benchmark confines itself to two. Those in `stock/` need an interpreter
with scikit-learn, pandas, pyarrow, polars, dask, DuckDB, spaCy, gensim, numba, torch, LightGBM, faiss and
networkx, and the programs make, bzip2, xz, pigz and zstd. It need not have Fullbore.

A folder's `make_data.py`, if it has one, is run once, in the folder that the programs then run in. Its
`expected.toml` has a table for each program:

    cause      what the first finding should be; `scales` for a healthy program
    place      a piece of the guilty source line, or a list of them; or else
    process    the name of the guilty process, for other languages
    command    a shell line with {python}, {folder}, {data} and {workers}; by default NAME.py {workers}
    tune       true to score a sweep over 1 and 2 workers, and not one run with 2
    other_busy_cores, quota_cores, memory_limit_mb    conditions to run under; the last two need root
"""

import argparse
import contextlib
import linecache
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import DATA, Targets

from fullbore.core import read_run
from fullbore.core.diagnosis.activity import Activity
from fullbore.core.diagnosis.ceiling import Forecast
from fullbore.core.machine.cgroups import locate_process
from fullbore.core.results.result import read_recording
from fullbore.core.runs.events import Finding

FULLBORE = str(Path(sys.executable).with_name("fullbore"))
CONDITIONS = {"other_busy_cores", "quota_cores", "memory_limit_mb"}
WAYS = {
    "run": ["run", "command", "--workers", "2"],
    "tune": ["tune", "command", "--workers", "1,2", "--budget", "16"],
    "one-core": ["run", "command", "--workers", "2"],
}


@dataclass
class Program:
    name: str
    folder: Path
    expected: dict[str, Any]

    def kept(self, way: str) -> Path:
        return data_of(self.folder) / "runs" / f"{self.name}.{way}.jsonl"

    def command(self, python: str) -> list[str]:
        line = self.expected.get("command", f"{{python}} {{folder}}/{self.name}.py {{workers}}")
        for name, value in {"python": python, "folder": self.folder, "data": data_of(self.folder)}.items():
            line = line.replace(f"{{{name}}}", shlex.quote(str(value)))
        return ["sh", "-c", line] if "command" in self.expected else shlex.split(line)

    def record(self, way: str, python: str, core: int) -> None:
        data = data_of(self.folder)
        home = data / f"home-{os.getpid()}"
        pinned = ["taskset", "-c", str(core)] if way == "one-core" else []
        with conditions(self.expected) as confined:
            words = [*pinned, FULLBORE, *WAYS[way], "--", *confined, *self.command(python)]
            subprocess.run(
                words, cwd=data, env=os.environ | {"FULLBORE_HOME": str(home)}, capture_output=True
            )
        shutil.move(next(home.rglob("*.jsonl")), self.kept(way))
        shutil.rmtree(home)

    def has_right_place(self, first: Finding) -> bool:
        if not first.where:
            return False
        place, pieces = first.where[0], self.expected.get("place", [])
        if "process" in self.expected:
            return self.expected["process"] in place.process
        line = linecache.getline(str(self.folder / Path(place.file or "").name), place.line or 0)
        return any(piece in line for piece in ([pieces] if isinstance(pieces, str) else pieces))


def data_of(folder: Path) -> Path:
    return DATA / "diagnosis" / folder.name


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


def prepare(folder: Path, python: str) -> None:
    data = data_of(folder)
    if not (data / "runs").exists():
        data.mkdir(parents=True, exist_ok=True)
        if (folder / "make_data.py").exists():
            subprocess.run([python, folder / "make_data.py"], cwd=data, check=True)
        (data / "runs").mkdir()


def score_findings(ways: list[tuple[Program, str]], targets: Targets) -> None:
    causes, places, accused = [], [], 0
    for program, way in ways:
        result, expected = read_run(program.kept(way)), program.expected
        first = next(iter(result.findings), Finding(cause=result.status, message="", evidence={}, advice=""))
        causes.append((expected["cause"], first.cause))
        misses = [] if first.cause == expected["cause"] else [f"NOT {expected['cause']}"]
        if expected["cause"] == "scales":
            accused += any(found.cause not in ("scales", "unknown") for found in result.findings)
        elif "place" in expected or "process" in expected:
            is_right = program.has_right_place(first)
            places += [is_right] if "place" in expected else []
            misses += [] if is_right else ["WRONG PLACE"]
        found = ", ".join(each.cause for each in result.findings)
        print(f"{program.name:<28} {found:<24} {' '.join(misses):<12} {first.message}")
    right = sum(expected == first for expected, first in causes)
    targets.at_least(f"First cause right, {right} of {len(causes)}", 100 * right / len(causes), 85, "%")
    if places:
        what = f"First place right, {sum(places)} of {len(places)} unhealthy Python programs"
        targets.at_least(what, 100 * sum(places) / len(places), 90, "%")
    targets.at_most("Healthy programs with any finding against them", accused, 0, "")
    print("\n| Expected | Programs | First finding |\n|---|---|---|")
    for cause in sorted({expected for expected, _ in causes}):
        firsts = Counter(first for expected, first in causes if expected == cause)
        print(
            f"| `{cause}` | {firsts.total()} | {', '.join(f'`{c}` {n}' for c, n in firsts.most_common())} |"
        )


def score_forecasts(programs: list[Program], targets: Targets) -> None:
    """Two workers on one core, against the same on two. Both are taken past the start-up."""
    close = []
    for program in programs:
        on_one, on_two = (read_recording(program.kept(way)) for way in ("one-core", "run"))
        forecast = Forecast(Activity(on_one.trials[0], on_one.header.machine)).busy_cores(2)
        measured = Activity(on_two.trials[0], on_two.header.machine).busy_cores
        close.append(abs(forecast - measured) <= 0.15 * measured)
        print(f"{program.name:<28} forecast {forecast:.2f}  measured {measured:.2f}", "OFF" * (not close[-1]))
    what = f"Forecasts of busy cores on two within 15%, {sum(close)} of {len(close)}"
    targets.at_least(what, 100 * sum(close) / len(close), 80, "%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these programs")
    parser.add_argument("--python", default=sys.executable, help="the programs' interpreter")
    parser.add_argument("--prepare", action="store_true", help="only make the data")
    parser.add_argument("--score", action="store_true", help="diagnose the kept runs again, and run nothing")
    parser.add_argument("--missing", action="store_true", help="run only what has no kept run")
    parser.add_argument("--tune", action="store_true", help="sweep every program")
    parser.add_argument("--forecast", action="store_true", help="score the forecast from a run on one core")
    options = parser.parse_intermixed_args()
    folder = options.folder.resolve()
    prepare(folder, options.python)
    if options.prepare:
        return
    table = tomllib.loads((folder / "expected.toml").read_text())
    programs = [Program(name, folder, table[name]) for name in options.names or table]
    if options.forecast:
        programs = [each for each in programs if not (CONDITIONS | {"tune"}) & each.expected.keys()]
        ways = [(each, way) for each in programs for way in ("one-core", "run")]
    else:
        ways = [(each, "tune" if options.tune or each.expected.get("tune") else "run") for each in programs]
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    for program, way in ways:
        if not (options.score or (options.missing and program.kept(way).exists())):
            program.record(way, options.python, cores[0])
    targets = Targets()
    if options.forecast:
        score_forecasts(programs, targets)
    else:
        score_findings(ways, targets)
    targets.finish()


if __name__ == "__main__":
    main()
