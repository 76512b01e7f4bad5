"""What the report says, against tables whose truth is known."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from conftest import BOSTON

import slopewise
from slopewise.core.text import number
from slopewise.dataset import Batch
from slopewise.evaluation.headline import headline
from slopewise.model.target import Target

LINES = {"curves": {"enabled": False}}


def words(markup):
    return " ".join(
        html.unescape(re.sub("<style.*?</style>|<[^>]*>", " ", markup, flags=re.S)).split()
    )


def first_screen(table, target="y", **params):
    return words(slopewise.fit(table, target, LINES | params)._repr_html_())


def figure(pattern, text):
    return float(re.search(pattern.replace("#", r"([-+]?[\d,]+\.?\d*)"), text)[1].replace(",", ""))


def normals(rows=400):
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"]), random


@pytest.mark.parametrize("copies", [1, 5])
def test_the_headline_interval_holds_the_true_error(copies):
    random, held = np.random.default_rng(0), 0
    block = np.arange(100).repeat(copies)
    for _ in range(400):
        # The mean size of a Laplace error is its scale, 1.
        y = random.laplace(size=100).repeat(copies)
        rows = Batch({}, y, block, block, block)
        found = headline(Target("y"), rows, np.zeros(len(y)), {"test_mae": np.abs(y).mean()})
        held += found.low < 1 < found.high
    assert 0.92 < held / 400 < 0.98


def test_it_says_when_a_few_rows_make_the_error():
    y, block = np.random.default_rng(0).normal(size=500), np.arange(500)
    assert headline(Target("y"), Batch({}, y, block, block, block), 0 * y, {}).few is None
    y[:34] = 10
    few = headline(Target("y"), Batch({}, y, block, block, block), 0 * y, {}).few
    assert few == (34, pytest.approx(3400 / (y @ y)))


def test_noise_is_not_ranked(run):
    table, random = normals()
    done = run(table.assign(y=random.normal(size=400)), "y", {"curves.enabled": True})
    text = words(done.text("reports/index.html"))
    assert text.index("no-signal") < text.index("Which model?")
    assert not re.search("goes with|What matters most|Largest coefficients|\\(r = ", text)


def test_an_exact_fit_plots_no_errors(run):
    table, _ = normals()
    done = run(table.assign(y=table.a + 2 * table.b), "y")
    text = words(done.text("reports/index.html"))
    assert text.index("leak") < text.index("Which model?") < text.index("only rounding")
    assert not re.search("residuals|worst test|95% interval", text)
    assert not re.search("e-1\\d", text[: text.index("Findings leak")])


def test_what_went_wrong_or_was_left_out_comes_first():
    text = first_screen(
        BOSTON, "MEDV", gd={"scale": False, "learning_rate": 0.05}, split={"test_size": 0}
    )
    top = text[: text.index("Which model?")]
    for part in ("diverged", "gd.scale: false", "TAX", "no test rows", "Curves are switched off"):
        assert part in top


def test_a_square_moves_with_its_root():
    table, random = normals()
    table["years"] = random.integers(-10, 31, 400)
    table["square"] = table.years**2
    table["y"] = 3 * table.years - 0.05 * table.square + table.a + random.normal(size=400)
    text = first_screen(table)
    told = re.search(
        r"years at (\S+) rather than (\S+), and square to match, goes with (\S+)", text
    )
    high, low, change = map(float, told.groups())
    assert change == pytest.approx(3 * (high - low) - 0.05 * (high**2 - low**2), rel=0.02)
    assert not re.search("square at|more (years|square)", text)
    assert figure("One more a goes with # y", text) == pytest.approx(1, abs=0.15)


def test_a_worst_row_has_its_line_its_identifier_and_whole_features(run):
    table, random = normals()
    table = table.assign(bmi=30 + 5 * table.a, smoker=np.where(table.b > 0.8, "yes", "no"))
    table["y"] = (table.smoker == "yes") * (table.bmi - 15) + random.normal(size=400)
    table["policy_id"] = [f"P{row:04d}" for row in range(400)]
    row = table.index[(table.smoker == "yes") & (table.index > 100)][0]
    table.loc[row, "y"] += 15
    table.loc[:49, "y"] = np.nan
    settings = {"features.interactions": [["smoker", "bmi"]], "split.test_size": 0}
    text = words(run(table.drop(columns=["a", "b"]), "y", settings).text("reports/index.html"))
    story = text[
        text.index(f"Line {row + 2} of the file · policy_id P{row:04d} · _row {row - 50}") :
    ]
    others = (table.smoker == "no").mean()
    expected = others * (table.bmi[row] - 15)
    assert figure("smoker = yes: #", story) == pytest.approx(expected, rel=0.15)


def test_figures_are_written_as_a_person_would():
    assert number(2022) == "2,022"
    table, random = normals()
    table["built"] = random.integers(1950, 2020, 400)
    table["sold"] = pd.Timestamp("2011") + pd.to_timedelta(random.integers(900, size=400), "D")
    table["y"] = table.built / 10 + table.sold.dt.year + 0.1 * random.normal(size=400)
    text = first_screen(table, split={"time": False})
    assert re.search(r"built at 20\d\d rather than 19\d\d", text)
    assert re.search(r"sold at 201\d-\d\d-\d\d rather", text)


def test_a_yes_or_no_target_speaks_of_odds_and_probabilities(run):
    table, random = normals(3000)
    chance = 1 / (1 + np.exp(1 - np.log(3) * table.a))
    done = run(table.assign(y=np.where(random.random(3000) < chance, "Yes", "No")), "y")
    text = words(done.text("reports/index.html"))
    assert "glm to predict the probability that y is Yes: a logistic regression" in text
    assert figure("One more a has an odds ratio of #", text) == pytest.approx(3, rel=0.1)
    scores = done.metrics("best")
    assert figure("binomial deviance is #", text) == pytest.approx(scores["test_loss"], rel=5e-3)
    assert figure("#% of the time", text) == pytest.approx(100 * scores["test_auc"], abs=0.05)
    assert "glm: calibration" in text
    assert not re.search("typo|RMSE|rmse|off by", text + done.printed)


def test_counts_speak_of_rates():
    table, random = normals(2000)
    table["years"] = random.uniform(1, 5, 2000)
    table["y"] = random.poisson(table.years * 2**table.a * random.gamma(2, 0.5, 2000))
    text = first_screen(table, data={"exposure": "years"})
    assert figure("One more a has a rate ratio of #", text) == pytest.approx(2, rel=0.1)
    for part in ("Poisson deviance", "y per unit of years", "over-dispersed"):
        assert part in text


def test_a_quantile_says_how_many_rows_lie_below():
    table, random = normals(2000)
    table["y"] = table.a + random.normal(size=2000)
    text = first_screen(table, data={"family": "quantile", "quantile": 0.9})
    assert "the 0.9 quantile of y" in text
    assert figure("#% of those rows lie below", text) == pytest.approx(90, abs=4)


def test_a_forecast_stands_beside_repeating_the_last_year(run):
    months = np.arange(120)
    # Each year is 12 higher than the last, so the rule is off by 12 and then by 24.
    y = 100 + months + 10 * np.sin(months * np.pi / 6)
    y += np.random.default_rng(0).normal(scale=0.3, size=120)
    table = pd.DataFrame({"date": pd.date_range("2010", periods=120, freq="MS"), "y": y})
    done = run(table, "y", {"curves.enabled": True})
    text = words(done.text("reports/index.html"))
    assert "Forecasting up to 24 months ahead" in text
    assert figure("repeating the last year is off by #", text) == pytest.approx(18, abs=0.3)
    assert figure("it is off by #", text) == pytest.approx(
        done.metrics("best")["test_mae"], rel=5e-3
    )
    assert "actual forecast interval" in text
    # The plot's points are the table's rows.
    assert not (done.folder / "reports/figures/forecast.svg").exists()


def test_a_drivers_two_values_are_told_apart():
    table, random = normals()
    table["depth"] = 1000 + table.a / 10
    table["flag"] = np.where(table.b > 0, 1, np.nan)
    table["y"] = table.a + 5 * (table.b > 0) + 0.1 * random.normal(size=400)
    text = first_screen(table[["depth", "flag", "y"]])
    span = figure("depth at #", text) - figure("depth at \\S+ rather than #", text)
    # From the tenth to the ninetieth percentile of a bell curve.
    assert span == pytest.approx(2 * 0.128, rel=0.15)
    assert figure(r"flag at 1 rather than \(missing\) goes with #", text) == pytest.approx(
        5, abs=0.1
    )


def test_advice_names_only_settings_that_can_change():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30))).add_prefix("x")
    assert "features.degree" not in first_screen(table, "x0").partition("Which model?")[0]
    squares = first_screen(table.iloc[:, :8], "x0", features={"degree": 2})
    assert "lower features.degree" in squares.partition("Which model?")[0]


def test_a_derived_column_moves_with_its_sources():
    table, random = normals()
    table["y"] = 3 * table.a + table.a * table.b + random.normal(size=400)
    text = first_screen(table, data={"derive": {"product": "a * b"}})
    assert re.search(r"a at \S+ rather than \S+, and product to match", text)
    assert "more a " not in text


def test_a_wild_cell_is_given_by_its_line_and_its_symptoms_are_not(run):
    table = pd.read_csv(BOSTON)
    table.loc[:9, "MEDV"], table.loc[20, "RM"] = np.nan, 999999
    done = run(table, "MEDV")
    printed = " ".join(done.printed.split())
    assert "In the file, _row 10 is line 22." in printed
    assert not re.search(
        "no-signal|overfit|influential", printed + done.text("reports/findings.json")
    )
    assert len(re.search("(?m)^  ols .*", done.printed)[0].split()) == 5


def test_a_line_to_paste_stays_whole(boston):
    (line,) = re.findall("`(.*?)`", boston.findings("capped-target")[0]["message"])
    assert line in boston.printed
    assert f"<code>{html.escape(line)}</code>" in boston.text("reports/index.html")


def test_repeated_subjects_get_both_errors():
    table, random = normals()
    patient = np.arange(400) // 10
    table["patient"] = [f"p{each}" for each in patient]
    table["y"] = random.normal(scale=10, size=40)[patient] + random.normal(size=400)
    result = slopewise.fit(table, "y", LINES | {"features": {"fixed_effects": ["patient"]}})
    text, best = words(result._repr_html_()), result.metrics.loc["best"]
    assert figure("RMSE in validation is #", text) == pytest.approx(best.cv_rmse, rel=5e-3)
    assert figure("For a new one it is #", text) == pytest.approx(best.unseen_rmse, rel=5e-3)
    assert best.unseen_rmse > 5 * best.cv_rmse


def test_blend_is_offered_or_judged(boston):
    offer = "Set curves.blend: true to measure"
    assert re.search(f"{offer}.*holds values of training rows", boston.text("reports/index.html"))
    table, random = normals(100)
    table["y"] = table.a**2 + 0.3 * random.normal(size=100)
    result = slopewise.fit(table, "y", {"curves": {"blend": True}, "split": {"folds": 2}})
    (verdict,) = (found.message for found in result.findings if found.kind == "blend")
    for text in (words(result._repr_html_()), " ".join(repr(result).split())):
        assert verdict in text
        assert offer not in text


@pytest.mark.parametrize(
    ("cells", "told"),
    [
        (lambda rare, x: 1 * rare, r"kind at 1 rather than 0 goes with \+([\d,.]+) y"),
        (lambda rare, x: 1 * rare, r"One more kind goes with \+([\d,.]+) y"),
        (
            lambda rare, x: np.where(rare, "b", "a"),
            r"kind at b rather than a goes with \+([\d,.]+)",
        ),
        (lambda rare, x: np.where(rare, np.nan, x), r"than \(missing\) goes with -([\d,.]+) y"),
    ],
)
def test_a_rare_value_that_makes_most_of_the_variance_is_a_driver(cells, told):
    random = np.random.default_rng(0)
    rare, (age, other, noise) = random.random(2000) < 0.015, random.normal(size=(3, 2000))
    table = pd.DataFrame({"age": age, "kind": cells(rare, other), "y": age + 30 * rare + noise})
    assert figure(told, first_screen(table)) == pytest.approx(30, abs=1)


def test_a_crossover_is_told_both_ways():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.uniform(-1, 1, 2000), "kind": ["a", "b"] * 1000})
    table["y"] = np.where(table.kind == "a", 5, -5) * table.x + random.normal(size=2000)
    text = first_screen(table, curves={"enabled": True})
    found = re.search(r"x at \S+ rather than \S+ goes with (\S+) y in some rows and (\S+) y", text)
    assert [float(each) for each in found.groups()] == pytest.approx([8, -8], abs=0.6)


def test_test_errors_that_are_all_alike_get_no_interval():
    table = pd.DataFrame({"x": np.arange(30) % 7, "y": [7, 5.1] + [5.0] * 28})
    said = first_screen(table, split={"shuffle": False}, errors={"model": "baseline"})
    assert "it is off by 0.0875 on average." in said


def test_a_column_of_one_filled_cell_drives_nothing():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x", "y"])
    table["y"] += 2 * table.x
    table.loc[0, ["lone", "y"]] = 3, 9
    said = first_screen(table, split={"shuffle": False}, errors={"model": "ols"})
    assert "x at " in said
    assert "lone at " not in said


def test_the_overfit_plot_shows_the_scores_that_its_sentence_quotes():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 21))).add_prefix("x")
    result = slopewise.fit(table.assign(y=table.pop("x20") + 1.5 * table.x0), "y", LINES)
    (said,) = (found.message for found in result.findings if found.kind == "overfit")
    train, valid = (line.get_xdata()[1] for line in result.plot("overfit").lines[:2])
    assert f"ridge ({train:.2f} against {number(valid, 2)})" in said
