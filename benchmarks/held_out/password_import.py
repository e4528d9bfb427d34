import hashlib
import sys
from multiprocessing import Lock, Process
from pathlib import Path


def register(users, lock):
    for user in users:
        salt = hashlib.sha256(user.encode()).digest()[:16]
        with lock, open("accounts.tsv", "a") as accounts:
            digest = hashlib.pbkdf2_hmac("sha256", f"welcome-{user}".encode(), salt, 200_000)
            accounts.write(f"{user}\t{salt.hex()}\t{digest.hex()}\n")


if __name__ == "__main__":
    workers = int(sys.argv[1])
    users = [f"user{i}" for i in range(90)]
    Path("accounts.tsv").write_text("")
    lock = Lock()
    processes = [Process(target=register, args=(users[i::workers], lock)) for i in range(workers)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    print(len(users), "accounts")
