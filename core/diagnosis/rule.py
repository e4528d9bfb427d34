"""What the rule for a cause may do, and what it answers with."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ..runs.causes import Cause
from ..runs.charges import Charge
from .activity import Activity
from .intervals import Interval, charges_of
from .scaling import Scaling

_LEAST_GAIN = 1.1
_MOST_SAVED = 0.99  # the samples cannot tell a share above this from the whole

SHARE_OF_TIME = "It costs {share:.0%} of the cores' time."
SHARE_OF_WAITING = "Threads spend {share:.0%} of their time waiting for a core."


@dataclass(frozen=True)
class Verdict:
    """One form of a cause, in words. Braces name evidence, in the formats that `sentences` lists.

    `{at}` is the costliest place, as in ", in score() at job.py:41", or nothing if none is known.
    """

    message: str
    advice: str
    cost: str | None = SHARE_OF_TIME
    # Causes whose signs this one brings about, and which are not reported beside it.
    explains: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class Symptom:
    """A cause that was seen. `weight` is the share of the cores' time that it cost or touched."""

    rule: "Rule"
    verdict: Verdict
    weight: float
    intervals: Sequence[Interval]
    evidence: dict[str, Any] = field(default_factory=dict)
    saved_share: float | None = None  # of the trial's working time: the most that a cure could save
    left_cores_idle: bool = False  # then its places are ranked by idle time, and otherwise by CPU time

    @property
    def cause(self) -> Cause:
        return self.rule.cause


class Rule:
    """The tests for one cause, on one trial. A subclass overrides those that apply to it."""

    cause: ClassVar[Cause]
    name: ClassVar[str] = ""  # as in "the GIL is gone", if "the" before the cause would not do
    # Settings of the built-in jobs that are known to have this fault: the name, its faulty values, the cure.
    cures: ClassVar[tuple[tuple[str, tuple[str, ...], str], ...]] = ()
    matters_if_it_scales: ClassVar[bool] = True  # whether it is told of a sweep whose workers pay off
    # Whether a job that reports `scales` of itself, as under a simulated training step, means to idle so.
    can_be_meant: ClassVar[bool] = False

    def __init__(self, activity: Activity) -> None:
        self.activity = activity

    def explain_idle(self, interval: Interval) -> Verdict | None:
        """The verdict on an interval's idle cores, if they are this cause's."""
        return None

    def claimed_cores(self, interval: Interval, idle_cores: float) -> float:
        """How many of them are this cause's. The rest are offered to the later causes."""
        return idle_cores

    def while_busy(self) -> Iterable[Symptom]:
        """What weighs on the trial whether or not its cores are idle."""
        return ()

    def dangers(self) -> Iterable[Symptom]:
        """What ended the job, or could. Also asked of short and failed trials, and reported first."""
        return ()

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        """What only a comparison of counts can show, given what has been found so far."""
        return ()

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        """The evidence that is particular to this cause."""
        return {}

    def guilty(self, symptom: Symptom) -> list[Charge]:
        """The charges that say where it happens."""
        return charges_of(symptom.intervals)

    def gain(self, symptom: Symptom) -> float | None:
        """Of the whole run, start-up included. A sweep's shortfall serves where the samples give no bound."""
        activity, saved, evidence = self.activity, symptom.saved_share, symptom.evidence
        if saved is None and evidence.get("ideal_speed_up", 0) > 1:
            saved = 1 - evidence["speed_up"] / evidence["ideal_speed_up"]
        if not (saved and activity.duration_s):
            return None
        return gain_of(saved * activity.work_share)

    def action(self, symptom: Symptom, spec: Mapping[str, Any]) -> dict[str, Any] | None:
        """The changes to the spec that would cure it."""
        return next(({name: cure} for name, faulty, cure in self.cures if spec.get(name) in faulty), None)


def gain_of(saved_share: float) -> float | None:
    """The speed-up from saving a share of the time, if it is worth a mention."""
    gain = 1 / (1 - min(_MOST_SAVED, saved_share))
    return round(gain, 2) if gain >= _LEAST_GAIN else None
