import datetime
import os
import resource
import time
from multiprocessing import Pool

began = time.time()
print("Started", time.ctime(), "with n_jobs =", os.cpu_count())
with Pool() as pool:
    pool.map(time.sleep, [0.02] * 8)
    print("answer:", sum(pool.map(abs, range(-500, 500))))
spent = time.time() - began
print(f"Elapsed: {datetime.timedelta(seconds=spent)} ({1000 / spent:,.0f} rows/sec)")
print(f"Finished in {spent:.1f} seconds; peak RSS {resource.getrusage(0).ru_maxrss / 1024:.1f} MB")
print(round(spent, 2))
