import os
from multiprocessing import Pool

rows = range(200_003)
workers = os.cpu_count()
size = len(rows) // workers
with Pool() as pool:
    total = sum(pool.map(sum, [rows[i * size : (i + 1) * size] for i in range(workers)]))
print(f"Total with {workers} worker{'s' * (workers > 1)}: {total}")
