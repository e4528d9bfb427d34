import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor


def packed_size(_):
    return len(subprocess.run(["bzip2", "-c", "tenth.txt"], capture_output=True, check=True).stdout)


with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(pool.map(packed_size, range(24))))
