"""Read the user's table into typed Parquet parts: python -m stages.ingest."""

from .boot import run  # isort: skip

from slopewise.preprocessing.target_checks import check_rows
from slopewise.project.project import Project
from slopewise.reading.ingest import ingest


def main(project: Project) -> None:
    read = ingest(project.params.data, project.table_store())
    check_rows(read.table, read.schema, project.params.data, read.receipt.line_of)
    project.save_schema(read.schema)
    project.save_notes("ingest", read.summary)


if __name__ == "__main__":
    run(main)
