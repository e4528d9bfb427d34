"""One file for each member of `Cause`, named after it: its tests, thresholds, words, cost and action."""

import importlib

from ...runs.causes import Cause
from ..activity import Activity
from ..rule import Rule


def _rule_of(cause: Cause) -> type[Rule]:
    """For `Cause.WRONG_DATA`, the class `WrongData` in `wrong_data.py`."""
    module = importlib.import_module(f".{cause.name.lower()}", __name__)
    return getattr(module, cause.name.title().replace("_", ""))


RULES = [_rule_of(cause) for cause in Cause]


def rules_for(activity: Activity) -> list[Rule]:
    return [rule(activity) for rule in RULES]


def name_of(cause: str) -> str:
    """A cause as the subject of a sentence."""
    return next((rule.name for rule in RULES if rule.cause == cause), "") or f"the {cause.replace('-', ' ')}"
