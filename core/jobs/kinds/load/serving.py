"""Starting the `load` job's processes, leading them through their steps together, and reporting the cost."""

import contextlib
import multiprocessing
import statistics
from collections.abc import Iterator, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from ....errors import FullboreError, mention
from ....machine import usable_cores
from ....progress import reporting
from ....runs.causes import Cause
from ....units import size
from ....vectors.detection import Format, detect_format
from ....vectors.opening import open_vectors
from ....vectors.sidecars import files_of_save, read_save
from .server import Memory, ServerSettings, Times, run_server

# Less than this is not worth a finding, beside an interpreter of about the same size.
_NOTABLE_BYTES = 50_000_000


class _Servers:
    def __init__(self) -> None:
        self.processes: dict[Any, Any] = {}  # by pipe

    def answers(self) -> list[Any]:
        """One from each process. The first that fails or dies ends the wait."""
        answers = {}
        while waiting := [pipe for pipe in self.processes if pipe not in answers]:
            for pipe in wait(waiting):
                answers[pipe] = self._receive(pipe)
        return [answers[pipe] for pipe in self.processes]

    def step(self) -> list[Any]:
        for pipe in self.processes:
            with contextlib.suppress(ConnectionError):  # `answers` names the death
                pipe.send(None)
        return self.answers()

    def _receive(self, pipe: Any) -> Any:
        try:
            answer = pipe.recv()
        except (EOFError, ConnectionError):
            process = self.processes[pipe]
            process.join()
            raise RuntimeError(
                f"One of the processes ended early, with exit status {process.exitcode}."
            ) from None
        if isinstance(answer, FullboreError):
            raise answer
        return answer


def serve(
    path: Path, method: str, hints: dict[str, Any], *, processes: int, queries: int, threads: int | None
) -> None:
    with _prepared(path, method, hints) as path:
        reporting.phase("starting")
        threads = threads or max(1, usable_cores() // processes)
        shares = [len(range(index, queries, processes)) for index in range(processes)]
        with _started(
            [ServerSettings(path, method, hints["encoding"], share, threads) for share in shares]
        ) as running:
            # Memory is read in steps of its own, while all are alive and idle, so that the shares add up.
            running.answers()
            before = running.step()
            reporting.phase("opening")
            times = running.step()
            reporting.phase("querying", total=queries, unit="searches")
            running.step()
            reporting.phase("auditing")
            _report(path, method, times, before, running.step())


@contextlib.contextmanager
def _prepared(path: Path, method: str, hints: dict[str, Any]) -> Iterator[Path]:
    """The file for the processes to open: a mapped copy, or else a file that is safe to give to gensim."""
    if method == "mapped":
        vectors = open_vectors(path, **hints)  # holds a cached copy in place
        reporting.release_slot()
        yield vectors.path
        return
    if detect_format(path) == Format.GENSIM:
        reporting.phase("reading")
        read_save(path, strict=True)
    yield path


@contextlib.contextmanager
def _started(servers: Sequence[ServerSettings]) -> Iterator[_Servers]:
    # Fresh interpreters, as forked ones would share pages that separate servers do not.
    context, running = multiprocessing.get_context("spawn"), _Servers()
    try:
        for settings in servers:
            ours, theirs = context.Pipe()
            with theirs:
                process = context.Process(target=run_server, args=(theirs, settings), daemon=True)
                process.start()
            running.processes[ours] = process
        yield running
    finally:
        for pipe, process in running.processes.items():
            pipe.close()
            process.terminate()
        for process in running.processes.values():
            process.join()


def _report(path: Path, method: str, times: list[Times], before: list[Memory], after: list[Memory]) -> None:
    private_before, proportional_before = map(_total, zip(*before, strict=True))
    private, proportional = map(_total, zip(*after, strict=True))
    private_model = _growth(private_before, private)
    model_bytes = sum(file.stat().st_size for file in files_of_save(path))
    facts = {
        **dict(zip(Times._fields, map(statistics.median, zip(*times, strict=True)), strict=True)),
        "model_bytes": model_bytes,
        "all_processes_bytes": _growth(proportional_before, proportional),
        "one_more_process_bytes": None if private is None else private // len(after),
        "private_model_bytes": None if private_model is None else private_model // len(after),
    }
    reporting.details(**facts)
    if method != "mapped" and (facts["private_model_bytes"] or 0) > _NOTABLE_BYTES:
        reporting.finding(
            Cause.MEMORY,
            f"Each process keeps {size(facts['private_model_bytes'])} of the model to itself.",
            evidence={name: facts[name] for name in ("private_model_bytes", "model_bytes")},
            advice=f"Open it with open_vectors, or convert it with {mention('to', 'gensim')} and load that "
            "with mmap.",
            action={"method": "mapped"},
        )


def _total(readings: Sequence[Any]) -> int | None:
    return None if None in readings else sum(readings)


def _growth(before: int | None, after: int | None) -> int | None:
    return None if before is None or after is None else max(0, after - before)
