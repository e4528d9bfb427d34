"""An epoch number that reaches DataLoader workers, also those that persist from one epoch to the next."""

import multiprocessing.context
import multiprocessing.sharedctypes
import os
from typing import Any

from ..limits import check_integer

_NUMBER, _TURN, _SPENT_TURN, _IN_WORKERS = range(4)


class Epoch:
    """The current epoch, in memory that is shared with child processes under any start method.

    A child that sets the epoch itself, as a rank does, stops following its parent. A copy or a pickle that
    is not made to start a process stands alone. Each call of `set` begins a new turn.
    """

    def __init__(self, number: int = 0) -> None:
        self._stand_alone(number)

    @property
    def number(self) -> int:
        return self._cells[_NUMBER]

    @property
    def turn(self) -> int:
        return self._cells[_TURN]

    @property
    def is_inherited(self) -> bool:
        """Whether this process follows the epoch of the one that started it."""
        return self._owner != os.getpid()

    @property
    def is_spent(self) -> bool:
        """Whether a pass has used this turn's order."""
        return self._cells[_SPENT_TURN] == self.turn

    @property
    def read_by_workers(self) -> bool:
        """Whether this turn's latest pass took place in DataLoader workers."""
        return bool(self._cells[_IN_WORKERS])

    def set(self, number: int) -> None:
        number = check_integer("epoch", number, at_least=0)
        self.make_own()
        self._cells[:] = number, self.turn + 1, 0, 0

    def make_own(self) -> None:
        if self.is_inherited:
            self._stand_alone(self.number)

    def begin_pass(self, *, in_workers: bool) -> None:
        self._cells[_IN_WORKERS] = in_workers

    def spend(self, turn: int) -> None:
        self._cells[_SPENT_TURN] = turn

    def _stand_alone(self, number: int) -> None:
        self._owner = os.getpid()
        self._cells: Any = multiprocessing.sharedctypes.RawArray("q", [number, 1, 0, 0])

    def __reduce__(self) -> tuple[Any, ...]:
        if multiprocessing.context.get_spawning_popen() is None:
            return Epoch, (self.number,)
        return Epoch, (), self.__dict__
