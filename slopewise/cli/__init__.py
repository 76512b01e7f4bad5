"""The commands: new, run, upgrade, compare and predict."""
