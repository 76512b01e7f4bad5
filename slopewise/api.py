"""`slopewise.fit`: the whole pipeline from Python, with no git, DVC or files."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from .core.errors import UserError
from .core.files import write_text
from .core.findings import Finding
from .core.names import nearest
from .core.parallel import one_blas_thread
from .core.params import params_from
from .core.text import listed
from .linear.coefficients import Coefficient
from .model.model import Status
from .model.saved import SavedModel, save_model
from .pipeline import run_in_memory
from .predicting.frames import LoadedModel
from .reading.frame import label_text
from .report.terminal import summarise
from .study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Result:
    """What `slopewise.fit` found, and its models.

    Wherever a method takes `model`, it is a name such as `"ols"`. The default is the model that
    `errors.model` names, which is `"best"` unless you set it.

    Examples
    --------
    >>> result = slopewise.fit("data/boston.csv", "MEDV")
    >>> print(result.metrics.loc["ols", "test_r2"].round(3))
    0.669
    """

    def __init__(self, study: Study, models: Mapping[str, SavedModel | Status]) -> None:
        self._study, self._models = study, models
        self._loaded: dict[str, LoadedModel] = {}

    def __repr__(self) -> str:
        return summarise(self._study, 'write it with .report("report.html")')

    def _repr_html_(self) -> str:
        from .report.html import render_conclusion

        return render_conclusion(self._study)

    @property
    def best(self) -> str:
        """The name of the model that cross-validation chose."""
        return self._study.errors.best

    @property
    def metrics(self) -> pd.DataFrame:
        """The scores of reports/metrics, with a row for each fitted model and one for `best`."""
        scores = self._study.errors.metrics
        best = scores[self.best] | self._study.subjects.scores(self.best)
        table = pd.DataFrame.from_dict(scores | {"best": best}, orient="index")
        return table.rename_axis("model")

    @property
    def coefficients(self) -> pd.DataFrame:
        """The straight-line model on all rows, as in reports/final/coefficients.csv."""
        return pd.DataFrame(self._study.refit.coefficients, columns=Coefficient._fields)

    @property
    def findings(self) -> list[Finding]:
        """Most serious first. Each has a `kind`, a `severity`, `columns` and a `message`."""
        return self._study.findings

    def _saved(self, model: str | None) -> SavedModel:
        name = model or self._study.params.errors.model
        if name not in self._models:
            raise UserError(f"There is no model {name!r}. {nearest(name, self._models)}")
        if isinstance(saved := self._models[name], str):
            raise UserError(f"{name} has no model (status: {saved}). Choose another.")
        return saved

    def _predictor(self, model: str | None) -> LoadedModel:
        saved = self._saved(model)
        if saved.name not in self._loaded:
            self._loaded[saved.name] = LoadedModel(saved)
        return self._loaded[saved.name]

    def predict(self, rows: pd.DataFrame, model: str | None = None) -> pd.DataFrame:
        """Predict new rows.

        Parameters
        ----------
        rows : DataFrame
            With the columns that the model uses, typed or spelled as in the training table.
        model : str, optional

        Returns
        -------
        DataFrame
            The index and columns of `rows`, then `prediction`, `lower`, `upper` and `warnings`.

        Examples
        --------
        >>> result.predict(homes.head(3))[["lower", "prediction", "upper"]].shape
        (3, 3)
        """
        return self._predictor(model).predict(rows)

    def explain(self, rows: pd.DataFrame, model: str | None = None) -> pd.DataFrame:
        """Split each prediction into `base` and one part for each term.

        The parts add up to the prediction, or for a yes-or-no target to its log odds. Where the
        model's effects multiply, their product is the prediction.

        Parameters
        ----------
        rows : DataFrame
            As for `predict`.
        model : str, optional

        Examples
        --------
        >>> list(result.explain(homes.head(1), "ols").columns[:3])
        ['base', 'CRIM', 'ZN']
        """
        return self._predictor(model).explain(rows)

    def save(self, path: str | os.PathLike[str], model: str | None = None) -> None:
        """Write a model as JSON, for `slopewise.load` and `slopewise predict --model`.

        Parameters
        ----------
        path : path
            The file to write.
        model : str, optional

        Examples
        --------
        >>> result.save("model.json")
        >>> slopewise.load("model.json")
        <slopewise curves model of MEDV>
        """
        save_model(self._writable(path), self._saved(model))

    def plot(self, name: str, ax: "Axes | None" = None) -> "Axes":
        """Draw one panel of the report, in your own matplotlib style.

        Parameters
        ----------
        name : str
            Such as `"residuals"`, `"predicted"`, `"importance"`, `"coefficients"` or `"loss"`; a
            feature, for its curve; or a pair, as `"RM:LSTAT"`. An unknown name lists them all.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure of pyplot's.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> result.plot("residuals").get_title()
        'curves: residuals'
        """
        # matplotlib takes a third of a second to import, which only drawing should cost.
        from .plotting.notebook import show
        from .plotting.panels import panels_of

        panels = panels_of(self._study).by_name
        if (name := label_text(name)) not in panels:
            known = listed(map(repr, panels), 200)
            raise UserError(f"This run has no plot {name!r}. It has {known}.")
        return show(panels[name], ax)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the report, as one HTML file that opens offline. It quotes a few cells.

        Parameters
        ----------
        path : path
            The file to write.

        Examples
        --------
        >>> result.report("report.html")
        """
        from .report.page import make_report

        write_text(self._writable(path), make_report(self._study).page)

    def _writable(self, path: str | os.PathLike[str]) -> Path:
        file, table = Path(path).expanduser(), Path(self._study.params.data.path)
        if file.exists() and table.exists() and file.samefile(table):
            raise UserError(f"{file} is the training table. Name another file.")
        return file


def fit(
    table: pd.DataFrame | str | os.PathLike[str],
    target: str,
    params: Mapping[str, Any] | None = None,
) -> Result:
    """Explore a table, fit and score every model, and refit them on all rows.

    The numbers are those of `dvc repro`, but nothing is written and no project is needed.

    Parameters
    ----------
    table : DataFrame or path
        A frame, or any file or folder that `data.path` takes. Cells may be as messy as in a file.
    target : str
        The column to predict.
    params : dict, optional
        Settings in the shape of params.yaml. What is left out keeps its default.

    Returns
    -------
    Result

    Examples
    --------
    >>> result = slopewise.fit(homes, "MEDV", {"split": {"folds": 10}})
    >>> result.best
    'curves'
    """
    if not isinstance(table, pd.DataFrame | str | os.PathLike):
        raise TypeError(f"Expected a pandas DataFrame or a path, found {type(table).__name__}.")
    settings = params_from(params)
    frame = table if isinstance(table, pd.DataFrame) else None
    path = "the frame" if isinstance(table, pd.DataFrame) else str(Path(table).expanduser())
    settings = replace(settings, data=replace(settings.data, path=path, target=label_text(target)))
    with one_blas_thread():
        return Result(*run_in_memory(settings, frame))
