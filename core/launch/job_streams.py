"""The keeper's part in a job's surroundings: its variables, its cores, and its standard input and output."""

import contextlib
import os
import select
import subprocess
import sys
import threading
import time
from typing import IO, Any

import psutil

from .system import system

_CHUNK_BYTES = 1 << 20


def start_job(
    program: list[str],
    *,
    environment: dict[str, str],
    cores: list[int] | None = None,
    stdin: str | None = None,
    stdout: str | None = None,
    copy: tuple[str, int] | None = None,
) -> tuple[subprocess.Popen[Any], threading.Thread | None]:
    """Output goes to this process's standard error, unless `stdout` names a file for it.

    `copy` is a file that gets standard output as well, up to so many bytes, from the thread that is returned.
    """
    with contextlib.ExitStack() as stack:
        streams: dict[str, Any] = {"stdin": stack.enter_context(open(stdin or os.devnull, "rb"))}
        streams["stdout"] = stack.enter_context(open(stdout, "wb")) if stdout else sys.stderr
        if copy:
            # Read together, the two stay in order, and an error comes last. Windows cannot wait on both.
            streams |= {"stdout": subprocess.PIPE, "stderr": None if os.name == "nt" else subprocess.PIPE}
        # macOS has no affinity, and on Windows one cannot reach past its group of 64 cores.
        if (
            cores
            and hasattr(own := psutil.Process(), "cpu_affinity")
            and set(cores) <= set(own.cpu_affinity())
        ):
            stack.callback(own.cpu_affinity, own.cpu_affinity())
            own.cpu_affinity(cores)  # which the job inherits
        variables = system.JOB_DEFAULTS | os.environ.copy() | environment
        job = subprocess.Popen(system.command(program, variables), env=variables, **streams, **system.AS_JOB)
    if not copy:
        return job, None
    pipes = [pipe for pipe in (job.stdout, job.stderr) if pipe]
    relay = threading.Thread(target=_relay, args=(pipes, *copy), daemon=True)
    relay.start()
    return job, relay


def _relay(pipes: list[IO[bytes]], path: str, room_bytes: int) -> None:
    stdout, is_binary = pipes[0], False
    system.widen_pipe(stdout, _CHUNK_BYTES)
    with open(path, "wb", buffering=0) as copy:
        while pipes:
            largest = 0
            for pipe in select.select(pipes, [], [])[0] if len(pipes) > 1 else pipes[:]:
                if not (chunk := os.read(pipe.fileno(), _CHUNK_BYTES)):
                    pipes.remove(pipe)
                if pipe is stdout and room_bytes > 0:
                    room_bytes -= len(chunk)
                    if not _write(copy, chunk):  # the disk is full, and half a copy would mislead
                        room_bytes = 0
                        os.unlink(path)
                if pipe is stdout and not is_binary and (is_binary := b"\0" in chunk):
                    _write(sys.stderr.buffer, b"[binary output left out]\n")  # to log it would slow the job
                if pipe is not stdout or not is_binary:
                    _write(sys.stderr.buffer, chunk)
                largest = max(largest, len(chunk))
            if largest < 1 << 12:
                time.sleep(0.005)  # let small writes gather, instead of waking for each


def _write(file: IO[bytes], chunk: bytes) -> bool:
    try:
        left = memoryview(chunk)
        while left:
            left = left[os.write(file.fileno(), left) :]
    except OSError:
        return False
    return True
