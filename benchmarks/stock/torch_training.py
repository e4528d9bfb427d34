import sys

import torch

torch.set_num_threads(int(sys.argv[1]))
model = torch.nn.Sequential(torch.nn.Linear(512, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 10))
x, y = torch.randn(1024, 512), torch.randint(10, (1024,))
for _ in range(100):
    loss = torch.nn.functional.cross_entropy(model(x), y)
    loss.backward()
print(loss.item())
