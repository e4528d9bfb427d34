"""The queue on disk, so that neither closing the window nor a crash loses a job that waits."""

import contextlib
import os
import secrets
from collections.abc import Callable
from typing import BinaryIO

import msgspec

from ..errors import FullboreError
from ..storage import locks
from ..storage.folders import data_folder, make_private
from ..storage.records import Record, RecordFile
from .orders import Order


class Queue(Record, kw_only=True):
    format: str = "fullbore-queue"
    jobs: list[Order] = msgspec.field(default_factory=list)


class QueueFile:
    """One window's queue. Its lock tells other windows that this one is still open."""

    def __init__(self) -> None:
        self._folder = data_folder() / "queues"
        self._path = self._folder / f"{secrets.token_hex(8)}.json"
        self._lock: BinaryIO | None = None

    def adopt(self, warn: Callable[[str], object]) -> list[Order]:
        """Take over the jobs that closed windows left. A file that cannot be read stays where it is."""
        adopted: list[Order] = []
        for path in sorted(self._folder.glob("*.json")):
            with contextlib.suppress(OSError):
                if lock := locks.try_acquire(path.with_suffix(".lock")):
                    with lock:
                        try:
                            found = RecordFile(path, Queue).read().jobs
                            self.save([*adopted, *found])
                        except FullboreError as error:
                            warn(f"Jobs that were waiting cannot be taken up. {error}")
                            continue
                        adopted += found
                        self._remove(path.stem)
        return adopted

    def save(self, orders: list[Order]) -> None:
        try:
            if not orders:
                self._remove(self._path.stem)
                self.close()
                return
            self._lock = self._lock or locks.acquire(make_private(self._folder) / f"{self._path.stem}.lock")
        except OSError as error:
            raise FullboreError(f"Cannot keep the queue in {self._folder}: {error.strerror}.") from error
        with RecordFile(self._path, Queue).changing() as queue:
            queue.jobs = [_anchored(order) for order in orders]

    def close(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def _remove(self, stem: str) -> None:
        for name in (f"{stem}.json", f".{stem}.json.lock", f"{stem}.lock"):
            with contextlib.suppress(PermissionError):  # Windows keeps a file that is open
                (self._folder / name).unlink(missing_ok=True)


def _anchored(order: Order) -> Order:
    """The next window may be started in another folder."""
    return order if order.host or order.folder else msgspec.structs.replace(order, folder=os.getcwd())
