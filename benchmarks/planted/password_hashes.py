"""Derives PBKDF2 keys for a table of accounts in a thread pool; nothing is wrong."""

import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor

ACCOUNTS = 180


def derive(account: int) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", b"example-%d" % account, account.to_bytes(16), 100_000)


with ThreadPoolExecutor(int(sys.argv[1])) as executor:
    keys = list(executor.map(derive, range(ACCOUNTS)))
print(len(set(keys)), "keys")
