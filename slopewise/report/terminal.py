"""The short summary that ends a run."""

from ..study import Study


def summarise(study: Study) -> str:
    return "\n".join(f"{found.kind}: {found.text}" for found in study.findings)
