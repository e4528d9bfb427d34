"""A real S3 server on loopback, which is rclone's, and a relay in front of it that can cut connections."""

import contextlib
import os
import re
import secrets
import shutil
import socket
import socketserver
import subprocess
import threading

import pytest


def isolate(patch, folder):
    """Leave the AWS library no key, proxy or metadata service but those that a test gives it."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "RCLONE_")) or name.lower().endswith("_proxy"):
            patch.delenv(name)
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "RCLONE_CONFIG"):
        patch.setenv(name, str(folder / "absent"))


@contextlib.contextmanager
def serving(folder):
    """The port and the keys of a server whose buckets are the folders in `folder`."""
    if not shutil.which("rclone") or b"--auth-key" not in _run("rclone", "serve", "s3", "--help"):
        pytest.skip("It needs rclone 1.65 or later.")
    keys = secrets.token_hex(8), secrets.token_hex(16)
    options = ["--addr=127.0.0.1:0", f"--auth-key={','.join(keys)}", "--dir-cache-time=0", "--etag-hash="]
    with subprocess.Popen(["rclone", "serve", "s3", *options, folder], stderr=subprocess.PIPE) as server:
        try:
            port = next(
                found[1] for line in server.stderr if (found := re.search(rb"127\.0\.0\.1:(\d+)", line))
            )
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield int(port), keys
        finally:
            server.kill()


def _run(*command):
    return subprocess.run(command, capture_output=True, check=False).stdout


class Relay(socketserver.ThreadingTCPServer):
    """Counts the server's bytes. Each of the next `cuts` answers of over 20 kB is broken off there."""

    daemon_threads, block_on_close = True, False

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.target, self.port = ("127.0.0.1", port), self.server_address[1]
        self.cuts = self.sent_bytes = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        relay, self.answered = self.server, 0
        with socket.create_connection(relay.target) as server, contextlib.suppress(OSError):
            threading.Thread(target=self.pass_requests, args=[server], daemon=True).start()
            while data := server.recv(8192):
                self.answered += len(data)
                with relay.lock:
                    if relay.cuts and self.answered > 20_000:
                        relay.cuts -= 1
                        return self.request.shutdown(socket.SHUT_RDWR)
                    relay.sent_bytes += len(data)
                self.request.sendall(data)

    def pass_requests(self, server):
        with contextlib.suppress(OSError):
            while data := self.request.recv(8192):
                self.answered = 0
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)
