"""Bring a new release's changes into a project's lists of lines, and into its params.yaml."""

import re
from typing import Any

from ..core.params import SECTIONS, param_line, parse_params
from ..core.yaml12 import compose_yaml


def merge_lines(old: str, user: str, new: str) -> str:
    """`new`, less the lines that the user took out of `old`, and then the lines that they added."""
    was, has, comes = ([line.rstrip() for line in text.splitlines()] for text in (old, user, new))
    ours = [line for line in comes if not line or line in has or line not in was]
    theirs = [line for line in user.splitlines() if line.rstrip() not in {"", *was, *comes}]
    return "".join(f"{line}\n" for line in ours + theirs)


def _package(requirement: str) -> str | None:
    found = re.match(r"\w[\w.-]*", requirement)
    return re.sub(r"[_.-]+", "-", found[0]).lower() if found else None


def merge_requirements(old: str, user: str, new: str) -> tuple[str, list[str]]:
    """pip takes one version of a package, so the user's line stands. Also returns such packages."""
    ours = {line.rstrip() for line in (*old.splitlines(), *new.splitlines())}
    theirs = {_package(line) for line in user.splitlines() if line.rstrip() not in ours}
    shared = sorted(filter(None, theirs & set(map(_package, new.splitlines()))))
    kept = [line for line in new.splitlines() if _package(line) not in shared]
    return merge_lines(old, user, "\n".join(kept)), shared


def _comments(text: str) -> dict[tuple[str, str], str]:
    """Beside each key of a release's own params.yaml, whose values hold no #."""
    lines = text.splitlines()
    return {
        (section.value, key.value): lines[key.start_mark.line].partition("  # ")[2]
        for section, keys in compose_yaml(text, "params.yaml").value
        for key, _ in keys.value
    }


def _add_to_section(lines: list[str], section: str, keys: Any, end: int) -> None:
    """`end` is the first line of the next section."""
    while lines[end - 1].startswith("#") or not lines[end - 1].strip():
        end -= 1
    has = [key.value for key, _ in keys.value]
    indent = " " * (keys.value[0][0].start_mark.column if has else 2)
    lines[end:end] = [indent + param_line(section, k) for k in SECTIONS[section] if k not in has]


def merge_params(old: str, user: str) -> str:
    """Add the params that `user` lacks, and renew the comments that are still those of `old`."""
    root, lines, comments = compose_yaml(user, "params.yaml"), user.split("\n"), _comments(old)
    # `{a: 1}` leaves no room for comments, and every new key is optional.
    if not getattr(root, "value", None) or root.flow_style:
        return user
    ends = [name.start_mark.line for name, _ in root.value[1:]] + [len(lines)]
    for (name, keys), end in reversed(list(zip(root.value, ends, strict=True))):
        if keys.id != "mapping" or keys.flow_style:
            continue
        for key, _ in keys.value:
            line, was = lines[key.start_mark.line], comments.get((name.value, key.value))
            if was and line.endswith(f"  # {was}"):
                comment = SECTIONS[name.value][key.value].metadata["comment"] or was
                lines[key.start_mark.line] = line.removesuffix(was) + comment
        _add_to_section(lines, name.value, keys, end)
    merged = "\n".join(lines).rstrip("\n") + "\n"
    for section in (s for s in SECTIONS if s not in [name.value for name, _ in root.value]):
        merged += f"{section}:\n"
        merged += "".join(f"  {param_line(section, key)}\n" for key in SECTIONS[section])
    # An added key would overrule one that `<<` brings in.
    return merged if parse_params(merged) == parse_params(user) else user
