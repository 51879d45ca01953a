"""Conventions of the notebooks that papermill and the site rely on, and that neither of them reports when broken."""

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
