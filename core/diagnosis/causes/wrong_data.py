"""The job's result is wrong. Jobs mostly report this themselves."""

from msgspec import structs

from ... import units
from ...runs.causes import Cause
from ...runs.events import Audit, Finding
from ..rule import Rule


class WrongData(Rule):
    cause = Cause.WRONG_DATA


def audit_finding(audit: Audit, workers: int) -> Finding:
    return Finding(
        cause=Cause.WRONG_DATA.value,
        message=(
            f"With {units.plural(workers, 'worker')}, {audit.missed:,} of {audit.expected:,} {audit.unit} "
            f"were missed and {audit.repeated:,} repeated."
        ),
        evidence={**structs.asdict(audit), "workers": workers},
        advice="Do not rely on this run's output.",
        cost="The result is wrong.",
    )
