"""Starting, watching over and stopping jobs.

    caller --request--> supervisor --starts--> keeper --starts--> job (and its children)
      ^                  |  ^  ^                  |                  |   |
      |                  |  |  +--- exit status --+                  |   |
      +--- run file <----+  +--------- output, counters, reports ----+   |
                            +--------- samples, from /proc --------------+

The supervisor lives for one run or sweep, and the keeper for one trial. Neither imports Qt, gensim, numba or
torch. May import `jobs`, `monitor` and `tuning`.
"""
