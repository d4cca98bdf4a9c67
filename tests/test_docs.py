import json
import re
from pathlib import Path

import pytest

from benchmarks.docs import PAGES, current

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_show_the_kept_figures(page):
    text = page.read_text(encoding="utf-8")
    assert text == current(text), "run python -m benchmarks.docs"


@pytest.mark.parametrize(
    "page",
    [*PAGES, *ROOT.glob("*.md"), ROOT / "examples/README.md", ROOT / "training/README.md"],
    ids=lambda page: page.name,
)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("file", sorted(ROOT.glob("src/heedful/bundled/*/manifest.json")), ids=lambda f: f.parent.name)
def test_every_bundled_model_and_its_encoders_have_terms(file):
    manifest, terms = json.loads(file.read_bytes()), (ROOT / "LICENSE-WEIGHTS.md").read_text(encoding="utf-8")
    assert f"| `{manifest['job']}`" in terms
    assert all(part["encoder"]["name"] in terms for part in manifest["parts"].values() if part["encoder"])
