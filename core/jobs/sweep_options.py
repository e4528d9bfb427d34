"""What a user may set about a sweep, described like a spec so that its flags and fields derive from it."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec

from ..errors import FullboreError
from ..limits import check_workers
from ..machine import available_memory_bytes
from ..runs.events import Sweep
from .catalogue import spec_from
from .options import option, options_of
from .spec import JobSpec


class SweepOptions(msgspec.Struct, frozen=True, kw_only=True):
    counts: Annotated[
        tuple[int, ...],
        option(
            "The worker counts to try, such as 1,2,4.",
            flag="--workers",
            unset="chosen for you",
            metavar="N,N,...",
            label="Worker counts",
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
    vary: Annotated[
        str | None,
        option(
            "A second setting to sweep, like blas-threads=1,2: an option, or a {name} in a command.",
            unset="nothing",
            metavar="NAME=A,B,...",
            label="Also vary",
        ),
    ] = None
    phase: Annotated[
        str | None,
        option(
            "The phase to measure.",
            unset="the first that counts items",
            metavar="NAME",
            label="Phase to measure",
        ),
    ] = None
    whole: Annotated[
        bool,
        option(
            "Run every trial to its end, for a job whose rate is never steady.",
            label="Run each trial to its end",
        ),
    ] = False


def sweep_options_from(values: Mapping[str, Any]) -> SweepOptions:
    """Checked options. None leaves one at its default, and counts may be given as text such as "1,2,4"."""
    given = {name: value for name, value in values.items() if value is not None}
    if "counts" in given:
        counts = given["counts"]
        items = counts if isinstance(counts, Iterable) and not isinstance(counts, str) else [counts]
        split = (item.replace(",", " ").split() if isinstance(item, str) else [item] for item in items)
        given["counts"] = [count for part in split for count in part]
        if not given["counts"]:
            raise FullboreError("The list of worker counts is empty.", field="counts")
    return SweepOptions(
        **{o.name: o.accept(given[o.name]) for o in options_of(SweepOptions) if o.name in given}
    )


def sweep_of(spec: JobSpec, options: SweepOptions) -> Sweep:
    """The sweep that `options` ask for. Raises `FullboreError` if any variant of the job is unsound."""
    for count in options.counts:
        check_workers(count, at_least=spec.min_workers, field="counts")
    setting, values = _second_setting(spec, options.vary) if options.vary else (None, ())
    for changes in [spec.changes_for(setting, value) for value in values] if setting else [{}]:
        spec_from(msgspec.to_builtins(spec) | changes).check()
    return Sweep(
        workers=tuple(sorted(set(options.counts))),
        fewest_workers=spec.min_workers,
        setting=setting,
        values=values,
        budget_s=options.budget_s,
        available_bytes=available_memory_bytes(),
        phase=options.phase,
        whole=options.whole,
    )


def _second_setting(spec: JobSpec, text: str) -> tuple[str, tuple[str, ...]]:
    name, _, listed = text.partition("=")
    values = tuple(dict.fromkeys(value.strip() for value in listed.split(",") if value.strip()))
    if not values:
        raise FullboreError(
            f"Name a setting and its values, like blas-threads=1,2, not {text!r:.60}.", field="vary"
        )
    return spec.setting_named(name.strip().strip("{}").removeprefix("--")), values
