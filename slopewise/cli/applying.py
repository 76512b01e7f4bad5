"""Change a project's files, all of them or none."""

import contextlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import mkdtemp

# Each path's new content, or None to remove it.
Changes = dict[str, bytes | None]


@contextlib.contextmanager
def applied(root: Path, changes: Changes) -> Iterator[None]:
    """Make the changes, and undo them if that or the block fails."""
    (root / ".dvc/tmp").mkdir(parents=True, exist_ok=True)
    held = Path(mkdtemp(dir=root / ".dvc/tmp"))
    touched = []
    try:
        for index, (path, content) in enumerate(changes.items()):
            place, former, draft = root / path, held / str(index), held / "draft"
            if content is None:
                touched.append((place, former, True))
                place.rename(former)
                continue
            # Replaced in one step, so that a killed upgrade leaves no file absent or cut short.
            if existed := place.exists():
                shutil.copy2(place, former)
            draft.write_bytes(content)
            place.parent.mkdir(parents=True, exist_ok=True)
            touched.append((place, former, existed))
            draft.replace(place)
        yield
    except BaseException:
        for place, former, existed in reversed(touched):
            if former.exists():
                former.replace(place)
            elif not existed:
                place.unlink(missing_ok=True)
        shutil.rmtree(held)
        raise
    else:
        shutil.rmtree(held)
    finally:
        prune(root, changes)


def prune(root: Path, touched: Iterable[str]) -> None:
    """Remove the folders that were emptied: Python would still import one."""
    folders = {root / folder for path in touched for folder in Path(path).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        if folder.is_dir() and {inside.name for inside in folder.iterdir()} <= {"__pycache__"}:
            shutil.rmtree(folder)
