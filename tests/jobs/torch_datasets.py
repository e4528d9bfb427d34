"""Datasets as users write them, right and wrong. The `dataset` job's tests name these factories."""

import itertools
import os
import random
import signal
import tempfile
import time

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, get_worker_info


class Stream(IterableDataset):
    def __init__(self, make):
        self.make = make
        self.rng = np.random.default_rng(0)

    def __iter__(self):
        return iter(self.make(self))


class Indexed(Dataset):
    def __init__(self, make, length=100):
        self.make, self.length = make, length
        self.rng = np.random.default_rng(0)

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return self.make(self, index)


class Lines(Dataset):
    def __init__(self, rows, reading):
        self.reading = reading
        self.file = tempfile.NamedTemporaryFile(suffix=".tsv")  # noqa: SIM115
        lines = [f"{row}\t{' '.join([str(row)] * 50)}\n".encode() for row in range(rows)]
        self.file.write(b"".join(lines))
        self.file.flush()
        self.offsets = [0, *itertools.accumulate(map(len, lines))]
        self.handle = open(self.file.name, "rb") if reading != "lazily" else None  # noqa: SIM115
        if self.handle:
            self.handle.read()

    def __len__(self):
        return len(self.offsets) - 1

    def __getitem__(self, index):
        self.handle = self.handle or open(self.file.name, "rb")  # noqa: SIM115
        start, end = self.offsets[index : index + 2]
        if self.reading == "by position":
            line = os.pread(self.handle.fileno(), end - start, start)
        else:
            self.handle.seek(start)
            line = self.handle.readline()
        if self.reading == "crashing" and get_worker_info() and get_worker_info().id == 1:
            line = b""  # what the race does sooner or later
        return torch.tensor(list(map(float, line.split(b"\t")[1].split())))


def own_part(items):
    worker = get_worker_info()
    return itertools.islice(items, worker.id, None, worker.num_workers) if worker else items


def worker_id():
    return get_worker_info().id if get_worker_info() else -1


def reseed(_):
    get_worker_info().dataset.rng = np.random.default_rng(get_worker_info().seed)


def _blocks(_):
    worker = get_worker_info()
    size = 21 // worker.num_workers if worker else 21
    return range(max(worker_id(), 0) * size, (max(worker_id(), 0) + 1) * size)


def _own_batches(_):
    ids = list(own_part(range(50)))
    return ({"id": np.array(ids[start : start + 8])} for start in range(0, len(ids), 8))


def _noise_from_one_seed(_):
    rng = np.random.default_rng(0)
    return ((row, rng.random()) for row in own_part(range(40)))


def _bus_error(_, index):
    if get_worker_info() and get_worker_info().num_workers > 1:
        os.kill(os.getpid(), signal.SIGBUS)
    return index


def _slowly(items):
    for item in items:
        time.sleep(0.001)
        yield item


# Right.
def sharded():
    return Stream(lambda _: ({"id": row, "worker": worker_id()} for row in own_part(range(20))))


def sharded_with_own_duplicates():
    return Stream(lambda _: own_part(row % 3 for row in range(30)))


def sharded_after_one_shuffle_and_augmented():
    return Stream(lambda self: ((row, random.random()) for row in own_part(self.rng.permutation(100))))


def augmented_stream():
    return Stream(lambda _: (row + torch.rand(3) for row in own_part(range(50))))


def filtered_at_random():
    return Stream(lambda _: (row for row in own_part(range(200)) if random.random() < 0.7))


def batching_itself():
    return DataLoader(Stream(_own_batches), batch_size=None)


def endless_sharded():
    return Stream(lambda _: _slowly(own_part(itertools.count())))


def augmented():
    return Indexed(lambda _, index: (index + np.random.rand(3), torch.rand(2), random.random(), index % 10))


def rarely_augmented():
    return Indexed(lambda _, index: -index if random.random() < 0.005 else index)


def seeded_by_index():
    def make(self, index):
        self.rng = np.random.default_rng(index)
        return self.rng.random(), torch.rand(1)

    return Indexed(make)


def seeded_in_each_worker():
    return DataLoader(Indexed(lambda self, index: index + self.rng.random()), 8, worker_init_fn=reseed)


def opened_in_each_worker():
    return Lines(300, "lazily")


def read_by_position():
    return Lines(300, "by position")


# Wrong.
def unsharded():
    return Stream(lambda _: range(20))


def unsharded_and_augmented():
    return Stream(lambda _: (row + torch.rand(3) for row in range(20)))


def endless_unsharded():
    return Stream(lambda _: _slowly(itertools.count()))


def losing_the_remainder():
    return Stream(_blocks)


def ignoring_the_worker_count():
    return Indexed(lambda _, index: index + 1000 * max(worker_id(), 0))


def shared_handle():
    return DataLoader(Lines(2000, "seeking"), 16, shuffle=True)


def shared_handle_of_a_tiny_file():
    return Lines(10, "seeking")


def shared_handle_that_crashes():
    return Lines(2000, "crashing")


def copied_generator():
    return Indexed(lambda self, index: (index, self.rng.random(3)))


def copied_generator_with_uneven_draws():
    return Indexed(lambda self, index: self.rng.random(1 + 1000 * (index % 2) + index).mean())


def copied_generator_in_a_stream():
    return Stream(lambda self: (row + self.rng.random() for row in own_part(range(40))))


def one_seed_in_every_worker():
    return DataLoader(Indexed(lambda *_: np.random.rand()), 8, worker_init_fn=lambda _: np.random.seed(0))


def one_seed_in_every_pass():
    return Stream(_noise_from_one_seed)


def bus_error():
    return Indexed(_bus_error)


# Others.
def large_samples():
    return DataLoader(Indexed(lambda *_: torch.zeros(250_000), 8), batch_size=4)


def with_settings():
    def collate(samples):
        assert len(samples) == 7
        return samples

    options = {"num_workers": 5, "prefetch_factor": 3, "persistent_workers": True, "timeout": 100}
    return DataLoader(range(100), 7, shuffle=True, drop_last=True, collate_fn=collate, **options)


def spawning():
    return DataLoader(range(40), 4, num_workers=1, multiprocessing_context="spawn")


def not_a_dataset():
    return 7


def unsharded_near_its_end():
    return Stream(lambda _: ((row, random.random()) for row in itertools.chain(own_part(range(400)), [400])))
