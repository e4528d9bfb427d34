"""Fullbore's library: `from fullbore import train`. The names are those of `fullbore.core`.

In a checkout the packages lie at the top of the repository, and the links beside this file lead type checkers
and editors to them. Python goes there directly, since a checkout on Windows may have no links.
"""

import os
from typing import TYPE_CHECKING, Any

_checkout = os.path.dirname(os.path.dirname(__path__[0]))
if __path__[0] == os.path.join(_checkout, "src", __name__) and os.path.isfile(f"{_checkout}/core/py.typed"):
    __path__ = [_checkout]

from . import core as core  # noqa: E402

__version__ = "0.2.0"

if TYPE_CHECKING:
    from .core import *  # noqa: F403
else:
    __all__ = core.__all__

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(core, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
