"""New rows against a planted model: price = 100 + 2 area + 30 (town is Ulm) + 5 (class is 120)."""

import io
import json
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import Run
from numpy.testing import assert_allclose

from slopewise import load
from slopewise.core.errors import UserError
from slopewise.predicting.files import predict_file
from slopewise.project.models import find_model
from slopewise.project.project import Project
from slopewise.reading.files import source
from stages import predict

RESULTS = ["prediction", "lower", "upper", "warnings"]
HEADER = "面积;town;class;sold\n"


def homes():
    random = np.random.default_rng(0)
    area = np.r_[[40] * 5, [2000] * 5, random.integers(80, 4000, 190) / 2]
    town, code = random.choice(["Bonn", "Ulm"], 200), random.choice(["020", "120"], 200)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 100, 200), "D")
    return pd.DataFrame(
        {
            "id": range(1, 201),
            "面积": [f"{value:.1f}平米".replace(".", ",") for value in area],
            "town": town,
            "class": code,
            "sold": days.strftime("%d/%m/%Y"),
            "price": 100 + 2 * area + 30 * (town == "Ulm") + 5 * (code == "120"),
        }
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homes")
    homes().to_csv(folder / "homes.csv", index=False, sep=";", encoding="gbk")
    Run(folder, "homes.csv", "price", {"data.encoding": "gbk", "errors.model": "ols"})
    return folder


@pytest.fixture
def from_file(project, tmp_path):
    def from_file(text, encoding="gbk"):
        (tmp_path / "new.csv").write_bytes(text.encode(encoding))
        given = None if encoding == "gbk" else encoding
        predict_file(find_model(project, None), tmp_path / "new.csv", tmp_path / "out.csv", given)
        return pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)

    return from_file


def test_excels_utf_8_is_refused_by_name_where_another_encoding_would_garble_it(project, tmp_path):
    (rows := tmp_path / "new.csv").write_text(HEADER + "50;Bonn;020;2023-02-01\n", "utf-8-sig")
    model, out = find_model(project, None), tmp_path / "out.csv"
    with pytest.raises(UserError, match=r"byte-order mark of utf-8\. Set --encoding"):
        predict_file(model, rows, out)
    predict_file(model, rows, out, "utf-8")
    assert pd.read_csv(out).warnings.isna().all()


def test_rows_are_read_by_the_training_rules(from_file):
    # Alone, 1.250 and 01/02/2023 could each be read two ways.
    out = from_file(HEADER + "1.250;Bonn;020;01/02/2023\n50,5 ㎡; ULM ;120;2023-02-01\n")
    assert_allclose(out["prediction"].astype(float), [2600, 236])
    assert list(out["warnings"]) == ["", ""]
    assert list(out.columns) == ["面积", "town", "class", "sold", *RESULTS]
    assert list(out["town"]) == ["Bonn", " ULM "]


DOUBTS = {
    "9000;Bonn;020;01/02/2023": "面积: outside the training range (40 to 2000)",
    "50;Castle;020;01/02/2023": "town: unseen level 'Castle'",
    ";Bonn;020;01/02/2023": "面积: missing value",
    "暂无数据;Bonn;020;01/02/2023": "面积: missing value",
    "50;;020;01/02/2023": "town: missing value",
    "big;Bonn;020;01/02/2023": "面积: unreadable cell 'big'",
    "500 sqft;Bonn;020;01/02/2023": "面积: another unit in '500 sqft' (expected 平米)",
    "50;Bonn;020;02/30/2023": "sold: unreadable cell '02/30/2023'",
    "50;Bonn;020;01/02/2033": "sold: outside the training range (2023-01-0",
    "1e308;Bonn;020;01/02/2023": "面积: outside",
    "1;Rome;020;01/02/2023": "面积: outside the training range (40 to 2000); town: unseen level",
}


def test_doubts_are_named_alike_in_files_frames_and_single_rows(project, from_file):
    text = HEADER + "\n".join(DOUBTS)
    frame = pd.read_csv(io.StringIO(text), sep=";", dtype=str)
    model = load(project)
    batch = model.predict(frame)
    singly = pd.concat(model.predict(frame[at : at + 1]) for at in range(len(frame)))
    pd.testing.assert_frame_equal(singly, batch)
    assert list(from_file(text)["warnings"]) == list(batch["warnings"])
    for warning, expected in zip(batch["warnings"], DOUBTS.values(), strict=True):
        assert warning.startswith(expected)
    assert batch["prediction"][0] == pytest.approx(18_100)
    # An unseen town is priced between the known ones, and another unit as a missing value is.
    assert 200 < batch["prediction"][1] < 230
    assert batch["prediction"][6] == pytest.approx(batch["prediction"][2])


@pytest.mark.parametrize("copies", [1, 10, 40_000])
def test_typed_frames_in_any_column_order(project, copies):
    frame = pd.DataFrame(
        {
            "Sold ": pd.to_datetime(["2023-02-01", "2023-03-01"] * copies),
            "class": [20, 120] * copies,
            "town": pd.Categorical(["Ulm", "Bonn"] * copies),
            "面积": pd.Series([100.125, "50,5平米"] * copies, dtype=object),
            "lower": "mine",
        }
    ).set_axis(["a", "a"] * copies)
    before = frame.copy()
    out = load(project).predict(frame)
    assert_allclose(out["prediction"], [330.25, 206] * copies)
    assert (out["warnings"] == "").all()
    assert list(out.columns[-5:]) == ["lower_2", *RESULTS]
    pd.testing.assert_frame_equal(out.iloc[:, :5], before.rename(columns={"lower": "lower_2"}))
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("log", [False, True])
def test_explanations_make_up_the_prediction(run, log):
    model = load(run(homes(), "price", {"features.log_target": log}).folder, "ols")
    frame = homes()[:20].set_index("id")
    parts, predicted = model.explain(frame), model.predict(frame)["prediction"]
    assert_allclose(parts.prod(axis=1) if log else parts.sum(axis=1), predicted)
    assert parts.columns[0] == "base"
    assert parts.index.equals(frame.index)
    if not log:
        assert np.ptp(parts["town"]) == pytest.approx(30)


