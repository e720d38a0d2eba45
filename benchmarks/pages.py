"""How large the single-file pages are, and how soon Chromium shows them from `file://`.

python -m benchmarks.pages replay FILE.html
python -m benchmarks.pages report STORE
"""

import contextlib
import dataclasses
import itertools
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from playwright.sync_api import Page, sync_playwright

from mate_cli.arguments import StorePath, existing_store
from mate_data.audit.episode import Details, episode_details
from mate_data.audit.page import write_page
from mate_data.episode.codec import EpisodeFile, Summary
from mate_data.episode.lineage import family_order, parent_of, root_of
from mate_data.store.episode_store import EpisodeStore

_SOFTWARE_GL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
#: The second frame begins when the first has been painted.
_PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"

app = typer.Typer(add_completion=False)


@app.callback()
def main() -> None:
    """Measure one of the pages."""


@contextlib.contextmanager
def new_tab() -> Iterator[Page]:
    """Yields an empty tab in a browser that has just started, and so has nothing in its caches."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_SOFTWARE_GL
        )
        yield browser.new_page(viewport={"width": 1280, "height": 800})


@contextlib.contextmanager
def timed(tab: Page, times_s: list[float]) -> Iterator[None]:
    """Append to `times_s` how long the block takes, until `tab` has painted its result."""
    tab.evaluate(_PAINTED)  # what came before does not count
    start = time.perf_counter()
    yield
    tab.evaluate(_PAINTED)
    times_s.append(time.perf_counter() - start)


def times_text(times_s: list[float]) -> str:
    """Returns the median and the largest of `times_s`."""
    return f"median {statistics.median(times_s):.2f} s, at most {max(times_s):.2f} s"


@app.command()
def replay(file: Annotated[Path, typer.Argument(exists=True)], repeats: int = 5) -> None:
    """Open a FILE that `mate replay` or `mate view` has written, until it shows its scene."""
    opening_s: list[float] = []
    for _ in range(repeats):
        with new_tab() as tab:
            with timed(tab, opening_s):
                tab.goto(f"{file.resolve().as_uri()}#t=0")
                tab.wait_for_function("() => document.querySelector('[data-rendered]') !== null")
            clock = tab.inner_text("#clock")
    duration = clock.partition(" / ")[2]
    print(f"A replay of {duration} has {file.stat().st_size / 1e6:.1f} MB.")
    print(f"It opens in: {times_text(opening_s)}")


def _repeated(store: EpisodeStore) -> Iterator[tuple[Summary, Details | str]]:
    """The store's episodes again and again, each time as families with new ids."""
    summaries = sorted(store.summaries().values(), key=family_order)
    rendered = [(each, episode_details(EpisodeFile.at(each.path))) for each in summaries]
    if not rendered:
        raise typer.BadParameter(f"{store.folder} holds no episodes.")
    for copy in itertools.count():
        for summary, details in rendered:
            parent = parent_of(summary)
            provenance = summary.provenance.copy()
            provenance["root_id"] = f"{root_of(summary)}-{copy}"
            provenance["parent_id"] = parent and f"{parent}-{copy}"
            renamed = dataclasses.replace(summary, id=f"{summary.id}-{copy}", provenance=provenance)
            yield renamed, details


@app.command()
def report(store: StorePath, episodes: int = 2500, repeats: int = 5) -> None:
    """Open a report of many episodes, which are those of STORE under new ids."""
    opening_s: list[float] = []
    paging_s: list[float] = []
    filtering_s: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        with path.open("wb") as file:
            entries = itertools.islice(_repeated(existing_store(store)), episodes)
            written = write_page(file, store, entries, {})
        print(f"A report of {written.episodes} episodes has {path.stat().st_size / 1e6:.1f} MB.")
        for _ in range(repeats):
            with new_tab() as tab:
                with timed(tab, opening_s):
                    tab.goto(path.as_uri())
                    tab.wait_for_function("() => document.querySelector('article') !== null")
                tab.focus("#upper-pager [name=next]")
                with timed(tab, paging_s):
                    tab.keyboard.press("Enter")
                tab.focus("[name=search]")
                with timed(tab, filtering_s):
                    tab.keyboard.press("b")
    print(f"It opens in: {times_text(opening_s)}")
    print(f"The next page: {times_text(paging_s)}")
    print(f"The first letter of a search: {times_text(filtering_s)}")


if __name__ == "__main__":
    app()
