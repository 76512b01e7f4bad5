"""A new file whose encoding, order of dates or scale is not the training table's."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise
from slopewise.core.errors import UserError
from slopewise.predicting.files import predict_file
from slopewise.reading.files import source

LINEAR = {"curves": {"enabled": False}, "split": {"time": False}}
DAYS = np.random.default_rng(0).integers(0, 360, 60)


def saved(folder, cells, y, encoding="utf-8"):
    pd.DataFrame(cells | {"y": y}).to_csv(folder / "t.csv", index=False, encoding=encoding)
    params = LINEAR | {"data": {"encoding": encoding}}
    slopewise.fit(folder / "t.csv", "y", params).save(folder / "m.json", "ols")
    return folder / "m.json"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """y is x, by the training table's encoding."""
    return {
        encoding: saved(tmp_path_factory.mktemp(encoding), {"x": DAYS}, DAYS, encoding)
        for encoding in ("gbk", "cp1252")
    }


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    """y is the day of 2020, from 0, and was trained with the day first."""
    dates = (pd.Timestamp("2020-01-01") + pd.to_timedelta(DAYS, "D")).strftime("%d/%m/%Y")
    return saved(tmp_path_factory.mktemp("dated"), {"date": dates}, DAYS)


@pytest.fixture
def predicted(tmp_path):
    def predicted(model, content, encoding=None):
        (tmp_path / "new.csv").write_bytes(content)
        predict_file(model, tmp_path / "new.csv", tmp_path / "out.csv", encoding)
        return pd.read_csv(tmp_path / "out.csv")

    return predicted


@pytest.mark.parametrize("above", [0, 30_000])
@pytest.mark.parametrize(("trained", "name"), [("gbk", "北京"), ("cp1252", "Köln")])
def test_utf_8_with_no_mark_is_not_garbled(models, predicted, trained, name, above):
    content = ("name,x\n" + "Bonn,7\n" * above + f"{name},5\n").encode()
    with pytest.raises(UserError, match=r"reads as utf-8\. Set --encoding"):
        predicted(models[trained], content)
    assert predicted(models[trained], content, "utf-8")["name"].iloc[-1] == name
    assert predicted(models[trained], content, trained)["name"].iloc[-1] != name


@pytest.mark.parametrize("name", ["北京", "茅台", "女", "Bonn"])
def test_gbk_that_may_be_valid_utf_8_is_read(models, predicted, name):
    assert list(predicted(models["gbk"], f"name,x\n{name},5\n".encode("gbk"))["name"]) == [name]


def test_a_table_in_utf_8_is_still_not_overwritten(models, predicted, tmp_path):
    (tmp_path / "out.csv").write_text("name,x,y\n北京,5,5\n", "utf-8")
    with pytest.raises(UserError, match="holds the model's target"):
        predicted(models["gbk"], b"x\n5\n")


def lines(dates):
    return "".join(f"{date}\n" for date in ["date", *dates]).encode()


@pytest.mark.parametrize(
    "dates",
    [
        ["01/12/2020", *["03/25/2020"] * 3],
        ["01/12/2020", "03/25/2020", "25/03/2020", "12/30/2020", "12/31/2020"],
        ["01/12/2020"] * 900 + ["01/13/2020"] * 100,
    ],
)
def test_dates_in_the_other_order_are_refused(dated, predicted, tmp_path, monkeypatch, dates):
    monkeypatch.setattr(source, "PART_CELLS", 100)
    message = "column 'date': the training table had the day first, but '0"
    with pytest.raises(UserError, match=message):
        predicted(dated, lines(dates))
    assert not (tmp_path / "out.csv").exists()
    model = slopewise.load(dated)
    for call in (model.predict, model.explain):
        with pytest.raises(UserError, match=message):
            call(pd.DataFrame({"date": dates}))


def test_a_short_file_that_is_refused_prints_no_row(dated, tmp_path, capfd):
    (tmp_path / "new.csv").write_bytes(lines(["01/12/2020", *["03/25/2020"] * 3]))
    with pytest.raises(UserError, match="day first"):
        predict_file(dated, tmp_path / "new.csv", None)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    "sound",
    [["01/02/2020"], ["01/02/2020"] * 90 + ["03/25/2020"] * 3, ["2020-02-01", "04/04/2020"]],
)
def test_a_typo_blocks_no_file(dated, predicted, sound):
    got = predicted(dated, lines([*sound, "03/25/2020"]))
    assert got["prediction"][0] == pytest.approx(31, abs=1e-3)
    assert "unreadable cell '03/25/2020'" in got["warnings"].iloc[-1]


@pytest.mark.parametrize("small", ["{}", "{}万"])
def test_a_new_bare_number_is_in_the_scale_of_its_name(tmp_path, small):
    x = 500 + 50 * DAYS
    cells = [f"{each / 1e4}亿" if each >= 1e4 else small.format(each) for each in x]
    model = slopewise.load(saved(tmp_path, {"总价(万)": cells}, x))
    got = model.predict(pd.DataFrame({"总价(万)": ["7295", "7295万", "1.09亿"]}))
    assert_allclose(got["prediction"], [7295, 7295, 10_900], rtol=1e-6)