def test_a_mark_that_training_never_showed_is_doubted(run):
    table = pd.DataFrame({"km": range(-1000, 9000, 100), "y": range(-10, 90)})
    model = load(run(table, "y").folder, "ols")
    out = model.predict(pd.DataFrame({"km": ["4.500", "4,500", "4.5"]}))
    assert_allclose(out["prediction"], [0.045, 45, 0.045])
    assert list(out["warnings"]) == ["km: '4.500' read as a decimal, not as thousands", "", ""]


def test_no_rows(project, from_file):
    assert list(from_file(HEADER).columns[4:]) == RESULTS
    model = pickle.loads(pickle.dumps(load(project)))
    assert list(model.predict(homes()[:0]).columns[6:]) == RESULTS
    assert model.explain(homes()[:0]).empty


def test_every_row_comes_out_as_it_was(from_file, monkeypatch):
    monkeypatch.setattr(source, "PART_CELLS", 100)
    rows = [[f"{n + 40}", "Bonn", "20", "01/02/2023", f"00{n}"] for n in range(200)]
    rows += [["", "", "", "", ""], ["50", "Total", "020", "", "=1+1"]]
    text = "面积,town,class,sold,prediction\n" + "\n".join(map(",".join, rows))
    out = from_file(text, "utf-8")
    rows[-1][-1] = "'=1+1"
    assert out.iloc[:, :5].to_numpy().tolist() == rows
    assert out.columns[4] == "prediction_2"
    assert_allclose(out["prediction"][:200].astype(float), 180 + 2 * np.arange(200))


def test_other_forms_of_file(project, tmp_path, capsysbinary):
    row = {"面积": 1.250 * 100, "town": "Ulm", "class": 20, "sold": pd.Timestamp("2023-02-01")}
    pd.DataFrame([row | {"tags": ["a"]}]).to_parquet(tmp_path / "new.parquet")
    book = openpyxl.Workbook()
    for cells in (["New homes"], list(row), list(row.values())):
        book.active.append(cells)
    book.save(tmp_path / "new.xlsx")
    for name in ("new.parquet", "new.xlsx"):
        predict_file(find_model(project, "ols"), tmp_path / name, None)
        out = pd.read_csv(io.BytesIO(capsysbinary.readouterr().out))
        assert_allclose(out["prediction"], [380])


@pytest.mark.parametrize("text", ["3 7 0\n", "3 7\n", "b,a\n7,3\n"])
def test_a_table_without_a_header(run, tmp_path, text):
    rows = (f"{n % 7} {n % 11} {n % 7 + 10 * (n % 11)}\n" for n in range(50))
    (tmp_path / "t.data").write_text("".join(rows))
    done = run(tmp_path / "t.data", "y", {"data.names": ["a", "b", "y"]})
    (tmp_path / "new.data").write_text(text)
    predict_file(find_model(done.folder, "ols"), tmp_path / "new.data", tmp_path / "out.csv")
    assert_allclose(pd.read_csv(tmp_path / "out.csv")["prediction"], [73])


def test_a_failure_names_its_cause_and_keeps_the_old_output(project, from_file, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    for text, message in {
        "面积;class\n50;020\n": "lacks the columns 'town' and 'sold'",
        "面积;town;class;sold;town\n50;Ulm;020;;Bonn\n": "several columns named 'town'",
        HEADER + "50;Ulm;020;\n50;Ulm\n50;Ulm;020;\n": "line 3 has 2 cells",
    }.items():
        with pytest.raises(UserError, match=message):
            from_file(text)
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "out.csv"]
    for given, out in [("new.csv", "new.csv"), (".", "out.csv")]:
        with pytest.raises(UserError, match="would change the input"):
            predict_file(find_model(project, None), tmp_path / given, tmp_path / out)


def test_finding_and_loading_models(project, tmp_path):
    file = find_model(project, None)
    assert file == project / "data/work/models/ols.json"
    assert find_model(file, None) == file
    with pytest.raises(UserError, match="Did you mean 'ridge'"):
        load(project, "rigde")
    with pytest.raises(UserError, match="Run the pipeline first"):
        load(tmp_path)
    with pytest.raises(UserError, match="holds no model"):
        load(project, "curves")
    (tmp_path / "new.json").write_text(json.dumps(json.loads(file.read_bytes()) | {"format": 99}))
    with pytest.raises(UserError, match="format version 99"):
        load(tmp_path / "new.json")


def test_the_stage_predicts_the_entry_that_dvc_names(run, monkeypatch):
    done = run(homes(), "price", {"predict.files": {"a": "table.csv", "b": "absent.csv"}})
    monkeypatch.chdir(done.folder)
    monkeypatch.setenv("DVC_STAGE", "predict@a")
    predict.main(Project())
    out = pd.read_csv("data/predictions/a.csv")
    assert_allclose(out["prediction"], homes()["price"])
