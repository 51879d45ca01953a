"""The README's headline numbers are those that the notebooks measured.

A notebook names its figures with `Experiment.headlines`, and the file that this writes is kept in nbs/scorecard/. The
README quotes one as a link to the notebook, with the figure's name as its title:

    [0.84](nbs/72_accuracy.ipynb "error on large tables")

The number is the figure, rounded. A percentage may stand for a fraction.
"""

import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
FILES = {path.name.split(".")[0]: path for path in sorted(ROOT.glob("nbs/scorecard/*.headlines.csv"))}
LINK = re.compile(r'\[(-?\d[\d,]*(?:\.\d+)?%?)\]\(nbs/(\S+)\.ipynb\s+"([^"]+)"\)')


def figures(notebook):
    table = pd.read_csv(FILES[notebook], index_col="figure")
    assert "smoke" not in set(table["budget"])
    return table["value"]


def agrees(number, value):
    """Whether the text `number` is `value`, to its own last digit."""
    digits = number.replace(",", "").removesuffix("%")
    last_digit = 10.0 ** -len(digits.partition(".")[2])
    return abs(float(digits) - value * (100 if number.endswith("%") else 1)) <= 0.5001 * last_digit


@pytest.mark.parametrize(("number", "notebook", "name"), LINK.findall(README))
def test_a_headline_number_is_the_measured_one(number, notebook, name):
    assert agrees(number, figures(notebook)[" ".join(name.split())])


@pytest.mark.parametrize("notebook", FILES)
def test_the_kept_figures_are_of_the_run_that_the_notebook_stores(notebook):
    cells = nbformat.read(ROOT / "nbs" / f"{notebook}.ipynb", 4).cells
    stored = "\n".join(out.get("data", {}).get("text/plain", "") for cell in cells for out in cell.get("outputs", []))
    for name, value in figures(notebook).dropna().items():
        shown = re.findall(rf"^ *{re.escape(name)} +(-?[\d.]+)$", stored, re.MULTILINE)
        assert pytest.approx(value, abs=1e-4, rel=1e-5) in map(float, shown), name


def test_every_headline_number_is_linked():
    text = README.split("\n## How it measures up\n")[1].split("\n## ")[0]
    assert LINK.search(text)
    assert re.findall(r"\d+\.\d+|\d+(?:%| times)", LINK.sub("", text)) == []


def test_a_wrong_number_is_caught():
    assert agrees("0.79", 0.7851) and agrees("78.5%", 0.7851) and agrees("30,000", 30_000)
    assert not (agrees("0.78", 0.7851) or agrees("78.6%", 0.7851) or agrees("17", 17.6))
