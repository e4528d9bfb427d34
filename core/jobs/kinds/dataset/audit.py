"""Auditing a dataset before it is timed, since a tuning trial is stopped soon after that begins."""

import dataclasses
import itertools
from typing import Any

from torch.utils.data import DataLoader, IterableDataset

from ....errors import mention
from ....progress import reporting
from ....runs.causes import Cause
from ....units import plural
from . import verdicts
from .handles import Handles
from .readings import MOST_ROWS, Plan, Reading, read, read_alone
from .verdicts import Verdict
from .whole_epoch import audit_epoch

_FEW_ROWS = 256  # up to which workers take turns row by row
_BATCH_SIZE = 16
_TWIN_ROWS = 64


def audit(
    loader: DataLoader[Any], handles: Handles, seconds: float, epoch_s: float, *, may_hold_batches: bool
) -> float:
    """Report what the loader's workers do wrong, and return the bytes of a sample's arrays.

    If `seconds` cover only the start of the epoch, each pass over all of it may take `epoch_s`. An error in
    the workers is raised after the report.
    """
    is_stream = isinstance(loader.dataset, IterableDataset)
    indices = None if is_stream else _indices(loader)
    outcome, split = _compare(loader, handles, Plan(indices, seconds)), False
    if outcome and outcome[0].has_wrong_rows and is_stream and may_hold_batches and not outcome[2].error:
        # Workers that batch for themselves group the same rows differently.
        by_row = _compare(loader, handles, Plan(None, seconds, split=True))
        if by_row and (not by_row[0].has_wrong_rows or loader.batch_sampler is None):
            outcome, split = by_row, True
    if outcome is None:
        reporting.note("There was no audit, because the dataset fails in a single process too.", warning=True)
        return 0
    verdict, first, together = outcome
    is_whole = first.is_complete and together.is_complete and len(first.rows) < MOST_ROWS
    if epoch_s and not (is_whole or together.error or handles.shared):
        plan = Plan(None, epoch_s, split=split)
        whole = audit_epoch(loader, plan, verdict.random_fields, handles.rewind)
        if whole and whole.has_wrong_rows and is_stream and may_hold_batches and not split:
            plan = Plan(None, epoch_s, split=True)
            by_row = audit_epoch(loader, plan, verdict.random_fields, handles.rewind)
            if by_row and (not by_row.has_wrong_rows or loader.batch_sampler is None):
                whole = by_row
        if whole and whole.has_wrong_rows >= verdict.has_wrong_rows:
            verdict, is_whole = dataclasses.replace(whole, repeated_streams=verdict.repeated_streams), True
    way_on = (
        f"{mention('audit_s')} gives it more time" if epoch_s else f"{mention('audit_epoch', True)} reads on"
    )
    coverage = _coverage(loader, verdict, way_on, is_whole=is_whole)
    _report(verdict, handles, loader.num_workers, coverage)
    handles.rewind()
    if together.error:
        raise together.error
    return first.array_bytes / max(first.samples, 1)


def _indices(loader: DataLoader[Any]) -> list[Any]:
    """What the loader's own sampler asks for first."""
    batches = loader.batch_sampler
    return list(
        itertools.islice(
            loader.sampler if batches is None else itertools.chain.from_iterable(batches), MOST_ROWS
        )
    )


def _compare(
    loader: DataLoader[Any], handles: Handles, plan: Plan
) -> tuple[Verdict, Reading, Reading] | None:
    handles.rewind()
    alone = read_alone(loader, plan)
    handles.rewind()
    if alone is None:
        return None
    (first, second), workers = alone, loader.num_workers
    rows = len(first.rows)
    plan = dataclasses.replace(
        plan,
        indices=plan.indices and plan.indices[:rows],
        seconds=plan.seconds * (2 + workers / 2 if first.is_complete else 1),
        batch_size=1 if first.samples <= _FEW_ROWS else _BATCH_SIZE,
        most_rows=rows * (workers + 1) + _FEW_ROWS if first.is_complete else max(rows, _FEW_ROWS * workers),
    )
    handles.rewind(watching=True)
    together = read(loader, workers, plan, handles.look)
    handles.look()
    if plan.indices is None:
        return verdicts.judge_stream(first, second, together), first, together
    verdict = verdicts.judge_indexed(first, second, together)
    if verdict.random_fields and workers > 1 and not (verdict.repeated_streams or together.error):
        # A generator that draws more for some samples than for others is in step only on the same samples.
        indices = itertools.islice(itertools.cycle(plan.indices), _TWIN_ROWS)
        twins = read(loader, 2, Plan([index for index in indices for _ in range(2)], plan.seconds))
        verdict.repeated_streams = verdicts.judge_twins(first, second, twins, verdict.random_fields)
    return verdict, first, together


def _coverage(loader: DataLoader[Any], verdict: Verdict, way_on: str, *, is_whole: bool) -> str:
    if is_whole:
        coverage = f"The audit covered all {plural(verdict.expected, 'row')}."
    elif isinstance(loader.dataset, IterableDataset):
        coverage = (
            f"The audit was partial: it covered the first {plural(verdict.expected, 'row')}, and cannot "
            f"see rows that are lost or repeated later ({way_on})."
        )
    else:
        rows = plural(verdict.expected, "row")
        coverage = f"The audit was partial: it covered the sampler's first {rows} ({way_on})."
    if verdict.by_count_alone:
        coverage += " No field tells the rows apart from one pass to the next, so they were only counted."
    reporting.note(coverage)
    reporting.details(audit_is_partial=not is_whole)
    return coverage


def _report(verdict: Verdict, handles: Handles, workers: int, coverage: str) -> None:
    missed = verdict.missed + verdict.altered
    reporting.audit(expected=verdict.expected, missed=missed, repeated=verdict.repeated, unit="rows")
    evidence = {
        "expected": verdict.expected,
        "missed": missed,
        "repeated": verdict.repeated,
        "workers": workers,
    }
    handles.report()
    if verdict.has_wrong_rows and not handles.shared:
        message, advice = _wrong_rows(verdict)
        reporting.finding(
            Cause.WRONG_DATA,
            f"With {plural(workers, 'worker')}, {message}, compared with a single process. {coverage}",
            evidence=evidence,
            advice=advice,
        )
    if verdict.repeated_streams:
        reporting.finding(
            Cause.WRONG_DATA,
            f"Workers draw the same random numbers from {' and '.join(verdict.repeated_streams)}, so the "
            "same random stream is repeated across workers.",
            evidence={"generators": verdict.repeated_streams, "workers": workers},
            advice="Seed the generator in each worker from get_worker_info().seed, in worker_init_fn or "
            "__iter__. Or draw from the global generators of torch, numpy or random, which the DataLoader "
            "seeds for each worker, and do not seed those again.",
        )


def _wrong_rows(verdict: Verdict) -> tuple[str, str]:
    if verdict.altered:
        return (
            f"{plural(verdict.altered, 'row')} held other data",
            "Make __getitem__ depend on its index alone. Each worker has its own copy of the dataset, and a "
            "connection or cursor that was opened before the workers started is shared by all of them.",
        )
    counts = {"repeated": verdict.repeated, "lost": verdict.missed}
    return (
        " and ".join(
            f"{plural(n, 'row')} {'was' if n == 1 else 'were'} {what}" for what, n in counts.items() if n
        ),
        "Every worker runs __iter__ on its own copy of the dataset. Give each its own part there, with "
        "info = get_worker_info() and items[info.id::info.num_workers], after any shuffle with one seed for "
        "all. For table files, Fullbore's ChunkedDataset does this.",
    )
