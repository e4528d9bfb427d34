"""Averages the spectra of synthetic clips that a DataLoader's workers prepare; nothing is wrong."""

import sys

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

CLIPS = 2752


class Clips(Dataset):
    def __len__(self) -> int:
        return CLIPS

    def __getitem__(self, index: int) -> torch.Tensor:
        rng = np.random.default_rng(index)
        spectrum = np.zeros(257)
        for _ in range(8):
            frames = rng.standard_normal((24, 512)) * np.hanning(512)
            spectrum += np.log1p(np.abs(np.fft.rfft(frames))).mean(axis=0)
        return torch.from_numpy(spectrum)


if __name__ == "__main__":
    torch.set_num_threads(1)
    loader = DataLoader(Clips(), batch_size=32, num_workers=int(sys.argv[1]))
    total = sum(batch.sum(dim=0) for batch in loader)
    print(float(total.mean()) / CLIPS)
