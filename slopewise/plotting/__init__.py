"""Figures of a study, by matplotlib. Each function draws a result on the `ax` that it is given."""
