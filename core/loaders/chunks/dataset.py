"""`ChunkedDataset`: shuffled batches from files that are too big for memory."""

import functools
import hashlib
import multiprocessing.context
import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import FullboreError
from ...files.hints import checked_hints
from ...limits import check_integer, check_workers
from ...progress.reporting import note
from ...units import plural
from ..epochs import Epoch
from ..tables.opening import Paths
from ..tables.table import Table
from . import shares
from .arrays import Batch
from .order import Layout
from .passes import Pass, Position
from .shares import Shard
from .stream import Stream

if TYPE_CHECKING:
    from .torch_bridge import TorchChunks

DEFAULT_MEMORY_BYTES = 512_000_000


class ChunkedDataset:
    """Batches of `{column: array}` from parquet, Arrow, CSV or JSON Lines files, folders or globs.

    Every row arrives once an epoch, in an order that depends only on `seed`, the epoch and `memory_bytes`,
    the budget of each process. `batch_size=None` yields single rows. `transform` is applied to whatever is
    yielded, on the `workers` threads. `types` changes the types of columns, as in
    `{"zip": "string", "embedding": "float32[64]"}`. `row_numbers` names an added column that holds each row's
    place in the files. `encoding`, `delimiter`, `decimal` and `header_lines` describe text files, and are
    detected if None.

    Ranks get equally many rows, so up to `world_size - 1` rows arrive twice (`padded_rows`). With `drop_last`
    they get whole batches only, and the rest of the epoch is left out (`dropped_rows`).
    """

    def __init__(
        self,
        paths: Paths,
        *,
        batch_size: int | None,
        columns: Sequence[str] | None = None,
        shuffle: bool = True,
        seed: int = 0,
        transform: Callable[[Batch], Any] | None = None,
        workers: int | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        memory_bytes: int = DEFAULT_MEMORY_BYTES,
        drop_last: bool = False,
        types: Mapping[str, Any] | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        header_lines: int | None = None,
        row_numbers: str | None = None,
    ) -> None:
        if transform is not None and not callable(transform):
            raise FullboreError(f"transform must be a function, not {transform!r:.60}.", field="transform")
        self._batch_size = None if batch_size is None else check_integer("batch_size", batch_size)
        self._workers = check_workers(workers)
        self._memory_bytes = check_integer("memory_bytes", memory_bytes, at_least=1000)
        self._seed = check_integer("seed", seed, at_least=0)
        self._shuffle, self._drop_last, self._transform = bool(shuffle), bool(drop_last), transform
        self._given_rank = shares.given_rank(rank, world_size)
        self._parents_rank: Shard | None = None
        self._table = Table(
            paths,
            columns=columns,
            types=types,
            hints=checked_hints(
                encoding=encoding, delimiter=delimiter, decimal=decimal, header_lines=header_lines
            ),
            row_numbers=row_numbers,
            workers=self._threads or 1,
        )
        self._layout = Layout(self._table.files, self._memory_bytes)
        self._layout_digest = hashlib.sha256(np.array(self._layout.chunks, "<i8").tobytes()).hexdigest()[:16]
        self._is_prepared = False
        self._epoch = Epoch()
        self._position = Position(0)
        self._is_resuming = False

    @property
    def columns(self) -> list[str]:
        return self._table.names

    @property
    def num_rows(self) -> int:
        """The rows of all files."""
        return self._table.num_rows

    @property
    def epoch(self) -> int:
        return self._epoch.number

    @property
    def padded_rows(self) -> int:
        """How many rows arrive a second time in each epoch, over all ranks."""
        return max(len(self._share) * self._rank.among - self.num_rows, 0)

    @property
    def dropped_rows(self) -> int:
        """How many rows are left out of each epoch, over all ranks."""
        return max(self.num_rows - len(self._share) * self._rank.among, 0)

    def __len__(self) -> int:
        """The batches that this rank gets in an epoch, or its rows if `batch_size` is None."""
        return -(-len(self._share) // (self._batch_size or 1))

    def __repr__(self) -> str:
        sizes = plural(self.num_rows, "row"), plural(len(self.columns), "column")
        return f"<ChunkedDataset of {' and '.join(sizes)} in {plural(len(self._table.files), 'file')}>"

    def set_epoch(self, epoch: int) -> None:
        """Choose the order of the next pass. A position loaded for this same epoch is kept."""
        self._epoch.set(epoch)
        if not (self._is_resuming and self._position.epoch == self.epoch):
            self._position, self._is_resuming = Position(self.epoch), False

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch delivered, as plain values. Any rank's state serves all ranks."""
        if self._epoch.read_by_workers:
            warnings.warn(
                "This state is the start of the epoch, because the batches came from DataLoader workers: "
                "to resume within an epoch, save the state of torchdata's StatefulDataLoader.",
                stacklevel=2,
            )
            return Position(self.epoch).to_state(self._settings)
        return self._position.to_state(self._settings)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass continue from `state`. Only `workers` and `transform` may have changed."""
        self._position = Position.from_state(state, self._settings)
        self._epoch.set(self._position.epoch)
        self._is_resuming = self._position.batches > 0

    def prepare(self) -> None:
        """Index the pages of large row groups now. Otherwise the first pass does."""
        if not self._is_prepared:
            self._table.prepare_to_split(self._layout.split, self._threads or 1)
            self._is_prepared = True

    def to_torch(self) -> "TorchChunks":
        """This dataset as an IterableDataset of tensors, for `DataLoader(..., batch_size=None)`."""
        try:
            from .torch_bridge import TorchChunks
        except ModuleNotFoundError as error:
            raise FullboreError(f"to_torch needs torch ({error}): install it with pip.") from error
        self.prepare()
        return TorchChunks(self)

    def __iter__(self) -> Pass:
        # A dataset that a worker made for itself is that worker's alone.
        return self.start_pass(shares.dataloader_worker() if self._epoch.is_inherited else None)

    def start_pass(self, worker: Shard | None) -> Pass:
        """A pass over this rank's rows, or over one DataLoader worker's part of them."""
        if worker is None:
            self._epoch.make_own()
        elif self._is_resuming and self._position.epoch == self.epoch:
            raise FullboreError(
                "A position within an epoch cannot be handed to DataLoader workers: iterate the dataset "
                "directly, or save and load the state of torchdata's StatefulDataLoader."
            )
        if not (self._is_resuming and worker is None):
            self._position = Position(self.epoch)
        self._is_resuming = False
        self._epoch.begin_pass(in_workers=worker is not None)
        speaks = worker is None or worker.number == 0
        if speaks:
            self._announce()
        spend = functools.partial(self._epoch.spend, self._epoch.turn) if speaks else lambda: None
        settings = self._settings | ({"dataloader_workers": worker.among} if worker else {})
        return Pass(self._position, functools.partial(self._batches, worker), settings, spend)

    def __getstate__(self) -> dict[str, Any]:
        if multiprocessing.context.get_spawning_popen() is None:
            return self.__dict__
        # A spawned worker is in no process group.
        return self.__dict__ | {"_parents_rank": shares.distributed_rank() or self._parents_rank}

    @property
    def _rank(self) -> Shard:
        return self._given_rank or shares.distributed_rank() or self._parents_rank or Shard(0, 1)

    @property
    def _share(self) -> range:
        return shares.rank_share(self.num_rows, self._rank, self._batch_size or 1, drop_last=self._drop_last)

    @property
    def _threads(self) -> int:
        return 0 if shares.dataloader_worker() else self._workers

    @property
    def _settings(self) -> dict[str, Any]:
        """Everything that decides which rows a position stands for."""
        return {
            "seed": self._seed,
            "shuffle": self._shuffle,
            "batch_size": self._batch_size,
            "drop_last": self._drop_last,
            "world_size": self._rank.among,
            "memory_bytes": self._memory_bytes,
            "layout": self._layout_digest,
        }

    def _announce(self) -> None:
        if self._shuffle and self._epoch.is_spent:
            warnings.warn(
                f"This pass repeats the order of epoch {self.epoch}: call set_epoch before each pass.",
                stacklevel=4,
            )
        if uneven := self.padded_rows + self.dropped_rows:
            fate = "repeats" if self.padded_rows else "leaves out"
            note(f"To keep batches even, each epoch {fate} {plural(uneven, 'row')}.")

    def _batches(self, worker: Shard | None, position: Position) -> Generator[Any, None, None]:
        self.prepare()
        batch_rows = self._batch_size or 1
        share = shares.worker_share(self._share, worker or Shard(0, 1), batch_rows)
        rest = share[position.batches * batch_rows :]
        seed = (self._seed, position.epoch) if self._shuffle else None
        row_bytes = max(self._layout.size_bytes, 1) / max(self.num_rows, 1)
        stream = Stream(self._table, self._batch_size, self._transform, self._memory_bytes, row_bytes)
        return stream.batches(self._layout.windows(rest.start, rest.stop, seed), rest, self._threads)
