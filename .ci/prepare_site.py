"""Turn nbs/ into the Quarto project _proc/, with nbdev's processors.

`nbdev_docs` is not used: it rewrites files under version control, and its API boxes garble numpy docstrings.
"""

import inspect
import re
import shutil
import textwrap
from pathlib import Path

from docstring_parser import DocstringParam, DocstringStyle, parse
from execnb.nbio import read_nb, write_nb
from nbdev.config import get_config
from nbdev.processors import FilterDefaults

ROOT = Path(__file__).resolve().parents[1]


class ApiBox:
    """What `show_doc` draws: a heading, the call, and the whole docstring."""

    def __init__(self, sym, name=None, title_level=3):
        self.sym = sym.fget if isinstance(sym, property) else sym
        self.name, self.level = name or self.sym.__qualname__, title_level

    def call(self) -> str:
        if inspect.isclass(self.sym) and issubclass(self.sym, BaseException):  # These have no signature.
            return f"{self.name}({self.sym.__base__.__name__})"
        parameters = inspect.signature(self.sym).parameters.values()
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])
        return textwrap.fill(f"{self.name}{bare}", 100, subsequent_indent="    ", break_on_hyphens=False)

    def sections(self, doc) -> dict[str, list[str]]:
        """The entries of each section of the docstring. Properties count as attributes."""
        found: dict[str, list[str]] = {}
        for item in doc.meta:
            text = item.description or ""
            if isinstance(item, DocstringParam):
                kind = f" ({item.type_name})" if item.type_name else ""
                text = f"- **`{item.arg_name}`**{kind}: {' '.join(text.split())}"
            elif snippet := getattr(item, "snippet", None):
                text = f"```python\n{snippet}\n{text}\n```"
            title = {"param": "Parameters", "attribute": "Attributes"}.get(item.args[0], item.args[0].capitalize())
            found.setdefault(title, []).append(text or getattr(item, "type_name", None) or "")
        for name, member in inspect.getmembers_static(self.sym):
            if isinstance(member, property) and member.__doc__ and not name.startswith("_"):
                found.setdefault("Attributes", []).append(f"- **`{name}`**: {' '.join(member.__doc__.split())}")
        return found

    def _repr_markdown_(self) -> str:
        doc = parse(inspect.cleandoc(self.sym.__doc__ or ""), DocstringStyle.NUMPYDOC)
        parts = [f"{'#' * self.level} `{self.name}`", f"```python\n{self.call()}\n```", doc.description or ""]
        parts += [f"**{title}**\n\n" + "\n".join(entries) for title, entries in self.sections(doc).items()]
        return "\n\n".join(parts)


def inline(image: re.Match[str]) -> str:
    """An SVG image as part of the page, since links inside an image cannot be followed."""
    return f"```{{=html}}\n{(ROOT / 'nbs' / image[1]).read_text('utf-8')}```"


def prepare(source: Path, target: Path) -> None:
    notebook = read_nb(source)
    FilterDefaults()(notebook)
    # A definition whose source is on the page needs no automatic box that repeats it.
    shown = {
        f"show_doc({node.name})"
        for cell in notebook.cells
        if "exports" in cell.get("directives_", {})
        for node in cell.parsed_()
        if hasattr(node, "name")
    }
    notebook.cells = [c for c in notebook.cells if not (c.get("has_sd") and c.source.splitlines()[-1] in shown)]
    for cell in notebook.cells:
        cell.source = re.sub(r"^!\[.*\]\((.*\.svg)\)$", inline, cell.source, flags=re.MULTILINE)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        # Quarto takes any HTML output for a widget, and loads two scripts from a CDN for it.
        if "text/html" in output.get("data", {}):
            html = "".join(output["data"].pop("text/html"))
            output["data"]["text/markdown"] = [f"````{{=html}}\n{html}\n````"]
    write_nb(notebook, target)


if __name__ == "__main__":
    get_config()["renderer"] = "prepare_site.ApiBox"
    shutil.rmtree(ROOT / "_proc", ignore_errors=True)
    shutil.copytree(ROOT / "nbs", ROOT / "_proc", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for path in sorted((ROOT / "nbs").glob("*.ipynb")):
        prepare(path, ROOT / "_proc" / path.name)
