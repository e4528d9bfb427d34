"""Both counters, and both ways of splitting, against plain Python."""

import itertools
import json
import random
import subprocess
import sys
import tracemalloc
import unicodedata
from collections import Counter

import pytest
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import Corpus, FullboreError
from fullbore.core.corpus import storing
from fullbore.core.limits import MAX_TOKEN_BYTES

each_counter = pytest.mark.parametrize("native", [False, True], ids=["plain", "native"])

SPACES = [chr(code) for code in range(sys.maxunicode + 1) if chr(code).isspace() and chr(code) not in "\r\n"]
# Long pieces that differ only in their middle, and look-alikes of spaces, are where a tokeniser goes wrong.
PIECES = [*"aAb,'_7\0\x1b\u200b\u200c\u180e\u0301éİß語😀\ufe0f\U00020000", "abcdefgh", "abcdefgh" * 2, " "]
LINES = st.lists(st.lists(st.sampled_from(PIECES) | st.sampled_from(SPACES), max_size=12).map("".join))


def words_of(line):
    def is_spelling(c):
        return c in "_\u200c\u200d" or (unicodedata.category(c)[0] in "LNM" and c != "\ufe0f")

    return ["".join(run) for spells, run in itertools.groupby(line, is_spelling) if spells]


def assert_holds(corpus, documents):
    assert list(corpus) == documents
    counts = Counter(itertools.chain.from_iterable(documents))
    assert list(zip(corpus.encoded.words, corpus.encoded.counts, strict=True)) == list(counts.items())


def read(path, content, **options):
    path.write_bytes(content.encode())
    return Corpus(path, **{"encoding": "utf-8"} | options)


@each_counter
@pytest.mark.parametrize(("split", "plainly"), [("whitespace", str.split), ("words", words_of)])
@given(lines=LINES, block=st.integers(1, 40), lowercase=st.booleans(), workers=st.integers(1, 3))
def test_words_are_those_of_plain_python_wherever_blocks_end(
    tmp_path_factory, in_small_blocks, native, split, plainly, lines, block, lowercase, workers
):
    lines = [*lines, "z"]
    with in_small_blocks(block, native=native):
        path = tmp_path_factory.mktemp("blocks") / "a.txt"
        corpus = read(path, "\n".join(lines), split=split, lowercase=lowercase, workers=workers)
    assert_holds(corpus, [plainly(line.lower() if lowercase else line) for line in lines])
    assert corpus.tags == [[number] for number in range(len(lines))]


@pytest.mark.parametrize("workers", [1, 4])
def test_real_text_is_numbered_alike_by_any_number_of_workers(in_small_blocks, workers):
    path = datapath("head500.noblanks.cor")
    with in_small_blocks(20_000, native=True), open(path, encoding="utf-8") as file:
        assert_holds(Corpus(path, workers=workers), [line.split() for line in file])


def test_words_that_differ_only_in_the_middle_or_in_length_stay_apart(tmp_path, in_small_blocks):
    words = ["x" * n for n in range(1, 50)] + ["x" + "\0" * n for n in range(1, 20)]
    words += ["x" * before + "y" + "x" * after for before in range(30) for after in range(30)]
    words *= 2
    random.Random(0).shuffle(words)
    with in_small_blocks(500, native=True):
        assert_holds(read(tmp_path / "a.txt", " ".join(words)), [words])


@each_counter
def test_texts_and_lists_of_words_share_one_vocabulary_and_keep_their_tags(tmp_path, in_small_blocks, native):
    cells = ["new york " * 9, ["new york", "", "a\nb", "york"], "", [], "york\nb", ["new york"]] * 3
    rows = [json.dumps({"text": cell, "id": number}) for number, cell in enumerate(cells)]
    with in_small_blocks(8, native=native):
        corpus = read(tmp_path / "a.jsonl", "\n".join(rows), tag_columns="id")
    assert_holds(corpus, [cell.split() if isinstance(cell, str) else cell for cell in cells])
    assert corpus.tags == [[str(number)] for number in range(len(cells))]


def test_the_word_tokeniser_keeps_accents_and_marks_and_drops_punctuation(tmp_path):
    corpus = read(tmp_path / "a.txt", "“Café-BAR,” हिन्दी! new_york❤\ufe0f 3.5", split="words", lowercase=True)
    assert list(corpus) == [["café", "bar", "हिन्दी", "new_york", "3", "5"]]


@pytest.mark.parametrize(("split", "gap"), [("whitespace", " "), ("whitespace", "\t"), ("words", ",")])
def test_a_long_line_is_read_in_bounded_memory(tmp_path, in_small_blocks, split, gap):
    path, word = tmp_path / "line.txt", "x" * 199
    with in_small_blocks(10_000, native=True):
        read(path, "a", split=split)
        path.write_text((word + gap) * 100_000)
        tracemalloc.start()
        corpus = Corpus(path, split=split, workers=2)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert (len(corpus), corpus.total_words, corpus.encoded.words) == (1, 100_000, [word])
    assert peak_bytes < path.stat().st_size / 2


@pytest.mark.parametrize("letter", ["x", "😀"])
@pytest.mark.parametrize(("name", "before"), [("a.txt", "a "), ("a.csv", "text\na ")])
def test_a_word_is_refused_only_past_the_limit(tmp_path, name, before, letter):
    longest = letter * (MAX_TOKEN_BYTES // len(letter.encode()))
    assert list(read(tmp_path / name, f"{before}{longest} b")) == [["a", longest, "b"]]
    with pytest.raises(FullboreError, match=f"{name}: the word .* more than {MAX_TOKEN_BYTES:,} bytes"):
        read(tmp_path / name, f"{before}{longest}x b")
    with pytest.raises(FullboreError, match=f"more than {MAX_TOKEN_BYTES:,} bytes"):
        Corpus([[longest + "x"]])


def test_a_large_corpus_is_counted_natively(tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "PlainCounter", None)
    lines = storing.NATIVE_FROM_CHARACTERS // 8 + 1
    assert read(tmp_path / "a.txt", "one two\n" * lines).encoded.counts.tolist() == [lines, lines]


def test_a_small_corpus_and_its_vocabulary_do_not_load_numba():
    script = f"""
import sys
from gensim.models import FastText
from fullbore.core import Corpus
from fullbore.core.training.vocabulary import ensure_vocabulary
model = FastText(hs=1, bucket=100, max_vocab_size=2000)
ensure_vocabulary(model, Corpus({datapath("lee_background.cor")!r}, split="words").encoded)
assert len(model.wv) and "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
