import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest

from fullbore.core import parallel_for, parallel_map, parallel_reduce
from fullbore.core.parallel import library_for
from fullbore.core.parallel.intrinsics import cells_at, now_ns, peek
from fullbore.core.progress import reporting
from fullbore.core.progress.board import BOARD_VARIABLE, DONE, WORKING, Board


@pytest.fixture
def board(tmp_path, monkeypatch):
    board = Board.create(str(tmp_path / "board"))
    monkeypatch.setenv(BOARD_VARIABLE, board.path)
    reporting.connect()
    yield board
    monkeypatch.delenv(BOARD_VARIABLE)
    reporting.connect()


def phases(board):
    return [json.loads(line)["name"] for line in Path(board.news_path).read_text().splitlines()]


@numba.njit
def wait(i, duration_ns):
    until = now_ns() + duration_ns
    while now_ns() < until:
        pass


def test_items_and_busy_time_are_counted(board):
    parallel_for(wait, 50, 1_000_000, workers=2)
    assert board.items() == 50
    assert sum(slot.busy_ns for slot in board.read()) >= 50 * 1_000_000


@pytest.mark.parametrize("costs", [None, np.arange(200_003)])
def test_a_reduction_counts_items_and_not_its_blocks(board, costs):
    parallel_reduce(lambda x: x, np.ones(200_003), costs=costs)
    assert board.items() == 200_003


def test_compiling_is_a_phase_only_the_first_time(board):
    kernel = numba.njit(lambda x: x + 1)
    reporting.phase("mine")
    parallel_map(kernel, [1])
    first = phases(board)
    parallel_map(kernel, [2])
    assert (first[1], first[-1]) == ("compiling", "mine")
    assert phases(board) == first


def test_a_library_loop_is_unseen_unless_it_counts_in_its_own_unit(board):
    library_for(wait, 10, 0)
    assert board.read() == []
    library_for(wait, 10, 0, counts=np.arange(10))
    library_for(wait, 10, 0, counts=100)
    assert board.items() == 45 + 1000
    assert phases(board) == []


@numba.njit
def hold_the_first(i, release):
    while i == 0 and not peek(cells_at(release.ctypes.data), 0):
        pass


def test_a_worker_that_runs_out_of_work_shows_as_done_while_another_goes_on(board):
    release = np.zeros(1, np.int64)
    with ThreadPoolExecutor(1) as caller:
        loop = caller.submit(parallel_for, hold_the_first, 2, release, workers=2, schedule="split")
        seen, deadline = [], time.monotonic() + 60
        while seen != [(0, WORKING), (1, DONE)] and time.monotonic() < deadline:
            time.sleep(0.005)
            seen = sorted((slot.items, slot.state) for slot in board.read())
        release[0] = 1
        loop.result()
    assert seen == [(0, WORKING), (1, DONE)]
