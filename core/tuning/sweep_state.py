"""Where a sweep stands after its trials so far. The supervisor and every reader of its file ask here."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from ..errors import mention
from ..machine.description import Machine
from ..runs.events import Sweep, TrialStarted
from ..runs.trial import Trial
from . import suspicions
from .observations import Candidate, candidate_of, observe, outlasts_its_count
from .outputs.verdict import Verdict, judge_outputs, output_of
from .plan import Plan


class SweepState:
    def __init__(self, trials: Sequence[Trial], sweep: Sweep, machine: Machine) -> None:
        trials = _without_first_kills(trials)
        ended = [trial for trial in trials if trial.status in ("finished", "failed")]
        # Only a user's command is doubted. Fullbore's own jobs audit themselves, and start afresh each time.
        self._doubted = ended if any(map(output_of, ended)) else []
        self._bar_ran_ahead = any(t.started.extended and outlasts_its_count(t) for t in ended)
        self.runs_whole = sweep.whole or self._bar_ran_ahead
        if self._bar_ran_ahead:
            trials = [trial for trial in trials if not trial.stopped_early]
        self.failure = suspicions.leftover_state(self._doubted)
        self.to_confirm = suspicions.repeat_to_confirm(self._doubted)
        self.output = Verdict() if self.failure else judge_outputs(trials)
        unit, observations = observe(trials)
        self.observations = [
            replace(seen, sound=False) if self.failure or seen.candidate in self.output.wrong else seen
            for seen in observations
        ]
        self.plan = Plan(self.observations, sweep, machine)
        self.curve = structs.replace(self.plan.curve, unit=unit)
        self._bar_is_in_doubt = not self.runs_whole and suspicions.bar_is_in_doubt(self._doubted, self.curve)
        self.count_ignored, self._ignored_note = False, None
        if self._doubted and not (self.failure or self._bar_is_in_doubt or self.output.wrong):
            self.count_ignored, self._ignored_note = suspicions.ignored_count(self._doubted, self.curve)
        # A program that ran alike with the fewest and the most workers will do so with those between.
        most = max(sweep.workers, default=machine.usable_cores)
        self._is_settled = self.count_ignored and not sweep.setting and self.curve.points[-1].workers >= most

    def next_trial(self) -> TrialStarted | None:
        """None when the sweep is complete."""
        if self.failure:
            return None
        candidate, extended = self.to_confirm, False
        if not candidate and self._bar_is_in_doubt and self._could_see_the_bar_end():
            candidate, extended = self.curve.sound_points()[0].candidate, True
        candidate = candidate or self._planned() or next(iter(self.output.repeats), None)
        return candidate and TrialStarted(
            workers=candidate.workers,
            value=candidate.value,
            extended=extended,
            expected_trials=max(
                self.plan.expected_trials(), len(self.observations) + len(self.output.repeats)
            ),
        )

    def notes(self, *, is_over: bool) -> list[str]:
        """What a reader should know before trusting the recommendation."""
        if self.failure or not self._doubted:
            return []
        notes = [self._ignored_note, suspicions.too_fast_note(self._doubted)]
        notes.append(suspicions.slow_first_note(self._doubted))
        if self.output.check != "same" and not self.output.wrong and is_over:
            notes.append(self.output.note)
        extended = [trial for trial in self._doubted if trial.started.extended]
        if self._bar_ran_ahead:
            notes.append("The program's progress bar ran ahead of its work, so trials were timed whole.")
        elif self._bar_is_in_doubt and all(trial.stopped_early for trial in extended):
            notes.append(
                "The progress bar moved as fast with any count. If it counts tasks as they are handed out, "
                f"and not as they finish, tune again with {mention('whole', True)}."
            )
        return [note for note in notes if note]

    def _planned(self) -> Candidate | None:
        if not self._is_settled:
            return self.plan.next_trial()
        ends = (self.curve.points[0], self.curve.points[-1])
        return next((point.candidate for point in ends if point.sound and len(point.speeds) < 2), None)

    def _could_see_the_bar_end(self) -> bool:
        if any(trial.started.extended for trial in self._doubted):
            return False
        trial = next(trial for trial in self._doubted if trial.stopped_early)
        totals = [span.total or 0 for span in trial.main_spans()]
        return max(totals, default=0) <= suspicions.EXTENDED_TRIAL_S * (trial.items_per_s() or 0)


def _without_first_kills(trials: Sequence[Trial]) -> list[Trial]:
    """One kill from outside says nothing of a count, which is tried again. A second counts against it."""
    killed = [t for t in trials if t.ended and t.ended.failure and t.ended.failure.cause == "killed"]
    first = {candidate_of(trial): trial for trial in reversed(killed)}
    return [trial for trial in trials if trial is not first.get(candidate_of(trial))]
