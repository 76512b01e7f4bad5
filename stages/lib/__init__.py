"""The logic behind the stages, in sub-packages whose imports point one way."""
