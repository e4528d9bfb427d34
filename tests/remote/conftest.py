"""A real sshd on a loopback port, with throwaway keys, and a wire to it that can be cut."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from real_jobs import eventually

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


def listener():
    return socket.create_server(("127.0.0.1", 0))


def port_of(server):
    return server.getsockname()[1]


class Wire:
    """Forwards connections to a port, until it is cut."""

    def __init__(self, target_port):
        self._target, self._server, self._ends = ("127.0.0.1", target_port), listener(), []
        self.port, self.is_cut = port_of(self._server), False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut = True
        self._drop()

    def mend(self):
        self.is_cut = False

    def close(self):
        self.cut()
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _drop(self):
        while self._ends:
            with contextlib.suppress(OSError, IndexError), self._ends.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._server.accept()[0]
                if self.is_cut:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self._ends += [near, far]
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._forward, args=pair, daemon=True).start()

    def _forward(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


class Server:
    """`home` is the far user's, and `runs` their history. The local ssh reaches it as `far`."""

    def __init__(self, folder):
        self.folder, self.home, self.runs = folder, folder / "home", folder / "data" / "runs"
        self.program = self.home / ".local" / "bin" / "fullbore"
        self.program.parent.mkdir(parents=True)
        for name in ("host", "user", "stranger"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
        with listener() as free:
            self.port = port_of(free)
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"SetEnv HOME={self.home} FULLBORE_HOME={folder}/data PATH=/usr/bin:/bin\n"
        )
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        log = folder / "sshd.log"
        self._sshd = subprocess.Popen([SSHD, "-D", "-E", log, "-f", folder / "sshd_config"])
        eventually(lambda: log.exists() and "listening" in log.read_text())
        self.wire, self.silent, self.closed = Wire(self.port), listener(), socket.socket()
        self.closed.bind(("127.0.0.1", 0))
        self._configure_client()

    def install(self, script=None):
        self.program.write_text(f"#!/bin/sh\n{script or self.real}\n")
        self.program.chmod(0o755)

    @property
    def real(self):
        return f'exec "{Path(sys.executable).with_name("fullbore")}" "$@"'

    def close(self):
        for part in (self.wire, self.silent, self.closed):
            part.close()
        self._sshd.terminate()
        self._sshd.wait()

    def _configure_client(self):
        folder = self.folder
        keys = {name: (folder / f"{name}.pub").read_text() for name in ("host", "stranger")}
        (folder / "known_hosts").write_text(f"known {keys['host']}changed {keys['stranger']}")
        hosts = {
            "far": f"Port {self.wire.port}",
            "behind-jump": "ProxyJump far",
            "closed": f"Port {port_of(self.closed)}",
            "silent": f"Port {port_of(self.silent)}",
            "changed": "HostKeyAlias changed",
            "unknown": "HostKeyAlias unknown",
            "locked": f"IdentityFile {folder}/stranger",
            "* !locked": f"IdentityFile {folder}/user",
            "*": f"HostName 127.0.0.1\nPort {self.port}\nUser {getpass.getuser()}\nHostKeyAlias known\n"
            f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
            "IdentitiesOnly yes\nIdentityAgent none\nKexAlgorithms curve25519-sha256",
        }
        (folder / "config").write_text("".join(f"Host {name}\n{lines}\n" for name, lines in hosts.items()))
        (folder / "bin").mkdir()
        (folder / "bin" / "ssh").write_text(
            f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/config "$@"\n'
        )
        (folder / "bin" / "ssh").chmod(0o755)


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    if not (SSHD and shutil.which("ssh")):
        pytest.skip("needs OpenSSH's server, which .ci/run installs")
    server = Server(tmp_path_factory.mktemp("ssh"))
    yield server
    server.close()


@pytest.fixture
def far(sshd, monkeypatch):
    monkeypatch.setenv("PATH", f"{sshd.folder / 'bin'}:{os.environ['PATH']}")
    sshd.install()
    sshd.wire.mend()
    yield sshd
    sshd.wire.mend()
    for run_file in sshd.runs.glob("*.work"):
        run_file.with_suffix(".stop").touch()
