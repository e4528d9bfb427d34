"""The cores are busy, but each item takes more CPU time than it does with fewer workers."""

from collections.abc import Iterable, Sequence

from ...runs.causes import Cause
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

FOR_MEMORY = Verdict(
    "The cores are busy, but each item takes {cpu_per_item_ratio:times} the CPU time that it does with "
    "{fewest_workers:workers}{at}.",
    "The workers likely compete for memory or cache: work on smaller blocks, and share no written data.",
)
SLOWER_CORES = Verdict(
    "Past the first {machine.full_speed_cores:cores} the workers run on {machine.slower_cores_name}, so each "
    "item takes {cpu_per_item_ratio:times} the CPU time.",
    "That is the machine and not the job: expect little from those cores.",
)


class Contention(Rule):
    cause = Cause.CONTENTION

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        is_disturbed = any(symptom.cause == Cause.NOISE for symptom in symptoms)
        is_mostly_start_up = (
            self.activity.is_too_short and self.activity.start_up_s > self.activity.duration_s
        )
        if scaling.falls_short and scaling.items_cost_more and not (is_disturbed or is_mostly_start_up):
            machine = self.activity.machine
            on_slower_cores = machine.full_speed_cores < scaling.focus.workers <= machine.usable_cores
            wasted = scaling.busy_share * (1 - 1 / (scaling.cpu_ratio or 1))
            yield Symptom(
                self, SLOWER_CORES if on_slower_cores else FOR_MEMORY, wasted, self.activity.intervals
            )
