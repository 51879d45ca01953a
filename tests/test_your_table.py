"""A file in, and a model, predictions and a report out."""

import base64
import builtins
import errno
import hashlib
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.metrics import roc_auc_score

import interpretabnet
from interpretabnet.report import define_problem, fit_model, gather_evidence, prepare_folder, write_report

NOTEBOOK = Path(__file__).parents[1] / "nbs" / "80_your_table.ipynb"


def evidence_for(table, target, **options):
    problem = define_problem(table, target, **options)
    return gather_evidence(problem, fit_model(problem, "smoke", verbose=0), "smoke")


def page_in(folder):
    return BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    debt = rng.normal(size=120).round(3)
    return pd.DataFrame(
        {
            "row": [f"=HYPERLINK({i})" for i in range(120)],
            "<b>debt</b>": debt,
            r"$\fee$": rng.choice(["<i>", "=2+2", "收入"], 120),
            "wait": pd.to_timedelta(rng.integers(40, size=120), unit="D"),
            "insured": rng.random(120) < 0.5,
            "grade": np.where(debt > 0.5, "=A", np.where(debt > -0.5, "<s>B", "_C")),
        }
    )


@pytest.fixture(scope="module")
def graded(loans):
    return evidence_for(loans.assign(grade=[*loans["grade"][:-2], "once", None]), "GRADE")


