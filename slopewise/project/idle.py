"""A stage with nothing to fit writes its files at once, without waiting for NumPy to load."""

import json
from pathlib import Path

from ..core.switches import BLEND_ENABLED, CURVES_ENABLED
from . import paths


def _leave(root: Path, stage: str, status: str) -> None:
    """What Project.save writes of a learner that has no model."""
    for folder, content in ((paths.FITS, {"status": status}), (paths.NOTES, {"findings": []})):
        (root / folder).mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, separators=(",", ":"))
        (root / folder / f"{stage}.json").write_bytes(text.encode() + b"\n")


def _switched_off(root: Path, key: str, default: bool) -> bool:
    """Anything but a plain `false` is left to the full reading of the params."""
    from ..core.yaml12 import read_yaml

    params = read_yaml((root / paths.PARAMS).read_bytes(), "params.yaml")
    curves = params.get("curves") if isinstance(params, dict) else None
    return isinstance(curves, dict) and curves.get(key, default) is False


def skip_glm(root: Path) -> bool:
    """Each of these tells whether its stage is idle. If so, the stage's files are written."""
    target = json.loads((root / paths.DATASET).read_bytes())["preprocessor"]["target"]
    if idle := bool(target["family_name"] == "gaussian"):
        _leave(root, "glm", "same-as-ols")
    return idle


def skip_curves(root: Path) -> bool:
    if idle := _switched_off(root, "enabled", CURVES_ENABLED):
        _leave(root, "curves", "disabled")
    return idle


def skip_blend(root: Path) -> bool:
    if idle := _switched_off(root, "blend", BLEND_ENABLED):
        _leave(root, "blend", "disabled")
    return idle
