"""One short script per stage: load, call, save. The logic is in `slopewise`."""
