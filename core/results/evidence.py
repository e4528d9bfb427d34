"""A finding's measurements, as sentences."""

import string

from ..runs.events import Finding
from .wording import describe_fact

# Each is said if the finding has all of its values, and none of those has been said yet. A value that no
# sentence here has, such as one of a job's own, gets a plain sentence from its name.
_SENTENCES = (
    "Over {seen_for_s}, the job kept {busy_cores} of the cores busy on average.",
    "The job kept {busy_cores} of the cores busy on average.",
    "This was seen for {seen_for_s}.",
    "Going from {fewest_workers} to {workers} workers gave {speed_up} times the speed, of a possible"
    " {ideal_speed_up}.",
    "Each item then took {cpu_per_item_ratio} times the CPU time.",
    "Its threads were put to sleep and woken at a rate of {switches_per_s}.",
    "The GIL was held for {gil_held_share} of the time.",
    "Starting up took {start_up_s}.",
    "Packing and unpacking data took {transfer_share} of the CPU time.",
    "Handing out tasks took {scheduling_share} of the CPU time.",
    "Of the CPU time, {idiom_share} went to {idiom}.",
    "Its stacks show {idiom}.",
    "Forked workers copied {copied_bytes}.",
    "On average, {runnable_threads} threads were running or waiting for a core.",
    "The busiest thread worked for {producer_share} of the time.",
    "Other programs ({programs}) kept {other_cores} of the cores busy.",
    "Other programs kept {other_cores} of the cores busy.",
    "It read and wrote the disk at {disk_bytes_per_s}.",
    "It had to fetch pages from the disk at a rate of {major_faults_per_s}.",
    "Its memory reached {peak_memory_bytes}, and the limit is {limit_bytes}.",
    "Shared memory was {shm_used_share} full.",
    "Its quota is {quota_cores} cores, and it was held back for {throttled_s}.",
    "Trials of one count differed by {noise_share}.",
    "Of {expected} {unit}, {missed} were missed and {repeated} were repeated.",
    "Of {expected} expected, {missed} were missed and {repeated} were repeated.",
    "The number of workers was {workers}.",
)


def describe_evidence(finding: Finding) -> str:
    left = {
        name: describe_fact(name, value)
        for name, value in finding.evidence.items()
        if value not in (None, [])
    }
    said = []
    for sentence in _SENTENCES:
        names = {name for _, name, _, _ in string.Formatter().parse(sentence) if name}
        if names <= left.keys():
            said.append(sentence.format_map({name: left.pop(name)[1] for name in names}))
    rest = [
        f"{label[:1].lower() + label[1:] if label[1:2].islower() else label} {text}"
        for label, text in left.values()
    ]
    if rest:
        listed = " and ".join(filter(None, (", ".join(rest[:-1]), rest[-1])))
        said.append(f"It {'also ' * bool(said)}showed {listed}.")
    return " ".join(said)
