"""A MkDocs hook that makes the site's search work from a folder, without the network.

The search runs in a web worker, and browsers do not load a worker from a `file://` address.
Material's answer is a script from a CDN. This hook gives the page the worker's text instead.
"""

import json
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority

# Material leaves out its own script if the name of another one contains "iframe-worker".
_SCRIPT_PATH = "assets/iframe-worker-replacement.js"
_SCRIPT = """if (location.protocol === "file:") {
  const source = new Blob([%s], { type: "text/javascript" });
  window.Worker = class extends Worker {
    constructor() {
      super(URL.createObjectURL(source));
    }
  };
}
"""


@event_priority(100)  # before Material's offline plug-in
def on_config(config: MkDocsConfig) -> None:
    """Make every page load the script."""
    config.extra["polyfills"] = [_SCRIPT_PATH]


def on_post_build(config: MkDocsConfig) -> None:
    """Write the script, with the text of Material's search worker in it."""
    site = Path(config.site_dir)
    (worker,) = site.glob("assets/javascripts/workers/search.*.min.js")
    worker_text = json.dumps(worker.read_text(encoding="utf-8"))
    (site / _SCRIPT_PATH).write_text(_SCRIPT % worker_text, encoding="utf-8")
