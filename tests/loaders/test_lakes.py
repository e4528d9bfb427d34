"""Tables whose folders also hold replaced rows."""

import sys
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.fs
import pytest
from loaders.table_files import ids_of, values_of, write_ids

from fullbore.core import ChunkedDataset, FullboreError


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize(
    ("mark", "kind", "name"),
    [
        *(("_delta_log/0.json", "a Delta", name) for name in ("t", "t/*/*.parquet", "t/day=1")),
        (".hoodie/hoodie.properties", "a Hudi", "t"),
        ("metadata/v1.metadata.json", "an Iceberg", "t"),
    ],
)
def test_a_table_whose_live_files_are_unknown_is_refused_by_name(
    tmp_path, monkeypatch, mark, kind, name, is_remote
):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    for folder in ("day=1", mark.partition("/")[0]):
        (tmp_path / "t" / folder).mkdir(parents=True)
    write_ids(tmp_path / "t" / "day=1", [3])
    (tmp_path / "t" / mark).write_text("{}")
    filesystem = (
        pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem()) if is_remote else None
    )
    with pytest.raises(FullboreError, match=f"t is {kind} table"):
        ChunkedDataset(name if is_remote else tmp_path / name, batch_size=1, filesystem=filesystem)


def test_only_the_files_that_deltalake_lists_are_read_unless_another_is_named(tmp_path, monkeypatch, caplog):
    (write_ids(tmp_path, [2, 3]) / "_delta_log").mkdir()
    protocol = SimpleNamespace(reader_features=None)
    table = SimpleNamespace(
        protocol=lambda: protocol,
        metadata=lambda: SimpleNamespace(configuration={}, partition_columns=[]),
        get_add_actions=lambda: pa.table({"path": ["part-01.parquet"]}),
    )
    monkeypatch.setitem(sys.modules, "deltalake", SimpleNamespace(DeltaTable=lambda _: table))
    assert ids_of(ChunkedDataset(tmp_path, batch_size=9, shuffle=False)) == [2, 3, 4]
    assert ids_of(ChunkedDataset(tmp_path / "part-00.parquet", batch_size=9, shuffle=False)) == [0, 1]
    assert "is part of a Delta table" in caplog.text
    protocol.reader_features = ["deletionVectors"]
    with pytest.raises(FullboreError, match="deletionVectors"):
        ChunkedDataset(tmp_path, batch_size=9)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["", "**/*.parquet"])
def test_a_real_delta_table_gives_its_live_rows(tmp_path, name):
    deltalake = pytest.importorskip("deltalake", reason="It needs the `frameworks` extra.")
    for start, mode in [(0, "error"), (10, "overwrite"), (20, "append")]:
        rows = pa.table({"id": range(start, start + 4), "city": ["São Paulo", "50%/a", None, "b"]})
        deltalake.write_deltalake(tmp_path, rows, mode=mode, partition_by=["city"])
    table = deltalake.DeltaTable(tmp_path)
    table.create_checkpoint()
    table.delete("id = 21")
    found = pa.table(values_of(ChunkedDataset(tmp_path / name, batch_size=3))).sort_by("id").to_pydict()
    assert found["id"] == [10, 11, 12, 13, 20, 22, 23]
    assert found["city"] == ["São Paulo", "50%/a", None, "b", "São Paulo", None, "b"]
