import gzip

import pytest
from gensim.models.doc2vec import TaggedDocument

from fullbore.core import Corpus, FullboreError
from fullbore.core.corpus import check_files, preview
from fullbore.core.storage.cache import Cache


def test_a_preview_shows_the_first_documents_and_what_was_detected(tmp_path):
    path = tmp_path / "a.csv.gz"
    content = "Export\n\nID;Body\n007;Thé, VERT et noir\nNA;\n3;x\n"
    path.write_bytes(gzip.compress(content.encode("utf-16")))
    shown = preview(
        path, documents=2, words=3, text_column="body", tag_columns=["id"], lowercase=True, split="words"
    )
    assert shown.documents == [(["thé", "vert", "et"], ["007"], True), ([], ["NA"], False)]
    assert shown.detected == ["gzip", "CSV", "utf-16", "semicolons", "text in Body"]
    assert (shown.files, shown.columns) == ([path], ["ID", "Body"])
    assert ["utf-16" in shown.notes[0], "line 3" in shown.notes[1]] == [True, True]
    assert Cache().sizes_bytes() == {}


def test_a_preview_agrees_with_the_corpus_across_blocks_and_files(tmp_path, in_small_blocks):
    (tmp_path / "1.txt").write_text("a b c\n\n" + "long " * 30 + "\nd e f g")
    (tmp_path / "2.txt").write_text("h\n")
    expected = [(words[:3], tags, len(words) > 3) for words, tags in Corpus(tmp_path).tagged()]
    with in_small_blocks(4, native=False):
        assert preview(tmp_path, documents=9, words=3).documents == expected


def test_a_preview_reads_only_the_start(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"some words\n" * 200_000 + b"\xff")
    assert len(preview(tmp_path / "a.txt").documents) == 5
    with pytest.raises(FullboreError, match="line 200001"):
        Corpus(tmp_path / "a.txt")


def test_documents_staged_from_memory_have_a_preview():
    path = Corpus([TaggedDocument(["a", "b"], ["x"])]).shared_path()
    assert preview([str(path)], words=1).documents == [(["a"], ["x"], True)]


@pytest.mark.parametrize("look", [preview, check_files])
@pytest.mark.parametrize(
    ("content", "options", "field"),
    [
        ("id,body\n1,a\n", {}, "text_column"),
        ("id,text\n1,a\n", {"tag_columns": ["key"]}, "tag_columns"),
        ("id,text\n1,a,b\n", {}, "corpus"),
        ("id,text\n", {}, "corpus"),
        ("text\na\n", {"delimiter": ",,"}, "delimiter"),
        ("text\na\n", {"split": "sentences"}, "split"),
        ("text\na\n", {"file_format": "xml"}, "file_format"),
    ],
)
def test_a_refusal_names_the_field_at_fault(tmp_path, look, content, options, field):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(FullboreError) as refusal:
        look([tmp_path / "a.csv"], **options)
    assert refusal.value.field == field
