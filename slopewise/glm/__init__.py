"""The straight-line model of each family but the Gaussian, whose own is least squares."""
