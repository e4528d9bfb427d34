import multiprocessing
import subprocess
import sys


def checksum(seed):
    return sum(i * seed % 7 for i in range(1_000_000))


with multiprocessing.Pool(int(sys.argv[1])) as pool:
    print(sum(pool.map(checksum, range(36), 1)))
    subprocess.run(["xz", "-T1", "-3", "-c", "events.jsonl"], stdout=subprocess.DEVNULL)
