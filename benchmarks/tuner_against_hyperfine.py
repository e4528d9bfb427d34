"""The tuner beside `hyperfine --parameter-scan`, on Doc2Vec and the dictionary corpus.

Both choose among 1 to the usable cores, for the same job of 5 epochs, with the corpus already in the cache.
hyperfine times whole runs, 3 for each count where its default is 10, and its pick is the fewest workers
within 5% of its fastest median. Needs Debian's hyperfine.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import Targets, dictionary_corpus, seconds

from fullbore.core import job, read_run, tune, usable_cores

FULLBORE = str(Path(sys.executable).with_name("fullbore"))
EPOCHS = "5"


def main() -> None:
    corpus = str(dictionary_corpus())
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        tune(job("doc2vec", corpus), workers=[usable_cores()])  # fills the cache, for both
        command = [FULLBORE, "tune", "doc2vec", corpus, "--epochs", EPOCHS]
        ours_s = seconds(lambda: subprocess.run(command, check=True, stderr=subprocess.DEVNULL))
        ours = read_run("last").recommended_workers

        results = Path(home, "hyperfine.json")
        whole_run = shlex.join([FULLBORE, "run", *command[2:], "--workers"]) + " {n}"
        scan = [
            "--parameter-scan",
            "n",
            "1",
            str(usable_cores()),
            "--runs",
            "3",
            "--export-json",
            str(results),
        ]
        theirs_s = seconds(lambda: subprocess.run(["hyperfine", *scan, whole_run], check=True))
        medians = {int(r["parameters"]["n"]): r["median"] for r in json.loads(results.read_text())["results"]}
    theirs = min(n for n, median in medians.items() if min(medians.values()) / median >= 0.95)

    targets = Targets()
    targets.at_most(f"Difference between the picks, {ours} and {theirs}", abs(ours - theirs), 0, "workers")
    targets.at_most(f"Time against hyperfine's, {ours_s:.0f} s of {theirs_s:.0f} s", ours_s / theirs_s, 0.2)
    targets.finish()


if __name__ == "__main__":
    main()
