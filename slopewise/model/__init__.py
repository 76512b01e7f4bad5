"""One kind of model: features, a recipe, weights and a target transform."""
