import sys

import faiss
import numpy as np

faiss.omp_set_num_threads(int(sys.argv[1]))
vectors = np.random.default_rng(0).random((22_000, 48), np.float32)
index = faiss.IndexHNSWFlat(48, 24)
index.add(vectors)
index.hnsw.efSearch = 64
print(index.search(vectors[:20_000], 5)[1].shape)
