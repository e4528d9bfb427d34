import math

from joblib import Parallel, delayed

roots = Parallel(n_jobs=-1, verbose=60, prefer="threads")(delayed(math.isqrt)(i) for i in range(40))
print(sum(roots))
