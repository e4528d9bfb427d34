import math
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np


def distance_km(point):
    lat, lon = map(math.radians, point)
    home_lat, home_lon = math.radians(52.52), math.radians(13.40)
    a = math.sin((lat - home_lat) / 2) ** 2
    a += math.cos(lat) * math.cos(home_lat) * math.sin((lon - home_lon) / 2) ** 2
    return 12742 * math.asin(math.sqrt(a))


if __name__ == "__main__":
    points = np.random.default_rng(0).normal((52.5, 13.4), 0.5, (40_000, 2)).tolist()
    with ProcessPoolExecutor(int(sys.argv[1])) as pool:
        distances = list(pool.map(distance_km, points))
    print("within 30 km", sum(d < 30 for d in distances))
