"""Read the user's table into typed Parquet parts: python -m stages.ingest."""

from dataclasses import replace

from .boot import run  # isort: skip

from slopewise.core.files import write_json, write_notes
from slopewise.core.params import load_params
from slopewise.core.table import Folder
from slopewise.project import paths
from slopewise.reading.ingest import ingest


def main() -> None:
    data = load_params().data
    read = ingest(data, Folder(paths.TABLE))
    schema, findings, receipt = read.schema, read.findings, read.receipt
    write_json(paths.SCHEMA, schema)
    # The report gets mailed, so it names no folder of this machine.
    shown = replace(data, path=receipt.path)
    write_notes("ingest", findings, receipt=receipt, params={"data": shown})


if __name__ == "__main__":
    run(main)
