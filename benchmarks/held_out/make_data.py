"""Write the inputs of the held-out programs into the current folder."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

rng = np.random.default_rng(41)

letters = list("etaoinshrdlucmfwyp")
vocabulary = np.array(["".join(rng.choice(letters, n)) for n in rng.integers(2, 10, 8000)], dtype=object)
weights = 1 / np.arange(5, len(vocabulary) + 5)
words = rng.choice(vocabulary, (30_000, 40), p=weights / weights.sum())
reviews = "".join(f"{' '.join(row[:18]).capitalize()}, {' '.join(row[18:])}.\n" for row in words)
Path("reviews.txt").write_text(reviews)
Path("archive.txt.gz").write_bytes(gzip.compress(reviews.encode(), 1, mtime=0) * 8)

n = 600_000
pd.DataFrame(
    {
        "customer": rng.integers(0, 20_000, n),
        "product": rng.integers(0, 2000, n),
        "region": rng.choice(["north", "south", "east", "west"], n, p=[0.04, 0.88, 0.05, 0.03]),
        "day": rng.integers(0, 365, n),
        "quantity": rng.integers(1, 12, n),
        "price": rng.lognormal(3, 0.7, n).round(2),
        "weight": rng.gamma(2, 1.5, n).round(2),
    }
).to_parquet("orders.parquet")

Path("photos").mkdir(exist_ok=True)
for i in range(24):
    pixels = rng.integers(0, 256, (60, 80, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize((2400, 1800), Image.Resampling.BILINEAR).save(f"photos/{i:02}.jpg")

Path("filters").mkdir(exist_ok=True)
for i in range(28):
    functions = [
        f"void filter_{i}_{j}(float *out, const float *in, int n) {{\n"
        f"    for (int k = 0; k < n; k++)\n"
        f"        for (int t = 0; t < {rng.integers(3, 9)}; t++)\n"
        f"            out[k] += in[k + t] * ({rng.random():.4f}f + t);\n"
        f"}}\n"
        for j in range(20)
    ]
    Path(f"filters/bank{i}.c").write_text("\n".join(functions))
Path("filters/Makefile").write_text(
    "CC = gcc\nCFLAGS = -O3 -fPIC\n\n"
    "libfilters.so: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -shared -o $@ $^\n"
)
