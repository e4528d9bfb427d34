"""How the command line and the window spell an option that a message mentions (see `errors`)."""

import functools
import shlex

from ..errors import OptionValue, as_argument
from .catalogue import kind_names, spec_type
from .options import Option, options_of
from .sweep_options import SweepOptions


def as_flag(name: str, value: OptionValue) -> str:
    if (option := _options().get(name)) is None:
        return as_argument(name, value)
    if value is None or isinstance(value, bool):
        return option.negated_flag if value is False else option.flag
    return f"{option.flag} {shlex.quote(str(value))}"


def as_label(name: str, value: OptionValue) -> str:
    if (option := _options().get(name)) is None:
        return as_argument(name, value)
    if value is None or (option.is_switch and value):
        return f"“{option.label}”"
    words = "off" if option.is_switch else (option.hints.words or {}).get(str(value), value)
    return f"“{option.label}: {words}”"


@functools.cache
def _options() -> dict[str, Option]:
    """A name has one flag and one label, whatever the kind of job."""
    specs = (*map(spec_type, kind_names()), SweepOptions)
    return {option.name: option for spec in specs for option in options_of(spec)}
