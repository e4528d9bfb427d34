import copy
import itertools
import json
import os
import pickle
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from loaders.table_files import batches_of, ids_of, values_of, write, write_ids

from fullbore.core import ChunkedDataset, FullboreError
from fullbore.core.loaders.chunks.shares import Shard

SAMPLES = Path(__file__).parent / "samples"
RELEASED = json.loads((SAMPLES / "0.1" / "states.json").read_text())


@pytest.fixture
def hundred(tmp_path):
    return write_ids(tmp_path, [60, 40], segment_rows=25)


def loader_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("fullbore-loader")]


def test_len_is_the_number_of_batches_that_arrive(tmp_path):
    dataset = ChunkedDataset(write_ids(tmp_path, [21]), batch_size=8, workers=3)
    assert len(dataset) == 3
    assert [len(batch) for batch in batches_of(dataset)] == [8, 8, 5]


def test_unequal_files_give_two_ranks_equal_batch_counts_and_the_padding_is_counted(tmp_path):
    write_ids(tmp_path, [10, 15])
    ranks = [ChunkedDataset(tmp_path, batch_size=5, rank=rank, world_size=2) for rank in (0, 1)]
    one, other = map(batches_of, ranks)
    assert list(map(len, one)) == list(map(len, other)) == [5, 5, 3]
    assert set(itertools.chain(*one, *other)) == set(range(25))
    assert (ranks[0].padded_rows, ranks[0].dropped_rows) == (1, 0)


@pytest.mark.parametrize(("sizes", "segment_rows"), [([8000], 1000), ([1, 1, 10_000], None)])
def test_all_workers_share_one_big_file(tmp_path, sizes, segment_rows):
    together, met = threading.Barrier(4, timeout=60), set()

    def meet(batch):
        if threading.get_ident() not in met:
            met.add(threading.get_ident())
            together.wait()
        return batch

    folder = write_ids(tmp_path, sizes, segment_rows=segment_rows)
    assert len(set(ids_of(ChunkedDataset(folder, batch_size=100, workers=4, transform=meet)))) == sum(sizes)
    assert len(met) == 4


def test_seed_and_epoch_each_change_the_order(hundred):
    orders = []
    for seed, epoch in [(0, 0), (0, 1), (1, 0), (0, 1)]:
        dataset = ChunkedDataset(hundred, batch_size=10, seed=seed)
        dataset.set_epoch(epoch)
        orders.append(tuple(ids_of(dataset)))
    assert len(set(orders)) == 3
    assert orders[1] == orders[3]


