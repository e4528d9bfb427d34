"""Worker processes that hand batches to their parent in turn, as a DataLoader's do, without torch."""

import contextlib
import itertools
import multiprocessing
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from ...errors import FullboreError
from ...progress import board, reporting

# Called as produce(worker, workers) in each process. Its first item says that the worker is ready.
Produce = Callable[[int, int], Iterable[Any]]

_PREFETCH = 2


@contextlib.contextmanager
def worker_batches(produce: Produce, workers: int, *, fork: bool = False) -> Iterator[Iterator[Any]]:
    """Start the workers and wait until all are ready. They begin when the first batch is asked for."""
    context: Any = multiprocessing.get_context("fork" if fork or sys.platform == "linux" else "spawn")
    processes = {}
    try:
        for worker in range(workers):
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(produce, worker, workers, theirs), daemon=True)
            process.start()
            processes[ours] = process
            theirs.close()  # so that the pipe ends when the worker dies
        for pipe, process in processes.items():
            _receive(pipe, process)
        yield _in_turn(processes)
    finally:
        for pipe, process in processes.items():
            process.kill()
            process.join()
            pipe.close()


def _in_turn(processes: dict[Connection, Any]) -> Iterator[Any]:
    for pipe in processes:
        pipe.send("go")
    active = dict(processes)
    while active:
        for pipe, process in list(active.items()):
            if (batch := _receive(pipe, process)) is None:
                del active[pipe]
            else:
                yield batch


def _receive(pipe: Connection, process: Any) -> Any:
    try:
        message = pipe.recv()
    except (EOFError, OSError):
        process.join()
        raise RuntimeError(f"A worker process ended early, with exit code {process.exitcode}.") from None
    if isinstance(message, FullboreError):
        raise message
    return message


def _work(produce: Produce, worker: int, workers: int, pipe: Connection) -> None:
    ready: queue.Queue[Any] = queue.Queue(_PREFETCH)

    def send() -> None:
        while True:
            pipe.send(ready.get())

    threading.Thread(target=send, daemon=True).start()
    slot = reporting.slot()
    try:
        batches = iter(produce(worker, workers))
        ready.put(next(batches))
        pipe.recv()
        for batch in itertools.chain(batches, [None]):
            ready.put(batch)
    except FullboreError as error:
        ready.put(error)
    slot[board.STATE] = board.DONE
    with contextlib.suppress(EOFError):
        pipe.recv()  # the parent ends this process once it has everything
