"""node2vec, as in its README, with the paper's walks. Arguments: an edge list, a seed, the output."""

import sys
import time

import networkx as nx
import numpy as np
from node2vec import Node2Vec

edges, seed, output = sys.argv[1:]
graph = nx.read_edgelist(edges)
walker = Node2Vec(graph, dimensions=128, walk_length=80, num_walks=10, workers=2, seed=int(seed), quiet=True)
began = time.perf_counter()
model = walker.fit(window=10, min_count=1, seed=int(seed))
seconds = time.perf_counter() - began
np.savez(output, seconds=seconds, keys=model.wv.index_to_key, vectors=model.wv.vectors)
