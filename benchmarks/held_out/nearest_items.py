import sys

import faiss
import numpy as np

faiss.omp_set_num_threads(int(sys.argv[1]))
items = np.random.default_rng(0).random((18_000, 64), dtype=np.float32)
index = faiss.IndexHNSWFlat(64, 32)
index.hnsw.efConstruction = 120
index.add(items)
index.hnsw.efSearch = 96
distances, neighbours = index.search(items, 10)
print("mean distance", distances[:, 1:].mean())
