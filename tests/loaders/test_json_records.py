import json

import pytest

from fullbore.core import FullboreError, IndexedRecords, RetrievalSamples


def lines(path, *objects):
    path.write_text("".join((o if isinstance(o, str) else json.dumps(o)) + "\n" for o in objects))
    return path


def test_a_beir_folder_gives_samples(tmp_path, caplog):
    corpus = [{"_id": f"d{n}", "title": "t", "text": f'é "{n}"\n', "metadata": {"id": 1}} for n in range(3)]
    samples = RetrievalSamples(
        lines(tmp_path / "queries.jsonl", {"text": "why", "_id": 7}),
        lines(tmp_path / "qrels.jsonl", {"query-id": 7, "corpus-id": "d1", "score": 1}),
        lines(tmp_path / "corpus.jsonl", *corpus),
        negatives=2,
    )
    [(query, positive, negatives)] = samples
    assert (query, positive, sorted(negatives)) == ("why", 'é "1"\n', ['é "0"\n', 'é "2"\n'])
    assert "Taking '_id' in" in caplog.text and "'text' for the rest" in caplog.text


@pytest.mark.parametrize("cache", [True, False])
def test_a_list_of_numbers_is_the_record_and_ids_stay_as_written(tmp_path, cache):
    written = ['{"id": 1.50, "text": "[9]", "v": [1, -2e-1], "z": []}', '{"v":[3,4],"id":"\\u00e9"}']
    records = IndexedRecords(lines(tmp_path / "r", written[0], "", written[1]), cache=cache)
    assert (list(records.keys), records.line(0), records.text(1)) == (["1.50", "é"], written[0], "[3,4]")
    assert records.take([1, 0]).ravel().tolist() == pytest.approx([3, 4, 1, -0.2])


@pytest.mark.parametrize(
    ("objects", "complaint"),
    [
        ([{"text": "a"}], "line 1: a record needs one `id`"),
        ([{"id": 1, "x": [1], "y": [2]}], "but has 'id', 'x', 'y'"),
        ([{"id": 1, "text": "a"}, {"id": 2, "text": None}], "line 2: the record has no text in 'text'"),
        ([{"id": 1, "text": "a"}, {"text": "b"}], "line 2: the record has no text or number in 'id'"),
        ([{"id": 1, "v": [1, 2]}, {"id": 2, "v": [1]}], "line 2: it has 1 number"),
        ([{"id": 1, "v": [1, 2]}, {"id": 2, "v": [1, None]}], "line 2: 'null' is not a number"),
        ([{"id": 1, "v": [1, 2]}, {"id": 2, "v": ["1", 2]}], "line 2: .* no list of numbers"),
        ([{"id": 1, "text": "a"}, '{"id": 2, "te'], "line 2: JSON Lines needs one whole"),
        ([[{"id": 1, "text": "a"}]], "this is a JSON array"),
    ],
)
def test_a_record_that_cannot_be_read_for_sure_is_refused(tmp_path, objects, complaint):
    with pytest.raises(FullboreError, match=complaint):
        IndexedRecords(lines(tmp_path / "r.jsonl", *objects))
