"""Turn nbs/ into the Quarto project _proc/, with nbdev's processors.

`nbdev_docs` is not used: it rewrites files under version control, and its API boxes garble numpy docstrings.
"""

import inspect
import re
import shutil
import textwrap
from collections.abc import Mapping
from copy import copy
from itertools import groupby, pairwise
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from docstring_parser import DocstringStyle, parse
from execnb.nbio import read_nb, write_nb
from nbdev.config import get_config
from nbdev.processors import FilterDefaults

ROOT = Path(__file__).resolve().parents[1]
# Quarto's scripts take every link's `href` for text, and throw at an SVG link, where it is an object. They skip an
# empty one, and the browser follows the attribute all the same.
SPARE_SVG_LINKS = """<script>
document.querySelectorAll("svg a").forEach(link => Object.defineProperty(link, "href", {value: ""}));
</script>"""
COLUMNS_ON_A_PHONE = 3
WIDE_PAGE = "---\npage-layout: full\ntoc: false\n"


def entry(name: str | None, kind: str | None, text: str) -> str:
    """A list item for a parameter, an attribute, a result or an error. Any of its parts may be absent."""
    head = f"{name} ({kind})" if name and kind else name or kind
    item = ": ".join(filter(None, [head, " ".join(text.split())]))
    return "- " + re.sub(r"`[^`]*`|<", lambda found: found[0] if found[0] != "<" else "&lt;", item)


class ApiBox:
    """What `show_doc` draws: a heading, the call, and the whole docstring."""

    def __init__(self, sym, name=None, title_level=3):
        # A threaded kernel is an object that holds its function.
        self.sym = sym.fget if isinstance(sym, property) else getattr(sym, "function", sym)
        self.name, self.level = name or self.sym.__qualname__, title_level

    def is_exception(self) -> bool:
        return inspect.isclass(self.sym) and issubclass(self.sym, BaseException)

    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return {} if self.is_exception() else inspect.signature(self.sym).parameters

    def call(self) -> str:
        if self.is_exception():
            return f"{self.name}({self.sym.__base__.__name__})"
        parameters = self.parameters().values()
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])
        return textwrap.fill(f"{self.name}{bare}", 100, subsequent_indent="    ", break_on_hyphens=False)

    def label(self, names: str) -> str:
        """Each name with an anchor for the search, and with its default if it is a parameter that has one."""
        labels, parameters = [], self.parameters()
        for name in names.split(", "):
            label = f"[**`{name}`**]{{#{self.name}.{name.strip('*')} .api}}"
            if name in parameters and parameters[name].default is not inspect.Parameter.empty:
                label += f" = `{parameters[name].default!r}`"
            labels.append(label)
        return ", ".join(labels)

    def sections(self, doc) -> dict[str, list[str]]:
        """The entries of each section of the docstring. Properties count as attributes."""
        found: dict[str, list[str]] = {}
        for item in doc.meta:
            text = item.description or ""
            name = getattr(item, "arg_name", None) or getattr(item, "return_name", None)
            if name or hasattr(item, "type_name"):
                text = entry(name and self.label(name), item.type_name, text)
            elif snippet := getattr(item, "snippet", None):
                text = f"```python\n{snippet}\n{text}\n```"
            title = {"param": "Parameters", "attribute": "Attributes"}.get(item.args[0], item.args[0].capitalize())
            found.setdefault(title, []).append(text)
        for name, member in inspect.getmembers_static(self.sym):
            if isinstance(member, property) and member.__doc__ and not name.startswith("_"):
                found.setdefault("Attributes", []).append(entry(self.label(name), None, member.__doc__))
        return found

    def _repr_markdown_(self) -> str:
        doc = parse(inspect.cleandoc(self.sym.__doc__ or ""), DocstringStyle.NUMPYDOC)
        parts = [f"{'#' * self.level} `{self.name}` {{.api}}", f"```python\n{self.call()}\n```", doc.description or ""]
        parts += [f"**{title}**\n\n" + "\n".join(entries) for title, entries in self.sections(doc).items()]
        return "\n\n".join(parts)


