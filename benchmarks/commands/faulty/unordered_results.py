import time
from multiprocessing import Pool


def score(name):
    time.sleep(0.15 if name == "ash" else 0.01)
    return sum(map(ord, name))


names = ["ash", "beech", "cedar", "elm", "fir", "hazel"]
with Pool() as pool:
    for name, value in zip(names, pool.imap_unordered(score, names), strict=True):
        print(name, value)
