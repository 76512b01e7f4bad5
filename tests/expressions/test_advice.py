"""The lines that findings offer, pasted into params.yaml as a user would."""

import re

import numpy as np
import pandas as pd
import pytest
from derive_tools import features, fit, of_kind, read
from dvc.utils.serialize import loads_yaml

from slopewise.core.errors import UserError
from slopewise.core.params import parse_params
from slopewise.core.schema import Column, Formula, Schema
from slopewise.expressions.writing import between, derive_line, sql_name, where_line

NAMES = [
    "x",
    "建筑面积",
    "Living Area (m²)",
    "order",
    "a: #1, [b]",
    'it\'s "x"',
    "2020",
    "No",
    "${a}",
]


def pasted(message, derive=None):
    """The settings that the message's line gives. `derive` is what data.derive holds already."""
    if found := re.search(r"set `(.*)` under (data|split)", message, re.DOTALL):
        section, text = found[2], f"{found[2]}:\n  {found[1]}\n"
    else:
        entries = re.findall("`([^`]*)`", re.search("add (.*) to data.derive", message)[1])
        section, text = "data", "data:\n  derive:\n" + "".join(f"    {e}\n" for e in entries)
    ((key, value),) = loads_yaml(text)[section].items()
    # DVC's reading and ours agree.
    assert getattr(getattr(parse_params(text), section), key) == value
    return {f"{section}.{key}": (derive or {}) | value if key == "derive" else value}


def straight(name="x", target="y", rows=300):
    random = np.random.default_rng(0)
    x, z = random.uniform(20, 60, (2, rows))
    return pd.DataFrame({name: x, "z": z, target: 3 * x + z + random.normal(0, 3, rows)})


def only(result, kind):
    (finding,) = of_kind(result, kind)
    return finding.message


@pytest.mark.parametrize("name", NAMES)
def test_any_name_survives_sql_and_yaml(name):
    table = straight(name, rows=30)
    schema = read(table, "y")[0].schema
    new = {f"{name}_2x": f"coalesce(2 * {sql_name(name)}, 0)"}
    settings = pasted(derive_line(new, schema)) | pasted(
        where_line(f"{sql_name(name)} > 40", schema)
    )
    found, rows = read(table, "y", derive=settings["data.derive"], where=settings["data.where"])
    assert rows[f"{name}_2x"].tolist() == (2 * table[name][table[name] > 40]).tolist()
    # A second time, the name is taken.
    assert list(pasted(derive_line(new, found.schema))["data.derive"]) == [f"{name}_2x_2"]


@pytest.mark.parametrize("present", ["z < 30 OR z > 50", "z < 30 OR z > 50 -- the ends"])
def test_a_present_condition_stays_in_force(present):
    schema = Schema("y", [Column("z", "number", "z")], where=Formula("data.where", present, ("z",)))
    table = straight()
    _, rows = read(table, "y", where=pasted(where_line("x > 40", schema))["data.where"])
    assert len(rows) == ((table.x > 40) & ~table.z.between(30, 50)).sum()


def test_a_cut_is_round_and_between():
    assert [between(8.78, 14), between(-3, 2), between(0.0123, 0.0131)] == [10, 0, 0.013]
    for low, span in np.random.default_rng(0).lognormal(0, 5, (200, 2)):
        assert -low < between(-low, span - low) < span - low


@pytest.mark.parametrize("name", ["y", "Sale Price"])
def test_capped_target(name):
    table = straight(target=name)
    table[name] = table[name].clip(upper=190.5)
    settings = pasted(only(fit(table, name), "capped-target"))
    result = fit(table, name, settings)
    assert result._study.refit.rows == (table[name] < 190.5).sum()
    assert "`" not in only(result, "capped-target")


def test_a_wild_feature_leaves_the_study_and_gaps_stay():
    table = straight("Living Area")
    table.loc[[3, 4, 5], "Living Area"] = 99999, -7777, np.nan
    result = fit(table, "y", pasted(only(fit(table, "y"), "wild-value")))
    assert result._study.ingest.receipt.dropped == {"outside data.where": 2}
    assert not of_kind(result, "wild-value")


def test_a_wild_target_only_leaves_the_fit():
    table = straight()
    table.loc[3, "y"] = 240_000
    settings = {"split.train_where": "z > 21", "split.fit_wild": True}
    result = fit(table, "y", settings | pasted(only(fit(table, "y", settings), "wild-value")))
    assert result._study.refit.rows == (table.z > 21).drop(3).sum()
    assert result.coefficients.estimate[1] == pytest.approx(3, abs=0.1)


def test_influential_rows():
    table, settings = straight(rows=60), {"split.test_size": 0}
    table.loc[17, ["x", "y"]] = 150, 100
    settings |= pasted(only(fit(table, "y", settings), "influential"))
    result = fit(table, "y", settings)
    assert result._study.refit.rows == 59
    assert result.coefficients.estimate[1] == pytest.approx(3, abs=0.15)
    assert not of_kind(result, "influential")


@pytest.mark.parametrize("shape", ["log", "square"])
def test_curvature(shape):
    table = straight("Living Area", rows=600)
    x = np.exp(table["Living Area"] / 8) if shape == "log" else table["Living Area"]
    bend = 40 * np.log(x) if shape == "log" else (x - 40) ** 2 / 5
    table = table.assign(y=table.y - 3 * table["Living Area"] + bend, **{"Living Area": x})
    settings = {"errors.model": "ols"}
    result = fit(table, "y", settings | pasted(only(fit(table, "y", settings), "curvature")))
    assert not of_kind(result, "curvature")
    assert result.metrics.cv_rmse["ols"] == pytest.approx(3, rel=0.1)


def test_zeros_that_mean_no_value():
    table = straight("blood pressure")
    table["blood pressure"] += 500
    table.loc[:19, "blood pressure"] = 0
    derive = {"z2": "z ^ 2"}
    message = only(fit(table, "y", {"data.derive": derive}), "missing-code")
    assert "list blood pressure in features.drop" in message
    result = fit(table, "y", pasted(message, derive) | {"features.drop": ["blood pressure"]})
    assert "blood pressure_known" in features(result)
    assert result._study.ingest.receipt.columns[-2].missing == 20
    assert not of_kind(result, "missing-code")


def test_mixed_units():
    table = straight()
    length = [f"{x:.3f} cm" if row % 3 else f"{x / 2.54:.3f} in" for row, x in enumerate(table.x)]
    table = table.assign(x=length)
    message = only(read(table, "y")[0], "mixed-units").replace("1 *", "2.54 *")
    result = fit(table, "y", pasted(message) | {"features.drop": ["x"]})
    assert features(result) == ["z", "x_all"]
    assert result.metrics.cv_rmse["ols"] == pytest.approx(3, rel=0.1)
    assert of_kind(result, "mixed-units")[0].severity == "note"


def test_rows_with_no_time():
    table, settings = straight().assign(day=[None, *range(299)]), {"split.time": "day"}
    with pytest.raises(UserError) as error:
        fit(table, "y", settings)
    assert fit(table, "y", settings | pasted(str(error.value)))._study.refit.rows == 299
