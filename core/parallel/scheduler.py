"""Who does which items. This runs natively in every worker, without the GIL.

A worker has a *lane*, which holds a *range* of positions. It works through the range in *pieces* of about
0.1 ms, and reports after each. The schedules differ only in where a range comes from:

    split     every lane starts with its one fixed range
    guided    from a shared queue, a fixed share of what is left
    dynamic   from the queue, about 4 ms of work; once that is empty, half of another lane's range

A piece is sized from the speed of the last one, so it may run into items that cost a million times more.
A worker therefore looks at its ATTENTION cell between items, and when that is set it puts the rest of its
piece back in its range, where others can steal it. They do so before they go on with the queue, which
leaves the cheap items to fill the gaps at the end.
"""

from typing import Any

from ..progress.board import BUSY_NS, ITEMS
from .caching import compiled
from .intrinsics import cells_at, exchange, fetch_add, now_ns, peek, publish, thread_cpu_ns

SCHEDULES = ("dynamic", "guided", "split")
DYNAMIC, GUIDED, SPLIT = range(3)

# A plan is rows of int64 cells: a header, then a lane for each worker. Cells that different threads write
# often are at least a cache line apart.
ROW_CELLS = 40
ROW_BYTES = ROW_CELLS * 8

# The header. No position from LIMIT on is started. ORDER and COUNTS are addresses, or 0.
SIZE, LIMIT, WORKERS, SCHEDULE, ORDER, COUNTS, TIMES_RANGES = range(7)
QUEUE = 16

# A lane. Others use its range, from NEXT to END, under LOCK. HOLDING says that it may have items to spare.
LOCK, NEXT, END, HOLDING, ATTENTION = range(5)
# The piece runs from START to STOP. Its loop lowers STOP when it breaks off, and TAKEN keeps the old value.
PLAN, SLOT, START, STOP, TAKEN, PIECE_SIZE, RANGE_SIZE, BEGAN_NS, WORKED_NS = range(8, 17)
PAUSE_AT_NS, IDLE_SINCE_NS, OUTCOME, FAILED_ITEM, NEIGHBOUR, CPU_NS = range(17, 23)
# If TIMES_RANGES is set, the CPU time that anyone spent on the positions that `split` would give this lane.
FIXED_RANGE_NS = 31

# Why a loop returned: no work is left; Python should look for signals; another lane may yet give some up.
FINISHED, PAUSED, WAITING = range(3)

PIECE_NS = 100_000  # long enough to hide the 100 ns or so that a piece costs
RANGE_NS = 4_000_000  # long enough for threads to stream through memory pages of their own
SPIN_NS = 200_000  # a piece of ordinary length ends sooner than a sleeping thread would wake
OVERDUE_NS = 10 * PIECE_NS
GROWTH = 8


@compiled
def next_piece(lane: Any) -> bool:
    """Report the lane's last piece and give it another. If there is none for now, OUTCOME says why."""
    plan = cells_at(lane[PLAN])
    now = now_ns()
    if lane[STOP] > lane[START]:
        _report(plan, lane, now - lane[BEGAN_NS])
        _resize(lane, now - lane[BEGAN_NS])
    lane[BEGAN_NS] = now
    if now > lane[PAUSE_AT_NS]:
        lane[OUTCOME] = PAUSED
        return False
    while not _take_piece(plan, lane):
        if _relieve_neighbour(plan, lane, now) or _take_from_queue(plan, lane):
            continue
        publish(lane, HOLDING, 0)
        victim = _richest_lane(lane[PLAN]) if plan[SCHEDULE] == DYNAMIC else 0
        if victim == 0:
            lane[OUTCOME] = FINISHED
            return False
        lane[BEGAN_NS] = now = now_ns()
        if not _steal(cells_at(victim), lane):
            if lane[IDLE_SINCE_NS] == 0:
                lane[IDLE_SINCE_NS] = now
            if now - lane[IDLE_SINCE_NS] > SPIN_NS:
                lane[OUTCOME] = WAITING
                return False
    lane[IDLE_SINCE_NS] = 0
    if plan[TIMES_RANGES]:
        lane[CPU_NS] = thread_cpu_ns()
    return True


