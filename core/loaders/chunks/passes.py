"""One pass over a dataset, and the state from which it can be resumed."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from ...errors import FullboreError
from ...limits import check_integer

STATE_VERSION = 1
# A look at the first batches, with what a DataLoader prefetches for it, does not use up an epoch's order.
_PEEK_BATCHES = 4


@dataclass
class Position:
    epoch: int
    layout: str  # its digest
    batches: int = 0  # delivered so far

    def to_state(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "version": STATE_VERSION,
            "epoch": self.epoch,
            "batches": self.batches,
            **settings,
            "layout": self.layout,
        }

    @classmethod
    def from_state(
        cls, state: Mapping[str, Any], settings: Mapping[str, Any], has_layout: Callable[[Any], bool]
    ) -> Self:
        """The saved position, if it means the same rows under these settings."""
        if not isinstance(state, Mapping) or not isinstance(state.get("version"), int):
            raise FullboreError("This is not the state of a ChunkedDataset.")
        if state["version"] > STATE_VERSION:
            raise FullboreError("This state was saved by a newer Fullbore: upgrade to resume from it.")
        for name, value in settings.items():
            if state.get(name) != value:
                raise _refusal(f"{name}={state.get(name)}, not {value}", name)
        if not has_layout(state.get("layout")):
            raise _refusal("other files, columns or rows", "layout")
        return cls(
            check_integer("epoch", state.get("epoch"), at_least=0),
            state["layout"],
            check_integer("batches", state.get("batches"), at_least=0),
        )


def _refusal(other: str, field: str) -> FullboreError:
    return FullboreError(
        f"This state was saved with {other}, so resuming from it would repeat some rows and lose others.",
        field=field,
    )


class Pass:
    """An iterator that keeps its position. It starts no work until the first batch is asked for."""

    def __init__(
        self,
        position: Position,
        start: Callable[[Position], Generator[Any, None, None]],
        settings: Mapping[str, Any],
        has_layout: Callable[[Any], bool],
        on_use: Callable[[], None],
    ) -> None:
        self._position = position
        self._start = start
        self._settings = settings
        self._has_layout = has_layout
        self._on_use = on_use
        self._batches: Generator[Any, None, None] | None = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if self._batches is None:
            self._batches = self._start(self._position)
        try:
            batch = next(self._batches)
        except StopIteration:
            self._on_use()
            raise
        except BaseException:
            # A caller who carries on meets the same batch again, and never an early end.
            self._batches = None
            raise
        self._position.batches += 1
        if self._position.batches == _PEEK_BATCHES + 1:
            self._on_use()
        return batch

    def close(self) -> None:
        if self._batches is not None:
            self._batches.close()

    def state_dict(self) -> dict[str, Any]:
        return self._position.to_state(self._settings)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        saved = Position.from_state(state, self._settings, self._has_layout)
        self.close()
        vars(self._position).update(vars(saved))  # the dataset holds the same object
        self._batches = None
