"""The relay: a process that keeps the local copy of one far run up to date, over many connections.

Like a supervisor, it reads a request on standard input, and sends a `Reply` once the run file is ready.
Ending it leaves the job alone.
"""

import contextlib
import signal
import sys
import time
from pathlib import Path

import msgspec

from ...errors import FullboreError
from ...runs.file import RunReader, stop_request_path
from ..request import Reply, send_reply, serve
from ..starting import Start
from .copy import Copy
from .hosts import parse_host
from .link import Link
from .messages import STOP, Answer, Attach, RelayRequest
from .refusals import UnreachableError

_POLL_S = 0.1
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 15.0
_GIVE_UP_S = 24 * 3600.0  # of this machine's waking time


class Relay:
    def __init__(self, request: RelayRequest) -> None:
        self._request = request
        self._host = parse_host(request.host)
        self._has_replied = self._is_disowned = False
        signal.signal(signal.SIGTERM, self._on_sigterm)

    def run(self) -> None:
        order, copy = self._request.order, None
        if isinstance(order, Attach):
            copy = Copy.reopen(Path(self._request.run_file))
            if order.resume:
                stop_request_path(copy.path).unlink(missing_ok=True)
            order = msgspec.structs.replace(order, copied_bytes=copy.events_bytes)
        with Link(self._host) as link:
            answer = link.ask(order)
            try:
                copy = self._copy_for(answer, copy)
            except FileExistsError as error:
                return self._reply(Path(error.filename))
            with contextlib.suppress(OSError, FullboreError):
                # A resumed run must not still look ended when its caller first reads it.
                awaited_bytes = answer.events_bytes if isinstance(order, Attach) and order.resume else 0
                return self._pump(link, copy, awaited_bytes)
        self._reply(copy.path)
        self._reconnect(copy)

    def _copy_for(self, answer: Answer, copy: Copy | None) -> Copy:
        header, order = answer.header or {}, self._request.order
        if copy and not isinstance(order, Start) and header.get("id") == order.run_id:
            return copy
        if copy:
            copy.close()  # a job that resumes from a checkpoint is a run of its own
        try:
            return Copy.create(header, self._request.host)
        except FileExistsError:
            raise
        except OSError as error:
            raise FullboreError(
                f"Run {header['id']} is going on {self._host.destination}, "
                f"but cannot be recorded here: {error.strerror}."
            ) from error

    def _pump(self, link: Link, copy: Copy, awaited_bytes: int = 0) -> None:
        """Copy until the far run is over, and pass a request to stop the other way."""
        stop_request, has_asked = stop_request_path(copy.path), False
        copy.tell(None)
        while True:
            if copy.events_bytes >= awaited_bytes:
                self._reply(copy.path)
            if not has_asked and stop_request.exists():
                link.send(STOP)
                has_asked = True
            if (data := link.read(_POLL_S)) is None:
                break
            copy.append(data)
        self._reply(copy.path)
        stop_request.unlink(missing_ok=True)

    def _reconnect(self, copy: Copy) -> None:
        run_id, name = RunReader(copy.path).header.id, self._host.destination
        stop_request, lost_at, pause_s = stop_request_path(copy.path), time.perf_counter(), _FIRST_PAUSE_S
        reason = f"The connection to {name} was lost."
        while time.perf_counter() - lost_at < _GIVE_UP_S:
            copy.tell(f"{reason} The job goes on there, and Fullbore keeps trying.")
            was_stopped, retry_at = stop_request.exists(), time.perf_counter() + pause_s
            while time.perf_counter() < retry_at and stop_request.exists() == was_stopped:
                time.sleep(_POLL_S)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
            try:
                with Link(self._host) as link:
                    link.ask(Attach(run_id=run_id, copied_bytes=copy.events_bytes))
                    with contextlib.suppress(FullboreError):
                        return self._pump(link, copy)
                reason, lost_at = f"The connection to {name} was lost.", time.perf_counter()
                pause_s = _FIRST_PAUSE_S
            except UnreachableError as error:
                reason = str(error)
            except OSError as error:
                reason = f"Cannot write {copy.path}: {error.strerror}."
            except FullboreError as error:
                reason = str(error)
                break
        copy.tell(f"{reason} The job may still be going there: `fullbore resume {run_id}` picks it up.")

    def _reply(self, run_file: Path) -> None:
        if self._has_replied:
            return
        self._has_replied = True
        if self._is_disowned:
            stop_request_path(run_file).touch()
        send_reply(Reply(run_file=str(run_file)))

    def _on_sigterm(self, *_: object) -> None:
        """Before the reply, it means that the caller gave up: a job that did start must not go on unseen."""
        if self._has_replied:
            sys.exit()
        order = self._request.order
        self._is_disowned = isinstance(order, Start) or order.resume


if __name__ == "__main__":
    serve(RelayRequest, lambda request: Relay(request).run())
