"""Set a stage's process up. Each stage imports this first, so that it acts before NumPy loads."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from slopewise.core.errors import exit_code

if TYPE_CHECKING:
    from slopewise.project.project import Project

# BLAS results change with its thread count; the parts of a table run in parallel instead.
for _library in ("OPENBLAS_NUM", "MKL_NUM", "OMP_NUM", "VECLIB_MAXIMUM"):
    os.environ[f"{_library}_THREADS"] = "1"
# pydantic would search every installed package for plugins.
os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
# Imports make many objects and no garbage.
gc.set_threshold(100_000)
# Once it has freed a block this large, glibc reuses smaller ones. Until then it hands each large
# array back to the system, and pays for every page of the next one.
bytes(16 << 20)


def _interrupted_quietly(kind: type[BaseException], *details: Any) -> None:
    """Ctrl-C may come while a stage is still importing, before `run` can catch it."""
    if not issubclass(kind, KeyboardInterrupt):
        sys.__excepthook__(kind, *details)


sys.excepthook = _interrupted_quietly


def run(main: Callable[["Project"], None], skip: Callable[[Path], bool] | None = None) -> NoReturn:
    """`skip` comes first, and tells whether it has done all that there is to do."""

    def stage() -> None:
        if not (skip and skip(Path())):
            from slopewise.project.project import Project

            main(Project())

    code = exit_code(stage)
    gc.freeze()
    sys.exit(code)
