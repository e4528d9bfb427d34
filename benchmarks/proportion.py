"""Whether every reader's time and memory grow in proportion, and whether it refuses at once past its limits.

    python benchmarks/proportion.py [growth] [refusals] [--rounds N]

growth      Each shape of input at its usual size and at ten times that, with an empty cache.
refusals    Inputs past the limits, most of them packed small.

Each reading has a process of its own, which has loaded the reader beforehand. Memory is the rise of its peak
resident size, which only Linux gives, and which counts the pages of mapped files too.
"""

import gzip
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from measuring import Targets, dictionary_corpus, from_cold, in_new_process, run_parts

from fullbore.core import ChunkedDataset, Corpus, FullboreError, IndexedRecords, open_vectors

NOTICEABLE_MB = 10  # a smaller rise is the allocator's chance
Reader = Callable[[Path], object]


def read_table(path: Path) -> int:
    return sum(1 for _ in ChunkedDataset(path, batch_size=4096))


WARMING = {
    Corpus: "load the kernels\n" * 600_000,
    read_table: "a,b\n" + "1,0.5\n" * 1000,
    IndexedRecords: "".join(f"k{n}\t0.5 0.25\n" for n in range(400_000)),
    open_vectors: "".join(f"k{n} 0.5 0.25\n" for n in range(400_000)),
}


class Shape(NamedTuple):
    title: str
    read: Reader
    name: str
    parts: Iterable[str]
    is_level: bool = False  # memory must not grow at all


def shapes(times: int) -> Iterator[Shape]:
    text = dictionary_corpus().read_text()
    line, rows = text[:10_000_000].replace("\n", " "), text[:10_000_000].splitlines()
    quoted, numbers = "".join(f'1,"{row}"\n' for row in rows), " ".join(["-0.12345"] * 100)
    yield Shape("The dictionary corpus", Corpus, "a.txt", [text] * times, True)
    yield Shape("A corpus of one 10 MB line", Corpus, "a.txt", [line] * times, True)
    yield Shape("10 million blank lines", Corpus, "a.txt", ["\n" * 10_000_000] * times + ["word"], True)
    yield Shape("10 words of 1 MB", Corpus, "a.txt", ["x" * 1_000_000 + " "] * 10 * times, True)
    yield Shape("A corpus of 10 MB of CSV", Corpus, "a.csv", ["id,text\n", *[quoted] * times], True)
    yield Shape("A million distinct words", Corpus, "a.txt", (f"word{n}\n" for n in range(1_000_000 * times)))
    yield Shape("A CSV cell of 10 MB", Corpus, "a.csv", ['id,text\n1,"', *[line] * times, '"\n'])
    yield Shape("A JSON text of 10 MB", Corpus, "a.jsonl", ['{"text": "', *[line] * times, '"}\n'])
    yield Shape("A table of a million rows", read_table, "a.csv", ["a,b\n", *["12,0.5\n" * 10**6] * times])
    header = ",".join(f"c{n}" for n in range(800 * times)) + "\n"
    yield Shape(
        "A table of 800 columns", read_table, "a.csv", [header, *["0.5," * (800 * times - 1) + "1\n"] * 200]
    )
    yield Shape("A table of 200,000 JSON lines", read_table, "a.jsonl", ['{"a": 1.5}\n' * 200_000] * times)
    for title, read, gap in (("records", IndexedRecords, "\t"), ("text vectors", open_vectors, " ")):
        many = (f"key{n}{gap}{numbers}\n" for n in range(50_000 * times))
        yield Shape(f"50,000 {title} of 100 numbers", read, "a.txt", many)
        wide = (f"key{n}{gap}{' '.join([numbers] * 500 * times)}\n" for n in range(20))
        yield Shape(f"20 {title} of 50,000 numbers", read, "a.txt", wide)


def growth(targets: Targets, folder: Path, rounds: int) -> None:
    for pair in zip(shapes(1), shapes(10), strict=True):
        figures = []
        for shape in pair:
            with (path := folder / shape.name).open("w") as file:
                file.writelines(shape.parts)
            figures.append(in_new_process(cost_of_reading, shape.read, path, rounds))
            path.unlink()
        (usual_s, usual_mb, _), (tenfold_s, tenfold_mb, refusal) = figures
        assert refusal is None, refusal
        title, most = f"{pair[0].title}, times ten", 2 if pair[0].is_level else 12
        targets.figure(f"{title}: time", tenfold_s, "s")
        targets.at_most(f"{title}: time beside the usual", tenfold_s / usual_s, 15)
        targets.figure(f"{title}: memory", tenfold_mb, "MB")
        targets.at_most(f"{title}: memory beside the usual", tenfold_mb / max(usual_mb, NOTICEABLE_MB), most)


def refusals(targets: Targets, folder: Path, rounds: int) -> None:
    def endless(start: str, unit: str) -> bytes:
        member = gzip.compress(unit.encode() * (2**24 // len(unit) + 1))
        return gzip.compress(start.encode()) + member * 128

    inputs = {
        "A word of 2 GB": (Corpus, "a.txt.gz", endless("", "x")),
        "A JSON line of 2 GB": (Corpus, "a.jsonl.gz", endless('{"text": "', "word ")),
        "A quotation mark left open for 2 GB": (Corpus, "a.csv.gz", endless('id,text\n1,"', "some words\n")),
        "JSON nested a million deep": (Corpus, "a.jsonl", b'{"text": "a", "b": ' + b"[" * 10**6),
        "A table's row of 2 GB": (read_table, "a.csv.gz", endless("a,b\n1,2\n3,", "word ")),
        "A record of 2 GB": (IndexedRecords, "a.tsv.gz", endless("a\t1 2\nb\t", "1.5 ")),
        "A text vector of 2 GB": (open_vectors, "a.vec.gz", endless("a 1 2\nb ", "1.5 ")),
        "A model that claims a trillion rows": (open_vectors, "a.vec", b"999999999999 2\na 1 2\n"),
    }
    for title, (read, name, content) in inputs.items():
        (folder / name).write_bytes(content)
        took_s, rise_mb, refusal = in_new_process(cost_of_reading, read, folder / name, 1)
        assert refusal, f"{title} was read"
        targets.at_most(f"{title}: refused in", took_s, 5, "s")
        targets.at_most(f"{title}: refused in", rise_mb, 200, "MB")


def cost_of_reading(read: Reader, path: Path, rounds: int) -> tuple[float, float, str | None]:
    """The least time, the rise of peak memory in the first round in MB, and any refusal."""
    refusal = None

    def attempt() -> None:
        nonlocal refusal
        try:
            read(path)
        except FullboreError as error:
            refusal = str(error)

    def status_mb(name: str) -> float:
        return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000

    warming = path.with_name("warming.csv" if read is read_table else "warming.txt")
    warming.write_text(WARMING[read])
    read(warming)
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before_mb, first_s = status_mb("VmRSS"), from_cold(attempt)
    rise_mb = status_mb("VmHWM") - before_mb
    return min([first_s, *(from_cold(attempt) for _ in range(rounds - 1))]), rise_mb, refusal


if __name__ == "__main__":
    run_parts(__doc__, growth, refusals)
