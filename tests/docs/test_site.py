"""The site builds strictly, works without the network, and documents every public name."""

import importlib
import inspect
import re
import subprocess
import sys

import pytest

from mate_envs import authoring
from tests.helpers import ROOT, need_chromium, need_extra

pytestmark = pytest.mark.slow

PUBLIC_MODULES = ("mate_envs", "mate_envs.authoring", "mate_data", "mate_policies", "deploy_g1")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    need_extra("mkdocs", "mkdocstrings")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", folder]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="module")
def documented(site):
    """The full names that have a heading in the API reference."""
    html = "".join(page.read_text(encoding="utf-8") for page in site.glob("api/*.html"))
    return set(re.findall(r'<h\d id="([\w.]+)" class="doc doc-heading"', html))


@pytest.mark.parametrize("module", PUBLIC_MODULES)
def test_every_public_name_is_in_the_api_reference(documented, module):
    names = {f"{module}.{name}" for name in importlib.import_module(module).__all__}
    assert names - documented == set()


@pytest.mark.parametrize("name", ["World", "Robot", "Pose"])
def test_every_method_for_task_authors_is_in_the_api_reference(documented, name):
    members = vars(getattr(authoring, name))
    methods = {
        f"mate_envs.authoring.{name}.{key}"
        for key, member in members.items()
        if not key.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
    }
    assert methods
    assert methods - documented == set()


def test_no_page_loads_anything_from_the_network(site):
    loads = re.compile(r'<(?:script|link|img)\b[^>]*\b(?:src|href)="((?:https?:)?//[^"]*)"')
    for page in site.rglob("*.html"):
        assert loads.findall(page.read_text(encoding="utf-8")) == [], page


def test_the_search_works_from_a_folder(site):
    chromium = need_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(offline=True)
        page.goto((site / "index.html").as_uri())
        page.get_by_role("textbox", name="Search").press_sequentially("hold_open")
        first_result = page.locator(".md-search-result__link").first
        assert "api/skills.html" in first_result.get_attribute("href", timeout=120_000)


def test_the_page_of_examples_shows_their_code(site):
    """Ruff takes a line that includes a file for Python, and breaks it, unless it is turned off."""
    html = (site / "reference/examples.html").read_text(encoding="utf-8")
    text = re.sub(r"<[^>]*>", "", html)
    assert "import mate_envs" in text
    assert "--8" not in text
