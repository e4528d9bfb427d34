import os
from multiprocessing import Barrier, Process, Value


def count(times):
    ready.wait()
    for _ in range(times):
        seen = total.value
        os.sched_yield()
        total.value = seen + 1


total, ready = Value("i", lock=False), Barrier(os.cpu_count())
workers = [Process(target=count, args=(2520 // os.cpu_count(),)) for _ in range(os.cpu_count())]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
print("counted", total.value)
