"""The left rail: a form for each kind of job, made from its spec."""
