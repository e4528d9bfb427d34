"""Which job a dropped file suggests."""

import gzip

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from embedding_models import word2vec_binary
from simulated_runs import run_file

from fullbore.core import FullboreError
from fullbore.core.jobs.catalogue import spec_from
from fullbore.core.jobs.proposals import propose

PROSE = "the cat sat on the mat all day"
FILES = {
    "news.txt": (f"{PROSE}\n".encode(), "doc2vec"),
    "news.txt.gz": (gzip.compress(f"{PROSE}\n".encode()), "doc2vec"),
    "wide.txt": (f"{PROSE}\n".encode("utf-16"), "doc2vec"),
    "word ids.txt": (b"12 7 7 301\n5 12 9\n", "doc2vec"),
    "reviews.csv": (f"id,text\n1,{PROSE}\n".encode(), "doc2vec"),
    "features.csv": (b"a,b,label\n1,2,x\n3,4,y\n", "chunks"),
    "glove.txt": (b"cat 0.1 0.2\ndog 0.3 0.4\n", "load"),
    "vectors.bin": (word2vec_binary([(b"cat", [0.1, 0.2]), (b"dog", [0.3, 0.4])]), "load"),
    "passages.tsv": (b"d1\t0.1 0.2\nd2\t0.3 0.4\n", "records"),
    "work.sh": (b"echo hello\n", "command"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_proposes_jobs_that_take_it(tmp_path, name):
    content, kind = FILES[name]
    (path := tmp_path / name).write_bytes(content)
    jobs = propose([path]).jobs
    assert jobs[0]["kind"] == kind
    for job in jobs:
        assert repr(str(path)) in repr(spec_from(job))


def test_a_folder_of_parquet_is_streamed_or_trained_on(tmp_path):
    pq.write_table(pa.table({"id": [1], "Body": [PROSE]}), tmp_path / "0.parquet")
    (tmp_path / "README.md").write_text(PROSE)
    streaming, training, *_ = propose([tmp_path]).jobs
    assert (streaming, training["text_column"]) == ({"kind": "chunks", "paths": [str(tmp_path)]}, "Body")


def test_an_array_leads_to_its_model_and_no_output_is_in_use(tmp_path):
    (model := tmp_path / "m.vec").write_bytes(FILES["glove.txt"][0])
    np.save(array := tmp_path / "m.vec.vectors.npy", np.zeros(2))
    (tmp_path / "m.fbv").touch()
    converting = {"kind": "convert", "model": str(model), "output": str(tmp_path / "m-2.fbv")}
    assert converting in propose([array]).jobs


def test_a_script_is_not_run_to_judge_it(tmp_path):
    (script := tmp_path / "job.py").write_text(f"open({str(tmp_path / 'it ran')!r}, 'w')\n")
    assert propose([script]).jobs[0]["kind"] == "command"
    assert not (tmp_path / "it ran").exists()


def test_run_files_are_opened_and_a_mixture_is_refused(tmp_path):
    runs = [run_file(tmp_path), run_file(tmp_path)]
    assert (propose(runs).run_files, propose(runs).jobs) == (runs, [])
    (tmp_path / "news.txt").write_text(PROSE)
    with pytest.raises(FullboreError, match="No one job takes all"):
        propose([tmp_path])
