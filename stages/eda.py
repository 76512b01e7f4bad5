"""Explore the table: python -m stages.eda."""

from .boot import run  # isort: skip

from slopewise.charts.figures import save_figures
from slopewise.core.files import write_notes
from slopewise.core.params import load_params
from slopewise.core.parts import list_parts
from slopewise.core.schema import load_schema
from slopewise.eda.explore import explore
from slopewise.eda.profile import describe, profile_table
from slopewise.eda.traps import time_order
from slopewise.preprocessing.choice import choose
from slopewise.project import paths


def main() -> None:
    params, schema = load_params(), load_schema(paths.SCHEMA)
    choice = choose(schema, params.features, params.split.group)
    profile = profile_table(list_parts(paths.TABLE), schema)
    findings, figures = explore(profile, choice, schema.target)

    write_notes(
        "eda",
        findings + time_order(profile, schema, params.split),
        target=schema.target,
        columns=describe(profile, schema),
        sampled_rows=len(profile.numbers(schema.target)),
        figures=save_figures("eda", figures),
    )


if __name__ == "__main__":
    run(main)
