"""JSON Lines, for the readers that take one object at a time."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..errors import FullboreError
from ..limits import MAX_NESTING

# How JSON Lines starts, and a JSON array of objects too, which is then refused by name.
START = r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'


def json_objects(
    lines: Iterable[str], path: Path, *, advice: str = "mend it", first_line: int = 1
) -> Iterator[tuple[int, str, Any]]:
    """The number, the text and the object of each line that is not blank. Numbers stay text, as written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
    is_first = True
    for number, line in enumerate(lines, first_line):
        if not (line := line.removeprefix("\ufeff").strip()):
            continue
        try:
            record, end = decoder.raw_decode(line)
            too_deep = ("[" in line or line.rfind("{") > 0) and _is_too_deep(record)
        except (ValueError, RecursionError) as error:
            record, end, too_deep = None, 0, isinstance(error, RecursionError)
        if too_deep:
            raise FullboreError(f"{path}, line {number}: the JSON is nested over {MAX_NESTING} deep.")
        if not isinstance(record, dict) or end < len(line):
            raise no_object(path, number, is_array=is_first and line[0] == "[", advice=advice)
        is_first = False
        yield number, line, record


def no_object(path: Path, line: int, *, is_array: bool, advice: str) -> FullboreError:
    advice = "this is a JSON array, which `jq -c '.[]'` turns into such lines" if is_array else advice
    return FullboreError(
        f"{path}, line {line}: JSON Lines needs one whole JSON object on each line; {advice}."
    )


def _is_too_deep(record: Any) -> bool:
    level = [record] if isinstance(record, dict) else []
    for _ in range(MAX_NESTING):
        children = (value.values() if isinstance(value, dict) else value for value in level)
        level = [child for some in children for child in some if isinstance(child, dict | list)]
        if not level:
            return False
    return True
