"""Faults that the user can mend, and how they reach the terminal."""

import io
import sys
from collections.abc import Callable

from .text import printable


class UserError(ValueError):
    """Says what was found, what was expected and what to do. Shown with no traceback."""


def exit_code(action: Callable[[], None]) -> int:
    """Run `action`: 0 when it ends, 1 after a fault that the user can mend, 130 after Ctrl-C."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        action()
    except (UserError, OSError) as error:
        print(f"slopewise: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("slopewise: interrupted. Run it again to go on.", file=sys.stderr)
        return 130
    return 0
