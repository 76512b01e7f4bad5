"""The only code that knows a project's folder: its paths, params, stage files and git history."""
