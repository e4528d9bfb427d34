import sys

import torch

torch.set_num_threads(int(sys.argv[1]))
layers = torch.nn.Sequential(*(torch.nn.Conv2d(64, 64, 3, padding=1) for _ in range(4)))
images = torch.randn(16, 64, 56, 56)
with torch.no_grad():
    for _ in range(13):
        features = layers(images)
print(features.shape)
