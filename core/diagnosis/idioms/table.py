"""The idioms, the more particular first."""

from ...errors import mention
from ...runs.causes import Cause
from .idiom import Idiom

_ANYWHERE = ""
_POOLS = r"multiprocessing/|concurrent/futures/process|joblib/"
_PATCH = {"patch_gensim": True}
_WITH_THE_PATCH = (
    f"Run it again with {mention('patch_gensim', True)}, or call `fullbore.patch_gensim()` first"
)
_TRAINING = """\
from fullbore import patch_gensim
from gensim.models import Doc2Vec

patch_gensim()  # the rest of the program stays as it is; the same for Word2Vec and FastText
model = Doc2Vec(corpus_file="corpus.txt", min_count=1)
"""

IDIOMS = (
    Idiom(
        name="gensim's corpus_file with dm_concat=1 on several workers, which leaves documents untrained",
        causes=(Cause.WRONG_DATA,),
        # The compiled function has no frame, so it is told by the two lines that lead to it in 4.3 and 4.4.
        frames=r"word2vec\.py:_worker_loop_corpusfile:1131\ngensim/models/doc2vec\.py:_do_train_epoch:387\b",
        advice=f"Every worker writes to the first documents' vectors. {_WITH_THE_PATCH}, or use workers=1.",
        snippet=_TRAINING.replace("min_count=1", "min_count=1, dm_concat=1"),
        action=_PATCH,
    ),
    Idiom(
        name="gensim's training from a corpus_file",
        causes=(Cause.SCALES, Cause.IMBALANCE),
        frames=r"gensim/models/word2vec\.py:_worker_loop_corpusfile",
        advice="gensim splits a corpus_file by bytes and stops by words, so its workers skip some lines, and "
        f"in Doc2Vec a blank line shifts the later tags. {_WITH_THE_PATCH}: every line is then read once.",
        snippet=_TRAINING,
        action=_PATCH,
    ),
    Idiom(
        name="gensim's training from an iterable",
        causes=(Cause.GIL, Cause.STARVED, Cause.SERIAL, Cause.WAITING, Cause.OVERHEAD),
        frames=r"gensim/models/word2vec\.py:(_worker_loop|_job_producer|scan_vocab):|doc2vec\.py:scan_vocab",
        advice=f"gensim reads and prepares each document in Python, in every epoch. {_WITH_THE_PATCH}: the "
        "documents are then read once, and trained without the GIL.",
        snippet="""\
from fullbore import patch_gensim
from gensim.models.doc2vec import Doc2Vec, TaggedDocument

patch_gensim()  # the rest of the program stays as it is; the same for Word2Vec and FastText
documents = [TaggedDocument(line.split(), [number]) for number, line in enumerate(open("corpus.txt"))]
model = Doc2Vec(documents, min_count=1)
""",
        action=_PATCH,
    ),
    Idiom(
        name="gensim's loading of a model, which rebuilds it word by word",
        causes=(Cause.SLOW_CODE, Cause.SERIAL),
        frames=r"gensim/models/fasttext\.py:(_load_specials|_load_fasttext_format)|:_load_word2vec_format:",
        advice="Open it with `fullbore.open_vectors`, which converts it once and from then on maps it "
        f"without loading. For a program that must stay unchanged, use {mention('patch_gensim', True)}.",
        snippet="""\
from fullbore import open_vectors

vectors = open_vectors("words.model")  # in place of FastText.load("words.model").wv
print(vectors["river"], vectors.most_similar("river"))
""",
        action=_PATCH,
    ),
    Idiom(
        name="pandas' iterrows, which builds a Series for every row",
        causes=(Cause.SLOW_CODE, Cause.SERIAL, Cause.STARVED, Cause.GIL),
        frames=r"pandas/core/frame\.py:iterrows",
        line=r"\bin\b.*\.iterrows\(\)\)*:",
        advice="Work on whole columns, or use itertuples. To feed a model, `fullbore.ChunkedDataset` "
        "reads batches of columns on every core.",
        snippet="""\
from fullbore import ChunkedDataset

for batch in ChunkedDataset("orders.parquet", batch_size=256, columns=["price", "count"]):
    totals = batch["price"] * batch["count"]  # numpy arrays
""",
    ),
    Idiom(
        name="pandas' apply, which calls Python once for every row",
        causes=(Cause.SLOW_CODE, Cause.SERIAL, Cause.STARVED, Cause.GIL),
        frames=r"pandas/core/apply\.py:apply_series_generator",
        advice="Write the function on whole columns. If it has to see one row at a time, use processes and "
        "not "
        'threads (in dask, scheduler="processes").',
        snippet="""\
import numpy as np
import pandas as pd

orders = pd.read_parquet("orders.parquet")
# In place of orders.apply(lambda row: ..., axis=1):
orders["total"] = np.where(orders["count"] > 5, 0.9, 1.0) * orders["price"] * orders["count"]
""",
    ),
    Idiom(
        name="a DataLoader that prepares its items in the main process",
        causes=(Cause.STARVED, Cause.SERIAL),
        frames=r"torch/utils/data/dataloader\.py:_next_data:\d+\ntorch/utils/data/_utils/fetch\.py",
        advice="Give the DataLoader num_workers, so that items are prepared while the model trains. For a "
        "table on disk, `fullbore.ChunkedDataset` reads whole batches on every core.",
        snippet="""\
from torch.utils.data import DataLoader

if __name__ == "__main__":
    for batch in DataLoader(range(1000), batch_size=100, num_workers=2, persistent_workers=True):
        total = batch.sum()
""",
    ),
    Idiom(
        name="a lopsided prange",
        causes=(Cause.IMBALANCE,),
        frames=_ANYWHERE,  # compiled code has no frames
        imported="numba",
        has_native_workers=True,
        advice="numba's prange gives each thread one fixed range. `fullbore.parallel_map` compiles the "
        "same loop body, and hands the items out as threads come free.",
        snippet="""\
import numpy as np
from fullbore import parallel_map

def row_total(i):  # the body of the prange loop
    return np.sqrt(np.arange(i)).sum()

totals = parallel_map(row_total, np.arange(2000))
""",
    ),
    Idiom(
        name="tasks sent one at a time",
        causes=(Cause.OVERHEAD,),
        frames=_POOLS,
        evidence="switches_per_s",
        advice="Send many items in each task: chunksize= in multiprocessing and concurrent.futures, where "
        "imap and the executor's map default to 1, and batch_size= in joblib.",
        snippet="""\
from concurrent.futures import ProcessPoolExecutor

if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(abs, range(100_000), chunksize=2000))
""",
    ),
    Idiom(
        name="spaCy's n_process with a light pipeline",
        causes=(Cause.OVERHEAD,),
        frames=r"spacy/language\.py:(_multiprocessing_pipe|_apply_pipes)",
        advice="Each Doc is packed in a worker and unpacked in the parent, which costs more than making it. "
        "Use n_process=1, or run nlp.pipe inside the workers of your own pool, and return only what you "
        "need.",
        snippet="""\
from multiprocessing import Pool

def count_tokens(texts):
    return [len(text.split()) for text in texts]  # here: len(doc) for doc in nlp.pipe(texts)

if __name__ == "__main__":
    with Pool() as pool:
        counts = pool.map(count_tokens, [["a first batch"], ["a second batch"]])
""",
    ),
    Idiom(
        name="large arguments or results",
        causes=(Cause.OVERHEAD,),
        frames=_POOLS,
        evidence="transfer_share",
        advice="Give each worker the large data once, through the pool's initializer, and send only indices. "
        "Reduce results inside the worker.",
        snippet="""\
from multiprocessing import Pool

def keep(table):
    global rows
    rows = table  # once for each worker, and not for each task

def total(part):
    return sum(rows[part::8])  # a small result

if __name__ == "__main__":
    with Pool(initializer=keep, initargs=(list(range(100_000)),)) as pool:
        print(sum(pool.map(total, range(8))))
""",
    ),
    Idiom(
        name="BLAS or OpenMP threads inside each worker",
        causes=(Cause.OVERSUBSCRIBED, Cause.ALREADY_PARALLEL),
        frames=_ANYWHERE,
        has_native_workers=True,
        advice="BLAS and OpenMP start a thread for every core, in every worker. Use either their threads or "
        "your workers: OMP_NUM_THREADS=1, or threadpoolctl, gives them one in each.",
        snippet="""\
from multiprocessing import Pool
import numpy as np
from threadpoolctl import threadpool_limits

if __name__ == "__main__":
    with Pool(initializer=threadpool_limits, initargs=(1,)) as pool:
        inverses = pool.map(np.linalg.inv, [np.eye(100)] * 8)
""",
    ),
    Idiom(
        name="pure Python in threads",
        causes=(Cause.GIL,),
        frames=r"concurrent/futures/thread|multiprocessing/pool|threading\.py",
        advice="Only one thread can run Python code at a time. Use processes: ProcessPoolExecutor, joblib's "
        'default backend, or dask\'s scheduler="processes". For numeric loops, `fullbore.parallel_map`.',
        snippet="""\
from concurrent.futures import ProcessPoolExecutor  # in place of ThreadPoolExecutor

def work(n):
    return sum(i * i for i in range(n))

if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(work, [10_000] * 8))
""",
    ),
)
