"""`ChunkedDataset`: shuffled batches from files that are too big for memory."""

import copy
import functools
import multiprocessing.context
import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from ...errors import FullboreError
from ...files.hints import checked_hints
from ...limits import check_integer, check_workers
from ...progress.reporting import note
from ...units import plural
from ..epochs import Epoch
from ..tables.finding import Paths
from ..tables.selection import as_expression
from ..tables.table import Table
from . import frameworks, shares
from .arrays import Batch
from .frameworks import Framework
from .passes import Pass, Position
from .rows import Rows
from .shares import Shard
from .stream import Stream

if TYPE_CHECKING:
    from .torch_bridge import TorchChunks

DEFAULT_MEMORY_BYTES = 512_000_000
_RESUMING = (
    "save and load the state of torchdata's StatefulDataLoader, or use accelerate's skip_first_batches"
)


class ChunkedDataset:
    """Batches of `{column: array}` from parquet, Arrow, CSV or JSON Lines files, folders or globs.

    Every row arrives once an epoch, in an order that depends only on `seed`, the epoch and `memory_bytes`,
    the budget of each process. `batch_size=None` yields single rows. `transform` is applied to whatever is
    yielded, on the `workers` threads. `types` changes the types of columns, as in
    `{"zip": "string", "embedding": "float32[64]"}`. `row_numbers` names an added column that holds each row's
    place in the files. `encoding`, `delimiter`, `decimal` and `header_lines` describe text files, and are
    detected if None. `filter` is a pyarrow expression that rows must pass. Folders such as `year=2024` become
    columns. Parquet files may also be named by URL, or by their paths in a pyarrow or fsspec `filesystem`.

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
        filter: Any = None,
        filesystem: Any = None,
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
        self._parents_framework: Framework | None = None
        expression = as_expression(filter)
        self._table = Table(
            paths,
            columns=columns,
            types=types,
            hints=checked_hints(
                encoding=encoding, delimiter=delimiter, decimal=decimal, header_lines=header_lines
            ),
            row_numbers=row_numbers,
            workers=self._threads or 1,
            filesystem=filesystem,
            filter_text="" if expression is None else str(expression),
        )
        self._begin(Rows(self._table, self._memory_bytes, expression, self._threads or 1))
        if self._shuffle:
            self._rows.warn_of_poor_mixing()

    @property
    def columns(self) -> list[str]:
        return self._table.names

    @property
    def num_rows(self) -> int:
        """The rows of all files that pass the filter and belong to this part of a split."""
        return self._rows.layout.num_rows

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

    def split(self, *fractions: float, seed: int = 0) -> tuple[Self, ...]:
        """Datasets that share out the rows at random, in these proportions, as in `split(0.9, 0.1)`.

        A row's part depends only on its place in the files, the fractions and this `seed`. The parts have
        this dataset's options, and each has an epoch of its own.
        """
        parts = []
        for rows in self._rows.split(fractions, check_integer("seed", seed, at_least=0), self._threads or 1):
            parts.append(part := copy.copy(self))
            part._begin(rows)
        return tuple(parts)

    def set_epoch(self, epoch: int) -> None:
        """Choose the order of the next pass. A position loaded for this same epoch is kept."""
        frameworks.on_stack()  # accelerate calls this first, so a setting that cannot work is named here
        self._move_to(epoch, by_user=True)

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch delivered, as plain values. Any rank's state serves all ranks."""
        if self._epoch.is_read_elsewhere:
            warnings.warn(
                "This state is the start of the epoch, because the batches came from DataLoader workers or "
                f"through accelerate: to resume within an epoch, {_RESUMING}.",
                stacklevel=2,
            )
            return self._start_of(self.epoch).to_state(self._settings)
        return self._position.to_state(self._settings)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass continue from `state`. Only `workers` and `transform` may have changed."""
        self._position = Position.from_state(state, self._settings, self._rows.has_layout)
        self._epoch.set(self._position.epoch, by_user=False)
        self._is_resuming = self._position.batches > 0

    def prepare(self) -> None:
        """Index the pages of large row groups now. Otherwise the first pass does."""
        self._rows.prepared(self._position.layout, self._threads or 1)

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
        framework = self._framework
        is_elsewhere = worker is not None or framework.step_items is not None
        follows = framework.epoch is not None and not self._epoch.is_chosen
        if worker is None:
            self._epoch.make_own()
        if follows and worker is None:
            self._move_to(framework.epoch or 0, by_user=False)
        epoch = self.epoch
        if follows and worker is not None:
            # A persistent worker sees Lightning as it was when the worker started.
            epoch, self._worker_passes = (framework.epoch or 0) + self._worker_passes, self._worker_passes + 1
        if is_elsewhere and self._is_resuming and self._position.epoch == epoch:
            raise FullboreError(
                "A position within an epoch cannot be handed to DataLoader workers or accelerate: iterate "
                f"the dataset directly, or {_RESUMING}."
            )
        if is_elsewhere or not self._is_resuming:
            self._position = self._start_of(epoch)
        self._is_resuming = False
        self._epoch.begin_pass(elsewhere=is_elsewhere)
        speaks = worker is None or worker.number == 0
        if speaks:
            self._announce(may_repeat=not follows)
        spend = functools.partial(self._epoch.spend, self._epoch.turn) if speaks else lambda: None
        settings = self._settings | ({"dataloader_workers": worker.among} if worker else {})
        step_rows = (self._batch_size or 1) * (framework.step_items or 1)
        divide = shares.worker_share_ending_last if framework.step_items else shares.worker_share
        start = functools.partial(self._batches, divide(self._share, worker or Shard(0, 1), step_rows))
        return Pass(self._position, start, settings, self._rows.has_layout, spend)

    def __getstate__(self) -> dict[str, Any]:
        if multiprocessing.context.get_spawning_popen() is None:
            return self.__dict__
        # A spawned worker is in no process group, and has a call stack of its own.
        rank = shares.distributed_rank() or self._parents_rank
        return self.__dict__ | {"_parents_rank": rank, "_parents_framework": self._framework}

    def _begin(self, rows: Rows) -> None:
        self._rows, self._epoch, self._position = rows, Epoch(), Position(0, rows.layout.digest)
        self._is_resuming, self._worker_passes = False, 0

    def _start_of(self, epoch: int) -> Position:
        return Position(epoch, self._rows.layout.digest)

    def _move_to(self, epoch: int, *, by_user: bool) -> None:
        self._epoch.set(epoch, by_user=by_user)
        if not (self._is_resuming and self._position.epoch == self.epoch):
            self._position, self._is_resuming = self._start_of(self.epoch), False

    @property
    def _framework(self) -> Framework:
        return frameworks.on_stack() or self._parents_framework or Framework()

    @property
    def _rank(self) -> Shard:
        given, alone = self._given_rank, Shard(0, 1)
        if self._framework.step_items is None:
            return given or shares.distributed_rank() or self._parents_rank or alone
        if given and given.among > 1 and (shares.distributed_rank() or self._parents_rank or alone).among > 1:
            raise FullboreError(
                "accelerate divides this loader among the ranks, so with rank= and world_size= most rows "
                "would be lost: leave those out, or keep the loader out of accelerator.prepare.",
                field="rank",
            )
        return given or alone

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
        }

    def _announce(self, *, may_repeat: bool) -> None:
        if self._shuffle and may_repeat and self._epoch.is_spent:
            warnings.warn(
                f"This pass repeats the order of epoch {self.epoch}: call set_epoch before each pass.",
                stacklevel=4,
            )
        if uneven := self.padded_rows + self.dropped_rows:
            fate = "repeats" if self.padded_rows else "leaves out"
            note(f"To keep batches even, each epoch {fate} {plural(uneven, 'row')}.")

    def _batches(self, share: range, position: Position) -> Generator[Any, None, None]:
        layout = self._rows.prepared(position.layout, self._threads or 1)
        rest = share[position.batches * (self._batch_size or 1) :]
        seed = (self._seed, position.epoch) if self._shuffle else None
        stream = Stream(self._rows, layout, self._batch_size, self._transform, self._memory_bytes)
        return stream.batches(layout.windows(rest.start, rest.stop, seed), rest, self._threads)
