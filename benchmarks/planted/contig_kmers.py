"""Counts k-mers with one pool task for each contig; one contig is longer than all the others together."""

import random
import sys
from multiprocessing import Pool

KILOBASES = 10_000


def distinct_kmers(name: str, kilobases: int) -> tuple[str, int]:
    rng = random.Random(name)
    seen = set()
    for _ in range(kilobases):
        bases = "".join(rng.choices("ACGT", k=1000))
        seen.update(bases[i : i + 6] for i in range(995))
    return name, len(seen)


if __name__ == "__main__":
    contigs = [("chromosome", KILOBASES)] + [(f"plasmid{i}", KILOBASES // 40) for i in range(10)]
    with Pool(int(sys.argv[1])) as pool:
        print(dict(pool.starmap(distinct_kmers, contigs, chunksize=1))["chromosome"])
