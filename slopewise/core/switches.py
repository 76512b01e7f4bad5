"""Defaults that an idle stage needs, apart from params.py, whose import takes longer than it."""

CURVES_ENABLED, BLEND_ENABLED = True, False
