"""One ssh process, with `fullbore far-end` at its other end."""

import contextlib
import os
import queue
import shutil
import subprocess
import tempfile
import threading
import time
from typing import Self

import msgspec

from ...errors import FullboreError
from ...runs.events import VERSION
from ..job_output import clean_line
from ..system import system
from .hosts import Host
from .installing import FAR_ENVIRONMENT, release
from .messages import GREETING_MARK, LINK_VERSION, Answer, Greeting, Order
from .refusals import NOT_INSTALLED, explain_ending, incompatible

_CONNECT_S = 7
_GREETING_S = 30.0  # with the login scripts, and Python's start from a network disk
_ANSWER_S = 180.0  # with the look at the job's files
_CHUNK_BYTES = 1 << 16
_MAX_LINE_BYTES = 32 << 20

# Everything else, and all that concerns trust, is left to the user's config.
_OPTIONS = (
    "BatchMode=yes",
    f"ConnectTimeout={_CONNECT_S}",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "ControlMaster=no",  # it uses a shared connection, but others must not come to depend on one that it ends
)
# A constant, so that no shell ever sees a user's text. sh, csh and fish all read it alike.
_FAR_COMMAND = (
    f"""sh -c 'for f in {FAR_ENVIRONMENT}/bin/fullbore "$(command -v fullbore)" ~/.local/bin/fullbore; """
    f"""do test -x "$f" && exec "$f" far-end; done; exit {NOT_INSTALLED}'"""
)


class Link:
    def __init__(self, host: Host) -> None:
        self._name = host.destination
        if (program := shutil.which("ssh")) is None:
            raise FullboreError("There is no ssh here: install the OpenSSH client.", field="host")
        options = [word for option in _OPTIONS for word in ("-o", option)]
        # Not a pipe, which a shared master connection may keep open after ssh has ended.
        self._said = tempfile.TemporaryFile()  # noqa: SIM115
        self._ssh = subprocess.Popen(
            [program, "-T", "-x", *options, "--", host.destination, _FAR_COMMAND],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._said,
            **system.DETACHED,
        )
        self._unread = b""
        self._closed = threading.Event()
        self._chunks: queue.Queue[bytes] = queue.Queue(64)
        threading.Thread(target=self._receive, name="ssh-stdout", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        assert self._ssh.stdin
        self._closed.set()
        self._ssh.stdin.close()
        self._ssh.kill()
        self._ssh.wait()
        self._said.close()

    def ask(self, order: Order) -> Answer:
        """The far end's answer. Its refusal, or ssh's, is raised as a `FullboreError`."""
        greeting = self._greeting()
        self.send(msgspec.json.encode(order) + b"\n")
        try:
            answer = msgspec.json.decode(self._line(time.perf_counter() + _ANSWER_S), type=Answer)
        except msgspec.DecodeError as error:
            raise incompatible(self._name, "gave an answer that this one cannot read.") from error
        if answer.error is not None:
            releases = f" It has Fullbore {greeting.release}, and this is {release()}."
            raise FullboreError(
                f"On {self._name}: {answer.error}{releases * (greeting.release != release())}",
                field=answer.field,
            )
        return answer

    def send(self, line: bytes) -> None:
        assert self._ssh.stdin
        with contextlib.suppress(OSError):  # the next read says why
            while line:
                line = line[self._ssh.stdin.write(line) :]

    def read(self, timeout_s: float) -> bytes | None:
        """What has arrived, which may be nothing. None once the far end has sent all, and left."""
        if self._unread:
            chunk, self._unread = self._unread, b""
            return chunk
        try:
            chunk = self._chunks.get(timeout=timeout_s)
        except queue.Empty:
            return b""
        if not chunk and self._status() != 0:
            raise self._ending()
        return chunk or None

    def _greeting(self) -> Greeting:
        deadline = time.perf_counter() + _GREETING_S
        while GREETING_MARK not in (line := self._line(deadline)):
            pass
        try:
            greeting = msgspec.json.decode(line.partition(GREETING_MARK)[2], type=Greeting)
        except msgspec.DecodeError as error:
            raise incompatible(self._name, "does not work with this one.") from error
        if greeting.link_version != LINK_VERSION or greeting.run_format > VERSION:
            raise incompatible(self._name, f"is {greeting.release}, which does not work with {release()}.")
        return greeting

    def _line(self, deadline: float) -> bytes:
        text = bytearray()
        while b"\n" not in text:
            if time.perf_counter() > deadline or len(text) > _MAX_LINE_BYTES:
                raise explain_ending(self._name, None, [])
            if (chunk := self.read(0.2)) is None:
                raise FullboreError(
                    f"{self._name} ended the session without running Fullbore: it must allow commands.",
                    field="host",
                )
            text += chunk
        line, _, self._unread = bytes(text).partition(b"\n")
        return line

    def _status(self) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._ssh.wait(_CONNECT_S)
        return None

    def _ending(self) -> FullboreError:
        self._said.seek(max(0, self._said.seek(0, os.SEEK_END) - _CHUNK_BYTES))
        lines = (clean_line(line).strip() for line in self._said.read().split(b"\n"))
        return explain_ending(self._name, self._ssh.returncode, list(filter(None, lines))[-40:])

    def _receive(self) -> None:
        assert self._ssh.stdout
        with self._ssh.stdout as pipe:
            chunk = b"start"
            while chunk and not self._closed.is_set():
                chunk = os.read(pipe.fileno(), _CHUNK_BYTES)
                while not self._closed.is_set():
                    with contextlib.suppress(queue.Full):
                        self._chunks.put(chunk, timeout=0.2)
                        break
