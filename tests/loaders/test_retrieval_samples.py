import gzip
from collections import Counter

import pytest

from fullbore.core import FullboreError, IndexedRecords, RetrievalSamples

QUERIES = {"q1": "first", "q2": "second", "q3": "unjudged"}
RELEVANCE = {"q1": ["d0", "d4"], "q2": ["d9"]}
PAIRS = [("q1", "d0"), ("q1", "d4"), ("q2", "d9")]


@pytest.fixture
def records(tmp_path):
    (tmp_path / "documents.tsv").write_text("".join(f"d{i}\t{i} 0.5\n" for i in range(10)))
    return IndexedRecords(tmp_path / "documents.tsv")


def all_ids(samples):
    return [samples.ids(position) for position in range(len(samples))]


def test_a_sample_holds_the_records_of_its_ids(records):
    samples = RetrievalSamples(QUERIES, RELEVANCE, records, negatives=3)
    assert [ids[:2] for ids in all_ids(samples)] == PAIRS
    for (query, positive, negatives), ids in zip(samples, all_ids(samples), strict=True):
        assert (query, positive.tolist()) == (QUERIES[ids[0]], [int(ids[1][1]), 0.5])
        assert negatives.tolist() == [[int(key[1]), 0.5] for key in ids[2]]


def test_negatives_are_distinct_and_drawn_evenly_from_all_but_the_positives(records):
    samples, drawn = RetrievalSamples(QUERIES, RELEVANCE, records), Counter()
    for epoch in range(2000):
        samples.set_epoch(epoch)
        drawn.update(set(samples.ids(0)[2]))
    assert drawn.total() == 8000
    assert set(drawn) == set(records.keys) - {"d0", "d4"}
    assert all(900 < count < 1100 for count in drawn.values())


def test_negatives_depend_on_seed_and_epoch_alone(records):
    one, same, other = (RetrievalSamples(QUERIES, RELEVANCE, records, seed=seed) for seed in (1, 1, 2))
    assert all_ids(one) == [same.ids(position) for position in (-1, -2, -3)][::-1] != all_ids(other)
    same.set_epoch(1)
    assert all_ids(one) != all_ids(same)


def test_a_second_record_with_a_positives_key_is_no_negative(tmp_path):
    (tmp_path / "d.tsv").write_text("a\tone\nb\ttwo\na\tagain\nc\tthree\n")
    query, positive, negatives = RetrievalSamples({1: "q"}, {1: "a"}, tmp_path / "d.tsv", negatives=2)[0]
    assert (query, positive, sorted(negatives)) == ("q", "one", ["three", "two"])


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"q1 0 d0 1\nq1 0 d3 0\nq1 Q0 d4 2\n\nq2 0 d9 1\nq2 0 d9 1\n", mtime=0),
        b"query-id\tcorpus-id\tscore\r\nq1\td0\t1\r\nq1\td4\t1\r\nq2\td9\t1\r\nq3\td1\t-1\r\n",
        b"qid,docid\nq1,d0\nq1,d4\nq2,d9",
    ],
)
def test_queries_and_relevance_come_from_files_too(tmp_path, records, content):
    (tmp_path / "qrels").write_bytes(content)
    (tmp_path / "queries.tsv.gz").write_bytes(gzip.compress(b"q2\tsecond\nq1\tfirst\n"))
    samples = RetrievalSamples(tmp_path / "queries.tsv.gz", tmp_path / "qrels", records)
    assert all_ids(samples) == all_ids(
        RetrievalSamples(QUERIES, {"q1": {"d4", "d0"}, "q2": {"d9": 3}}, records)
    )
    assert [query for query, _, _ in samples] == ["first", "first", "second"]


@pytest.mark.parametrize("line", ["q1 0 d1", "q1 0 d1 high"])
def test_a_malformed_judgement_is_named_by_line(tmp_path, records, line):
    (tmp_path / "qrels").write_text(f"q1 0 d0 1\n{line}\n")
    with pytest.raises(FullboreError, match="qrels, line 2"):
        RetrievalSamples(QUERIES, tmp_path / "qrels", records)


def test_judgements_without_their_documents_are_not_taken_for_pairs(tmp_path, records):
    (tmp_path / "qrels").write_text("query-id\tscore\nq1\t1\n")
    with pytest.raises(FullboreError, match="no document ids"):
        RetrievalSamples(QUERIES, tmp_path / "qrels", records)


def test_missing_ids_are_reported_at_the_start(records, caplog):
    relevance = RELEVANCE | {"q3": ["gone"], "q7": ["d1"]}
    with pytest.raises(FullboreError, match=r"1 query id .*'q7'.* 1 document id .*'gone'"):
        RetrievalSamples(QUERIES, relevance, records)
    samples = RetrievalSamples(QUERIES, relevance, records, missing="skip")
    assert (len(samples), samples.missing_queries, samples.missing_documents) == (3, ["q7"], ["gone"])
    assert "left out" in caplog.text


def test_too_few_records_for_the_negatives_are_refused(records):
    with pytest.raises(FullboreError, match="'q1' leaves only 8 records"):
        RetrievalSamples(QUERIES, RELEVANCE, records, negatives=9)
