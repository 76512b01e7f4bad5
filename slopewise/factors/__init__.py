"""Triangular factors: all that a linear fit needs to know about any number of rows."""
