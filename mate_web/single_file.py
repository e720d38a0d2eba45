"""Joins a page, its styles, its modules and its data into one HTML file.

The file loads nothing from elsewhere, and works from `file://` and in a sandboxed frame. Its
Content-Security-Policy allows one style and one script, by their hashes. That script turns each
module into a blob, so the modules are the same as those of a page that is served.
"""

import base64
import hashlib
import json
import re
from collections.abc import Iterable
from graphlib import TopologicalSorter
from pathlib import Path
from typing import IO

from mate_web.files import STATIC, require_three

_CHARSET = '<meta charset="utf-8">'
_STYLESHEET = re.compile(r' *<link rel="stylesheet" href="([^"]+)">\n')
_MAIN_MODULE = re.compile(r' *<script type="module" src="([^"]+)"></script>\n')
#: An `import` or `export` statement up to its relative path, and that path.
_IMPORT = re.compile(
    r"""^(?P<start>import\s+|(?:import|export)\b[^;"'()=]*\bfrom\s+)["'](?P<path>\.[^"']+)["']""",
    re.MULTILINE,
)
_LOADER = """
const urls = [];
for (const source of %s) {
  const linked = source.replace(/"mate-module:(\\d+)"/g, (_, index) => `"${urls[index]}"`);
  urls.push(URL.createObjectURL(new Blob([linked], { type: "text/javascript" })));
}
import(urls.at(-1));
"""


def _script_json(value: object) -> str:
    """JSON without `<`, so that no text in it can close the element that holds it."""
    finite = json.loads(json.dumps(value), parse_constant=str)  # JavaScript does not read NaN
    return json.dumps(finite, separators=(",", ":")).replace("<", "\\u003c")


def _imported(module: Path, statement: re.Match[str]) -> Path:
    return (module.parent / statement["path"]).resolve()


def _linked_modules(main: Path) -> list[str]:
    """The source of each module after those that it imports, which it names by their indices."""
    sources: dict[Path, str] = {}
    imports: dict[Path, list[Path]] = {}
    waiting = [main.resolve()]
    while waiting:
        module = waiting.pop()
        if module in sources:
            continue
        if module.parent.name == "vendor":
            require_three()
        sources[module] = module.read_text("utf-8")
        imports[module] = [_imported(module, each) for each in _IMPORT.finditer(sources[module])]
        waiting += imports[module]
    order = list(TopologicalSorter(imports).static_order())

    def linked(module: Path) -> str:
        def by_index(statement: re.Match[str]) -> str:
            return f'{statement["start"]}"mate-module:{order.index(_imported(module, statement))}"'

        return _IMPORT.sub(by_index, sources[module])

    return [linked(module) for module in order]


def _hash_source(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _html_around_data(name: str) -> tuple[str, str]:
    html = (STATIC / name / "index.html").read_text("utf-8")
    style = "\n".join((STATIC / path).read_text("utf-8") for path in _STYLESHEET.findall(html))
    (main,) = _MAIN_MODULE.findall(html)
    script = _LOADER % _script_json(_linked_modules(STATIC / main))
    policy = (
        f"default-src 'none'; script-src {_hash_source(script)} blob:; "
        f"style-src {_hash_source(style)}; img-src data:; base-uri 'none'; form-action 'none'"
    )
    additions = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<style>{style}</style>'
    )
    html = _MAIN_MODULE.sub("", _STYLESHEET.sub("", html))
    html = html.replace(_CHARSET, f"{_CHARSET}\n{additions}")
    before, end_of_body, after = html.rpartition("</body>")
    head = f'{before}<script id="embedded-data" type="application/json">['
    tail = f"]</script>\n<script>{script}</script>\n{end_of_body}{after}"
    return head, tail


def write_single_file(file: IO[bytes], name: str, items: Iterable[object]) -> None:
    """Write a page as one HTML file.

    Args:
        file: Where it goes.
        name: The page's folder in `static`. Its `index.html` has one module script, and names it
            and its styles relative to `static`. The modules import each other by relative paths,
            and without cycles.
        items: JSON values, which the page gets as an array from `embeddedData` in `dom.js`. They
            are written one by one, so they need not fit in memory together. A number that is not
            finite becomes a text, such as `"NaN"`.

    Raises:
        SetupError: If the page needs three.js, and that is not installed.
    """
    head, tail = _html_around_data(name)
    file.write(head.encode())
    separator = ""
    for item in items:
        file.write(f"{separator}{_script_json(item)}".encode())
        separator = ",\n"
    file.write(tail.encode())
