"""Why a job does not go faster, from its recorded measurements alone.

`moments` turns samples into intervals. `idle_time` gives each interval's idle cores a cause, and `pressure`
finds what weighs on busy ones. `trial_findings` and `sweep_findings` rank the results, and `explanations`
puts them into words. Only the advice may look at the job's kind or options. May import `tuning` and `runs`.
"""
