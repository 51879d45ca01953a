"""Check a built site: its links, its equations, its pictures' alt text, its search, and that it needs no other host."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup


def faults(site: Path) -> Iterator[str]:
    """Yield one line for each fault of the site in this folder."""
    pages = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in sorted(site.rglob("*.html"))}
    anchors = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    if site / "index.html" not in pages:
        yield "index.html is missing"
    for path, page in pages.items():
        for tag in page.select("[href], [src]"):
            link = str(tag.get("href", tag.get("src")))
            url = urlsplit(link)
            if url.scheme or url.netloc:
                if url.netloc and tag.name != "a":
                    yield f"{path.name}: loads {link}"
                continue
            base = site if url.path.startswith("/") else path.parent
            target = (base / unquote(url.path).lstrip("/")).resolve() if url.path else path
            target = target / "index.html" if target.is_dir() else target
            if not target.is_file() or target.suffix == ".ipynb":
                yield f"{path.name}: no page at {link}"
            elif url.fragment and target in anchors and unquote(url.fragment) not in anchors[target]:
                yield f"{path.name}: no anchor at {link}"
        for equation in page.select("span.math"):
            if not equation.math:
                yield f"{path.name}: cannot render {equation.text}"
        for image in page.select("main img"):
            if not image.get("alt"):
                yield f"{path.name}: {image['src']} has no alt text. Give its cell a `#| fig-alt:` line."
    searchable = {entry["title"] for entry in json.loads((site / "search.json").read_bytes())}
    for name in {"time_limit", "n_members", "save"} - searchable:
        yield f"A search for {name} does not lead to the API page"


if __name__ == "__main__":
    if found := sorted(set(faults(Path(sys.argv[1]).resolve()))):
        sys.exit("\n".join(found))
    print("The site is sound.")
