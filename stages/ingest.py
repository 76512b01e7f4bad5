"""Read the user's table into typed Parquet parts: python -m stages.ingest."""

from dataclasses import replace

from .boot import run
from .lib.core import paths
from .lib.core.files import write_json, write_notes
from .lib.core.params import load_params
from .lib.reading.ingest import ingest


def main() -> None:
    data = load_params().data
    schema, findings, receipt = ingest(data, paths.TABLE)
    write_json(paths.SCHEMA, schema)
    # The report gets mailed, so it names no folder of this machine.
    shown = replace(data, path=receipt["path"])
    write_notes("ingest", findings, receipt=receipt, params={"data": shown})


if __name__ == "__main__":
    run(main)
