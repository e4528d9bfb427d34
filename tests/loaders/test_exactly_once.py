"""Seeded properties of delivery, over formats, file sizes, budgets, workers, ranks and resume points."""

import itertools
import json
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from loaders.table_files import FORMATS, batches_of, ids_of, write_ids

from fullbore.core import ChunkedDataset
from fullbore.core.loaders.chunks.shares import Shard

quick = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
layouts = st.tuples(
    st.lists(st.integers(0, 150), min_size=1, max_size=4).filter(sum),
    st.sampled_from(FORMATS),
    st.sampled_from([None, 3, 40]),
)
choices = st.fixed_dictionaries(
    {
        "batch_size": st.integers(1, 40),
        "shuffle": st.booleans(),
        "seed": st.integers(0, 2**70),
        "memory_bytes": st.sampled_from([3000, 10_000, 10**9]),
    }
)
counts = st.integers(1, 5)


def write_layout(tmp_path, layout):
    return write_ids(Path(tempfile.mkdtemp(dir=tmp_path)), *layout), sum(layout[0])


@quick
@given(layouts, choices, counts, counts)
def test_each_row_arrives_once_in_an_order_that_workers_do_not_change(tmp_path, layout, options, one, other):
    folder, rows = write_layout(tmp_path, layout)
    dataset = ChunkedDataset(folder, workers=one, **options)
    batches = batches_of(dataset)
    ids = list(itertools.chain(*batches))
    assert (sorted(ids) if options["shuffle"] else ids) == list(range(rows))
    assert len(batches) == len(dataset)
    assert {len(batch) for batch in batches[:-1]} <= {options["batch_size"]}
    assert ids_of(ChunkedDataset(folder, workers=other, **options | {"batch_size": 7})) == ids


@quick
@given(layouts, choices, counts, st.lists(st.integers(0, 9), min_size=1, max_size=3))
def test_resuming_continues_exactly_with_any_worker_count(tmp_path, layout, options, ranks, stops):
    folder, _ = write_layout(tmp_path, layout)
    options |= {"rank": ranks // 2, "world_size": ranks}
    dataset = ChunkedDataset(folder, **options)
    dataset.set_epoch(3)
    state, whole = dataset.state_dict(), batches_of(dataset)
    delivered = []
    for workers, stop in enumerate([*stops, None], 1):
        dataset = ChunkedDataset(folder, workers=workers, **options)
        dataset.load_state_dict(json.loads(json.dumps(state)))
        delivered += batches_of(itertools.islice(dataset, stop))
        state = dataset.state_dict()
    assert delivered == whole


@quick
@given(layouts, choices, counts, counts, st.booleans())
def test_ranks_and_their_workers_share_an_epoch_evenly(tmp_path, layout, options, ranks, workers, drop_last):
    folder, rows = write_layout(tmp_path, layout)
    seen, shapes = Counter(), set()
    for rank in range(ranks):
        dataset = ChunkedDataset(folder, rank=rank, world_size=ranks, drop_last=drop_last, **options)
        batches = []
        for worker in range(workers):
            batches += batches_of(dataset.start_pass(Shard(worker, workers)))
        assert len(batches) == len(dataset)
        shapes.add(tuple(map(len, batches)))
        seen.update(itertools.chain(*batches))
    assert len(shapes) == 1
    assert seen.total() - len(seen) == dataset.padded_rows == (0 if drop_last else -rows % ranks)
    dropped = rows % (ranks * options["batch_size"]) if drop_last else 0
    assert rows - len(seen) == dataset.dropped_rows == dropped
