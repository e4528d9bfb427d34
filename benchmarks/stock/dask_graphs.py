import sys

import dask
import networkx as nx


@dask.delayed
def clustering(graph):
    return nx.average_clustering(graph)


graph = nx.gnm_random_graph(600, 9000, seed=0)
print(sum(dask.compute(*(clustering(dask.delayed(graph)) for _ in range(40)), num_workers=int(sys.argv[1]))))
