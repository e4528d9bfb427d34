"""Finding the random generators that a dataset may draw from, and reading their states."""

import collections
import functools
import itertools
import random
import sys
import types
from collections.abc import Iterator
from typing import Any

import torch

from .fingerprints import digest

_MOST_OBJECTS, _MOST_ITEMS, _DEEPEST = 2000, 32, 6


def generator_states(dataset: Any) -> dict[str, int]:
    """A digest of the state of each generator, by the name under which a user would know it."""
    states: dict[str, Any] = {"random": random.getstate(), "torch's global generator": torch.get_rng_state()}
    if numpy := sys.modules.get("numpy"):
        states["numpy.random"] = numpy.random.get_state()
    module = sys.modules.get(type(dataset).__module__)
    waiting = collections.deque([("dataset", dataset, 0)])
    waiting += [(name, value, _DEEPEST - 2) for name, value in getattr(module, "__dict__", {}).items()]
    seen: set[int] = set()
    while waiting and len(seen) < _MOST_OBJECTS:
        name, value, depth = waiting.popleft()
        if id(value) not in seen and not name.startswith("__"):
            seen.add(id(value))
            if (state := _state(value)) is not None:
                states[name] = state
            elif depth < _DEEPEST:
                waiting += [(name + step, part, depth + 1) for step, part in _parts(value)]
    return {name: digest(state) for name, state in states.items()}


def _state(value: Any) -> Any:
    numpy = sys.modules.get("numpy")
    if isinstance(value, random.Random):
        return None if isinstance(value, random.SystemRandom) else value.getstate()
    if isinstance(value, torch.Generator):
        return value.get_state()
    if numpy and isinstance(value, numpy.random.RandomState):
        return value.get_state(legacy=False)
    if numpy and isinstance(value, numpy.random.Generator):
        return value.bit_generator.state
    return None


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from ((f"[{key!r}]", part) for key, part in itertools.islice(value.items(), _MOST_ITEMS))
    elif isinstance(value, list | tuple):
        yield from ((f"[{index}]", part) for index, part in enumerate(value[:_MOST_ITEMS]))
    elif isinstance(value, functools.partial):
        yield from ((".args", value.args), (".keywords", value.keywords))
    elif not isinstance(value, types.ModuleType | type):
        yield from ((f".{name}", part) for name, part in list(getattr(value, "__dict__", {}).items()))
