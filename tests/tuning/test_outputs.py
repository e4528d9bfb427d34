"""The output check on made-up programs: functions from the worker count to what a trial leaves behind."""

import gzip
import io
import random
import shutil

import numpy as np
import pytest
from simulated_runs import machine

from fullbore.core.jobs.spec import Setup
from fullbore.core.launch.trial_outputs import TrialOutputs
from fullbore.core.runs.events import PhaseBegan, Sweep, TrialEnded
from fullbore.core.runs.trial import Trial
from fullbore.core.tuning.outputs import files
from fullbore.core.tuning.sweep_state import SweepState

ROWS = [f"{i},{i * i % 97}" for i in range(3000)]


@pytest.fixture
def tuned(tmp_path):
    def tune(program, cores=2, seed=0):
        draw, trials, baselines = random.Random(seed), [], {}
        while started := (state := SweepState(trials, Sweep(), machine(cores))).next_trial():
            started.trial, n = len(trials), started.workers
            scratch = tmp_path / str(len(trials)) / "scratch"
            scratch.mkdir(parents=True)
            outputs = TrialOutputs(Setup(environment={}, outputs={"{scratch}": scratch}), scratch, baselines)
            made = program(n, draw)
            for name, data in (
                {"../stdout": ""} | (made if type(made) is dict else {"../stdout": made})
            ).items():
                data = "\n".join(data) if isinstance(data, list) else data
                (scratch / name).write_bytes(data.encode() if isinstance(data, str) else data)
            trials.append(trial := Trial(started))
            trial.add(PhaseBegan(name="running"))
            output = outputs.check(started, 10 / n, lambda: False)
            trial.add(TrialEnded(t=10 / n, status="finished", cpu_s=10, output=output))
            shutil.rmtree(scratch.parent)
            assert len(trials) < 50
        state.outputs = [trial.ended.output for trial in trials]
        return state

    return tune


def shuffled(rows, n, draw):
    return rows if n == 1 else draw.sample(rows, len(rows))


def word(draw):
    return "".join(draw.choices("klmnopqrst", k=9))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


