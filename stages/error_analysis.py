"""Score every model, choose one and explain its errors: python -m stages.error_analysis."""

from .boot import run  # isort: skip

from slopewise.compare.recording import record_of
from slopewise.evaluation.analysis import evaluate
from slopewise.project.choices import load_choices
from slopewise.project.project import Project
from slopewise.project.record import write_record
from slopewise.subjects.unseen import score_subjects


def main(project: Project) -> None:
    evaluation = evaluate(project.train(), project.test(), project.fits(), project.params.errors)
    summary, validation = evaluation.summary, evaluation.validation
    project.save_notes("errors", summary)
    subjects = score_subjects(project.train(), summary, load_choices(project))
    project.save_notes("subjects", subjects)
    files = summary.metric_files
    files["best"] |= subjects.scores(summary.best)
    for name, scores in files.items():
        project.report_json(f"metrics/{name}.json", scores)
    write_record(project.root, record_of(project.train(), validation, summary.best))
    project.report_rows("errors.csv", evaluation.errors)
    points, about = summary.points.T.tolist(), (summary.shown, project.train().target.name)
    rows = ((predicted, actual, *about) for predicted, actual in points)
    project.report_csv("fit/predicted.csv", ["predicted", "actual", "model", "target"], rows)
    rows = ((predicted, actual - predicted, *about) for predicted, actual in points)
    project.report_csv("fit/residuals.csv", ["predicted", "residual", "model", "target"], rows)


if __name__ == "__main__":
    run(main)
