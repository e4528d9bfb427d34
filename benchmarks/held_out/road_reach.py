import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import networkx as nx

roads = nx.grid_2d_graph(70, 70)
for i, (a, b) in enumerate(roads.edges):
    roads[a][b]["minutes"] = 1 + i * 7 % 11


def mean_trip(depot):
    minutes = nx.single_source_dijkstra_path_length(roads, depot, weight="minutes")
    return sum(minutes.values()) / len(minutes), depot


with ThreadPoolExecutor(max_workers=int(sys.argv[1])) as pool:
    futures = [pool.submit(mean_trip, depot) for depot in list(roads)[::17]]
    print("best depot", min(f.result() for f in as_completed(futures)))
