"""Doc2Vec with the settings of Top2Vec's default speed. Arguments: a document a line, a seed, the output."""

import sys
import time
from pathlib import Path

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument

text, seed, output = sys.argv[1:]
documents = [TaggedDocument(line.split(), [n]) for n, line in enumerate(Path(text).read_text().splitlines())]
settings = {"vector_size": 300, "window": 15, "sample": 1e-5, "negative": 0, "hs": 1, "epochs": 40}
began = time.perf_counter()
model = Doc2Vec(documents, dm=0, dbow_words=1, workers=2, seed=int(seed), **settings)
seconds = time.perf_counter() - began
np.savez(output, seconds=seconds, keys=model.dv.index_to_key, vectors=model.dv.vectors)
