# ruff: noqa: RUF001
import bz2
import codecs
import gzip
import io
import lzma
import random
import tarfile

import pyarrow as pa
import pytest

from fullbore.core import FullboreError
from fullbore.core.errors import spell
from fullbore.core.files import compression_of, open_text

FRENCH = "Le café était déjà fermé\nà côté de la forêt, où naît l'été\n"
RUSSIAN = "Все счастливые семьи похожи друг на друга,\nкаждая несчастливая семья несчастлива по-своему.\n" * 3
POLISH = "Litwo, ojczyzno moja, ty jesteś jak zdrowie,\nile cię trzeba cenić, ten tylko się dowie, kto cię stracił.\nDziś piękność twą w całej ozdobie widzę i opisuję, bo tęsknię po tobie.\n"  # noqa: E501
JAPANESE = "吾輩は猫である。名前はまだ無い。\nどこで生れたかとんと見当がつかぬ。\n" * 3
PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.fixture
def read(tmp_path):
    def read(data, encoding=None):
        path = tmp_path / "sample.txt"
        path.write_bytes(data)
        said = []
        with open_text(path, encoding, announce=said.append) as file:
            return file.read(), said

    return read


@pytest.mark.parametrize("name", PACKERS)
def test_compression_is_known_by_content_and_every_member_is_read(read, tmp_path, name):
    assert read(PACKERS[name](FRENCH.encode()) * 2) == (FRENCH * 2, [])
    assert compression_of(tmp_path / "sample.txt") == name


@pytest.mark.parametrize("name", PACKERS)
def test_a_truncated_archive_is_refused(read, name):
    with pytest.raises(FullboreError, match=f"damaged {name}"):
        read(PACKERS[name](RUSSIAN.encode())[:-12])


def test_a_utf8_mark_is_dropped_without_comment(read):
    assert read(FRENCH.encode("utf-8-sig")) == (FRENCH, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((FRENCH, name) for name in ("utf-16", "utf-32", "utf-16-le", "utf-16-be", "cp1252")),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8_r"),
        (POLISH, "cp1250"),
        (JAPANESE, "cp932"),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_another_encoding_is_detected_and_announced(read, text, encoding):
    decoded, (announcement,) = read(text.encode(encoding))
    assert decoded == text
    assert codecs.lookup(encoding).name in announcement


@pytest.mark.parametrize("before", ["plain\n" * 200_000, FRENCH * 40_000], ids=["ascii", "french"])
def test_a_stray_byte_gives_its_line_and_the_option_that_gets_past_it(read, before):
    data = before.encode() + b"caf\xe9 noir\nend\n"
    line = before.count("\n") + 1
    with pytest.raises(FullboreError, match=rf"sample.txt, line {line}: .*0xE9.*encoding='utf-8\+cp1252"):
        read(data)
    assert read(data, "utf-8+cp1252")[0] == before + "café noir\nend\n"


def test_a_guess_is_announced_with_words_as_it_reads_them_and_the_options_that_correct_it(read):
    data = FRENCH.encode() + b"caf\xe9 noir\n"
    text, (announcement,) = read(data)
    announcement = spell(announcement)
    assert repr(" ".join(text.split()))[1:20] in announcement
    assert "encoding=," in announcement and "encoding='utf-8+cp1252'" in announcement
    assert read(data, "utf-8+cp1252") == (FRENCH + "café noir\n", [])


def test_a_given_encoding_is_used_and_an_unknown_one_refused(read):
    assert read("œuvre".encode("mac_roman"), "mac_roman") == ("œuvre", [])
    for name in ("klingon", "base64"):
        with pytest.raises(FullboreError, match="no text encoding"):
            read(b"text", name)


def test_cr_ends_lines_only_where_it_is_the_usual_line_end(read):
    assert read(b"a\rb\rc")[0] == "a\nb\nc"
    assert read(b"a\rb\nc\nd\n")[0] == "a\rb\nc\nd\n"


def test_what_is_not_text_is_named(read):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("a.txt"))
    with pytest.raises(FullboreError, match="tar archive"):
        read(archive.getvalue())
    with pytest.raises(FullboreError, match="binary data"):
        read(random.Random(0).randbytes(5000))
