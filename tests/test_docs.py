import re
from pathlib import Path

import pytest

from scripts import cli_reference

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "rescorer/weights/README.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda it: str(it.relative_to(ROOT)))
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [it for it in targets if not (page.parent / it).exists()] == []


def test_the_readme_names_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [it.name for it in ROOT.glob("docs/*.md") if f"docs/{it.name}" not in readme] == []


def test_the_command_line_reference_is_current():
    assert cli_reference.PAGE.read_text("utf-8") == cli_reference.reference()
