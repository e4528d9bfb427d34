"""One process parses the records before a pool hashes them."""

import hashlib
import json
import multiprocessing


def digest(record: dict) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", record["user"].encode(), b"salt", 150_000)


lines = [json.dumps({"user": f"u{n}", "path": list(range(40))}) for n in range(1000)] * 220
users = {json.loads(line)["user"] for line in lines}  # guilty
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(digest, [{"user": user} for user in sorted(users)[:100]], 1)
