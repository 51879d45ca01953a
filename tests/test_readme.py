"""The README's headline numbers are those that the notebooks show.

Such a number is a link, whose title names a line of the notebook's stored output:

    [0.96](nbs/73_trust.ipynb "InterpreStability, 2,333 credit rows")

The number must be the first that follows those words, rounded to the README's digits. A title that ends in ", value 3"
takes the third. A percentage may stand for a fraction.
"""

import re
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
HEADLINE_SECTIONS = ("How it measures up", "Do the papers hold?")
NUMBER = r"-?\d[\d,]*(?:\.\d+)?%?"
LINK = re.compile(rf'\[({NUMBER})\]\((nbs/\S+\.ipynb)\s+"([^"]+)"\)')


def shown(notebook):
    """The text of a notebook's stored outputs."""
    outputs = [output for cell in nbformat.read(ROOT / notebook, 4).cells for output in cell.get("outputs", [])]
    return "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)


def value(number):
    return float(number.replace(",", "").rstrip("%")) / (100 if number.endswith("%") else 1)


def agrees(number, title, output):
    """Whether `number` is the value that `title` names in `output`, to its own last digit."""
    words, _, place = title.partition(", value ")
    label = r"\s+".join(map(re.escape, words.split()))
    lines = re.findall(rf"(?<!\S){label}:? (.*)", output)
    found = re.findall(rf"(?<!\S){NUMBER}(?![\w%])", " ".join(lines))[int(place or 1) - 1 :]
    last_digit = value(re.sub(r"\d(?=%?$)", "1", re.sub(r"\d", "0", number.lstrip("-"))))
    return bool(found) and abs(value(found[0]) - value(number)) <= 0.5001 * last_digit


@pytest.mark.parametrize(("number", "notebook", "title"), LINK.findall(README))
def test_a_headline_number_is_its_notebooks(number, notebook, title):
    assert agrees(number, title, shown(notebook))


@pytest.mark.parametrize("section", HEADLINE_SECTIONS)
def test_every_headline_number_is_linked(section):
    text = README.split(f"\n## {section}\n")[1].split("\n## ")[0]
    assert LINK.search(text)
    assert re.findall(r"\d+\.\d+|\d+(?:%| times)", LINK.sub("", text)) == []


def test_a_wrong_number_is_caught():
    output = "         AUC  rows\ncredit  0.7851  30,000\ngerman credit_2  0.9\nWins: 17 of 20"
    right = {"0.79": "credit", "78.5%": "credit", "30,000": "credit, value 2", "17": "Wins", "20": "Wins, value 2"}
    wrong = {"0.78": "credit", "78.6%": "credit", "30,000": "credit", "0.9": "credit, value 3", "17": "Losses"}
    assert all(agrees(number, title, output) for number, title in right.items())
    assert not any(agrees(number, title, output) for number, title in wrong.items())
