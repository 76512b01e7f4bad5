"""`slopewise.CurvesRegressor`: the curves model as a scikit-learn estimator."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from .core.arrays import Floats
from .core.names import unused
from .core.parallel import on_threads, one_blas_thread
from .core.params import DataParams
from .curves.train import MAX_PAIRS, fit_curves
from .families import FamilyName
from .model.features import Values, distinct
from .model.model import Fit
from .preprocessing.frames import dataset_of, runs_of, schema_of, typed_rows
from .reading.frame import label_text

# Inner cross-validation needs rows to learn from and a row to judge by.
FEWEST_SAMPLES = 3


class CurvesRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A generalised additive model: one curve for each feature, and some pairs of features.

    Knots, pairs and smoothing are chosen while fitting, so there is little to tune. Columns are
    taken by their dtypes: numbers, dates, or categories and text as levels. Any cell may be
    missing. Nothing needs scaling or encoding.

    Parameters
    ----------
    family : {"gaussian", "poisson", "binomial", "gamma", "huber", "quantile"}, default="gaussian"
        The loss. Under "binomial", `y` is 0 or 1 and predictions are probabilities. For counts
        with an exposure, fit the rate, with the exposure as `sample_weight`.
    quantile : float, default=0.5
        The quantile that `family="quantile"` predicts.
    link : {"auto", "identity", "log"}, default="auto"
        For the Gaussian family: whether effects add or multiply. "auto" tries both unless a
        target is negative. The other families have their own links.
    max_pairs : int, default=24
        The most pairs of features that get a term. With 0 the model is purely additive.
    random_state : int, default=42
        Seeds the inner folds, and the sample from which a large table's terms are chosen.

    Attributes
    ----------
    link_ : {"identity", "log", "logit"}
        The link that was used.
    terms_ : list of TermEffect
        Most important first. Each has a `name`, an `importance` in the target's units, and its
        `effect` on the link's scale at the knots or levels of its `margins`. A term of one
        feature has a 95% band, from `low` to `high`.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if `X` has column names that are all strings.

    Examples
    --------
    >>> import numpy as np
    >>> from slopewise import CurvesRegressor
    >>> X = np.random.default_rng(0).uniform(-1, 1, (500, 3))
    >>> y = 2 * np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2]
    >>> model = CurvesRegressor().fit(X, y)
    >>> [term.name for term in model.terms_[:2]]
    ['x0', 'x1:x2']
    >>> model.predict([[0.5, 1.0, -0.5]]).round(1)
    array([1.5])
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "family": [StrOptions(set(get_args(FamilyName)))],
        "quantile": [Interval(Real, 0, 1, closed="neither")],
        "link": [StrOptions({"auto", "identity", "log"})],
        "max_pairs": [Interval(Integral, 0, None, closed="left")],
        "random_state": [Interval(Integral, 0, 2**32, closed="left"), None],
    }

    def __init__(
        self,
        family: FamilyName = "gaussian",
        *,
        quantile: float = 0.5,
        link: Literal["auto", "identity", "log"] = "auto",
        max_pairs: int = MAX_PAIRS,
        random_state: int | None = 42,
    ) -> None:
        self.family = family
        self.quantile = quantile
        self.link = link
        self.max_pairs = max_pairs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.positive_only = self.family in ("poisson", "gamma")
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        cells = X
        if not isinstance(X, pd.DataFrame):
            # In a list of lists, NumPy would turn the numbers beside any text into text.
            dtype = object if isinstance(X, list) else None
            array = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
            cells = pd.DataFrame(array, copy=False).add_prefix("x")
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset and (len(cells) < FEWEST_SAMPLES or not cells.shape[1]):
            raise ValueError(
                f"X has {len(cells)} sample(s) and {cells.shape[1]} feature(s); expected at "
                f"least {FEWEST_SAMPLES} and 1."
            )
        frame: pd.DataFrame = cells
        return frame

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the terms and fit them.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            Relative weights: a row of weight 2 counts double in the estimates, but is still one
            row of evidence.

        Returns
        -------
        self
        """
        self._validate_params()
        y = column_or_1d(validate_data(self, y=y, y_numeric=True), dtype=float)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        link = None if self.link == "auto" else self.link
        if link and self.family != "gaussian":
            raise ValueError(f"The {self.family} family has its own link. Leave link='auto'.")
        if link == "log" and not (np.min(y) >= 0 and np.any(y)):
            raise ValueError("link='log' needs a y that is never negative, and not always 0.")

        names = distinct(map(label_text, frame.columns))
        columns = {(target := unused("y", names)): np.asarray(y)}
        weights = None if sample_weight is None else unused("sample_weight", names)
        if weights:
            columns[weights] = _check_sample_weight(sample_weight, y, dtype=float)
        params = DataParams(
            target=target, family=self.family, quantile=self.quantile, weights=weights
        )
        seed = np.random.randint(2**31) if self.random_state is None else self.random_state
        schema = schema_of(frame, names, list(columns))
        with one_blas_thread():
            data = dataset_of(frame, columns, schema, params, int(seed))
            learned = fit_curves(data, link, self.max_pairs)
        fit = learned.fits["curves"]
        assert isinstance(fit, Fit)
        self._preprocessor, self._model = data.preprocessor, fit.model
        self.link_, self.terms_ = fit.model.link, learned.summary.terms
        return self

    def _by_runs(self, X: Any, work: Callable[[Values], Floats]) -> tuple[Floats, pd.DataFrame]:
        check_is_fitted(self)
        frame, preprocessor = self._frame(X, reset=False), self._preprocessor

        def on_run(run: slice) -> Floats:
            return work(preprocessor.encode(typed_rows(frame.iloc[run], preprocessor.schema)))

        return np.concatenate(list(on_threads(on_run, runs_of(frame))), axis=-1), frame

    def predict(self, X: Any) -> Floats:
        """Predict the mean, the probability or the quantile.

        Curves are flat beyond the training range, and a new level has the average effect.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._by_runs(X, lambda values: self._model.predict(values))[0]

    def explain(self, X: Any) -> pd.DataFrame:
        """Split each prediction into `base` and one part for each term.

        The parts add up to the prediction, or under the logit link to its log odds. Under the
        log link their product is the prediction.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)

        Returns
        -------
        DataFrame
            With the index of `X`.
        """

        def parts(values: Values) -> Floats:
            base, terms = self._model.explain(values)
            return np.vstack([np.full(terms.shape[1], base), terms])

        table, frame = self._by_runs(X, parts)
        return pd.DataFrame(table.T, frame.index, distinct(["base", *self._model.recipe.names]))
