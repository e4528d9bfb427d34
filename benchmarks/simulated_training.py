"""A made-up training run of any length on any number of cores, at the size and pace of the real sampler.

    python benchmarks/simulated_training.py run.jsonl --cores 128 --seconds 43200

One thread builds the vocabulary, then every core trains, with a pause for each checkpoint, and the workers
run out of work one by one. Its header says that it is simulated, so the window labels it as such.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from fullbore.core.machine.description import Machine
from fullbore.core.monitor import sampler
from fullbore.core.runs import events as e

PID = 412_345
WORDS_PER_CORE_S = 900_000
CHECKPOINTS = 5


def header(cores: int) -> e.Header:
    physical = cores // 2 if cores > 8 else cores
    machine = Machine(
        hostname="example",
        system="Linux",
        processor=None,
        python="3.12",
        logical_cores=cores,
        physical_cores=physical,
        allowed_cores=tuple(range(cores)),
        first_siblings=tuple(core % physical for core in range(cores)),
        quota_cores=None,
        usable_cores=cores,
        memory_bytes=4 * 10**9 * cores,
        memory_limit_bytes=4 * 10**9 * cores,
    )
    return e.Header(
        id=f"simulated-{cores}-cores",
        created="2026-01-01T09:00:00+00:00",
        folder=".",
        supervisor_pid=1,
        spec={"kind": "word2vec", "corpus": ["corpus.txt"], "workers": cores},
        machine=machine,
        simulated=True,
    )


def events(cores: int, seconds: float) -> Iterator[e.Event]:
    random = np.random.default_rng(0)
    slow_s = min(seconds / 10, 600)  # the time to prepare, by which the pauses and the tail are measured too
    ends = seconds - slow_s * random.uniform(0.3, 2.8, cores)  # when each worker runs out of work
    ends[0] = seconds - slow_s * 0.3
    total = round(WORDS_PER_CORE_S * 0.917 * (ends - slow_s * (1 + 0.14 * (CHECKPOINTS - 1))).sum())
    tids = range(PID + 1, PID + 1 + cores)
    items, busy_s, placed = np.zeros(cores), np.zeros(cores), random.permutation(cores)
    t = cpu_s = loss_at_s = 0.0
    phase = ""
    yield e.TrialStarted(workers=cores, pid=PID, memory_basis="pss")
    while t < seconds:
        counted = int(items.astype(int).sum())
        if (now := _phase(t, seconds, slow_s)) != phase:
            left = total - counted if now == "training" else None
            yield e.PhaseBegan(t=t, name=(phase := now), items=counted, total=left, unit="words")
        for_length_s = min(sampler._LONG_RUN_INTERVAL_S, t / sampler._SAMPLES_BEFORE_SLOWING)
        interval_s = round(max(sampler.MIN_INTERVAL_S, for_length_s) + random.uniform(0, 0.002), 6)
        t = round(t + interval_s, 6)
        is_working = (t < ends) & (phase == "training")
        running = (is_working * random.uniform(0.9, 1, cores)).round(3)
        queued = ((1 - running) * random.uniform(0, 0.5, cores)).round(3).tolist()
        items += running * interval_s * WORDS_PER_CORE_S * random.uniform(0.93, 1)
        busy_s += running * interval_s
        threads = [
            e.ThreadSample(PID, tid, "R", share, wait, 12.5)
            for tid, share, wait in zip(tids, running.tolist(), queued, strict=True)
            if share
        ]
        load = running[placed]
        if phase != "training":
            threads, load[int(t / seconds * 40) % cores] = (
                [e.ThreadSample(PID, PID, "R", 0.99, 0.0, 4.0)],
                0.99,
            )
        cpu_s += (busy := float(load.sum())) * interval_s
        job_load = (100 * load).round().astype(int)
        counts = zip(
            tids, items.astype(int).tolist(), busy_s.round(4).tolist(), (t >= ends).tolist(), strict=True
        )
        yield e.Sample(
            t=t,
            interval_s=interval_s,
            busy_cores=round(busy, 3),
            cpu_s=round(cpu_s, 3),
            items=int(items.astype(int).sum()),
            processes=1,
            core_load=np.minimum(100, job_load + random.integers(0, 4, cores)).tolist(),
            job_load=job_load.tolist(),
            memory_bytes=int(2e8 * cores * (min(1, t / slow_s) + random.uniform(0.1, 0.11))),
            shared_bytes=61_234_567,
            mapped_bytes=123_456_789,
            swapped_bytes=0,
            memory_limit_bytes=4 * 10**9 * cores,
            shm_used_share=0.001,
            read_bytes=12_345_678_901,
            written_bytes=1_234_567_890,
            major_faults=12,
            thread_count=cores + 1,
            threads=threads,
            workers=[e.WorkerSample(*count) for count in counts] if items.any() else [],
        )
        if phase == "training" and t >= loss_at_s:
            loss_at_s = t + seconds / 200
            yield e.Measured(t=t, name="loss", value=1.4 + 2 * math.exp(-5 * t / seconds))
    yield e.TrialEnded(
        t=t,
        status="finished",
        cpu_s=cpu_s,
        items=int(items.astype(int).sum()),
        peak_memory_bytes=222 * 10**6 * cores,
    )


def _phase(t: float, seconds: float, slow_s: float) -> str:
    if t < slow_s:
        return "starting" if t < slow_s / 5 else "vocabulary"
    if t > seconds - 0.3 * slow_s:
        return "saving"
    done, since_s = divmod(t - slow_s, (seconds - slow_s) / CHECKPOINTS)
    return "checkpoint" if done and since_s < 0.14 * slow_s else "training"


def write(path: Path, cores: int, seconds: float) -> Path:
    event = e.Event()
    with path.open("wb") as file:
        file.write(msgspec.json.encode(header(cores)) + b"\n")
        for seq, event in enumerate(events(cores, seconds), 1):
            event.seq, event.trial = seq, 0
            file.write(msgspec.json.encode(event) + b"\n")
        file.write(msgspec.json.encode(e.RunEnded(seq=event.seq + 1, t=event.t, status="finished")) + b"\n")
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", type=Path)
    parser.add_argument("--cores", type=int, default=24)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    write(arguments.path, arguments.cores, arguments.seconds)
