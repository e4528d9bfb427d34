import random
import string
import uuid
from multiprocessing import Pool


def record(row):
    return f"{uuid.uuid4()} {''.join(random.choices(string.ascii_lowercase, k=6))} {row}"


with Pool() as pool:
    print(*pool.map(record, random.sample(range(9000), random.randint(30, 40))), sep="\n")
