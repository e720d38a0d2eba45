import re
import shutil

import pytest

from mate_envs.base.extras import missing_lerobot
from tests.docs.pages import PAGES
from tests.helpers import REFERENCE, ROOT, need, need_extra, python

EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES.values()
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code):
    if "Checkpoint(" in code:
        need(not missing_lerobot(), missing_lerobot())
        shutil.copytree(REFERENCE, REFERENCE.relative_to(ROOT))
    need_extra(
        *(library for library in ("stable_baselines3", "supersuit", "torchrl") if library in code)
    )
    result = python(code)
    assert result.returncode == 0, result.stderr


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading():
    links = [
        (page.name, page.parent / (name or page.name), anchor)
        for page in PAGES.values()
        for name, anchor in re.findall(
            r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")
        )
    ]
    assert len(links) > 100
    assert [
        link
        for link in links
        if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))
    ] == []


def test_the_makefile_runs_the_readmes_commands():
    readme, makefile = (
        (ROOT / "README.md").read_text(encoding="utf-8"),
        (ROOT / "Makefile").read_text(),
    )
    recipes = [
        line.strip().replace("$(BIN)", ".venv/bin")
        for line in makefile.splitlines()
        if line.startswith("\t")
    ]
    demo, test, install = recipes[:3]
    assert demo in readme
    assert f"{install} && {test}" in readme
