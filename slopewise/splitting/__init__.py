"""Which side each row falls on, and what the training rows say about each column."""
