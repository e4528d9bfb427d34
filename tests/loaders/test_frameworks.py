"""accelerate and Lightning. The quick tests use stand-ins, and the slow ones the real thing."""

import importlib.util
import itertools
import json
import os
import socket
import subprocess
import sys
import types
import warnings
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loaders.table_files import ids_of, write, write_ids

from fullbore.core import ChunkedDataset, FullboreError
from fullbore.core.loaders.chunks.shares import Shard, worker_share_ending_last


@pytest.fixture
def inside(monkeypatch):
    """Calls a function from a method of an object that has a framework's name and these attributes."""

    def inside(name, function, **attributes):
        module_name, _, class_name = name.rpartition(".")
        monkeypatch.setitem(sys.modules, module_name, module := types.ModuleType(module_name))
        exec(f"class {class_name}:\n def call(self, function): return function()", vars(module))
        caller = getattr(module, class_name)()
        vars(caller).update(attributes)
        return caller.call(function)

    return inside


@pytest.fixture
def dispatched(inside, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | {"RANK": "0", "WORLD_SIZE": "2"})

    def default_convert(): ...

    name = "accelerate.data_loader.DataLoaderDispatcher"
    return lambda function: inside(name, function, batch_size=None, collate_fn=default_convert)


@pytest.fixture
def fitting(inside):
    name = "lightning.pytorch.loops.fit_loop._FitLoop"
    return lambda epoch, function: inside(name, function, trainer=types.SimpleNamespace(current_epoch=epoch))


@pytest.fixture
def dataset(tmp_path):
    return ChunkedDataset(write_ids(tmp_path, [64]), batch_size=8)


def order_of(tmp_path, epoch):
    dataset = ChunkedDataset(tmp_path, batch_size=8)
    dataset.set_epoch(epoch)
    return ids_of(dataset)


def test_accelerate_is_given_every_row_to_divide_itself(dataset, dispatched):
    assert (len(dataset), dispatched(lambda: len(dataset))) == (4, 8)
    assert sorted(ids_of(dispatched(lambda: iter(dataset)))) == list(range(64))
    with pytest.warns(UserWarning, match="skip_first_batches"):
        assert dataset.state_dict()["batches"] == 0


def test_what_accelerate_cannot_divide_is_stopped_with_the_settings_name(
    tmp_path, dataset, inside, dispatched
):
    with pytest.raises(FullboreError, match="world_size"):
        dispatched(lambda: iter(ChunkedDataset(tmp_path, batch_size=8, rank=0, world_size=2)))
    with pytest.raises(FullboreError, match="dispatch_batches=False"):
        inside("accelerate.data_loader.IterableDatasetShard", lambda: dataset.set_epoch(0), batch_size=None)


def test_text_that_accelerate_cannot_send_is_named(tmp_path, dispatched):
    pytest.importorskip("torch", reason="torch is not installed.")
    texts = ChunkedDataset(write(tmp_path / "a.parquet", {"title": ["a"]}), batch_size=1).to_torch()
    with pytest.raises(FullboreError, match="dispatch_batches can send only tensors, and 'title'"):
        dispatched(lambda: list(texts))


@given(st.integers(0, 60), st.integers(1, 5), st.integers(1, 7))
def test_workers_that_take_turns_end_on_the_only_short_step(rows, workers, step_rows):
    shares = [worker_share_ending_last(range(rows), Shard(n, workers), step_rows) for n in range(workers)]
    steps = [[share[at : at + step_rows] for at in range(0, len(share), step_rows)] for share in shares]
    in_turn = list(filter(None, itertools.chain(*itertools.zip_longest(*steps))))
    assert sorted(itertools.chain(*in_turn)) == list(range(rows))
    assert {len(step) for step in in_turn[:-1]} <= {step_rows}


def test_the_order_follows_lightnings_epoch_until_the_user_sets_one(tmp_path, dataset, fitting):
    with warnings.catch_warnings(action="error"):
        for epoch in (0, 1, 5):
            assert fitting(epoch, lambda: ids_of(dataset)) == order_of(tmp_path, epoch)
    dataset.set_epoch(9)
    assert fitting(6, lambda: ids_of(dataset)) == order_of(tmp_path, 9)


def test_a_persistent_worker_counts_on_from_the_epoch_that_it_started_in(tmp_path, dataset, fitting):
    for epoch in (3, 4):
        assert fitting(3, lambda: ids_of(dataset.start_pass(Shard(0, 1)))) == order_of(tmp_path, epoch)


def test_lightning_resumes_within_an_epoch_and_goes_on_to_the_next(tmp_path, dataset, fitting):
    begun = fitting(2, lambda: ids_of(itertools.islice(dataset, 3)))
    resumed = ChunkedDataset(tmp_path, batch_size=8)
    resumed.load_state_dict(dataset.state_dict())
    assert begun + fitting(2, lambda: ids_of(resumed)) == order_of(tmp_path, 2)
    assert fitting(3, lambda: ids_of(resumed)) == order_of(tmp_path, 3)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.skipif(sys.platform != "linux", reason="The loopback interface is named for Linux.")
@pytest.mark.parametrize("framework", ["accelerate", "lightning"])
def test_two_real_ranks_get_every_row_once_an_epoch_in_a_new_order(tmp_path, framework):
    if not importlib.util.find_spec(framework):
        pytest.skip("It needs the `frameworks` extra.")
    import torch.distributed

    write_ids(tmp_path, [300, 340])
    # A store that a rank made would listen on every interface, so they are given one as torchrun would.
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = torch.distributed.TCPStore(
        "127.0.0.1", port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach()
    )
    environment = os.environ | {
        **{"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(store.port), "GLOO_SOCKET_IFNAME": "lo"},
        **{"TORCHELASTIC_USE_AGENT_STORE": "True", "TORCHELASTIC_RUN_ID": "test", "GROUP_RANK": "0"},
        **{"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"},
    }
    command = [sys.executable, Path(__file__).with_name("framework_training.py"), framework, tmp_path]
    ranks = [subprocess.Popen(command, env=environment | {"RANK": n, "LOCAL_RANK": n}) for n in "01"]
    try:
        assert [rank.wait(800) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    for case, epochs in first.items():
        if case.startswith("stop: "):
            assert case.removeprefix("stop: ") in epochs
            continue
        for one, other in zip(epochs, second[case], strict=True):
            assert len(one) == len(other), case
            assert sorted(itertools.chain(*one, *other)) == list(range(640)), case
        assert len({str(epoch) for epoch in epochs}) == 3, case
