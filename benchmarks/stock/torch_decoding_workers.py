import sys
import zlib
from pathlib import Path

import torch


class Pages(torch.utils.data.Dataset):
    text = Path("short.txt").read_bytes()

    def __len__(self):
        return 480

    def __getitem__(self, index):
        return torch.full((64,), len(zlib.compress(self.text[index : index + 100_000], 9)))


loader = torch.utils.data.DataLoader(Pages(), batch_size=8, num_workers=int(sys.argv[1]))
print(sum(batch.sum() for batch in loader))
