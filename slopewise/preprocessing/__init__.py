"""From typed columns to features, and from features to the terms of a design."""
