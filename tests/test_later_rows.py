"""Later rows give the result of clean ones, or a warning that names the column, or an error: never a silent change."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.model_selection import train_test_split
from small import classifier, regressor

from interpretabnet import LaterRowsWarning, TableWarning, cli, load, read_table
from interpretabnet.experiments.tables import TABLES
from interpretabnet.report.decisions import decline_rule, score_file
from interpretabnet.table.later import read_like
from interpretabnet.table.schema import Schema

pytestmark = pytest.mark.filterwarnings("error")


def applications(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"1.{i}0" for i in range(n)],
            "home": rng.choice(["renter", "owner"], n),
            "zip": rng.choice(["01234", "10115", "80331"], n),
            "income": rng.lognormal(10.5, 0.5, n).astype(int),
            "rate": np.where(rng.random(n) < 0.3, 9999, rng.uniform(0.05, 0.3, n).round(3)),
            "used": [f"{share:.1f}%" for share in rng.uniform(2, 95, n)],
            "balance": np.where(rng.random(n) < 0.15, -999, rng.normal(0, 3000, n).round()),
            "opened": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D")).astype(str),
            "late": rng.poisson(1, n),
        }
    )


FIRST, LATER = applications(400, 0), applications(60, 1)
LABELS = np.where(FIRST["late"] + (FIRST["home"] == "renter") > 1, "Bad", "Good")


def save(rows, path, **options):
    getattr(rows, {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}[path.suffix])(
        path, index=False, **options
    )
    return path


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return read_table(save(FIRST, tmp_path_factory.mktemp("first") / "first.csv"), missing=["NA", "#N/A", "-999"])


@pytest.fixture(scope="module")
def model_path(first, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.zip"
    classifier(max_epochs=4, special_values={"rate": [9999]}).fit(first.drop(columns="id"), LABELS).save(path)
    return path


@pytest.fixture(scope="module")
def model(model_path):
    return load(model_path)


def score(model, path, **options):
    out = path.with_name("scored.csv")
    score_file(model, path, out, **options)
    return pd.read_csv(out, dtype=str, keep_default_na=False)


def risks(scored):
    return scored["probability of Bad"].astype(float)


SAME = {
    "letter case": {"home": LATER["home"].str.title()},
    "padding": {"home": LATER["home"] + " "},
    "no leading zero": {"zip": LATER["zip"].astype(int)},
    "32-bit numbers": {"balance": LATER["balance"].astype("float32")},
    "dates as dates": {"opened": pd.to_datetime(LATER["opened"])},
    "blanks for the code": {"balance": LATER["balance"].replace(-999, np.nan)},
}


@pytest.mark.parametrize("change", SAME)
@pytest.mark.parametrize("n_rows", [1, 60])
def test_another_form_gives_the_same_result(model, tmp_path, change, n_rows):
    expected = model.predict_proba(LATER.drop(columns="id"))[:n_rows, 0]
    rows = LATER.assign(**SAME[change])[:n_rows]
    assert np.allclose(model.predict_proba(rows.drop(columns="id"))[:, 0], expected, atol=1e-6)
    for name in ("new.csv", "new.xlsx", "new.parquet"):
        scored = score(model, save(rows, tmp_path / name))
        assert np.allclose(risks(scored), expected, atol=1e-6) and (scored["caution"] == "").all()


EVERY, THIRD, ONE = LATER.index >= 0, LATER.index % 3 == 0, LATER.index == 40
DOUBTFUL = {
    "a new level": ("home", "lodger", THIRD),
    "wholly blank": ("income", None, EVERY),
    "a failed look-up": ("income", "#N/A", THIRD),
    "a failed look-up among labels": ("home", "#N/A", THIRD),
    "thousands": ("income", LATER["income"] / 1000, EVERY),
    "thousands in one row": ("income", LATER["income"] / 1000, ONE),
    "zeros for blanks": ("income", 0, THIRD),
    "per cent beside a code": ("rate", LATER["rate"] * 100, LATER["rate"] < 1),
    "a spreadsheet's fractions": ("used", LATER["used"].str[:-1].astype(float) / 100, EVERY),
    "a fraction in one row": ("used", 0.5, ONE),
    "a new code": ("late", -1, ONE),
    "a placeholder date": ("opened", "1900-01-01", ONE),
}


@pytest.mark.parametrize("change", DOUBTFUL)
def test_a_change_is_pointed_out_by_predict_and_score_alike(model, first, tmp_path, change):
    name, cells, changed = DOUBTFUL[change]
    rows = LATER.assign(**{name: LATER[name].astype(object).mask(changed, cells)})
    path = save(rows, tmp_path / "new.csv")
    with pytest.warns(LaterRowsWarning) as caught:
        model.predict(rows.drop(columns="id"))
        model.predict(read_like(path, first).drop(columns="id"))
        scored = score(model, path, chunk_rows=7)
    assert [warning.message.column for warning in caught] == [name] * 3
    assert scored["caution"].str.startswith(f"{name}: ").tolist() == list(changed)


def test_one_row_is_doubted_only_for_what_training_never_had(model):
    rows = LATER.drop(columns="id")
    for i in range(len(rows)):
        model.predict(rows.iloc[[i]])
    for name, cell in {"income": np.nan, "rate": 13.1, "home": 1}.items():
        with pytest.warns(LaterRowsWarning, match=name):
            model.predict(rows[:1].assign(**{name: cell}))


def test_a_lone_gap_or_new_level_is_marked_without_a_warning(model, tmp_path):
    rows = LATER.assign(income=LATER["income"].mask(ONE), home=LATER["home"].mask(ONE, "lodger"))
    scored = score(model, save(rows.rename(columns=str.upper), tmp_path / "new.csv"))
    assert scored["caution"].tolist() == np.where(ONE, "income: missing; home: new level", "").tolist()


def test_another_unit_in_a_later_file_is_pointed_out(tmp_path):
    first, later = (pd.DataFrame({"mass": [f"{mass} {unit}" for mass in range(50, 200)]}) for unit in ("kg", "lb"))
    schema = Schema.fit(read_table(save(first, tmp_path / "first.csv")))
    with pytest.warns(LaterRowsWarning, match="'mass' is in lb, but in training it was in kg"):
        schema.read(read_table(save(later, tmp_path / "later.csv")))


def test_a_model_without_names_takes_no_row_for_the_header(tmp_path):
    rows = pd.DataFrame({"a": [5, 1, 0] * 10, "b": [7, 0, 3] * 10})
    fitted = regressor(max_epochs=1).fit(rows.to_numpy(), rows["a"])
    for table in (rows, rows.set_axis([0, 1], axis=1)):
        scored = score(fitted, save(table, tmp_path / "new.csv"))
        assert np.allclose(scored["predicted"].astype(float), fitted.predict(rows.to_numpy()), atol=1e-5)


def test_long_codes_keep_their_digits_beside_a_gap(tmp_path):
    rows = pd.DataFrame({"code": pd.array([2**60, 2**60 + 1, None] * 20, "Int64")})
    fitted = regressor(max_epochs=2, categorical_features=["code"]).fit(rows, [0.0, 1, 2] * 20)
    pq.write_table(pa.table({"code": pa.array(rows["code"])}), tmp_path / "new.parquet")
    assert np.allclose(
        score(fitted, tmp_path / "new.parquet")["predicted"].astype(float), fitted.predict(rows), atol=1e-5
    )


@pytest.mark.parametrize("name", ["credit", "breast_cancer", "digits", "baseball_salary", "loan_approval", "happiness"])
def test_ordinary_rows_of_the_benchmark_are_quiet(name):
    X, _ = TABLES[name].load()
    first, later = train_test_split(X, test_size=0.2, random_state=0)
    schema = Schema.fit(first)
    assert schema.read(later).shape == later.shape
    for i in range(5):
        schema.read(later.iloc[[i]])


def test_a_merge_that_drops_the_format_is_noticed(tmp_path):
    rows = FIRST[["balance", "home"]].assign(income=[f"{income:,}".replace(",", ".") for income in FIRST["income"]])
    path = save(rows.astype({"balance": int}), tmp_path / "raw.csv", sep=";")
    merged = read_table(path, decimal=",", missing=["-999"]).merge(pd.DataFrame({"home": ["owner", "renter"]}))
    with pytest.warns(LaterRowsWarning) as caught:
        scored = score(classifier(max_epochs=1).fit(merged, LABELS), path)
    assert {warning.message.column for warning in caught} == {"balance", "income"}
    assert scored["caution"].str.contains("balance")[rows["balance"] == -999].all()


def test_missing_holds_for_a_parquet_training_file(tmp_path):
    rows = pd.DataFrame({"x": np.float32([1.5, -99.9, 2.5]), "country": pd.Categorical(["NA", "?", "DE"])})
    table = read_table(save(rows, tmp_path / "first.parquet"), missing=["NA", "?", "-99.9"])
    assert table.isna().all(axis=1).tolist() == [False, True, False] and table.dtypes.equals(rows.dtypes)
    np.testing.assert_array_equal(Schema.fit(table).read(rows), [[1.5, 1], [np.nan, np.nan], [2.5, 0]])


def test_forgotten_levels_leave_no_trace_and_no_warning():
    mails = pd.DataFrame({"mail": ["none"] * 100 + [f"person{i % 100}@example.org" for i in range(300)]})
    schema = Schema.fit(mails)
    schema = schema.keeping({0: np.array(schema.columns[0].levels) == "none"})
    assert "example" not in json.dumps(schema.to_state())
    assert np.isnan(Schema.from_state(schema.to_state()).read(mails)[100:]).all()


TEXT = LATER.to_csv(index=False, lineterminator="\n")
SUMS = f",,,{LATER['income'].sum()},,,,,{LATER['late'].sum()}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "Source: the bank\n", "footer_rows=1"),
        (TEXT + "Printed on,2024-01-31,,,,,,,\n", "footer_rows=1"),
        (TEXT + "Total" + SUMS, "footer_rows=1"),
        (TEXT + "Yhteensä" + SUMS + "Keskiarvo,,,40000,,,,,1\n", "footer_rows=2"),
        (TEXT[:-25], "footer_rows=1"),
        (TEXT.replace("1.50,", '"1.50,'), "line 7 is not closed"),
        (LATER.join(LATER["income"].rename("x")).to_csv(index=False).replace(",x", ",income"), "'income' twice"),
        (LATER.assign(late=[1] * 59 + ["?"]).to_csv(index=False), "'late' must hold numbers.*missing"),
        (LATER.to_csv(index=False, sep=";", decimal=","), "decimal="),
        (LATER.assign(opened="25/03/2021").to_csv(index=False), "date_format="),
    ],
    ids=lambda each: each[-12:],
)
def test_a_damaged_file_gets_no_decision(model, tmp_path, text, message):
    (tmp_path / "new.csv").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=message):
        score(model, tmp_path / "new.csv", chunk_rows=7)
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]


def test_the_named_options_cure_a_file(model, tmp_path):
    expected = risks(score(model, save(LATER, tmp_path / "new.csv")))
    rows = LATER.assign(used=LATER["used"].str.replace(".", ","), opened=pd.to_datetime(LATER["opened"]))
    text = rows.to_csv(index=False, sep=";", decimal=",", date_format="%d/%m/%y").replace("-999,0", "?")
    (tmp_path / "new.csv").write_text(text + "Source: the bank\n")
    scored = score(model, tmp_path / "new.csv", decimal=",", date_format="%d/%m/%y", missing=["?"], footer_rows=1)
    assert risks(scored).equals(expected)


def test_carried_cells_keep_their_text_and_run_no_formula(model, tmp_path):
    rows = LATER[:3].assign(**{"=note": ["=1+1", "-5", "@home"], "caution": "mine"})
    scored = score(model, save(rows, tmp_path / "new.csv"))
    assert scored["id"].tolist() == ["1.00", "1.10", "1.20"] and (scored["caution (input)"] == "mine").all()
    assert scored["'=note"].tolist() == ["'=1+1", "-5", "'@home"]


def test_a_cutoff_needs_the_class_of_interest(model, model_path, first, tmp_path, capsys):
    path, out = save(LATER, tmp_path / "new.csv"), tmp_path / "scored.csv"
    words = ["score", str(model_path), str(path), "--out", str(out), "--cutoff", "0.5"]
    assert cli.main(words) == 1 and "--positive" in capsys.readouterr().err and not out.exists()
    assert cli.main([*words, "--positive", "Bad"]) == 0
    scored = pd.read_csv(out)
    assert scored["declined"].equals(scored["probability of Bad"] >= 0.5)
    assert decline_rule(model, 0.5, "Bad") == "Declining rows whose probability of Bad is at least 0.5"
    X = first[["late"]]
    named, flags = (
        classifier(max_epochs=1, positive_class="Bad").fit(X, LABELS),
        classifier(max_epochs=1).fit(X, LABELS == "Bad"),
    )
    assert "of Bad is" in decline_rule(named, 0.3) and "of True is" in decline_rule(flags, 0.3)


def test_reason_codes_and_spread(model, tmp_path):
    path = save(LATER[:12], tmp_path / "new.csv")
    codes = pd.DataFrame({"column": list(LATER)[1:], "reason": "=One reason"})
    cutoff = risks(score(model, path)).median()
    scored = score(model, path, cutoff=cutoff, positive="Bad", reasons=2, reason_codes=codes, spread=True)
    assert (
        set(scored["reason 1"][scored["declined"] == "True"]) == {"'=One reason"} and (scored["reason 2"] == "").all()
    )
    assert np.allclose(scored["spread"].astype(float), model.predict_spread(LATER[:12].drop(columns="id")), atol=1e-6)


def test_each_target_gets_its_spread(first, tmp_path):
    fitted = regressor(max_epochs=1).fit(first[["home", "income"]], first[["late", "used"]])
    scored = score(fitted, save(LATER, tmp_path / "new.csv"), spread=True)
    assert list(scored)[-5:] == ["predicted late", "spread late", "predicted used", "spread used", "caution"]


WRITER = """
import runpy, sys
with runpy.run_path(sys.argv[1])["replacing"](sys.argv[2]) as file:
    file.write(b"rows" * 100_000)
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_terminated_writer_leaves_no_copy(tmp_path, ending):
    archives = Path(cli.__file__).parent / "formats" / "archives.py"
    command = [sys.executable, "-c", WRITER, archives, tmp_path / "scored.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        writer.send_signal(ending)
        assert writer.wait() == -ending
    assert not list(tmp_path.iterdir())


def test_a_repeated_header_is_no_applicant(model, tmp_path):
    (tmp_path / "new.csv").write_text(TEXT + TEXT)
    with pytest.warns(TableWarning, match="repeats the header") as caught:
        assert len(score(model, tmp_path / "new.csv", chunk_rows=7)) == 120
    assert len(caught) == 1
