"""Machines, trials and run files that never ran, for code that only reads events."""

import re
import zlib

import msgspec

from fullbore.core.machine.description import Machine
from fullbore.core.runs import events as e

WITHOUT_GIL = "running without the GIL"


def machine(cores=2, *, physical=None, memory_bytes=16 * 10**9, **fields):
    return Machine(
        hostname="simulated",
        system="simulated",
        processor=None,
        python="3.11",
        logical_cores=cores,
        physical_cores=physical or cores,
        allowed_cores=tuple(range(cores)),
        quota_cores=None,
        usable_cores=cores,
        memory_bytes=memory_bytes,
        memory_limit_bytes=memory_bytes,
        **fields,
    )


def thread(tid, running, *, queued=0.0, pid=100, state="R", switches=5.0, blocked_on=None):
    return e.ThreadSample(pid, tid, state, running, queued, switches, blocked_on)


def sample(threads, *, cores=2, **fields):
    """The fields of a sample in which `threads` do all the work."""
    busy = sum(each.running_share for each in threads)
    load = [round(100 * min(1, max(0, busy - core))) for core in range(cores)]
    return {
        "threads": threads,
        "thread_count": len(threads),
        "processes": len({each.pid for each in threads}) or 1,
        "busy_cores": busy,
        "core_load": load,
        "job_load": load,
        "memory_bytes": 10**8,
    } | fields


def trial(samples, *, workers=2, items_per_s=0, status="finished", value=None, total=None, **ending):
    """The events of a trial with a sample every quarter second, timed from 0."""
    events = [
        e.TrialStarted(workers=workers, pid=100, value=value),
        e.PhaseBegan(name="running", total=total),
    ]
    t = cpu_s = 0.0
    for fields in samples:
        t, cpu_s = t + 0.25, cpu_s + 0.25 * fields["busy_cores"]
        events.append(e.Sample(t=t, interval_s=0.25, cpu_s=cpu_s, items=round(items_per_s * t), **fields))
    if status != "running":
        peak = max((fields["memory_bytes"] or 0 for fields in samples), default=None)
        ending = {"cpu_s": cpu_s, "items": round(items_per_s * t), "peak_memory_bytes": peak} | ending
        events.append(e.TrialEnded(t=t, status=status, **ending))
    return events


def run_file(folder, *trials, on=None, sweep=None, spec=None, status="finished", **fields):
    header = e.Header(
        id="simulated",
        created="2026-01-01T00:00:00+00:00",
        folder=".",
        supervisor_pid=1,
        spec=spec or {"kind": "command", "command": ["simulated", "{workers}"]},
        sweep=sweep,
        machine=on or machine(),
        **fields,
    )
    lines, offset_s = [header], 0.0
    for number, events in enumerate(trials):
        lines += [msgspec.structs.replace(event, t=event.t + offset_s, trial=number) for event in events]
        offset_s = lines[-1].t
    lines.append(e.RunEnded(t=offset_s, status=status))
    path = folder / f"simulated-{len(list(folder.glob('simulated-*')))}.jsonl"
    path.write_bytes(b"".join(msgspec.json.encode(line) + b"\n" for line in lines))
    return path


def busy_sweep(folder, on, speeds, **options):
    """A sweep whose workers are always busy, with three trials at each count in `speeds`."""
    cores = on.usable_cores
    trials = [
        trial(
            [
                sample(
                    [thread(101 + i, min(1, cores / n), queued=max(0, 1 - cores / n)) for i in range(n)],
                    cores=cores,
                )
            ]
            * 8,
            workers=n,
            items_per_s=speed * jitter,
        )
        for jitter in (1, 0.99, 1.01)
        for n, speed in speeds.items()
    ]
    return run_file(folder, *trials, on=on, sweep=e.Sweep(workers=tuple(speeds)), **options)


def stacks(t, pid, *threads, runnable=None):
    """A snapshot, of threads given as (tid, is it active, "file:line:function", ...), the outermost first.

    A file that is not absolute is a library's. An active thread holds the GIL, unless it is `WITHOUT_GIL`.
    """
    event = e.StacksSeen(t=t, pid=pid, threads=[], runnable=runnable, frames={}, stacks={})
    for tid, active, *calls in threads:
        for call in calls:
            file, line, function = call.rsplit(":", 2)
            library = None if re.match(r"/|\w:", file) else file.split("/")[0].removesuffix(".py")
            event.frames[zlib.crc32(call.encode())] = e.Frame(file, int(line), function, library)
        number = zlib.crc32(" ".join(calls).encode())
        event.stacks[number] = tuple(zlib.crc32(call.encode()) for call in calls)
        event.threads.append((tid, number, bool(active), active is True))
    return event


def staged_run(folder, *, cores=2, script="/work/job.py", **fields):
    """2 s of `parse`, 4 s of a healthy pool, 1 s of a straggler, and 0.25 s asleep."""
    workers = range(200, 200 + cores)
    samples = [sample([thread(100, 1)], cores=cores)] * 8
    samples += [sample([thread(pid, 1, pid=pid) for pid in workers], cores=cores)] * 16
    samples += [sample([thread(200, 1, pid=200)], cores=cores)] * 4 + [sample([], cores=cores)]
    processes = {100: e.Process("job.py", None, True)}
    processes |= {pid: e.Process("job.py worker", 100, True) for pid in workers}
    pool = f"{script}:9:<module>", "multiprocessing/pool.py:367:map", "threading.py:327:wait"
    seen = [
        e.Named(t=0.1, processes=processes),
        e.SourceQuoted(t=0.1, file=script, first_line=1, lines=STAGED_SOURCE),
        stacks(
            1, 100, (100, True, f"{script}:8:<module>", f"{script}:2:parse", "json/__init__.py:346:loads")
        ),
        stacks(2.1, 100, (100, False, *pool)),
        *(stacks(t, pid, (pid, True, f"{script}:4:healthy")) for t in (2.5, 4, 5.9) for pid in workers),
        stacks(6.1, 200, (200, True, f"{script}:6:straggle")),
        stacks(6.9, 200, (200, True, f"{script}:6:straggle")),
        e.Named(t=7, ended=list(workers)),
        stacks(7.2, 100, (100, False, f"{script}:10:<module>")),
    ]
    events = sorted(trial(samples, workers=cores) + seen, key=lambda event: event.t)
    return run_file(folder, events, on=machine(cores), **fields)


STAGED_SOURCE = [
    "def parse(text):",
    "    return json.loads(text)  # <b>slow</b> [red]",
    "def healthy(row):",
    "    return hash(row)",
    "def straggle(row):",
    "    return sorted(row)",
    "",
    "rows = parse(text)",
    "pool.map(healthy, rows); pool.map(straggle, rows)",
    "time.sleep(0.25)",
]
