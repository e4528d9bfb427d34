import sys
from pathlib import Path

import spacy

lines = Path("short.txt").read_text().splitlines()[:8000]
nlp = spacy.blank("en")
print(sum(len(doc) for doc in nlp.pipe(lines, n_process=int(sys.argv[1]), batch_size=200)))
