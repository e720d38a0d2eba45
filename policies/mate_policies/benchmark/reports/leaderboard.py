"""Several results side by side, as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mate_data.exports.card import literal
from mate_policies.benchmark.protocol import BenchmarkProtocol
from mate_policies.benchmark.reports.table import LEGEND, MEAN, rate_text, seeds_text
from mate_policies.benchmark.result import Benchmark, CaseResult, Rate, setting_of
from mate_policies.benchmark.suites import DEFAULT, TRAINED_APART, Case

_SHOWN_HASH_DIGITS = 8


class _Board(NamedTuple):
    """Only results that agree in all of these share a table."""

    suite: str
    setting: str
    seeds: str


@dataclass
class _Column:
    """One result in one table. Its rates are by the name of their row."""

    name: str
    rates: dict[str, Rate] = field(default_factory=dict)
    means: dict[str, Rate] = field(default_factory=dict)

    @property
    def rank(self) -> float:
        """The best first mean comes first, and results without one come last."""
        return next((-mean["success_rate"] for mean in self.means.values()), 1)


def leaderboard(results: Sequence[Benchmark]) -> str:
    """Returns a table for each suite, track and set of seeds among the checked `results`."""
    boards: dict[_Board, list[_Column]] = defaultdict(list)
    names: Counter[str] = Counter()
    for result in results:
        names[result["name"]] += 1
        number = names[result["name"]]
        name = result["name"] if number == 1 else f"{result['name']} ({number})"
        for board, column in _columns(result, name).items():
            boards[board].append(column)

    lines = [f"{LEGEND}."]
    for board in sorted(boards):
        columns = sorted(boards[board], key=lambda column: column.rank)
        lines += ["", f"### {board.suite}: {_text(board.setting)}, {board.seeds}", ""]
        lines += _table(columns)
    return "\n".join(lines) + "\n"


def _columns(result: Benchmark, name: str) -> dict[_Board, _Column]:
    """A policy for each task may have another track in each, and so stand in several tables."""
    columns: dict[_Board, _Column] = defaultdict(lambda: _Column(name))
    protocol = BenchmarkProtocol.of(result["protocol"])
    for suite in protocol.suites:
        means = result["suites"][suite.id]["means"]
        for case in protocol.cases_of(suite):
            if case.id not in result["cases"]:
                continue
            figures = result["cases"][case.id]
            setting = setting_of(figures["conditions"])
            column = columns[_Board(suite.title_for([case]), setting, seeds_text(result))]
            column.rates[_row_name(case.task, case.variation) + _hashes_text(case, figures)] = (
                figures
            )
            if case.variation in means and case.partner != TRAINED_APART:
                column.means[_row_name(MEAN, case.variation)] = means[case.variation]
    return columns


def _row_name(task: str, variation: str) -> str:
    return task if variation == DEFAULT else f"{task}, {variation}"


def _hashes_text(case: Case, figures: CaseResult) -> str:
    """Scores with other learned partners, or with other code of a user's task, get other rows."""
    conditions = figures["conditions"]
    parts = []
    if "task_sha256" in conditions:
        parts.append(conditions["task_sha256"][:_SHOWN_HASH_DIGITS])
    for robot, driver in conditions["drivers"].items():
        if case.partner == TRAINED_APART and robot != conditions["agent"]:
            digest = str(driver.get("checkpoint_sha256", ""))[:_SHOWN_HASH_DIGITS]
            parts.append(f"{driver.get('name', driver['kind'])} {digest}".strip())
    return f" ({', '.join(parts)})" if parts else ""


def _text(text: str) -> str:
    return literal(" ".join(text.split()))


def _table(columns: Sequence[_Column]) -> list[str]:
    rows = [["Task", *(_text(column.name) for column in columns)], ["---"] * (len(columns) + 1)]
    for part in ([each.rates for each in columns], [each.means for each in columns]):
        for name in dict.fromkeys(name for rates in part for name in rates):
            cells = [rate_text(rates[name]) if name in rates else "" for rates in part]
            rows.append([_text(name), *cells])
    return [f"| {' | '.join(row)} |" for row in rows]
