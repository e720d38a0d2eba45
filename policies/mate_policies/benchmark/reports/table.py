"""A suite's success rates as a table of texts, which each kind of report formats in its way."""

from typing import NamedTuple

from mate_policies.benchmark.protocol import BenchmarkProtocol
from mate_policies.benchmark.result import Benchmark, Rate, setting_of
from mate_policies.benchmark.suites import DEFAULT, find_suite

NOT_RUN = "not run"
MEAN = "Mean"
LEGEND = "Success in percent, with the 95% Wilson interval, in simulation"


class Table(NamedTuple):
    """One suite.

    Attributes:
        title: The suite, and what the policy observes and drives in it.
        heading: The names of the columns.
        rows: One for each task, and one for their means if there are any.
    """

    title: str
    heading: list[str]
    rows: list[list[str]]


def rate_text(rate: Rate) -> str:
    """Returns a `rate` in percent, as in `84 (71 to 92)`."""
    low, high = rate["ci95"]
    return f"{100 * rate['success_rate']:.0f} ({100 * low:.0f} to {100 * high:.0f})"


def seeds_text(result: Benchmark) -> str:
    """Returns which evaluation seeds the `result` has."""
    first = result["protocol"]["first_seed"]
    last = first + result["protocol"]["episodes"] - 1
    return f"seed {first}" if last == first else f"seeds {first} to {last}"


def suite_table(result: Benchmark, suite_id: str) -> Table:
    """Returns the part `suite_id` of a `result`, with a column for each variation."""
    part = result["suites"][suite_id]
    cells: dict[tuple[str, str], str] = {}
    settings = []
    suite = find_suite(suite_id)
    cases = BenchmarkProtocol.of(result["protocol"]).cases_of(suite)
    for case in cases:
        figures = result["cases"].get(case.id)
        cells[case.task, case.variation] = rate_text(figures) if figures else NOT_RUN
        if figures:
            settings.append(setting_of(figures["conditions"]))
    cells |= {(MEAN, variation): rate_text(rate) for variation, rate in part["means"].items()}

    tasks = dict.fromkeys(task for task, _ in cells)
    variations = list(dict.fromkeys(variation for _, variation in cells))
    rows = [[task, *(cells.get((task, each), "") for each in variations)] for task in tasks]
    names = ["Success"] if variations == [DEFAULT] else [each.capitalize() for each in variations]
    title = suite.title_for(cases)
    if title == suite_id and not part["complete"]:
        title += ", in part"
    if settings:
        title += f": {' or '.join(dict.fromkeys(settings))}"
    return Table(title, ["Task", *names], rows)
