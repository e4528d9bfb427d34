"""What stands around the views, and ties them to runs: bars, keys, drops, looks, and closing."""
