import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor


def digest(number):
    return subprocess.check_output(["md5sum"], input=b"%d" % number)


with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(len(set(pool.map(digest, range(2500)))))