SOUND = {
    "order": lambda n, r: shuffled(ROWS, n, r),
    "timings": lambda n, r: (
        f"2024-01-0{n} 10:0{n}:{r.randint(10, 59)},123 sum 5\ntook {9 / n:.0f}\n{n}.5s, {70 * n} rows/s\n"
        f'{{"sum": 5, "elapsed_s": {8 // n}}}\nspeed-up: {n - 0.1}x, peak memory: {40 * n + 3} MB'
    ),
    "bare time": lambda n, r: f"77\n{10 / n - 0.05 - r.random() / 50}",
    "count": lambda n, r: (
        f"sum 5 with {n} worker{'s' * (n > 1)}, n={n}, chunk size {600 // n}, {4 * n} chunks"
    ),
    "mode": lambda n, r: ("running serially" if n == 1 else "starting a pool") + "\nsum 5",
    "double sum": lambda n, r: f"{sum(sum(1 / k for k in range(1 + w, 9999, n)) for w in range(n))!r}",
    "single sum": lambda n, r: f"{float(np.float32(1234.5) + np.float32(n / 4000))!r} {n * 1e-17}",
    "rounded single": lambda n, r: f"{np.float32(1234.5) + np.float32(n / 4000):.6f}",
    "rounded table": lambda n, r: [f"{i} {0.12345 + i + (-1) ** n * 1e-8:.4f}" for i in range(30)],
    "each worker": lambda n, r: [
        *(f"[pid {r.getrandbits(16)}] ready: {600 // n}" for _ in range(n)),
        "sum 5",
    ],
    "worker progress": lambda n, r: [
        f"worker {w}: {i} done" for w in range(n) for i in range(0, 900 // n, 9)
    ],
    "tagged rows": lambda n, r: [
        f"ForkPoolWorker-{r.randint(1, n)}[{r.getrandbits(15)}] {row}" for row in shuffled(ROWS[:50], n, r)
    ],
    "counter": lambda n, r: [f"[{i + 1}/6] {w}.txt" for i, w in enumerate(shuffled(list("abcdef"), n, r))],
    "dict": lambda n, r: str(dict.fromkeys(shuffled(list("abcdefg"), n, r), 3)),
    "parts": lambda n, r: {f"part-{w}.csv": ["id,value", *ROWS[w::n]] for w in range(n)},
    "array": lambda n, r: {"a.npy": npy(np.linspace(-1, 1, 11) + n * 1e-14)},
    "dated gzip": lambda n, r: gzip.compress(b"rows", mtime=r.getrandbits(30)),
}
FAULTY = {
    "total": (lambda n, r: f"took {r.random()} s\ntotal {1001 // n * n} on {n} workers", "line 2"),
    "mean": (lambda n, r: f"mean {1 / 3 + n * 1e-7!r}", "line 1"),
    "after the count": (lambda n, r: f"sum with {n} worker{'s' * (n > 1)}: {1001 // n * n}", "line 1"),
    "after the mode": (lambda n, r: f"{'serial' if n == 1 else 'parallel'} sum: {1001 // n * n}", "line 1"),
    "money": (lambda n, r: f"{5_000_000.13 + 17.2 * n:.2f}", "line 1"),
    "rounded mean": (lambda n, r: f"mean {0.4997 + n / 1e4:.4f}", "line 1"),
    "beside a bare time": (lambda n, r: f"{1001 // n * n}\n{10 / n - r.random() / 50}", "line 1"),
    "whole float": (lambda n, r: f"{5_000_000.0 + n}", "line 1"),
    "beside a random column": (lambda n, r: f"run {r.getrandbits(40)}: {1001 // n * n}", "line 1"),
    "beside a random line": (lambda n, r: f"{r.choice('abc')}{r.random()}\nsum {1001 // n * n}", "line 2"),
    "lost row": (lambda n, r: shuffled(ROWS if n == 1 else ROWS[:1500] + ROWS[1501:], n, r), "line 1,501"),
    "repeated row": (lambda n, r: ROWS + ROWS[-1:] * (n - 1), "line 3,001"),
    "every row again": (lambda n, r: ROWS[:20] * n, "line 21"),
    "mixed up": (lambda n, r: [f"{i} {v}" for i, v in enumerate(shuffled([*range(7, 99)], n, r))], "line 1"),
    "race": (lambda n, r: f"count {9000 if n == 1 else r.randint(5000, 8999)}", "line 1"),
    "race with no fixed place": (lambda n, r: "winner " + ("ash" if n == 1 else "ash\n" + word(r)), "line 2"),
    "score": (lambda n, r: f"correct: {950 if n == 1 else 949}/1000", "line 1"),
    "hash": (lambda n, r: "9f86d081884c7d65" if n == 1 else "60303ae22b998861", "line 1"),
    "words": (lambda n, r: "longest: " + ("cat" if n == 1 else "dog"), "line 1"),
    "parts": (lambda n, r: {f"p{w}.csv": ROWS[:2999][w::n][: 2999 // n] for w in range(n)}, "line 2,999"),
    "file": (lambda n, r: {"a.txt": "x"} | ({"b.txt": "y"} if n == 1 else {}), "its files"),
    "array": (lambda n, r: {"a.npy": npy(np.array([[1.0, 2], [min(n, 2), 4]]))}, "index [1, 0]"),
    "bytes": (lambda n, r: {"a.bin": bytes([0, 1, min(n, 2)])}, "byte 2"),
    "damaged": (
        lambda n, r: gzip.compress("".join(ROWS).encode(), mtime=0)[: 99_999 if n == 1 else 999],
        "its compressed bytes",
    ),
    "packed": (lambda n, r: gzip.compress(f"a\n{1001 // n * n}".encode()), "line 2"),
}
RANDOM = {
    "number": lambda n, r: f"pi {r.gauss(3.14, 0.01)}",
    "rows": lambda n, r: [f"{i} {r.random()}" for i in range(200)],
    "words": lambda n, r: r.sample([a + b for a in "abcdefgh" for b in "klmnopqr"], 30),
    "word": lambda n, r: word(r),
    "bytes": lambda n, r: b"\0" + r.randbytes(99),
}


@pytest.mark.parametrize("name", SOUND)
def test_what_is_no_part_of_the_answer_is_no_difference(tuned, name):
    state = tuned(SOUND[name])
    assert (state.output.check, state.curve.recommended().workers) == ("same", 2), state.output.note


@pytest.mark.parametrize("name", FAULTY)
def test_an_answer_that_depends_on_the_count_is_placed_and_not_recommended(tuned, name):
    program, place = FAULTY[name]
    state = tuned(program)
    assert (state.output.check, state.output.first_difference.place) == ("differs", place)
    assert (state.curve.recommended().workers, len(state.curve.points)) == (1, 2)


@pytest.mark.parametrize("name", RANDOM)
def test_random_output_varies_and_is_not_accused(tuned, name):
    state = tuned(RANDOM[name])
    assert (state.output.check, state.curve.recommended().workers) == ("varies", 2)


def test_a_coin_is_hardly_ever_accused(tuned):
    checks = [tuned(lambda n, r: r.choice(["heads", "tails"]), seed=seed).output.check for seed in range(60)]
    assert checks.count("differs") <= 2


def test_a_search_on_many_cores_finds_a_fault_that_needs_many_workers(tuned):
    state = tuned(lambda n, r: f"total {99 if n <= 8 else 98}", cores=32)
    assert (state.output.check, state.curve.recommended().workers in range(5, 9)) == ("differs", True)


def test_compressed_bytes_that_unpack_alike_are_left_to_the_user(tuned):
    state = tuned(lambda n, r: b"".join(gzip.compress(b"rows" * (6 // n), mtime=0) for _ in range(n)))
    assert (state.output.check, state.curve.recommended().workers) == ("differs", 2)
    assert "unpack to the same" in state.output.note


def test_a_race_that_strikes_only_in_some_runs_is_warned_of(tuned):
    totals = iter([9000, 8712, 9000, 9000])
    verdict = tuned(lambda n, r: f"count {9000 if n == 1 else next(totals)}").output
    assert (verdict.check, verdict.first_difference.found) == ("varies", "count 8712")
    assert "same in all 4 runs with 1 worker" in verdict.note


def test_the_verdict_says_how_much_was_compared(tuned):
    verdict = tuned(lambda n, r: {"../stdout": "a\nb\n", "x": "1", "y": "2"}).output
    assert "2 lines of standard output and 2 files" in verdict.note


@pytest.mark.parametrize("printed", ["", "Done in {}.2 s\n"])
def test_nothing_produced_is_not_checked(tuned, printed):
    verdict = tuned(lambda n, r: printed.format(n)).output
    assert (verdict.check, verdict.note.startswith("Output not checked")) == ("unchecked", True)


def test_output_too_large_to_keep_is_compared_by_digests(tuned, monkeypatch):
    monkeypatch.setattr(files, "_MAX_KEPT_BYTES", 100)
    assert tuned(SOUND["order"]).output.check == "same"
    difference = tuned(FAULTY["lost row"][0]).output.first_difference
    assert (difference.expected, difference.found) == ("2,999 lines", "2,998 lines")


def test_what_is_recorded_is_bounded(tuned):
    state = tuned(lambda n, r: ["".join(r.choices("klmnopqrst", k=900)) for _ in range(100)])
    assert max(len(repr(output)) for output in state.outputs) < 20_000
