import random
import time
from multiprocessing import Pool


def square(row):
    time.sleep(random.random() / 500)
    return row, row * row


with Pool() as pool:
    for done, (row, value) in enumerate(pool.imap_unordered(square, range(60)), 1):
        print(f"[{done}/60] {row} squared is {value}")
