"""Read the user's table into typed Parquet parts: python -m stages.ingest."""

from .boot import run  # isort: skip

from .lib.core import paths
from .lib.core.files import write_json, write_notes
from .lib.core.params import load_params
from .lib.reading.ingest import ingest


def main() -> None:
    schema, findings, receipt = ingest(load_params().data, paths.TABLE)
    write_json(paths.SCHEMA, schema)
    write_notes("ingest", findings, receipt=receipt)


if __name__ == "__main__":
    run(main)
