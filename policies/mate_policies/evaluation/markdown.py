"""A result as Markdown, which also reads well in a terminal."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mate_data.exports.card import literal

_PAIRINGS = {
    "expert": "with the scripted expert",
    "sloppy": "with the late and sloppy scripted expert",
    "learned": "all robots learned",
    "other": "drivers as below",
}


def _span(interval: Iterable[float], sign: str = "") -> str:
    return " to ".join(f"{100 * end:{sign}.0f}" for end in interval)


def _driver(driver: Mapping[str, Any]) -> str:
    name = driver.get("name", driver["kind"])
    details = {key: value for key, value in driver.items() if key not in ("kind", "name")}
    return ", ".join(
        [
            str(name),
            *(
                f"{key} {value!s:.12}" if "sha" in key else f"{key} {value}"
                for key, value in details.items()
            ),
        ]
    )


def _table(
    heading: tuple[str, str], rows: Mapping[str, Any], text: Callable[[str], str]
) -> list[str]:
    cells = [heading, *((text(name), text(str(value))) for name, value in rows.items())]
    width = max(len(name) for name, _ in cells)
    first, *others = (f"| {name:{width}} | {value} |" for name, value in cells)
    return ["", first, f"|{'-' * (width + 2)}|---|", *others] if rows else []


def markdown(result: Mapping[str, Any], text: Callable[[str], str] = literal) -> str:
    """``text`` is applied to whatever a user may have named."""
    track = result["track"] + " (privileged)" * result["privileged"]
    seeds = [each["seed"] for each in result["attempts"]]
    lines = [
        f"# {text(result['task'])}: {result['successes']} of {result['episodes']}",
        "",
        f"Success {result['success_rate']:.0%} (95% Wilson interval {_span(result['ci95'])}%), in simulation.",
        f"Track {track}, {_PAIRINGS[result['pairing']]}, evaluation seeds {seeds[0]} to {seeds[-1]}.",
        *([f"Images: {text(result['rendering'])}."] if "rendering" in result else []),
        *_table(
            ("Robot", "Driver"),
            {agent: _driver(each) for agent, each in result["drivers"].items()},
            text,
        ),
        *_table(("Option", "Value"), result["changed_options"], text),
        *_table(("Milestone", "Reached"), result["reached"], text),
        *_table(("Failure", "Attempts"), result["failures"], text),
    ]
    if other := result.get("comparison"):
        lines += [
            "",
            f"Against {text(other['other'])} on the same seeds: {100 * other['difference']:+.0f} points "
            f"(95% interval {_span(other['ci95'], '+')}), p = {other['p_value']:.2g}.",
            f"Only this succeeded on {other['only_this']}, and only the other on {other['only_other']}.",
        ]
        lines += (
            [f"The two also differ in: {', '.join(other['differs_in'])}."]
            if other["differs_in"]
            else []
        )
    if videos := result.get("videos"):
        lines += [
            "",
            "Videos of failures: "
            + ", ".join(f"[{path.rpartition('/')[2]}]({path})" for path in videos),
        ]
    return "\n".join(lines) + "\n"
