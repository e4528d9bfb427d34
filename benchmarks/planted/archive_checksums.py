"""Checksums an archive's members in threads; the single thread that unpacks them is the bottleneck."""

import bz2
import hashlib
import random
import sys
from queue import Queue
from threading import Thread

MEMBERS = 150
PACKED = bz2.compress(random.Random(7).randbytes(200_000).hex().encode())


class Checker(Thread):
    def __init__(self, inbox: Queue[bytes]) -> None:
        super().__init__()
        self.inbox = inbox
        self.digests: list[tuple[str, ...]] = []

    def run(self) -> None:
        while member := self.inbox.get():
            names = ("md5", "sha512", "sha3_256", "blake2b")
            self.digests.append(tuple(hashlib.new(name, member).hexdigest() for name in names))


members: Queue[bytes] = Queue(16)
checkers = [Checker(members) for _ in range(int(sys.argv[1]))]
for checker in checkers:
    checker.start()
for _ in range(MEMBERS):
    members.put(bz2.decompress(PACKED))
for _ in checkers:
    members.put(b"")
for checker in checkers:
    checker.join()
print(sum(len(checker.digests) for checker in checkers), "members")
