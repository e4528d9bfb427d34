import sys
from multiprocessing import Pool

import torch
from torch import nn


def train(seed):
    torch.set_num_threads(8)
    torch.manual_seed(seed)
    X = torch.randn(1024, 256)
    y = X[:, :8].sin().sum(dim=1, keepdim=True)
    net = nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 1))
    optimizer = torch.optim.SGD(net.parameters(), lr=0.01)
    for _ in range(50):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(net(X), y)
        loss.backward()
        optimizer.step()
    return loss.item()


if __name__ == "__main__":
    with Pool(int(sys.argv[1])) as pool:
        print(pool.map(train, range(4)))
