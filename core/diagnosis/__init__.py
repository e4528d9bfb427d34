"""Why a job does not go faster, from its recorded measurements alone.

`intervals` cuts a trial into short stretches, `activity` holds what several rules ask of them, and `scaling`
compares two counts of a sweep. `causes` has one `rule` for each cause. `trial_findings` and `sweep_findings`
ask every rule and rank the answers. Only the advice may look at the job's kind or options.
"""
