"""The Python examples of the docs run, and the docs agree with the rest of the repository."""

import re
import shutil
from pathlib import Path

import pytest

from mate_envs.base.extras import missing_lerobot
from tests.docs.pages import PAGES
from tests.helpers import REFERENCE, ROOT, need, need_extra, need_vulkan, python

pytestmark = pytest.mark.slow


def text_of(page):
    return page.read_text(encoding="utf-8")


def code_blocks(page, language):
    """A block marked `python` is a whole program. One marked `py` is a part of one."""
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


EXAMPLES = [
    pytest.param(code, id=f"{name}-{number}")
    for name, page in PAGES.items()
    for number, code in enumerate(code_blocks(page, "python"))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code):
    if "Checkpoint(" in code:
        need(not missing_lerobot(), missing_lerobot())
        shutil.copytree(REFERENCE, REFERENCE.relative_to(ROOT))
    if "/usr/share/sweethome3d" in code:
        need(Path("/usr/share/sweethome3d").is_dir(), "Install Debian's sweethome3d-furniture.")
    if 'renderer="filament"' in code:
        need_vulkan()
    if 'physics="warp"' in code:
        need_extra("mujoco_warp")
    libraries = ("stable_baselines3", "supersuit", "torchrl")
    need_extra(*(library for library in libraries if library in code))
    result = python(code)
    assert result.returncode == 0, result.stderr


def test_the_blocks_of_the_task_tutorial_make_up_its_example():
    blocks = code_blocks(PAGES["tutorials/write_a_task"], "py")
    _, _, after_docstring = text_of(ROOT / "examples/serve_a_guest.py").partition('\n"""\n')
    assert "".join(blocks).split() == after_docstring.split()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", text_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading():
    """The site's build checks its own pages. This also covers the README and the like."""
    pages = [*PAGES.values(), *ROOT.glob("policies/*/README.md")]
    checked = 0
    for page in pages:
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text_of(page)):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page} links to {name}."
            assert not anchor or anchor in anchors(target), f"{page} links to {name}#{anchor}."
            checked += 1
    assert checked > 100


def test_the_pages_that_the_source_names_exist():
    folders = ("mate_*", "deploy_g1", "policies", "teleop/mate_teleop", "benchmarks", "examples")
    files = [file for folder in folders for file in ROOT.glob(f"{folder}/**/*.py")]
    files += [ROOT / "pyproject.toml", ROOT / "CHANGELOG.md", *ROOT.glob("mate_web/static/*/*.js")]
    named = {page for file in files for page in re.findall(r"docs/[\w/]+\.md", text_of(file))}
    assert named
    assert {page for page in named if not (ROOT / page).exists()} == set()


def test_the_makefile_runs_the_readmes_commands():
    readme = text_of(ROOT / "README.md")
    makefile = text_of(ROOT / "Makefile").replace("$(BIN)", ".venv/bin")
    demo = re.search(r"(?m)^demo:.*\n\t(.*)", makefile)[1]
    assert demo in readme
    assert "```sh\nmake test\n```" in readme
    assert re.search(r"(?m)^test: install\n\t\.venv/bin/pytest$", makefile)


def test_each_make_command_of_the_docs_exists():
    targets = set(re.findall(r"(?m)^([\w-]+):", text_of(ROOT / "Makefile")))
    for page in PAGES.values():
        assert set(re.findall(r"`make ([\w-]+)`", text_of(page))) <= targets, page
