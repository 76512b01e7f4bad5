"""What `dvc repro` costs before any statistics: the same graph, with stages that compute nothing.

Each stage imports the libraries that it stands on, and moves a finished project's outputs into
place. `ingest` also has Arrow parse the table. DVC hashes and caches as it always does.
"""

import os
import sys
from importlib import import_module
from pathlib import Path

# With curves off, these have nothing to fit and import no library.
BARE_STAGES = ("train-glm", "train-curves", "train-blend")


def hollow_out(project: Path, finished: Path, table: Path) -> None:
    """Make each of the project's stages run this file. The run uses `finished` up."""
    import yaml

    graph = yaml.safe_load((project / "dvc.yaml").read_bytes())
    del graph["stages"]["predict"]
    for stage in graph["stages"].values():
        listed = [out for kind in ("outs", "metrics", "plots") for out in stage.get(kind, [])]
        outs = [out if isinstance(out, str) else next(iter(out)) for out in listed]
        stage["cmd"] = f'python "{__file__}" "{table}" "{finished}" {" ".join(outs)}'
    (project / "dvc.yaml").write_text(yaml.safe_dump(graph, sort_keys=False))


def stand_in(stage: str, table: str, finished: str, *outs: str) -> None:
    libraries = [] if stage in BARE_STAGES else ["numpy", "pyarrow.parquet", "pydantic.main"]
    for library in libraries + ["matplotlib.figure"] * (stage == "report"):
        import_module(library)
    if stage == "ingest":
        import_module("pyarrow.csv").read_csv(table)
    for out in outs:
        os.renames(Path(finished, out), out)


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    stand_in(os.environ["DVC_STAGE"], *sys.argv[1:])
