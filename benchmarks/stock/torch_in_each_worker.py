import sys

import torch
from joblib import Parallel, delayed


def score(seed):
    torch.set_num_threads(4)
    x = torch.randn(700, 700)
    return sum((x @ x).sum().item() for _ in range(12))


print(len(Parallel(int(sys.argv[1]), backend="multiprocessing")(delayed(score)(i) for i in range(20))))
