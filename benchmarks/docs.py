"""Keep the docs' tables equal to the kept figures: `python -m benchmarks.docs`.

A table stands between `<!-- figures: NAME, its baseline -->` and `<!-- end -->`. For one part of a benchmark, it
begins `<!-- figures: NAME/PART -->`.
"""

import re
from pathlib import Path

from benchmarks.figures import grid, load, table

PAGES = sorted((Path(__file__).parents[1] / "docs").rglob("*.md"))
_TABLE = re.compile(r"(<!-- figures: ([\w/]+)(?:, (.+?))? -->\n).*?(<!-- end -->)", re.DOTALL)


def current(page: str) -> str:
    def filled(found: re.Match[str]) -> str:
        opening, name, baseline, closing = found.groups()
        return f"{opening}{table(load(name), baseline) if baseline else grid(load(name))}\n{closing}"

    return _TABLE.sub(filled, page)


def refresh() -> None:
    for page in PAGES:
        page.write_text(current(page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    refresh()
