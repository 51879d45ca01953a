"""The console script, in this process."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from small import classifier, regressor, table

from interpretabnet import cli, load
from interpretabnet.report.decisions import score_file

X, value, label = table(240)
NOTEBOOK = Path(__file__).parents[1] / "nbs" / "80_your_table.ipynb"
LOANS = pd.DataFrame(
    {
        "id": [f"{i:04}" for i in range(240)],
        "debt": [f"{number:.2f} €".replace(".", ",") for number in X["a"]],
        "months": np.where(X["b"] > 1, -7, np.where(X["b"] < -1, -9, (10 * X["b"].abs()).astype(int))),
        "opened": pd.date_range("2020-02-03", periods=240).strftime("%d.%m.%Y"),
        "town": X["kind"].map({"p": "Köln", "q": "Ulm, Donau", "r": "Bonn"}),
        "risk": np.where(value > 0.3, "bad", "good"),
    }
)


def save(rows, path):
    rows.to_csv(path, sep=";", index=False, encoding="cp1252")
    return path


def run(*words):
    return cli.main([str(word) for word in words])


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loans")
    flags = "--target risk --drop id --budget smoke --encoding cp1252 --missing -9,-8 --special-values -7,-6"
    flags += " --monotonic-cst debt:1 --positive bad"
    assert run("fit", save(LOANS, folder / "loans.csv"), *flags.split(), "--out-dir", folder) == 0
    return folder


def test_fit_has_the_parameters_of_the_notebook():
    cells = json.loads(NOTEBOOK.read_text("utf-8"))["cells"]
    [source] = ["".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
    names = set(re.findall(r"^(\w+) =", source, re.MULTILINE))
    assert names == {"path", *cli._FIT, *cli._READING}


def test_score_copies_every_cell_and_agrees_with_the_report(folder, tmp_path, capsys):
    assert run("score", folder / "model.zip", folder / "loans.csv", "--out", tmp_path / "out.csv") == 0
    assert capsys.readouterr().err == "" and (folder / "report.html").exists()
    scored, held_out = read(tmp_path / "out.csv"), pd.read_csv(folder / "predictions.csv")
    assert scored.iloc[:, :6].equals(LOANS.astype(str))
    assert list(scored)[6:] == ["predicted", "probability of bad", "probability of good", "caution"]
    again = scored["probability of bad"].astype(float)[held_out["row"] - 1]
    assert np.allclose(again, held_out["probability of bad"], atol=1e-6)


def test_declined_rows_get_adverse_reasons_whatever_else_is_in_the_file(folder, tmp_path):
    model, path = load(folder / "model.zip"), save(LOANS[:120], tmp_path / "new.csv")
    score_file(model, path, tmp_path / "all.csv")
    risks = np.sort(pd.read_csv(tmp_path / "all.csv")["probability of bad"])
    cutoff = float(risks[-13:-11].mean())
    assert (
        run("score", folder / "model.zip", path, "--out", tmp_path / "all.csv", "--cutoff", cutoff, "--reasons", 2) == 0
    )
    scored = pd.read_csv(tmp_path / "all.csv")
    declined = scored["declined"]
    assert declined.equals(scored["probability of bad"] >= cutoff) and declined.sum() == 12
    assert scored["reason 1"].notna().equals(declined) and set(scored["reason 1"].dropna()) <= set(LOANS)
    assert (scored.filter(like="contribution").stack().dropna() > 0).all()

    assert score_file(model, path, tmp_path / "parts.csv", cutoff=cutoff, reasons=2, chunk_rows=33) == (120, 12)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "parts.csv"), scored, atol=1e-5)
    row = declined.idxmax()
    score_file(model, save(LOANS.iloc[[row], ::-1], path), tmp_path / "one.csv", cutoff=cutoff, reasons=2)
    alone = pd.read_csv(tmp_path / "one.csv").iloc[0, 6:]
    assert alone[["reason 1", "predicted"]].tolist() == scored.loc[row, ["reason 1", "predicted"]].tolist()
    assert alone["reason 1 contribution"] == pytest.approx(scored.loc[row, "reason 1 contribution"], abs=1e-5)


def test_far_values_and_new_categories_warn_once(folder, tmp_path):
    path = save(LOANS.assign(town="Oslo", months=[999] * 150 + [3] * 90), tmp_path / "new.csv")
    with pytest.warns(UserWarning) as caught:
        score_file(load(folder / "model.zip"), path, tmp_path / "out.csv", chunk_rows=70)
    far, unseen = (warning.message for warning in caught)
    assert (far.column, unseen.column) == ("months", "town") and "150 row(s), first with 999" in str(far)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (LOANS.drop(columns="debt"), [], "lacks the model's columns ['debt']"),
        (LOANS.assign(months=[1] * 239 + ["?"]), [], "--missing"),
        (LOANS.assign(debt="1.5"), [], "--decimal"),
        (LOANS[:0], [], "no rows of data"),
        (LOANS, ["--reasons", 4], "need a cutoff"),
        (LOANS, ["--cutoff", 30], "between 0 and 1"),
        (LOANS, ["--cutoff", 0.3, "--positive", "late"], "['bad', 'good']"),
        (LOANS, ["--encoding", "utf-8"], "--encoding"),
        (LOANS, ["--encoding", "klingon"], "klingon"),
        (LOANS, ["--out", "new.csv"], "would be replaced"),
        (LOANS, ["--out", "out.parquet"], "must end in .csv"),
        (LOANS, ["--out", "absent/out.csv"], "folder does not exist"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_gives_one_line_and_changes_no_file(folder, tmp_path, monkeypatch, capsys, rows, flags, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("interpretabnet.report.decisions._CELLS_AT_ONCE", 400)
    Path("out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in (save(rows, tmp_path / "new.csv"), tmp_path / "out.csv")}
    assert run("score", folder / "model.zip", "new.csv", "--out", "out.csv", *flags) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line and {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_both_commands_say_whom_they_decline_and_refuse_to_guess(tmp_path, capsys):
    loans = save(LOANS[["debt", "months", "risk"]], tmp_path / "loans.csv")
    fit = ["fit", loans, "--target", "risk", "--budget", "smoke", "--encoding", "cp1252", "--out-dir", tmp_path]
    score = ["score", tmp_path / "model.zip", loans, "--out", tmp_path / "out.csv", "--cutoff", 0.5]
    assert run(*fit, "--cutoff", 0.5) == 1 and "--positive" in capsys.readouterr().err
    assert run(*fit) == 0
    assert run(*score) == 1 and "--positive" in capsys.readouterr().err

    saved, rule = (tmp_path / "model.zip").read_bytes(), "Declining rows whose probability of bad is at least 0.5"
    named = [*fit, "--cutoff", 0.5, "--positive", "Bad"]
    assert run(*named) == 1 and "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "model.zip").read_bytes() == saved
    for words in ([*score, "--positive", "bad"], [*named, "--overwrite"], score):
        assert run(*words) == 0 and rule in capsys.readouterr().out.splitlines()


def test_the_starter_file_words_the_reasons(folder, tmp_path):
    score = ["score", folder / "model.zip", folder / "loans.csv", "--out", tmp_path / "out.csv", "--spread"]
    score += ["--cutoff", 0.5, "--reasons", 2, "--reason-codes"]
    assert run(*score, folder / "reason_codes.csv") == 0
    assert set(read(tmp_path / "out.csv")["reason 1"]) <= {"", *LOANS}

    read(folder / "reason_codes.csv").assign(reason="Too risky").to_csv(tmp_path / "codes.csv", index=False)
    assert run(*score, tmp_path / "codes.csv") == 0
    scored = read(tmp_path / "out.csv")
    assert set(scored["reason 1"]) == {"", "Too risky"} and set(scored["reason 2"]) == {""}
    assert (scored["spread"].astype(float) > 0).all()


def test_a_wrong_command_gives_one_line(folder, tmp_path, capsys):
    loans = folder / "loans.csv"
    assert run("score", loans, loans, "--out", tmp_path / "out.csv") == 1
    assert run("fit", loans, "--target", "rsk", "--encoding", "cp1252", "--out-dir", tmp_path / "results") == 1
    with pytest.raises(SystemExit, match="2"):
        run("fit", loans)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 3 and "Did you mean 'risk'?" in lines[1] and "--target" in lines[2]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["new.parquet", "new.xlsx", "new.csv.gz"])
def test_a_model_from_python_scores_any_format(tmp_path, name):
    rows = X.assign(a=X["a"].mask(X["b"] > 1), kind=" " + X["kind"])
    model = regressor(max_epochs=1).fit(rows, value)
    getattr(rows.assign(predicted=7), {"t": "to_parquet", "x": "to_excel", "z": "to_csv"}[name[-1]])(tmp_path / name)
    score_file(model, tmp_path / name, tmp_path / "out.tsv", chunk_rows=100)
    scored = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert np.allclose(scored["predicted"], model.predict(rows), atol=1e-5) and (scored["predicted (input)"] == 7).all()


def test_several_targets_and_columns_without_names(tmp_path):
    y = pd.DataFrame({"late": label, "kind": X["kind"]})
    model = classifier(max_epochs=1).fit(X.to_numpy(), y)
    X.to_csv(tmp_path / "new.csv", index=False)
    score_file(model, tmp_path / "new.csv", tmp_path / "out.csv")
    scored = pd.read_csv(tmp_path / "out.csv")
    assert (scored[["predicted late", "predicted kind"]] == model.predict(X.to_numpy())).all(axis=None)
    assert np.allclose(scored["probability of kind = r"], model.predict_proba(X.to_numpy())[1][:, 2], atol=1e-6)
