"""An epoch number that reaches DataLoader workers, also those that persist from one epoch to the next."""

import multiprocessing.context
import multiprocessing.sharedctypes
import os
from typing import Any

from ..limits import check_integer

_NUMBER, _TURN, _SPENT_TURN, _ELSEWHERE, _CHOSEN = range(5)


class Epoch:
    """The current epoch, in memory that is shared with child processes under any start method.

    A child that sets the epoch itself, as a rank does, stops following its parent. A copy or a pickle that
    is not made to start a process stands alone. Each call of `set` begins a new turn.
    """

    def __init__(self, number: int = 0, is_chosen: bool = False) -> None:
        self._stand_alone(number, is_chosen)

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
    def is_read_elsewhere(self) -> bool:
        """Whether other processes had a part in this turn's latest pass, so that its position is unknown."""
        return bool(self._cells[_ELSEWHERE])

    @property
    def is_chosen(self) -> bool:
        """Whether the user has ever set it. From then on it does not follow a training framework's."""
        return bool(self._cells[_CHOSEN])

    def set(self, number: int, *, by_user: bool = True) -> None:
        number = check_integer("epoch", number, at_least=0)
        self.make_own()
        self._cells[:] = number, self.turn + 1, 0, 0, by_user or self.is_chosen

    def make_own(self) -> None:
        if self.is_inherited:
            self._stand_alone(self.number, self.is_chosen)

    def begin_pass(self, *, elsewhere: bool) -> None:
        self._cells[_ELSEWHERE] = elsewhere

    def spend(self, turn: int) -> None:
        self._cells[_SPENT_TURN] = turn

    def _stand_alone(self, number: int, is_chosen: bool) -> None:
        self._owner = os.getpid()
        self._cells: Any = multiprocessing.sharedctypes.RawArray("q", [number, 1, 0, 0, is_chosen])

    def __reduce__(self) -> tuple[Any, ...]:
        if multiprocessing.context.get_spawning_popen() is None:
            return Epoch, (self.number, self.is_chosen)
        return Epoch, (), self.__dict__
