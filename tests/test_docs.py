import re
import shutil

import pytest

from mate_data.exports.to_lerobot import missing_lerobot
from tests.helpers import REFERENCE, ROOT, need, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code):
    if "Checkpoint(" in code:
        need(not missing_lerobot(), missing_lerobot())
        shutil.copytree(REFERENCE, REFERENCE.relative_to(ROOT))
    result = python(code)
    assert result.returncode == 0, result.stderr


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_makefile_runs_the_readmes_commands():
    readme, makefile = (ROOT / "README.md").read_text(encoding="utf-8"), (ROOT / "Makefile").read_text()
    recipes = [line.strip().replace("$(BIN)", ".venv/bin") for line in makefile.splitlines() if line.startswith("\t")]
    demo, test, install = recipes[:3]
    assert demo in readme
    assert f"{install} && {test}" in readme
