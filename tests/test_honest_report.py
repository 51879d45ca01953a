"""The report says "good" only where the held-out rows can show it, and decides for no class that was not named."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.metrics import mean_poisson_deviance

from interpretabnet import stability_study
from interpretabnet.datasets import make_policies
from interpretabnet.report import define_problem, find_cautions, fit_model, gather_evidence, judge, write_report


def applicants(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"debt": rng.normal(size=n_rows).round(4), "income": rng.normal(size=n_rows).round(4)})
    return table.assign(late=(2 * table["debt"] + rng.logistic(size=n_rows) > 1).astype(int))


def evidence_for(table, target, **options):
    problem = define_problem(table, target, **options)
    return gather_evidence(problem, fit_model(problem, "smoke"), "smoke")


def check_about(words, evidence):
    [check] = [check for check in judge(evidence)[1] if words in check.question]
    return check


@pytest.mark.parametrize("labels", [("Good", "Bad"), ("no", "yes"), (1, 2), (-1, 1)], ids=str)
@pytest.mark.parametrize("option", [{"cutoff": 0.3}, {"monotonic_cst": "debt:1"}], ids=list)
def test_a_cutoff_or_a_direction_needs_the_class_to_be_named(labels, option):
    table = applicants(100)
    assert define_problem(table, "late", **option).positive == 1
    assert define_problem(table.astype({"late": bool}), "late", **option).positive is True
    table["late"] = np.take(labels, table["late"])
    with pytest.raises(ValueError, match="Name it as positive"):
        define_problem(table, "late", **option)
    assert define_problem(table, "late", positive=str(labels[0]), **option).positive == labels[0]


@pytest.mark.parametrize("n_copies", [4, 400])
def test_copies_stay_on_one_side_even_under_new_identifiers(n_copies):
    table = applicants(400)
    table = pd.concat([table, table[:n_copies]], ignore_index=True).rename_axis("id").reset_index()
    for seed in range(8):
        problem = define_problem(table, "late", seed=seed)
        assert problem.X_train.merge(problem.X_test, on=["debt", "income"]).empty


def test_ranges_and_refits_follow_the_groups():
    customers = applicants(80).rename_axis("customer").reset_index()
    table = customers.loc[customers.index.repeat(10)].assign(month=np.random.default_rng(0).normal(size=800))
    table["late"] = table["debt"] + np.random.default_rng(1).normal(size=80).repeat(10)
    with patch("interpretabnet.report.evidence.stability_study", wraps=stability_study) as study:
        grouped = evidence_for(table, "late", groups="customer")
    assert study.call_args.kwargs["groups"].value_counts().tolist() == [10] * 64
    apart = replace(grouped.problem, test_rows=grouped.problem.test_rows.assign(group=range(160)))
    ungrouped = gather_evidence(apart, grouped.model, "smoke")
    assert np.ptp(grouped.score_range) > 2 * np.ptp(ungrouped.score_range)
    assert grouped.overall["margin"].item() > 2 * ungrouped.overall["margin"].item()


def test_a_small_subgroup_that_is_all_declined_is_found():
    table, later = applicants(600), applicants(900, seed=1).assign(region="north")
    later.loc[:41, ["debt", "region"]] = 2.5, "south"
    later.loc[42:43, "region"] = "east"
    evidence = evidence_for(
        table.assign(region="north"), "late", test_path=later, subgroup="region", drop="region", cutoff=0.5
    )
    check = check_about("region", evidence)
    assert evidence.subgroups[0].loc["south", ["rows", "declined"]].tolist() == [42, 1]
    assert check.grade == "caution" and "under four fifths for “south”" in check.answer
    assert "“east”" in check.answer.partition("too few rows")[2]


def test_a_cutoff_without_a_reference_gives_no_reasons_from_another(tmp_path):
    evidence = evidence_for(applicants(200).assign(age=np.arange(200) % 37), "late", cutoff=1e-9)
    assert evidence.reasons.empty and [caution.kind for caution in evidence.cautions] == ["cutoff"]
    nobody = gather_evidence(replace(evidence.problem, cutoff=0.99999), evidence.model, "smoke")
    for each in (evidence, nobody):
        assert check_about("keep its reasons", each).grade == "cannot tell"
    write_report(nobody, tmp_path)
    assert pd.read_csv(tmp_path / "reasons.csv").empty


def test_an_interrupted_fit_gives_no_model():
    def press_ctrl_c(measures):
        if measures["epoch"] >= 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), pytest.warns(UserWarning):
        fit_model(define_problem(applicants(200), "late"), "smoke", callback=press_ctrl_c)


@pytest.mark.parametrize("column", ["cards", "late"])
@pytest.mark.parametrize("as_file", [True, False])
def test_a_stray_cell_in_the_later_period_is_an_error(tmp_path, column, as_file):
    first = applicants(100).assign(cards=np.arange(100) % 4)
    later = first[:30].astype({column: object})
    later.loc[7, column] = "?"
    if as_file:
        first.to_csv(tmp_path / "first.csv", index=False)
        later.to_csv(tmp_path / "later.csv", index=False)
        first, later = tmp_path / "first.csv", tmp_path / "later.csv"
    with pytest.raises(ValueError, match=rf"'{column}'.*'\?'"):
        define_problem(first, "late", test_path=later)


def test_later_rows_in_another_unit_are_a_caution():
    first, later = (applicants(300, seed).eval("income = 40000 + 9000 * income") for seed in (0, 1))
    assert find_cautions(define_problem(first, "late", test_path=later)) == []
    [caution] = find_cautions(define_problem(first, "late", test_path=later.eval("income = income / 1000")))
    assert (caution.kind, caution.column) == ("later", "income")


def test_months_before_their_year_are_ordered_in_time(tmp_path):
    months = pd.date_range("2021-06", periods=10, freq="MS").repeat(10)
    applicants(100).assign(issued=months.strftime("%m.%Y")).to_csv(tmp_path / "loans.csv", index=False)
    assert define_problem(tmp_path / "loans.csv", "late", date_column="issued").X_test.index.min() == 81


def test_identifiers_keep_their_text(tmp_path):
    table = applicants(120).assign(policy=[f"1.{10 * i}" for i in range(120)], id=[f"{i}.0" for i in range(120)])
    table.to_csv(tmp_path / "loans.csv", index=False)
    write_report(evidence_for(tmp_path / "loans.csv", "late", drop="policy"), tmp_path)
    written = pd.read_csv(tmp_path / "predictions.csv", dtype=str)
    assert written[["policy", "id"]].equals(
        table[["policy", "id"]].iloc[written["row"].astype(int) - 1].reset_index(drop=True)
    )


def test_an_exposure_makes_the_target_a_total(tmp_path):
    policies, _ = make_policies(1500, random_state=0)
    policies.loc[:9, ["exposure", "claims"]] = 0, 99
    evidence = evidence_for(policies, "claims", loss="poisson", exposure="exposure")
    problem, written = evidence.problem, evidence.predictions
    held = policies.iloc[written.index - 1]
    assert "exposure" not in problem.X_train and len(problem.X_train) + len(held) == 1490
    np.testing.assert_allclose(written["actual total"], held["claims"])
    np.testing.assert_allclose(written["predicted total"], evidence.model.predict(problem.X_test) * held["exposure"])

    own = evidence.scores["This model"]
    deviance = mean_poisson_deviance(held["claims"], written["predicted total"]) / held["exposure"].mean()
    assert own["Deviance"] == pytest.approx(deviance, rel=1e-4)
    assert own["Actual / expected"] == pytest.approx(held["claims"].sum() / written["predicted total"].sum(), rel=1e-4)
    write_report(evidence, tmp_path)
    page = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser")
    assert "relativity" in page.text and "RMSE" not in page.text and "nan" not in page.text.split()


@pytest.mark.parametrize(
    "loss", [{"loss": "gamma"}, {"loss": "tweedie"}, {"loss": "quantile", "quantile": 0.9}], ids=str
)
def test_each_loss_gets_a_report(loss, tmp_path):
    table = applicants(300).assign(cost=lambda table: np.exp(table["debt"] + table.pop("late")), share=[1, 2, 3] * 100)
    evidence = evidence_for(table, "cost", weight="share", **loss)
    if "quantile" in loss:
        write_report(evidence, tmp_path)
        assert "90.0% quantile" in (tmp_path / "report.html").read_text("utf-8")
    assert evidence.model.loss == loss["loss"] and np.isfinite(evidence.scores).all(axis=None)
    assert evidence.scores.loc["D²", evidence.challenger] > 0.3 > abs(evidence.scores.loc["D²", "Constant guess"])
