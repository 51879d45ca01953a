"""Give each function, method and parameter of the API page an entry of its own in the site's search.

Quarto indexes a page only by its main sections. It runs this script after rendering.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag

PAGE = "api.html"


def words(tag: Tag) -> str:
    return " ".join(tag.get_text().split())


def hit(anchor: str, name: str, text: str) -> dict[str, str]:
    """A name is both the title and the section, which ranks it above any page that only mentions it."""
    link = f"{PAGE}#{anchor}"
    return {"objectID": link, "href": link, "title": name.rpartition(".")[2], "section": name, "text": text}


def hits(page: BeautifulSoup) -> Iterator[dict[str, str]]:
    for box in page.select("section.api"):
        call, summary = box.select_one("pre"), box.select_one("p")
        yield hit(box["id"], words(box.select_one("h3, h4")), " ".join(map(words, filter(None, [call, summary]))))
    for name in page.select("span.api"):
        yield hit(name["id"], name["id"], words(name.find_parent("li")))


if __name__ == "__main__":
    site = Path(os.environ["QUARTO_PROJECT_OUTPUT_DIR"])
    if (site / PAGE).exists():
        others = [each for each in json.loads((site / "search.json").read_bytes()) if not each["href"].startswith(PAGE)]
        entries = [*hits(BeautifulSoup((site / PAGE).read_bytes(), "html.parser")), *others]
        (site / "search.json").write_text(json.dumps(entries), "utf-8")
