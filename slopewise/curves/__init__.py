"""The curves model: a generalised additive model (GAM) with some pairs of features.

    link(mu) = offset + base + Σ f_j(x_j) + Σ f_jk(x_j, x_k)

Each f_j is a linear spline or an effect per level, and each f_jk a tensor product. They minimise

    Σ_rows sample_weight × loss(y, mu) / dispersion  +  Σ_columns coef² / prior variance

by penalised IRLS. The prior variances, which set the smoothing, maximise the marginal likelihood.
"""
