"""Reading the sets by which word vectors are scored: rated pairs of words, and analogies."""

import importlib.util
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import FullboreError
from ..files import open_text
from ..limits import MAX_TOKEN_BYTES

Pair = tuple[str, str, float]
Question = Sequence[str]  # a is to b as c is to d

_SHIPPED_PAIRS = {"WordSim-353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}
_SHIPPED_ANALOGIES = {"Analogies": "questions-words.txt"}


class EvaluationSets(NamedTuple):
    """Each set, by the name under which its score is shown."""

    pairs: dict[str, list[Pair]]
    analogies: dict[str, list[Question]]


def read_sets(
    *, shipped: bool, similarity_files: Sequence[str] = (), analogy_files: Sequence[str] = ()
) -> EvaluationSets:
    """gensim's three sets if `shipped`, and the user's own, which go by their files' names."""
    sets = EvaluationSets({}, {})
    if shipped:
        sets.pairs.update({name: _pairs(_shipped(file), "evaluate") for name, file in _SHIPPED_PAIRS.items()})
        sets.analogies.update(
            {name: _questions(_shipped(file), "evaluate") for name, file in _SHIPPED_ANALOGIES.items()}
        )

    def name_of(file: str) -> str:
        return file if Path(file).name in sets.pairs | sets.analogies else Path(file).name

    for file in dict.fromkeys(similarity_files):
        sets.pairs[name_of(file)] = _pairs(Path(file), "similarity_files")
    for file in dict.fromkeys(analogy_files):
        sets.analogies[name_of(file)] = _questions(Path(file), "analogy_files")
    return sets


def _shipped(name: str) -> Path:
    package = importlib.util.find_spec("gensim")  # importing it would take seconds
    return Path(str(package and package.origin)).parent / "test" / "test_data" / name


def _pairs(path: Path, field: str) -> list[Pair]:
    pairs: list[Pair] = []
    for place, (number, line) in enumerate(_lines(path, field)):
        cells = _cells(line)
        if len(cells) == 3 and math.isfinite(rating := _number(cells[2])):
            pairs.append((cells[0], cells[1], rating))
        elif place or len(cells) != 3:  # the first line may name the columns
            raise _refusal(path, number, line, "two words and a number", field)
    if len({rating for *_, rating in pairs}) < 2:
        raise FullboreError(f"{path} needs at least two pairs of words with different ratings.", field=field)
    return pairs


def _cells(line: str) -> list[str]:
    for delimiter in ("\t", ";", ",", None):
        if len(cells := line.split(delimiter)) == 3:
            return [cell.strip().strip('"') for cell in cells]
    return []


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _questions(path: Path, field: str) -> list[Question]:
    questions: list[Question] = []
    for number, line in _lines(path, field):
        if line.startswith(":"):  # a section's title
            continue
        if len(words := line.split()) != 4:
            raise _refusal(path, number, line, "four words", field)
        questions.append(words)
    if not questions:
        raise FullboreError(f"{path} has no analogies: write four words to a line.", field=field)
    return questions


def _lines(path: Path, field: str) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    try:
        with open_text(path, announce=lambda _: None) as file:
            lines = iter(lambda: file.readline(4 * MAX_TOKEN_BYTES), "")
            for number, line in enumerate(map(str.strip, lines), 1):
                if line and not line.startswith("#"):
                    yield number, line
    except OSError as error:
        raise FullboreError(f"Cannot read {path}: {error.strerror}.", field=field) from error
    except FullboreError as error:
        raise FullboreError(error.marked, field=field) from error


def _refusal(path: Path, number: int, line: str, wanted: str, field: str) -> FullboreError:
    return FullboreError(f"Line {number:,} of {path} must hold {wanted}, not {line!r:.60}.", field=field)
