"""A result as one HTML page. It holds its plots and videos, and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from mate_policies.benchmark.reports.table import LEGEND, rate_text, seeds_text, suite_table
from mate_policies.benchmark.reports.videos import Video
from mate_policies.benchmark.result import Benchmark, rate_of, setting_of


def page(result: Benchmark, videos: Mapping[str, Sequence[Video]]) -> str:
    """Returns the HTML of a `result`, with the `videos` of each case."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.jinja").render(
        result=result,
        videos=videos,
        legend=LEGEND,
        seeds=seeds_text(result),
        tables={suite_id: suite_table(result, suite_id) for suite_id in result["suites"]},
        rate_of=rate_of,
        rate_text=rate_text,
        setting_of=setting_of,
        base64_of=lambda path: base64.b64encode(path.read_bytes()).decode(),
    )
