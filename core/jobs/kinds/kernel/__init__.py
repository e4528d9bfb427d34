"""The `kernel` job: a numba loop under each way of sharing out its items."""

import os
from pathlib import Path
from typing import Annotated, Literal

from ....errors import FullboreError
from ...factory import check_factory
from ...options import option
from ...spec import JobSpec

_DEFAULT_ITEMS = 400_000


class KernelJob(JobSpec, frozen=True, kw_only=True, tag="kernel"):
    """Run a numba loop whose items vary in cost.

    The loop is a built-in one, or your own: FACTORY is a function in FILE.py that returns (kernel, arrays),
    and the job computes kernel(a[i], b[i], ...) for each item.
    """

    title = "Numba loop"
    # The first seconds of an uneven loop say nothing about the rest, nor about who runs out of work.
    has_steady_rate = False

    factory: Annotated[
        str | None,
        option(
            "A function that returns (kernel, arrays).",
            positional=True,
            metavar="FILE.py:FACTORY",
            unset="the built-in kernel",
            label="Script and function",
        ),
    ] = None
    schedule: Annotated[
        Literal["dynamic", "guided", "prange", "split"],
        option(
            "How items are shared out. prange and split give each worker one fixed range.",
            main=True,
            is_mode=True,
            words={
                "dynamic": "Dynamic",
                "guided": "Guided",
                "prange": "numba's prange",
                "split": "Even split",
            },
        ),
    ] = "dynamic"
    costs: Annotated[
        Literal["clustered", "sorted", "random"],
        option(
            "Where the built-in kernel's slow items lie.",
            main=True,
            label="Slow items",
            words={"clustered": "Clustered", "sorted": "Sorted", "random": "Random"},
        ),
    ] = "clustered"
    items: Annotated[int, option("How many items the built-in kernel has.", at_least=1, at_most=10**8)] = (
        _DEFAULT_ITEMS
    )

    def check(self) -> None:
        if self.factory is None:
            return
        check_factory(self.factory)
        for field, is_set in (("costs", self.costs != "clustered"), ("items", self.items != _DEFAULT_ITEMS)):
            if is_set:
                raise FullboreError(
                    f"The option {field} is for the built-in kernel: a factory brings its own items.",
                    field=field,
                )

    def execute(self, *, workers: int, scratch: Path) -> None:
        if self.schedule == "prange":
            os.environ["NUMBA_NUM_THREADS"] = str(workers)  # read when numba is imported
        from .workloads import built_in, from_factory, run_loop

        workload = built_in(self.costs, self.items) if self.factory is None else from_factory(self.factory)
        run_loop(workload, self.schedule, workers)
