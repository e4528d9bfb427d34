"""Make the programs' inputs in the current folder."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import FastText

rng = np.random.default_rng(0)
letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
words = np.array(["".join(rng.choice(letters, rng.integers(3, 11))) for _ in range(120_000)])
ranks = np.minimum(rng.zipf(1.25, (120_000, 30)), len(words)) - 1
lines = [" ".join(row) for row in words[ranks]]
Path("text.txt").write_text("\n".join(lines) + "\n")
Path("short.txt").write_text("\n".join(lines[:5000]) + "\n")
Path("tenth.txt").write_text("\n".join(lines[:12_000]) + "\n")
Path("events.jsonl").write_text(
    "".join(json.dumps({"id": i, "words": t.split()}) + "\n" for i, t in enumerate(lines[:40_000]))
)

rows = 2_000_000
orders = {
    "shop": rng.integers(0, 5000, rows),
    "price": rng.random(rows) * 90,
    "count": rng.integers(1, 9, rows),
}
pd.DataFrame(orders).to_parquet("orders.parquet", row_group_size=100_000)

model = FastText(vector_size=16, min_count=1, bucket=200_000)
model.build_vocab([words[:35_000].tolist()])
model.save("words.model")
