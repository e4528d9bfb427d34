from collections import Counter
from pathlib import Path

from joblib import Parallel, delayed


def starting_with(letter, counts):
    return sum(count for word, count in counts.items() if word.startswith(letter))


counts = Counter(Path("text.txt").read_text()[:6_000_000].split())
print(Parallel(n_jobs=-1)(delayed(starting_with)(letter, counts) for letter in "abcdefghijklmnopqrstuvwxyz"))
