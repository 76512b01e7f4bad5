"""Score the models, choose one, and explain where it goes wrong."""
