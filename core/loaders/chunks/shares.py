"""Which stretch of an epoch falls to a rank, and to each of its DataLoader workers."""

import os
import sys
from typing import NamedTuple

from ...errors import FullboreError
from ...limits import check_integer


class Shard(NamedTuple):
    """One among several ranks or workers."""

    number: int
    among: int


def given_rank(rank: int | None, world_size: int | None) -> Shard | None:
    if rank is None and world_size is None:
        return None
    if rank is None or world_size is None:
        raise FullboreError("Give both rank and world_size, or neither.", field="rank")
    place = Shard(check_integer("rank", rank, at_least=0), check_integer("world_size", world_size))
    if place.number >= place.among:
        raise FullboreError(
            f"rank must be below world_size, but {rank} is not below {world_size}.", field="rank"
        )
    return place


def distributed_rank() -> Shard | None:
    """The rank in torch's process group or, before there is one, the rank that torchrun gave."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return Shard(distributed.get_rank(), distributed.get_world_size())
    numbers = [os.environ.get(name, "") for name in ("RANK", "WORLD_SIZE")]
    return given_rank(*map(int, numbers)) if all(map(str.isdecimal, numbers)) else None


def dataloader_worker() -> Shard | None:
    data = sys.modules.get("torch.utils.data")
    worker = data and data.get_worker_info()
    return Shard(worker.id, worker.num_workers) if worker else None


def rank_share(rows: int, rank: Shard, batch_rows: int, *, drop_last: bool) -> range:
    """Ranks get equally many rows: all with a few twice, or whole batches with the rest dropped."""
    if drop_last:
        size = rows // (rank.among * batch_rows) * batch_rows
        return range(rank.number * size, (rank.number + 1) * size)
    size = -(-rows // rank.among)
    # Neighbours overlap by at most one row, so that each share is still one stretch.
    start = rank.number * (rows - size) // max(rank.among - 1, 1)
    return range(start, start + size)


def worker_share(share: range, worker: Shard, batch_rows: int) -> range:
    """A run of whole batches, so that the batches themselves are the same for any number of workers."""
    batches = -(-len(share) // batch_rows)
    first, last = (-(-batches * number // worker.among) for number in (worker.number, worker.number + 1))
    return share[first * batch_rows : last * batch_rows]


def worker_share_ending_last(share: range, worker: Shard, step_rows: int) -> range:
    """A run of whole steps, such that the one short step comes last when a DataLoader's workers take turns.

    accelerate evens out the last step of an epoch. From any other short one it would drop rows.
    """
    steps = -(-len(share) // step_rows)
    turns = [(steps + place) % worker.among for place in range(worker.among)]
    counts = [len(range(number, steps, worker.among)) for number in turns]
    place = turns.index(worker.number)
    return share[sum(counts[:place]) * step_rows : sum(counts[: place + 1]) * step_rows]
