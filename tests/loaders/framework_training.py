"""Training as accelerate's and Lightning's own guides set it up: `framework_training.py FRAMEWORK FOLDER`.

Each rank writes the ids that reached it, by case and epoch, or the error that stopped the case.
"""

import json
import sys
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from fullbore.core import ChunkedDataset, FullboreError

FOLDER, EPOCHS = Path(sys.argv[2]), 3
WORKERS = {"num_workers": 2, "multiprocessing_context": "fork"}


def chunks(**options):
    options = {"batch_size": 9, "columns": ["id"], "memory_bytes": 20_000} | options
    return ChunkedDataset(FOLDER / "*.parquet", **options).to_torch()


def with_accelerate():
    from accelerate import Accelerator, DataLoaderConfiguration

    def epochs(loader, **settings):
        accelerator = Accelerator(cpu=True, dataloader_config=DataLoaderConfiguration(**settings))
        loader = accelerator.prepare(loader)
        try:
            found = [[batch["id"].tolist() for batch in loader] for _ in range(EPOCHS)]
        except FullboreError as error:
            return str(error)
        assert {len(epoch) for epoch in found} == {len(loader)}
        return found

    spawned = {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True}
    return {
        "plain": epochs(DataLoader(chunks(), batch_size=None)),
        "workers": epochs(DataLoader(chunks(batch_size=29), batch_size=None, **WORKERS)),
        "spawned": epochs(DataLoader(chunks(), batch_size=None, **spawned)),
        "stateful": epochs(DataLoader(chunks(), batch_size=None), use_stateful_dataloader=True),
        "rows": epochs(DataLoader(chunks(batch_size=None), batch_size=7, **WORKERS)),
        "not dispatched": epochs(DataLoader(chunks(batch_size=None), 8, **WORKERS), dispatch_batches=False),
        "split batches": epochs(DataLoader(chunks(batch_size=None), 14, **WORKERS), split_batches=True),
        "stop: dispatch_batches": epochs(DataLoader(chunks(), batch_size=None), dispatch_batches=False),
        "stop: world_size": epochs(DataLoader(chunks(rank=1, world_size=2), batch_size=None)),
    }


def with_lightning():
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer, self.seen = torch.nn.Linear(1, 1), {}

        def training_step(self, batch):
            self.seen.setdefault(self.current_epoch, []).append(batch["id"].tolist())
            return self.layer(torch.as_tensor(batch["id"])[:, None].float()).mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 1e-6)

    def fit(loader, epochs=EPOCHS, resuming=False):
        quiet = {"logger": False, "enable_progress_bar": False, "enable_checkpointing": False}
        trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp", max_epochs=epochs, **quiet)
        trainer.fit(model := Model(), loader, ckpt_path=FOLDER / "last.ckpt" if resuming else None)
        trainer.save_checkpoint(FOLDER / "last.ckpt")
        return list(model.seen.values())

    def in_two_goes(make):
        return fit(make(), 1) + fit(make(), resuming=True)

    spawned = {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True}
    found = {
        "plain": fit(DataLoader(chunks(), batch_size=None)),
        "workers": fit(DataLoader(chunks(), batch_size=None, **WORKERS)),
        "spawned": fit(DataLoader(chunks(), batch_size=None, **spawned)),
        "resumed": in_two_goes(lambda: DataLoader(chunks(), None, persistent_workers=True, **WORKERS)),
        "no DataLoader": in_two_goes(lambda: chunks().dataset),
    }
    fabric = lightning.Fabric(accelerator="cpu", devices=2, strategy="ddp")
    fabric.launch()
    loader = fabric.setup_dataloaders(DataLoader(chunks(), batch_size=None, **WORKERS))
    return found | {"Fabric": [[batch["id"].tolist() for batch in loader] for _ in range(EPOCHS)]}


if __name__ == "__main__":
    cases = {"accelerate": with_accelerate, "lightning": with_lightning}[sys.argv[1]]()
    (FOLDER / f"{torch.distributed.get_rank()}.json").write_text(json.dumps(cases))
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
