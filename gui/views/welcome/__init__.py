"""The first screen: what this machine is doing now, ways to start a job, and the demos."""
