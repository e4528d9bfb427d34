import sys
from collections import Counter
from multiprocessing import Pool
from pathlib import Path


def mentions(keyword, index):
    reviews = index[keyword]
    return keyword, len(reviews), len(set(reviews))


if __name__ == "__main__":
    index = {}
    for number, line in enumerate(Path("reviews.txt").read_text().lower().splitlines()):
        for word in line.split():
            index.setdefault(word.strip(".,"), []).append(number)
    keywords = [word for word, _ in Counter({w: len(r) for w, r in index.items()}).most_common(50)]
    with Pool(int(sys.argv[1])) as pool:
        pending = [pool.apply_async(mentions, (keyword, index)) for keyword in keywords]
        rows = [result.get() for result in pending]
    print(rows[:5])
