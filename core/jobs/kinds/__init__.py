"""One module for each kind of job, named after the kind, with one `JobSpec` tagged with that name."""
