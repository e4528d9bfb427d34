import sys
import time

import torch


class Remote(torch.utils.data.Dataset):
    def __len__(self):
        return 400

    def __getitem__(self, index):
        time.sleep(0.01)  # stands for a request
        return torch.full((32,), float(index))


loader = torch.utils.data.DataLoader(Remote(), batch_size=10, num_workers=int(sys.argv[1]))
print(sum(batch.sum() for batch in loader))
