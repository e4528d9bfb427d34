"""The job fills several cores with one worker, so more workers have little to add."""

from collections.abc import Iterable, Sequence

from ...runs.causes import Cause
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

_CORES_PER_WORKER = 1.4
_OF_THE_CORES = 0.4  # that the most workers could fill

OWN_THREADS = Verdict(
    "With {fewest_workers:workers} the job already keeps {busy_cores:of_cores} busy{at}, so more add little.",
    "A library runs threads of its own, or the program ignores the count. Keep the fewest workers, or give "
    "BLAS and OpenMP one thread in each and tune again.",
    None,
    explains=(Cause.CONTENTION, Cause.OVERSUBSCRIBED, Cause.OVERHEAD, Cause.SPINNING, Cause.START_UP),
)


class AlreadyParallel(Rule):
    cause = Cause.ALREADY_PARALLEL

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        fewest = scaling.of_fewest
        needed = max(_CORES_PER_WORKER * max(1, scaling.fewest.workers), _OF_THE_CORES * self.activity.cores)
        if scaling.falls_short and fewest.busy_cores >= needed and not fewest.is_too_short:
            yield Symptom(AlreadyParallel(fewest), OWN_THREADS, 1, fewest.intervals)
