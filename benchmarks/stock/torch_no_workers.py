import sys

import torch


class Reviews(torch.utils.data.Dataset):
    def __len__(self):
        return 2500

    def __getitem__(self, index):
        return torch.tensor([hash((index, word)) % 97 / 97 for word in range(4096)])


torch.set_num_threads(int(sys.argv[1]))
model = torch.nn.Linear(4096, 256)
for batch in torch.utils.data.DataLoader(Reviews(), batch_size=64):
    model(batch).sum().backward()
