import sys

import torch

torch.set_num_threads(int(sys.argv[1]))
x, total = torch.ones(40_000), 0
for _ in range(3500):
    x.mul_(0.999)
    total += sum(i * i for i in range(9000))
print(total)
