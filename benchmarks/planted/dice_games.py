"""Simulates a board game in bare processes, each with an equal share of the games; nothing is wrong."""

import multiprocessing as mp
import random
import sys

GAMES = 450_000
JUMPS = {4: 14, 9: 31, 17: 7, 28: 84, 54: 34, 62: 19, 71: 91, 87: 24, 95: 75}


def play(games: range, results: mp.Queue) -> None:
    rng = random.Random(games.start)
    turns = 0
    for _ in games:
        square = 0
        while square < 100:
            square += rng.randint(1, 6)
            square = JUMPS.get(square, square)
            turns += 1
    results.put(turns)


if __name__ == "__main__":
    count = int(sys.argv[1])
    answers = mp.Queue()
    players = [mp.Process(target=play, args=(range(i, GAMES, count), answers)) for i in range(count)]
    for player in players:
        player.start()
    print(sum(answers.get() for _ in players) / GAMES, "turns a game")
    for player in players:
        player.join()
