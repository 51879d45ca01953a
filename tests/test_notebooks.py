"""Conventions of the notebooks that papermill and the site rely on, and that neither of them reports when broken."""

import ast
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

NBS = Path(__file__).parents[1] / "nbs"
TOP = sorted(NBS.glob("*.ipynb"))
NOTEBOOKS = TOP + sorted(NBS.glob("library/*.ipynb")) + sorted(NBS.glob("library/[!.]*/*.ipynb"))
EXPERIMENTS = [path for path in TOP if path.name[0] in "789"]


def tagged(path, tag):
    return [cell.source for cell in nbformat.read(path, 4).cells if tag in cell.metadata.get("tags", [])]


@pytest.mark.parametrize("path", EXPERIMENTS, ids=lambda path: path.stem)
def test_an_experiment_takes_its_parameters_from_papermill(path):
    """Without the tag, `-p seed 3` only warns and the default seed runs."""
    cells = tagged(path, "parameters")
    assert len(cells) == 1, "Exactly one cell must be tagged `parameters`."
    defaults = {}
    exec(cells[0], {}, defaults)
    assert {"seed", "budget", "out_dir"} <= defaults.keys()
    assert defaults["budget"] in ("smoke", "standard", "full")
    assert not tagged(path, "injected-parameters"), "Set the defaults instead of storing papermill's own cell."


def test_no_two_notebooks_share_a_page():
    """A page is named after its notebook, less the number."""
    pages = Counter(re.sub(r"^\d+[a-z]*_", "", path.stem) for path in TOP)
    assert pages and [name for name, count in pages.items() if count > 1] == []


def test_no_notebook_stores_an_error_or_a_warning():
    """The site shows stored outputs as they are."""
    noisy = {
        path.name
        for path in NOTEBOOKS
        for cell in nbformat.read(path, 4).cells
        for output in cell.get("outputs", [])
        if (output.output_type == "error" or output.get("name") == "stderr") and "#| hide" not in cell.source
    }
    assert not noisy


# Calls that show nothing, though they end a cell.
SILENT = re.compile(r"test_\w+|assert_\w+|show_doc|to_csv|to_onnx|cleanup|filterwarnings|set_num_threads")


def fault_of(cell):
    """What is wrong with a code cell's stored outputs. Cleaning removes execution counts, so the code must tell."""
    *_, last = ast.parse(cell.source).body
    call = ast.unparse(last.value.func).split(".")[-1] if isinstance(getattr(last, "value", None), ast.Call) else ""
    has_value = isinstance(last, ast.Expr) and not cell.source.endswith(";")
    n_results = sum(output.output_type == "execute_result" for output in cell.outputs)
    if n_results > has_value:
        return "a result that its code cannot give"
    if has_value and not SILENT.fullmatch(call) and not cell.outputs:
        return "no output"
    if ("#| fig-alt" in cell.source) != any("image/png" in output.get("data", {}) for output in cell.outputs):
        return "a plot without alt text, or alt text without a plot"
    return None


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_each_shown_cell_stores_its_own_output(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    shown = [cell for cell in cells if not re.search(r"^#\| (hide|export|exec_doc|default_exp)", cell.source, re.M)]
    assert {cell.source[-60:]: fault for cell in shown if (fault := fault_of(cell))} == {}


def test_a_lost_or_misplaced_output_is_caught():
    result = nbformat.v4.new_output("execute_result", {"text/plain": "1"})
    assert fault_of(nbformat.v4.new_code_cell("table", outputs=[result])) is None
    for source, outputs in [("table", []), ("table", [result] * 2), ("x = 1", [result]), ("#| fig-alt: A\nf();", [])]:
        assert fault_of(nbformat.v4.new_code_cell(source, outputs=outputs))


def test_every_notebook_that_exports_code_tests_it():
    for path in NOTEBOOKS:
        sources = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        others = "\n".join(source for source in sources if "#| export" not in source)
        assert "#| default_exp" not in others or re.search(r"\bassert|\btest_\w+\(|pytest\.raises", others), path


def test_a_link_leads_to_a_file():
    broken = [
        (path.name, link)
        for path in NOTEBOOKS
        for cell in nbformat.read(path, 4).cells
        if cell.cell_type == "markdown"
        for link in re.findall(r"\]\(([\w./]+\.\w+)[#) ]", cell.source)
        if not (path.parent / link).is_file()
    ]
    assert not broken


def test_next_leads_to_the_next_notebook():
    """A reader who follows these links skips nothing."""
    wrong = {
        path.name: link
        for path, following in pairwise(TOP)
        for cell in nbformat.read(path, 4).cells
        for link in re.findall(r"Next: [^\]]*\]\((.*?)\)", cell.source)
        if link != following.name
    }
    assert not wrong


def test_the_top_level_and_the_lessons_stay_short():
    assert len(TOP) <= 48
    for path in NOTEBOOKS:
        cells = [cell.source for cell in nbformat.read(path, 4).cells]
        assert not any("# fmt: skip" in source for source in cells), path
        assert path.name[0] not in "01" or max(source.count("\n") for source in cells) < 65, path
