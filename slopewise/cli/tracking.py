"""Have DVC keep every version of the user's table, which git ignores."""

from pathlib import Path

from ..core.errors import UserError
from ..core.params import load_params
from ..project import paths
from ..project.git import git
from ..project.paths import RAW
from .running import dvc_project


def track_table(root: Path) -> list[str]:
    """Unless git or DVC holds it already, or it lies outside the project. Says what it did."""
    root = root.resolve()
    table = (root / load_params(root / paths.PARAMS).data.path).resolve()
    if not table.is_relative_to(root):
        return []
    path = (RAW if table.is_relative_to(root / RAW) else table.relative_to(root)).as_posix()
    if git(root, "--literal-pathspecs", "ls-files", "--", path).stdout:
        return []
    try:
        with dvc_project(root) as repo:
            outs = [Path(out.fs_path) for out in repo.index.outs]
            if any(table.is_relative_to(out) or out.is_relative_to(table) for out in outs):
                return []
            if not table.exists():
                return [f"The table is not here. Where it is, run `dvc add {path}`."]
            # `dvc checkout` deletes what DVC has linked, on a commit that does not track it.
            repo.add(path, relink=False)
    except UserError as error:
        return [f"The table is not tracked, as `dvc add {path}` failed. {error}"]
    return [f"DVC now tracks {path}: each commit records which table it used."]
