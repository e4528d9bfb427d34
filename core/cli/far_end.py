"""`fullbore far-end`: what ssh starts on the other machine. `launch/remote/messages.py` has its messages."""

import os
import sys
import threading
import time
from pathlib import Path

import msgspec

from .. import control
from ..errors import FullboreError
from ..launch.processes import end_leftovers
from ..launch.remote.installing import release
from ..launch.remote.messages import (
    GREETING_MARK,
    LINK_VERSION,
    STOP,
    Answer,
    Attach,
    Describe,
    Greeting,
    Order,
)
from ..launch.starting import Start, begin
from ..machine.description import this_machine
from ..runs.events import VERSION
from ..runs.file import SUFFIX, RunReader, work_path
from ..runs.recording import Recording
from ..storage import locks
from ..storage.folders import runs_folder

_POLL_S = 0.1
_CHUNK_BYTES = 1 << 20


def serve() -> None:
    greeting = Greeting(release(), LINK_VERSION, VERSION)
    _send(b"\n" + GREETING_MARK + msgspec.json.encode(greeting) + b"\n")
    # A reader of its own, because Python cannot exit while a thread waits on sys.stdin.
    orders = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    try:
        order = _decode(orders.readline())
        if isinstance(order, Describe):
            return _answer(Answer(machine=this_machine()))
        run_file = _begin(order) if isinstance(order, Start) else _find(order)
        recording = Recording(run_file)
    except FullboreError as error:
        return _answer(Answer(error=error.marked, field=error.field))
    hung_up = threading.Event()

    def listen() -> None:
        while orders.readline() == STOP:
            control.request_stop(recording)
        hung_up.set()

    threading.Thread(target=listen, daemon=True).start()
    copied_bytes = order.copied_bytes if isinstance(order, Attach) and order.run_id == run_file.stem else 0
    _stream(run_file, copied_bytes, hung_up)


def _decode(line: bytes) -> Order:
    try:
        return msgspec.json.decode(line, type=Order)
    except msgspec.DecodeError as error:
        raise FullboreError(f"The order cannot be read: {error}.") from error


def _begin(order: Start) -> Path:
    try:
        os.chdir(Path.home() / os.path.expanduser(order.folder))
    except OSError as error:
        advice = " A port goes in your ssh config, or in ssh://NAME:PORT." * order.folder.isdigit()
        raise FullboreError(
            f"Cannot work in the folder {order.folder}: {error.strerror}.{advice}", field="host"
        ) from error
    return begin(order)


def _find(order: Attach) -> Path:
    run_file = runs_folder() / (Path(order.run_id).name + SUFFIX)
    if not run_file.is_file():
        raise FullboreError(f"Run {order.run_id} is no longer in the history.")
    is_live = locks.is_held(run_file)
    if order.resume and not is_live and not _whole_lines(run_file, order.copied_bytes):
        return control.resume(run_file, budget_s=order.budget_s).run_file
    if not is_live and RunReader(run_file).ending() is None:
        end_leftovers(work_path(run_file))
    return run_file


def _stream(run_file: Path, copied_bytes: int, hung_up: threading.Event) -> None:
    """Send the events until the run is over, or nobody listens."""
    with run_file.open("rb") as file:
        header = file.readline()
        events_bytes = os.fstat(file.fileno()).st_size - len(header)
    if copied_bytes > events_bytes:
        return _answer(Answer(error=f"{run_file} is shorter than its copy: it has been changed."))
    _answer(Answer(header=msgspec.json.decode(header), events_bytes=events_bytes))
    while not hung_up.is_set():
        was_live = locks.is_held(run_file)
        data = _whole_lines(run_file, copied_bytes)
        _send(data)
        copied_bytes += len(data)
        if not (data or was_live):
            return
        if len(data) < _CHUNK_BYTES:
            time.sleep(_POLL_S)


def _whole_lines(run_file: Path, copied_bytes: int) -> bytes:
    """Some of the events that the copy lacks. Half a line waits, as a full disk makes the writer undo it."""
    with run_file.open("rb") as file:
        file.seek(len(file.readline()) + copied_bytes)
        data = file.read(_CHUNK_BYTES) + file.readline()
    return data[: data.rfind(b"\n") + 1]


def _answer(answer: Answer) -> None:
    _send(msgspec.json.encode(answer) + b"\n")


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
