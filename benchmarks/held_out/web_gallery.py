import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from PIL import Image, ImageFilter


def export(job):
    path, width = job
    with Image.open(path) as photo:
        small = photo.resize((width, width * 3 // 4), Image.Resampling.LANCZOS)
    small = small.filter(ImageFilter.UnsharpMask(radius=2))
    small.save(f"gallery/{path.stem}_{width}.jpg", quality=85)


Path("gallery").mkdir(exist_ok=True)
jobs = list(product(sorted(Path("photos").glob("*.jpg")), (2048, 1280)))
with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    list(pool.map(export, jobs))
print(len(jobs), "images written")
