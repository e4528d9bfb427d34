"""The findings of one trial, the most important first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import structs

from ..runs.causes import NO_FAULT, Cause
from ..runs.events import Finding, Header
from ..runs.trial import Trial
from .activity import BUSY_ENOUGH, Activity
from .causes import RULES, rules_for
from .causes.scales import Scales
from .causes.start_up import StartUp
from .causes.unknown import Unknown
from .causes.wrong_data import audit_finding
from .intervals import Interval
from .rule import Rule, Symptom, Verdict
from .sentences import finding_of

_WORTH_TELLING = 0.15  # of the cores' time
# Reading stacks takes up to this much from a job that fills its cores, which shows in a short one.
_READING_CORE_S, _MOST_READING_SHARE = 0.5, 0.05
_BETTER_THAN_NOTHING = _WORTH_TELLING / 2  # when cores are idle and no cause reaches that
_MOST_MINOR = 3


def diagnose_trial(trial: Trial, header: Header) -> list[Finding]:
    activity = Activity(trial, header.machine)
    symptoms = symptoms_of(activity)
    if (
        not symptoms
        and trial.status != "failed"
        and (trial.status == "finished" or not activity.is_too_short)
    ):
        symptoms = [Scales(activity).of_trial() or Unknown(activity).of_trial()]
    return merged(reported_by(trial), [finding_of(symptom, header.spec) for symptom in symptoms])


def symptoms_of(activity: Activity) -> list[Symptom]:
    """What is wrong with a trial, the heaviest first. Of one that failed, only what could have killed it."""
    rules = rules_for(activity)
    dangers = [symptom for rule in rules for symptom in rule.dangers()]
    if activity.trial.status == "failed":
        return dangers
    if activity.is_too_short:
        return dangers + list(StartUp(activity).while_busy())
    seen = [*idle_symptoms(activity, rules), *(symptom for rule in rules for symptom in rule.while_busy())]
    seen.sort(key=lambda symptom: -symptom.weight)
    is_busy = activity.busy_cores >= BUSY_ENOUGH * activity.cores
    reading = is_busy * min(_MOST_READING_SHARE, _READING_CORE_S / (activity.cores * activity.duration_s))
    heavy = [s for s in seen if s.weight >= _WORTH_TELLING + reading * s.left_cores_idle]
    if not (heavy or is_busy):
        heavy = [symptom for symptom in seen[:_MOST_MINOR] if symptom.weight >= _BETTER_THAN_NOTHING]
    return distinct(dangers + heavy)


def idle_symptoms(activity: Activity, rules: Sequence[Rule]) -> list[Symptom]:
    """Every cause of idle time, weighted by the share of the cores that it left idle."""
    lost_s: dict[Rule, dict[Verdict, float]] = defaultdict(lambda: defaultdict(float))
    seen: dict[Rule, list[Interval]] = defaultdict(list)
    for interval in activity.idle:
        idle_cores = activity.idle_cores(interval)
        for rule in rules:
            if idle_cores and (verdict := rule.explain_idle(interval)):
                claimed = rule.claimed_cores(interval, idle_cores)
                lost_s[rule][verdict] += claimed * interval.weight_s
                seen[rule].append(interval)
                idle_cores -= claimed
    symptoms = []
    for rule, lost in lost_s.items():
        share = sum(lost.values()) / (activity.cores * activity.duration_s)
        verdict = max(lost, key=lost.__getitem__)
        symptoms.append(Symptom(rule, verdict, share, seen[rule], saved_share=share, left_cores_idle=True))
    return symptoms


def distinct(symptoms: Iterable[Symptom]) -> list[Symptom]:
    """The first symptom of each cause, without those that another cause explains."""
    first: dict[Cause, Symptom] = {}
    for symptom in symptoms:
        first.setdefault(symptom.cause, symptom)
    explained = {cause for symptom in first.values() for cause in symptom.verdict.explains}
    return [symptom for cause, symptom in first.items() if cause not in explained]


def reported_by(trial: Trial) -> list[Finding]:
    """What the job said of itself, with a finding for an audit that it left unexplained."""
    own = list(trial.findings)
    if trial.audit and not trial.audit.is_exact and all(found.cause != Cause.WRONG_DATA for found in own):
        own.append(audit_finding(trial.audit, trial.workers or 0))
    spans = trial.main_spans() or trial.spans
    when = {"start_s": spans[0].start_s, "end_s": spans[-1].end_s} if spans else {}
    return [structs.replace(found, trial=trial.started.trial, **when) for found in own]


def merged(reported: list[Finding], diagnosed: list[Finding]) -> list[Finding]:
    """Wrong data, then faults, then a clean bill. The job's own word goes before a diagnosis."""
    known = {found.cause for found in reported}
    if Cause.SCALES in known:
        known |= {rule.cause for rule in RULES if rule.can_be_meant}
    if reported:
        known |= NO_FAULT | {Cause.START_UP}
    findings = reported + [found for found in diagnosed if found.cause not in known]
    return sorted(findings, key=lambda found: (found.cause != Cause.WRONG_DATA, found.cause in NO_FAULT))
