"""From a table and a target to a model, its evidence and a report."""

from interpretabnet.report.cautions import find_cautions
from interpretabnet.report.decisions import score_file
from interpretabnet.report.evidence import fit_model, gather_evidence
from interpretabnet.report.problem import define_problem
from interpretabnet.report.results import prepare_folder, write_report
from interpretabnet.report.verdict import judge

__all__ = [
    "define_problem",
    "find_cautions",
    "fit_model",
    "gather_evidence",
    "judge",
    "prepare_folder",
    "score_file",
    "write_report",
]
