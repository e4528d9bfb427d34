"""Totals JSON orders with joblib's threading backend; parsing JSON holds the GIL."""

import json
import sys

from joblib import Parallel, delayed

PAGES = 400
PAGE = json.dumps([{"id": i, "price": i * 0.37, "units": i % 7, "tags": ["a", "b"]} for i in range(4000)])


def revenue(page: str, discount: float) -> float:
    return sum(order["price"] * order["units"] for order in json.loads(page)) * (1 - discount)


run = Parallel(n_jobs=int(sys.argv[1]), prefer="threads")
print(sum(run(delayed(revenue)(PAGE, i % 5 / 100) for i in range(PAGES))))
