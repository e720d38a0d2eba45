"""Several results side by side, as Markdown."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mate_data.exports.card import literal
from mate_policies.benchmark.protocol import Protocol
from mate_policies.benchmark.reports.table import LEGEND, MEAN, rate_text, seeds_text
from mate_policies.benchmark.result import Benchmark, CaseResult, Rate, setting_of
from mate_policies.benchmark.suites import DEFAULT, SUITES, TRAINED_APART, Case, find_suite

_SHOWN_HASH_DIGITS = 8


class _Board(NamedTuple):
    """Only results that agree in all of these share a table."""

    suite: str
    setting: str
    seeds: str


class _Column(NamedTuple):
    name: str
    rates: dict[str, Rate]

    @property
    def rank(self) -> float:
        """The best mean comes first, and those without one come last."""
        means = [rate for row, rate in self.rates.items() if row.startswith(MEAN)]
        return -means[0]["success_rate"] if means else 1


def leaderboard(results: Sequence[Benchmark]) -> str:
    """Returns a table for each suite, track and set of seeds among the checked `results`."""
    boards: dict[_Board, list[_Column]] = defaultdict(list)
    for result in results:
        for suite_id in result["suites"]:
            for setting, rates in _rates_by_setting(result, suite_id).items():
                board = _Board(suite_id, setting, seeds_text(result))
                boards[board].append(_Column(result["name"], rates))

    suite_ids = [suite.id for suite in SUITES]
    lines = [f"{LEGEND}."]
    for board in sorted(boards, key=lambda each: (suite_ids.index(each.suite), each)):
        columns = sorted(boards[board], key=lambda column: column.rank)
        lines += ["", f"### {board.suite}: {_text(board.setting)}, {board.seeds}", ""]
        lines += _table(columns)
    return "\n".join(lines) + "\n"


def _rates_by_setting(result: Benchmark, suite_id: str) -> dict[str, dict[str, Rate]]:
    """A policy for each task may have another track in each."""
    rates: dict[str, dict[str, Rate]] = defaultdict(dict)
    means = result["suites"][suite_id]["means"]
    for case in Protocol.of(result["protocol"]).cases_of(find_suite(suite_id)):
        figures = result["cases"].get(case.id)
        if figures is None:
            continue
        of_setting = rates[setting_of(figures["conditions"])]
        of_setting[_row_name(case.task, case.variation) + _partners_text(case, figures)] = figures
        if case.variation in means and case.partner != TRAINED_APART:
            of_setting[_row_name(MEAN, case.variation)] = means[case.variation]
    return rates


def _row_name(task: str, variation: str) -> str:
    return task if variation == DEFAULT else f"{task}, {variation}"


def _partners_text(case: Case, figures: CaseResult) -> str:
    """Scores with different learned partners must not share a row."""
    if case.partner != TRAINED_APART:
        return ""
    conditions = figures["conditions"]
    names = []
    for robot, driver in conditions["drivers"].items():
        if robot != conditions["agent"]:
            digest = str(driver.get("checkpoint_sha256", ""))[:_SHOWN_HASH_DIGITS]
            names.append(f"{driver.get('name', driver['kind'])} {digest}".strip())
    return f" ({', '.join(names)})"


def _text(text: str) -> str:
    return literal(" ".join(text.split()))


def _table(columns: Sequence[_Column]) -> list[str]:
    names = dict.fromkeys(name for column in columns for name in column.rates)
    rows = [["Task", *(_text(column.name) for column in columns)], ["---"] * (len(columns) + 1)]
    for name in sorted(names, key=lambda each: each.startswith(MEAN)):
        cells = [rate_text(each.rates[name]) if name in each.rates else "" for each in columns]
        rows.append([_text(name), *cells])
    return [f"| {' | '.join(row)} |" for row in rows]
