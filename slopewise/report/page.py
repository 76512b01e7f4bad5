"""reports/index.html: one file, with no script and nothing to fetch."""

import json
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..core.findings import Finding
from ..core.text import listed, printable
from .conclusion import Conclusion
from .formats import cell, p_value, score
from .notes import Notes, data_hash, load_figures, params_used


def render_page(notes: Notes, findings: list[Finding], conclusion: Conclusion) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(cell=cell, score=score, p_value=p_value, listed=listed, shown=_shown)
    return environment.get_template("page.html").render(
        **notes,
        svg=load_figures(notes),
        findings=findings,
        conclusion=conclusion,
        params=params_used(notes),
        data_hash=data_hash(),
    )


def _shown(setting: object) -> str:
    return json.dumps(setting, ensure_ascii=False).strip('"')
