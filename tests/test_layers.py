"""Imports run one way: a module imports only from notebooks that come before its own in the site's sidebar.

A module that itself imports nothing from the package cannot close a cycle, so any notebook may use it.
"""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


def pages(contents):
    """The files under a part of the sidebar, in order."""
    if isinstance(contents, str):
        return sorted((ROOT / "nbs").glob(contents))
    if isinstance(contents, dict):
        return pages(contents.get("contents") or contents["auto"])
    return [page for part in contents for page in pages(part)]


ORDER = pages(yaml.safe_load((ROOT / "_quarto.yml").read_text(encoding="utf-8"))["website"]["sidebar"])


def exported_modules():
    """Each generated module's notebook and source."""
    modules = {}
    for path in (ROOT / "interpretabnet").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if notebook := re.search(r"File to edit: \S*(nbs/\S+\.ipynb)", source):
            modules[".".join(path.relative_to(ROOT).with_suffix("").parts)] = ROOT / notebook[1], source
    return modules


def imports(module, source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (parent, *(f"{parent}.{each.name}" for each in node.names))
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def test_the_sidebar_lists_every_notebook_once():
    notebooks = [path for path in (ROOT / "nbs").rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts]
    assert sorted(path for path in ORDER if path.suffix == ".ipynb") == sorted(notebooks)


def test_no_module_imports_from_a_later_notebook():
    modules = exported_modules()
    used = {module: modules.keys() & imports(module, source) for module, (_, source) in modules.items()}
    backwards = {
        (module, other)
        for module, (notebook, _) in modules.items()
        for other in used[module]
        if used[other] and ORDER.index(modules[other][0]) > ORDER.index(notebook)
    }
    assert len(modules) > 50 and not backwards


def test_a_library_notebook_is_named_after_its_module():
    for module, (notebook, _) in exported_modules().items():
        own = ROOT.joinpath("nbs", "library", *module.split(".")[1:]).with_suffix(".ipynb")
        assert notebook == own or (notebook.parent.name == "nbs" and re.match(r"[01]\d_", notebook.name))
