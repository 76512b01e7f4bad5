"""Set a stage's process up. Each stage imports this first, so that it acts before NumPy loads."""

import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from slopewise.core.errors import exit_code

# BLAS results change with its thread count; the parts of a table run in parallel instead.
for _library in ("OPENBLAS_NUM", "MKL_NUM", "OMP_NUM", "VECLIB_MAXIMUM"):
    os.environ[f"{_library}_THREADS"] = "1"
# Imports make many objects and no garbage.
gc.set_threshold(100_000)


class _NoPandas:
    """Arrow imports pandas if it can, which takes longer than most stages' work."""

    def find_spec(self, fullname: str, path: object, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError("Stages run without pandas.", name=fullname)


def run(main: Callable[[], None]) -> NoReturn:
    sys.meta_path.insert(0, _NoPandas())
    code = exit_code(main)
    gc.freeze()
    sys.exit(code)
