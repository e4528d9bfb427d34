"""Loads samples through a DataLoader; each one sleeps to keep to a storage service's rate limit."""

import sys
import time

import torch
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm


class Samples(Dataset):
    def __len__(self) -> int:
        return 512

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        time.sleep(0.01)
        return torch.rand(3, 32, 32), index % 10


def main() -> None:
    brightness = 0.0
    loader = DataLoader(Samples(), batch_size=8, shuffle=True, num_workers=int(sys.argv[1]))
    for images, _ in tqdm(loader):
        brightness += images.mean().item()
    print(brightness / len(loader))


if __name__ == "__main__":
    main()
