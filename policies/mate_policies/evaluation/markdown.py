"""A result as Markdown, which also reads well in a terminal.

A stored `result.md` counts as unedited only if it equals this text. So a change of wording makes
every earlier report look edited.
"""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping

from mate_data.exports.card import literal
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.rendering.looks.option import PLAIN
from mate_policies.evaluation.result import Comparison, Result

_PAIRINGS = {
    "expert": "with the scripted expert",
    "sloppy": "with the late and sloppy scripted expert",
    "learned": "all robots learned",
    "other": "drivers as below",
}
_SHOWN_HASH_DIGITS = 12

_Escape = Callable[[str], str]


def markdown(result: Result, escape: _Escape = literal) -> str:
    """Write a result for people to read.

    Args:
        result: The result.
        escape: It is applied to all that a user may have named. The default keeps such text from
            being read as Markdown or HTML.

    Returns:
        The text.
    """
    drivers = {agent: _driver_text(driver) for agent, driver in result["drivers"].items()}
    lines = _heading(result, escape)
    lines += _table(("Robot", "Driver"), drivers, escape)
    lines += _table(("Option", "Value"), result["changed_options"], escape)
    lines += _table(("Milestone", "Reached"), result["reached"], escape)
    lines += _table(("Failure", "Attempts"), result["failures"], escape)
    if result.get("comparison"):
        lines += _comparison(result["comparison"], escape)
    if result.get("videos"):
        links = [f"[{path.rpartition('/')[2]}]({path})" for path in result["videos"]]
        lines += ["", f"Videos of failures: {', '.join(links)}"]
    return "\n".join(lines) + "\n"


def _heading(result: Result, escape: _Escape) -> list[str]:
    track = result["track"]
    if result["privileged"]:
        track += " (privileged)"
    interval = _percent_range(result["ci95"])
    pairing = _PAIRINGS[result["pairing"]]
    first_seed = result["attempts"][0]["seed"]
    last_seed = result["attempts"][-1]["seed"]
    lines = [
        f"# {escape(result['task'])}: {result['successes']} of {result['episodes']}",
        "",
        f"Success {result['success_rate']:.0%} (95% Wilson interval {interval}%), in simulation.",
        f"Track {track}, {pairing}, evaluation seeds {first_seed} to {last_seed}.",
    ]
    if "rendering" in result:
        lines.append(f"Images: {escape(result['rendering'])}.")
    look = result.get("look", PLAIN)
    if look != PLAIN:
        lines.append(f"Look: {escape(_look_text(look))}.")
    return lines


def _look_text(look: Json) -> str:
    """A look's name. One of the user's own is too long to read, so a hash stands for its values."""
    if isinstance(look, str):
        with contextlib.suppress(ValueError):  # a checkpoint holds a name, or JSON text
            look = json.loads(look)
    if not isinstance(look, dict):
        return str(look)
    changed = ", ".join(sorted(look.keys() - {"base"}))
    digest = hashlib.sha256(json.dumps(look, sort_keys=True).encode()).hexdigest()
    return f"{look.get('base')} with its own {changed} ({digest[:_SHOWN_HASH_DIGITS]})"


def _comparison(comparison: Comparison, escape: _Escape) -> list[str]:
    points = 100 * comparison["difference"]
    interval = _percent_range(comparison["ci95"], "+.0f")
    lines = [
        "",
        f"Against {escape(comparison['other'])} on the same seeds: {points:+.0f} points "
        f"(95% interval {interval}), p = {comparison['p_value']:.2g}.",
        f"Only this succeeded on {comparison['only_this']}, "
        f"and only the other on {comparison['only_other']}.",
    ]
    if comparison["differs_in"]:
        lines.append(f"The two also differ in: {', '.join(comparison['differs_in'])}.")
    return lines


def _percent_range(interval: Iterable[float], number_format: str = ".0f") -> str:
    return " to ".join(format(100 * end, number_format) for end in interval)


def _driver_text(driver: JsonObject) -> str:
    parts = [str(driver.get("name", driver["kind"]))]
    for key, value in driver.items():
        if key in ("kind", "name"):
            continue
        text = str(value)
        if key == "trained_looks" and isinstance(value, list):
            text = " and ".join(map(_look_text, value))
        if "sha" in key:
            text = text[:_SHOWN_HASH_DIGITS]
        parts.append(f"{key} {text}")
    return ", ".join(parts)


def _table(heading: tuple[str, str], values: Mapping[str, object], escape: _Escape) -> list[str]:
    """The lines of a table with two columns, or none if there are no values."""
    if not values:
        return []
    rows = [heading] + [(escape(name), escape(str(value))) for name, value in values.items()]
    width = max(len(name) for name, _ in rows)
    heading_line, *body = [f"| {name:{width}} | {value} |" for name, value in rows]
    rule = f"|{'-' * (width + 2)}|---|"
    return ["", heading_line, rule, *body]