@compiled(internal=True)
def _report(plan: Any, lane: Any, elapsed_ns: int) -> None:
    start, stop = lane[START], lane[STOP]
    slot, counts = cells_at(lane[SLOT]), cells_at(plan[COUNTS])
    slot[ITEMS] += counts[stop] - counts[start] if plan[COUNTS] else stop - start
    slot[BUSY_NS] += elapsed_ns
    lane[WORKED_NS] += elapsed_ns
    if plan[TIMES_RANGES]:
        middle, (each, longer) = (start + stop) // 2, divmod(plan[SIZE], plan[WORKERS])
        owner = cells_at(lane[PLAN] + (1 + max(middle // (each + 1), (middle - longer) // each)) * ROW_BYTES)
        fetch_add(owner, FIXED_RANGE_NS, thread_cpu_ns() - lane[CPU_NS])


@compiled(internal=True)
def _resize(lane: Any, elapsed_ns: int) -> None:
    """Size the next piece and range by the piece that has just ended, and put back what that left undone."""
    per_ns = (lane[STOP] - lane[START]) / max(elapsed_ns, 1)
    lane[PIECE_SIZE] = max(1, min(int(per_ns * PIECE_NS), lane[PIECE_SIZE] * GROWTH))
    lane[RANGE_SIZE] = int(per_ns * RANGE_NS)
    if lane[STOP] < lane[TAKEN]:
        lane[PIECE_SIZE] = 1
        _lock(lane)
        lane[NEXT] = lane[STOP]  # thieves take from the other end, so the range is still in one part
        publish(lane, LOCK, 0)
    lane[START] = lane[STOP]


@compiled(internal=True)
def _take_piece(plan: Any, lane: Any) -> bool:
    _lock(lane)
    start = lane[NEXT]
    end = max(start, min(lane[END], peek(plan, LIMIT)))
    stop = min(end, start + lane[PIECE_SIZE])
    lane[NEXT], lane[END] = stop, end
    publish(lane, ATTENTION, 0)
    publish(lane, HOLDING, end - start > 1)
    publish(lane, LOCK, 0)
    lane[START], lane[STOP], lane[TAKEN] = start, stop, stop
    return stop > start


@compiled(internal=True)
def _relieve_neighbour(plan: Any, lane: Any, now: int) -> bool:
    """Look at one lane, and steal from it if it has run into slow items. If not, move on to the next."""
    other = cells_at(lane[PLAN] + (1 + lane[NEIGHBOUR]) * ROW_BYTES)
    if plan[SCHEDULE] == DYNAMIC and peek(other, HOLDING) and now - peek(other, BEGAN_NS) > OVERDUE_NS:
        return _steal(other, lane)
    lane[NEIGHBOUR] = (lane[NEIGHBOUR] + 1) % plan[WORKERS]
    return False


@compiled(internal=True)
def _take_from_queue(plan: Any, lane: Any) -> bool:
    left = peek(plan, LIMIT) - peek(plan, QUEUE)
    if left <= 0:
        return False
    size = max(1, left // (2 * plan[WORKERS]))
    if plan[SCHEDULE] == DYNAMIC:
        size = max(lane[PIECE_SIZE], min(size, lane[RANGE_SIZE]))
    publish(lane, HOLDING, 1)
    start = fetch_add(plan, QUEUE, size)
    _set_range(lane, start, start + size)
    return True


@compiled(internal=True)
def _richest_lane(plan_address: int) -> int:
    """The address of the lane with most to steal, or 0 if none has anything, even inside its piece."""
    richest, most = 0, -1
    for row in range(1, 1 + cells_at(plan_address)[WORKERS]):
        address = plan_address + row * ROW_BYTES
        lane = cells_at(address)
        spare = max(0, peek(lane, END) - peek(lane, NEXT))
        if peek(lane, HOLDING) and spare > most:
            richest, most = address, spare
    return richest


@compiled(internal=True)
def _steal(victim: Any, lane: Any) -> bool:
    """Take the far half of the victim's range. If that is empty, ask it to break off its piece."""
    if peek(victim, END) <= peek(victim, NEXT):
        if not peek(victim, ATTENTION):
            publish(victim, ATTENTION, 1)
        return False
    if exchange(victim, LOCK, 1):
        return False
    end = victim[END]
    middle = min(end, (victim[NEXT] + end) // 2)
    victim[END] = middle
    publish(lane, HOLDING, middle < end)
    publish(victim, LOCK, 0)
    _set_range(lane, middle, end)
    lane[PIECE_SIZE] = 1  # what was left behind is likely to be slow
    return middle < end


@compiled(internal=True)
def _set_range(lane: Any, start: int, end: int) -> None:
    _lock(lane)
    lane[NEXT], lane[END] = start, end
    publish(lane, LOCK, 0)


@compiled(internal=True)
def _lock(lane: Any) -> None:
    while exchange(lane, LOCK, 1):
        pass
