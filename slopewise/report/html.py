"""The page's templates, in which every value is escaped."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..core.text import counted, listed, printable
from ..study import Study
from .conclusion import conclude
from .formats import TO_PASTE, cell, p_value, score, score_keys, setting

TEMPLATES = Path(__file__).with_name("templates")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    for filter_ in (cell, counted, listed, p_value, score, setting):
        environment.filters[filter_.__name__] = filter_
    environment.filters["around_code"] = TO_PASTE.split
    return environment


def render(template: str, study: Study, **values: object) -> str:
    page = _environment().get_template(template)
    return page.render(study=study, conclusion=conclude(study), **vars(study), **values)


def render_conclusion(study: Study) -> str:
    """For a notebook, whose own style it takes."""
    return render("notebook.html", study, keys=score_keys(study, brief=True), anchors={})
