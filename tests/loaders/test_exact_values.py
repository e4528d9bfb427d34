"""Values that readers are known to change or refuse."""

import datetime
import json

import numpy as np
import pyarrow as pa
import pytest
from loaders.table_files import values_of, write

from fullbore.core import ChunkedDataset, Corpus, FullboreError
from fullbore.core.loaders.tables import lines

LONG = 2**53 + 1


def read(path, **options):
    return values_of(ChunkedDataset(path, batch_size=3, shuffle=False, **options))


def saved(path, rows):
    path.write_text("".join(f"{row}\n" for row in rows))
    return path


@pytest.fixture(params=[8, 1 << 20], ids=["a block a line", "one block"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", request.param)


@pytest.mark.parametrize("memory_bytes", [1000, 10**8])
def test_sparks_last_date_is_not_wrapped_round(tmp_path, memory_bytes):
    times = [datetime.datetime(2024, 1, 1, microsecond=7)] * 4 + [datetime.datetime(9999, 12, 31)]
    path = write(tmp_path / "a.parquet", {"t": times}, use_deprecated_int96_timestamps=True)
    with pytest.raises(FullboreError, match=r"row 5: 9999-12-31.*types={'t': 'timestamp\[us]'}"):
        read(path, memory_bytes=memory_bytes)
    assert read(path, types={"t": "timestamp[us]"}, memory_bytes=memory_bytes) == {"t": times}


def test_int96_times_keep_their_nanoseconds(tmp_path):
    path = write(
        tmp_path / "a.parquet", {"t": np.array([1, 10**18 + 1], "M8[ns]")}, flavor="spark", version="2.6"
    )
    assert read(path) == {"t": [1, 10**18 + 1]}


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize("cells", [[LONG, "5.0"], ["5.0", -LONG], [1, 10**30 + 1, "1e3"]], ids=str)
def test_a_long_id_beside_a_fraction_in_csv_stays_text(tmp_path, caplog, cells):
    path = saved(tmp_path / "a.csv", ["name,id", *(f"some name,{cell}" for cell in cells)])
    assert read(path)["id"] == list(map(str, cells))
    assert "would lose digits" in caplog.text


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize(
    "values", [[5.0, LONG], [[0.5], [-LONG]], [{"n": 0.5}, {"n": LONG}], [1, 10**30 + 1]], ids=str
)
def test_a_long_id_that_json_would_round_is_refused_or_read_as_text(tmp_path, values):
    path = saved(tmp_path / "a.jsonl", [json.dumps({"id": value}) for value in values])
    with pytest.raises(FullboreError, match=r"line 2: .* would be rounded.*types="):
        read(path)
    assert read(path, types={"id": "string"}) == {"id": list(map(json.dumps, values))}


@pytest.mark.parametrize(("suffix", "header"), [("csv", ["x"]), ("jsonl", [])])
def test_large_numbers_that_a_float_holds_stay_numbers(tmp_path, suffix, header):
    cells = ["0.5", str(2**60), "1e300"]
    path = saved(tmp_path / f"a.{suffix}", header + [c if header else f'{{"x": {c}}}' for c in cells])
    assert read(path) == {"x": [0.5, 2**60, 1e300]}


def test_a_long_id_is_not_rounded_to_match_another_files_fractions(tmp_path):
    saved(tmp_path / "a.csv", ["id", LONG])
    saved(tmp_path / "b.csv", ["id", 5.5])
    with pytest.raises(FullboreError, match=f"a.csv, row 1: {LONG}"):
        read(tmp_path)


@pytest.mark.usefixtures("any_blocks")
def test_a_key_that_is_a_number_or_text_is_read_as_text_on_request(tmp_path):
    rows = ['{"zip": 1.10, "n": 1}', '{"zip": "SW1", "n": NaN}', '{"zip": null}', '{"zip": true, "n": 2}']
    path = saved(tmp_path / "a.jsonl", rows)
    with pytest.raises(FullboreError, match=r"line 2: .*types={'zip': 'string'}"):
        read(path)
    assert read(path, types={"zip": "string"}) == {
        "zip": ["1.10", "SW1", None, "true"],
        "n": [1, None, None, 2],
    }


@pytest.mark.parametrize("columns", [None, ["note", "n", "id"], ["n"]])
def test_a_key_that_one_json_shard_lacks_is_missing_in_its_rows(tmp_path, caplog, columns):
    saved(tmp_path / "0.jsonl", ['{"id": 0}'])
    saved(tmp_path / "1.jsonl", ['{"id": 1, "note": "a", "n": 4}'])
    expected = {"id": [0, 1], "note": [None, "a"], "n": [None, 4]}
    assert read(tmp_path, columns=columns) == {name: expected[name] for name in columns or expected}
    assert "0.jsonl has the key 'n'" in caplog.text
    with pytest.raises(FullboreError, match="has the key 'absent'"):
        read(tmp_path, columns=["id", "absent"])


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize("permutation", [None, [2, 0, 1]])
def test_a_tensor_column_keeps_its_shape(tmp_path, suffix, permutation):
    kind = pa.fixed_shape_tensor(pa.float32(), [2, 3, 4], permutation=permutation)
    column = pa.ExtensionArray.from_storage(
        kind, pa.array(list(np.arange(120.0).reshape(5, 24)), kind.storage_type)
    )
    expected = np.arange(120.0).reshape(5, 2, 3, 4).transpose(0, *np.add(permutation or [0, 1, 2], 1))
    assert read(write(tmp_path / f"a.{suffix}", {"x": column})) == {"x": expected.tolist()}


@pytest.mark.parametrize("open_file", [read, Corpus])
def test_a_footer_with_bad_size_statistics_is_refused_by_name(tmp_path, open_file):
    path = write(tmp_path / "bad.parquet", {"text": ["abc"] * 150}, 77, store_schema=False)
    # The last row group's list of two counts, 0 and 73, becomes one of three.
    content = path.read_bytes()
    if b"\x19\x26\x00\x92\x01" not in content:
        pytest.skip("This pyarrow writes no size statistics.")
    path.write_bytes(content.replace(b"\x19\x26\x00\x92\x01", b"\x19\x36\x00\x00\x02"))
    with pytest.raises(FullboreError, match=r"bad\.parquet.*histogram"):
        open_file(path)
