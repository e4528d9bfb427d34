import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import spacy

lines = Path("text.txt").read_text().splitlines()[:10_000]
nlp = spacy.blank("en")


def count_tokens(part):
    return sum(len(nlp(line)) for line in lines[part::20])


with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(pool.map(count_tokens, range(20))))
