import multiprocessing
import sys

import networkx as nx


def edges_of(seed):
    graph = nx.barabasi_albert_graph(600, 3, seed=seed)
    nx.average_shortest_path_length(graph)
    return list(graph.edges)[:400]


with multiprocessing.Pool(int(sys.argv[1])) as pool:
    parts = pool.map(edges_of, range(20), 1)
whole = nx.Graph(edge for part in parts for edge in part)
print(max(nx.edge_betweenness_centrality(nx.disjoint_union(whole, whole)).values()))
