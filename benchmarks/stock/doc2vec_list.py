import sys
from pathlib import Path

from gensim.models.doc2vec import Doc2Vec, TaggedDocument

lines = Path("tenth.txt").read_text().splitlines()
documents = [TaggedDocument(line.split()[:12], [number]) for number, line in enumerate(lines)]
model = Doc2Vec(documents, dm=0, vector_size=50, epochs=10, workers=int(sys.argv[1]))
print(len(model.dv))
