"""Judging a pass with several workers against two by a single process. Pure functions of their readings.

Rows are recognised by their steady fields: those that vary from row to row, but not from pass to pass. So a
field that is augmented at random, or that holds the worker's id, accuses nobody.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from .fingerprints import Row
from .readings import Reading

# An augmentation that never showed in two passes may still change a few rows of a third.
_RARE_CHANGES = 10
# How many values must agree, or differ, before that is no coincidence.
_CONVINCING = 8

Key = tuple[int | None, ...]


@dataclass
class Verdict:
    expected: int  # rows that the audit covered
    missed: int = 0
    repeated: int = 0
    altered: int = 0  # rows of a map-style dataset that hold something else
    random_fields: list[str] = field(default_factory=list)
    repeated_streams: list[str] = field(default_factory=list)
    by_count_alone: bool = False

    @property
    def has_wrong_rows(self) -> bool:
        return bool(self.missed or self.repeated or self.altered)


def judge_indexed(first: Reading, backwards: Reading, together: Reading) -> Verdict:
    """For a map-style dataset, whose rows are compared index by index."""
    pairs = list(zip(reversed(first.rows), backwards.rows, strict=False))
    varying = _varying(first.rows)
    random_fields = [name for name in varying if any(a.get(name) != b.get(name) for a, b in pairs)]
    steady = [name for name in varying if name not in random_fields] if pairs else []
    compared = list(zip(_keys(first.rows, steady), _keys(together.rows, steady), strict=False))
    altered = sum(a != b for a, b in compared)
    if _drawn_from(first) and altered <= _RARE_CHANGES:
        altered = 0
    streams = _shared_states(together, at_least=1) if random_fields else []
    return Verdict(len(compared), 0, 0, altered, random_fields, streams, by_count_alone=not steady)


def judge_twins(first: Reading, backwards: Reading, twins: Reading, fields: Sequence[str]) -> list[str]:
    """The generators behind random fields that came out alike when every worker read the same indices."""
    pairs = list(zip(reversed(first.rows), backwards.rows, strict=False))
    for name in fields:
        chance = sum(a.get(name) != b.get(name) for a, b in pairs) / len(pairs)
        if chance * _length_in_step(twins, name) >= 2 * _CONVINCING:
            return _shared_states(twins, at_least=1)
    return []


def judge_stream(first: Reading, second: Reading, together: Reading) -> Verdict:
    """For an iterable dataset, whose rows may come in any order."""
    varying = _varying(first.rows)
    is_whole = first.is_complete and second.is_complete and len(first.rows) == len(second.rows)
    if is_whole:
        steady = [name for name in varying if _tally(first.rows, [name]) == _tally(second.rows, [name])]
    elif not second.rows:  # it can be read only once
        steady = [] if _drawn_from(first) else varying
    else:
        pairs = list(zip(first.rows, second.rows, strict=False))
        steady = [name for name in varying if all(a.get(name) == b.get(name) for a, b in pairs)]
    random_fields = [name for name in varying if name not in steady] if is_whole or steady else []
    echoed = _echoed(first, together, varying, varying if first.is_complete else random_fields)
    steady = [name for name in steady if name not in echoed]
    streams = _shared_states(together, at_least=2) if random_fields or echoed else []
    verdict = Verdict(len(first.rows), random_fields=random_fields + echoed)
    verdict.repeated_streams = streams or [f"the generator behind sample{name}" for name in echoed]
    surplus = len(together.rows) - len(first.rows)
    if first.is_complete and steady:
        wanted, arrived = _tally(first.rows, steady), _tally(together.rows, steady)
        verdict.repeated = (arrived - wanted).total()
        verdict.missed = (wanted - arrived).total() if together.is_complete else 0
        if _drawn_from(first) and not surplus and verdict.missed <= _RARE_CHANGES < len(first.rows) / 4:
            verdict.missed = verdict.repeated = 0
    elif first.is_complete:
        verdict.by_count_alone = True
        # A stream that filters at random has no fixed length.
        slack = (0 if is_whole else 3 * len(first.rows) ** 0.5) + len(first.rows) / 4 if varying else 0
        if abs(surplus) > slack:
            verdict.repeated, verdict.missed = (
                max(surplus, 0),
                max(-surplus, 0) if together.is_complete else 0,
            )
    else:
        verdict.expected = max(len(together.rows), len(first.rows) if together.is_complete else 0)
        verdict.missed = max(-surplus, 0) if together.is_complete and steady else 0
        verdict.repeated = _repeats_between_workers(first, together, steady or varying)
    return verdict


def _keys(rows: Sequence[Row], fields: Sequence[str]) -> list[Key]:
    return [tuple(map(row.get, fields)) for row in rows]


def _tally(rows: Sequence[Row], fields: Sequence[str]) -> Counter[Key]:
    return Counter(_keys(rows, fields))


def _varying(rows: Sequence[Row]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row)
    return [name for name in names if any(row.get(name) != rows[0].get(name) for row in rows)]


def _by_worker(reading: Reading, fields: Sequence[str]) -> list[list[Key]]:
    sequences: dict[int, list[Key]] = {}
    for worker, key in zip(reading.workers, _keys(reading.rows, fields), strict=True):
        sequences.setdefault(worker, []).append(key)
    return list(sequences.values())


def _drawn_from(reading: Reading) -> list[str]:
    """Generators whose state changed within some worker."""
    return [
        name
        for name, states in reading.states.items()
        if max(Counter(worker for workers in states.values() for worker in workers).values()) > 1
    ]


def _shared_states(reading: Reading, *, at_least: int) -> list[str]:
    """Generators in use that passed through the same states in different workers."""
    return [
        name
        for name in _drawn_from(reading)
        if sum(len(workers) > 1 for workers in reading.states[name].values()) >= at_least
    ]


def _length_in_step(reading: Reading, name: str) -> int:
    """For how many rows all workers gave this field the same values, or 0 if they ever differ."""
    sequences = _by_worker(reading, [name])
    alike = [len(set(values)) == 1 for values in zip(*sequences, strict=False)]
    return len(alike) if len(sequences) > 1 and all(alike) else 0


def _echoed(first: Reading, together: Reading, varying: Sequence[str], suspects: Sequence[str]) -> list[str]:
    """Fields that never repeat in one process, but run alike in all workers although their rows differ."""
    if all(_length_in_step(together, name) for name in varying):
        return []
    return [
        name
        for name in suspects
        if _length_in_step(together, name) >= _CONVINCING / 2
        and len(_tally(first.rows, [name])) >= 0.9 * len(first.rows)
    ]


def _repeats_between_workers(first: Reading, together: Reading, fields: Sequence[str]) -> int:
    """Rows that several workers delivered, if those are far more than the data's own duplicates explain."""
    sequences = _by_worker(together, fields)
    distinct = sum(len(set(sequence)) for sequence in sequences)
    between = distinct - len({key for sequence in sequences for key in sequence})
    natural = len(together.rows) - distinct + len(first.rows) - len(_tally(first.rows, fields))
    if fields and between >= _CONVINCING + 3 * len(sequences) * natural:
        return between
    in_step = min((_length_in_step(together, name) for name in fields), default=0)
    is_varied = len(set(sequences[0][:in_step])) >= _CONVINCING if in_step else False
    return in_step * (len(sequences) - 1) if is_varied else 0
