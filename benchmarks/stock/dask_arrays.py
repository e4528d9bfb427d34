import sys

import dask.array as da

x = da.random.default_rng(0).random((16_000, 10_000), chunks=(200, 10_000))
print((da.sin(x) ** 2 + da.log1p(x)).mean().compute(num_workers=int(sys.argv[1])))
