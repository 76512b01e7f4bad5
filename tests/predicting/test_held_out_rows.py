"""Predicting the test rows from their raw file gives what error-analysis reported."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from slopewise import load
from slopewise.predicting.files import predict_file
from slopewise.project.models import find_model


@pytest.mark.parametrize(
    ("file", "target", "separator"),
    [("cardekho.csv", "selling_price", ","), ("ames.txt", "SalePrice", "\t")],
)
def test_every_model_reproduces_the_table_of_errors(run, shared, tmp_path, file, target, separator):
    done = run(shared / file, target, {"curves.enabled": True, "errors.refit": False})
    header, *lines = (shared / file).read_bytes().splitlines(keepends=True)
    new, out = tmp_path / file, tmp_path / "out.csv"
    for name in ("baseline", "ols", "lasso", "curves"):
        errors = done.again({"errors.model": name}, ["error_analysis"]).csv("errors.csv")
        expected = errors[["predicted", "lower", "upper"]]
        # A subject that training never saw gets a wider interval.
        subject = done.notes("subjects")["column"] or "_row"
        usual = errors[subject].isin(done.rows("train")[subject]).to_numpy() | (subject == "_row")
        assert usual.mean() > 0.5
        new.write_bytes(header + b"".join(lines[row] for row in errors["_row"]))
        predict_file(find_model(done.folder, None), new, out)
        frame, model = pd.read_csv(new, sep=separator, keep_default_na=False), load(done.folder)
        for got in (
            pd.read_csv(out),
            model.predict(frame),
            model.predict(frame[:5]),
            model.predict(frame[:1]),
        ):
            figures = got[["prediction", "lower", "upper"]].to_numpy()
            assert_allclose(figures[:, 0], expected.predicted[: len(got)], rtol=1e-9, err_msg=name)
            same = usual[: len(got)]
            assert_allclose(figures[same], expected[: len(got)][same], rtol=1e-9, err_msg=name)
    # The table of errors holds typed rows, with a column for each unit.
    typed = pd.read_csv(done.folder / "reports/errors.csv", keep_default_na=False)
    assert_allclose(model.predict(typed)["prediction"], errors["predicted"], rtol=1e-9)
