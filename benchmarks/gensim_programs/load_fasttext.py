"""Load a FastText model with gensim. Arguments: the file, `save` or `facebook`, the output."""

import sys
import time

import numpy as np
from gensim.models.fasttext import FastText, load_facebook_model

path, kind, output = sys.argv[1:]
began = time.perf_counter()
model = FastText.load(path) if kind == "save" else load_facebook_model(path)
seconds = time.perf_counter() - began
np.savez(output, seconds=seconds, keys=model.wv.index_to_key[::100], vectors=model.wv.vectors[::100])