def test_the_one_command(loans, tmp_path):
    table = loans.drop(columns="grade").assign(**{"True": np.where(loans["<b>debt</b>"] > 0, "Yes", "no")})
    table.to_csv(tmp_path / "my loans.csv", sep=";", decimal=",", index=False)
    given = {"path": "my loans.csv", "target": "True", "out_dir": "2024", "budget": "smoke", "drop": "ROW,wait"}
    command = [sys.executable, "-m", "papermill", NOTEBOOK, "out.ipynb"]
    command += [word for pair in given.items() for word in ("-p", *pair)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    written = pd.read_csv(tmp_path / "2024" / "predictions.csv", index_col="row")
    held_out = table.iloc[written.index - 1]
    assert len(written) == 24 and written["actual"].tolist() == held_out["True"].tolist()
    model = interpretabnet.load(tmp_path / "2024" / "model.zip")
    stated = model.predict_proba(held_out.drop(columns=["row", "wait", "True"]))
    np.testing.assert_allclose(written[["probability of Yes", "probability of no"]], stated, atol=1e-6)
    assert "“<b>debt</b>” may give the target away" in page_in(tmp_path / "2024").select_one("#warnings").text


def test_names_and_values_stay_text(loans, graded, tmp_path):
    write_report(graded, tmp_path)
    page = page_in(tmp_path)
    assert [row.td.text for row in page.select("#columns tr")[1:]] == list(loans.columns[:-1])
    assert not page.select("s, td b, td i, script")
    drawn = [ElementTree.fromstring(base64.b64decode(image["src"].partition(",")[2])) for image in page("img")]
    assert {"<b>debt</b>", r"$\fee$", "<i>", "=2+2", "收入"} <= {text for svg in drawn for text in svg.itertext()}
    for name in ("predictions.csv", "reasons.csv"):
        assert not pd.read_csv(tmp_path / name, dtype=str).stack().str.startswith("=").any()
    written = pd.read_csv(tmp_path / "predictions.csv")
    assert written["row (input)"].tolist() == [f"'=HYPERLINK({row - 1})" for row in written["row"]]


def test_a_second_run_is_refused_and_then_replaces_only_its_own_files(graded, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_report(graded, tmp_path)
    (tmp_path / "reason_codes.csv").write_text("column,reason\nwait,Too new\n")
    first = {path: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".zip"}
    for second_run in (lambda: prepare_folder(tmp_path, graded.problem), lambda: write_report(graded, tmp_path)):
        with pytest.raises(FileExistsError, match="overwrite"):
            second_run()
    write_report(graded, tmp_path, overwrite=True)
    assert all(path.read_bytes() == content for path, content in first.items()) and len(list(tmp_path.iterdir())) == 6

    (tmp_path / "model.zip").unlink()
    with pytest.raises(FileExistsError, match="the input table"):
        prepare_folder(tmp_path, define_problem(tmp_path / "predictions.csv", "row"), overwrite=True)
    (tmp_path / "report.html").write_text("my own report")
    with pytest.raises(FileExistsError, match=r"report\.html"):
        write_report(graded, tmp_path, overwrite=True)
    assert (tmp_path / "report.html").read_text() == "my own report"


def test_a_folder_that_takes_no_file_is_refused_before_training(graded, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="Choose another out_dir"):
        prepare_folder(tmp_path / "file" / "results", graded.problem)
    denied = patch("os.open", side_effect=PermissionError(errno.EACCES, "Permission denied"))
    with denied, pytest.raises(PermissionError, match=r"\(Permission denied\). Choose another out_dir"):
        prepare_folder(tmp_path, graded.problem)
    assert list(prepare_folder(tmp_path / "new", graded.problem).iterdir()) == []


def test_a_broken_lightgbm_leaves_the_linear_challenger(graded, tmp_path):
    def without_openmp(name, *arguments, real=builtins.__import__, **options):
        if name == "lightgbm":
            raise OSError("Library not loaded: libomp.dylib")
        return real(name, *arguments, **options)

    with patch("builtins.__import__", without_openmp), pytest.warns(UserWarning, match="libomp"):
        evidence = gather_evidence(graded.problem, graded.model, "smoke")
    assert all(path.exists() for path in write_report(evidence, tmp_path))
    assert [cell.text for cell in page_in(tmp_path).select("#scores tr")[0]("th")][1:] == [
        "This model",
        "Linear model",
        "Constant guess",
    ]


def applications(n_rows, seed, richer=0):
    """Loans whose `months` since a late payment hold the codes -7 and -8."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"income": rng.normal(50 + richer, 10, n_rows).round(1), "cards": rng.poisson(3, n_rows)})
    table["months"] = np.where(rng.random(n_rows) < 0.3, rng.choice([-7, -8], n_rows), rng.integers(60, size=n_rows))
    table["<i>sex"] = rng.choice(["f", "<s>m"], n_rows)
    risk = (50 - table["income"]) / 10 + table["months"].between(0, 20) + rng.logistic(size=n_rows)
    return table.assign(outcome=np.where(risk > 0.5, "bad", "good"))


def test_a_report_for_a_validator(tmp_path):
    earlier, later = applications(400, 0), applications(200, 1, richer=10)
    earlier.to_csv(tmp_path / "2023.csv", index=False)
    later.iloc[:, ::-1].assign(note="new").to_csv(tmp_path / "2024.csv", index=False)
    options = {"monotonic_cst": "Income: down, months:-1", "special_values": "-7,-8", "positive": "bad"}
    options |= {"test_path": tmp_path / "2024.csv", "subgroup": "<i>sex", "drop": "<i>sex", "cutoff": "40%"}
    evidence = evidence_for(tmp_path / "2023.csv", "outcome", **options)
    write_report(evidence, tmp_path)
    page, model = page_in(tmp_path), interpretabnet.load(tmp_path / "model.zip")

    # Every row of the later file is tested, under its own number.
    written, X = pd.read_csv(tmp_path / "predictions.csv", index_col="row"), later[["income", "cards", "months"]]
    risk = model.predict_proba(X)[:, 0]
    assert written.index.tolist() == list(range(1, 201)) and written["<i>sex"].tolist() == later["<i>sex"].tolist()
    np.testing.assert_allclose(written["probability of bad"], risk, atol=1e-6)

    # "bad" is the first class, and the direction is still that of its probability.
    change = model.predict_proba(X.assign(income=X["income"] + 20))[:, 0] - risk
    assert change.max() < 1e-6 and change.min() < -1e-3
    assert page.select_one("#directions tr").text.replace("\xa0", " ") == "Never risesincome, months"

    assert "monotonic_cst" not in page.text and model.model_.positive == "bad"
    assert not evidence.cautions

    reasons = pd.read_csv(tmp_path / "reasons.csv")
    assert len(reasons) and written["declined"][reasons["row"]].all() and (reasons["contribution"] > 0).all()
    assert evidence.cutoffs.loc[0.4, "declined"] == written["declined"].mean()

    assert evidence.drift["size"].to_dict() == {"income": "large", "cards": "small", "months": "small"}
    women = later["<i>sex"] == "f"
    auc = roc_auc_score(later["outcome"][women] == "bad", risk[women])
    assert evidence.subgroups[0].loc["f", "AUC"] == pytest.approx(auc, abs=1e-3)
    assert "<s>m" in page.select_one(".subgroups").text and not page.select("s, h2 i, td i")
    assert hashlib.sha256((tmp_path / "2024.csv").read_bytes()).hexdigest() in page.select_one("#settings").text
    assert "same first reason" in page.select_one("#stability").text and "nan" not in page.text.split()


def test_undeclared_codes_are_pointed_out_and_the_likely_bad_get_adverse_reasons():
    evidence = evidence_for(applications(400, 0), "outcome", positive="bad")
    assert [caution.text.split("If so, ")[1] for caution in evidence.cautions] == [
        'add "months:-8,-7" to special_values.'
    ]
    likely = evidence.predictions["probability of bad"][evidence.reasons.index] >= 0.5
    assert evidence.reasons["contribution"][likely].min() > 0 > evidence.reasons["contribution"][~likely].min()


@pytest.mark.parametrize("extra", [{}, {"same": 1, "empty": None}], ids=["one column", "idle columns"])
def test_a_tiny_table_gets_a_report_that_says_so(extra, tmp_path):
    table = pd.DataFrame({"x": np.arange(20) / 3, "y": np.sin(np.arange(20)), **extra})
    write_report(evidence_for(table, "y"), tmp_path)
    text = page_in(tmp_path).text
    assert "only 4 held-out rows" in text and "Do not trust" in text and "nan" not in text.split()
