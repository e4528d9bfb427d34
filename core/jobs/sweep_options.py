"""What a user may set about a sweep, described like a spec so that its flags and fields derive from it."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from ..errors import FullboreError
from .options import option, options_of


class SweepOptions(msgspec.Struct, frozen=True, kw_only=True):
    counts: Annotated[
        tuple[int, ...],
        option(
            "The worker counts to try, such as 1,2,4.",
            flag="--workers",
            unset="chosen for you",
            metavar="N,N,...",
        ),
    ] = ()
    budget_s: Annotated[
        float | None,
        option(
            "The most time that the sweep may take.",
            flag="--budget",
            unset="none",
            metavar="SECONDS",
            above=0,
        ),
    ] = None


def sweep_options_from(values: Mapping[str, Any]) -> SweepOptions:
    """Checked options. None leaves one at its default, and counts may be given as text such as "1,2,4"."""
    given = {name: value for name, value in values.items() if value is not None}
    if "counts" in given:
        counts = given["counts"]
        items = list(counts) if hasattr(counts, "__iter__") and not isinstance(counts, str) else [counts]
        split = (item.replace(",", " ").split() if isinstance(item, str) else [item] for item in items)
        given["counts"] = [count for part in split for count in part]
        if not given["counts"]:
            raise FullboreError("The list of worker counts is empty.", field="counts")
    return SweepOptions(
        **{o.name: o.accept(given[o.name]) for o in options_of(SweepOptions) if o.name in given}
    )