def inline(image: re.Match[str]) -> str:
    """An SVG image as part of the page, since links inside an image cannot be followed."""
    return f"```{{=html}}\n{(ROOT / 'nbs' / image[1]).read_text('utf-8')}{SPARE_SVG_LINKS}\n```"


def repeat_merged_rows(rows: list[Tag]) -> None:
    """Give each row its own copy of a cell that spans several."""
    for row, below in pairwise(rows):
        for place, cell in enumerate(row.select("th, td")):
            if (span := int(str(cell.attrs.pop("rowspan", 1)))) > 1:
                repeated = copy(cell)
                repeated["rowspan"] = str(span - 1)
                below.select("th, td")[place].insert_before(repeated)


def texts(row: Tag) -> list[str]:
    """The text above each column."""
    return [cell.get_text() for cell in row.select("th") for _ in range(int(str(cell.get("colspan", 1))))]


def with_labels(html: str) -> str:
    """Label the cells of each wide table, so that a phone can show its rows as cards."""
    soup = BeautifulSoup(html, "html.parser")
    for table in soup.select("table"):
        columns = zip(*map(texts, table.select("thead tr")), strict=False)
        headings = [", ".join(filter(None, column)) for column in columns]
        if len(headings) > COLUMNS_ON_A_PHONE:
            table["class"] = [*table.get_attribute_list("class"), "cards"]
            repeat_merged_rows(rows := table.select("tbody tr"))
            for row in rows:
                for heading, cell in zip(headings, row.select("th, td"), strict=False):
                    cell["data-label"] = heading
    return str(soup)


def wanted_boxes(notebook) -> list[str]:
    """The automatic boxes to keep, in order. A definition whose source is on the page needs none."""
    exported = [cell for cell in notebook.cells if re.match(r"#\| export$", cell.source, re.MULTILINE)]
    names = [node.name for cell in exported for node in cell.parsed_() if hasattr(node, "name")]
    return [f"show_doc({name})" for name in dict.fromkeys(names)]


def prepare(source: Path, target: Path) -> None:
    notebook = read_nb(source)
    for cell in notebook.cells if source.is_relative_to(ROOT / "nbs" / "library") else []:
        # A library page is read for its helpers, which are internal only to stay out of `__all__`.
        cell.source = re.sub(r"^#\| exporti$", "#| exports", cell.source, flags=re.MULTILINE)
    wanted, cells = wanted_boxes(notebook), []
    FilterDefaults()(notebook)
    for boxes, group in groupby(notebook.cells, lambda cell: bool(cell.get("has_sd"))):
        if boxes:  # nbdev adds them last first, and one for each overload
            by_call = {cell.source.splitlines()[-1]: cell for cell in group}
            group = [by_call[call] for call in wanted if call in by_call]
        cells += group
    notebook.cells = cells
    if source.name[0] in "79":  # Tables of results need the margin's width.
        cells[0].source = cells[0].source.replace("---\n", WIDE_PAGE, 1)
    if source.name[0] == "7":  # A benchmark is read for its results.
        cells[0].source = cells[0].source.replace("---\n", "---\ncode-fold: true\n", 1)
    for cell in notebook.cells:
        cell.source = re.sub(r"^!\[.*\]\((.*\.svg)\)$", inline, cell.source, flags=re.MULTILINE)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        # Quarto takes any HTML output for a widget, and loads two scripts from a CDN for it.
        if "text/html" in output.get("data", {}):
            html = with_labels("".join(output["data"].pop("text/html")))
            output["data"]["text/markdown"] = [f"````{{=html}}\n{html}\n````"]
    write_nb(notebook, target)


if __name__ == "__main__":
    get_config()["renderer"] = "prepare_site.ApiBox"
    shutil.rmtree(ROOT / "_proc", ignore_errors=True)
    shutil.copytree(ROOT / "nbs", ROOT / "_proc", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for path in sorted((ROOT / "_proc").rglob("*.ipynb")):
        prepare(ROOT / "nbs" / path.relative_to(ROOT / "_proc"), path)
