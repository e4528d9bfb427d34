"""What surrounds the numba engine's epochs, beside gensim: starting, the whole process, and inference.

first      A new process that trains Word2Vec on 5,000 lines of the dictionary, as the median of the rounds.
           The first training ever has an empty cache, and a later one has the compiled code.
cbow, skipgram
           A new process that reads the dictionary, trains five epochs and saves the model, with nothing
           cached but the compiled code. gensim uses `corpus_file`, its faster mode. Its process runs once.
inference  1,000 calls of `infer` on one document, and one call on 5,000. gensim infers the 1,000 in a loop,
           and on a pool of threads. The faster, scaled by the words, stands for its time on the 5,000.
"""

import functools
import logging
import shutil
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gensim.models import Doc2Vec
from measuring import Targets, dictionary_corpus, from_cold, interleaved, median_ratio, run_parts, seconds

from fullbore.core import infer, train, usable_cores

IMPORT = "import sys; from gensim.models import Word2Vec; text, output, sg, workers = sys.argv[1:]\n"
OURS = IMPORT + "from fullbore.core import train; train(model := Word2Vec(sg=int(sg)), text)"
STOCK = IMPORT + "model = Word2Vec(corpus_file=text, sg=int(sg), workers=int(workers))"


def process(program: str, text: Path, folder: Path, sg: int = 0) -> str:
    arguments = map(str, (text, folder / "model", sg, usable_cores()))
    return subprocess.check_output(
        [sys.executable, "-c", f"{program}; model.save(output)", *arguments], text=True
    )


def unread(text: Path, folder: Path, sg: int = 0) -> float:
    """Fullbore's time on a new copy of the text, which the cache cannot have."""
    copy = shutil.copy(text, folder / f"copy-{len(list(folder.iterdir()))}.txt")
    return seconds(lambda: process(OURS, Path(copy), folder, sg))


def first(targets: Targets, folder: Path, rounds: int) -> None:
    text = folder / "short.txt"
    text.write_text("".join(dictionary_corpus().read_text().splitlines(keepends=True)[:5000]))
    process(OURS, text, folder)  # Python's own bytecode, which pip writes when it installs
    sides = {
        "first": lambda: from_cold(lambda: process(OURS, text, folder)),
        "later": lambda: unread(text, folder),
        "gensim": lambda: seconds(lambda: process(STOCK, text, folder)),
    }
    times = interleaved(sides, rounds)
    targets.figure("5,000 lines: gensim", statistics.median(times["gensim"]), "s")
    for side, most in (("first", 3), ("later", 1)):
        targets.at_most(
            f"5,000 lines: {side}, over gensim's time", median_ratio(times[side], times["gensim"]), most
        )


def _whole(targets: Targets, folder: Path, rounds: int, name: str, sg: int, target: float) -> None:
    text = dictionary_corpus()
    # The start of the text is enough to compile what reads and trains the whole.
    (start := folder / "start.txt").write_bytes(text.read_bytes()[: 9 << 20])
    unread(start, folder, sg)
    ours_s = statistics.median(unread(text, folder, sg) for _ in range(rounds))
    targets.figure(f"{name}: whole process", ours_s, "s")
    stock_s = seconds(lambda: process(STOCK, text, folder, sg))
    targets.figure(f"{name}: whole process, gensim", stock_s, "s")
    targets.at_least(f"{name}: whole process, over gensim", stock_s / ours_s, target)


def cbow(targets: Targets, folder: Path, rounds: int) -> None:
    _whole(targets, folder, rounds, "cbow", 0, 5)


def skipgram(targets: Targets, folder: Path, rounds: int) -> None:
    _whole(targets, folder, rounds, "skipgram", 1, 10)


def inference(targets: Targets, _: Path, rounds: int) -> None:
    logging.disable(logging.WARNING)
    texts = [line.split() for line in dictionary_corpus().read_text().splitlines()[:50_000]]
    for name, dm in (("dbow", 0), ("dm", 1)):
        train(model := Doc2Vec(dm=dm), texts, epochs=1)
        model.epochs = Doc2Vec().epochs
        _compare_inference(targets, name, model, texts[:5000], rounds)


def _compare_inference(
    targets: Targets, name: str, model: Doc2Vec, texts: list[list[str]], rounds: int
) -> None:
    with ThreadPoolExecutor(usable_cores()) as pool:
        sides = {
            "loop": lambda: [model.infer_vector(words) for words in texts[:1000]],
            "singly": lambda: [infer(model, [words]) for words in texts[:1000]],
            "pool": lambda: list(pool.map(model.infer_vector, texts[:1000])),
            "together": lambda: infer(model, texts),
        }
        times = interleaved({side: functools.partial(seconds, sides[side]) for side in sides}, rounds)
    targets.figure(f"{name}: infer, one document", statistics.median(times["singly"]), "ms")
    targets.at_least(
        f"{name}: infer, one document, over gensim", median_ratio(times["loop"], times["singly"]), 1
    )
    words = sum(map(len, texts)) / sum(map(len, texts[:1000]))
    theirs_s = [words * each_s for each_s in min(times["loop"], times["pool"], key=statistics.median)]
    targets.at_least(f"{name}: infer, 5,000, over gensim", median_ratio(theirs_s, times["together"]), 10)


if __name__ == "__main__":
    run_parts(__doc__, first, cbow, skipgram, inference)
