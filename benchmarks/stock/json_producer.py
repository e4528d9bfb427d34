import json
import multiprocessing
import sys
import zlib

import pandas as pd


def read_tables():
    with open("events.jsonl") as file:
        while lines := file.readlines(200_000):
            table = pd.json_normalize([json.loads(line) for line in lines]).explode("words").to_csv()
            yield table.encode()


def packed_size(table):
    return len(zlib.compress(table, 1))


with multiprocessing.Pool(int(sys.argv[1])) as pool:
    print(sum(pool.imap(packed_size, read_tables())))
