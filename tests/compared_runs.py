"""Run files with known figures, for the tests of comparisons, reports and exports."""

import json

import msgspec
import simulated_runs as simulated

from fullbore.core.results.comparison import distinct_runs
from fullbore.core.results.result import read_recording
from fullbore.core.runs import events as e

HOSTILE = "<img src=x onerror=alert(1)> & [bold]\"'</pre></svg>"


def run(
    folder,
    *,
    seconds=8,
    items=8000,
    unit="words",
    phase="training",
    busy=1.0,
    workers=2,
    memory=10**8,
    basis="pss",
    status="finished",
    events=(),
    on=None,
    spec=None,
    header=None,
    load=None,
):
    """A run that works evenly for `seconds`. `events` are added at its end, and `load` replaces readings."""
    on = on or simulated.machine()
    threads = [simulated.thread(101 + n, busy / workers) for n in range(workers)]
    sample = simulated.sample(threads, cores=on.usable_cores, memory_bytes=memory) | (load or {})
    failure = e.Failure(cause="error", message="It broke.") if status == "failed" else None
    started, began, *samples, ended = simulated.trial(
        [sample] * round(4 * seconds),
        workers=workers,
        items_per_s=items / seconds,
        status=status,
        failure=failure,
    )
    started.memory_basis, began.name, began.unit = basis, phase, unit
    added = [msgspec.structs.replace(event, t=event.t or ended.t) for event in events]
    spec = {"kind": "doc2vec", "corpus": ["reviews.txt"], **(spec or {})}
    if spec["kind"] != "doc2vec":
        del spec["corpus"]
    path = simulated.run_file(
        folder, [started, began, *samples, *added, ended], on=on, spec=spec, status=status
    )
    return amended(path, header, failure)


def sweep(folder, speeds, *, on=None, header=None, **options):
    return amended(simulated.busy_sweep(folder, on or simulated.machine(4), speeds, **options), header)


def amended(path, header=None, failure=None):
    """These files stand in for measured runs, unless `header` says that they are simulated."""
    first, *lines, last = path.read_text().splitlines()
    first = json.loads(first) | {"id": path.stem, "simulated": False} | (header or {})
    last = json.loads(last) | {"failure": msgspec.to_builtins(failure)}
    path.write_text("\n".join([json.dumps(first), *lines, json.dumps(last), ""]))
    return path


def server(cores=24):
    return msgspec.structs.replace(simulated.machine(cores), hostname="server", processor="A larger one")


def quality(**scores):
    return e.Detailed(facts={"quality": scores})


def read_recordings(paths):
    return [read_recording(path) for path in distinct_runs(paths)]