def test_batches_mix_files_of_one_class_each_although_a_window_holds_less_than_two_files(tmp_path):
    write_ids(tmp_path, [5000] * 10)
    batches = batches_of(ChunkedDataset(tmp_path, batch_size=200, memory_bytes=800_000))
    assert np.mean([len({number // 5000 for number in batch}) for batch in batches]) > 9.5


def test_the_data_in_memory_stays_within_the_budget_and_needs_no_torch(tmp_path):
    write(tmp_path / "big.parquet", {"id": np.arange(4_000_000), "x": np.zeros(4_000_000)}, 4_000_000)
    script = """if True:
        import sys, pyarrow
        from fullbore.core import ChunkedDataset
        dataset = ChunkedDataset(sys.argv[1], batch_size=1000, memory_bytes=16_000_000, workers=2)
        print(sum(len(batch["id"]) for batch in dataset), pyarrow.default_memory_pool().max_memory())
        assert "torch" not in sys.modules
        unfinished = dataset.set_epoch(1) or iter(dataset)
        next(unfinished)
    """
    rows, peak_bytes = map(int, subprocess.check_output([sys.executable, "-c", script, tmp_path]).split())
    assert rows == 4_000_000
    assert peak_bytes < 16_000_000


def test_a_second_pass_without_set_epoch_warns_but_a_peek_does_not(hundred):
    dataset = ChunkedDataset(hundred, batch_size=10)
    with warnings.catch_warnings(action="error"):
        next(iter(dataset))
        list(dataset)
        dataset.set_epoch(0)
        list(dataset)
        in_order = ChunkedDataset(hundred, batch_size=10, shuffle=False)
        assert ids_of(in_order) == ids_of(in_order)
    with pytest.warns(UserWarning, match="set_epoch") as caught:
        list(dataset)
    assert caught[0].filename == __file__


def test_a_loaded_position_survives_set_epoch_of_its_own_epoch_only(hundred):
    first = ChunkedDataset(hundred, batch_size=10, workers=1)
    begun = ids_of(itertools.islice(first, 3))
    resumed = ChunkedDataset(hundred, batch_size=10, workers=4)
    resumed.load_state_dict(first.state_dict())
    resumed.set_epoch(0)
    assert sorted(begun + ids_of(resumed)) == list(range(100))
    resumed.load_state_dict(first.state_dict())
    resumed.set_epoch(1)
    assert len(ids_of(resumed)) == 100


def test_a_state_of_version_1_still_means_the_same_rows(hundred):
    sample = json.loads((SAMPLES / "state-1.json").read_text())
    dataset = ChunkedDataset(hundred, batch_size=10, seed=5, memory_bytes=4000)
    dataset.load_state_dict(sample["state"])
    assert ids_of(dataset) == sample["remaining_ids"]


@pytest.mark.parametrize("sample", RELEASED, ids=lambda sample: sample["path"])
def test_a_state_of_the_first_release_resumes_exactly_for_every_kind_of_file(sample):
    dataset = ChunkedDataset(SAMPLES / "0.1" / sample["path"], **sample["options"])
    batches = dataset.start_pass(Shard(*sample["worker"])) if sample["worker"] else dataset
    batches.load_state_dict(sample["state"])
    begun = values_of(itertools.islice(batches, 1))["id"]
    batches.load_state_dict(batches.state_dict())
    assert begun + values_of(batches)["id"] == sample["remaining_ids"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"version": 2}, "newer Fullbore"),
        ({"seed": 9}, "seed=9, not 0"),
        ({"batch_size": 3}, "batch_size=3"),
        ({"world_size": 2}, "world_size=2"),
        ({"layout": "0"}, "other files"),
        ({"batches": -1}, "whole number"),
        ({"version": None}, "not the state"),
    ],
)
def test_a_state_that_means_other_rows_is_refused(hundred, change, complaint):
    dataset = ChunkedDataset(hundred, batch_size=10)
    with pytest.raises(FullboreError, match=complaint):
        dataset.load_state_dict(dataset.state_dict() | change)


def test_single_rows_come_in_the_order_of_the_batches_with_their_row_numbers(hundred):
    dataset = ChunkedDataset(hundred, batch_size=None, row_numbers="n", transform=lambda r: (r["id"], r["n"]))
    assert len(dataset) == 100
    assert list(dataset) == [(number, number) for number in ids_of(ChunkedDataset(hundred, batch_size=9))]


def test_a_failed_transform_is_raised_and_carrying_on_skips_nothing(hundred):
    failures = [ValueError("once")]

    def fail_once(batch):
        if batch["id"][0] == 50 and failures:
            raise failures.pop()
        return batch

    batches = iter(ChunkedDataset(hundred, batch_size=10, shuffle=False, transform=fail_once))
    before = ids_of(itertools.islice(batches, 5))
    with pytest.raises(ValueError, match="once"):
        next(batches)
    assert not loader_threads()
    assert before + ids_of(batches) == list(range(100))


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_changing_a_batch_in_place_changes_no_other_batch_or_epoch(tmp_path, suffix):
    def negate(batch):
        batch["id"] *= -1
        return batch["id"]

    dataset = ChunkedDataset(write_ids(tmp_path, [50], suffix), batch_size=7, shuffle=False, transform=negate)
    for _ in range(2):
        assert np.concatenate(list(dataset)).tolist() == list(range(0, -50, -1))


def test_leaving_a_loop_ends_its_threads(hundred):
    for _ in ChunkedDataset(hundred, batch_size=1, workers=3):
        assert len(loader_threads()) == 3
        break
    assert not loader_threads()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda dataset: pickle.loads(pickle.dumps(dataset))])
def test_a_copy_has_its_own_epoch(tmp_path, clone):
    dataset = ChunkedDataset(write_ids(tmp_path, [50], "csv"), batch_size=10)
    dataset.set_epoch(2)
    twin = clone(dataset)
    assert ids_of(twin) == ids_of(dataset)
    twin.set_epoch(3)
    assert dataset.epoch == 2


def test_torchruns_variables_give_the_rank_before_there_is_a_process_group(hundred, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | {"RANK": "1", "WORLD_SIZE": "4"})
    assert ids_of(ChunkedDataset(hundred, batch_size=10, shuffle=False)) == list(range(25, 50))
    assert len(ChunkedDataset(hundred, batch_size=10, rank=0, world_size=1)) == 10


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 0},
        {"batch_size": 2.5},
        {"workers": -1},
        {"seed": "x"},
        {"rank": 1},
        {"rank": 2, "world_size": 2},
        {"memory_bytes": 512},
        {"columns": []},
        {"columns": ["absent"]},
        {"types": {"id": "whole"}},
        {"types": {"absent": "int8"}},
        {"transform": 3},
        {"row_numbers": "id"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(hundred, options):
    with pytest.raises(FullboreError) as caught:
        ChunkedDataset(hundred, **{"batch_size": 4} | options)
    assert caught.value.field == next(iter(options))
