import sys

import networkx as nx
from joblib import Parallel, delayed


def most_central(nodes):
    graph = nx.barabasi_albert_graph(nodes, 3, seed=0)
    return max(nx.betweenness_centrality(graph).values())


print(Parallel(int(sys.argv[1]))(delayed(most_central)(nodes) for nodes in [200] * 8 + [750]))
