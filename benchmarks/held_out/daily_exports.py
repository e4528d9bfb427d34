import subprocess
import sys
import time
from pathlib import Path

import polars as pl

workers = int(sys.argv[1])
Path("exports").mkdir(exist_ok=True)
orders = pl.read_parquet("orders.parquet")
running = []
for day in range(40):
    path = f"exports/day{day}.csv"
    orders.filter(pl.col("day") == day).write_csv(path)
    running.append(subprocess.Popen(["zstd", "-q", "-f", "-19", "--rm", path]))
    while len(running) >= workers:
        time.sleep(0.25)
        running = [job for job in running if job.poll() is None]
for job in running:
    job.wait()
print("exported", len(list(Path("exports").glob("*.zst"))), "days")
