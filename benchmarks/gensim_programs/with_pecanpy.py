"""PecanPy with its defaults, timed by its own report. Arguments: an edge list, a seed, the output."""

import contextlib
import io
import re
import sys

import numpy as np
from pecanpy.pecanpy import SparseOTF

edges, seed, output = sys.argv[1:]
graph = SparseOTF(workers=2, random_state=int(seed))
graph.read_edg(edges, weighted=False, directed=False)
with contextlib.redirect_stdout(io.StringIO()) as report:
    vectors = graph.embed(verbose=True)
[(minutes, seconds)] = re.findall(r"(\d+):([\d.]+) to train embeddings", report.getvalue())
np.savez(output, seconds=60 * int(minutes) + float(seconds), keys=graph.nodes, vectors=vectors)
