"""The curves model: a penalised regression with one curve per feature and some pairs."""
