"""Split the rows, learn the features, and factor each fold: python -m stages.split_scale."""

from .boot import run  # isort: skip

from slopewise.factors.baseline import fit_baseline
from slopewise.learning import Learned
from slopewise.preprocessing.prepare import split_and_prepare
from slopewise.project.project import Project


def main(project: Project) -> None:
    table, schema = project.table(), project.schema()
    train, _, summary = split_and_prepare(table, schema, project.params, project.stores)
    project.save_train(train.data, train.factors)
    project.save("split", Learned({"baseline": fit_baseline(train.data, train.factors)}, summary))


if __name__ == "__main__":
    run(main)
