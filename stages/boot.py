"""Set a stage's process up. Each stage imports this first, so that it acts before NumPy loads."""

import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from .lib.core.errors import exit_code

# BLAS results change with its thread count; the parts of a table run in parallel instead.
for _library in ("OPENBLAS_NUM", "MKL_NUM", "OMP_NUM", "VECLIB_MAXIMUM"):
    os.environ[f"{_library}_THREADS"] = "1"
# Arrow imports pandas if it can, which takes longer than most stages' work. No stage uses it.
sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
# Imports make many objects and no garbage.
gc.set_threshold(100_000)


def run(main: Callable[[], None]) -> NoReturn:
    code = exit_code(main)
    gc.freeze()
    sys.exit(code)
