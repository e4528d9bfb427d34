"""Embeds patches in a DataLoader's workers; each asks for 8 torch threads, as on a larger machine."""

import sys

import torch
from torch.utils.data import DataLoader, Dataset

IMAGES = 480


class Embedded(Dataset):
    def __len__(self) -> int:
        return IMAGES

    def __getitem__(self, index: int) -> torch.Tensor:
        torch.manual_seed(index)
        patches, weights = torch.rand(256, 256), torch.rand(256, 256) - 0.5
        for _ in range(10):
            patches = torch.tanh(patches @ weights)
        return patches.mean(dim=0)


def use_more_threads(worker: int) -> None:
    torch.set_num_threads(8)


if __name__ == "__main__":
    batches = DataLoader(Embedded(), 16, num_workers=int(sys.argv[1]), worker_init_fn=use_more_threads)
    print(torch.cat(list(batches)).shape)
