"""The linear models: gradient descent, exact least squares and the penalised sweep."""
