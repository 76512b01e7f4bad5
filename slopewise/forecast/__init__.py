"""Series in time: trends that continue, seasons that repeat, and the error of a forecast.

    link(mu) = offset + mean + trend(t) + Σ season(t) + Σ f_j(x_j)

The trend and the seasons are grids u with Gaussian priors. For a working response z they minimise

    Σ_rows w (z - fit)² / noise  +  Σ_grids u' C⁻¹ u

and the variances in each covariance C maximise the restricted likelihood. `curves` fits each f_j.
"""
