"""Converts temperatures with a process executor; sending each one costs far more than converting it."""

import sys
from concurrent.futures import ProcessPoolExecutor

READINGS = 34_000


def to_celsius(fahrenheit: float) -> float:
    return (fahrenheit - 32) / 1.8


if __name__ == "__main__":
    with ProcessPoolExecutor(int(sys.argv[1])) as executor:
        print(sum(executor.map(to_celsius, (i % 120 for i in range(READINGS)))) / READINGS)
