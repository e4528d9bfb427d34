import itertools
import json
import multiprocessing
import socket
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest

pytest.importorskip("torchdata", reason="torch and torchdata are not installed.")

import torch
from loaders.table_files import batches_of, ids_of, write, write_ids
from torch.utils.data import DataLoader, IterableDataset
from torchdata.stateful_dataloader import StatefulDataLoader

from fullbore.core import ChunkedDataset, FullboreError, IndexedRecords, RetrievalSamples

pytestmark = [
    pytest.mark.filterwarnings("ignore:This DataLoader will create"),
    pytest.mark.filterwarnings("ignore:.*set_vital"),
]
METHODS = multiprocessing.get_all_start_methods()
needs_fork = pytest.mark.skipif("fork" not in METHODS, reason="The workers run code that does not pickle.")


@pytest.fixture
def dataset(tmp_path):
    return ChunkedDataset(write_ids(tmp_path, [1, 70, 29]), batch_size=8, memory_bytes=4000)


def forked(source, workers=2, **options):
    return DataLoader(source, batch_size=None, num_workers=workers, multiprocessing_context="fork", **options)


@pytest.mark.parametrize("method", METHODS)
def test_persistent_workers_deliver_the_batches_of_each_new_epoch(dataset, method):
    loader = DataLoader(
        dataset.to_torch(), None, num_workers=2, multiprocessing_context=method, persistent_workers=True
    )
    for epoch in range(3):
        dataset.set_epoch(epoch)
        batches = batches_of(loader)
        dataset.set_epoch(epoch)
        assert sorted(batches) == sorted(batches_of(dataset))
        assert sorted(itertools.chain(*batches)) == list(range(100))
        assert len(batches) == len(loader)


