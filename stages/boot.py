"""Set a stage's process up. Each stage imports this first, so that it acts before NumPy loads."""

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from slopewise.core.errors import exit_code

if TYPE_CHECKING:
    from slopewise.project.project import Project

# BLAS results change with its thread count; the parts of a table run in parallel instead.
for _library in ("OPENBLAS_NUM", "MKL_NUM", "OMP_NUM", "VECLIB_MAXIMUM"):
    os.environ[f"{_library}_THREADS"] = "1"
# Imports make many objects and no garbage.
gc.set_threshold(100_000)


def _interrupted_quietly(kind: type[BaseException], *details: Any) -> None:
    """Ctrl-C may come while a stage is still importing, before `run` can catch it."""
    if not issubclass(kind, KeyboardInterrupt):
        sys.__excepthook__(kind, *details)


sys.excepthook = _interrupted_quietly


def run(main: Callable[["Project"], None]) -> NoReturn:
    from slopewise.project.project import Project

    code = exit_code(lambda: main(Project()))
    gc.freeze()
    sys.exit(code)
