import logging
import os
import sys
from multiprocessing import Pool


def count_words(part):
    logging.info("reading %d characters", len(part))
    return len(part.split())


logging.basicConfig(stream=sys.stdout, level="INFO", format="%(asctime)s [%(process)d] %(message)s")
text = "extraordinary " * 9001
size = -(-len(text) // os.cpu_count())
with Pool() as pool:
    logging.info(
        "%d words", sum(pool.map(count_words, [text[i : i + size] for i in range(0, len(text), size)]))
    )