@pytest.mark.parametrize(("rows", "workers"), [(20, 0), (20, 2), (21, 3), (3, 3)])
def test_ids_arrive_once_and_len_is_exact(tmp_path, rows, workers):
    dataset = ChunkedDataset(write_ids(tmp_path, [rows]), batch_size=8)
    loader = DataLoader(dataset.to_torch(), batch_size=None, num_workers=workers)
    assert sorted(ids_of(loader)) == list(range(rows))
    assert len(loader) == -(-rows // 8)


@pytest.mark.parametrize("workers", [0, 1])
def test_numbers_arrive_as_tensors_that_take_no_shared_memory(tmp_path, workers):
    columns = {
        "x": np.float32([1, 2]),
        "on": [True, False],
        "text": ["a", None],
        "t": np.array([3, 4], "M8[ms]"),
    }
    dataset = ChunkedDataset(write(tmp_path / "a.parquet", columns), batch_size=2, shuffle=False)
    (batch,) = DataLoader(dataset.to_torch(), batch_size=None, num_workers=workers)
    assert type(batch) is dict
    assert [column.tolist() for column in batch.values()] == [[1, 2], [True, False], ["a", None], [3, 4]]
    assert (batch["x"].dtype, batch["on"].dtype) == (torch.float32, torch.bool)
    assert not batch["x"].is_shared()


def test_single_rows_can_be_batched_by_the_dataloader(tmp_path):
    rows = ChunkedDataset(write_ids(tmp_path, [50]), batch_size=None)
    assert sorted(ids_of(DataLoader(rows.to_torch(), batch_size=8, num_workers=2))) == list(range(50))


@needs_fork
def test_a_worker_starts_no_threads(tmp_path):
    def name_thread(_):
        return threading.current_thread() is threading.main_thread(), [t.name for t in threading.enumerate()]

    dataset = ChunkedDataset(write_ids(tmp_path, [50]), batch_size=8, workers=4, transform=name_thread)
    for is_main, names in forked(dataset.to_torch()):
        assert is_main
        assert not any(name.startswith("fullbore") for name in names)


@needs_fork
def test_a_users_wrapper_is_sharded_too(dataset):
    class Wrapper(IterableDataset):
        def __iter__(self):
            yield from dataset

    assert sorted(ids_of(forked(Wrapper()))) == list(range(100))


@needs_fork
def test_a_forgotten_set_epoch_is_noticed_across_workers(dataset):
    def strictly(_):
        warnings.simplefilter("error")

    loader = forked(dataset.to_torch(), worker_init_fn=strictly)
    list(loader)
    with pytest.raises(UserWarning, match="call set_epoch"):
        list(loader)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stateful_dataloader_resumes_exactly_and_goes_on_to_the_next_epoch(tmp_path, workers):
    def make():
        dataset = ChunkedDataset(tmp_path, batch_size=8, memory_bytes=4000).to_torch()
        return StatefulDataLoader(dataset, None, num_workers=workers, persistent_workers=workers > 0)

    write_ids(tmp_path, [100])
    loader, resumed = make(), make()
    loader.dataset.set_epoch(4)
    batches = iter(loader)
    batches_of(itertools.islice(batches, 5))
    resumed.load_state_dict(loader.state_dict())
    assert batches_of(resumed) == batches_of(next(batches) for _ in range(8))
    resumed.dataset.set_epoch(5)
    assert sorted(ids_of(resumed)) == list(range(100))


def test_the_datasets_own_state_is_not_mistaken_for_that_of_workers(dataset):
    next(iter(dataset))
    state = dataset.state_dict()
    list(DataLoader(dataset.to_torch(), None, num_workers=1))
    with pytest.warns(UserWarning, match="StatefulDataLoader"):
        assert dataset.state_dict()["batches"] == 0
    dataset.load_state_dict(state)
    with pytest.raises(FullboreError, match="StatefulDataLoader"):
        list(DataLoader(dataset.to_torch(), None, num_workers=1))


def test_a_workers_error_names_the_file_and_position(tmp_path):
    path = write_ids(tmp_path, [100], segment_rows=50) / "part-00.parquet"
    with path.open("r+b") as file:
        file.write(b"PAR1\x15" + b"\xff" * 30)
    with pytest.raises(FullboreError, match=r"part-00\.parquet is damaged in row group 0"):
        list(DataLoader(ChunkedDataset(path, batch_size=10).to_torch(), None, num_workers=2))


@pytest.mark.parametrize(("method", "workers"), [(METHODS[0], 4), ("spawn", 1)])
def test_retrieval_samples_are_the_same_in_any_workers(tmp_path, method, workers):
    (tmp_path / "d.tsv").write_text("".join(f"d{i}\t{i} {-i}\n" for i in range(200)))
    records = IndexedRecords(tmp_path / "d.tsv", cache=method == "spawn")
    samples = RetrievalSamples({i: [0.5] for i in range(60)}, {i: f"d{i}" for i in range(60)}, records)
    loader = DataLoader(
        samples, 7, num_workers=workers, multiprocessing_context=method, persistent_workers=True
    )
    for epoch in range(2):
        samples.set_epoch(epoch)
        negatives = torch.cat([batch[2] for batch in loader])[:, :, 0].int().tolist()
        assert negatives == [[int(key[1:]) for key in samples.ids(i)[2]] for i in range(60)]


TRAINING = """
import json, os, sys, torch, torch.distributed as distributed
from fullbore.core import ChunkedDataset

if __name__ == "__main__":
    dataset = ChunkedDataset(sys.argv[1] + "/*.parquet", batch_size=5)
    rank, ranks = (int(os.environ.pop(name)) for name in ("RANK", "WORLD_SIZE"))  # leaves only the group
    distributed.init_process_group("gloo", f"file://{sys.argv[1]}/store", rank=rank, world_size=ranks)
    method = "spawn" if rank else "fork"
    loader = torch.utils.data.DataLoader(
        dataset.to_torch(), None, num_workers=2 - rank, multiprocessing_context=method
    )
    batches = []
    for batch in loader:
        distributed.all_reduce(torch.ones(1))
        batches.append(batch["id"].tolist())
    with open(f"{sys.argv[1]}/{rank}.json", "w") as file:
        json.dump({"batches": batches, "len": len(loader), "padded": dataset.padded_rows}, file)
    distributed.destroy_process_group()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The loopback interface is named for Linux.")
def test_two_ranks_under_torchrun_take_equally_many_steps(tmp_path, monkeypatch):
    (write_ids(tmp_path, [10, 15]) / "train.py").write_text(TRAINING)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    # A store that torchrun made would listen on every interface, so it is given one on loopback.
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = torch.distributed.TCPStore(
        "127.0.0.1", port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach()
    )
    monkeypatch.setenv("TORCH_DISABLE_SHARE_RDZV_TCP_STORE", "1")
    rendezvous = ["--rdzv-backend=c10d", f"--rdzv-endpoint=127.0.0.1:{store.port}", "--rdzv-conf=is_host=0"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, *rendezvous, tmp_path / "train.py", tmp_path], check=True, timeout=200)
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)]
    assert [(len(rank["batches"]), rank["len"], rank["padded"]) for rank in ranks] == [(3, 3, 1)] * 2
    ids = [number for rank in ranks for batch in rank["batches"] for number in batch]
    assert (len(ids), set(ids)) == (26, set(range(25)))
