import logging
import os
import sys
from multiprocessing import Pool


def add_up(rows):
    logging.info("started on %d rows, from %d", len(rows), rows[0])
    logging.info("subtotal %d", sum(rows))
    return sum(rows)


layout = "%(asctime)s %(processName)s[%(process)d] %(levelname)s %(message)s"
logging.basicConfig(stream=sys.stdout, level="INFO", format=layout)
logging.info("using %d workers", os.cpu_count())
with Pool() as pool:
    logging.info(
        "total %d", sum(pool.map(add_up, [range(i, 9001, os.cpu_count()) for i in range(os.cpu_count())]))
    )
