"""Rows that belong together, such as a patient's, and how a model does on a new subject."""
