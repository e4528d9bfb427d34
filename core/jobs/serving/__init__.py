"""The `load` job: `fleet` starts and measures processes, each a `server` that uses one of the `methods`."""
