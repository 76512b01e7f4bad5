"""Explore the table: python -m stages.eda."""

from .boot import run
from .lib.charts.figures import save_figures
from .lib.core import paths
from .lib.core.files import write_notes
from .lib.core.params import load_params
from .lib.core.parts import list_parts
from .lib.core.schema import load_schema
from .lib.explore.explore import explore
from .lib.explore.profile import describe, profile_table
from .lib.explore.traps import time_order
from .lib.model.choice import choose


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
