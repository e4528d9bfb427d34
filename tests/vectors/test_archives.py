"""Models inside zip archives, as fastText's, GloVe's and NLPL's downloads have them."""

import zipfile

import pytest
from embedding_models import assert_same_vectors
from gensim.models import Word2Vec

from fullbore.core import FullboreError, convert, job, open_vectors
from fullbore.core.jobs.proposals import propose

SMALL, WIDE = "a 1 2\nb 3 4\n", "a 1 2 3\nb 4 5 6\n"
README = "These vectors were trained in 2014 on\n6 billion tokens.\nSee the licence, version 1.0\n"


@pytest.fixture
def zipped(tmp_path):
    def zipped(members):
        (tmp_path / "downloads").mkdir(exist_ok=True)
        with zipfile.ZipFile(path := tmp_path / "downloads" / "m.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return path

    return zipped


@pytest.mark.parametrize(
    "members",
    [
        {"model.vec": "2 2\n" + SMALL},
        {"glove/": "", "glove/v.txt": SMALL, "__MACOSX/glove/._v.txt": WIDE, "glove/.DS_Store": "\0\0"},
        {"README": README, "meta.json": '{"size": 2}', "model.txt": SMALL},
        {"../../outside.txt": SMALL, "LICENSE": README},
    ],
)
def test_an_archive_with_one_model_opens_and_nothing_is_left_beside_it(zipped, members, tmp_path):
    path = zipped(members)
    assert open_vectors(path)["b"].tolist() == [3, 4]
    assert open_vectors(convert(path, path.with_name("out")))["b"].tolist() == [3, 4]
    assert sorted(file.name for file in path.parent.iterdir()) == ["m.zip", "out"]
    assert not list(tmp_path.rglob("outside.txt"))


def test_one_of_several_models_is_chosen_as_the_message_says(zipped):
    path = zipped({"6B/2d.txt": SMALL, "6B/3d.txt": WIDE, "README": README})
    with pytest.raises(FullboreError, match=r"holds 2 models: 6B/2d\.txt, 6B/3d\.txt\. Choose") as caught:
        open_vectors(path)
    suggested = str(caught.value).rpartition("as in ")[2].removesuffix(".")
    assert [open_vectors(name).vector_size for name in (suggested, path / "6B" / "3d.txt")] == [2, 3]
    job("load", suggested).check()
    with pytest.raises(FullboreError, match=r"holds no 4d\.txt, but 6B/2d\.txt"):
        open_vectors(path / "4d.txt")


def test_a_gensim_save_finds_its_arrays_in_the_archive(zipped, word2vec, tmp_path):
    word2vec.save(str(tmp_path / "model"), sep_limit=100)
    path = zipped({f"saved/{file.name}": file.read_bytes() for file in tmp_path.glob("model*")})
    assert_same_vectors(open_vectors(path), word2vec.wv)
    assert_same_vectors(Word2Vec.load(str(convert(path, tmp_path / "whole", to="gensim"))).wv, word2vec.wv)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"README": README, "v.txt": SMALL + "c 5\n"}, r"m\.zip.v\.txt, row 3"),
        ({"README": README, "NOTES": README}, "no model was found"),
        ({}, "no model was found"),
        ({"net/data.pkl": b"\x80\x02}.", "net/version": "3"}, "a PyTorch checkpoint"),
    ],
)
def test_an_archive_without_a_sound_model_is_refused_by_its_own_name(zipped, members, message):
    with pytest.raises(FullboreError, match=message):
        open_vectors(zipped(members))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-30],
        lambda data: data[:40] + b"\xff" + data[41:],
        lambda data: data[:-4] + b"\xff" + data[-3:],
    ],
)
def test_a_damaged_archive_is_refused(zipped, damage):
    path = zipped({"v.txt": SMALL, "README": README})
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(FullboreError, match="fetch it again"):
        open_vectors(path)


def test_an_output_cannot_replace_the_archive(zipped):
    path = zipped({"2d.txt": SMALL, "3d.txt": WIDE})
    with pytest.raises(FullboreError, match="the model itself"):
        convert(path / "2d.txt", path)


def test_a_dropped_archive_proposes_jobs_for_its_first_model(zipped):
    path = zipped({"README": README, "2d.txt": SMALL, "3d.txt": WIDE})
    load, conversion = propose([path]).jobs
    assert load == {"kind": "load", "model": str(path / "2d.txt")}
    assert conversion["output"] == str(path.with_suffix(".fbv"))
