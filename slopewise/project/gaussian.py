"""train-glm has nothing to fit in the Gaussian family, so it should not wait for NumPy to load."""

import json
from pathlib import Path

from . import paths

# What Project.save writes of glm.summary.GAUSSIAN.
_WRITTEN = {
    paths.FITS: {"status": "same-as-ols", "models": [], "folds": []},
    paths.NOTES: {"findings": []},
}


def skip_glm_if_gaussian(root: Path) -> bool:
    """Whether it did. If so, the stage's files are written."""
    if not (file := root / paths.DATASET).exists():
        return False
    if json.loads(file.read_bytes())["preprocessor"]["target"]["family_name"] != "gaussian":
        return False
    for folder, content in _WRITTEN.items():
        (root / folder).mkdir(exist_ok=True)
        (root / folder / "glm.json").write_bytes(json.dumps(content).encode() + b"\n")
    return True
